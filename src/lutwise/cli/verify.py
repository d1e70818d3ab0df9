"""`lutwise verify`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from .options import Model, Seed, SkipBadRows
from .result import Result

if TYPE_CHECKING:
    from lutwise.sim_tests.harness.verdict import Verdict

_SHOWN = 5


def command(
    model: Model,
    data: Annotated[
        Path | None, Option("--data", metavar="DATA", help="Your own rows, to check as well.")
    ] = None,
    level: Annotated[
        Literal["rtl", "netlist", "bitstream"],
        Option(help="The Verilog, what synthesis makes of it, or the bitstream read back."),
    ] = "rtl",
    board: Annotated[
        str | None, Option(metavar="NAME", help="Build a bitstream for this board, and check it.")
    ] = None,
    bitstream: Annotated[
        Path | None, Option(metavar="DIR", help="Check the bitstream that `build` wrote there.")
    ] = None,
    simulator: Annotated[
        Literal["icarus", "verilator", "amaranth"] | None,
        Option(help="By default, the quickest that is installed."),
    ] = None,
    waveform: Annotated[Path | None, Option(metavar="FILE.vcd", help="Keep a waveform.")] = None,
    seed: Seed = 0,
    skip_bad_rows: SkipBadRows = False,
    **dialect: Any,
) -> Result:
    """Check in simulation that the circuit gives the model's answers in one clock."""
    from lutwise.workflows.verify import verify

    verdict = verify(
        model,
        data,
        level,
        board=board,
        bitstream=bitstream,
        simulator=simulator,
        waveform=waveform,
        seed=seed,
        skip_bad_rows=skip_bad_rows,
        **dialect,
    )
    return Result(_text(verdict, waveform), verdict.facts(_SHOWN), bool(verdict))


def _text(verdict: Verdict, waveform: Path | None) -> str:
    what = {"rtl": "RTL", "bitstream": f"{verdict.board} bitstream"}.get(verdict.level, "netlist")
    inputs = f"{verdict.vectors:,} vectors{' (every possible input)' * verdict.exhaustive}"
    where = "Amaranth's simulator" if verdict.simulator == "amaranth" else verdict.simulator.title()
    when = "in one clock each"
    if verdict.samples > 1:
        inputs = f"{verdict.vectors:,} frames of {verdict.samples:,} samples"
        when = "on time"
    if verdict:
        lines = [f"Passed: the {what} answered {inputs} {when}, under {where}."]
    else:
        lines = [f"FAILED: the {what} got {verdict.mismatches:,} of {inputs} wrong, under {where}."]
    given = "input" if verdict.samples == 1 else "ends with"
    for wrong in verdict.wrong[:_SHOWN]:
        codes = " ".join(f"{name}={code}" for name, code in wrong.input.items())
        lines += [
            f"\nVector {wrong.row} ({wrong.when})",
            f"  {given:<9} {codes}",
            f"  expected  {wrong.expected}",
            f"  actual    {wrong.actual}",
        ]
    if waveform:
        lines.append(f"The waveform is in {waveform}; clock N rises at 100 N + 50 ns.")
    elif not verdict:
        lines.append("\nAdd --waveform FILE.vcd to see the signals.")
    return "\n".join(lines)
