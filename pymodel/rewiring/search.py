"""Choosing how to train."""

import numpy as np

from ..examples import Examples
from ..network import Network
from ..progress import progress
from .cuts import Cuts
from .descent import Plan, descend
from .goal import Goal
from .pools import pool_of, real, warping


def best_network(
    examples: Examples, cells: int, input_cells: bool, effort: float, rng: np.random.Generator
) -> Network:
    goal = Goal(examples)
    cuts = Cuts.suiting(examples, goal.wanted(examples), rng)
    if examples.image:
        pool = pool_of(goal, cuts, warping(goal, 0.6), 10 * len(examples), rng)
        plan = Plan(cells, input_cells, depth=1, sharpness=3, far=0.2, sweeps=40)
    else:
        pool = pool_of(goal, cuts, real(goal), len(examples), rng)
        cells = min(cells, max(100, len(examples)))
        plan = Plan(cells, input_cells, depth=1, sweeps=20, rows=3000, least_price=0.1 / len(examples))
    with progress("Training", 1) as advance:
        return descend(goal, cuts, pool, plan, rng, advance)[0]
