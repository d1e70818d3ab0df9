"""Simulated annealing on the integer weights themselves: no gradient, and nothing to round."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from lutwise.errors import within
from lutwise.progress import progress
from lutwise.pymodel.arrays import Floats, Ints
from lutwise.pymodel.confidence import decision_scores
from lutwise.pymodel.data.dataset import MIN_HOLD_OUT_ROWS, ClassWeight, Dataset
from lutwise.pymodel.netlist.cost import USUAL_CELLS, estimate_cells
from lutwise.pymodel.netlist.ice40 import TERM_CELLS
from lutwise.pymodel.netlist.sums import count_digits
from lutwise.pymodel.network import Network
from lutwise.pymodel.trainers.annealing import Schedule, anneal
from lutwise.pymodel.trainers.base import NetworkClassifier, NetworkEstimator, NetworkRegressor
from lutwise.pymodel.trainers.calibration import Scorer, calibrated, twin_folds

from .inputs import sample, tree_cuts
from .loss import Loss
from .quantised import QuantisedNetwork, Sums, check_smallest

_SCORES = 16_000  # rows times outputs that each step judges by
_SPREAD = 4  # a feature loses low bits until its standard deviation is under twice this
_HOT = 1.5  # nats of loss over all the rows
_CELL_NATS = 0.15  # that a cell must gain over all the rows
_MAX_PRICE = 4e-4  # nats a row, so that a small truth table is still learned in full
_TWIN_EFFORT = 0.15  # the share of the steps for the twin that is calibrated on
_EXCESS_PRICE = 0.01  # nats for each cell over the budget


class _Anneal(NetworkEstimator):
    def __init__(
        self,
        *,
        hidden: int = 4,
        steps: int | None = None,
        hot: float | None = None,
        cold: float | None = None,
        cells: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.hidden = hidden
        self.steps = steps
        self.hot = hot
        self.cold = cold
        self.cells = cells
        self.random_state = random_state

    def _train(self, dataset: Dataset, rng: np.random.Generator) -> Network:
        within("hidden", self.hidden, 0, 100)
        cells = USUAL_CELLS if self.cells is None else self.cells
        network = self._anneal(dataset, cells, 1, rng)

        def twin(training: Dataset) -> Scorer:
            return partial(decision_scores, self._anneal(training, cells, _TWIN_EFFORT, rng))

        return calibrated(network, dataset, twin_folds(twin, dataset, 1, rng))

    def _anneal(
        self, dataset: Dataset, cells: int, effort: float, rng: np.random.Generator
    ) -> Network:
        cuts = 0 if dataset.image else min(cells // 16, len(dataset) // 20)
        inputs = QuantisedNetwork(tree_cuts(sample(dataset, rng), cuts))
        outputs = len(dataset.classes or dataset.names)
        subset = sample(dataset, rng, max(2000, _SCORES // outputs))
        search = _Search(subset, inputs, self.hidden, cells)
        state = search.start(rng)
        steps = self.steps
        if steps is None:
            steps = min(6000 + 100 * state.weights.size, 40_000, 6000 + 50 * len(dataset))
        hot = _HOT / max(len(subset), MIN_HOLD_OUT_ROWS) if self.hot is None else self.hot
        within("steps", steps, 0, 10**8)
        steps = int(steps * effort)
        schedule = Schedule(steps, hot, self.cold)
        # A few rows have deep traps, and are quick to try again.
        tries = 3 if self.steps is None and len(subset) < MIN_HOLD_OUT_ROWS else 1
        with progress("Annealing", tries * steps) as advance:
            while True:
                found = [
                    anneal(state, search.cost, search.neighbour, schedule, rng, advance)
                    for _ in range(tries)
                ]
                state = min(found, key=lambda each: each.cost).best
                network = search.quantised(state).network(dataset)
                if (used := estimate_cells(network)) <= cells:
                    return network
                if not state.weights.any():
                    check_smallest(used, cells)
                # The search only guesses at cells. Ask for fewer, and let it settle again.
                search.limit = min(search.limit, state.cells) * cells / used - 1
                search.excess_price *= 2
                schedule = Schedule(max(500, steps // 8), hot / 30)


class AnnealClassifier(_Anneal, NetworkClassifier):
    """Classes, or several yes/no outputs, by threshold neurons found by simulated annealing.

    Args:
        hidden: the most hidden neurons. The outputs read these, and the inputs too.
        steps: moves to try; by default, set by the size of the problem.
        hot: the first temperature, in nats of loss a row; by default, set by the number of rows.
            0 is hill climbing.
        cold: the last temperature; a hundredth of `hot` by default.
        cells: the most logic cells that the core may take; 2,000 by default.
        class_weight: "balanced", or a weight for each label; it multiplies `sample_weight`.
        random_state: the seed.
    """

    def __init__(
        self,
        *,
        hidden: int = 4,
        steps: int | None = None,
        hot: float | None = None,
        cold: float | None = None,
        cells: int | None = None,
        class_weight: ClassWeight = None,
        random_state: Any = None,
    ) -> None:
        super().__init__(
            hidden=hidden, steps=steps, hot=hot, cold=cold, cells=cells, random_state=random_state
        )
        self.class_weight = class_weight


class AnnealRegressor(_Anneal, NetworkRegressor):
    """Numbers, by threshold neurons found by simulated annealing.

    Args:
        hidden: the most hidden neurons. The outputs read these, and the inputs too.
        steps: moves to try; by default, set by the size of the problem.
        hot: the first temperature, in nats of loss a row; by default, set by the number of rows.
            0 is hill climbing.
        cold: the last temperature; a hundredth of `hot` by default.
        cells: the most logic cells that the core may take; 2,000 by default.
        random_state: the seed.
    """


class _State(NamedTuple):
    """Neurons and then outputs have a row each. Inputs and then neurons have a column each."""

    weights: Ints
    bias: Ints
    sums: Floats  # for every row of the dataset, kept up to date so that a move is cheap
    cells: float


class _Search:
    def __init__(self, dataset: Dataset, inputs: QuantisedNetwork, hidden: int, cells: int) -> None:
        self._inputs, self._hidden, self._loss = inputs, hidden, Loss.of(dataset)
        self._unit = 1 / 64 if dataset.task == "levels" else 1 / 16
        signals, tops = inputs.signals(dataset.codes), inputs.tops(dataset)
        drops = np.log2((signals.std(axis=1) / _SPREAD).clip(1)).astype(int)
        if dataset.image:  # with so many pixels, two bits of each are plenty
            drops[:] = max(0, dataset.features[0].bits - 2)
        self._values = (signals >> drops[:, None]).astype(np.float32)
        self._drops = np.append(drops, np.zeros(hidden, int))
        widths = np.append(np.log2((tops >> drops) + 1), np.ones(hidden))
        self._digit_cells = (widths.clip(min=1) + TERM_CELLS).tolist()
        self._weight_powers = np.where(widths > 1, 3, 6).tolist()
        # A neuron that reads only single bits has no use for large weights.
        self._hidden_powers = 6 if (widths > 1).any() else 1
        self._price = min(_CELL_NATS / dataset.effective_rows, _MAX_PRICE)
        self.limit, self.excess_price = cells * 0.9, _EXCESS_PRICE

    def start(self, rng: np.random.Generator) -> _State:
        """Each hidden neuron begins as a comparison of one input, which no output yet reads."""
        inputs, count = len(self._values), self._hidden + len(self._loss.targets)
        weights = np.zeros((count, inputs + self._hidden), np.int64)
        weights[np.arange(self._hidden), rng.integers(inputs, size=self._hidden)] = 1
        sums = weights[:, :inputs].astype(np.float32) @ self._values
        bias = -np.floor(sums.mean(axis=1))
        cells = (weights @ self._digit_cells).sum()
        return _State(weights, bias.astype(np.int64), sums + bias[:, None], cells)

    def cost(self, state: _State) -> float:
        loss = self._loss(state.sums[self._hidden :] * self._unit)
        return (
            loss + self._price * state.cells + self.excess_price * max(0, state.cells - self.limit)
        )

    def neighbour(self, state: _State, rng: np.random.Generator) -> _State:
        """Change a bias, or a weight or two; the bias then keeps one row's sum as it was."""
        weights, bias, sums = state.weights.copy(), state.bias.copy(), state.sums.copy()
        hidden, inputs, cells = self._hidden, len(self._values), state.cells
        kind, pick, pivot, *draws = rng.random(9).tolist()
        k, pivot = int(pick * len(weights)), int(pivot * sums.shape[1])
        read, powers = weights[k].nonzero()[0], self._hidden_powers if k < hidden else 6
        if kind < 0.1:
            shift = _step_size(draws[0], powers)
            bias[k] += shift
            sums[k] += shift
        for new, where, size in (draws[:3], draws[3:])[: (kind >= 0.1) + (kind > 0.7)]:
            columns = read if len(read) and new < 0.6 else range(inputs + hidden * (k >= hidden))
            j = int(columns[int(where * len(columns))])
            old = int(weights[k, j])
            change = -old if new < 0.1 else _step_size(size, min(powers, self._weight_powers[j]))
            values = self._values[j] if j < inputs else (sums[j - inputs] > 0).astype(np.float32)
            weights[k, j] += change
            bias[k] -= change * int(values[pivot])
            sums[k] += change * (values - values[pivot])
            cells += (count_digits(old + change) - count_digits(old)) * self._digit_cells[j]
        if k < hidden:
            flips = (sums[k] > 0).astype(np.float32) - (state.sums[k] > 0)
            sums[hidden:] += weights[hidden:, inputs + k, None].astype(np.float32) * flips
        return _State(weights, bias, sums, cells)

    def quantised(self, state: _State) -> QuantisedNetwork:
        quantised, inputs = self._inputs, len(self._values)
        for rows, count in ((slice(self._hidden), inputs), (slice(self._hidden, None), None)):
            weights, bias = state.weights[rows, :count], state.bias[rows]
            wires, units = np.arange(weights.shape[1]), np.full(len(bias), self._unit)
            quantised = quantised.then(Sums(wires, self._drops[:count], weights, bias, units))
        return quantised


def _step_size(draw: float, powers: int) -> int:
    """Plus or minus a power of two, for a draw from 0 to 1."""
    power, negative = divmod(int(draw * 2 * powers), 2)
    return (1 - 2 * negative) << power
