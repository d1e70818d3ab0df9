"""One sweep: each table in turn takes better wires, a new table to read, or a fresh start."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..kernel import kernel
from ..layers import CELL_WIRES
from .batch import Batch, Stakes, commit, stakes_of
from .graph import NOTHING, Graph, evaluate, rewire, share, tier_of
from .words import ONE, WORD, add_bits

ENTRIES = 1 << CELL_WIRES


class Effort(NamedTuple):
    price: float  # the loss that one cell must save
    sample: int  # rows that shortlist a table's new wires
    growth: float  # the chance that a table tries a new table on one of its wires
    restarts: float  # the chance that it tries a fresh start
    discount: float
    rounds: int
    far: float
    places: Array


@kernel
def sweep(graph: Graph, batch: Batch, effort: Effort, voters: Array, rng: np.random.Generator) -> None:
    """Visit the voters in this order, each followed by the tables below it."""
    gaps = np.zeros(len(batch.totals), np.float32)
    seen = np.zeros(graph.tiers[-1], np.bool_)
    waiting = [voter for voter in voters]  # noqa: C416 (numba has no list(array))
    while waiting:
        node = waiting.pop()
        if node < graph.tiers[1] or seen[node] or not graph.readers[node]:
            continue
        seen[node] = True
        wires, table = graph.wires[node].copy(), graph.tables[node]
        stakes = stakes_of(graph, batch, node, gaps)
        loss = _improve(graph, batch, effort, node, stakes, effort.rounds)
        if rng.random() < effort.restarts:
            _restart(graph, batch, effort, node, stakes, loss, rng)
        if rng.random() < effort.growth:
            _grow(graph, batch, effort, node, stakes, rng)
        changed = table != graph.tables[node]
        for k in range(CELL_WIRES):
            changed |= wires[k] != graph.wires[node, k]
            waiting.append(graph.wires[node, k])
        if changed:
            commit(graph, batch, node)


@kernel
def _improve(graph: Graph, batch: Batch, effort: Effort, node: int, stakes: Stakes, rounds: int) -> float:
    """Replace one wire a round while that pays. Returns the loss, with the price of the changes."""
    paid = loss = 0.0
    for _ in range(rounds):
        wires = graph.wires[node].copy()
        addresses = _addresses(batch, wires, stakes)
        rivals = _shortlist(graph, batch, effort, node, stakes, addresses)
        sums = np.zeros((CELL_WIRES, ENTRIES, 2), np.float32)
        for k in range(len(addresses)):
            word, bit = stakes.rows[k] >> np.uint32(6), np.uint64(stakes.rows[k] & np.uint32(63))
            for slot in range(CELL_WIRES):
                sums[slot, addresses[k], batch.columns[rivals[slot], word] >> bit & ONE] += stakes.gaps[k]
        loss, table = _best_table(sums[0], -1)
        best, bar, room = wires, loss, graph.room[0]
        for slot in range(CELL_WIRES):
            tried = wires.copy()
            tried[slot] = rivals[slot]
            new_loss, new_table = _best_table(sums[slot], slot)
            charged = new_loss + effort.price * rewire(graph, node, tried)
            if effort.far:
                charged += effort.far * (_spread(effort.places, tried) - _spread(effort.places, wires))
            if charged < bar and graph.room[0] >= min(room, 0):
                best, bar, loss, table = tried, charged, new_loss, new_table
            rewire(graph, node, wires)
        graph.tables[node] = table
        if best is wires:
            break
        paid += effort.price * rewire(graph, node, best)
    if effort.far:
        _centre(effort.places, graph.wires[node], node)
    return loss + paid


@kernel
def _spread(places, wires):
    total = 0.0
    for a in wires:
        for b in wires:
            if a and b:
                total += abs(places[0, a] - places[0, b]) + abs(places[1, a] - places[1, b])
    return total / 6


@kernel
def _centre(places, wires, node):
    x = y = n = 0.0
    for a in wires:
        if a:
            x += places[0, a]; y += places[1, a]; n += 1
    if n:
        places[0, node] = x / n; places[1, node] = y / n


@kernel
def _addresses(batch: Batch, wires: Array, stakes: Stakes) -> Array:
    addresses = np.empty(len(stakes.rows), np.uint8)
    a, b, c, d = batch.columns[wires[0]], batch.columns[wires[1]], batch.columns[wires[2]], batch.columns[wires[3]]
    for k in range(len(addresses)):
        word, bit = stakes.rows[k] >> np.uint32(6), np.uint64(stakes.rows[k] & np.uint32(63))
        low = (a[word] >> bit & ONE) | (b[word] >> bit & ONE) << ONE
        high = (c[word] >> bit & ONE) | (d[word] >> bit & ONE) << ONE
        addresses[k] = low | high << ONE << ONE
    return addresses


@kernel
def _shortlist(graph: Graph, batch: Batch, effort: Effort, node: int, stakes: Stakes, addresses: Array) -> Array:
    """The best rival for each wire. One pass over a sample of rows rates every signal at once."""
    signals = graph.tiers[tier_of(graph, node)]
    unit = 1e-30
    for gap in stakes.gaps:
        unit += abs(gap)
    unit /= effort.sample
    picks, amounts = np.empty(len(addresses) + 1, np.uint32), np.empty(len(addresses) + 1, np.int16)
    count, taken, due, scale = 0, 0, 0.5, 1 / unit
    for k in range(len(addresses)):
        due += abs(stakes.gaps[k]) * scale
        amount = int(due) - taken
        taken += amount
        picks[count], amounts[count] = k, amount if stakes.gaps[k] > 0 else -amount
        count += amount > 0
    ones, totals = np.zeros((ENTRIES, signals), np.int16), np.zeros(ENTRIES, np.int16)
    for k in range(count):
        row, address, amount = stakes.rows[picks[k]], addresses[picks[k]], amounts[k]
        totals[address] += amount
        for word in range(signals // WORD):
            add_bits(ones, address * signals + word * WORD, batch.rows[row, word], amount)
    prices = np.empty(signals, np.float32)
    dear = np.float32(2 * effort.price / unit)
    for signal in range(signals):
        cells, readers = graph.cells[signal], np.float32(graph.readers[signal])
        barred = (readers == 0) & ((signal >= graph.tiers[1]) | (cells > max(graph.room[0], 0) + 4))
        prices[signal] = np.inf if barred else dear * share(cells, readers + np.float32(1))
    for wire in graph.wires[node]:
        prices[wire] = 0 if wire == NOTHING else np.inf
    rivals = np.zeros(CELL_WIRES, np.int64)
    for slot in range(CELL_WIRES):
        merits = np.zeros(signals, np.int16)
        for off in range(ENTRIES):
            on = off | 1 << slot
            if on != off:
                total = np.int16(totals[off] + totals[on])
                for signal in range(signals):
                    high = np.int16(ones[off, signal] + ones[on, signal])
                    merits[signal] += abs(high) + abs(np.int16(total - high))
        charges = prices.copy()
        if effort.far:
            far = np.float32(2 * effort.far / unit / 3)
            for k in range(CELL_WIRES):
                wire = graph.wires[node, k]
                if k != slot and wire:
                    x, y = effort.places[0, wire], effort.places[1, wire]
                    for signal in range(1, signals):
                        charges[signal] += far * (abs(effort.places[0, signal] - x) + abs(effort.places[1, signal] - y))
        best = np.float32(-1)
        for signal in range(signals):
            if merits[signal] - charges[signal] > best:
                best, rivals[slot] = merits[signal] - charges[signal], signal
    return rivals


@kernel
def _best_table(sums: Array, slot: int) -> tuple[float, int]:
    """From `sums[address, rival]`, the loss and table with the rival in this slot, if any."""
    gaps = np.zeros(ENTRIES)
    for address in range(ENTRIES):
        for rival in range(2):
            gaps[address if slot < 0 else address & ~(1 << slot) | rival << slot] += sums[address, rival]
    loss, table = 0.0, 0
    for address in range(ENTRIES):
        near = 0.0  # decides an entry that no row reaches
        for k in range(CELL_WIRES):
            near += gaps[address ^ 1 << k]
        if (gaps[address] if gaps[address] else near) < 0:
            loss += gaps[address]
            table |= 1 << address
    return loss, table


@kernel
def _restart(graph: Graph, batch: Batch, effort: Effort, node: int, stakes: Stakes, loss: float, rng: np.random.Generator) -> None:
    """Try random wires: no single wire leads to a function such as XOR."""
    wires, table, room = graph.wires[node].copy(), graph.tables[node], graph.room[0]
    fresh = wires.copy()
    for slot in range(CELL_WIRES):
        while rng.random() < 0.9:
            signal = int(rng.random() * graph.tiers[1])
            if graph.cells[signal] < np.inf:
                fresh[slot] = signal
                break
    paid = effort.price * rewire(graph, node, fresh)
    if paid + _improve(graph, batch, effort, node, stakes, 5) >= loss or graph.room[0] < min(room, 0):
        rewire(graph, node, wires)
        graph.tables[node] = table


@kernel
def _grow(graph: Graph, batch: Batch, effort: Effort, node: int, stakes: Stakes, rng: np.random.Generator) -> None:
    """Put a new table on one wire, at first just passing it on, and keep it if it learns to pay."""
    slot = int(rng.random() * CELL_WIRES)
    wires = graph.wires[node].copy()
    lowest, above = tier_of(graph, wires[slot]) + 1, tier_of(graph, node)
    copying = lowest > 1 and graph.readers[wires[slot]] > 1 and (lowest == above or rng.random() < 0.5)
    if copying:
        lowest, above = lowest - 1, lowest
    if lowest >= above or graph.room[0] < 1:
        return
    tier = lowest + int(rng.random() * (above - lowest))
    child = graph.tiers[tier]
    while child < graph.tiers[tier + 1] and graph.readers[child]:
        child += 1
    if child == graph.tiers[tier + 1]:
        return
    addresses, table = _addresses(batch, wires, stakes), graph.tables[node]
    rows, gaps = np.empty_like(stakes.rows), np.empty_like(stakes.gaps)
    count, before = 0, 0.0
    for k in range(len(addresses)):
        effect = (table >> (addresses[k] | 1 << slot) & 1) - (table >> (addresses[k] & ~(1 << slot)) & 1)
        rows[count], gaps[count] = stakes.rows[k], effect * stakes.gaps[k]
        before += gaps[count] * (addresses[k] >> slot & 1)
        count += effect != 0
    for k in range(CELL_WIRES):
        graph.wires[child, k] = graph.wires[wires[slot], k] if copying else NOTHING if k else wires[slot]
    grown = wires.copy()
    grown[slot] = child
    paid = effort.discount * effort.price * rewire(graph, node, grown)
    if paid + _improve(graph, batch, effort, child, Stakes(rows[:count], gaps[:count]), 4) < before:
        evaluate(graph, batch.columns, child, batch.columns[child])
    else:
        rewire(graph, node, wires)
