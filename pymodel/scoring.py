"""Asking a network about a table, and marking its answers."""

import os
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .arrays import Array
from .data import Data, read_codes, read_test
from .errors import InputError
from .examples import Examples
from .files import PathLike
from .heads import Label
from .network import Network

Model = Network | PathLike  # or, from Python, a fitted estimator or what `train` returned
LOPSIDED = 0.6  # of the rows, in one class


@dataclass(frozen=True)
class Score:
    """`accuracy` is the share of rows that are wholly right or, for levels, R².

    Levels have a `mean_error` for each output, in the user's units. A vote has each class's
    `recall`, and a `baseline`: the accuracy of always naming the commonest class.
    """

    accuracy: float
    rows: int
    mean_error: dict[str, float] = field(default_factory=dict)
    recall: dict[Label, float] = field(default_factory=dict)
    baseline: float | None = None

    @classmethod
    def of(cls, network: Network, examples: Examples) -> "Score":
        accuracy, targets = examples.score(network), examples.targets
        if examples.task == "bits":
            return cls(accuracy, len(examples))
        outputs = network.evaluate(examples.codes)
        if examples.task == "levels":
            errors = abs(network.head.decode(outputs).reshape(targets.shape) - targets).mean(axis=0)
            mean_error = dict(zip(examples.names, errors.tolist(), strict=True))
            return cls(accuracy, len(examples), mean_error)
        size = len(examples.classes)
        rows = np.bincount(targets[targets >= 0], minlength=size).tolist()
        right = np.bincount(targets[targets == outputs], minlength=size).tolist()
        recall = {c: r / n for c, r, n in zip(examples.classes, right, rows, strict=True) if n}
        return cls(accuracy, len(examples), recall=recall, baseline=max(rows) / len(examples))

    def facts(self) -> dict[str, Any]:
        """The figures that apply, for JSON."""
        facts = {name: value for name, value in vars(self).items() if value not in (None, {})}
        return facts | {"metric": "r2" if self.mean_error else "accuracy"}

    def describe(self, kind: str = "") -> str:
        """One line. `kind` says which rows they were, such as "test"."""
        rows = " ".join(filter(None, [f"{self.rows:,}", kind, "row" + "s" * (self.rows != 1)]))
        if self.mean_error:
            errors = ", ".join(f"{error:.3g} in {name}" for name, error in self.mean_error.items())
            return f"R² {self.accuracy:.4f} on {rows}; mean error {errors}"
        # Rounded down, so that 100% means that no row was wrong.
        share = int(self.accuracy * 10_000 + 1e-6) / 10_000
        guess = f" (the commonest class alone: {self.baseline:.2%})" if self.baseline else ""
        line = f"Accuracy {share:.2%} on {rows}{guess}"
        if self.baseline and self.baseline > LOPSIDED:  # where accuracy alone says little
            line += f"; {np.mean([*self.recall.values()]):.2%} with each class counted equally"
        return line

    def __str__(self) -> str:
        return self.describe()


def load(model: Model) -> Network:
    if isinstance(model, str | os.PathLike):
        return Network.load(model)
    network = getattr(model, "network_", getattr(model, "network", model))
    if not isinstance(network, Network):
        kind = type(model).__name__
        raise InputError(f"a model is a path, a Network or a fitted estimator; this {kind} is not")
    return network


def predict(model: Model, data: Data, *, skip_bad_rows: bool = False) -> Array:
    """The label, bits or levels for each row. Columns are matched by name."""
    network = load(model)
    return network.head.decode(network.evaluate(read_codes(network, data, skip_bad_rows)))


def score(model: Model, data: Data, *, skip_bad_rows: bool = False) -> Score:
    """How well the network's answers agree with the labels in the data."""
    network = load(model)
    return Score.of(network, read_test(network, data, skip_bad_rows))
