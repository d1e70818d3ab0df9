"""A packed design as arrays, read from nextpnr's JSON."""

from collections.abc import Iterator
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

import numpy as np

from lutwise.jit import kernel
from lutwise.pymodel.arrays import Array

from .fabric import GLOBAL, LOGIC, PIN, PORTS, RAM

_KINDS = {"ICESTORM_LC": LOGIC, "ICESTORM_RAM": RAM, "SB_IO": PIN, "SB_GB": GLOBAL}
_KINDS["SB_RGBA_DRV"] = PIN  # it has one site, so it never moves either
# Delays through a cell.
_TABLE_HOPS = {"I0": 0.73, "I1": 0.70, "I2": 0.69, "I3": 0.50}
_CARRY_HOPS = {"I1": 0.38, "I2": 0.35, "CIN": 0.16}
_REGISTER_HOPS = 1.5  # out of one and into another


class PackedDesign(NamedTuple):
    """A link joins a net's driver to one of its readers. Each net's links lie together.

    Delays are in hops: the time from one cell to its neighbour.
    """

    kinds: Array  # of each cell
    follows: Array  # the cell whose carry it takes, which must be in the slot before; or -1
    carries: Array  # whether it has a carry
    controls: Array  # its control set (clock, enable and reset), which a tile shares; or 0
    net_ids: Array  # in the JSON
    drivers: Array  # of each net: cell, port
    wired: Array  # whether it takes ordinary wires, as carries and clocks do not
    link_starts: Array
    links: Array  # net, cell, port
    arcs: Array  # through a cell: link, and net or -1 for a register; causes first
    arc_hops: Array

    @classmethod
    def read(cls, module: Any) -> PackedDesign:
        cells = list(module["cells"].values())
        ports = [{p: n[0] for p, n in cell["connections"].items() if n} for cell in cells]
        ends: dict[str, list[tuple[int, int, int]]] = {"input": [], "output": [], "inout": []}
        for number, cell in enumerate(cells):
            for port, net in ports[number].items():
                ends[cell["port_directions"][port]].append((net, number, PORTS[port]))
        outputs, links = np.array(sorted(ends["output"])), np.array(sorted(ends["input"]))
        links = links[np.isin(links[:, 0], outputs[:, 0])]
        nets = {net: number for number, net in enumerate(outputs[:, 0].tolist())}
        links[:, 0] = np.searchsorted(outputs[:, 0], links[:, 0])
        drivers = np.ascontiguousarray(outputs[:, 1:])

        follows, carried = np.full(len(cells), -1), links[drivers[links[:, 0], 1] == PORTS["COUT"]]
        follows[carried[:, 1]] = drivers[carried[:, 0], 0]
        controls: dict[object, int] = {None: 0}
        names = {number: name for name, number in PORTS.items()}
        arcs = [
            (net, link, nets.get(target, -1), hops)
            for link, (net, cell, port) in enumerate(links.tolist())
            for target, hops in _arcs(cells[cell], ports[cell], names[port])
        ]
        sorter: TopologicalSorter[int] = TopologicalSorter()
        for net, _, target, _ in arcs:
            sorter.add(target, net)
        order = {net: place for place, net in enumerate(sorter.static_order())}
        arcs.sort(key=lambda arc: order[arc[0]])
        return cls(
            np.array([_KINDS[cell["type"]] for cell in cells]),
            follows,
            np.array([cell["parameters"].get("CARRY_ENABLE") == "1" for cell in cells]),
            np.array([controls.setdefault(_control(cell), len(controls)) for cell in cells]),
            outputs[:, 0].copy(),
            drivers,
            ~np.isin(drivers[:, 1], [PORTS["COUT"], PORTS["GLOBAL_BUFFER_OUTPUT"]]),
            np.searchsorted(links[:, 0], np.arange(len(nets) + 1)),
            links,
            np.array([arc[1:3] for arc in arcs]),
            np.array([arc[3] for arc in arcs]),
        )


@kernel
def longest_paths(design: PackedDesign, link_hops: Array, softness: float) -> tuple[float, Array]:
    """Static timing analysis: the longest path, and the longest through each link.

    A path within `softness` of another counts too, by a soft maximum.
    """
    before, after = np.zeros(len(design.drivers) + 1), np.zeros(len(design.drivers) + 1)
    steps = (link_hops[design.arcs[:, 0]] + design.arc_hops) / softness
    for arc, (link, target) in enumerate(design.arcs):
        before[target] = np.logaddexp(before[target], before[design.links[link, 0]] + steps[arc])
    through = np.zeros(len(design.links))
    for arc in range(len(design.arcs) - 1, -1, -1):
        link, target = design.arcs[arc]
        net, rest = design.links[link, 0], steps[arc] + after[target]
        after[net] = np.logaddexp(after[net], rest)
        through[link] = np.logaddexp(through[link], before[net] + rest)
    return before[-1] * softness, through * softness


def _control(cell: Any) -> object:
    if cell["parameters"].get("DFF_ENABLE") != "1":
        return None
    nets = (tuple(cell["connections"][port]) for port in ("CLK", "CEN", "SR"))
    return cell["parameters"]["NEG_CLK"], *nets


def _arcs(cell: Any, ports: dict[str, int], port: str) -> Iterator[tuple[int, float]]:
    """The nets that follow an input, or -1 for a register, and how soon."""
    if port in _CARRY_HOPS and "COUT" in ports:
        yield ports["COUT"], _CARRY_HOPS[port]
    if cell["type"] == "SB_GB":
        yield ports["GLOBAL_BUFFER_OUTPUT"], 1
    elif cell["type"] != "ICESTORM_LC" or _control(cell):
        yield -1, _REGISTER_HOPS
    elif "O" in ports and port in _TABLE_HOPS:
        # A carry's pins need not matter to the table in its cell, which may even drive one.
        truth, flip = cell["parameters"]["LUT_INIT"], 1 << int(port[1])
        if any(truth[address] != truth[address ^ flip] for address in range(16)):
            yield ports["O"], _TABLE_HOPS[port]
