"""Placement by simulated annealing.

A learned network's inputs fan out all over the chip, so it runs out of wires before it runs out of
cells. The cost is wire, with a toll on each net in a crowded tile and a price on slow links.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...pymodel.arrays import Array
from ...pymodel.kernel import kernel
from .fabric import LOGIC, RAM, SLOTS, Fabric
from .lean import lean_kernel
from .plan import Plan, slowest_paths

_STEPS = 200
K = dict(hot=3.0, cold=0.3, tile=0.8, crowd=0.03, easy=20, timing=30.0, soft=1.0, directed=2, toll=0.0, v=0, near=0.1, wx=0.45, wy=0.35, margin=0.95)


class _State(NamedTuple):
    slots: Array
    occupants: Array  # of each slot, or -1
    slot_kinds: Array
    places: Array  # x and y of each tile
    pin_starts: Array  # a cell's nets are pins[pin_starts[cell] : pin_starts[cell + 1]]
    pins: Array
    counts: Array  # [net, tile]: cells there on that net
    moments: Array  # [net]: tiles reached, and the sums of their x, y, x² and y²; then the length
    crowds: Array  # [tile]: different nets there
    prices: Array  # [crowd]
    tolls: Array  # [tile]: a further price on each net, where wires are scarce
    pull_starts: Array  # the slow links of each cell:
    pulls: Array  # the cell at the other end,
    pull_prices: Array  # and the price of a hop
    hops: Array  # [across, up]
    random: Array
    k: Array


def place(
    plan: Plan,
    fabric: Fabric,
    slots: Array,
    period_hops: float,
    moves: int,
    advance: Callable[[float], None],
    seed: int = 0,
) -> None:
    """Improve `slots` by trying so many `moves` for each cell. Progress adds up to 1."""
    state = _start(plan, fabric, slots, seed)
    ends = np.stack([plan.drivers[plan.links[:, 0], 0], plan.links[:, 1]])
    shares, timing, reach = np.zeros(len(plan.links)), K["timing"], 8.0
    for step, temperature in enumerate([*np.geomspace(K["hot"], K["cold"], _STEPS - 1), 0]):
        across, up = np.abs(np.subtract(*state.places[slots[ends] // SLOTS])).T
        hops = np.where(plan.wired[plan.links[:, 0]], state.hops[across, up], 0.1)
        longest, through = slowest_paths(plan, hops, K["soft"])
        shares += 0.15 * (np.exp((through - longest) / K["soft"]) - shares)
        state = _pulled(state, ends, timing * shares * plan.wired[plan.links[:, 0]])
        demand = _demand(state, fabric.height)
        state.tolls[:] += 0.15 * (K["toll"] * demand - state.tolls)
        kept = _anneal(plan, state, fabric.height, temperature, int(reach), moves * len(slots) // _STEPS)
        reach = min(max(reach * (0.9 + kept), 2), fabric.height)
        if K["v"] and (step % K["v"] == 0 or not temperature):
            import time
            print(f"T {temperature:.2f} acc {kept:.3f} reach {reach:.0f} len {state.moments[:,5].sum():.0f} ent {state.crowds.sum()} max {state.crowds.max()} dem {np.sort(demand)[-40:].mean():.1f} path {slowest_paths(plan, hops, .01)[0]:.1f} pulls {len(state.pulls)} t={time.process_time():.1f}")
        advance(1 / _STEPS)


def _start(plan: Plan, fabric: Fabric, slots: Array, seed: int) -> _State:
    nets, tiles = len(plan.drivers), fabric.width * fabric.height
    drivers = np.stack([plan.drivers[:, 0], np.arange(nets)], axis=1)
    pins = np.unique(np.concatenate([drivers, plan.links[:, [1, 0]]]), axis=0)
    pins = pins[plan.wired[pins[:, 1]]]
    occupants = np.full(len(fabric.kinds), -1, np.int32)
    occupants[slots] = np.arange(len(slots))
    across, up = np.indices((fabric.width, fabric.height))
    state = _State(
        slots,
        occupants,
        fabric.kinds,
        np.stack([across.ravel(), up.ravel()], axis=1),
        np.searchsorted(pins[:, 0], np.arange(len(slots) + 1)),
        pins[:, 1].astype(np.int32),
        np.zeros((nets, tiles), np.uint8),
        np.zeros((nets, 8), np.float32),
        np.zeros(tiles, np.int64),
        K["crowd"] * (np.arange(256) - K["easy"]).clip(0) ** 2,
        np.zeros(tiles),
        np.zeros(len(slots) + 1, np.int64),
        np.zeros(0, np.int64),
        np.zeros(0),
        1 + (np.maximum(across, up) > 1) * (0.25 + 0.1 * (across + up)),
        np.random.default_rng(seed).integers(1, 1 << 62, 1, np.uint64),
        np.array([K["wx"], K["wy"], K["tile"], K["near"], K["directed"]], np.float32),
    )
    _enter(state)
    return state


def _pulled(state: _State, ends: Array, prices: Array) -> _State:
    slow = prices > 0.02
    cells, others = ends[:, slow].ravel(), ends[::-1, slow].ravel()
    order = np.argsort(cells, kind="stable")
    return state._replace(
        pull_starts=np.searchsorted(cells[order], np.arange(len(state.slots) + 1)),
        pulls=others[order],
        pull_prices=np.tile(prices[slow], 2)[order],
    )


@kernel
def _demand(state: _State, height: int) -> Array:
    """Wires wanted in each tile, if each net's are spread evenly over the box that it spans."""
    demand = np.zeros((len(state.tolls) // height, height))
    for n, x, y, xx, yy, length, _, _ in state.moments:
        if n > 1:
            spread = np.sqrt(3 * (n - 1) / (n + 1))  # from a deviation to half a box
            wide = spread * np.sqrt(xx * n - x * x) / n + 1
            high = spread * np.sqrt(yy * n - y * y) / n + 1
            box = demand[
                max(0, round(x / n - wide)) : round(x / n + wide) + 1,
                max(0, round(y / n - high)) : round(y / n + high) + 1,
            ]
            for i in range(box.shape[0]):
                for j in range(box.shape[1]):
                    box[i, j] += length / box.size
    return demand.ravel()


@lean_kernel
def _enter(state: _State) -> None:
    for cell, slot in enumerate(state.slots):
        for net in state.pins[state.pin_starts[cell] : state.pin_starts[cell + 1]]:
            arrives = state.counts[net, slot // SLOTS] == 0
            state.counts[net, slot // SLOTS] += 1
            state.crowds[slot // SLOTS] += arrives
            _stretch(state, net, 0, 0, slot // SLOTS, arrives, True)


@lean_kernel
def _anneal(
    plan: Plan, state: _State, height: int, temperature: float, reach: int, moves: int
) -> float:
    """Try swaps between slots up to `reach` tiles apart. Returns the share that were kept."""
    kept, random, width = 0, state.random, len(state.places) // height
    for _ in range(moves):
        cell = _below(random, len(state.slots))
        kind, here = plan.kinds[cell], state.slots[cell]
        if kind > RAM or plan.follows[cell] >= 0:
            continue
        centre, span = here // SLOTS, reach
        first, last = state.pin_starts[cell], state.pin_starts[cell + 1]
        if last > first and _below(random, 4) < state.k[4]:  # try beside a cell that shares a net
            net = state.pins[first + _below(random, last - first)]
            first, last = plan.link_starts[net], plan.link_starts[net + 1]
            link = first + _below(random, last - first + 1)
            mate = plan.drivers[net, 0] if link == last else plan.links[link, 1]
            centre, span = state.slots[mate] // SLOTS, _below(random, 2)
        x = state.places[centre, 0] + _below(random, 2 * span + 1) - span
        y = state.places[centre, 1] + _below(random, 2 * span + 1) - span
        if not (0 < x < width and 0 < y < height):
            continue
        z = _below(random, SLOTS) if kind == LOGIC and not plan.carries[cell] else 0
        there = (x * height + y) * SLOTS + z
        length = _run_length(plan, state, here, there)
        if length == 0 or not (
            _agree(plan, state, here, there, length) and _agree(plan, state, there, here, length)
        ):
            continue
        allowed = -temperature * np.log(np.float32(1 + _below(random, 1 << 20)) / (1 << 20))
        if length == 1 and _swap(state, here, there, False) >= allowed:
            continue
        change = 0.0
        for step in range(length):
            change += _swap(state, here + step, there + step, True)
        if change < allowed:
            kept += 1
        else:
            for step in range(length):
                _swap(state, here + step, there + step, True)
    return kept / moves


@lean_kernel
def _run_length(plan: Plan, state: _State, here: int, there: int) -> int:
    """How many slots must swap so that no carry chain is cut; or 0 if they cannot."""
    if here // SLOTS == there // SLOTS:
        return 0
    for step in range(abs(here - there) + 1):
        a, b = state.occupants[here + step], state.occupants[there + step]
        goes_on = (a >= 0 and plan.follows[a] >= 0) or (b >= 0 and plan.follows[b] >= 0)
        if step > 0 and not goes_on:
            return step
        if state.slot_kinds[here + step] != state.slot_kinds[there + step]:
            return 0
        if step == 0 and (goes_on or (b >= 0 and plan.carries[b] and here % SLOTS != 0)):
            return 0  # a chain starts in a tile's first slot
    return 0


@lean_kernel
def _agree(plan: Plan, state: _State, start: int, other: int, length: int) -> bool:
    """Whether each tile's registers would share their controls, with `other`'s run at `start`."""
    if length == 1 and (state.occupants[other] < 0 or not plan.controls[state.occupants[other]]):
        return True
    for tile in range(start // SLOTS, (start + length - 1) // SLOTS + 1):
        control = 0
        for slot in range(tile * SLOTS, (tile + 1) * SLOTS):
            if 0 <= slot - start < length:
                slot += other - start
            elif 0 <= slot - other < length:
                slot += start - other
            cell = state.occupants[slot]
            if cell >= 0 and plan.controls[cell]:
                if control and control != plan.controls[cell]:
                    return False
                control = plan.controls[cell]
    return True


@lean_kernel
def _swap(state: _State, here: int, there: int, really: bool) -> float:
    """The change in cost if two slots swap what they hold."""
    a, b = state.occupants[here], state.occupants[there]
    old, new = here // SLOTS, there // SLOTS
    first, left, came = _shift(state, a, b, old, new, really)
    second, gone, back = _shift(state, b, a, new, old, really)
    change = first + second
    for tile, more in ((old, back - left), (new, came - gone)):
        crowd = state.crowds[tile]
        change += state.prices[crowd + more] - state.prices[crowd] + state.tolls[tile] * more
        if really:
            state.crowds[tile] += more
    if really:
        state.occupants[here], state.occupants[there] = b, a
        if a >= 0:
            state.slots[a] = there
        if b >= 0:
            state.slots[b] = here
    return change


@lean_kernel
def _shift(
    state: _State, cell: int, partner: int, old: int, new: int, really: bool
) -> tuple[float, int, int]:
    """One half of a swap: the change in cost, and how many nets leave `old` and come to `new`."""
    change, left, came = 0.0, 0, 0
    if cell < 0:
        return change, left, came
    first, last = (0, 0) if partner < 0 else (state.pin_starts[partner], state.pin_starts[partner + 1])
    for pin in range(state.pin_starts[cell], state.pin_starts[cell + 1]):
        net, shared = state.pins[pin], False
        leaves, arrives = state.counts[net, old] == 1, state.counts[net, new] == 0
        if not arrives:
            for other in range(first, last):
                shared |= state.pins[other] == net
        if not shared:
            left, came = left + leaves, came + arrives
            change += _stretch(state, net, old, leaves, new, arrives, really)
            if really:
                state.counts[net, old] -= 1
                state.counts[net, new] += 1
    places = state.places
    for pull in range(state.pull_starts[cell], state.pull_starts[cell + 1]):
        mate = state.pulls[pull]
        if mate != partner and mate != cell:
            tile = state.slots[mate] // SLOTS
            x, y = places[tile, 0], places[tile, 1]
            change += state.pull_prices[pull] * (
                state.hops[abs(x - places[new, 0]), abs(y - places[new, 1])]
                - state.hops[abs(x - places[old, 0]), abs(y - places[old, 1])]
            )
    return change, left, came


@lean_kernel
def _stretch(
    state: _State, net: int, old: int, leaves: int, new: int, arrives: int, really: bool
) -> float:
    """The change in a net's length, if it `leaves` one tile and `arrives` in another.

    The length is the root of its tiles' summed squared distance from their centre, on each axis.
    That grows as a Steiner tree does, and takes the same time to update for any fan-out.
    """
    sums, places, k = state.moments, state.places, state.k
    x0, y0 = leaves * places[old, 0], leaves * places[old, 1]
    x1, y1 = arrives * places[new, 0], arrives * places[new, 1]
    n = sums[net, 0] + np.float32(np.int64(arrives) - leaves)
    x, y = sums[net, 1] + np.float32(x1 - x0), sums[net, 2] + np.float32(y1 - y0)
    xx = sums[net, 3] + np.float32(x1 * x1 - x0 * x0)
    yy = sums[net, 4] + np.float32(y1 * y1 - y0 * y0)
    across = np.sqrt(np.float32(2) * max(np.float32(0), xx - x * x / n))
    up = np.sqrt(np.float32(2) * max(np.float32(0), yy - y * y / n))
    length = k[0] * across + k[1] * up + k[2] * (n - np.float32(1))
    if n == 2 and max(across, up) < 1.5:  # neighbours are joined directly
        length = k[3] * (across + up)
    change = length - sums[net, 5]
    if really:
        sums[net, 0], sums[net, 1], sums[net, 2] = n, x, y
        sums[net, 3], sums[net, 4], sums[net, 5] = xx, yy, length
    return change


@lean_kernel
def _below(random: Array, limit: int) -> int:
    """Xorshift, whose state belongs to the caller so that threads do not share it."""
    bits = random[0]
    bits ^= bits << np.uint64(13)
    bits ^= bits >> np.uint64(7)
    random[0] = bits = bits ^ bits << np.uint64(17)
    return np.int64(bits >> np.uint64(33)) * limit >> 31
