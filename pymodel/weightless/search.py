"""The search for the best WiSARD within a budget. Rows held out judge every choice."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ..cost import estimate_cells
from ..errors import InputError
from ..examples import Examples
from ..progress import progress
from .budget import LOGIC_ADDRESS_BITS, Budget, block_rams
from .model import Model
from .rams import SAMPLE_ROWS
from .tuples import Tuples

SIZES = (2, 3, 4, 5, 6, 8, 9, 10, 11)
HASHED_SIZES = (8, 12, 16, 20, 28, 40, 64)
LEVELS = (1, 2, 4, 8, 16, 32, 64)
_POOL_VALUES = 1 << 23  # held-out reads of the pool; bounds the time to rank it
_POOL = 600
_PRICED_RAMS = 12
_FEW_ROWS = 64  # so few are a truth table: every row must be right, and none can be spared
_STEPS = ((0, -1), (0, 1), (-1, 0), (1, 0))
_CELLS_A_VOTE = 1.5  # no vote is counted for less
_SHARING = 2  # many RAMs share comparisons and a head, so each can cost this much less than a few


class Trial(NamedTuple):
    """Tuples from best to worst, and how good about `rams` of them are."""

    quality: tuple[float, ...]
    ranked: Tuples
    rams: int
    block_ram: bool


def search(
    examples: Examples,
    budget: Budget,
    sizes: Sequence[int],
    levels: Sequence[int],
    draw: Callable[[int, int, int], Tuples],
    empty: Callable[[Tuples], Model],
) -> Model:
    """Climb through tuple sizes and thermometer levels. `draw(size, levels, rams)` is at random."""
    width = empty(draw(sizes[0], levels[0], 1)).width
    pool_size = int(np.clip(_POOL_VALUES // (width * min(len(examples), SAMPLE_ROWS)), 64, _POOL))
    pool_size = min(pool_size, 8 * len(examples))

    def train(tuples: Tuples) -> Model:
        return empty(tuples).learn(examples.codes, examples.targets)

    def cells_each(tuples: Tuples, block_ram: bool) -> float:
        """Pricing a whole network is slow, so only the winner gets its exact count."""
        few = tuples.take(slice(_PRICED_RAMS))
        return max(1, estimate_cells(train(few).network(block_ram))) / few.rams

    @cache
    def trial(size: int, level: int, block_ram: bool) -> Trial:
        drawn = draw(sizes[size], levels[level], pool_size).distinct()
        most = min(int(budget.cells / _CELLS_A_VOTE / width) + 1, pool_size // 2, len(examples))
        if block_ram:
            most = min(most, budget.brams // (drawn.copies * block_rams(drawn.address_bits, width)))
        if not most or (not block_ram and drawn.address_bits > LOGIC_ADDRESS_BITS):
            return Trial((-np.inf,), drawn, 0, block_ram)
        if most > 2 * _PRICED_RAMS:  # ranking is the slowest step, so skip RAMs that cannot fit
            most = min(most, int(_SHARING * budget.cells / cells_each(drawn, block_ram)) + 1)
        pool = empty(drawn)
        pool.write(examples.codes, examples.targets)
        ranked = drawn.take(pool.ranking(most))
        price = cells_each(ranked, block_ram)
        if not (count := min(ranked.rams, int(budget.cells / price))):
            return Trial((-price,), ranked, 1, block_ram)
        model = train(ranked.take(slice(count)))
        is_truth_table = len(examples) <= _FEW_ROWS
        recall = max(0.0, examples.score(model.network(block_ram))) if is_truth_table else 0.0
        return Trial((recall, *model.quality), ranked, count, block_ram)

    with progress("Choosing tuples"):
        trials, level = [trial(0, 0, False)], len(levels) // 2
        for block_ram in (False, True)[: 1 + bool(budget.brams)]:
            size, here = int(np.abs(np.array(sizes) - (8 if block_ram else 4)).argmin()), (-1, -1)
            while here != (size, level):
                here = size, level
                steps = [here, *((size + s, level + k) for s, k in _STEPS)]
                near = [
                    (s, k) for s, k in steps if s in range(len(sizes)) and k in range(len(levels))
                ]
                trials += [trial(*step, block_ram) for step in near]
                size, level = max(near, key=lambda step: trial(*step, block_ram).quality)
        for each in sorted(trials, key=lambda each: each.quality, reverse=True):
            if model := _fill(each, budget.cells, train):
                return model
    smallest = draw(sizes[0], levels[0], 1)
    if smallest.address_bits > LOGIC_ADDRESS_BITS:
        raise InputError(budget.refusal(smallest.size, smallest.address_bits))
    least = estimate_cells(train(smallest).network(False))
    raise InputError(
        f"No WiSARD fits {budget}; allow about {least} cells or more. For use off a chip, give a "
        "tuple_size and no budget."
    )


def _fill(trial: Trial, cells: int, train: Callable[[Tuples], Model]) -> Model | None:
    """The model of as many of the trial's tuples as fit the cells."""
    best, fits, count, fails = None, 0, trial.rams, trial.ranked.rams + 1
    while fits < count < fails:
        model = train(trial.ranked.take(slice(count)))
        used = max(1, estimate_cells(model.network(trial.block_ram)))
        if used <= cells:
            best, fits, count = model, count, min(count * cells // used, fails - 1)
        else:
            fails, count = count, max(count * cells // used, fits + 1)
    return best
