"""A dataset: codes, their targets, and the names to give a network."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from lutwise.errors import require
from lutwise.pymodel.arrays import Array, Floats, Ints
from lutwise.pymodel.features import Feature
from lutwise.pymodel.heads import Label

Task = Literal["vote", "bits", "levels"]
ClassWeight = Mapping[Label, float] | Literal["balanced"] | None
STRETCHES = 20  # of time, in an ordered table
MIN_HOLD_OUT_ROWS = 50
_MOST_WEIGHT = 20  # for each row that its class has, so that a stray label does not become a rule


@dataclass(frozen=True, eq=False)
class Dataset:
    """What every trainer starts from.

    `targets` is shaped `(rows, outputs)`: one column of indices into `classes` for a vote, 0 or 1
    for bits, and the user's units for levels. `image` is the height and width of a row that is a
    picture. `ordered` rows follow each other in time, so neighbours are near copies. `weights` say
    how much each row counts; only their ratios matter, and None means that all count alike.
    Rows with the same number in `groups` belong together, and are never held out apart.

    With a `frame`, `(samples,)` or `(height, width)`, it is for a scanning network: `features` are
    the channels, `codes` is shaped `(rows, samples, channels)`, and `image` is None. `sliding` rows
    are windows of a log, in the order of time and at least one sample apart. `ends` are the
    places of their last samples. `group` and `scaled` are for the network, which defines them.
    """

    features: tuple[Feature, ...]
    codes: Ints
    task: Task
    targets: Array
    names: tuple[str, ...]
    classes: tuple[Label, ...] = ()
    image: tuple[int, int] | None = None
    ordered: bool = False
    weights: Floats | None = None
    groups: Ints | None = None
    frame: tuple[int, ...] | None = None
    sliding: bool = False
    ends: Ints | None = None
    group: str | None = None
    scaled: bool = False

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Array) -> Dataset:
        by_row = {
            name: getattr(self, name) for name in ("codes", "targets", "weights", "groups", "ends")
        }
        return replace(self, **{name: a[rows] for name, a in by_row.items() if a is not None})

    @property
    def row_weights(self) -> Floats:
        """A weight for every row, scaled to a mean of 1."""
        if self.weights is None or not self.weights.any():
            return np.ones(len(self))
        return np.asarray(self.weights / self.weights.mean())

    @property
    def effective_rows(self) -> float:
        """How many equal rows would tell as much (Kish's effective sample size)."""
        return float(len(self) ** 2 / (self.row_weights**2).sum())

    @property
    def is_complete(self) -> bool:
        """Whether every possible input occurs, so that nothing is left to generalise."""
        inputs = 1 << sum(feature.bits for feature in self.features)
        if self.frame or inputs > len(self):
            return False
        return len(np.unique(self.codes, axis=0)) == inputs

    @property
    def is_truth_table(self) -> bool:
        """Whether to learn the rows by heart, and hold none out."""
        return len(self) < MIN_HOLD_OUT_ROWS or self.is_complete

    def weighted(
        self, sample_weight: ArrayLike | None = None, class_weight: ClassWeight = None
    ) -> Dataset:
        """The same rows, their weights multiplied by these, which mean what scikit-learn's do."""
        if sample_weight is None and class_weight is None:
            return self
        weights = self.row_weights
        if sample_weight is not None:
            given = np.asarray(sample_weight, np.float64)
            require(
                given.shape in ((), weights.shape),
                f"sample_weight needs one number for each of {len(self)} rows, not {given.shape}",
            )
            weights = weights * given
        if class_weight is not None:
            weights = weights * self._class_weights(class_weight, weights)[self.targets[:, 0]]
        require(
            np.isfinite(weights).all() and weights.min() >= 0 and weights.any(),
            "weights must be finite and not negative, and not all zero",
        )
        return replace(self, weights=weights)

    def _class_weights(self, class_weight: ClassWeight, weights: Floats) -> Floats:
        require(self.task == "vote", "class_weight needs one column of classes")
        if isinstance(class_weight, Mapping):
            for label in class_weight:
                require(label in self.classes, f"class_weight names {label!r}, which is no class")
            return np.array([class_weight.get(label, 1) for label in self.classes], np.float64)
        require(
            class_weight == "balanced",
            f"class_weight must be 'balanced' or a dict of weights by class, not {class_weight!r}",
        )
        totals = np.bincount(self.targets[:, 0], weights)
        return np.asarray(totals.max() / np.where(totals > 0, totals, np.inf))

    def thinned(self, most: float) -> Dataset:
        """No more than so many rows, evenly spread."""
        if len(self) <= most:
            return self
        return self.take(np.arange(int(most)) * len(self) // int(most))

    def balanced(self, power: float = 1) -> Dataset:
        """The same rows, with inverse-frequency weights, raised to a `power`, for the classes."""
        sizes = np.bincount(self.targets[:, 0])[self.targets[:, 0]]
        return self.weighted(np.minimum(sizes.max() / sizes, _MOST_WEIGHT * sizes) ** power)

    def folds(self, count: int, rng: np.random.Generator) -> Ints:
        """Deal rows into folds: whole groups, or stretches of time, or else each class evenly."""
        if self.groups is not None and self.groups.min() < self.groups.max():
            _, firsts, groups = np.unique(self.groups, return_index=True, return_inverse=True)
            order = np.lexsort((rng.random(len(firsts)), *self.targets[firsts].T))
            return (count - 1 - np.argsort(order) % count)[groups]  # the last is never empty
        if self.ordered or self.sliding:
            return np.arange(len(self)) * max(STRETCHES, count) // len(self) % count
        order = np.lexsort((rng.random(len(self)), *self.targets.T))
        return np.argsort(order) % count

    def split(self, rng: np.random.Generator, folds: int = 5) -> tuple[Dataset, Dataset]:
        """Rows to train on, and one fold held out."""
        return self.held_out(self.folds(folds, rng) == folds - 1)

    def held_out(self, held: Array) -> tuple[Dataset, Dataset]:
        """The other rows, and those that are `held`. A window that overlaps these is in neither."""
        near = held
        if self.sliding and self.frame:
            ends, reach = np.arange(len(self)) if self.ends is None else self.ends, self.frame[0]
            near = ends[held].searchsorted(ends + reach) > ends[held].searchsorted(ends - reach + 1)
        return self.take(~near), self.take(held)
