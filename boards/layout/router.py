"""Routing by negotiation (McMurchie and Ebeling's PathFinder).

Nets may share a wire at first. Each round, shared wires get dearer and the links on them look
again, until no wire is shared. Links on slow paths also pay for delay.
"""

import heapq
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...pymodel.arrays import Array
from ...pymodel.kernel import kernel
from .fabric import LOCAL, SPAN_4, SPAN_12, TABLE_PIN, Wires
from .lean import lean_kernel
from .plan import Plan, slowest_paths

_LONGEST_PATH = 63  # switches
K = dict(p0=0.3, pg=1.08, pmax=4.0, hist=0.25, h=0.35, w=6.0, band=0.25, s12=1.6, loc=0.4, v=0, decay=1.0)


class Routing(NamedTuple):
    """For each link, how many switches lead back to its driver, and then which."""

    paths: Array
    shared: int  # wires that still have two nets
    period_hops: float
    prices: Array  # of each wire, which tell where they ran short


class _State(NamedTuple):
    sources: Array  # the wire of each net's driver
    sinks: Array  # the wire of each link's reader
    paths: Array
    hops: Array  # each link's delay
    urgencies: Array  # and its price for a hop more
    hurried: Array  # whether it is to look again in any case
    users: Array  # of each wire
    prices: Array
    feeds: Array  # the switch into each wire of the net in hand; -1 at its driver, -2 elsewhere
    arrivals: Array
    tree: Array  # those wires
    costs: Array  # of the search in hand
    onward: Array
    visits: Array


def route(
    plan: Plan,
    wires: Wires,
    port_wires: Array,
    period_hops: float,
    rounds: int,
    advance: Callable[[float], None],
) -> Routing:
    """The first routing that meets the period, or else the best. Progress adds up to 1 at most."""
    count, links = len(wires.kinds), len(plan.links)
    kinds = [np.isin(wires.kinds, kind) for kind in (SPAN_4, SPAN_12, LOCAL)]
    base = np.select(kinds, [1, K["s12"], K["loc"]], 0.1).astype(np.float32)
    state = _State(
        port_wires[plan.drivers[:, 0], plan.drivers[:, 1]],
        port_wires[plan.links[:, 1], plan.links[:, 2]],
        np.zeros((links, _LONGEST_PATH + 1), np.int32),
        np.ones(links),
        np.zeros(links),
        np.ones(links, bool),
        np.zeros(count, np.int16),
        base.copy(),
        np.full(count, -2, np.int32),
        np.zeros(count, np.float32),
        np.zeros(count, np.int32),
        np.zeros(count, np.float32),
        np.zeros(count, np.int32),
        np.zeros(count + 1, np.int32),
    )
    best, rng = Routing(state.paths, count, np.inf, base), np.random.default_rng(0)
    for number in range(rounds):
        rivalry = min(K["pmax"], K["p0"] * K["pg"] ** number)
        spans = state.prices[kinds[0] & (state.users > 0)]
        n = _negotiate(plan, wires, state, rng.permutation(len(plan.drivers)), rivalry, K["h"] * (spans.mean() if number else 1))
        shared = state.users > 1
        state.prices[:] = base + (state.prices - base) * K["decay"] + K["hist"] * shared
        longest, through = slowest_paths(plan, state.hops, 0.01)
        if K["v"] and (number % K["v"] == 0 or not shared.any()):
            import time
            print(number, n, "shared", shared.sum(), [int((shared & k).sum()) for k in kinds], "used", [int(((state.users > 0) & k).sum()) for k in kinds], f"{longest:.1f}/{period_hops:.1f} t={time.process_time():.1f}", flush=True)
        if (shared.sum(), longest) < best[1:3]:
            best = Routing(state.paths.copy(), int(shared.sum()), longest, state.prices - base)
        if best.shared == 0 and best.period_hops <= period_hops:
            break
        aim = max(period_hops, 0.95 * longest)
        wanted = K["w"] * ((through / aim - 1) / K["band"] + 1).clip(0, 1.2) ** 2
        state.urgencies[:] = np.maximum(wanted, 0.95 * state.urgencies)
        state.hurried[:] = (through > aim) & (rng.random(links) < 0.3) | (number < 3)
        advance(1 / rounds)
    return best


