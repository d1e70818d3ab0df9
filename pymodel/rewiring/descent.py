"""One training run: sweeps, with the price of a cell steered so that the network fills its budget."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..cost import estimate_cells
from ..network import Network
from .batch import LOGISTIC, SOFTMAX, Pool, draw
from .cuts import Cuts
from .goal import Goal
from .graph import COUNTING_CELLS, Graph
from .moves import Effort, sweep


@dataclass(frozen=True)
class Plan:
    cells: int
    input_cells: bool = False
    voting: float = 0.45  # the share of the cells that go to voters and to counting their votes
    depth: int = 2  # tiers of tables below the voters
    sharpness: float = 2.2
    least_price: float = 0.0
    sweeps: int = 60
    rows: int = 16000  # for each output in the last sweep
    first: float = 0.125
    over: float = 0.0
    growth: float = 0.5
    restarts: float = 0.05
    discount: float = 1.0
    rounds: int = 2
    far: float = 0.0
    robust: float = 0.0
    sample: float = 0.25
    look: float = 0.4
    mixed: bool = False
    verbose: object = None


def descend(
    goal: Goal, cuts: Cuts, pool: Pool, plan: Plan, rng: np.random.Generator, advance: Callable[[float], None]
) -> tuple[Network, Graph, float]:
    voters = max(1, round(plan.voting * plan.cells / goal.outputs / (1 + COUNTING_CELLS)))
    voters -= goal.loss == LOGISTIC and voters % 2 == 0
    weights, step = goal.votes(voters, plan.sharpness)
    spare = max(8, plan.cells * (1 - plan.voting))
    graph = Graph.empty(len(cuts), [int(spare * (1.05 + plan.over) / max(1, plan.depth) ** 0.7)] * plan.depth, weights)
    places = np.zeros((2, graph.tiers[-1]), np.float32)
    if goal.examples.image:
        places[:, : len(cuts)] = np.divmod(cuts.features, goal.examples.image[1])
    order = graph.tiers[-2] + np.arange(weights.size).reshape(weights.shape)

    if goal.loss != SOFTMAX:
        graph.tables[order[:, 1::2]] = 0xFFFF  # start at even odds, or in the middle of the range

    def spent() -> float:
        used = graph.readers[: len(cuts)] > 0
        graph.cells[: len(cuts)], comparing = cuts.cells(used, plan.input_cells)
        return comparing + np.count_nonzero(graph.readers[graph.tiers[1] : graph.tiers[-2]])

    def measured() -> float:
        used = graph.readers[: len(cuts)] > 0
        inputs = cuts.cells(used, plan.input_cells)[1] - cuts.cells(used, False)[1]
        return estimate_cells(goal.network(graph, cuts, step)) + inputs

    fixed = plan.cells * plan.voting
    price, lesson = 0.3 / plan.cells, 0.1
    for number in range(plan.sweeps + 40):
        time = min(1, number / (plan.sweeps - 1))
        if number % 8 == 2 or number >= plan.sweeps - 2:
            cells = measured()
            fixed = cells - spent()
            if number >= plan.sweeps and cells <= plan.cells:
                break
        allowed = max(1, plan.cells - fixed) * (1 + plan.over * max(0, 1 - time / 0.75))
        graph.room[0] = allowed - spent() - max(0, number - plan.sweeps)
        price *= np.exp(np.clip((0.01 - graph.room[0] / allowed) * 10, -0.25, 0.25))
        price = max(price * (1.3 if number >= plan.sweeps else 1), plan.least_price)
        rows = plan.rows * plan.first ** (1 - time)
        batch, lesson = draw(graph, pool, step, rows, int(rows * plan.look / lesson), rng, plan.robust)
        effort = Effort(price, int(rows * plan.sample), float(plan.growth), float(plan.restarts), float(plan.discount), plan.rounds, float(plan.far * price), places)
        sweep(graph, batch, effort, rng.permutation(order.ravel()) if plan.mixed else rng.permuted(order, axis=1)[rng.permutation(len(order))].ravel(), rng)
        advance(1 / plan.sweeps if number < plan.sweeps else 0)
        if plan.verbose:
            plan.verbose(number, graph, step, price, lesson, batch)
    return goal.network(graph, cuts, step), graph, step
