"""The loss of a head's real-valued scores: cross-entropy, or the log of the squared error."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from lutwise.pymodel.arrays import Array, Floats
from lutwise.pymodel.data.dataset import Dataset, Task

_MIN_VARIANCE = 1e-6  # of a level's variance, so that a perfect fit has a finite loss


@dataclass(frozen=True, eq=False)
class Loss:
    """Minus the log-likelihood of a row, in nats, so that one price of a cell suits every task.

    Scores are shaped `(outputs, rows)`. They are logits for a vote and for bits, and standard
    deviations for levels, where a constant error is no error: the head's offset removes it.
    `weights` has one for each row, and their mean is 1.
    """

    task: Task
    targets: Floats
    weights: Floats

    @classmethod
    def of(cls, dataset: Dataset) -> Loss:
        targets = dataset.targets.T
        if dataset.task == "vote":
            targets = targets == np.arange(len(dataset.classes))[:, None]
        if dataset.task == "levels":
            spread = targets.std(axis=1, keepdims=True)
            targets = (targets - targets.mean(axis=1, keepdims=True)) / np.where(spread, spread, 1)
        weights = dataset.row_weights.astype(np.float32)
        return cls(dataset.task, np.ascontiguousarray(targets, np.float32), weights)

    def take(self, rows: Array, weights: Floats) -> Loss:
        """The loss on some rows, which are given these weights."""
        return Loss(self.task, self.targets[:, rows], (weights / weights.mean()).astype(np.float32))

    def __call__(self, scores: Floats) -> float:
        if self.task == "levels":
            return float(np.log(self._variance(scores - self.targets)).sum() / 2)
        if self.task == "bits":
            partition = np.logaddexp(0, scores).sum(axis=0)
        else:
            scores = scores - scores.max(axis=0)
            partition = np.log(np.exp(scores).sum(axis=0))
        total = partition @ self.weights - np.vdot(scores, self._weighted_targets)
        return float(total / len(self.weights))

    def errors(self, scores: Floats) -> float:
        """The weighted count of rows that get a wrong class, or of wrong bits."""
        if self.task == "bits":
            wrong = ((scores > 0) != self.targets).sum(axis=0)
        else:
            wrong = scores.argmax(axis=0) != self.targets.argmax(axis=0)
        return float(wrong @ self.weights)

    def gradient(self, scores: Floats) -> Floats:
        """The gradient of each row's loss."""
        if self.task == "levels":
            errors = scores - self.targets
            return (errors - self._mean(errors)) / self._variance(errors) * self.weights
        return (self._probabilities(scores) - self.targets) * self.weights

    def curvature(self, scores: Floats) -> Floats:
        """The diagonal of each row's Hessian: how much an error in each score matters."""
        if self.task == "levels":
            return self.weights / self._variance(scores - self.targets)
        probabilities = self._probabilities(scores)
        return probabilities * (1 - probabilities) * self.weights

    def best_scale(self, scores: Floats) -> float | Floats:
        """What to multiply scores of unknown scale by to make them logits, or deviations."""
        if self.task == "levels":
            centred = scores - self._mean(scores)
            variance = self._mean(centred**2).clip(1e-30)
            return np.asarray(self._mean(centred * self.targets) / variance)
        scales = np.geomspace(0.25, 64, 17) / (scores.std() or 1)
        return float(min(scales, key=lambda scale: self(scores * scale)))

    @cached_property
    def _weighted_targets(self) -> Floats:
        return self.targets * self.weights

    def _probabilities(self, scores: Floats) -> Floats:
        if self.task == "bits":
            return np.asarray(expit(scores))
        odds = np.exp(scores - scores.max(axis=0))
        return np.asarray(odds / odds.sum(axis=0))

    def _mean(self, values: Floats) -> Floats:
        return (values @ self.weights)[:, None] / len(self.weights)

    def _variance(self, errors: Floats) -> Floats:
        return self._mean((errors - self._mean(errors)) ** 2) + _MIN_VARIANCE