@kernel
def _negotiate(
    plan: Plan, wires: Wires, state: _State, nets: Array, rivalry: float, per_tile: float
) -> int:
    """Route again each link that shares a wire or is hurried."""
    paths, users, feeds, tree, targets = state.paths, state.users, state.feeds, state.tree, wires.targets
    again, total = state.hurried, 0
    for net in nets:
        first, last = plan.link_starts[net], plan.link_starts[net + 1]
        for link in range(first, last):
            for step in range(1, paths[link, 0] + 1):
                again[link] |= users[targets[paths[link, step]]] > 1
        if not again[first:last].any():
            continue
        source = tree[0] = state.sources[net]
        feeds[source], state.arrivals[source], size = -1, 0, 1
        for link in range(first, last):
            size = _graft(wires, state, link, size)
        for wire in tree[1:size]:
            users[wire] -= 1
            feeds[wire] = -2
        size = 1
        for link in range(first, last):
            if not again[link]:
                size = _graft(wires, state, link, size)
        keys = np.array([_gap(wires.boxes, state.sinks[link], source) - 8 * state.urgencies[link] for link in range(first, last)])
        for link in first + np.argsort(keys):
            if again[link]:
                total += 1
                _search(wires, state, link, size, rivalry, per_tile)
                size = _graft(wires, state, link, size)
        for wire in tree[:size]:
            users[wire] += wire != source
            feeds[wire] = -2
    return total


@lean_kernel
def _graft(wires: Wires, state: _State, link: int, size: int) -> int:
    """Add a link's path to the tree. Returns the tree's new size."""
    for step in range(state.paths[link, 0], 0, -1):
        switch = state.paths[link, step]
        wire = wires.targets[switch]
        if state.feeds[wire] == -2:
            state.feeds[wire], state.tree[size] = switch, wire
            state.arrivals[wire] = state.arrivals[wires.sources[switch]] + wires.hops[switch]
            size += 1
    state.hops[link] = state.arrivals[state.sinks[link]]
    return size


@kernel
def _search(
    wires: Wires, state: _State, link: int, size: int, rivalry: float, per_tile: float
) -> None:
    """A* from the reader back to the tree. Going backwards, it meets no other tile's own wires."""
    boxes, starts, sources, delays = wires.boxes, wires.starts, wires.sources, wires.hops
    costs, onward, visits, feeds = state.costs, state.onward, state.visits, state.feeds
    prices, users, arrivals = state.prices, state.users, state.arrivals
    sink, urgency, source = state.sinks[link], state.urgencies[link], state.tree[0]
    nearest, least = source, np.inf
    for wire in state.tree[:size]:
        guess = (per_tile + 0.09 * urgency) * _gap(boxes, wire, sink) + urgency * arrivals[wire]
        if guess < least and (wire == source or wires.kinds[wire] >= SPAN_4[0]):
            nearest, least = wire, guess
    visit = visits[-1] = visits[-1] + 2
    costs[sink], visits[sink] = 0, visit
    queue = [np.int64(sink)]  # a guess at the whole cost, above the wire's number
    while True:
        wire = np.int64(heapq.heappop(queue)) & 0xFFFFF
        if feeds[wire] != -2:
            break
        if visits[wire] > visit:
            continue
        visits[wire] += 1
        for switch in range(starts[wire], starts[wire + 1]):
            back = sources[switch]
            cost = costs[wire] + urgency * delays[switch]
            if feeds[back] != -2:
                if wires.kinds[back] == TABLE_PIN and back != source:  # one pin, one input
                    continue
                guess = cost = cost + urgency * arrivals[back]
            elif starts[back] == starts[back + 1]:
                continue
            else:
                cost += prices[back] * (1 + rivalry * users[back])
                guess = cost + per_tile * _gap(boxes, back, nearest)
                guess += urgency * 0.09 * _gap(boxes, back, source)
            if visits[back] < visit or (visits[back] == visit and cost < costs[back]):
                costs[back], onward[back], visits[back] = cost, switch, visit
                heapq.heappush(queue, np.int64(guess * 1024) << 20 | back)
    path, length, start = state.paths[link], 0, wire
    while wire != sink:
        wire, length = wires.targets[onward[wire]], length + 1
    wire = start
    for step in range(length, 0, -1):
        path[step] = onward[wire]
        wire = wires.targets[onward[wire]]
    while feeds[start] >= 0:
        length += 1
        path[length] = feeds[start]
        start = sources[feeds[start]]
    path[0] = length


@lean_kernel
def _gap(boxes: Array, a: int, b: int) -> int:
    across = max(0, boxes[a, 0] - boxes[b, 2], boxes[b, 0] - boxes[a, 2])
    return int(across + max(0, boxes[a, 1] - boxes[b, 3], boxes[b, 1] - boxes[a, 3]))
