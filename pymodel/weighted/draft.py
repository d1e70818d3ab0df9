"""A network in the making: comparisons, then layers of integer sums."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..cost import estimate_cells
from ..errors import InputError
from ..examples import Examples
from ..heads import Bits, Head, Levels, Vote
from ..layers import Encoder, Layer, Threshold
from ..network import Network

LEAST_PRICE = 1e-5  # nats a cell: even with room to spare, a thousand cells must gain about 1%
USUAL_CELLS = 2000  # aimed at when there is no budget
_PRICES = (1e-7, 10.0)
_BISECTIONS = 8


@dataclass(frozen=True, eq=False)
class Sums:
    """Sum `k` is `weights[k] @ (signal[wires] >> drops) + bias[k]`. A neuron fires above zero.

    Multiplied by `units`, the sums are the real ones that they stand for.
    """

    wires: Ints
    drops: Ints
    weights: Ints
    bias: Ints
    units: Floats

    def real(self, signals: Ints) -> Floats:
        """The real sums, shaped `(sums, rows)`, for values shaped `(signals, rows)`."""
        read = signals[self.wires] >> self.drops[:, None].astype(signals.dtype)
        sums = self.weights.astype(np.float64) @ read.astype(np.float64) + self.bias[:, None]
        return np.asarray(sums * self.units[:, None])


@dataclass(frozen=True, eq=False)
class Draft:
    """Signals are the features, the encoder's bits, then each layer's. The last layer is the head."""

    encoder: Encoder
    layers: tuple[Sums, ...] = ()

    def then(self, sums: Sums) -> "Draft":
        return Draft(self.encoder, (*self.layers, sums))

    def tops(self, examples: Examples) -> Ints:
        bits = self.encoder.outputs + sum(len(sums.bias) for sums in self.layers)
        return np.array([feature.top for feature in examples.features] + [1] * bits)

    def signals(self, codes: Ints) -> Ints:
        """Every signal, shaped `(signals, rows)`."""
        above = codes.T[self.encoder.wires] > self.encoder.cuts[:, None]
        signals = np.vstack([codes.T, above])
        for sums in self.layers:
            signals = np.vstack([signals, sums.real(signals) > 0])
        return signals

    def scores(self, codes: Ints) -> Floats:
        return self.layers[-1].real(Draft(self.encoder, self.layers[:-1]).signals(codes))

    def network(self, examples: Examples) -> Network:
        """The network, without any comparison, neuron or wire that its outputs do not need."""
        features = len(examples.features)
        starts = np.cumsum([features + self.encoder.outputs, *(len(s.bias) for s in self.layers)])
        spans = [
            (sums, slice(*starts[number : number + 2])) for number, sums in enumerate(self.layers)
        ]
        live = np.arange(starts[-1]) >= starts[-2]
        live[:features] = True
        for sums, span in reversed(spans):
            live[sums.wires[sums.weights[live[span]].any(axis=0)]] = True
        numbers = np.cumsum(live) - 1

        kept = live[features : starts[0]]
        layers: list[Layer] = [Encoder(self.encoder.wires[kept], self.encoder.cuts[kept])]
        for sums, span in spans:
            weights, bias = sums.weights[live[span]], sums.bias[live[span]]
            read = weights.any(axis=0)
            wires, drops, weights = numbers[sums.wires[read]], sums.drops[read], weights[:, read]
            layers.append(Threshold(wires, weights, -bias, drops=drops))

        def ending(head: Head) -> Network:
            body = layers if isinstance(head, Bits) else layers[:-1]
            return Network(examples.features, [layer for layer in body if layer.outputs], head)

        if examples.task == "bits":
            return ending(Bits(numbers[starts[-2] :], examples.names))
        if examples.task == "vote":
            return ending(Vote(wires, weights, bias, examples.classes, examples.names, drops=drops))
        levels = np.round(self.scores(examples.codes) / sums.units[:, None]) - bias[:, None]
        steps, offsets = _lines(levels, examples.targets)
        return ending(Levels(wires, weights, 0 * bias, examples.names, steps, offsets, drops=drops))


def best_within(
    cells: int | None,
    examples: Examples,
    draft_at: Callable[[float], Draft],
    badness: Callable[[Draft], float],
) -> Draft:
    """Search for the price of a cell that gives the best draft that fits."""
    few = examples.take(np.arange(min(len(examples), 64)))  # cells do not depend on the rows
    low, high = _PRICES
    fitting = []
    for attempt in range(_BISECTIONS + 1):
        if attempt == _BISECTIONS and fitting:
            break
        price = (low * high) ** 0.5 if attempt < _BISECTIONS else 1e9
        draft = draft_at(price)
        used = estimate_cells(draft.network(few))
        if fits := cells is None or used <= cells:
            fitting.append((badness(draft) + LEAST_PRICE * used, attempt, draft))
        low, high = (low, price) if fits else (price, high)
    if not fitting:
        raise InputError(f"the smallest network takes {used} cells, not {cells}; allow more cells")
    return min(fitting)[2]


def _lines(levels: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """The step and offset that bring each level closest to its target. They cost no cells."""
    centred = levels - levels.mean(axis=1, keepdims=True)
    spread = (centred**2).sum(axis=1)
    steps = np.divide(
        (centred * targets.T).sum(axis=1), spread, np.ones(len(levels)), where=spread > 0
    )
    return steps, targets.mean(axis=0) - steps * levels.mean(axis=1)
