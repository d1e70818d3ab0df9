"""How well a network's answers agree with a data set's labels."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lutwise.display import displayed
from lutwise.pymodel.data.dataset import Dataset
from lutwise.pymodel.heads import Label
from lutwise.pymodel.network import Network

from .rows import accuracy, answers

LOPSIDED = 0.6  # of the rows, in one class


@displayed("accuracy", "rows")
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
    def of(cls, network: Network, dataset: Dataset) -> Score:
        score, targets = accuracy(network, dataset), dataset.targets
        if dataset.task == "bits":
            return cls(score, len(dataset))
        outputs = answers(network, dataset)
        if dataset.task == "levels":
            errors = abs(outputs - targets).mean(axis=0)
            mean_error = dict(zip(dataset.names, errors.tolist(), strict=True))
            return cls(score, len(dataset), mean_error)
        size = len(dataset.classes)
        rows = np.bincount(targets[targets >= 0], minlength=size).tolist()
        right = np.bincount(targets[targets == outputs], minlength=size).tolist()
        recall = {c: r / n for c, r, n in zip(dataset.classes, right, rows, strict=True) if n}
        return cls(score, len(dataset), recall=recall, baseline=max(rows) / len(dataset))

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
