"""From real weights to the few shifts and adds that are worth their cells.

A weight becomes a few digits, each the input shifted and added or taken away. A right shift drops
bits, so small weights make narrow adders. Weights are rounded one at a time, least useful first,
and those that remain move to make up for the error: Babai's nearest-plane algorithm (1986), with
a price on cells.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lutwise.jit import kernel
from lutwise.pymodel.arrays import Array, Floats, Ints
from lutwise.pymodel.netlist.ice40 import BIT_CELLS, SUM_CELLS

from .quantised import Sums

_MAX_TERMS = 1024  # in one sum; only the largest are considered
_LEFT_SHIFTS = 16
_UNITS = 2 ** (np.arange(-8, 9) / 4)  # tried around the likeliest unit
_EVEN_SHARE = 0.05  # of the curvature, spread over all rows so that none is ignored


class _Sum(NamedTuple):
    """Changing `weights` by `d` adds `|factor @ d|² / 2` to the loss. `factor` is triangular."""

    inputs: Ints
    weights: Floats
    factor: Floats
    curvature: float


class Rounding:
    """A layer of real sums, `weights @ signals + bias`, ready to be rounded at any price.

    `signals` are shaped `(signals, rows)`. `curvature[sum, row]` is the loss's Hessian. The
    sums of a `vote` are compared with each other, so they share one unit. Each sum feeds one
    neuron for each of `offsets`, which is added to its threshold.
    """

    def __init__(
        self,
        signals: Ints,
        tops: Ints,
        weights: Floats,
        bias: Floats,
        curvature: Floats,
        vote: bool,
        offsets: Floats | Sequence[float] = (0,),
    ) -> None:
        if vote:  # what all classes share changes nothing
            shared = np.sort(weights, axis=0)[len(weights) // 2] if len(weights) > 2 else weights[0]
            weights = weights - shared
        self._vote, self._offsets = vote, offsets
        self._wires = np.flatnonzero(weights.any(axis=0))
        self._signals, self._tops = signals[self._wires], tops[self._wires]
        weights, values = weights[:, self._wires], self._signals.astype(np.float64)
        # Where every answer is sure there is no curvature, but large errors would still matter.
        even = _EVEN_SHARE * (curvature.mean(axis=1, keepdims=True) + 1 / values.shape[1])
        curvature = curvature + even
        self._shares = curvature / curvature.sum(axis=1, keepdims=True)
        self._means = ((weights @ values) * self._shares).sum(axis=1) + bias
        self._sums = [_factored(values, *each) for each in zip(weights, curvature, strict=True)]
        self._shifts = np.arange(1 - int(self._tops.max(initial=1)).bit_length(), _LEFT_SHIFTS)
        self._digits = _digits(values, self._tops, self._shifts, self._shares.mean(axis=0))

    def __call__(self, price: float) -> Sums:
        """The sums of least loss plus `price` times cells."""
        count = len(self._sums)
        digits = np.zeros((count, len(self._wires), len(self._shifts)), np.int64)
        units = np.empty(count)
        for group in [np.arange(count)] if self._vote else np.arange(count)[:, None]:
            sums = [self._sums[k] for k in group]
            tries = [
                (unit, [self._round(each, unit, price) for each in sums])
                for unit in _likely_unit(sums, price) * _UNITS
            ]
            units[group], best = min(tries, key=lambda each: sum(cost for _, cost in each[1]))
            for k, (signs, _) in zip(group, best, strict=True):
                digits[k, self._sums[k].inputs] = signs

        dropping = -self._shifts[0]
        whole = digits[..., dropping:] @ (1 << self._shifts[dropping:])
        by_drop = np.dstack([whole, digits[..., :dropping][..., ::-1]])
        inputs, drops = np.nonzero(by_drop.any(axis=0))
        weights = by_drop[:, inputs, drops]
        rounded = Sums(inputs, drops, weights, np.zeros(count, int), units).real(self._signals)
        bias = self._means - (rounded * self._shares).sum(axis=1)
        weights = weights.repeat(len(self._offsets), axis=0)
        units = units.repeat(len(self._offsets))
        bias = np.subtract.outer(bias, self._offsets).ravel() / units
        if self._vote and count > 2:
            bias, common = np.round(bias - bias[0]), np.ones(count, int)
        else:  # only the sign matters, so the weights can be put in lowest terms
            common = np.gcd.reduce(weights, axis=1).clip(1)
            bias = np.ceil((bias - self._vote * bias[0]) / common)
        weights //= common[:, None]
        return Sums(self._wires[inputs], drops, weights, bias.astype(np.int64), units * common)

    def _round(self, real: _Sum, unit: float, price: float) -> tuple[Array, float]:
        return _nearest_plane(*real, self._digits, self._tops, unit, price)


def _likely_unit(sums: list[_Sum], price: float) -> float:
    """Where one more bit in a term gains what it costs, moved to make the first weight exact."""
    curvature = float(np.mean([each.curvature for each in sums]))
    unit = (17 * price / curvature) ** 0.5
    leading = next((abs(each.weights[0]) for each in sums if len(each.weights)), unit)
    return float(leading * 2 ** max(np.round(np.log2(unit / leading)), 4 - _LEFT_SHIFTS))


def _factored(values: Floats, weights: Floats, curvature: Floats) -> _Sum:
    """Pivoted Cholesky: each next input explains most of what earlier ones left of the sum."""
    inputs = np.flatnonzero(weights)
    sizes = np.abs(weights[inputs]) * values[inputs].std(axis=1)
    inputs = inputs[np.argsort(-sizes)[: min(_MAX_TERMS, np.count_nonzero(sizes))]]
    read = values[inputs]
    read -= (read @ curvature / curvature.sum())[:, None]
    read *= np.sqrt(curvature / len(curvature))
    gram = read @ read.T
    gram[np.diag_indices_from(gram)] *= 1 + 1e-5  # twin inputs must not trade huge weights
    covariance, spread = gram @ weights[inputs], gram.diagonal().copy()
    factor, order = np.zeros_like(gram), np.empty(len(inputs), int)
    for step in range(len(inputs)):
        gains = covariance**2 / np.maximum(spread, 1e-300)
        gains[order[:step]] = -1
        order[step] = pick = gains.argmax()
        row = (gram[pick] - factor[:step, pick] @ factor[:step]) / np.sqrt(spread[pick])
        factor[step] = row
        covariance = covariance - row * covariance[pick] / row[pick]
        spread = spread - row**2
    factor = np.ascontiguousarray(factor[:, order])
    return _Sum(
        inputs[order], weights[inputs[order]].astype(np.float64), factor, float(curvature.mean())
    )


def _digits(values: Floats, tops: Ints, shifts: Ints, shares: Floats) -> Floats:
    """For each input and shift: the weight that it acts as, the noise that it adds, its cells."""
    slopes = np.tile(2.0**shifts, (len(values), 1))
    noise = np.zeros_like(slopes)
    centred = values - (values @ shares)[:, None]
    spread = centred**2 @ shares + 1e-300
    for place, shift in enumerate(shifts[shifts < 0]):
        kept = np.floor(values * 2.0**shift)
        kept -= (kept @ shares)[:, None]
        slopes[:, place] = ((kept * centred) @ shares / spread).clip(0)
        noise[:, place] = (kept**2 @ shares - slopes[:, place] ** 2 * spread).clip(0)
    widths = np.log2(tops + 1.0)[:, None] + shifts.clip(max=0)
    return np.stack(
        [slopes, noise, np.select([widths > 1, widths > 0], [widths + 1, BIT_CELLS], np.inf)]
    )


@kernel
def _nearest_plane(
    inputs: Ints,
    real: Floats,
    factor: Floats,
    curvature: float,
    digits: Floats,
    tops: Ints,
    unit: float,
    price: float,
) -> tuple[Array, float]:
    """The sign of each input's digits, and the loss plus `price` times cells that they come to."""
    signs = np.zeros((len(real), digits.shape[2]), np.int64)
    errors = np.zeros(len(real))
    total = reach = 0.0
    for k in range(len(real) - 1, -1, -1):
        values = digits[0, inputs[k]] * unit
        penalties = digits[1, inputs[k]] * (curvature * unit**2 / 2) + digits[2, inputs[k]] * price
        correction = 0.0
        for later in range(k + 1, len(real)):
            correction += factor[k, later] * errors[later]
        rest, half_hessian = real[k] + correction / factor[k, k], factor[k, k] ** 2 / 2
        errors[k] = real[k]
        while True:
            best, least = -1, half_hessian * rest**2
            for shift in range(len(values)):
                cost = half_hessian * (abs(rest) - values[shift]) ** 2 + penalties[shift]
                if cost < least and not signs[k, shift]:
                    best, least = shift, cost
            if best < 0:
                break
            sign = signs[k, best] = 1 if rest > 0 else -1
            rest -= sign * values[best]
            errors[k] -= sign * values[best]
            total += penalties[best]
            reach += values[best] / unit * tops[inputs[k]]
        total += least
    return signs, total + price * SUM_CELLS * np.log2(1 + reach)
