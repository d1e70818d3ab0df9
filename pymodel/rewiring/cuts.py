"""The comparisons that a network may choose from, and what each one costs."""

from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from ..arrays import Array, Floats, Ints
from ..examples import Examples
from ..kernel import kernel
from .words import ONE, WORD, words_for

_SAMPLE_ROWS = 20_000
_MOST_CUTS = 2400  # in all, unless there are more features than that
_EVEN_CUTS = 15  # for each feature
_SHARP_CUTS = 192  # in all


@dataclass(frozen=True)
class Cuts:
    """Comparison `k` is `code[features[k]] > cuts[k]`, and reads that code's top `bits[k]` bits.

    The first is never true, and stands for a wire that is not used.
    """

    features: Ints
    cuts: Ints
    bits: Ints

    @classmethod
    def suiting(cls, examples: Examples, wanted: Floats, rng: np.random.Generator) -> "Cuts":
        """Cheap cuts spread over every feature, and exact ones where decision trees put them."""
        rows = rng.permutation(len(examples))[:_SAMPLE_ROWS]
        codes, widths = examples.codes[rows], np.array([f.bits for f in examples.features])
        each = int(np.clip(_MOST_CUTS // len(widths), 1, _EVEN_CUTS))
        found = {
            (feature, cut)
            for feature, column in enumerate(codes.T)
            for cut in _spread(np.sort(column), int(widths[feature]), each)
        }
        if not examples.image:
            found.update(_sharp(codes, wanted[:, rows].T, rng))
        features, cuts = np.array([(0, (1 << widths[0]) - 1), *sorted(found)]).T
        return cls(features, cuts, widths[features] - np.bitwise_count(cuts ^ cuts + 1) + 1)

    def __len__(self) -> int:
        return len(self.cuts)

    def compare(self, codes: Ints) -> Array:
        """Every comparison's answer, packed as `[row, word]`."""
        return _compare(codes, self.features.astype(np.uint32), self.cuts.astype(codes.dtype))

    def cells(self, used: Array, input_cells: bool) -> tuple[Floats, float]:
        """What each comparison would add to those that are `used`, and what those cost in all.

        With `input_cells`, each input bit that is read costs a cell, but only once.
        """
        logic = -(-(self.bits - 1).clip(0) // 3)  # a cell takes 4 bits, and each next one 3
        if not input_cells:
            return logic, float(logic[used].sum())
        widest, second = np.zeros((2, self.features.max() + 1), np.int64)
        for k in np.flatnonzero(used)[np.argsort(self.bits[used])]:
            second[self.features[k]] = widest[self.features[k]]
            widest[self.features[k]] = self.bits[k]
        stored = np.where(used, second[self.features], widest[self.features])
        return logic + (self.bits - stored).clip(0), float(logic[used].sum() + widest.sum())


def cheapest(low: int, high: int) -> int:
    """The cut from `low` to `high` that has the most trailing ones, so reads the fewest bits."""
    spare = (1 << (low ^ high + 1).bit_length() - 1) - 1
    return low | spare


def _spread(ordered: Ints, width: int, count: int) -> list[int]:
    """Up to `count` cuts for one sorted column: about evenly among its rows, and cheap."""
    least, most = int(ordered[0]), int(ordered[-1])
    if least == most:
        return []
    step = 1 << max(0, width - 4)
    if count < _EVEN_CUTS:  # the top bit is free, and halving it again and again stays cheap
        top = 1 << most.bit_length() - 1
        ladder = [top, top // 8, top + top // 2, top // 2, top // 4]
        ladder += range(step, most + 1, step)
        return [*dict.fromkeys(rung - 1 for rung in ladder if least < rung <= most)][:count]
    edges = np.unique(ordered[np.linspace(0, len(ordered) - 1, count + 1).astype(int)]).tolist()
    even = [cheapest(low, high - 1) for low, high in zip(edges, edges[1:], strict=False)]
    return even + [cut for cut in range(step - 1, most, step) if cut >= least]


def _sharp(codes: Ints, wanted: Floats, rng: np.random.Generator) -> list[tuple[int, int]]:
    """The cuts that explain the most in a small forest, each moved to the cheapest like it."""
    forest = RandomForestRegressor(
        12, max_features=0.5, max_leaf_nodes=64, random_state=int(rng.integers(1 << 31))
    ).fit(codes, wanted.squeeze(axis=1) if wanted.shape[1] == 1 else wanted)
    values = [np.unique(column) for column in codes.T]
    gains: dict[tuple[int, int], float] = {}
    for tree in (member.tree_ for member in forest):
        mess = tree.impurity * tree.weighted_n_node_samples
        for node in np.flatnonzero(tree.feature >= 0):
            feature = int(tree.feature[node])
            seen = values[feature]
            above = np.clip(np.searchsorted(seen, tree.threshold[node], "right"), 1, len(seen) - 1)
            key = feature, cheapest(int(seen[above - 1]), int(seen[above]) - 1)
            gain = mess[node] - mess[tree.children_left[node]] - mess[tree.children_right[node]]
            gains[key] = gains.get(key, 0) + gain
    return sorted(gains, key=gains.__getitem__)[-_SHARP_CUTS:]


def _compare(codes: Ints, features: Ints, cuts: Ints) -> Array:
    words = np.zeros((len(codes), words_for(len(cuts))), np.uint64)
    _fill(codes, features, cuts, words)
    return words


@kernel
def _fill(codes: Ints, features: Ints, cuts: Ints, words: Array) -> None:
    for row in range(len(codes)):
        for word in range(words.shape[1]):
            bits = np.uint64(0)
            for k in range(min(WORD, len(cuts) - word * WORD)):
                place = np.uint64(word * WORD + k)
                bits |= (ONE if codes[row, features[place]] > cuts[place] else ONE ^ ONE) << np.uint64(k)
            words[row, word] = bits
