"""One training run: detectors are born, improved in turn, and the weakest make room for more."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lutwise.pymodel.arrays import Floats, Ints
from lutwise.pymodel.data.dataset import Dataset
from lutwise.pymodel.netlist.cost import estimate_cells
from lutwise.pymodel.network import Network
from lutwise.pymodel.trainers.augmentation.frames import Strengths
from lutwise.pymodel.trainers.lut.bitmatrix import WORD, words_for
from lutwise.pymodel.trainers.lut.objective import SOFTMAX, SQUARED, Objective
from lutwise.pymodel.trainers.sampling import priority_sample

from .assembly import assembled
from .batch import Batch
from .budget import Budget
from .detector import Detector
from .head import Scores
from .hyperparameters import Hyperparameters
from .moves import Moves
from .taps import Taps

_BLOCK_ROWS, _BLOCK_BITS = 8192, 1 << 28  # scored at a time
_MOST_POOL_BITS = 8e9  # a gigabyte
_SAMPLE_ROWS = 512
_LEAST_WORTH = 1e-7  # the loss that a cell must save
_GROWING = 0.25  # the share of the sweeps in which the network grows to its budget
_TURNOVER = 0.2  # the share of the cells whose detectors an early sweep replaces
_DETECTORS_A_BATCH = 100  # more would learn the batch by heart
_RATED_ROWS = 4  # in each sweep, for each row of a batch


class ScanningDescent:
    """A scanning network as it learns from a pool of augmented rows."""

    def __init__(
        self, dataset: Dataset, settings: Hyperparameters, rng: np.random.Generator
    ) -> None:
        self.settings, self.objective = settings, Objective(dataset)
        self._rng = rng
        self.taps = taps = Taps.for_dataset(dataset, rng)
        rows = min(settings.pool_rows, _MOST_POOL_BITS / taps.row_bits)
        self._pool = Batch.augmented(self.objective, dataset, taps, settings.strengths, rows, rng)
        self._block_rows = WORD * words_for(min(_BLOCK_ROWS, _BLOCK_BITS // taps.row_bits))
        self._budget = Budget(taps, dataset.sliding, settings.locality)
        self.detectors: list[Detector] = []
        self._worths: list[float] = []  # the loss that each saves for a cell
        self._bias: Floats = np.zeros(self.objective.outputs)
        self.overhead = 30.0 + 10 * self.objective.outputs  # cells that the budget does not count
        self._rated: list[tuple[Ints, Floats]] = []  # the latest blocks: rows, and their importance
        self._next_row = 0

    def run(self, advance: Callable[[float], None]) -> ScanningDescent:
        """Small batches first, whose noise shakes it out of ruts; large ones last, to settle."""
        settings = self.settings
        for number, time in enumerate(np.linspace(0, 1, settings.sweeps)):
            moves = self._sweep(settings.batch_rows * 0.4 ** (1 - time) * 3 ** max(0, 8 * time - 7))
            if number % 4 == 1 or time > 0.85:
                self.overhead = self._cells() - self._budget.spent
            share = min(1, (number + 1) / (_GROWING * settings.sweeps))
            allowed = share * max(1, settings.cells - self.overhead)
            self._prune(moves, allowed * (1 - _TURNOVER * max(0, 0.85 - time)))
            if time < 0.95:
                self._grow(moves, allowed)
            self._bias = moves.scores.bias
            fullness = min(1, share * self._budget.spent / allowed)  # spare cells are cheap
            usual = max(0, float(np.median(self._worths)))
            self._budget.price = settings.thrift * usual * fullness**2
            advance(1 / settings.sweeps)
        return self

    def trim(self, cells: int) -> int:
        """Drop the weakest detectors until the rest take no more than `cells`, if any network does.

        Returns the cells that it takes.
        """
        while (spent := self._cells()) > cells and len(self.detectors) > 1:
            rows = self.settings.batch_rows * 3
            moves = self._moves(self._drawn(rows))
            self._prune(moves, self._budget.spent - (spent - cells))
            self._bias = moves.scores.bias
        return spent

    def network(self) -> Network:
        sample = self._pool.take(slice(_SAMPLE_ROWS))
        return assembled(self.objective, self.detectors, self._bias, self.settings, sample)

    def loss(self, held: Dataset) -> float:
        """The Brier score at the temperature that suits these rows best, or the squared error."""
        rng = np.random.default_rng(0)
        batch = Batch.augmented(self.objective, held, self.taps, Strengths(), len(held), rng)
        scores = self._scores(batch)
        scales = [1] if scores.kind == SQUARED else 1.4 ** np.arange(-4, 6)
        errors = (replace(scores, values=scores.values * scale).errors for scale in scales)
        return min(float(np.square(each).sum(axis=0).mean()) for each in errors)

    def _cells(self) -> int:
        """The estimated cells of the network, and of its input bits if those count."""
        network = self.network()
        return estimate_cells(network) + network.input_bits * self.settings.input_cells

    def _sweep(self, rows: float) -> Moves:
        """Visit every detector. Returns the last batch's moves."""
        self._rate_rows(rows)
        order = self._rng.permutation(len(self.detectors))
        for group in np.array_split(order, 1 + len(order) // _DETECTORS_A_BATCH):
            moves = self._moves(self._drawn(rows))
            for k in group:
                self._budget.remove(self.detectors[k])
                self.detectors[k], worth = self._visited(moves, self.detectors[k])
                self._worths[k] = (worth + self._worths[k]) / 2 if worth >= _LEAST_WORTH else 0
            self._bias = moves.scores.bias
        return moves

    def _prune(self, moves: Moves, cells: float) -> None:
        """Drop detectors that save nothing, and then the weakest until the rest fit."""
        while len(self._worths) > 1 and (
            self._budget.spent > cells or min(self._worths) < _LEAST_WORTH
        ):
            weakest = int(np.argmin(self._worths))
            self._worths.pop(weakest)
            moves.remove(self.detectors[weakest])
            self._budget.remove(self.detectors.pop(weakest))

    def _grow(self, moves: Moves, cells: float) -> None:
        """Add detectors until the cells are spent, or too many have come to nothing."""
        failures = 0
        while self._budget.spent < cells and failures < 5 + len(self.detectors) // 4:
            born, worth = self._visited(moves, moves.newborn())
            self.detectors.append(born)
            self._worths.append(worth)
            failures += worth < _LEAST_WORTH

    def _visited(self, moves: Moves, detector: Detector) -> tuple[Detector, float]:
        detector, saved = moves.improved(detector)
        worth = saved / self._budget.cells(detector)
        self._budget.add(detector)
        return detector, worth

    def _moves(self, batch: Batch) -> Moves:
        scores = self._scores(batch)
        if self.settings.robustness and scores.kind == SOFTMAX:
            shares = scores.shares * (scores.likelihoods + 1e-4) ** self.settings.robustness
            scores = replace(scores, shares=shares)
        nothing = np.zeros(len(batch), np.int16)
        scores = scores.plus(0 * self._bias, nothing, scores.moments(nothing).drifts)
        return Moves(batch, scores, self._budget, self.settings, self._rng)

    def _scores(self, batch: Batch) -> Scores:
        values = np.tile(self._bias.astype(np.float32)[:, None], len(batch))
        for detector in self.detectors:
            counts = batch.counts(detector)
            for output in np.flatnonzero(detector.weights):
                values[output] += np.float32(detector.weights[output] * self.settings.step) * counts
        return Scores(self.objective.loss, batch.targets, batch.weights, values, self._bias)

    def _rate_rows(self, rows: float) -> None:
        """Find the gradients of the pool's next rows, enough to draw batches of this size from."""
        for _ in range(math.ceil(min(len(self._pool), rows * _RATED_ROWS) / self._block_rows)):
            block = slice(self._next_row, self._next_row + self._block_rows)
            sizes = np.abs(self._scores(self._pool.take(block)).errors).sum(axis=0)
            self._rated.append((self._next_row + np.arange(len(sizes)), sizes**0.75))
            self._next_row = block.stop if block.stop < len(self._pool) else 0
        remembered = min(len(self._pool), rows * 2 * _RATED_ROWS)
        del self._rated[: -math.ceil(remembered / self._block_rows)]

    def _drawn(self, rows: float) -> Batch:
        """An importance sample of the rated rows, weighted to stand for the mean of them all."""
        rated, importance = map(np.concatenate, zip(*self._rated, strict=True))
        importance += 0.15 * importance.mean() + 1e-9  # rows that are easy must be able to object
        size = min(len(rated), WORD * words_for(int(rows)))
        chosen, weights = priority_sample(importance, size, self._rng)
        shares = weights / importance[chosen] / len(rated)
        return self._pool.take(rated[chosen], shares.astype(np.float32))
