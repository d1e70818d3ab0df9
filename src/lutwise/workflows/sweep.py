"""Every family at every budget, on the same rows, trained and measured in parallel."""

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from statistics import fmean
from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lutwise.boards.catalog import Board
from lutwise.boards.timing import core_fmax_mhz
from lutwise.boards.toolchain import tools
from lutwise.errors import require
from lutwise.pymodel.arrays import Array, Floats
from lutwise.pymodel.data.dataset import Dataset
from lutwise.pymodel.metrics.results import Entry, Results
from lutwise.pymodel.metrics.robustness import with_flips, with_noise
from lutwise.pymodel.metrics.rows import accuracy, answers, row_scores
from lutwise.pymodel.netlist.cost import estimate_cells
from lutwise.pymodel.trainers.families import estimator

from .budget import fit
from .workers import Failure, run_all

NOISE_LEVELS = (0.0, 0.05, 0.1, 0.2, 0.4)
FLIP_CHANCES = (0.0, 0.001, 0.003, 0.01, 0.03)
_DRAWS = 5  # of each level of damage
_REFERENCE_ROWS_SEEN = 1_000_000
_REFERENCES = {
    "random forest": (RandomForestClassifier, RandomForestRegressor),
    "floating-point MLP": (MLPClassifier, MLPRegressor),
}


def sweep(
    training: Dataset,
    test: Dataset,
    families: Sequence[str],
    budgets: Sequence[int],
    seeds: Sequence[int],
    board: Board | None,
    jobs: int = -1,
) -> tuple[Results, list[str]]:
    """The results, and a note on each part that failed. With no `board`, Fmax is not measured."""
    tools.warm_all()
    notes: list[str] = []
    pairings = list(product(families, budgets))
    runs = [partial(_train, training, test, *pair, seed) for pair in pairings for seed in seeds]
    floats = [partial(_reference, training, test, name, seeds[0]) for name in _REFERENCES]
    calls: list[Callable[[], Any]] = [*runs, *floats]
    outcomes: Iterator[Any] = iter(run_all("Training", calls, jobs))

    trained = []
    for family, budget in pairings:
        each_seed = [next(outcomes) for _ in seeds]
        if failures := [each for each in each_seed if isinstance(each, Failure)]:
            notes.append(f"{_name(family, budget)}: {failures[0].reason}")
        else:
            trained.append(each_seed)
    references = {}
    for name, score in zip(_REFERENCES, outcomes, strict=True):
        if isinstance(score, Failure):
            notes.append(f"The {name} has no score: {score.reason}")
        else:
            references[name] = score

    entries = []
    packings = [partial(_packed, training, test, each_seed) for each_seed in trained]
    for (entry, *_), packed in zip(trained, run_all("Counting cells", packings, jobs), strict=True):
        if isinstance(packed, Failure):
            notes.append(f"{_name(entry.family, entry.budget)}: {packed.reason}")
        else:
            entries.append(packed)
    require(entries, "no family could be trained. " + "".join(notes[:1]))

    routings = [partial(core_fmax_mhz, entry.network, board) for entry in entries if board]
    for place, fmax in enumerate(run_all("Measuring Fmax", routings, jobs)):
        entry = entries[place]
        if isinstance(fmax, Failure):
            notes.append(f"{_name(entry.family, entry.budget)} has no Fmax: {fmax.reason}")
        else:
            entries[place] = replace(entry, fmax_mhz=fmax)
    return Results(entries, test, _baseline(training, test), references), notes


def _name(family: str, budget: int) -> str:
    return f"{family} at {budget:,} cells"


def _train(
    training: Dataset, test: Dataset, family: str, budget: int, seed: int, packed: bool = False
) -> Entry:
    """One seed. Unless `packed`, it meets the budget only by estimate."""
    trainer = estimator(family, training.task, cells=budget, random_state=seed)
    started = time.process_time()  # not the clock, which would count the other jobs
    if packed:
        network = fit(training, family, budget, seed=seed).network
    else:
        network = trainer.fit_dataset(training).network_
    seconds = time.process_time() - started
    draws = [partial(np.random.default_rng, [seed, draw]) for draw in range(_DRAWS)]
    noisy = {
        level: fmean(accuracy(network, with_noise(test, level, rng())) for rng in draws)
        for level in NOISE_LEVELS
    }
    flipped = {
        chance: fmean(accuracy(with_flips(network, chance, rng()), test) for rng in draws)
        for chance in FLIP_CHANCES
    }
    return Entry(
        family,
        budget,
        network,
        seed,
        accuracy=accuracy(network, test),
        row_scores=row_scores(answers(network, test), test)[None],
        core_cells=estimate_cells(network),
        fmax_mhz=None,
        training_s=seconds,
        noisy=noisy,
        flipped=flipped,
    )


def _packed(training: Dataset, test: Dataset, runs: list[Entry]) -> Entry:
    """The median seed, with its cells measured. One that breaks the budget is fitted again."""
    entry = _median(runs)
    if (cells := tools.core_cells(entry.network)) <= entry.budget:
        return replace(entry, core_cells=cells)
    again = _train(training, test, entry.family, entry.budget, entry.seed, packed=True)
    return _packed(training, test, [again if run.seed == entry.seed else run for run in runs])


def _median(runs: list[Entry]) -> Entry:
    """The median seed, with the per-row scores and the mean damage of them all."""

    def mean(curves: list[dict[float, float]]) -> dict[float, float]:
        return {level: fmean(curve[level] for curve in curves) for level in curves[0]}

    return replace(
        sorted(runs, key=lambda run: (run.accuracy, -run.core_cells))[(len(runs) - 1) // 2],
        row_scores=np.vstack([run.row_scores for run in runs]),
        training_s=float(np.median([run.training_s for run in runs])),
        noisy=mean([run.noisy for run in runs]),
        flipped=mean([run.flipped for run in runs]),
    )


def _reference(training: Dataset, test: Dataset, name: str, seed: int) -> float:
    """scikit-learn's default model, given a like number of updates on any size of table."""
    model = _REFERENCES[name][training.task == "levels"](random_state=seed)
    if "max_iter" in model.get_params():
        model.set_params(max_iter=int(np.clip(_REFERENCE_ROWS_SEEN // len(training), 15, 2000)))
    model = make_pipeline(StandardScaler(), model)
    if training.task == "levels":
        model = TransformedTargetRegressor(model, transformer=StandardScaler())
    targets = training.targets[:, 0] if len(training.names) == 1 else training.targets
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(_flat(training), targets)
    return float(row_scores(model.predict(_flat(test)), test).mean())


def _flat(dataset: Dataset) -> Array:
    """A frame's samples side by side, as a model that cannot scan takes them."""
    return dataset.codes.reshape(len(dataset), -1).astype(np.float32)


def _baseline(training: Dataset, test: Dataset) -> Floats:
    """The commonest answer in training, or the mean for levels."""
    seen, counts = np.unique(training.targets, axis=0, return_counts=True)
    usual = training.targets.mean(axis=0) if training.task == "levels" else seen[counts.argmax()]
    return row_scores(np.tile(usual, (len(test), 1)), test)
