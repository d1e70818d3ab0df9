"""The results of a sweep: trained networks, compared on the same test rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lutwise.display import displayed
from lutwise.pymodel.arrays import Floats
from lutwise.pymodel.data.dataset import STRETCHES, Dataset
from lutwise.pymodel.network import Network

_STANDARD_ERRORS = 2
# Pairs of families that share their trainer, or their kind of neuron, and differ in the other.
_LIKE_WITH_LIKE = [
    ("neuron", "lut", "sparse"),
    ("trainer", "sparse", "mlp"),
    ("trainer", "lut", "wisard"),
]


def is_within_noise(leader: Floats, other: Floats, ordered: bool = False) -> bool:
    """Whether a lead is under two standard errors, given per-row scores shaped `(seeds, rows)`.

    It is a paired test, since both met the same rows. Rows in time order are not independent, so
    they are averaged in stretches first (the method of batch means).
    """
    differences = leader.mean(axis=0) - other.mean(axis=0)
    lead = differences.mean()
    if ordered and len(differences) > STRETCHES:
        differences = np.array(
            [stretch.mean() for stretch in np.array_split(differences, STRETCHES)]
        )
    samples = (differences, leader.mean(axis=1), other.mean(axis=1))
    variance = sum(each.var(ddof=1) / len(each) for each in samples if len(each) > 1)
    return bool(lead <= _STANDARD_ERRORS * np.sqrt(variance))


@displayed("family", "accuracy", "core_cells")
@dataclass(frozen=True, eq=False)
class Entry:
    """A family at a budget. Its figures are those of the seed with the median accuracy.

    `row_scores` is shaped `(seeds, rows)`. `training_s` is processor time. `noisy` and `flipped`
    are mean accuracies over the seeds, by the level of input noise and of flipped stored bits.
    """

    family: str
    budget: int
    network: Network
    seed: int
    accuracy: float
    row_scores: Floats
    core_cells: int
    fmax_mhz: float | None
    training_s: float
    noisy: dict[float, float]
    flipped: dict[float, float]

    @property
    def accuracies(self) -> list[float]:
        return list(self.row_scores.mean(axis=1).tolist())

    @property
    def latency_ns(self) -> float | None:
        """One clock, at the fastest."""
        return 1000 / self.fmax_mhz if self.fmax_mhz else None


@dataclass(frozen=True)
class Contrast:
    """The `lead` of a `family` over an `other` that `differs` in its "neuron" or "trainer"."""

    differs: str
    family: str
    other: str
    budget: int
    lead: float
    within_noise: bool


@displayed("entries", "references")
@dataclass(frozen=True, eq=False)
class Results:
    """Every entry, and what to set them against.

    `baseline` is the per-row scores of one constant answer. `references` are the accuracies of
    floating-point models, by name.
    """

    entries: Sequence[Entry]
    test: Dataset
    baseline: Floats
    references: dict[str, float]

    @property
    def baseline_score(self) -> float:
        return float(self.baseline.mean())

    @property
    def winner(self) -> Entry:
        return max(self.entries, key=lambda entry: (entry.accuracy, -entry.core_cells))

    @property
    def contenders(self) -> list[Entry]:
        """Those that the winner leads only within noise, smallest first."""
        best = self.winner
        others = sorted((e for e in self.entries if e is not best), key=lambda e: e.core_cells)
        return [
            e for e in others if is_within_noise(best.row_scores, e.row_scores, self.test.ordered)
        ]

    @property
    def smaller(self) -> Entry | None:
        """The smallest contender, if it saves a tenth of the winner's cells."""
        most = 0.9 * self.winner.core_cells
        return next((entry for entry in self.contenders if entry.core_cells <= most), None)

    @property
    def contrasts(self) -> list[Contrast]:
        """What the neuron and the trainer are worth, wherever both of a pair met one budget."""
        entries, found = {(e.family, e.budget): e for e in self.entries}, []
        for budget in sorted({entry.budget for entry in self.entries}):
            for differs, *names in _LIKE_WITH_LIKE:
                one, other = (entries.get((name, budget)) for name in names)
                if one and other:
                    lead = one.accuracy - other.accuracy
                    ahead, behind = (one, other) if lead >= 0 else (other, one)
                    is_close = is_within_noise(
                        ahead.row_scores, behind.row_scores, self.test.ordered
                    )
                    found.append(
                        Contrast(differs, one.family, other.family, budget, lead, is_close)
                    )
        return found

    @property
    def beats_baseline(self) -> bool:
        return not is_within_noise(self.winner.row_scores, self.baseline[None], self.test.ordered)
