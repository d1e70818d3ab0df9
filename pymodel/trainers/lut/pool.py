"""Pools: all the rows that a run may draw from, with every input bit already worked out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from lutwise.pymodel.arrays import Array, Floats, Ints
from lutwise.pymodel.data.dataset import Dataset
from lutwise.pymodel.trainers.augmentation.augmenter import Augmenter
from lutwise.pymodel.trainers.augmentation.distillation import TEACHERS, Teacher
from lutwise.pymodel.trainers.sampling import draw_rows
from lutwise.pymodel.trainers.threads import in_threads

from .bitmatrix import WORD, transpose, words_for
from .cuts import Cuts
from .hyperparameters import Augmentation
from .inputs import Inputs
from .objective import Objective

_CHUNK_VALUES = 1 << 21
_MOST_POOL_BITS = 5e9  # held twice, so 1.25 GB


@dataclass(frozen=True)
class Pool:
    """Rows in a random order, and in whole words."""

    objective: Objective
    inputs: Inputs
    rows: Array  # [row, word of inputs]
    columns: Array  # [input, word of rows]
    targets: Array  # [output, row], as `Objective.scaled` gives them
    weights: Array  # [row]

    @classmethod
    def drawn(
        cls,
        objective: Objective,
        inputs: Inputs,
        size: float,
        make_rows: Callable[[Ints, np.random.Generator], tuple[Ints, Floats]],
        rng: np.random.Generator,
    ) -> Pool:
        """About so many rows, each made from a real one, or else one for each real row.

        `make_rows` gives the codes and `soft_targets` for some real rows.
        """
        dataset = objective.dataset
        most = _MOST_POOL_BITS / max(len(inputs), 64 * objective.outputs)
        count = WORD * words_for(int(min(max(len(dataset), size), most)))
        origins, weights = _origins(dataset, count, size > 0, rng)
        rows = np.empty((count, words_for(len(inputs))), np.uint64)
        columns = np.empty((rows.shape[1] * WORD, count // WORD), np.uint64)
        targets = np.empty((objective.outputs, count), np.float32)

        def fill(part: slice, rng: np.random.Generator) -> None:
            codes, soft = make_rows(origins[part], rng)
            bits, targets[:, part] = inputs.columns(codes), objective.scaled(soft)
            columns[:, part.start // WORD : part.stop // WORD] = bits
            transpose(bits, rows[part], 0)

        step = WORD * words_for(int(np.clip(_CHUNK_VALUES // dataset.codes[0].size, 512, 8192)))
        parts = [slice(start, start + step) for start in range(0, count, step)]
        in_threads(partial(fill, *job) for job in zip(parts, rng.spawn(len(parts)), strict=True))
        return cls(objective, inputs, rows, columns, targets, weights.astype(np.float32))


class Pools:
    """Makes pools from one dataset, and keeps its cuts and teachers between them."""

    def __init__(self, dataset: Dataset, rng: np.random.Generator) -> None:
        self.objective, self._rng = Objective(dataset), rng
        self._augmenter, self._cuts = Augmenter(dataset, rng), Cuts.for_dataset(dataset, rng)
        self._teachers: dict[int, Teacher] = {}

    def teachers(self, numbers: Iterable[int]) -> list[Teacher]:
        """These of `TEACHERS`, trained on the dataset."""
        new = [number for number in numbers if number not in self._teachers]
        jobs = zip(new, self._rng.spawn(len(new)), strict=True)
        made = in_threads(partial(TEACHERS[k], self.objective.dataset, rng) for k, rng in jobs)
        self._teachers.update(zip(new, made, strict=True))
        return [self._teachers[number] for number in numbers]

    def pool(self, augmentation: Augmentation, size: float) -> Pool:
        """About so many augmented rows, or else each real row once."""
        cuts = self._cuts.free() if augmentation.free_cuts else self._cuts
        strength, teachers = augmentation.strength, self.teachers(augmentation.teachers)

        def perturbed(origins: Ints, rng: np.random.Generator) -> tuple[Ints, Floats]:
            return self._augmenter.rows(origins, strength, teachers, rng)

        return Pool.drawn(self.objective, cuts, size * bool(strength), perturbed, self._rng)


def _origins(
    dataset: Dataset, size: int, augmented: bool, rng: np.random.Generator
) -> tuple[Ints, Array]:
    """Real rows and their weights. With augmentation, a heavy row gets more copies instead."""
    if augmented:
        return draw_rows(dataset.row_weights, size, rng), np.ones(size)
    origins = np.resize(rng.permutation(len(dataset)), size)
    weights = dataset.row_weights[origins] / np.bincount(origins)[origins]
    return origins, weights / weights.mean()
