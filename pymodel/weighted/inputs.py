"""What weighted neurons read: features, and comparisons of them."""

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from ..arrays import Floats, Ints
from ..examples import Examples
from ..layers import Encoder
from .loss import Loss

NO_CUTS = Encoder(np.zeros(0, int), np.zeros(0, int))
_SAMPLE_VALUES = 4_000_000
_FEW_ROWS = 50


def is_truth_table(examples: Examples) -> bool:
    """Whether the rows are to be learned by heart: they are very few, or fill the input space."""
    inputs: int = 2 ** sum(feature.bits for feature in examples.features)
    return not _FEW_ROWS <= len(examples) < inputs // 2


def sample(examples: Examples, rng: np.random.Generator, rows: int = 20_000) -> Examples:
    """Few enough rows to go over many times."""
    rows = min(rows, max(1000, _SAMPLE_VALUES // len(examples.features)))
    return (
        examples if len(examples) <= rows else examples.take(rng.permutation(len(examples))[:rows])
    )


def telling_cuts(examples: Examples, count: int) -> Encoder:
    """The first questions that a decision tree would ask. Each is a neuron with one input."""
    wide = np.flatnonzero([feature.bits > 1 for feature in examples.features])
    if not len(wide) or count < 1:
        return NO_CUTS
    targets = examples.targets
    tree: DecisionTreeClassifier | DecisionTreeRegressor
    if examples.task == "levels":
        targets = Loss.of(examples).wanted.T  # so that the outputs' units do not matter
        tree = DecisionTreeRegressor(max_leaf_nodes=count + 1, random_state=0)
    else:
        tree = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=count + 1, random_state=0)
    nodes = tree.fit(examples.codes, targets).tree_
    asked = np.isin(nodes.feature, wide)
    return Encoder(*np.unique([nodes.feature[asked], nodes.threshold[asked] // 1], axis=1))


def scaling(examples: Examples, signals: Ints) -> tuple[Floats, Floats]:
    """The centre and spread of each signal. Pixels share one spread, and so do single bits."""
    spread = np.array([row.std() for row in signals])
    if examples.image:
        spread[: len(examples.features)] = spread.max() * 2
    return signals.mean(axis=1), spread.clip(0.5)
