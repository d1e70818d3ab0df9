"""Timing closure: one way of placing and routing after another, until a design meets its clock.

Each way is bounded by a count of its work, so the result does not depend on the machine's speed.
"""

import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lutwise.boards.catalog import Board
from lutwise.progress import log, progress

from . import tools
from .process import TimedOut, ToolError

if TYPE_CHECKING:
    from lutwise.boards.pnr.layout import Layout

_SMALL_CELLS, _SMALL_SHARE = 1000, 0.55  # the second of a chip's cells
_NEXTPNR_WORK = 50_000  # overused wires, summed over its iterations; 3,300 cells took half that
_ITERATION_WORK = 20  # added for each, so that a last wire that is never freed ends it too
# Moves of each cell, and visits to wires.
_EFFORTS = ((2_000, 15_000_000), (20_000, 150_000_000), (60_000, 150_000_000))
_HOPELESS = 1.4  # times the wires that a chip is known to route
_WITHIN_REACH = 0.8  # of the clock: more effort will not mend an Fmax below this


@dataclass(frozen=True)
class Routed:
    """A placed and routed design, with the Fmax and the log that nextpnr gave for it."""

    folder: Path  # holds top.asc and routed.json
    fmax_mhz: float
    log: str


def route(folder: Path, board: Board, clock_hz: float, cells: int) -> Routed | None:
    """The first routing of `folder`'s netlist that meets the clock, or else the fastest, if any."""
    best = None
    for routed in routings(folder, board, clock_hz, cells):
        if best is None or routed.fmax_mhz > best.fmax_mhz:
            best = routed
        if best.fmax_mhz * 1e6 >= clock_hz:
            break
    return best


def routings(folder: Path, board: Board, clock_hz: float, cells: int) -> Iterator[Routed]:
    """Each routing that can be found, made only when asked for, the likeliest to be quick first."""
    if _is_small(board, cells):
        yield from _by_nextpnr(folder, board, clock_hz)
    design, layout = _layout(folder, board, clock_hz)
    for number, (moves, visits) in enumerate(_EFFORTS):
        if number:
            log.info("Placing and routing again, with more care.")
        if _HOPELESS * board.chip.wires < layout.place(moves) < math.inf:
            return  # nextpnr would take many minutes to find no routing either
        if layout.route(visits):
            (folder / "laid.json").write_text(json.dumps(design), "utf-8")
            given = [*board.device, "--json", "laid.json", "--no-pack", "--no-place"]
            yield (routed := _finish(folder, f"layout{number}", given))
            if routed.fmax_mhz * 1e6 < _WITHIN_REACH * clock_hz:
                break
    if not _is_small(board, cells):
        log.info("Trying nextpnr's placer and router.")
        yield from _by_nextpnr(folder, board, clock_hz, "--placer-heap-beta", "0.6")  # spread out


def wire_load(folder: Path, board: Board, cells: int) -> float:
    """The share of the chip's wires that `folder`'s netlist wants, in its most congested tiles.

    It takes a brief placement. Up to 1, `route` can be expected to succeed.
    """
    if _is_small(board, cells):
        return 0
    _, layout = _layout(folder, board, board.clock_hz)
    return layout.place(_EFFORTS[0][0]) / board.chip.wires


def _is_small(board: Board, cells: int) -> bool:
    """Whether nextpnr's own placer and router are the quicker."""
    return cells <= min(_SMALL_CELLS, _SMALL_SHARE * board.cells)


def _by_nextpnr(folder: Path, board: Board, clock_hz: float, *options: str) -> Iterator[Routed]:
    given = [*_inputs(board, clock_hz), "--router", "router2", *options]
    try:
        yield _finish(folder, "nextpnr", given)
    except TimedOut:
        raise
    except ToolError as error:
        log.debug("nextpnr found no routing: %s", error)


def _layout(folder: Path, board: Board, clock_hz: float) -> tuple[Any, Layout]:
    from lutwise.boards.pnr.layout import Layout  # numba takes a second to load

    arguments = [*_inputs(board, clock_hz), "--pack-only", "--write", "laid.json"]
    tools.start("nextpnr_ice40", arguments, folder).wait()
    design = json.loads((folder / "laid.json").read_bytes())
    return design, Layout(design["modules"]["top"], board.chip, clock_hz)


def _inputs(board: Board, clock_hz: float) -> list[str]:
    timing = ["--freq", f"{clock_hz / 1e6}", "--timing-allow-fail"]
    return [*board.device, "--json", "netlist.json", "--pcf", "top.pcf", *timing]


def _finish(folder: Path, name: str, given: Sequence[str]) -> Routed:
    """Have nextpnr do what is left to do, check every connection, and time the design."""
    (folder / name).mkdir()
    outputs = ["--asc", f"{name}/top.asc", "--write", f"{name}/routed.json"]
    arguments = [*given, *outputs, "--report", "report.json"]
    with progress("Running nextpnr"):
        nextpnr = tools.start("nextpnr_ice40", arguments, folder)
        printed = nextpnr.wait(lambda: _limit_work(nextpnr.output))
    clocks = json.loads((folder / "report.json").read_bytes())["fmax"]
    return Routed(folder / name, min(clock["achieved"] for clock in clocks.values()), printed)


def _limit_work(printed: str) -> None:
    """nextpnr's router has no limit of its own, and can run for ever.

    The finished log is checked too, so it does not matter whether the router is stopped in time.
    """
    overused = [int(count) for count in re.findall(r"iter=\d+ wires=\d+ overused=(\d+)", printed)]
    if sum(overused) + _ITERATION_WORK * len(overused) > _NEXTPNR_WORK:
        raise ToolError("its router did not converge")
