"""What a placement costs, kept up to date as cells swap places. The unit is a four-tile wire.

A learned network's inputs fan out all over the chip, so it runs out of wires before it runs out of
cells, and first in the middle. So wire costs more where there is congestion, and critical
links pay for their delay.
"""

from typing import NamedTuple

import numpy as np

from lutwise.jit import inline_kernel, kernel
from lutwise.pymodel.arrays import Array

from .fabric import SLOTS, Fabric
from .packed import PackedDesign

# For a tile's distance across, and up; for each tile reached; for the step to a neighbour.
_ACROSS, _UP, _REACHED, _BESIDE = map(np.float32, (0.4, 0.52, 0.8, 0.1))
_PIN_CONGESTION = (
    0.03 * (np.arange(256) - 20).clip(0) ** 2
)  # for so many different nets in one tile
_PIN_COST = 1.5  # for each of them, at average congestion
_LOCAL_SHARE = 0.75  # of a net's weight, that follows the congestion where it lies
_NEGLIGIBLE = 0.02
_LENGTH, _WEIGHT = 5, 6


class Placement(NamedTuple):
    """Where each cell is, and the running sums from which a swap's cost is found."""

    slots: Array  # of each cell
    occupants: Array  # of each slot, or -1
    places: Array  # x and y of each tile
    pin_starts: Array  # a cell's nets are pins[pin_starts[cell] : pin_starts[cell + 1]]
    pins: Array
    counts: Array  # [net, tile]: cells there on that net
    moments: Array  # [net]: tiles reached, the sums of their x, y, x² and y²; length; weight
    tile_nets: Array  # [tile]: different nets there
    pin_costs: Array  # [tile]: the cost of each
    hops: Array  # [across, up]: the delay of a link
    critical_starts: Array  # the critical links of each cell:
    critical_cells: Array  # the cell at the other end,
    critical_weights: Array  # and the cost of a hop

    @classmethod
    def of(cls, design: PackedDesign, fabric: Fabric, slots: Array) -> Placement:
        nets, tiles = len(design.drivers), fabric.width * fabric.height
        drivers = np.stack([design.drivers[:, 0], np.arange(nets)], axis=1)
        pins = np.unique(np.concatenate([drivers, design.links[:, [1, 0]]]), axis=0)
        pins = pins[design.wired[pins[:, 1]]]
        occupants = np.full(len(fabric.kinds), -1, np.int32)
        occupants[slots] = np.arange(len(slots))
        across, up = np.indices((fabric.width, fabric.height))
        placement = cls(
            slots,
            occupants,
            np.stack([across.ravel(), up.ravel()], axis=1),
            np.searchsorted(pins[:, 0], np.arange(len(slots) + 1)),
            pins[:, 1].astype(np.int32),
            np.zeros((nets, tiles), np.uint8),
            np.zeros((nets, 8), np.float32),
            np.zeros(tiles, np.int64),
            np.zeros(tiles),
            1 + (np.maximum(across, up) > 1) * (0.25 + 0.1 * (across + up)),
            np.zeros(len(slots) + 1, np.int64),
            np.zeros(0, np.int64),
            np.zeros(0),
        )
        _add_cells(placement)
        return placement

    def link_hops(self, ends: Array) -> Array:
        across, up = np.abs(np.subtract(*self.places[self.slots[ends] // SLOTS])).T
        hops: Array = self.hops[across, up]
        return hops

    def with_timing_weights(self, ends: Array, weights: Array) -> Placement:
        """With these costs for a hop more between the two `ends` of each link."""
        critical = weights > _NEGLIGIBLE
        cells, others = ends[:, critical].ravel(), ends[::-1, critical].ravel()
        order = np.argsort(cells, kind="stable")
        return self._replace(
            critical_starts=np.searchsorted(cells[order], np.arange(len(self.slots) + 1)),
            critical_cells=others[order],
            critical_weights=np.tile(weights[critical], 2)[order],
        )


@kernel
def wire_demand(state: Placement) -> Array:
    """Wires wanted in each tile, with each net spread evenly over its box.

    This is RUDY (Spindler and Johannes, 2007).
    """
    demand = np.zeros(state.hops.shape)
    for net in range(len(state.moments)):
        box = _box(state.moments[net], demand)
        for x in range(box.shape[0]):
            for y in range(box.shape[1]):
                box[x, y] += state.moments[net, _LENGTH] / box.size
    return demand


def set_congestion(state: Placement, congestion: Array) -> None:
    """`congestion[x, y]` is 1 on average."""
    state.pin_costs[:] = _PIN_COST * congestion.ravel()
    state.moments[:, _WEIGHT] = 1 + _LOCAL_SHARE * (_box_means(state.moments, congestion) - 1)


@kernel
def _box_means(moments: Array, grid: Array) -> Array:
    means = np.empty(len(moments))
    for net in range(len(moments)):
        means[net] = _box(moments[net], grid).mean()
    return means


@kernel
def _box(sums: Array, grid: Array) -> Array:
    n, x, y = max(1, sums[0]), sums[1], sums[2]
    spread = np.sqrt(3 * (n - 1) / (n + 1))  # from a deviation to half a box
    wide = spread * np.sqrt(max(0, sums[3] * n - x * x)) / n + 1
    high = spread * np.sqrt(max(0, sums[4] * n - y * y)) / n + 1
    return grid[
        max(0, round(x / n - wide)) : round(x / n + wide) + 1,
        max(0, round(y / n - high)) : round(y / n + high) + 1,
    ]


@inline_kernel
def _add_cells(state: Placement) -> None:
    for cell, slot in enumerate(state.slots):
        for net in state.pins[state.pin_starts[cell] : state.pin_starts[cell + 1]]:
            arrives = state.counts[net, slot // SLOTS] == 0
            state.counts[net, slot // SLOTS] += 1
            state.tile_nets[slot // SLOTS] += arrives
            _update_length(state, net, 0, 0, slot // SLOTS, arrives, True)


@inline_kernel
def swap(state: Placement, here: int, there: int, commit: bool) -> float:
    """The change in cost if two slots swap what they hold. They do so only with `commit`."""
    a, b = state.occupants[here], state.occupants[there]
    old, new = here // SLOTS, there // SLOTS
    first, left, came = _move(state, a, b, old, new, commit)
    second, gone, back = _move(state, b, a, new, old, commit)
    change = first + second
    for tile, more in ((old, back - left), (new, came - gone)):
        nets = state.tile_nets[tile]
        change += (
            _PIN_CONGESTION[nets + more] - _PIN_CONGESTION[nets] + state.pin_costs[tile] * more
        )
        if commit:
            state.tile_nets[tile] += more
    if commit:
        state.occupants[here], state.occupants[there] = b, a
        if a >= 0:
            state.slots[a] = there
        if b >= 0:
            state.slots[b] = here
    return change


@inline_kernel
def _move(
    state: Placement, cell: int, partner: int, old: int, new: int, commit: bool
) -> tuple[float, int, int]:
    """One half of a swap: the change in cost, and how many nets leave `old` and come to `new`."""
    change, left, came = 0.0, 0, 0
    if cell < 0:
        return change, left, came
    first, last = (
        (0, 0) if partner < 0 else (state.pin_starts[partner], state.pin_starts[partner + 1])
    )
    for pin in range(state.pin_starts[cell], state.pin_starts[cell + 1]):
        net, shared = state.pins[pin], False
        leaves, arrives = state.counts[net, old] == 1, state.counts[net, new] == 0
        if not arrives:
            for other in range(first, last):
                shared |= state.pins[other] == net
        if not shared:
            left, came = left + leaves, came + arrives
            change += _update_length(state, net, old, leaves, new, arrives, commit)
            if commit:
                state.counts[net, old] -= 1
                state.counts[net, new] += 1
    places = state.places
    for critical in range(state.critical_starts[cell], state.critical_starts[cell + 1]):
        neighbour = state.critical_cells[critical]
        if neighbour != partner and neighbour != cell:
            tile = state.slots[neighbour] // SLOTS
            x, y = places[tile, 0], places[tile, 1]
            change += state.critical_weights[critical] * (
                state.hops[abs(x - places[new, 0]), abs(y - places[new, 1])]
                - state.hops[abs(x - places[old, 0]), abs(y - places[old, 1])]
            )
    return change, left, came


@inline_kernel
def _update_length(
    state: Placement, net: int, old: int, leaves: int, new: int, arrives: int, commit: bool
) -> float:
    """The change in a net's length, if it `leaves` one tile and `arrives` in another.

    The length is the root of its tiles' summed squared distance from their centre, on each axis.
    That grows as a Steiner tree does, and takes the same time to update for any fan-out.
    """
    sums, places = state.moments, state.places
    x0, y0 = leaves * places[old, 0], leaves * places[old, 1]
    x1, y1 = arrives * places[new, 0], arrives * places[new, 1]
    n = sums[net, 0] + np.float32(np.int64(arrives) - leaves)
    x, y = sums[net, 1] + np.float32(x1 - x0), sums[net, 2] + np.float32(y1 - y0)
    xx = sums[net, 3] + np.float32(x1 * x1 - x0 * x0)
    yy = sums[net, 4] + np.float32(y1 * y1 - y0 * y0)
    across = np.sqrt(np.float32(2) * max(np.float32(0), xx - x * x / n))
    up = np.sqrt(np.float32(2) * max(np.float32(0), yy - y * y / n))
    length = _ACROSS * across + _UP * up + _REACHED * (n - np.float32(1))
    if n == 2 and max(across, up) < 1.5:  # neighbours are joined directly
        length = _BESIDE * (across + up)
    change: float = (length - sums[net, _LENGTH]) * sums[net, _WEIGHT]
    if commit:
        sums[net, 0], sums[net, 1], sums[net, 2] = n, x, y
        sums[net, 3], sums[net, 4], sums[net, _LENGTH] = xx, yy, length
    return change
