"""The search for the best WiSARD within a budget. Rows held out judge every choice."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ..arrays import Ints
from ..cost import estimate_cells
from ..errors import InputError
from ..examples import Examples
from ..progress import progress
from .budget import LOGIC_ADDRESS_BITS, Budget, block_rams
from .model import Model
from .rams import SAMPLE_ROWS
from .tuples import Tuples

SIZES = (2, 3, 4, 5, 6, 8, 9, 10, 11)
LEVELS = (1, 2, 4, 8, 16, 32, 64)
_POOL_VALUES = 1 << 23  # held-out reads of the pool; bounds the time to rank it
_POOL = 600
_CELLS_A_VOTE = 1.5  # no vote is counted for less


class Trial(NamedTuple):
    quality: tuple[float, ...]
    model: Model | None = None


def search(
    examples: Examples,
    budget: Budget,
    sizes: Sequence[int],
    levels: Sequence[int],
    draw: Callable[[int, int, int], Tuples],
    train: Callable[[Tuples], Model],
) -> Model:
    """Climb through tuple sizes and thermometer levels. `draw(size, levels, rams)` is at random."""
    width = train(draw(sizes[0], levels[0], 1)).width
    pool_size = int(np.clip(_POOL_VALUES // (width * min(len(examples), SAMPLE_ROWS)), 64, _POOL))

    @cache
    def trial(size: int, level: int, block_ram: bool) -> Trial:
        one = draw(sizes[size], levels[level], 1)
        most = min(int(budget.cells / _CELLS_A_VOTE / width) + 1, pool_size // 2, len(examples))
        if block_ram:
            most = min(most, budget.brams // (one.copies * block_rams(one.address_bits, width)))
        if not most or (not block_ram and one.address_bits > LOGIC_ADDRESS_BITS):
            return Trial((-np.inf,))
        pool = train(draw(sizes[size], levels[level], min(pool_size, 8 * len(examples))).distinct())
        return _fill(pool, most, budget.cells, block_ram, train)

    trials = []
    with progress("Choosing tuples"):
        level = len(levels) // 2
        for block_ram in (False, True)[: 1 + bool(budget.brams)]:
            size = int(np.abs(np.array(sizes) - (8 if block_ram else 4)).argmin())
            while True:
                steps = [
                    (size, level),
                    (size, level - 1),
                    (size, level + 1),
                    (size - 1, level),
                    (size + 1, level),
                ]
                near = [(s, k) for s, k in steps if 0 <= s < len(sizes) and 0 <= k < len(levels)]
                best = max(near, key=lambda step: trial(*step, block_ram).quality)
                if best == (size, level):
                    break
                size, level = best
            trials.append(trial(size, level, block_ram))
    if model := max(trials, key=lambda each: each.quality).model:
        return model
    smallest = draw(sizes[0], levels[0], 1)
    if smallest.address_bits > LOGIC_ADDRESS_BITS:
        raise InputError(budget.refusal(smallest.size, smallest.address_bits))
    least = estimate_cells(train(smallest).network(False))
    raise InputError(f"No WiSARD fits {budget}; allow about {least} cells or more.")


def _fill(
    pool: Model, most: int, cells: int, block_ram: bool, train: Callable[[Tuples], Model]
) -> Trial:
    """The best of the pool's RAMs, as many as fit the cells."""
    order: Ints = pool.ranking(most)
    best, fits, fails = Trial((-np.inf,)), 0, len(order) + 1
    count = min(len(order), 8)
    while fits < count < fails:
        model = train(pool.rams.tuples.take(order[:count]))
        used = estimate_cells(model.network(block_ram))
        if used <= cells:
            fits = count
            best = max(best, Trial(model.quality, model), key=lambda each: each.quality)
            count = min(count * cells // max(used, 1), fails - 1)
        else:
            fails, count = count, max(count * cells // used, fits + 1)
    return best
