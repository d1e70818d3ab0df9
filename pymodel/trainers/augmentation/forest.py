"""Forests of scikit-learn's trees, walked by a kernel that labels many rows quickly."""

from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from lutwise.jit import kernel
from lutwise.pymodel.arrays import Array, Floats, Ints
from lutwise.pymodel.data.dataset import Dataset

_LANES = 128


class Forest:
    """Called with codes, it gives its trees' mean answer, in the form of `soft_targets`.

    `settings` are those of scikit-learn's trees. If rows are weighted, each tree gets a sample
    drawn by weight: the balanced random forest of Chen, Liaw and Breiman (2004).
    """

    def __init__(
        self,
        dataset: Dataset,
        rng: np.random.Generator,
        trees: int,
        bootstrap: bool,
        **settings: Any,
    ) -> None:
        self._dataset = dataset
        self._shift: Floats | float = 0
        self._unit: Floats | float = 1
        codes, targets = np.asfortranarray(dataset.codes, np.float32), dataset.targets
        if dataset.task == "levels":
            self._shift, self._unit = targets.mean(axis=0), targets.std(axis=0) + 1e-300
            targets = (targets - self._shift) / self._unit
        kind = DecisionTreeClassifier if len(dataset.classes) > 2 else DecisionTreeRegressor
        shares = dataset.row_weights / len(dataset)
        draws = round(1 / np.square(shares).sum())  # the effective number of rows
        seeds = np.random.RandomState(rng.integers(1 << 31))
        self.trees = [kind(random_state=seeds, **settings) for _ in range(trees)]
        with config_context(skip_parameter_validation=True, assume_finite=True):
            for tree in self.trees:
                counts = rng.multinomial(draws, shares) if bootstrap or np.ptp(shares) else None
                tree.fit(codes, targets, counts, check_input=False)
        self._arrays = [self._flattened(tree) for tree in self.trees]

    def __call__(self, codes: Ints) -> Floats:
        values = np.ascontiguousarray(codes, np.uint32)
        sums = np.zeros((len(codes), self._arrays[0][-1].shape[1]), np.float32)
        for arrays in self._arrays:
            _add_leaves(*arrays, values, sums)
        return np.asarray(sums / len(self.trees) * self._unit + self._shift).T

    def _flattened(self, fitted: Any) -> tuple[Array, Array]:
        """Each node's children, feature and threshold; and its answer. A leaf's children are 0."""
        tree = fitted.tree_
        columns = tree.children_left, tree.children_right, tree.feature, tree.threshold
        answers = tree.value[:, :, 0].astype(np.float32)
        if len(self._dataset.classes) > 2:  # a rare class may not be among these rows
            answers = np.zeros((tree.node_count, len(self._dataset.classes)), np.float32)
            answers[:, fitted.classes_] = tree.value[:, 0]
        return np.stack(columns, axis=1).clip(0).astype(np.uint32), answers


@kernel
def _add_leaves(nodes: Array, answers: Array, rows: Array, sums: Array) -> None:
    """Many rows walk the tree together, so that none waits for memory or for a branch."""
    places, walking = np.empty(_LANES, np.uint32), np.empty(_LANES, np.uint32)
    for start in range(0, len(rows), _LANES):
        block, totals = rows[start : start + _LANES], sums[start : start + _LANES]
        for lane in range(len(block)):
            places[lane], walking[lane] = 0, lane
        count = np.uint64(len(block) if len(nodes) > 1 else 0)
        while count:
            before, count = count, np.uint64(0)
            for k in range(before):
                lane = walking[k]
                node = places[lane]
                child = nodes[node, np.uint32(block[lane, nodes[node, 2]] > nodes[node, 3])]
                places[lane], walking[count] = child, lane
                count += np.uint64(nodes[child, 0] > 0)
        for lane in range(len(block)):
            for output in range(sums.shape[1]):
                totals[lane, output] += answers[places[lane], output]
