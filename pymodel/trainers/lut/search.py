"""From a budget to a trained network: a greedy hyperparameter search, then one long run."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from lutwise.progress import log, progress
from lutwise.pymodel.data.dataset import Dataset
from lutwise.pymodel.trainers.augmentation.distillation import suitable_teachers
from lutwise.pymodel.trainers.augmentation.targets import soft_targets
from lutwise.pymodel.trainers.calibration import Fold

from .descent import Descent
from .hyperparameters import Augmentation, Hyperparameters
from .objective import Objective
from .pool import Pools
from .sizing import best_size, ladder
from .validation import CrossValidation, descend

_MOST_TRIAL_ROWS = 60_000
_TRIAL_PICTURES = 4500
_FEW_HELD_OUT = 300  # rows, which cannot tell one shape from another
_FEW_ROWS_HANDICAP = 0.25  # of the loss, which real rows alone must then save to beat distillation
_HANDICAP = 0.02  # of the loss, for each doubling from a trial's size to the budget
_RULE_LOSS, _NOISY_LOSS = 0.05, 0.55  # as shares of a constant answer's
_MOST_BATCH_VALUES = 250_000  # rows times outputs
_ROUTABLE = 0.45  # the locality that lets a full chip be routed


def best_descent(
    dataset: Dataset, budget: Hyperparameters, effort: float, rng: np.random.Generator
) -> tuple[Descent, list[Fold]]:
    """A run within the `budget`'s cells and kind of neuron, and folds to calibrate it by."""
    outputs = Objective(dataset).outputs
    work = effort * min(3.5, (len(dataset) / 5000) ** 0.5)
    pool_rows = work * (700_000 if dataset.image else 250_000)
    batch_rows = min(3000 + 3800 * work, _MOST_BATCH_VALUES * max(1, effort) / outputs)
    cells_a_row = 10 if dataset.image else 1 + len(dataset.names)  # enough to learn it by heart
    most = min(budget.cells, 100 + 10 * len(dataset.classes) + cells_a_row * len(dataset))
    settings = replace(budget, cells=most)
    folds: list[Fold] = []
    search_rng, pool_rng = rng.spawn(2)
    with progress("Training", 1) as advance, threadpool_limits(1):
        if effort:
            trial = replace(settings, sweeps=12, batch_rows=0.37 * batch_rows)
            settings, folds = _search(dataset, trial, pool_rows, search_rng, advance)
        large = 3500 if dataset.image else 2000  # cells; past this, fewer sweeps bound the time
        sweeps = 16 + 26 * work * min(1, large / settings.cells) ** 0.5
        sweeps = max(sweeps, 32 * min(effort, 1))
        settings = replace(settings, sweeps=int(sweeps), batch_rows=batch_rows)
        log.debug("%s", settings)
        pool = Pools(dataset, pool_rng).pool(settings.augmentation, pool_rows)
        seed = int(rng.integers(1 << 62))
        descent = descend(pool, settings, seed, lambda done: advance(0.7 * done), min(effort, 1))
    return descent, folds


def _search(
    dataset: Dataset,
    settings: Hyperparameters,
    pool_rows: float,
    rng: np.random.Generator,
    advance: Callable[[float], None],
) -> tuple[Hyperparameters, list[Fold]]:
    outputs = Objective(dataset).outputs
    sample = dataset.take(np.sort(rng.permutation(len(dataset))[:_MOST_TRIAL_ROWS]))
    kept, share = (_TRIAL_PICTURES, 0.08) if dataset.image else (np.inf, 0.2)
    validation = CrossValidation(sample, kept, pool_rows * share, rng, lambda x: advance(x / 32))
    sizes = ladder(settings.cells, outputs)

    def at(cells: float) -> Hyperparameters:
        """The settings at the largest of the sizes that is no more than this."""
        return replace(settings, cells=max(size for size in sizes if size <= max(cells, sizes[0])))

    is_rule = False
    if dataset.image:
        finalists = [_for_pictures(validation, at(1000), sizes[-1])]
    elif not validation.holds_out:
        finalists = [at(150)]
    else:
        unexplained = _unexplained(validation, at(150), dataset)
        if is_rule := unexplained < _RULE_LOSS and validation.held_rows >= _FEW_HELD_OUT:
            finalists = _shapes(validation, at(150), dataset)  # augmentation would blur the rule
        else:
            first = at(max(150, min(len(dataset) / 2, 375), 40 * outputs))
            finalists = _for_table(validation, first, dataset, sizes[-1], unexplained > _NOISY_LOSS)
    cells, tried = best_size(validation, finalists, sizes, is_rule)
    return replace(tried, cells=cells), validation.folds(tried) if validation.holds_out else []


def _unexplained(validation: CrossValidation, small: Hyperparameters, dataset: Dataset) -> float:
    """The loss of a small network on the real rows alone, as a share of a constant answer's."""
    if dataset.task == "levels":
        return 1
    shares = np.average(soft_targets(dataset), axis=1, weights=dataset.row_weights)
    return validation.trials([small])[0].loss / (float(shares @ (1 - shares)) or 1)


def _for_table(
    validation: CrossValidation,
    settings: Hyperparameters,
    dataset: Dataset,
    most_cells: int,
    is_noisy: bool,
) -> list[Hyperparameters]:
    """The default, and then each choice that beat the one before."""
    candidates = [settings, replace(settings, augmentation=Augmentation(0.25))]
    if not (teachers := suitable_teachers(dataset)):
        return [settings, *_shapes(validation, validation.best(candidates), dataset)]
    are_few = validation.held_rows < _FEW_HELD_OUT
    distilled = replace(
        settings,
        augmentation=Augmentation(0.33, validation.teachers(teachers)),
        inverse_temperature=0.75 if is_noisy or are_few else 1,
    )
    if are_few:
        return [distilled, validation.best([distilled, settings], _FEW_ROWS_HANDICAP)]
    best = validation.best([distilled, *candidates], _handicap(settings, most_cells))
    return [distilled, *_shapes(validation, best, dataset)]


def _handicap(trial: Hyperparameters, most_cells: int) -> float:
    """A larger network overfits sooner, so a small trial underrates what guards against that."""
    return float(_HANDICAP * np.log2(most_cells / trial.cells))


def _shapes(
    validation: CrossValidation, settings: Hyperparameters, dataset: Dataset
) -> list[Hyperparameters]:
    """These settings, and the best of them and their variants."""
    shapes = [settings, replace(settings, voter_share=0.28, depth=2)]
    if dataset.task != "levels" and not settings.augmentation.teachers:
        shapes.append(replace(settings, inverse_temperature=1.4))
    return [settings, validation.best(shapes)]


def _for_pictures(
    validation: CrossValidation, settings: Hyperparameters, most_cells: int
) -> Hyperparameters:
    """Trials get few pictures, so that they overfit as the long run will."""
    locality = _ROUTABLE if settings.input_cells else 0.1
    settings = replace(settings, robustness=0.3, locality=locality)
    strengths = [replace(settings, augmentation=Augmentation(each)) for each in (0.12, 0.62)]
    settings = validation.best(strengths)
    free_cuts = replace(settings.augmentation, free_cuts=True)
    settings = validation.best([settings, replace(settings, augmentation=free_cuts)])
    temperatures = [replace(settings, inverse_temperature=each) for each in (0.7, 1.25)]
    settings = validation.best(temperatures, _handicap(settings, most_cells))
    return validation.best([settings, replace(settings, voter_share=0.52)])
