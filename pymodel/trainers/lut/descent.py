"""One training run: coordinate descent on the loss plus a price for each cell.

The price is a Lagrange multiplier, steered so that the budget is just spent.
"""

from collections.abc import Callable
from typing import Self

import numpy as np

from lutwise.pymodel.arrays import Array, Floats
from lutwise.pymodel.data.dataset import Dataset
from lutwise.pymodel.netlist.cost import estimate_cells
from lutwise.pymodel.netlist.ice40 import VOTE_CELLS
from lutwise.pymodel.network import Network
from lutwise.pymodel.trainers.augmentation.targets import soft_targets

from .assembly import assemble
from .batch import Sampler, predictions
from .graph import Graph, scores_of
from .hyperparameters import Hyperparameters
from .moves import visit
from .objective import SOFTMAX, SQUARED
from .pool import Pool
from .prices import Prices
from .proposals import Search
from .tables import ALWAYS, allowed_tables

_VOTERS_A_BATCH = 40  # for each output; more would learn the batch by heart
_MOST_ROWS = 200_000  # keeps a sample's sums within 16 bits
_SAMPLE_SHARE = 0.15  # of a batch, on which candidates are rated
_TRIMS, _SETTLING_SWEEPS = 60, 16
_NEARLY = 0.98  # of a network's cells
_MIN_PRICE = 0.02  # rows' worth of loss; without it, spare cells would learn real rows by heart


class Descent:
    """A network as it learns from a pool of rows."""

    def __init__(self, pool: Pool, settings: Hyperparameters, rng: np.random.Generator) -> None:
        self.settings, self._rng = settings, rng
        self.objective, self._inputs = objective, inputs = pool.objective, pool.inputs
        self._overhead = settings.cells * settings.voter_share  # cells that moves do not count
        voters = self._overhead / objective.outputs / VOTE_CELLS
        weights, self._step = objective.votes(voters, settings.inverse_temperature)
        hidden = int((settings.cells - self._overhead) / settings.depth**0.5) + 1
        self._graph = graph = Graph.empty(len(inputs), [hidden] * settings.depth, weights)
        self._voters = graph.starts[-2] + np.arange(weights.size).reshape(weights.shape)
        if objective.loss != SOFTMAX:  # start at even odds, or in the middle of the range
            graph.tables[self._voters[:, 1::2]] = ALWAYS
        graph.places[:, : len(inputs)] = inputs.places
        self._sampler = Sampler(graph, pool, self._step, settings.robustness)
        self._allowed = allowed_tables(settings.threshold_only)
        self._price = 0.3 / settings.cells
        self._min_price = _MIN_PRICE / len(objective.dataset) * (not settings.augmentation.strength)

    def run(self, advance: Callable[[float], None]) -> Self:
        """The network may end a few cells over its budget, until it is trimmed."""
        self._anneal(self.settings.cells, np.linspace(0, 1, self.settings.sweeps), advance)
        return self

    def trim(self, cells: int) -> int:
        """Raise the price until the network fits in `cells`, if any does. Returns its cells."""
        if cells < _NEARLY * self.cells():  # a rising price alone would overshoot, and do harm
            self._anneal(cells, np.linspace(0.5, 1, _SETTLING_SWEEPS), lambda done: None)
        for attempt in range(_TRIMS):
            if (spent := self._measure_overhead()) <= cells:
                return spent
            self._price = max(self._price * 1.3, 1e-7 * 1.5**attempt)
            self._sweep(cells - attempt, 3)
        return self.cells()

    def network(self) -> Network:
        threshold_only = self.settings.threshold_only
        return assemble(self.objective, self._graph, self._inputs, self._step, threshold_only)

    def cells(self) -> int:
        """The estimated cells of the network, and of its input bits if those count."""
        return estimate_cells(self.network()) + self._storage_cells()

    def loss(self, held: Dataset) -> float:
        """The Brier score at the temperature that suits these rows best, or the squared error."""
        columns, loss = self._inputs.columns(held.codes), self.objective.loss
        scores = scores_of(self._graph, columns, 0, columns.shape[1])[:, : len(held)]
        targets, weights = self.objective.scaled(soft_targets(held)), held.row_weights
        steps = self._step * (np.ones(1) if loss == SQUARED else 1.4 ** np.arange(-4, 6))
        tries = (predictions(self._graph, scores, step, loss) - targets for step in steps)
        return min(float((np.square(errors).sum(axis=0) * weights).mean()) for errors in tries)

    def priced_loss(self) -> float:
        """The loss on its own rows, with the least price of its cells."""
        return self.loss(self.objective.dataset) + self._min_price * self.cells()

    def _anneal(self, cells: int, times: Floats, advance: Callable[[float], None]) -> None:
        """A sweep at each of these times, from 0 to 1, in a schedule of batch sizes.

        Small batches come first, whose noise shakes it out of ruts; large ones last, to settle.
        """
        for number, time in enumerate(times):
            if number == 2 or (number > 10 and (len(times) - number) % 16 == 3):
                self._measure_overhead()
            self._sweep(cells, 0.4 ** (1 - time) * 4 ** max(0, 8 * time - 7))
            advance(1 / len(times))

    def _measure_overhead(self) -> int:
        """Correct the cells that moves do not count, such as adders. Returns all the cells."""
        cells = self.cells()
        self._overhead = cells - self._counted_cells()
        return cells

    def _counted_cells(self) -> int:
        """The cells that moves count: inputs and hidden tables."""
        graph = self._graph
        hidden = np.count_nonzero(graph.fanout[graph.starts[1] : graph.starts[-2]])
        return self._inputs.cells(self._used_inputs) + self._storage_cells() + int(hidden)

    def _storage_cells(self) -> int:
        if not self.settings.input_cells:
            return 0
        return max(0, self._inputs.row_bits(self._used_inputs) - self.settings.ram_bits)

    def _reprice_inputs(self) -> None:
        """Inputs share parts and bits, so what one costs depends on which others are built."""
        inputs, used, settings = self._inputs, self._used_inputs, self.settings
        self._graph.cells[: len(inputs)] = inputs.own_cells(used)
        if settings.input_cells and inputs.row_bits(used) >= 0.9 * settings.ram_bits:
            self._graph.cells[: len(inputs)] += inputs.own_row_bits(used)

    @property
    def _used_inputs(self) -> Array:
        return self._graph.fanout[: len(self._inputs)] > 0

    def _sweep(self, cells: int, batch_scale: float) -> None:
        graph, settings, rng = self._graph, self.settings, self._rng
        allowed = max(1, cells - self._overhead)
        self._reprice_inputs()
        graph.cells_left[0] = allowed - self._counted_cells()
        self._price *= np.exp(np.clip(0.1 - 10 * graph.cells_left[0] / allowed, -0.25, 0.25))
        self._price = max(self._price, self._min_price)
        rows = int(min(settings.batch_rows * batch_scale, _MOST_ROWS))
        prices = Prices(float(self._price), float(self._price * settings.locality))
        search = Search(prices, int(_SAMPLE_SHARE * rows), self._allowed)
        voters = rng.permuted(self._voters, axis=1)
        seen = np.zeros(graph.starts[-1], np.bool_)
        for part in np.array_split(voters, -(-voters.shape[1] // _VOTERS_A_BATCH), axis=1):
            batch = self._sampler.draw(rows, rng)
            visit(graph, batch, search, rng.permutation(part.ravel()), seen, rng)
