"""Placement by simulated annealing, for designs too dense for nextpnr's own placer to route.

A learned network's inputs fan out all over the chip, and it runs out of wires before it runs out
of cells. So the cost is wire, with a rising price on the different nets that enter one tile, and
with more weight on the nets of the slowest paths.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..pymodel.arrays import Array
from ..pymodel.kernel import kernel
from .floorplan import FIXED, SLOTS, Floorplan

_STEPS = 60
_LONGEST_RUN = 128
_NEAR = 0.5  # softens the length of a net between neighbours, which are joined directly
_WIRE_NS, _TILE_NS = 1.8, 0.25


@dataclass(frozen=True)
class Effort:
    """Prices are in tiles of wire."""

    moves: int = 5000  # for each cell
    entry: float = 0.1  # for each net that enters a tile
    crowding: float = 0.05  # for the square of those past `comfortable`
    comfortable: int = 16
    timing: float = 20  # for a tile's length more on every slow path
    directed: int = 2
    softness: float = 2.0
    hot: float = 1.7
    toll: float = 0.0
    cold: float = 0.3


class _State(NamedTuple):
    occupants: Array  # of each slot, or -1
    counts: Array  # [pin, tile]: cells there with that pin
    moments: Array  # [net]: tiles reached, and the sums of their x, y, x² and y²; then the length
    weights: Array
    entries: Array  # [tile]: different nets that enter
    prices: Array  # [entries]
    tolls: Array  # [tile]: a further price on each, where wires are scarce


def place(plan: Floorplan, effort: Effort, seed: int, advance: Callable[[float], None]) -> None:
    """Improve `plan.slots`. Progress adds up to 1."""
    tiles, nets = len(plan.slot_kinds) // SLOTS, len(plan.drivers)
    entries = np.arange(256)
    prices = effort.entry * entries + effort.crowding * (entries - effort.comfortable).clip(0) ** 2
    state = _State(
        np.full(len(plan.slot_kinds), -1),
        np.zeros((2 * nets, tiles), np.uint8),
        np.zeros((nets, 6)),
        np.ones(nets),
        np.zeros(tiles, np.int64),
        prices,
        np.zeros(tiles),
    )
    _enter_all(plan, state)
    reach, moves = float(plan.height), effort.moves * len(plan.slots) // _STEPS
    random = np.random.default_rng(seed).integers(1, 1 << 62, 1).astype(np.uint64)
    for temperature in [*np.geomspace(effort.hot, effort.cold, _STEPS - 1), 1e-9]:
        for _ in range(4):
            state.weights[:] += 0.15 * (1 + effort.timing * _criticality(plan, effort.softness) - state.weights)
            demand = _demand(plan, state)
            state.tolls[:] += 0.15 * (effort.toll * demand - state.tolls)
            taken = _anneal(plan, state, temperature, int(reach), moves // 4, random, effort.directed)
        reach = min(max(reach * (0.75 + taken), 2), plan.height)
        advance(1 / _STEPS)
        if DEBUG: print(f"T {temperature:.2f} acc {taken:.2f} reach {reach:.0f} len {state.moments[:,5].sum():.0f} ent {state.entries.sum()}")
    return state
DEBUG=0

@kernel
def _demand(plan: Floorplan, state: _State) -> Array:
    """Wires wanted in each tile, if each net's are spread evenly over the box that it spans."""
    demand = np.zeros((len(state.tolls) // plan.height, plan.height))
    for n, x, y, xx, yy, length in state.moments:
        if n > 1:
            spread = np.sqrt(3 * (n - 1) / (n + 1))  # from a deviation to half a box
            wide = spread * np.sqrt(xx * n - x * x) / n + 1
            high = spread * np.sqrt(yy * n - y * y) / n + 1
            box = demand[
                max(0, round(x / n - wide)) : round(x / n + wide) + 1,
                max(0, round(y / n - high)) : round(y / n + high) + 1,
            ]
            box += length / box.size
    return demand.ravel()


@kernel
def _criticality(plan: Floorplan, softness_ns: float) -> Array:
    """For each net, the share of the slow paths that use it: the gradient of a soft maximum."""
    tiles = plan.slots // SLOTS
    x, y = tiles // plan.height, tiles % plan.height
    arrivals, through = np.zeros(len(plan.drivers) + 1), np.empty(len(plan.arcs))
    for k in range(len(plan.arcs)):
        source, cell, target, by_wire = plan.arcs[k]
        driver = plan.drivers[source]
        distance = abs(x[driver] - x[cell]) + abs(y[driver] - y[cell])
        delay_ns = plan.arc_ns[k] + by_wire * (_WIRE_NS + _TILE_NS * distance)
        through[k] = arrivals[source] + delay_ns / softness_ns
        arrivals[target] = np.logaddexp(arrivals[target], through[k])
    shares = np.zeros(len(arrivals))
    shares[-1] = 1
    for k in range(len(plan.arcs) - 1, -1, -1):
        source, _, target, _ = plan.arcs[k]
        shares[source] += shares[target] * np.exp(through[k] - arrivals[target])
    return shares[:-1]


@kernel
def _enter_all(plan: Floorplan, state: _State) -> None:
    for cell, slot in enumerate(plan.slots):
        if plan.kinds[cell] != FIXED:
            state.occupants[slot] = cell
        _shift(plan, state, cell, -1, slot // SLOTS)


@kernel
def _anneal(
    plan: Floorplan, state: _State, temperature: float, reach: int, moves: int, random: Array, directed: int
) -> float:
    """Try swaps between slots up to `reach` tiles apart. Returns the share that were kept."""
    kept, width = 0, len(plan.slot_kinds) // SLOTS // plan.height
    for _ in range(moves):
        cell = _below(random, len(plan.slots))
        here = plan.slots[cell]
        centre, span = here // SLOTS, reach
        first, last = plan.pin_starts[cell], plan.pin_starts[cell + 1]
        if last > first and _below(random, 4) < directed:  # try beside a cell that shares a net
            net = plan.pins[first + _below(random, last - first)] >> 1
            first, last = plan.mate_starts[net], plan.mate_starts[net + 1]
            centre = plan.slots[plan.mates[first + _below(random, last - first)]] // SLOTS
            span = _below(random, 2)
        x = centre // plan.height + _below(random, 2 * span + 1) - span
        y = centre % plan.height + _below(random, 2 * span + 1) - span
        if plan.kinds[cell] == FIXED or plan.chained[cell] or not (0 < x < width and 0 < y < plan.height):
            continue
        z = 0 if plan.heads[cell] or plan.kinds[cell] > 1 else _below(random, SLOTS)
        there = (x * plan.height + y) * SLOTS + z
        length = _run_length(plan, state, here, there)
        if length == 0:
            continue
        change = _swap(plan, state, here, there, length)
        if change < -temperature * np.log((1 + _below(random, 1 << 20)) / (1 << 20)) and _agree(plan, state, here, length) and _agree(plan, state, there, length):
            kept += 1
        else:
            _swap(plan, state, here, there, length)
    return kept / moves


@kernel
def _run_length(plan: Floorplan, state: _State, here: int, there: int) -> int:
    """How many slots must swap so that no carry chain is cut; or 0 if they cannot."""
    if here // SLOTS == there // SLOTS:
        return 0
    for k in range(min(_LONGEST_RUN, abs(here - there)) + 1):
        a, b = state.occupants[here + k], state.occupants[there + k]
        goes_on = (a >= 0 and plan.chained[a]) or (b >= 0 and plan.chained[b])
        if k > 0 and not goes_on:
            return k
        if plan.slot_kinds[here + k] != plan.slot_kinds[there + k]:
            return 0
        if k == 0 and (goes_on or (b >= 0 and plan.heads[b] and here % SLOTS != 0)):
            return 0
    return 0


@kernel
def _agree(plan: Floorplan, state: _State, start: int, length: int) -> bool:
    """Whether the registers in each tile of a run have the same controls."""
    for tile in range(start // SLOTS, (start + length - 1) // SLOTS + 1):
        control = 0
        for slot in range(tile * SLOTS, (tile + 1) * SLOTS):
            cell = state.occupants[slot]
            if cell >= 0 and plan.controls[cell]:
                if control and control != plan.controls[cell]:
                    return False
                control = plan.controls[cell]
    return True


@kernel
def _swap(plan: Floorplan, state: _State, here: int, there: int, length: int) -> float:
    change = 0.0
    for k in range(length):
        a, b = state.occupants[here + k], state.occupants[there + k]
        state.occupants[here + k], state.occupants[there + k] = b, a
        if a >= 0:
            plan.slots[a] = there + k
            change += _shift(plan, state, a, (here + k) // SLOTS, (there + k) // SLOTS)
        if b >= 0:
            plan.slots[b] = here + k
            change += _shift(plan, state, b, (there + k) // SLOTS, (here + k) // SLOTS)
    return change


@kernel
def _shift(plan: Floorplan, state: _State, cell: int, old: int, new: int) -> float:
    """Move a cell's pins from one tile (or none, -1) to another. Returns the change in cost.

    A net's length is the root of its tiles' summed squared distance from their centre, on each
    axis. That grows as a Steiner tree does, and takes the same time to update for any fan-out.
    """
    counts, moments, entries = state.counts, state.moments, state.entries
    x0, y0, x1, y1 = old // plan.height, old % plan.height, new // plan.height, new % plan.height
    change, left, came = 0.0, 0, 0
    for k in range(plan.pin_starts[cell], plan.pin_starts[cell + 1]):
        pin = plan.pins[k]
        net, leaves, arrives = pin >> 1, 0, 1 * (counts[pin, new] == 0)
        counts[pin, new] += 1
        if old >= 0:
            counts[pin, old] -= 1
            leaves = 1 * (counts[pin, old] == 0)
        left, came = left + (pin & leaves), came + (pin & arrives)
        n = moments[net, 0] = moments[net, 0] + arrives - leaves
        x = moments[net, 1] = moments[net, 1] + arrives * x1 - leaves * x0
        y = moments[net, 2] = moments[net, 2] + arrives * y1 - leaves * y0
        xx = moments[net, 3] = moments[net, 3] + arrives * x1 * x1 - leaves * x0 * x0
        yy = moments[net, 4] = moments[net, 4] + arrives * y1 * y1 - leaves * y0 * y0
        across, up = np.sqrt(2 * (xx * n - x * x) / n), np.sqrt(2 * (yy * n - y * y) / n)
        length = 0.45 * across + 0.35 * up + 0.8 * (n - 1)
        if n == 2 and max(across, up) < 1.5:  # neighbours are joined directly
            length = 0.1 * (across + up)
        change += state.weights[net] * (length - moments[net, 5])
        moments[net, 5] = length
    change += state.prices[entries[new] + came] - state.prices[entries[new]]
    change += state.tolls[new] * came - state.tolls[old] * left
    entries[new] += came
    change += state.prices[entries[old] - left] - state.prices[entries[old]]
    entries[old] -= left
    return change


@kernel
def _below(random: Array, limit: int) -> int:
    """Xorshift, whose state belongs to the caller so that threads do not share it."""
    bits = random[0]
    bits ^= bits << np.uint64(13)
    bits ^= bits >> np.uint64(7)
    random[0] = bits = bits ^ bits << np.uint64(17)
    return int(np.int64(bits >> np.uint64(33)) * limit >> 31)
