"""Cross-validation: short training runs, judged on frames that they did not see."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from lutwise.progress import log
from lutwise.pymodel.confidence import decision_scores
from lutwise.pymodel.data.dataset import Dataset
from lutwise.pymodel.network import Network
from lutwise.pymodel.trainers.calibration import Fold
from lutwise.pymodel.trainers.threads import in_threads

from .hyperparameters import Hyperparameters
from .voting import descend

_FOLDS = 3
_SURE_LOSS = 0.83  # times the first candidate's, which wins however few rows were held out
_MOST_HELD_SAMPLES = 3_000_000  # in a fold


class CrossValidation:
    """Up to `folds` of three hold-outs. Trials share a seed, so that only their settings differ."""

    def __init__(
        self,
        dataset: Dataset,
        folds: int,
        most_kept: float,
        rng: np.random.Generator,
        advance: Callable[[float], None],
    ) -> None:
        dealt, most_held = (
            _in_runs(dataset).folds(_FOLDS, rng),
            _MOST_HELD_SAMPLES / dataset.codes.shape[1],
        )
        splits = [dataset.held_out(dealt == k) for k in range(_FOLDS)[::-1][:folds]]
        self._splits = [
            (kept.thinned(most_kept), held.thinned(most_held))
            for kept, held in splits
            if len(kept) and len(held)
        ]
        self._seed, self._advance = int(rng.integers(1 << 62)), advance
        self._trials: dict[Hyperparameters, list[tuple[float, Network]]] = {}

    def best(self, candidates: Sequence[Hyperparameters]) -> int:
        """The number of the first, unless another beats it by more than noise."""
        if not self._splits:
            return 0
        new = [settings for settings in dict.fromkeys(candidates) if settings not in self._trials]
        self._trials.update(zip(new, in_threads(partial(self._trial, s) for s in new), strict=True))
        losses = [sum(loss for loss, _ in self._trials[settings]) for settings in candidates]
        rows = sum(_independent_rows(held) for _, held in self._splits)
        losses[0] *= max(_SURE_LOSS, 0.98 - 1.5 / rows**0.5)
        return losses.index(min(losses))

    def folds(self, settings: Hyperparameters) -> list[Fold]:
        """A trial's networks, for calibration."""
        return [
            Fold(partial(decision_scores, network), kept.thinned(len(held)), held)
            for (_, network), (kept, held) in zip(
                self._trials.get(settings, []), self._splits, strict=True
            )
        ]

    def _trial(self, settings: Hyperparameters) -> list[tuple[float, Network]]:
        def run(kept: Dataset, held: Dataset) -> tuple[float, Network]:
            rng, share = np.random.default_rng(self._seed), 1 / len(self._splits)
            descent = descend(kept, settings, rng, lambda done: self._advance(done * share))
            return descent.loss(held), descent.network()

        found = in_threads(partial(run, *split) for split in self._splits)
        log.debug("%s: loss %.4f", settings, np.mean([loss for loss, _ in found]))
        return found


def _independent_rows(dataset: Dataset) -> float:
    """Rows of one group, or windows that overlap, tell little more than one of them does."""
    if dataset.groups is not None:
        return len(np.unique(dataset.groups))
    return dataset.effective_rows / (dataset.codes.shape[1] if dataset.sliding else 1)


def _in_runs(dataset: Dataset) -> Dataset:
    """Neighbouring frames often come from one recording, so each class is held out in thirds."""
    if dataset.groups is not None or dataset.sliding or dataset.task != "vote":
        return dataset
    labels, thirds = dataset.targets[:, 0], np.zeros(len(dataset), np.int64)
    for label in range(len(dataset.classes)):
        rows = np.flatnonzero(labels == label)
        thirds[rows] = np.arange(len(rows)) * _FOLDS // max(1, len(rows))
    return replace(dataset, groups=thirds)
