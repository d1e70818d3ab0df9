"""The cells that detectors take between them, and the price that each is charged for its own."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np

from lutwise.pymodel.arrays import Floats
from lutwise.pymodel.netlist.ice40 import BIT_CELLS

from .detector import Detector, used_slots
from .taps import UNUSED, Taps

_FREE_DELAYS = 256  # bits that the lanes of 16 block RAMs delay
_LEAF_CELLS = 0, 0, 0.5, 0.75, 1  # by its wires. It pays in steps, or few leaves would ever grow


class Budget:
    """Counts the cells of the detectors that were added. `price` is the loss that a cell is worth.

    As in `lut`, the first to use a shared part pays in full, and later ones a little.
    """

    def __init__(self, taps: Taps, sliding: bool, locality: float) -> None:
        self.price = 0.0
        self._taps, self._sliding, self._locality = taps, sliding, locality
        self._needs, self._positions = taps.parts.tolist(), taps.positions.tolist()
        self._users = np.zeros(taps.costs.shape[1], np.int64)
        self._ranges: Counter[tuple[int, tuple[int, int]]] = Counter()  # a cell tells each
        self._own = 0.0
        self._reprice()

    @property
    def spent(self) -> float:
        cells, delays = self._taps.costs @ (self._users > 0)
        return float(self._own + cells + max(0, delays - _FREE_DELAYS) + len(+self._ranges))

    def add(self, detector: Detector, times: int = 1) -> None:
        self._users[list(self._parts(detector))] += times
        self._ranges.update(dict.fromkeys(enumerate(detector.span), times))
        self._own += times * self._own_cells(detector)
        self._reprice()

    def remove(self, detector: Detector) -> None:
        self.add(detector, -1)

    def cells(self, detector: Detector) -> float:
        """What a detector that has not been added is charged for."""
        shared = sum([self._shares[part] for part in self._parts(detector)])
        ranges = sum([1 / (self._ranges[each] + 1) ** 2 for each in enumerate(detector.span)])
        return float(self._own_cells(detector) + shared + ranges)

    def charge(self, detector: Detector) -> float:
        """The price of its cells, and of the long wires that scattered taps need."""
        extents = self._locality and sum([self._extent(leaf.taps) for leaf in detector.leaves])
        return self.price * (self.cells(detector) + self._locality * extents)

    def charges(self, beside: Sequence[int]) -> Floats:
        """The price of reading each tap, in a leaf that has these others."""
        others = [tap for tap in beside if tap != UNUSED]
        if not (self._locality and others):
            return self.price * self._tap_shares
        positions = self._taps.positions
        distances = np.abs(positions - positions[others].mean(axis=0)) @ np.ones(2)
        return np.asarray(self.price * (self._tap_shares + 0.7 * self._locality * distances))

    def _extent(self, taps: tuple[int, ...]) -> float:
        """Half the perimeter of the box around some taps."""
        positions = [self._positions[tap] for tap in taps if tap != UNUSED]
        return float(sum([max(axis) - min(axis) for axis in zip(*positions, strict=True)]))

    def _reprice(self) -> None:
        cells, delays = self._taps.costs
        delay_cells = min(
            1.5 + self._locality / 2, (delays @ (self._users > 0) / _FREE_DELAYS) ** 4
        )
        self._shares = (cells + delay_cells * delays) / (self._users + 1) ** 2
        self._tap_shares: Floats = self._shares[self._taps.parts] @ np.ones(3)

    def _parts(self, detector: Detector) -> set[int]:
        return {part for leaf in detector.leaves for tap in leaf.taps for part in self._needs[tap]}

    def _own_cells(self, detector: Detector) -> float:
        """Its tables, its pool and its terms in the head."""
        bits, full = detector.bits, detector.full_bits
        tables = 1 + sum(
            [_LEAF_CELLS[used_slots(leaf.table).bit_count()] for leaf in detector.leaves]
        )
        pool = 1 if bits == 1 else bits + 1 + (3 < bits < full)
        if self._sliding:  # it counts down too, and so needs its bit delayed
            pool = full + 4 + bits * (bits < full)
        terms = sum([term_cells(weight, bits) for weight in detector.weights.tolist() if weight])
        return tables + pool + terms


@cache
def term_cells(weight: float, bits: int) -> float:
    """What a weight costs in the head. One below 1 drops low bits of the count."""
    kept = bits + min(0, math.frexp(weight)[1] - 1)
    return 0 if not weight else kept + 1 if kept > 1 else BIT_CELLS


@cache
def weight_levels(bits: int, most: int) -> tuple[Floats, Floats]:
    """The weights that a count of so many bits may have, in steps, and the cells of each."""
    sizes = [2.0**power for power in range(1 - bits, most.bit_length())]
    levels = [0, *sizes, *(-size for size in sizes)]
    return np.array(levels), np.array([term_cells(level, bits) for level in levels])
