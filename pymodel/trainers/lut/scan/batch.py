"""Rows with every comparison made, and what detectors count in them."""

from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import numpy as np

from lutwise.jit import kernel
from lutwise.pymodel.arrays import Array, Floats
from lutwise.pymodel.data.dataset import Dataset
from lutwise.pymodel.trainers.augmentation.frames import FrameAugmenter, Strengths
from lutwise.pymodel.trainers.augmentation.targets import soft_targets
from lutwise.pymodel.trainers.lut.bitmatrix import WORD, look_up, transpose, words_for
from lutwise.pymodel.trainers.lut.objective import Objective
from lutwise.pymodel.trainers.sampling import draw_rows
from lutwise.pymodel.trainers.threads import in_threads

from .counting import count
from .detector import Detector, Leaf, Span, places_of
from .taps import UNUSED, Taps

_CHUNK_VALUES = 1 << 20


@dataclass(frozen=True)
class Batch:
    """Whole words of rows. Bits that its methods give are packed as `[place, word of rows]`."""

    taps: Taps
    rows: Array  # [row, word], as `Taps.compare` gives them
    targets: Floats  # [output, row]
    weights: Floats  # [row]

    @classmethod
    def augmented(
        cls,
        objective: Objective,
        dataset: Dataset,
        taps: Taps,
        strengths: Strengths,
        size: float,
        rng: np.random.Generator,
    ) -> Batch:
        """About so many perturbed rows, each real one as often as its weight says."""
        augmenter = FrameAugmenter(dataset)
        origins = draw_rows(dataset.row_weights, WORD * words_for(int(size)), rng)
        rows = np.empty((len(origins), words_for(taps.row_bits)), np.uint64)
        targets = objective.scaled(soft_targets(dataset)).take(origins, axis=1)

        def fill(part: slice, rng: np.random.Generator) -> None:
            rows[part] = taps.compare(augmenter.near(origins[part], strengths, rng))

        step = WORD * words_for(_CHUNK_VALUES // dataset.codes[0].size + 1)
        parts = [slice(start, start + step) for start in range(0, len(rows), step)]
        in_threads(partial(fill, *job) for job in zip(parts, rng.spawn(len(parts)), strict=True))
        return cls(taps, rows, targets, np.ones(len(rows), np.float32))

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: Array | slice, factors: Floats | float = 1.0) -> Batch:
        targets = np.ascontiguousarray(self.targets[:, rows])
        return Batch(self.taps, self.rows[rows], targets, self.weights[rows] * factors)

    def tap(self, tap: int, span: Span) -> Array:
        places = places_of(span, self.taps.frame)
        if tap == UNUSED:
            return zeros(len(places), len(self) // WORD)
        columns: Array = places * len(self.taps.cuts) + self.taps.offsets[tap]
        return self._columns.take(columns, axis=0)

    def leaf(self, leaf: Leaf, span: Span) -> Array:
        if not leaf.table:
            return self.tap(UNUSED, span)
        places, taps = places_of(span, self.taps.frame), self.taps
        return _scanned(leaf.table, leaf.taps, taps.offsets, places, len(taps.cuts), self._columns)

    def fired(self, detector: Detector, span: Span) -> Array:
        return answers(detector.table, [self.leaf(leaf, span) for leaf in detector.leaves])

    def counts(self, detector: Detector) -> Array:
        return count(self.fired(detector, detector.span), detector.top)

    @cached_property
    def _columns(self) -> Array:
        columns = np.empty((self.rows.shape[1] * WORD, len(self) // WORD), np.uint64)
        transpose(self.rows, columns, 0)
        return columns


def answers(table: int, inputs: list[Array]) -> Array:
    (a, b, c, d), bits = inputs, np.empty_like(inputs[0])
    look_up(table, a.ravel(), b.ravel(), c.ravel(), d.ravel(), bits.ravel())
    return bits


@lru_cache(32)
def zeros(places: int, words: int) -> Array:
    return np.zeros((places, words), np.uint64)


@kernel
def _scanned(
    table: int, taps: tuple[int, ...], offsets: Array, places: Array, planes: int, columns: Array
) -> Array:
    """A table's answers at each place, read straight from the columns of its taps."""
    a, b, c, d = offsets[taps[0]], offsets[taps[1]], offsets[taps[2]], offsets[taps[3]]
    bits = np.empty((len(places), columns.shape[1]), np.uint64)
    for k in range(len(places)):
        at = places[k] * planes
        look_up(table, columns[at + a], columns[at + b], columns[at + c], columns[at + d], bits[k])
    return bits
