"""Cross-validation: short training runs, judged on rows that they did not see."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from lutwise.progress import log
from lutwise.pymodel.confidence import decision_scores
from lutwise.pymodel.data.dataset import Dataset
from lutwise.pymodel.metrics.rows import accuracy
from lutwise.pymodel.network import Network
from lutwise.pymodel.trainers.augmentation.distillation import best_ensemble
from lutwise.pymodel.trainers.calibration import Fold
from lutwise.pymodel.trainers.threads import in_threads

from .descent import Descent
from .hyperparameters import Augmentation, Hyperparameters
from .pool import Pool, Pools

_ENOUGH_HELD_OUT = 800
_FOLDS, _MOST_FOLDS_USED = 5, 3
_RESTART_CELLS, _MOST_RESTARTS = 600, 8


class Trial(NamedTuple):
    """What some settings gave: means over the folds, and each fold's network."""

    loss: float  # tells candidates apart on far fewer rows than the score does
    score: float
    networks: Sequence[Network]


def descend(
    pool: Pool, settings: Hyperparameters, seed: int, advance: Callable[[float], None], share: float
) -> Descent:
    """A finished run. Small ones on real rows are quick and differ by luck, so the best is kept.

    `share` scales the number of such restarts.
    """
    runs = int(np.clip(share * min(_RESTART_CELLS / settings.cells, _MOST_RESTARTS), 1, None))
    runs = 1 if settings.augmentation.strength else runs
    descents = [Descent(pool, settings, rng) for rng in np.random.default_rng(seed).spawn(runs)]
    in_threads(partial(each.run, lambda amount: advance(amount / runs)) for each in descents)
    return min(descents, key=Descent.priced_loss) if runs > 1 else descents[0]


class CrossValidation:
    """A truth table, or one too small to spare any rows, is judged on the rows that it learned.

    Every trial has the same seed, so its result does not depend on which others were run.
    """

    def __init__(
        self,
        dataset: Dataset,
        most_kept: float,
        pool_rows: float,
        rng: np.random.Generator,
        advance: Callable[[float], None],
    ) -> None:
        self.holds_out = not dataset.is_truth_table
        splits = [(dataset, dataset)]
        if self.holds_out:
            folds = dataset.folds(_FOLDS, rng)
            count = min(_MOST_FOLDS_USED, -(-_ENOUGH_HELD_OUT * _FOLDS // _effective_rows(dataset)))
            splits = [(dataset.take(folds != k), dataset.take(folds == k)) for k in range(count)]
        self._held = [held for _, held in splits]
        self.held_rows = sum(map(_effective_rows, self._held))
        jobs = (partial(Pools, kept.thinned(most_kept), *rng.spawn(1)) for kept, _ in splits)
        self._makers = in_threads(jobs)
        self._pool_rows, self._seed, self._advance = pool_rows, int(rng.integers(1 << 62)), advance
        self._pools: dict[Augmentation, list[Pool]] = {}
        self._trials: dict[Hyperparameters, Trial] = {}

    def best(self, candidates: Sequence[Hyperparameters], handicap: float = 0) -> Hyperparameters:
        """The first, unless another beats it by more than noise and this share of its loss."""
        losses = [trial.loss for trial in self.trials(candidates)]
        losses[0] *= 1 - handicap - 1.5 / self.held_rows**0.5
        return candidates[losses.index(min(losses))]

    def teachers(self, numbers: Sequence[int]) -> tuple[int, ...]:
        """Those of these `TEACHERS` whose mean answer is the best."""
        teachers = in_threads(partial(maker.teachers, numbers) for maker in self._makers)
        best = best_ensemble(list(zip(teachers, self._held, strict=True)))
        return tuple(numbers[k] for k in best)

    def folds(self, settings: Hyperparameters) -> list[Fold]:
        """A trial's networks, for calibration."""
        parts = zip(self.trials([settings])[0].networks, self._makers, self._held, strict=True)
        return [
            Fold(partial(decision_scores, network), maker.objective.dataset, held)
            for network, maker, held in parts
        ]

    def trials(self, candidates: Sequence[Hyperparameters]) -> list[Trial]:
        new = [settings for settings in dict.fromkeys(candidates) if settings not in self._trials]
        for augmentation in dict.fromkeys(settings.augmentation for settings in new):
            if augmentation not in self._pools:
                jobs = (partial(each.pool, augmentation, self._pool_rows) for each in self._makers)
                self._pools[augmentation] = in_threads(jobs)
        self._trials.update(zip(new, in_threads(partial(self._trial, s) for s in new), strict=True))
        return [self._trials[settings] for settings in candidates]

    def _trial(self, settings: Hyperparameters) -> Trial:
        share = 1 / len(self._held)

        def run(fold: int) -> tuple[float, float, Network]:
            pool, held = self._pools[settings.augmentation][fold], self._held[fold]
            descent = descend(
                pool,
                settings,
                self._seed + fold,
                lambda done: self._advance(done * share),
                share / 2,
            )
            network = descent.network()
            return descent.loss(held), accuracy(network, held), network

        found = in_threads(partial(run, fold) for fold in range(len(self._held)))
        losses, scores, networks = zip(*found, strict=True)
        trial = Trial(float(np.mean(losses)), float(np.mean(scores)), networks)
        log.debug("%s: loss %.4f, score %.4f", settings, trial.loss, trial.score)
        return trial


def _effective_rows(dataset: Dataset) -> int:
    """Kish's effective sample size: uneven weights tell less than as many even ones."""
    return round(len(dataset) / float(np.square(dataset.row_weights).mean()))
