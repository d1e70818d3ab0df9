"""The default family: 4-input tables that learn their own wires, within a budget of cells."""

import numpy as np

from ..cost import USUAL_CELLS, estimate_cells
from ..errors import require, within
from ..examples import Examples
from ..network import Network
from ..rewiring.descent import Descent
from ..rewiring.search import best_descent
from ..rewiring.truth import written_out
from .estimator import NetworkClassifier, NetworkEstimator, NetworkRegressor

MAX_CELLS = 20_000


class _Lut(NetworkEstimator):
    """Everything but the budget is chosen on held-out rows.

    Settings:
        cells: the most that the core may take. Left out, it is 2,000, at half the effort.
        input_cells: whether to count a cell for each input bit that is read, as a board must.
        effort: scales the time. At 0 there are no trials and no made-up rows.
        warm_start: whether fitting the same examples to fewer cells only trims the last network.
    """

    _descent: Descent | None = None

    def __init__(
        self,
        *,
        cells: int | None = None,
        input_cells: bool = False,
        effort: float = 1.0,
        warm_start: bool = False,
        random_state: int | None = 0,
    ) -> None:
        self.cells = cells
        self.input_cells = input_cells
        self.effort = effort
        self.warm_start = warm_start
        self.random_state = random_state

    def _train(self, examples: Examples, rng: np.random.Generator) -> Network:
        cells = USUAL_CELLS if self.cells is None else self.cells
        within("cells", cells, 1, MAX_CELLS)
        within("effort", self.effort, 0, 20, whole=False)
        last = self._descent
        if last and last.goal.examples is examples and cells < last.plan.cells:
            descent = last.trim(cells)
        else:
            effort = self.effort / (2 if self.cells is None else 1)
            descent = best_descent(examples, cells, self.input_cells, effort, rng)
        self._descent = descent if self.warm_start else None
        spent = descent.cells()
        require(
            spent <= cells,
            f"the smallest lut network takes {spent} logic cells, and the budget is "
            f"{cells}; allow more cells",
        )
        learned, exact = descent.network(), written_out(examples)
        if not exact or estimate_cells(exact) + self.input_cells * len(examples.features) > cells:
            return learned
        return max(learned, exact, key=lambda each: (examples.score(each), -estimate_cells(each)))


class LutClassifier(_Lut, NetworkClassifier):
    """Classes, or several yes/no outputs, by the votes of small trees of tables."""


class LutRegressor(_Lut, NetworkRegressor):
    """Numbers, as weighted sums of the votes of small trees of tables."""
