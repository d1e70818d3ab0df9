"""The rows that training draws from: the real ones, and as many made-up ones as help."""

from collections.abc import Callable

import numpy as np

from ..arrays import Floats, Ints
from .batch import Pool
from .cuts import Cuts
from .goal import Goal
from .warping import warped
from .words import WORD, words_for

Maker = Callable[[Ints, np.random.Generator], tuple[Ints, Floats]]  # codes and answers near rows
_CHUNK = 128 * WORD


def pool_of(goal: Goal, cuts: Cuts, make: Maker, size: int, rng: np.random.Generator) -> Pool:
    """So many rows, made from each real row in turn."""
    size, real = WORD * words_for(size), len(goal.examples)
    sources = np.concatenate([rng.permutation(real) for _ in range(-(-size // real))])[:size]
    rows = np.empty((size, words_for(len(cuts))), np.uint64)
    targets = np.empty((goal.outputs, size), np.float32)
    for start in range(0, size, _CHUNK):
        part = slice(start, start + _CHUNK)
        codes, targets[:, part] = make(sources[part], rng)
        rows[part] = cuts.compare(codes)
    return Pool.of(rows, targets, goal.loss)


def real(goal: Goal) -> Maker:
    wanted = goal.wanted(goal.examples)
    return lambda rows, rng: (goal.examples.codes[rows], wanted[:, rows])


def warping(goal: Goal, strength: float) -> Maker:
    codes, image, wanted = goal.examples.codes, goal.examples.image, goal.wanted(goal.examples)
    assert image
    return lambda rows, rng: (warped(codes[rows], image, strength, rng), wanted[:, rows])
