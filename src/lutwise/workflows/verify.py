"""Checks that a circuit gives its network's exact answer, one clock after each input."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, Unpack, get_args

from lutwise.boards.bitstream import Bitstream
from lutwise.boards.build import build
from lutwise.boards.catalog import Board, find_board
from lutwise.boards.fitting import smallest_board
from lutwise.boards.host.remote import shell_requests
from lutwise.boards.toolchain.process import workspace
from lutwise.errors import require
from lutwise.files import PathLike, check_output
from lutwise.hdl.core import Core
from lutwise.hdl.shell import ShellProtocol
from lutwise.progress import log, progress
from lutwise.pymodel.arrays import Ints
from lutwise.pymodel.data import Data, Dialect
from lutwise.pymodel.netlist.cost import estimate_cells
from lutwise.pymodel.network import Model, Network, as_network
from lutwise.pymodel.reading import read_codes
from lutwise.sim_tests.harness.contract import Inputs, Outputs, schedule
from lutwise.sim_tests.harness.fallback import simulate_in_amaranth
from lutwise.sim_tests.harness.netlist import synthesised
from lutwise.sim_tests.harness.readback import probed_shell, require_icebox
from lutwise.sim_tests.harness.runner import (
    Circuit,
    Simulator,
    choose_simulator,
    run_bench,
    simulators,
)
from lutwise.sim_tests.harness.stimulus import SAMPLE, frame_count, is_exhaustive, probing_codes
from lutwise.sim_tests.harness.verdict import Verdict, mismatches

Level = Literal["rtl", "netlist", "bitstream"]
# Cells times clocks, past which Verilator's speed repays its time to compile.
_LONG_JOB = {"rtl": 3e7, "netlist": 2e6, "bitstream": 2e6}
_SERIAL_CHARACTERS = 100
# The most cells times clocks, and clocks, for a scanning network's own frames and for the user's.
_SCANNING_JOB = {"verilator": 2e9, "icarus": 5e7, "amaranth": 5e6}
_MAX_CLOCKS = 400_000


def verify(
    model: Model,
    data: Data | None = None,
    level: Level = "rtl",
    *,
    board: str | Board | None = None,
    bitstream: PathLike | None = None,
    simulator: Simulator | Literal["amaranth"] | None = None,
    waveform: PathLike | None = None,
    seed: int = 0,
    skip_bad_rows: bool = False,
    **dialect: Unpack[Dialect],
) -> Verdict:
    """Compare a network's circuit with numpy, on the rows of `data` and on inputs made to probe it.

    `data` is a file, a data frame, or an array of rows in the user's units. The levels are the
    exported Verilog, the netlist after synthesis for iCE40, and a bitstream read back: the one at
    `bitstream`, or else one built for `board`. `waveform` is a VCD file to write. A scanning
    network's vectors are its frames.
    """
    require(level in get_args(Level), f"the level is rtl, netlist or bitstream, not {level!r}")
    if waveform is not None:
        check_output(Path(waveform), model, data, bitstream)
    network = as_network(model)
    level = "bitstream" if board or bitstream else level
    rows = None if data is None else read_codes(network, data, skip_bad_rows, **dialect)
    own = None if rows is None else network.stream(rows)
    simulator, codes = _plan(network, own, seed, simulator, level)
    if simulator == "amaranth":
        run = partial(simulate_in_amaranth, Core(network), waveform=waveform)
        verdict = _compare(network, codes, run)
    elif level == "bitstream":
        require_icebox()
        with workspace() as folder:
            path = bitstream or build(network, board or smallest_board(network), folder).bitstream
            verdict = _check_chip(network, Bitstream.open(path), codes, simulator, waveform)
    else:
        with progress("Making the circuit"):
            circuit = (
                Circuit.of(Core(network)) if level == "rtl" else synthesised(Core(network, "ice40"))
            )
        verdict = check(network, circuit, codes, simulator, waveform)
    return replace(verdict, level=level, simulator=simulator, exhaustive=is_exhaustive(network))


def check(
    network: Network,
    circuit: Circuit,
    codes: Ints,
    simulator: Simulator = "icarus",
    waveform: PathLike | None = None,
) -> Verdict:
    """Compare any Verilog that has a core's ports with a network, on exactly these codes."""

    def run(clocks: list[Inputs], advance: Callable[[float], None]) -> Any:
        bench = "lutwise.sim_tests.benches.core"
        return run_bench(
            bench, circuit, clocks, simulator=simulator, waveform=waveform, advance=advance
        )

    return replace(_compare(network, codes, run), simulator=simulator)


