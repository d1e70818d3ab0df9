"""Discriminators: each class counts the addresses that it has seen, and the most votes win."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from lutwise.errors import require
from lutwise.pymodel.arrays import Array, Floats, Ints
from lutwise.pymodel.data.dataset import Dataset
from lutwise.pymodel.heads import Bits, Head, Label, Levels, Vote
from lutwise.pymodel.layers import Layer, Threshold
from lutwise.pymodel.learner import all_agree, last_outputs, place_values
from lutwise.pymodel.network import Network
from lutwise.pymodel.trainers.calibration import fit_temperatures
from lutwise.pymodel.tuples import Tuples

from . import bleaching
from .contents import Increments
from .model import Model
from .rams import HeldOut, Rams

_PATIENCE = 3  # thresholds tried after the best one
_INVERSE_TEMPERATURE = 4.0  # of the loss that ranks RAMs, over the root of their number
_ROUND, _SHORTLIST = 8, 40  # lazy greedy: RAMs picked between rankings, and from how many


class Discriminators(Model):
    """Scores are votes, shaped `(rows, outputs, choices)`.

    A vote has one output, whose choices are the classes. Each yes/no output has two choices.
    `setting` is "tuned", "ties", or the bleaching threshold, which may differ by choice.
    """

    clusters = 1  # discriminators for each choice

    def __init__(
        self, tuples: Tuples, schema: Dataset, rng: np.random.Generator, setting: Any = "tuned"
    ) -> None:
        self.outputs, self.choices = len(schema.names), len(schema.classes) or 2
        super().__init__(Rams(tuples, self.width, np.int16, schema.ordered, rng), schema)
        self.rule = setting if isinstance(setting, str) else "fixed"
        threshold = np.asarray(0 if isinstance(setting, str) else setting)
        require(
            (self.rule != "fixed") == isinstance(setting, str)
            and self.rule in ("tuned", "ties", "fixed")
            and threshold.dtype.kind in "iu"
            and threshold.shape in ((), (self.choices,))
            and 0 <= threshold.min() <= threshold.max() < 1 << 31,
            'bleach must be "tuned", "ties", a whole number from 0 up, or one for each of the '
            f"{self.choices} classes, not {setting!r}",
        )
        self.bleach: Ints = np.resize(threshold.repeat(self.clusters), self.width).astype(np.int64)
        self.rams.contents.widen(int(self.bleach.max()))  # compared in the counters' type

    @property
    def width(self) -> int:
        return self.outputs * self.choices * self.clusters

    def add_classes(self, classes: tuple[Label, ...]) -> None:
        """Take `classes`, among which are all the present ones, as the choices."""
        kept = np.array([classes.index(label) for label in self.schema.classes])
        places = (kept[:, None] * self.clusters + np.arange(self.clusters)).ravel()
        self.schema, self.choices = replace(self.schema, classes=classes), len(classes)
        self.rams.move_columns(places, self.width)
        # A new class has few rows as yet, so it is not bleached until the next tuning.
        bleach = np.full(self.width, self.bleach.min() if self.rule == "fixed" else 0)
        bleach[places] = self.bleach
        self.bleach = bleach

    def network(self, block_ram: bool) -> Network:
        require(
            self.rule != "ties",
            'bleaching on ties takes many clocks, so no circuit runs it; use bleach="tuned"',
        )
        tuples, features = self.rams.tuples, self.schema.features
        tables = self.rams.dense(lambda counts: counts > self.bleach)
        layers = tuples.layers(features, tables, block_ram)
        if tuples.copies > 1:
            layers.append(all_agree(last_outputs(features, layers), tuples.copies, self.width))
        tallies = np.tile(place_values(self.width, 1), tuples.rams)
        more, head = self._head(last_outputs(features, layers), tallies)
        return Network(features, [*layers, *more], head)

    def decision_scores(self, votes: Ints) -> Floats:
        """Votes in the form of `confidence.decision_scores`."""
        if self.schema.task == "vote":
            return votes[:, 0].astype(np.float64)
        return np.asarray(votes[..., 1] - votes[..., 0] - 0.5)

    @cached_property
    def vote_temperatures(self) -> tuple[float, ...]:
        """Fitted when first needed after each tuning, since most uses need none."""
        return self._temperatures(winners_only=False)

    def _temperatures(self, winners_only: bool) -> tuple[float, ...]:
        """What calibrates the `decision_scores` of the votes, or of one vote for each winner."""
        if not len(self.rams.sample.priorities):  # every sampled row has been forgotten
            return (1.0,) * self.outputs
        held_out = self.rams.held_out()
        votes = self._scores(held_out.values)
        if winners_only:
            votes = np.eye(self.choices, dtype=int)[votes.argmax(axis=-1)]
            votes[..., 0] *= self.schema.task == "vote"
        scores, targets = self.decision_scores(votes), self._targets(held_out)
        return fit_temperatures(scores, targets, held_out.weights, self.schema.task == "vote")

    def calibrated(self, network: Network) -> Network:
        assert not isinstance(network.head, Levels)
        # The network of clusters gives only the winner.
        temperatures = self._temperatures(True) if self.clusters > 1 else self.vote_temperatures
        return replace(network, head=replace(network.head, temperatures=temperatures))

    def ranking(self, most: int) -> Ints:
        held_out = self.rams.held_out()
        counts, targets = held_out.values, self._targets(held_out)
        # Few RAMs want another threshold than many do, so tune it on about as many as will be kept.
        some = counts[:: max(1, 3 * len(counts) // (2 * most))].copy()
        _, bleach = self._best_bleach(held_out._replace(values=some))
        fired: Array = (counts > bleach).reshape(*counts.shape[:2], self.outputs, self.choices, -1)
        fired = np.asarray(fired.any(axis=-1), np.int8)
        # A RAM multiplies each wrong choice's odds, so one product gives every RAM's loss.
        margins: Array = fired - np.take_along_axis(fired, targets[None, ..., None], -1)
        inverse_temperature = np.float32(_INVERSE_TEMPERATURE / np.sqrt(most))
        factors = np.exp(inverse_temperature * margins.reshape(len(margins), -1))
        weights = held_out.weights.astype(np.float32)[:, None, None]
        odds = np.ones(fired.shape[1:], np.float32) * weights
        order: list[int] = []
        for place in range(min(most, len(factors))):
            if place < _ROUND or place % _ROUND == 0:  # later picks seldom change the shortlist
                losses = factors @ odds.ravel()
                losses[order] = np.inf
                shortlist = losses.argsort()[:_SHORTLIST]
                own = factors[shortlist]
            losses = np.where(np.isin(shortlist, order), np.inf, own @ odds.ravel())
            order.append(int(shortlist[losses.argmin()]))
            odds *= factors[order[-1]].reshape(odds.shape)
            odds /= odds.sum(axis=-1, keepdims=True) / weights
        return np.array(order)

    def _head(self, wires: Ints, tallies: Ints) -> tuple[list[Layer], Head]:
        """What follows the votes, given that discriminator `k` has `tallies[k] @ wires`."""
        if self.schema.task == "vote":
            bias = np.zeros(self.choices, np.int64)
            return [], Vote(wires, tallies, bias, self.schema.classes, self.schema.names)
        margins = Threshold(wires, tallies[1::2] - tallies[::2], np.zeros(self.outputs, np.int64))
        return [margins], Bits(wires[-1] + 1 + np.arange(self.outputs), self.schema.names)

    def _increments(self, batch: Dataset) -> Increments:
        columns = (batch.targets + np.arange(self.outputs) * self.choices) * self.clusters
        return Increments(columns, self._counts(batch)[:, None].repeat(self.outputs, axis=1))

    def _targets(self, held_out: HeldOut) -> Ints:
        return held_out.increments.columns // self.clusters % self.choices

    def _scores(self, values: Array) -> Array:
        return self._by_choice(self._votes(values))

    def _votes(self, values: Array) -> Ints:
        votes = bleaching.votes(values, self.bleach)
        if self.rule == "ties":
            bleaching.break_ties(values, votes, self.choices, self.clusters)
        return votes

    def _by_choice(self, votes: Ints) -> Ints:
        if self.clusters > 1:
            votes = votes.reshape(-1, self.clusters).max(axis=1)
        return votes.reshape(-1, self.outputs, self.choices)

    def _tune(self, held_out: HeldOut) -> None:
        self.quality, self.bleach = self._best_bleach(held_out)
        vars(self).pop("vote_temperatures", None)

    def _best_bleach(self, held_out: HeldOut) -> tuple[tuple[float, float], Ints]:
        values, targets = held_out.values, self._targets(held_out)

        def judge(votes: Ints) -> tuple[tuple[float, float], float]:
            accuracy, own, mean = bleaching.grade(votes, targets, held_out.weights)
            return (accuracy, (own - mean) / len(values)), own / len(values)

        if self.rule != "tuned":
            return judge(self._scores(values))[0], self.bleach
        sizes = self.rams.totals
        shares = [np.ones(self.width)]
        if 2 * sizes[sizes > 0].min() < sizes.max():  # one threshold could silence a rare class
            shares.append(sizes / sizes.max())
        trials = []
        for share in shares:
            best, waited = (-np.inf, -np.inf), 0
            for threshold in bleaching.thresholds(sizes.max()):
                bleach = (threshold * share).astype(np.int64)
                quality, own = judge(self._by_choice(bleaching.votes(values, bleach)))
                trials.append((quality, bleach))
                best, waited = max(best, quality), 0 if quality > best else waited + 1
                if waited >= _PATIENCE and own < 0.75:  # no longer saturated, and past the peak
                    break
        return max(trials, key=lambda trial: trial[0])
