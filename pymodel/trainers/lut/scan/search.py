"""From a budget to a trained scanning network: a few short trials, then one long run."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from lutwise.progress import log, progress
from lutwise.pymodel.data.dataset import Dataset
from lutwise.pymodel.trainers.augmentation.frames import Strengths
from lutwise.pymodel.trainers.calibration import Fold
from lutwise.pymodel.trainers.lut.descent import Descent
from lutwise.pymodel.trainers.lut.hyperparameters import Hyperparameters as Limits
from lutwise.pymodel.trainers.lut.objective import SQUARED, Objective

from .descent import ScanningDescent
from .hyperparameters import Hyperparameters
from .validation import CrossValidation
from .voting import descend

_LEAST_TRIAL_EFFORT = 0.1
_VOTER_CELLS = 1500  # with fewer, a linear head does as well
_TRIAL_CELLS, _TRIAL_SWEEPS = 1000, 8
_TRIAL_PICTURES = 8000  # for a budget of that size. A larger gets fewer, to overfit as it will


class _Choices(NamedTuple):
    """The hyperparameters that trials choose. The rest follow from them."""

    counting: bool
    strengths: Strengths
    ridge: float = 0.002  # for a thousand rows or more


class _Plan(NamedTuple):
    """The first choices for a kind of frame, and the changes to try in each round of trials."""

    first: _Choices
    rounds: list[list[dict[str, Any]]]
    folds: int
    plenty: int  # of rows. With fewer, the long run is shorter


_WEAK, _MILD, _STRONG = Strengths(0.1, 0.2, 0.2), Strengths(0.6, 0.6, 0.6), Strengths(1.2, 1.2, 1.2)
_ROTATED = Strengths(1.5, 1.2, 1.5, 1)
_SERIES = _Plan(
    _Choices(True, _MILD),
    [[{"strengths": each} for each in (_WEAK, _MILD, _STRONG, _ROTATED)], [{"ridge": 0.015}]],
    folds=3,
    plenty=3000,
)
# Thousands of windows from a few takes are easily learned by heart, which short trials hide.
_TAKES = _SERIES._replace(first=_Choices(True, _ROTATED))
_PICTURES = _Plan(
    _Choices(False, Strengths(0.15)),
    [[{"strengths": Strengths(0.5)}], [{"counting": True}]],
    folds=1,
    plenty=50_000,
)


def best_scanning_descent(
    dataset: Dataset, limits: Limits, effort: float, rng: np.random.Generator
) -> tuple[Descent | ScanningDescent, list[Fold]]:
    """A run within the `limits` on cells and the kind of neuron, and folds to calibrate it by."""
    search_rng, run_rng = rng.spawn(2)
    plan = _PICTURES if _is_picture(dataset) else _TAKES if _are_takes(dataset) else _SERIES
    choices, folds = plan.first, list[Fold]()
    with progress("Training", 1) as advance, threadpool_limits(1):
        if effort >= _LEAST_TRIAL_EFFORT and not dataset.is_truth_table:
            choices, folds = _search(dataset, plan, limits, search_rng, lambda x: advance(x / 20))
        work = effort * np.clip(len(dataset) / plan.plenty, 0.3, 1) ** 0.5
        settings = _settings(dataset, choices, limits, work)
        log.debug("%s", settings)
        return descend(dataset, settings, run_rng, lambda done: advance(0.75 * done)), folds


def _search(
    dataset: Dataset,
    plan: _Plan,
    limits: Limits,
    rng: np.random.Generator,
    advance: Callable[[float], None],
) -> tuple[_Choices, list[Fold]]:
    small = replace(limits, cells=min(limits.cells, _TRIAL_CELLS))
    kept = _TRIAL_PICTURES * (small.cells / limits.cells) ** 0.5 if _is_picture(dataset) else np.inf
    validation, best = CrossValidation(dataset, plan.folds, kept, rng, advance), plan.first
    for changes in plan.rounds:
        candidates = [best, *(best._replace(**change) for change in changes)]
        best = candidates[validation.best([_settings(dataset, c, small, 0) for c in candidates])]
    return best, validation.folds(_settings(dataset, best, small, 0))


def _settings(dataset: Dataset, choices: _Choices, limits: Limits, work: float) -> Hyperparameters:
    """Rows and sweeps are as many as take about the same time, whatever the frame and budget.

    `work` scales that time, and is 0 for a trial.
    """
    objective, samples, cells = Objective(dataset), dataset.codes.shape[1], limits.cells
    settings = Hyperparameters(cells, choices.strengths, limits.input_cells, limits.threshold_only)
    ridge = choices.ridge * max(1, 1000 / len(dataset)) ** 0.75
    if not choices.counting:
        settings = settings.without_counting(objective.outputs)
        rows, sweeps = min(16_000, 1.3e7 / samples), min(160, 300_000 / cells)
        if cells >= _VOTER_CELLS:
            sweeps *= 0.75
            settings = replace(settings, voter_sweeps=int(max(12, 60 * work)))
    elif _is_picture(dataset):
        settings = replace(settings, ridge=ridge, leaves=True, span_shares=(0.3, 0.5))
        rows, sweeps = min(6000, 5e6 / samples), min(120, 200_000 / cells)
    else:
        settings = replace(settings, ridge=ridge)
        rows, sweeps = min(12_000, 55_000 / samples**0.5), min(48, 100_000 / cells)
    if objective.loss == SQUARED:  # levels need finer steps than logits
        settings = replace(settings, step=settings.step / 8, most_weight=8 * settings.most_weight)
    rows, sweeps = max(600, rows * np.clip(2 * work, 0.4, 1)), max(_TRIAL_SWEEPS, work * sweeps)
    pool_rows = rows * sweeps * (1 if _is_picture(dataset) else 0.4)
    return replace(settings, sweeps=int(sweeps), batch_rows=rows, pool_rows=pool_rows)


def _are_takes(dataset: Dataset) -> bool:
    """Whether it is the windows of recordings that each have one label throughout."""
    if not dataset.sliding or dataset.groups is None:
        return False
    return len(np.unique(np.c_[dataset.groups, dataset.targets], axis=0)) == len({*dataset.groups})


def _is_picture(dataset: Dataset) -> bool:
    return len(dataset.frame or ()) == 2
