"""Model selection for `mlp`: architectures, augmented or not, race on held-out rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from lutwise.pymodel.data.dataset import Dataset
from lutwise.pymodel.netlist.cost import estimate_cells
from lutwise.pymodel.trainers.augmentation.augmenter import Augmenter
from lutwise.pymodel.trainers.augmentation.distillation import TEACHERS, Teacher, best_ensemble
from lutwise.pymodel.trainers.calibration import Fold
from lutwise.pymodel.trainers.sampling import draw_rows, priority_sample
from lutwise.pymodel.trainers.threads import in_threads

from .backprop import Architecture, FloatNetwork
from .inputs import sample, tree_cuts
from .loss import Loss
from .quantised import QuantisedNetwork, best_within, min_price

FOLDS = 5
RELIABLE_ROWS = 500  # with fewer, one fold is too noisy to judge by, and more are cheap
_NOISE = 2.0  # about how far two candidates' losses on one row differ by chance
_ROUNDING_ROWS = 8000
_AUGMENTED_ROWS = 20_000
_STRENGTH = 0.3  # of the jitter or the warping


class Candidate(NamedTuple):
    architecture: Architecture
    is_augmented: bool = False


@dataclass
class Trainer:
    """Trains networks to `cells`. `teachers` are the places in `TEACHERS` of those that label."""

    cells: int
    steps: int
    rng: np.random.Generator
    advance: Callable[[float], None]
    teachers: Sequence[int]
    _augmented: dict[Dataset, tuple[Dataset, Loss]] = field(default_factory=dict)

    def race(
        self, dataset: Dataset, candidates: list[Candidate], rounds: int, try_augmented: bool
    ) -> tuple[Candidate, list[Fold]]:
        """The winner of cross-validation by racing (Maron and Moore, 1993), and its folds.

        After each fold the worst drop out, and so does any that is far behind. With
        `try_augmented`, the two leaders of the first fold run it again with augmentation.
        """
        fold_of = dataset.folds(FOLDS, self.rng)
        losses: dict[Candidate, float] = {}
        folds: dict[Candidate, list[Fold]] = {}

        def run(candidates: list[Candidate], training: Dataset, held_out: Dataset) -> None:
            for each in candidates:
                quantised = self.train(training, each)
                losses[each] = losses.get(each, 0) + validation_loss(quantised, held_out)
                folds.setdefault(each, []).append(Fold(quantised.scorer(), training, held_out))

        for fold in range(rounds):
            training, held_out = dataset.take(fold_of != fold), dataset.take(fold_of == fold)
            run(candidates, training, held_out)
            if not fold and try_augmented:
                leaders = sorted(candidates, key=losses.__getitem__)[:2]
                augmented = [Candidate(each.architecture, True) for each in leaders]
                self._augment(training, held_out)
                run(augmented, training, held_out)
                candidates = leaders + augmented
            kept = 2 if len(dataset) >= RELIABLE_ROWS else max(2, len(candidates) - 1)
            candidates = sorted(candidates, key=losses.__getitem__)[:kept]
            limit = losses[candidates[0]] + _NOISE * ((fold + 1) / held_out.effective_rows) ** 0.5
            candidates = [each for each in candidates if losses[each] <= limit]
            if len(candidates) == 1:
                break
        return candidates[0], folds[candidates[0]]

    def train(self, dataset: Dataset, candidate: Candidate) -> QuantisedNetwork:
        """Train and round; then train the head again on the rounded neurons' outputs."""
        architecture = candidate.architecture
        rounding_rows = min(_ROUNDING_ROWS, 4 * len(dataset))
        encoder = tree_cuts(sample(dataset, self.rng), architecture.cuts)
        dataset, loss = (
            self._augment(dataset) if candidate.is_augmented else (dataset, Loss.of(dataset))
        )
        real = FloatNetwork(dataset, loss, QuantisedNetwork(encoder), architecture, self.rng)
        rows, weights = priority_sample(dataset.row_weights, rounding_rows, self.rng)
        codes, loss = dataset.codes[rows], loss.take(rows, weights)

        def loss_of(quantised: QuantisedNetwork) -> float:
            return loss(quantised.scores(codes))

        def rounded() -> QuantisedNetwork:
            return best_within(self.cells, dataset, real.quantiser(rows, loss), loss_of)

        real.train(self.steps, self.cells, self.advance)
        quantised = rounded()
        if not architecture.hidden:
            return quantised
        real.freeze_hidden(quantised)
        real.train(self.steps // 4)
        return min(quantised, rounded(), key=loss_of)

    def _augment(self, dataset: Dataset, held_out: Dataset | None = None) -> tuple[Dataset, Loss]:
        """Perturbed rows, and their loss. With `held_out`, the teachers are chosen first."""
        if dataset not in self._augmented:
            seeds = zip(self.teachers, self.rng.spawn(len(self.teachers)), strict=True)
            teachers = in_threads(partial(TEACHERS[k], dataset, rng) for k, rng in seeds)
            if teachers and held_out:
                best = best_ensemble([(teachers, held_out)])
                self.teachers = [self.teachers[k] for k in best]
                teachers = [teachers[k] for k in best]
            self._augmented = {dataset: _perturbed(dataset, teachers, self.rng)}
        return self._augmented[dataset]


def validation_loss(quantised: QuantisedNetwork, dataset: Dataset) -> float:
    """Loss and wrong answers, with a small charge for cells so that ties go to the simpler."""
    loss, scores = Loss.of(dataset), quantised.scores(dataset.codes)
    charge = estimate_cells(quantised.network(dataset)) * min_price(dataset)
    wrong = 0 if dataset.task == "levels" else loss.errors(scores) / len(dataset)
    return loss(scores * loss.best_scale(scores)) + 2 * wrong + charge


def _perturbed(
    dataset: Dataset, teachers: Sequence[Teacher], rng: np.random.Generator
) -> tuple[Dataset, Loss]:
    origins = draw_rows(dataset.row_weights, max(_AUGMENTED_ROWS, len(dataset)), rng)
    codes, targets = Augmenter(dataset, rng).rows(origins, _STRENGTH, teachers, rng)
    rows = replace(dataset, codes=codes, targets=dataset.targets[origins], weights=None)
    if dataset.task == "levels":
        rows = replace(rows, targets=targets.T)
        return rows, Loss.of(rows)
    if dataset.task == "vote" and len(targets) < len(dataset.classes):
        targets = np.vstack([1 - targets, targets])  # two classes had one output
    return rows, replace(Loss.of(rows), targets=targets.astype(np.float32))
