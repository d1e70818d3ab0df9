"""Voters above the pools: `lut`'s own descent, on the bits of detectors that have been trained.

A pool takes one cell and a tree up to five, so each detector is offered over several spans.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lutwise.jit import kernel
from lutwise.pymodel.arrays import Array, Floats, Ints
from lutwise.pymodel.data.dataset import Dataset
from lutwise.pymodel.layers import Layer
from lutwise.pymodel.trainers.augmentation.frames import FrameAugmenter
from lutwise.pymodel.trainers.augmentation.targets import soft_targets
from lutwise.pymodel.trainers.lut.bitmatrix import WORD, words_for
from lutwise.pymodel.trainers.lut.descent import Descent
from lutwise.pymodel.trainers.lut.hyperparameters import Augmentation, Hyperparameters as Voters
from lutwise.pymodel.trainers.lut.pool import Pool

from .assembly import pooling_layers
from .batch import Batch
from .descent import ScanningDescent
from .detector import Detector, Leaf, Span, span_grid
from .hyperparameters import Hyperparameters
from .taps import Taps

_DETECTOR_SHARE = 0.6  # of the budget, for the network in which the detectors are trained
_WARP = 1.4  # times the detectors' own: voters overfit sooner
_JUDGED_ROWS = 2000
_SIDE = 28  # distances across the window are priced as those across a picture of so many pixels
_SHIFTS = [(-2, 0), (-1, 0), (1, 0), (2, 0), (0, -2), (0, -1), (0, 1), (0, 2)]  # in grid steps


@dataclass(frozen=True)
class PooledBits:
    """`Inputs` that say whether a detector fired anywhere in a span, for each of its `spans`."""

    dataset: Dataset
    taps: Taps
    detectors: list[Detector]
    spans: list[list[Span]]

    @classmethod
    def around(cls, dataset: Dataset, taps: Taps, detectors: list[Detector]) -> PooledBits:
        never = detectors[0]._replace(leaves=(Leaf(),) * len(detectors[0].leaves), table=0)
        spans = [_nearby_spans(taps, each) for each in detectors]
        return cls(dataset, taps, [never, *detectors], [[never.span], *spans])

    @property
    def places(self) -> Array:
        """A detector is placed by its taps, as it will be on the chip."""
        centres = [self.taps.positions[each.taps or [0]].mean(axis=0) for each in self.detectors]
        return np.asarray(np.transpose(centres)[:, self._owners] * _SIDE)

    def __len__(self) -> int:
        return len(self._owners)

    def columns(self, codes: Ints) -> Array:
        rows = self.taps.compare(np.resize(codes, (WORD * words_for(len(codes)), *codes.shape[1:])))
        batch = Batch(self.taps, rows, np.empty((0, len(rows))), np.ones(len(rows)))
        columns = np.zeros((WORD * words_for(len(self)), len(rows) // WORD), np.uint64)
        firsts = self._owners.searchsorted(range(len(self.detectors)))
        for first, detector, (box, spans) in zip(firsts, self.detectors, self._boxes, strict=True):
            fired = batch.fired(detector, box).reshape(box[0][1] - box[0][0], -1, columns.shape[1])
            _add_anywhere(fired, spans, columns[first:])
        return columns

    def cells(self, used: Array) -> int:
        return int(used[1:].sum() + self._tables[np.unique(self._owners[used])].sum())

    def own_cells(self, used: Array) -> Ints:
        others = np.bincount(self._owners, used)[self._owners] - used
        return np.asarray((self._owners > 0) + self._tables[self._owners] * (others == 0))

    def row_bits(self, used: Array) -> int:
        return int(self.taps.widths.sum())

    def own_row_bits(self, used: Array) -> Ints:
        return np.zeros(len(self), np.int64)

    def layers(self, used: Array, threshold_only: bool) -> list[Layer]:
        spans = [span for each in self.spans for span in each]
        pooled = [
            self.detectors[self._owners[k]]._replace(span=spans[k]) for k in used.nonzero()[0]
        ]
        return pooling_layers(self.dataset, self.taps, pooled, threshold_only).layers

    @cached_property
    def _owners(self) -> Ints:
        return np.arange(len(self.spans)).repeat([*map(len, self.spans)])

    @cached_property
    def _tables(self) -> Ints:
        """How many each detector has."""
        leaves = ([leaf for leaf in each.leaves if not leaf.is_wire] for each in self.detectors[1:])
        return np.array([0, *(1 + len(each) for each in leaves)])

    @cached_property
    def _boxes(self) -> list[tuple[Span, Ints]]:
        """For each detector, the span around all its spans, and those from that one's corner."""
        boxes = []
        for spans in map(np.array, self.spans):
            starts, stops = spans[..., 0].min(axis=0), spans[..., 1].max(axis=0)
            box = tuple(zip(starts.tolist(), stops.tolist(), strict=True))
            boxes.append((box, spans - starts[:, None]))
        return boxes


