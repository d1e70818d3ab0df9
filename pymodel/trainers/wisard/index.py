"""The index: a number for each address that a table has seen, so memory grows with the data."""

from typing import Any

import numpy as np

from lutwise.jit import kernel
from lutwise.pymodel.arrays import Array, Ints

from .buffers import grown

_SPREAD = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio


class Index:
    """A hash table with linear probing.

    Entry `k` is `addresses[k]` of `tables[k]`; 0 stands for "never seen".
    """

    def __init__(self) -> None:
        self.size = 1
        self.tables = np.zeros(1, np.uint16)
        self.addresses = np.zeros(1, np.uint64)
        self._slots = np.zeros(2, np.uint32)

    @classmethod
    def of(cls, tables: Array, addresses: Array) -> Index:
        index = cls()
        index.tables, index.addresses = tables.astype(np.uint16), addresses.astype(np.uint64)
        index.size = len(tables)
        index._rehash(index.size)
        return index

    def find(self, addresses: Array) -> Ints:
        """The entries of `addresses[table, row]`."""
        entries = np.empty(addresses.shape, np.uint32)
        _find(self._slots, self.tables, self.addresses, addresses, entries)
        return entries

    def enter(self, addresses: Array) -> Ints:
        """Like `find`, but an address never seen gets a new entry."""
        most = self.size + addresses.size
        self.tables = grown(self.tables, self.size, addresses.size)
        self.addresses = grown(self.addresses, self.size, addresses.size)
        if 3 * most > 2 * len(self._slots):
            self._rehash(most)
        entries = np.empty(addresses.shape, np.uint32)
        self.size = _enter(self._slots, self.tables, self.addresses, addresses, entries, self.size)
        return entries

    def _rehash(self, entries: int) -> None:
        slots = 1 << (3 * entries // 2).bit_length()
        self._slots = grown(self._slots[:0], 0, slots)[:slots]
        _refill(self._slots, self.tables, self.addresses, self.size)

    def __getstate__(self) -> dict[str, Any]:
        used = slice(self.size)
        return vars(self) | {"tables": self.tables[used], "addresses": self.addresses[used]}


@kernel
def _probe(slots: Array, tables: Array, known: Array, table: Any, address: np.uint64) -> np.uint64:
    """The slot that holds the address, or the empty one that would."""
    last, half = np.uint64(len(slots) - 1), np.uint64(32)
    mixed = (address + np.uint64(table) * _SPREAD) * _SPREAD
    slot: np.uint64 = (mixed ^ mixed >> half) * _SPREAD >> half & last
    while slots[slot] and (known[slots[slot]] != address or tables[slots[slot]] != table):
        slot = (slot + np.uint64(1)) & last
    return slot


@kernel
def _find(slots: Array, tables: Array, known: Array, addresses: Array, entries: Array) -> None:
    for table in range(len(addresses)):
        for row in range(addresses.shape[1]):
            entries[table, row] = slots[_probe(slots, tables, known, table, addresses[table, row])]


@kernel
def _enter(
    slots: Array, tables: Array, known: Array, addresses: Array, entries: Array, size: int
) -> int:
    for table in range(len(addresses)):
        for row in range(addresses.shape[1]):
            slot = _probe(slots, tables, known, table, addresses[table, row])
            if not slots[slot]:
                slots[slot], tables[size], known[size] = size, table, addresses[table, row]
                size += 1
            entries[table, row] = slots[slot]
    return size


@kernel
def _refill(slots: Array, tables: Array, known: Array, size: int) -> None:
    for entry in range(1, size):
        slots[_probe(slots, tables, known, np.int64(tables[entry]), known[entry])] = entry
