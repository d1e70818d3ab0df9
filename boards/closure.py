"""Placing and routing, tried with more and more effort until a design meets its clock."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..pymodel.progress import log, progress
from . import toolchain
from .catalog import Board
from .process import TimedOut

_SMALL_CELLS = 700  # up to this, nextpnr's own placer and router are the quicker
_SMALL_TIMEOUT_S = 60
_EFFORTS = ((2_000, 6_000_000), (20_000, 100_000_000))  # moves of each cell; visits to wires
_WITHIN_REACH = 0.8  # of the clock: more effort will not mend an Fmax below this


@dataclass(frozen=True)
class Routed:
    folder: Path  # holds top.asc and routed.json
    fmax_mhz: float
    log: str


def route(folder: Path, board: Board, clock_hz: float, cells: int) -> Routed | None:
    """The first routing of `folder`'s netlist that meets the clock, or else the fastest, if any."""
    best = None
    for routed in _attempts(folder, board, clock_hz, cells):
        if best is None or routed.fmax_mhz > best.fmax_mhz:
            best = routed
        if not _WITHIN_REACH * clock_hz <= best.fmax_mhz * 1e6 < clock_hz:
            break
    return best


def _attempts(folder: Path, board: Board, clock_hz: float, cells: int) -> Iterator[Routed]:
    given = ["--json", "netlist.json", "--pcf", "top.pcf", "--freq", f"{clock_hz / 1e6}"]
    given += [*board.device, "--timing-allow-fail"]
    if cells <= _SMALL_CELLS:
        with suppress(TimedOut):
            yield _finish(folder, "nextpnr", [*given, "--router", "router2"], _SMALL_TIMEOUT_S)

    from .layout.layout import Layout  # numba takes a second to load

    toolchain.start("nextpnr_ice40", [*given, "--pack-only", "--write", "laid.json"], folder).wait()
    design = json.loads((folder / "laid.json").read_bytes())
    layout = Layout(design["modules"]["top"], board.chip, clock_hz)
    for number, effort in enumerate(_EFFORTS):
        if number:
            log.info("The chip is crowded, so placing and routing again with more care.")
        if layout.attempt(*effort):
            (folder / "laid.json").write_text(json.dumps(design), "utf-8")
            given = [*board.device, "--json", "laid.json", "--no-pack", "--no-place"]
            yield _finish(folder, f"layout{number}", given, toolchain.TIMEOUT_S)


def _finish(folder: Path, name: str, given: Sequence[str], timeout_s: float) -> Routed:
    """Have nextpnr do what is left to do, check every connection, and time the design."""
    (folder / name).mkdir()
    outputs = ["--asc", f"{name}/top.asc", "--write", f"{name}/routed.json"]
    arguments = [*given, *outputs, "--report", "report.json"]
    with progress("Routing and timing"):
        printed = toolchain.start("nextpnr_ice40", arguments, folder, timeout_s).wait()
    clocks = json.loads((folder / "report.json").read_bytes())["fmax"]
    return Routed(folder / name, min(clock["achieved"] for clock in clocks.values()), printed)