def descend(
    dataset: Dataset,
    settings: Hyperparameters,
    rng: np.random.Generator,
    advance: Callable[[float], None],
) -> Descent | ScanningDescent:
    """A finished run: detectors under a linear head, and then perhaps voters in its place."""
    if not settings.voter_sweeps:
        return ScanningDescent(dataset, settings, rng).run(advance)
    fewer = replace(settings, cells=int(_DETECTOR_SHARE * settings.cells))
    linear = ScanningDescent(dataset, fewer, rng).run(lambda done: advance(done / 2))
    objective, inputs = linear.objective, PooledBits.around(dataset, linear.taps, linear.detectors)
    # Where classes overlap, fewer and softer votes overfit less.
    firmness = max(0.6, 1 - 2.5 * linear.loss(dataset.thinned(_JUDGED_ROWS)))
    voters = Voters(
        settings.cells,
        settings.input_cells,
        settings.threshold_only,
        augmentation=Augmentation(_WARP * settings.strengths.warp),
        voter_share=(0.3 + firmness / 4) * max(0.1, 1 - linear.overhead / settings.cells),
        inverse_temperature=firmness,
        robustness=settings.robustness,
        locality=settings.locality / 5,
        sweeps=settings.voter_sweeps,
        batch_rows=0.75 * settings.batch_rows,
    )
    del linear  # and its pool
    augmenter, targets = FrameAugmenter(dataset), soft_targets(dataset)
    strengths = settings.strengths._replace(warp=voters.augmentation.strength)

    def perturbed(origins: Ints, rng: np.random.Generator) -> tuple[Ints, Floats]:
        return augmenter.near(origins, strengths, rng), targets[:, origins]

    pool = Pool.drawn(objective, inputs, 2.5 * settings.batch_rows * voters.sweeps, perturbed, rng)
    return Descent(pool, voters, rng).run(lambda done: advance(done / 2))


def _nearby_spans(taps: Taps, detector: Detector) -> list[Span]:
    """Its own, a larger and shifted ones: those that begin once all its taps are filled."""
    grid, frame = np.array(span_grid(taps.frame))[:, None], np.array(taps.frame)[:, None]
    moves = np.array([[[0, 0]] * 2, [[-1, 1]] * 2, *([[y, y], [x, x]] for y, x in _SHIFTS)])
    spans = (detector.span + moves * grid).clip(0, frame)
    firsts = spans[:, 0, 0] * taps.frame[1] + spans[:, 1, 0]
    is_late = firsts >= taps.lags[detector.taps].max(initial=1)
    kept = spans[is_late & (spans[..., 0] < spans[..., 1]).all(axis=1)].tolist()
    return [*dict.fromkeys([detector.span, *(tuple(map(tuple, span)) for span in kept)])]


@kernel
def _add_anywhere(fired: Array, spans: Ints, out: Array) -> None:
    """OR `fired[y, x, word]` over each span, into that row of `out`."""
    for k in range(len(spans)):
        for y in range(spans[k, 0, 0], spans[k, 0, 1]):
            for x in range(spans[k, 1, 0], spans[k, 1, 1]):
                for word in range(fired.shape[2]):
                    out[k, word] |= fired[y, x, word]
