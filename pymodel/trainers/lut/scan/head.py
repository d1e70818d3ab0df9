"""The head while it is trained: a linear model of the counts, with powers of two as weights."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lutwise.pymodel.arrays import Array, Floats
from lutwise.pymodel.trainers.lut.objective import SOFTMAX, SQUARED

from .counting import Quadratic

_DAMPING = 0.02  # of the mean curvature, added to every row's: far from a border it is too low


class Moments(NamedTuple):
    """For each output, how the loss depends on its weight for some counts, if the bias follows."""

    slopes: Floats
    curvatures: Floats
    means: Floats  # of the counts: the bias falls by this for each unit that the weight rises
    drifts: Floats  # a Newton step for the bias alone


@dataclass(frozen=True)
class Scores:
    """The head's logits or levels for a batch, shaped `(outputs, rows)`, and their loss."""

    kind: int  # of loss
    targets: Floats
    shares: Floats  # [row], which add up to about 1
    values: Floats
    bias: Floats  # as included in `values`

    @cached_property
    def predictions(self) -> Floats:
        if self.kind == SQUARED:
            return self.values
        odds = self.values - self.values.max(axis=0) if self.kind == SOFTMAX else self.values
        odds = np.exp(odds.clip(-30, 30))
        odds /= odds.sum(axis=0) if self.kind == SOFTMAX else 1 + odds
        return np.asarray(odds)

    @cached_property
    def loss(self) -> float:
        if self.kind == SQUARED:
            return float(np.square(self.values - self.targets).sum(axis=0) @ self.shares / 2)
        return float(-np.log(self.likelihoods + 1e-7) @ self.shares)

    @property
    def likelihoods(self) -> Floats:
        """The probability that each row's right answer is given."""
        if self.kind == SOFTMAX:
            return np.asarray(np.einsum("kr,kr->r", self.predictions, self.targets))
        return np.asarray(np.abs(1 - self.targets - self.predictions).prod(axis=0))

    @cached_property
    def errors(self) -> Floats:
        """The gradient of each row's loss."""
        return self.predictions - self.targets

    @cached_property
    def curvatures(self) -> Floats:
        """The diagonal of its Hessian."""
        if self.kind == SQUARED:
            return np.ones_like(self.values)
        return np.asarray(self.predictions * (1 - self.predictions))

    def plus(self, weights: Floats, counts: Array, bias: Floats) -> Scores:
        """With `weights * counts + bias` added to each output."""
        values = self.values + bias.astype(np.float32)[:, None]
        for output in np.flatnonzero(weights):
            values[output] += np.float32(weights[output]) * counts
        return replace(self, values=values, bias=self.bias + bias)

    def variance(self, counts: Array) -> float:
        centred = counts.astype(np.float32) - counts @ self.shares / self.shares.sum()
        return float(np.square(centred) @ self.shares)

    def quadratic(self, weights: Floats, counts: Array, ridge: float, rescales: bool) -> Quadratic:
        """The loss as the counts that have these weights change, with their `ridge` penalty."""
        read = np.flatnonzero(weights)
        along = weights[read].astype(np.float32)
        if self.kind == SOFTMAX:
            odds = self.predictions[read]
            curvatures = along**2 @ odds - np.square(along @ odds)
        else:
            curvatures = along**2 @ self.curvatures[read]
        curvatures = (curvatures + _DAMPING * (curvatures @ self.shares) + 1e-12) * self.shares
        centred = counts.astype(np.float32) - counts @ curvatures / curvatures.sum()
        pulls = curvatures * centred - along @ self.errors[read] * self.shares
        curvatures += np.float32(ridge * (along @ along)) * self.shares
        unit = float(np.abs(pulls).sum() + curvatures.sum()) / (1 << 30) + 1e-30
        first, second = (np.rint(each / unit).astype(np.int32) for each in (pulls, curvatures))
        return Quadratic(first, second, float(first.sum()), float(second.sum() + 1), unit, rescales)

    def moments(self, counts: Array) -> Moments:
        once = self.shares * counts
        powers = self.shares, once, once * counts
        slope, tilt = (self.errors @ power for power in powers[:2])
        floor = _DAMPING * (self.curvatures @ self.shares).mean() + 1e-9
        total, first, second = (self.curvatures @ power + floor * power.sum() for power in powers)
        mean = first / total
        drifts = (-slope / total / 2).clip(-1, 1)  # halved, as all the outputs move at once
        return Moments(tilt - slope * mean, np.maximum(second - first * mean, 0), mean, drifts)
