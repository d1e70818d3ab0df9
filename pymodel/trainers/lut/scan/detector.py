"""A detector: a root table over four leaves, each a table over four taps, and its pool."""

import math
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from lutwise.pymodel.arrays import Floats, Ints
from lutwise.pymodel.layers import CELL_WIRES
from lutwise.pymodel.netlist.gates import PINS

from .taps import UNUSED

ROOT = -1  # names a detector's root, as 0 to 3 name its leaves
MOST_BITS = 13  # of a pool, so that sums of counts stay within 16 bits
Span = tuple[tuple[int, int], ...]  # along each axis, the first place and the one past the last


class Leaf(NamedTuple):
    """A table of up to four taps. With one tap it is only a wire, and with none it is 0."""

    taps: tuple[int, ...] = (UNUSED,) * CELL_WIRES
    table: int = 0

    @classmethod
    def wire(cls, tap: int) -> Leaf:
        return cls() if tap == UNUSED else cls((tap, UNUSED, UNUSED, UNUSED), PINS[0])

    @property
    def is_wire(self) -> bool:
        """Whether it needs no table."""
        return self == Leaf.wire(self.taps[0])

    def simplified(self) -> Leaf:
        used = used_slots(self.table)
        if used.bit_count() + self.taps.count(UNUSED) == CELL_WIRES:
            return self
        taps = (tap if used >> slot & 1 else UNUSED for slot, tap in enumerate(self.taps))
        return Leaf(tuple(taps), self.table)


class Detector(NamedTuple):
    leaves: tuple[Leaf, ...]
    table: int  # the root's
    span: Span
    bits: int  # of the pool
    weights: Floats  # for each output, in steps: 0, or plus or minus a power of two

    @property
    def taps(self) -> list[int]:
        return [tap for leaf in self.leaves for tap in leaf.taps if tap != UNUSED]

    @property
    def top(self) -> int:
        return (1 << self.bits) - 1

    @property
    def full_bits(self) -> int:
        """The width of a counter that could never overflow."""
        return math.prod(stop - start for start, stop in self.span).bit_length()

    def wires(self, node: int) -> tuple[int, ...]:
        """A table's taps. For the root, one from each leaf."""
        if node == ROOT:
            return tuple(max(leaf.taps) for leaf in self.leaves)
        return self.leaves[node].taps

    def with_tap(self, node: int, slot: int, tap: int) -> Detector:
        if node == ROOT:
            return self._with_leaf(slot, Leaf.wire(tap))
        taps, table = self.leaves[node]
        return self._with_leaf(node, Leaf((*taps[:slot], tap, *taps[slot + 1 :]), table))

    def with_table(self, node: int, table: int) -> Detector:
        if node == ROOT:
            return self._replace(table=table)
        return self._with_leaf(node, Leaf(self.leaves[node].taps, table))

    def with_bits(self, bits: int) -> Detector:
        """With a pool so wide, or as near as is of use."""
        return self._replace(bits=max(1, min(bits, self.full_bits, MOST_BITS)))

    def simplified(self) -> Detector:
        """The same function, without the wires that make no difference."""
        leaves, root = [leaf.simplified() for leaf in self.leaves], self.table
        for slot, leaf in enumerate(leaves):
            if not used_slots(leaf.table):
                root = cofactor(root, slot, leaf.table & 1)
        used = used_slots(root)
        kept = [leaf if used >> slot & 1 else Leaf() for slot, leaf in enumerate(leaves)]
        return Detector(tuple(kept), root, self.span, self.bits, self.weights)

    def _with_leaf(self, slot: int, leaf: Leaf) -> Detector:
        return self._replace(leaves=(*self.leaves[:slot], leaf, *self.leaves[slot + 1 :]))


def cofactor(table: int, slot: int, value: int) -> int:
    """The table with one wire held at a value."""
    half = (table >> (value << slot)) & ~PINS[slot]
    return half | half << (1 << slot)


@cache
def used_slots(table: int) -> int:
    """A bit for each wire that makes a difference to a table."""
    return sum((cofactor(table, slot, 0) != table) << slot for slot in range(CELL_WIRES))


@lru_cache(4096)
def places_of(span: Span, frame: tuple[int, ...]) -> Ints:
    return np.arange(math.prod(frame)).reshape(frame)[*(slice(*ends) for ends in span)].ravel()


def span_grid(frame: tuple[int, ...]) -> list[int]:
    """Spans end on multiples of these, so that four bits of the place tell what is inside."""
    return [1 << max(0, (size - 1).bit_length() - 4) for size in frame]
