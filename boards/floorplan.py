"""A placed design as arrays, read from nextpnr's JSON and written back into it."""

import re
from collections.abc import Iterator
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

import numpy as np

from ..pymodel.arrays import Array
from .catalog import Chip

SLOTS = 8  # logic cells in a tile
FIXED, LOGIC, RAM = 0, 1, 2
_KINDS = {"ICESTORM_LC": LOGIC, "ICESTORM_RAM": RAM}
_TABLE_NS, _CARRY_NS = 1.1, 0.3  # on an UltraPlus; only their proportion to the wires matters


class Floorplan(NamedTuple):
    """Slots are numbered up each column in turn, so a carry chain fills a run of them."""

    height: int  # tiles in a column
    slot_kinds: Array
    slots: Array  # of each cell
    kinds: Array
    chained: Array  # whether a cell takes its carry from the slot before
    heads: Array  # whether it starts a chain, which must be in a tile's first slot
    controls: Array  # a number for its clock, enable and reset, which a tile shares; or 0
    pin_starts: Array  # a cell's pins are pins[pin_starts[cell] : pin_starts[cell + 1]]
    pins: Array  # twice the net, plus one for an input
    mate_starts: Array  # the cells on a net are mates[mate_starts[net] : mate_starts[net + 1]]
    mates: Array
    drivers: Array  # of each net
    arcs: Array  # rows of (net, cell, net or -1 for a register, whether by wire), causes first
    arc_ns: Array

    @classmethod
    def read(cls, module: Any, chip: Chip) -> "Floorplan":
        cells, height = list(module["cells"].values()), chip.rows + 2
        ports = [dict(_ports(cell)) for cell in cells]
        sources = {
            net: (number, port)
            for number, cell in enumerate(cells)
            for port, net in ports[number].items()
            if cell["port_directions"][port] == "output"
        }
        nets = {net: number for number, net in enumerate(sources)}
        carries = {net for net, (_, port) in sources.items() if port == "COUT"}
        wired = {n for n, (_, port) in sources.items() if "GLOBAL" not in port} - carries
        pins = [
            sorted({2 * nets[n] + (sources[n] != (k, port)) for port, n in own.items() if n in wired})
            for k, own in enumerate(ports)
        ]
        every_pin = np.array([pin for own in pins for pin in own])
        chained = np.array([bool({p.get("CIN"), p.get("I3")} & carries) for p in ports])
        controls: dict[object, int] = {None: 0}
        arcs = [arc for k, cell in enumerate(cells) for arc in _arcs(k, cell, ports[k], nets)]
        order = _depths(arcs)
        arcs.sort(key=lambda arc: order[arc[0]])
        by_wire = {nets[net] for net in wired}
        return cls(
            height,
            _slot_kinds(chip).ravel(),
            np.array([_slot(cell["attributes"]["NEXTPNR_BEL"], height) for cell in cells]),
            np.array([_KINDS.get(cell["type"], FIXED) for cell in cells]),
            chained,
            np.array([cell["parameters"].get("CARRY_ENABLE") == "1" for cell in cells]) & ~chained,
            np.array([controls.setdefault(_control(cell), len(controls)) for cell in cells]),
            np.cumsum([0, *map(len, pins)]),
            every_pin,
            np.searchsorted(np.sort(every_pin) // 2, np.arange(len(nets) + 1)),
            np.repeat(np.arange(len(cells)), [*map(len, pins)])[np.argsort(every_pin, kind="stable")],
            np.array([number for number, _ in sources.values()]),
            np.array([(*arc[:3], arc[0] in by_wire) for arc in arcs]),
            np.array([arc[3] for arc in arcs]),
        )

    def write(self, module: Any) -> None:
        for cell, slot, kind in zip(module["cells"].values(), self.slots, self.kinds, strict=True):
            if kind != FIXED:
                (x, y), z = divmod(slot // SLOTS, self.height), slot % SLOTS
                cell["attributes"]["NEXTPNR_BEL"] = f"X{x}/Y{y}/{'ram' if kind == RAM else f'lc{z}'}"


def _ports(cell: Any) -> Iterator[tuple[str, int]]:
    return ((port, nets[0]) for port, nets in cell["connections"].items() if nets)


def _slot(bel: str, height: int) -> int:
    x, y, *z = map(int, re.findall(r"(?:^X|/Y|/lc)(\d+)", bel))
    return (x * height + y) * SLOTS + sum(z)


def _slot_kinds(chip: Chip) -> Array:
    kinds = np.full((chip.columns + 2, chip.rows + 2, SLOTS), FIXED)
    kinds[1:-1, 1:-1] = LOGIC
    kinds[list(chip.ram_columns)] = FIXED
    kinds[list(chip.ram_columns), 1:-1:2, 0] = RAM
    return kinds


def _control(cell: Any) -> object:
    if cell["parameters"].get("DFF_ENABLE") != "1":
        return None
    nets = (tuple(cell["connections"][port]) for port in ("CLK", "CEN", "SR"))
    return cell["parameters"]["NEG_CLK"], *nets


def _arcs(
    number: int, cell: Any, ports: dict[str, int], nets: dict[int, int]
) -> Iterator[tuple[int, int, int, float]]:
    unclocked = cell["type"] == "ICESTORM_LC" and _control(cell) is None
    for port, net in ports.items():
        if cell["port_directions"][port] == "input" and net in nets:
            if port in ("I1", "I2", "CIN") and "COUT" in ports:
                yield nets[net], number, nets[ports["COUT"]], _CARRY_NS
            if not unclocked:
                yield nets[net], number, -1, _TABLE_NS
            elif "O" in ports and port in _pins_read(cell["parameters"]["LUT_INIT"]):
                yield nets[net], number, nets[ports["O"]], _TABLE_NS


def _pins_read(truth: str) -> list[str]:
    """A carry's pins need not matter to the table in its cell, which may even drive one."""
    return [f"I{k}" for k in range(4) if any(truth[a] != truth[a ^ 1 << k] for a in range(16))]


def _depths(arcs: list[tuple[int, int, int, float]]) -> dict[int, int]:
    sorter: TopologicalSorter[int] = TopologicalSorter()
    for source, _, target, _ in arcs:
        sorter.add(target, source)
    return {net: place for place, net in enumerate(sorter.static_order())}
