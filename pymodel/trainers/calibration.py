"""Temperature scaling (Guo et al., 2017): one divisor turns a classifier's scores into logits.

It changes no answer. It must be fitted on held-out rows, but the final network has learned from
every row. So it is fitted on a twin that was trained on fewer, such as a trial that chose the
hyperparameters, and carried over by the ratio of the two models' margins on their training rows.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from lutwise.pymodel.arrays import Floats, Ints
from lutwise.pymodel.confidence import decision_scores
from lutwise.pymodel.data.dataset import Dataset
from lutwise.pymodel.heads import Levels
from lutwise.pymodel.network import Network

Scorer = Callable[[Ints], Floats]  # codes to scores at any scale, shaped as `decision_scores` is
_FOLDS = 5
_MAX_ROWS = 4000
_MAX_SCORES = 200_000
_LOG_RANGE = 7  # of the temperatures tried, either side of the mean margin


class Fold(NamedTuple):
    """The scores of a twin, the rows that it was trained on, and rows that it never saw."""

    scores: Scorer
    training: Dataset
    held_out: Dataset


def twin_folds(
    train: Callable[[Dataset], Scorer], dataset: Dataset, count: int, rng: np.random.Generator
) -> list[Fold]:
    """Train so many twins, each without another fifth of the rows, if any can be held out."""
    if dataset.task == "levels" or dataset.is_truth_table:
        return []
    folds = dataset.folds(_FOLDS, rng)
    parts = [(dataset.take(folds != k), dataset.take(folds == k)) for k in range(count)]
    return [Fold(train(training), training, held_out) for training, held_out in parts]


def calibrated(network: Network, dataset: Dataset, folds: Sequence[Fold] = ()) -> Network:
    """The network, with temperatures if it is a classifier that was trained on this dataset.

    With no `folds`, as for a truth table, they are fitted on the training rows.
    """
    if isinstance(network.head, Levels):
        return network
    scorer = partial(decision_scores, network)
    training = _thinned(dataset)
    temperatures = _temperatures([(scorer(training.codes), training)])
    if folds:
        held_out = _temperatures([_carried_over(fold, scorer) for fold in folds])
        # Rounding to a tight budget can leave a network worse than its twin.
        temperatures = tuple(map(max, temperatures, held_out, strict=True))
    return replace(network, head=replace(network.head, temperatures=temperatures))


def fit_temperatures(
    scores: Floats, targets: Ints, weights: Floats, is_vote: bool
) -> tuple[float, ...]:
    """The temperature of least cross-entropy for a vote, or one for each bit."""
    if is_vote:
        return (_temperature(scores, targets[:, 0], weights),)
    return tuple(
        _temperature(np.column_stack([0 * own, own]), bits, weights)
        for own, bits in zip(scores.T, targets.T, strict=True)
    )


def _temperatures(parts: Sequence[tuple[Floats, Dataset]]) -> tuple[float, ...]:
    columns = zip(
        *((scores, rows.targets, rows.row_weights) for scores, rows in parts), strict=True
    )
    scores, targets, weights = map(np.concatenate, columns)
    return fit_temperatures(scores, targets, weights, parts[0][1].task == "vote")


def _carried_over(fold: Fold, final: Scorer) -> tuple[Floats, Dataset]:
    """The twin's scores for its held-out rows, on the final network's scale, and those rows."""
    training, held_out = _thinned(fold.training), _thinned(fold.held_out)
    ours, twins = (
        _mean_margin(scorer(training.codes), training.task == "vote")
        for scorer in (final, fold.scores)
    )
    return fold.scores(held_out.codes) * ours / twins, held_out


def _thinned(dataset: Dataset) -> Dataset:
    return dataset.thinned(min(_MAX_ROWS, _MAX_SCORES // len(dataset.classes or dataset.names)))


def _mean_margin(scores: Floats, is_vote: bool) -> Floats:
    """The mean lead of a vote's winner, or the mean size of each bit's score; never 0."""
    margins = np.ptp(np.sort(scores)[:, -2:], axis=1, keepdims=True) if is_vote else abs(scores)
    return np.where(margins.any(axis=0), margins.mean(axis=0), 1)


def _temperature(scores: Floats, labels: Ints, weights: Floats) -> float:
    """Labels are smoothed by one row's worth (Platt, 1999), so that none is ever certain."""
    shares, margin = weights / weights.sum(), _mean_margin(scores, True)[0]
    gaps = (scores - scores.max(axis=1, keepdims=True)) / margin
    is_label = np.arange(gaps.shape[1]) == labels[:, None]
    runner_up = np.where(is_label, gaps.min(), gaps).max(axis=1)
    smoothing = 1 / (1 / (shares @ shares) + 2)
    target = shares @ ((1 - smoothing) * gaps[is_label] + smoothing * runner_up)

    def cross_entropy(log_temperature: float) -> float:
        scale = np.exp(-log_temperature)
        return float(shares @ np.log(np.exp(gaps * scale).sum(axis=1)) - target * scale)

    found = minimize_scalar(cross_entropy, bounds=(-_LOG_RANGE, _LOG_RANGE), method="bounded")
    return float(f"{margin * np.exp(found.x):.3g}")  # more digits would be noise
