"""The comparisons that a network may choose from, and what each one costs."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from lutwise.pymodel.arrays import Array, Ints
from lutwise.pymodel.data.dataset import Dataset
from lutwise.pymodel.layers import Encoder, Layer
from lutwise.pymodel.trainers.augmentation.forest import Forest

from .bitmatrix import WORD, packed, words_for

_SAMPLE_ROWS = 20_000
_MOST_CUTS = 2400  # in all, unless there are more features than that
_EVEN_CUTS = 15  # for each feature
_TREE_CUTS = 192  # in all


@dataclass(frozen=True)
class Cuts:
    """Comparison `k` is `code[features[k]] > cuts[k]`, and reads that code's top `bits[k]` bits.

    These are the `Inputs` of a network that takes a whole row. The first is never true.
    """

    features: Ints
    cuts: Ints
    bits: Ints
    places: Array

    @classmethod
    def for_dataset(cls, dataset: Dataset, rng: np.random.Generator) -> Cuts:
        """Cheap cuts spread over every feature, and exact ones where decision trees put them."""
        rows = rng.permutation(len(dataset))[:_SAMPLE_ROWS]
        codes, widths = dataset.codes[rows], np.array([f.bits for f in dataset.features])
        each = int(np.clip(_MOST_CUTS // len(widths), 1, _EVEN_CUTS))
        spread = _pixel_cuts if dataset.image else _even_cuts
        found = {
            (feature, cut)
            for feature, column in enumerate(codes.T)
            for cut in spread(np.sort(column, kind="stable"), int(widths[feature]), each)
        }
        if not dataset.image:
            found.update(_tree_cuts(dataset.take(rows), rng))
        features, cuts = np.array([(0, (1 << widths[0]) - 1), *sorted(found)]).T
        bits = widths[features] - np.bitwise_count(cuts ^ cuts + 1) + 1
        places = np.divmod(features, dataset.image[1]) if dataset.image else [0 * features] * 2
        return cls(features, cuts, bits, np.array(places))

    def free(self) -> Cuts:
        """Those that are just a feature's top bit."""
        kept = self.logic == 0
        return Cuts(self.features[kept], self.cuts[kept], self.bits[kept], self.places[:, kept])

    def __len__(self) -> int:
        return len(self.cuts)

    def columns(self, codes: Ints) -> Array:
        columns = np.zeros((WORD * words_for(len(self)), words_for(len(codes))), np.uint64)
        by_feature = np.ascontiguousarray(codes.T)
        cuts = np.minimum(self.cuts, np.iinfo(codes.dtype).max).astype(codes.dtype)[:, None]
        for start in range(0, len(self), WORD):
            part = slice(start, min(start + WORD, len(self)))
            columns[part] = packed(by_feature[self.features[part]] > cuts[part])
        return columns

    @property
    def logic(self) -> Ints:
        """Cells for each comparison: one takes four bits, and each next one three more."""
        return (self.bits + 1) // 3

    def cells(self, used: Array) -> int:
        return int(self.logic[used].sum())

    def own_cells(self, used: Array) -> Ints:
        return self.logic

    def row_bits(self, used: Array) -> int:
        return int(self._widest(used)[0].sum())

    def own_row_bits(self, used: Array) -> Ints:
        widest, second = self._widest(used)[:, self.features]
        return np.asarray((self.bits - np.where(used, second, widest)).clip(0))

    def layers(self, used: Array, threshold_only: bool) -> list[Layer]:
        return [Encoder(self.features[used], self.cuts[used])]

    def _widest(self, used: Array) -> Ints:
        """For each feature, the most bits that a comparison reads, and the next most."""
        widest = np.zeros((2, self.features.max() + 1), np.int64)
        for k in np.flatnonzero(used)[np.argsort(self.bits[used])]:
            widest[:, self.features[k]] = self.bits[k], widest[0, self.features[k]]
        return widest


def cheapest(low: int, high: int) -> int:
    """The cut from `low` to `high` that has the most trailing ones, so reads the fewest bits."""
    spare = (1 << (low ^ high + 1).bit_length() - 1) - 1
    return low | spare


def _even_cuts(ordered: Ints, width: int, count: int) -> list[int]:
    """Cheap cuts for a sorted column: about evenly among its rows, and evenly over its range."""
    edges = np.unique(ordered[np.linspace(0, len(ordered) - 1, count + 1).astype(int)]).tolist()
    step = 1 << max(0, width - count.bit_length())
    grid = [cut for cut in range(step - 1, edges[-1], step) if cut >= edges[0]]
    return grid + [cheapest(low, high - 1) for low, high in pairwise(edges)]


def _pixel_cuts(ordered: Ints, width: int, count: int) -> list[int]:
    """Cuts for a pixel: the free one first, then one that parts the subject from the dark."""
    step = 1 << max(0, (int(ordered[-1]) - 1).bit_length() - 4)
    cuts = dict.fromkeys(step * k - 1 for k in (8, 1, 12, 4, 2, 6, 10, 14))
    return [cut for cut in cuts if ordered[0] <= cut < ordered[-1]][:count]


def _tree_cuts(dataset: Dataset, rng: np.random.Generator) -> list[tuple[int, int]]:
    """The cuts that explain the most in a small forest, each moved to the cheapest like it."""
    forest = Forest(dataset, rng, 12, bootstrap=True, max_features=0.5, max_leaf_nodes=64)
    values = [np.unique(column) for column in dataset.codes.T]
    gains: dict[tuple[int, int], float] = {}
    for tree in (member.tree_ for member in forest.trees):
        impurity = tree.impurity * tree.weighted_n_node_samples
        for node in np.flatnonzero(tree.feature >= 0):
            feature = int(tree.feature[node])
            seen = values[feature]
            above = np.clip(np.searchsorted(seen, tree.threshold[node], "right"), 1, len(seen) - 1)
            key = feature, cheapest(int(seen[above - 1]), int(seen[above]) - 1)
            children = [tree.children_left[node], tree.children_right[node]]
            gain = impurity[node] - impurity[children].sum()
            gains[key] = gains.get(key, 0) + gain
    return sorted(gains, key=gains.__getitem__)[-_TREE_CUTS:]
