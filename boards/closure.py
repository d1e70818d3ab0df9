"""Placing and routing, tried in several ways until a design meets its clock."""

import json
from dataclasses import dataclass
from pathlib import Path

from . import toolchain
from .catalog import Board


@dataclass(frozen=True)
class Routed:
    folder: Path  # holds top.asc, routed.json and nextpnr's log
    fmax_mhz: float
    log: str


def route(folder: Path, board: Board, clock_hz: float, fill: float) -> Routed | None:
    arguments = [
        *board.device,
        "--json",
        "netlist.json",
        "--pcf",
        "top.pcf",
        "--freq",
        f"{clock_hz / 1e6}",
        "--timing-allow-fail",
        "--asc",
        "top.asc",
        "--write",
        "routed.json",
        "--report",
        "report.json",
        "--router",
        "router2",
    ]
    log = toolchain.start("nextpnr_ice40", arguments, folder, 300).wait()
    clocks = json.loads((folder / "report.json").read_bytes())["fmax"]
    return Routed(folder, min(clock["achieved"] for clock in clocks.values()), log)
