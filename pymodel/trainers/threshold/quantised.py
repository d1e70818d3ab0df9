"""Quantised networks of threshold neurons, and the choice of one that fits a budget."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from lutwise.errors import require
from lutwise.pymodel.arrays import Floats, Ints
from lutwise.pymodel.data.dataset import Dataset
from lutwise.pymodel.heads import Bits, Head, Levels, Vote
from lutwise.pymodel.layers import Encoder, Layer, Threshold
from lutwise.pymodel.netlist.cost import USUAL_CELLS, estimate_cells
from lutwise.pymodel.network import Network
from lutwise.pymodel.trainers.calibration import Scorer

_PRICES = (1e12, *np.geomspace(0.1, 1e-7, 9))  # the first buys nothing at all
_REFINEMENTS = 5
_NEARLY = 0.96  # of the budget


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
class QuantisedNetwork:
    """Comparisons, then layers of integer sums, of which the last is the head.

    Signals are numbered: the features, the encoder's bits, then each layer's neurons.
    """

    encoder: Encoder
    layers: tuple[Sums, ...] = ()

    def then(self, sums: Sums) -> QuantisedNetwork:
        return QuantisedNetwork(self.encoder, (*self.layers, sums))

    def tops(self, dataset: Dataset) -> Ints:
        bits = self.encoder.outputs + sum(len(sums.bias) for sums in self.layers)
        return np.array([feature.top for feature in dataset.features] + [1] * bits)

    def signals(self, codes: Ints) -> Ints:
        """Every signal, shaped `(signals, rows)`."""
        above = codes.T[self.encoder.wires] > self.encoder.cuts[:, None]
        signals = np.vstack([codes.T, above])
        for sums in self.layers:
            signals = np.vstack([signals, sums.real(signals) > 0])
        return signals

    def scores(self, codes: Ints) -> Floats:
        return self.layers[-1].real(QuantisedNetwork(self.encoder, self.layers[:-1]).signals(codes))

    def scorer(self) -> Scorer:
        return lambda codes: self.scores(codes).T

    def network(self, dataset: Dataset) -> Network:
        """The network, without any comparison, neuron or wire that its outputs do not need."""
        features = len(dataset.features)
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

        def with_head(head: Head) -> Network:
            body = layers if isinstance(head, Bits) else layers[:-1]
            return Network(dataset.features, [layer for layer in body if layer.outputs], head)

        if dataset.task == "bits":
            return with_head(Bits(numbers[starts[-2] :], dataset.names))
        if dataset.task == "vote":
            return with_head(
                Vote(wires, weights, bias, dataset.classes, dataset.names, drops=drops)
            )
        levels = np.round(self.scores(dataset.codes) / sums.units[:, None]) - bias[:, None]
        steps, offsets = _least_squares_lines(levels, dataset)
        return with_head(
            Levels(wires, weights, 0 * bias, dataset.names, steps, offsets, drops=drops)
        )


def min_price(dataset: Dataset) -> float:
    """The nats that a cell must gain even under a loose budget; more when rows are few."""
    return 1e-5 + 0.005 / dataset.effective_rows


def best_within(
    cells: int | None,
    dataset: Dataset,
    quantise_at: Callable[[float], QuantisedNetwork],
    loss_of: Callable[[QuantisedNetwork], float],
) -> QuantisedNetwork:
    """Sweep the price of a cell (a Lagrange multiplier), and keep the best network that fits."""
    subset = dataset.take(np.arange(min(len(dataset), 64)))  # cells do not depend on the rows
    fitting: list[tuple[float, int, QuantisedNetwork]] = []

    def cells_at(price: float) -> int:
        quantised = quantise_at(price)
        used = estimate_cells(quantised.network(subset))
        if used <= limit:
            # Small weights are easier to read, even where they take no fewer cells.
            size = used + sum(np.log2(abs(each.weights).clip(1)).sum() for each in quantised.layers)
            fitting.append((loss_of(quantised) + min_price(dataset) * size, used, quantised))
        return used

    def best() -> tuple[float, int, QuantisedNetwork]:
        return min(fitting, key=lambda each: each[:2])

    limit = np.inf if cells is None else cells
    under = cells_at(_PRICES[0])
    check_smallest(under, cells)
    for high, low in pairwise(_PRICES):
        if (over := cells_at(low)) > limit:
            # Counting cells is slow, so close in on the budget by false position, and stop near it.
            for _ in range(_REFINEMENTS):
                if under >= _NEARLY * limit:
                    break
                aim = ((1 + _NEARLY) / 2 * limit - under) / (over - under)
                price = high * (low / high) ** (0.5 if high > 1 else np.clip(aim, 0.1, 0.9))
                if (used := cells_at(price)) <= limit:
                    high, under = price, used
                else:
                    low, over = price, used
            break
        if (under := over) > 2 * best()[1] + USUAL_CELLS:  # more cells have stopped paying
            break
    return best()[2]


def check_smallest(smallest: int, cells: int | None) -> None:
    require(
        cells is None or smallest <= cells,
        f"the smallest network takes {smallest} cells, and the budget is {cells}; allow more cells",
    )


def _least_squares_lines(levels: Floats, dataset: Dataset) -> tuple[Floats, Floats]:
    """The step and offset that bring each level closest to its target. They cost no cells."""
    shares, targets = dataset.row_weights / len(dataset), dataset.targets.T
    centred = levels - (levels @ shares)[:, None]
    variance, varies = centred**2 @ shares, np.ptp(levels, axis=1) > 0
    steps = np.divide((centred * targets) @ shares, variance, np.ones(len(levels)), where=varies)
    return steps, targets @ shares - steps * (levels @ shares)