def _plan(
    network: Network, own: Ints | None, seed: int, asked: str | None, level: Level
) -> tuple[Any, Ints]:
    """The simulator and the codes. A scanning network gets as many frames as that has time for."""
    cells = estimate_cells(network)
    if not network.pools:
        codes = probing_codes(network, own, seed)
        return _simulator(asked, level, cells * len(codes)), codes
    probing = frame_count(network) * network.samples
    simulator = _simulator(asked, level, cells * (probing + (0 if own is None else len(own))))
    clocks = min(_MAX_CLOCKS, int(_SCANNING_JOB[simulator] / cells))
    if own is not None and len(own) > clocks:
        whole = own[: len(own) - len(own) % network.samples]
        frames = whole.reshape(-1, network.samples, own.shape[1])
        own = frames[:: -(-len(own) // clocks)]
        log.warning(
            "Each sample takes a clock, so this checks %s of your %s frames, evenly spread.",
            f"{len(own):,}",
            f"{len(frames):,}",
        )
    return simulator, probing_codes(network, own, seed, min(SAMPLE, SAMPLE * clocks // probing))


def _compare(
    network: Network,
    codes: Ints,
    run: Callable[[list[Inputs], Callable[[float], None]], Sequence[Outputs]],
    reset: bool = True,
) -> Verdict:
    vectors = len(network.answered(len(codes)))
    require(vectors, "there are no rows to check")
    steps = list(schedule(network, codes, reset))
    with progress("Simulating", len(steps)) as advance:
        seen = run([clock for _, clock in steps], advance)
    return Verdict(vectors, mismatches(network, codes, steps, seen), samples=network.samples)


def _check_chip(
    network: Network,
    bitstream: Bitstream,
    codes: Ints,
    simulator: Simulator,
    waveform: PathLike | None,
) -> Verdict:
    protocol, record = ShellProtocol(network), bitstream.record
    require(
        record.get("holds") == protocol.fingerprint,
        f"{bitstream.path} is not a build of this model in its UART shell; "
        "build one without --robot or --learn",
    )
    board, circuit = find_board(record["board"]), probed_shell(bitstream, protocol)
    by_wire = codes[: max(2, network.samples, _SERIAL_CHARACTERS // protocol.request.characters)]
    requests = [protocol.request.encode(row) for row in shell_requests(protocol, by_wire)]
    divider = round(board.clock_hz / 1e6 / record["clock_mhz"])
    heard = bytearray()

    def run(clocks: list[Inputs], advance: Callable[[float], None]) -> Any:
        job = clocks, divider, board.clock_hz, board.baud, requests, protocol.reply.characters
        bench = "lutwise.sim_tests.benches.chip"
        seen, heard[:] = run_bench(
            bench, circuit, job, simulator=simulator, waveform=waveform, advance=advance
        )
        return seen

    verdict = _compare(network, codes, run, reset=False)
    steps = [(row, Inputs(0)) for row in network.answered(len(by_wire)).tolist()]
    messages = protocol.reply.extract(heard)
    replies = [Outputs(reply["answer"], 1) for reply in messages if not reply.get("restart")]
    replies += [Outputs(None, 0)] * (len(steps) - len(replies))
    wrong = mismatches(network, by_wire, steps, replies, "over the serial line")
    return replace(verdict, wrong=verdict.wrong + wrong, board=board.name)


def _simulator(asked: str | None, level: Level, size: float) -> Any:
    if asked is None:
        asked = choose_simulator(size > _LONG_JOB[level])
        if asked not in simulators() and level == "rtl":
            log.info("cocotb has no simulator here (see `lutwise doctor`); using Amaranth's.")
            return "amaranth"
    names = (*get_args(Simulator), "amaranth")
    require(asked in names, f"the simulator is one of {', '.join(names)}, not {asked!r}")
    require(
        asked in simulators() or (asked, level) == ("amaranth", "rtl"),
        f"{asked} cannot simulate the {level} here; `lutwise doctor` says what to install",
    )
    return asked
