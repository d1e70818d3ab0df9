"""A floating-point network with one hidden layer, to teach from."""

from typing import Any

import numpy as np

from lutwise.jit import kernel
from lutwise.pymodel.arrays import Array, Floats, Ints
from lutwise.pymodel.data.dataset import Dataset
from lutwise.pymodel.trainers.sampling import draw_rows

from .targets import soft_targets

_LINEAR, _LOGISTIC, _SOFTMAX = range(3)
_MOST_CATEGORIES = 64  # of a feature, that each get an indicator, as a missing value does


class NeuralNetwork:
    """Called with codes, it gives its answer in the form of `soft_targets`.

    It is trained by Adam (Kingma and Ba, 2015), with an L2 `penalty` for the whole dataset.
    """

    def __init__(
        self, dataset: Dataset, rng: np.random.Generator, hidden: int, steps: int, penalty: float
    ) -> None:
        self._dataset = dataset
        codes, features = dataset.codes, dataset.features
        self._missing = np.array([f.top if f.nullable else -1 for f in features])
        self._centre, self._spread = np.transpose(
            [*map(_location, codes.T, self._missing, strict=True)]
        )
        marked = [
            (k, code)
            for k, f in enumerate(features)
            for code in (*range(min(len(f.categories), _MOST_CATEGORIES)), *[f.top] * f.nullable)
        ]
        self._indicators = np.array(marked, np.int64).reshape(-1, 2).T
        inputs, targets = self._inputs(dataset.codes), soft_targets(dataset).T
        self._shift: Floats | float = 0
        self._unit: Floats | float = 1
        self._link = _SOFTMAX if len(dataset.classes) > 2 else _LOGISTIC
        if dataset.task == "levels":
            self._link = _LINEAR
            self._shift, self._unit = targets.mean(axis=0), targets.std(axis=0) + 1e-300
        targets = np.ascontiguousarray((targets - self._shift) / self._unit, np.float32)
        shapes = (inputs.shape[1], hidden), (hidden, targets.shape[1])
        first, second = (rng.normal(0, (2 / sum(s)) ** 0.5, s).astype(np.float32) for s in shapes)
        self._layers = first, second
        self._train(inputs, targets, steps, penalty, rng)

    def __call__(self, codes: Ints) -> Floats:
        blocks = np.array_split(codes, 1 + len(codes) // 512)
        inputs = map(self._inputs, blocks)
        answers = np.concatenate([_forward(*self._layers, self._link, x)[1] for x in inputs])
        return np.asarray(answers * self._unit + self._shift).T

    def _inputs(self, codes: Ints) -> Floats:
        """Scaled codes with their tails clipped, indicators, and a 1 for the bias."""
        features, marked = self._indicators
        scaled = ((codes - self._centre) / self._spread).clip(-5, 5)
        scaled[codes == self._missing] = 0
        parts = scaled, codes[:, features] == marked, np.ones((len(codes), 1))
        return np.ascontiguousarray(np.concatenate(parts, axis=1, dtype=np.float32))

    def _train(
        self, inputs: Floats, targets: Floats, steps: int, penalty: float, rng: np.random.Generator
    ) -> None:
        shares = self._dataset.row_weights / len(inputs)
        size = int(np.clip(len(inputs) // 4, 16, 192))
        batches = draw_rows(shares, steps * size, rng).reshape(steps, size)
        decay = np.float32(penalty * np.square(shares).sum())
        _descend(*self._layers, self._link, inputs, targets, batches, decay)


@kernel
def _forward(first: Array, second: Array, link: int, inputs: Array) -> tuple[Array, Array]:
    """The hidden layer's values, and the outputs."""
    hidden = np.maximum(inputs @ first, np.float32(0))
    outputs = hidden @ second
    for row in outputs[: 0 if link == _LINEAR else len(outputs)]:
        top = row.max() if link == _SOFTMAX else np.float32(0)
        for k in range(len(row)):
            row[k] = np.exp(min(max(row[k] - top, np.float32(-30)), np.float32(30)))
        total = row.sum()
        for k in range(len(row)):
            row[k] /= total if link == _SOFTMAX else row[k] + np.float32(1)
    return hidden, outputs


@kernel
def _descend(
    first: Array,
    second: Array,
    link: int,
    inputs: Array,
    targets: Array,
    batches: Ints,
    decay: np.float32,
) -> None:
    """Backpropagation, with a step of Adam for each batch of rows."""
    first_moments = np.zeros((2, first.size), np.float32)
    second_moments = np.zeros((2, second.size), np.float32)
    for step, rows in enumerate(batches, 1):
        batch = inputs[rows]
        hidden, outputs = _forward(first, second, link, batch)
        errors = (outputs - targets[rows]) / np.float32(len(rows))
        slopes = (errors @ second.T) * (hidden > 0)
        rate = np.float32(0.03 * (1 - step / len(batches)) * (1 - 0.99**step) ** 0.5)
        _adam(first.ravel(), (batch.T @ slopes).ravel(), first_moments, decay, rate)
        _adam(second.ravel(), (hidden.T @ errors).ravel(), second_moments, decay, rate)


@kernel
def _adam(weights: Array, gradient: Array, moments: Array, decay: Any, rate: Any) -> None:
    mean, square = moments[0], moments[1]
    for k in range(len(weights)):
        slope = gradient[k] + decay * weights[k] + np.float32(1e-9)  # tiny numbers would be slow
        mean[k] += np.float32(0.1) * (slope - mean[k])
        square[k] += np.float32(0.01) * (slope * slope - square[k])
        weights[k] -= rate * mean[k] / (np.sqrt(square[k]) + np.float32(1e-6))


def _location(column: Ints, missing: int) -> tuple[float, float]:
    """A centre and a spread that sentinels do not sway."""
    known = column[(column != missing) | (column == missing).all()]
    low, median, high = np.quantile(known, [0.1, 0.5, 0.9])
    return median, (high - low) / 2.6 or known.std() or 1
