"""The default family: 4-input tables that learn their own wires, within a budget of cells."""

import numpy as np

from ..errors import require
from ..examples import Examples
from ..network import Network
from ..rewiring.search import best_network
from .estimator import NetworkClassifier, NetworkEstimator, NetworkRegressor

DEFAULT_CELLS = 2000
MAX_CELLS = 20_000


class _Lut(NetworkEstimator):
    """Everything but the budget is chosen on held-out rows.

    `cells` is the most that the core may take, 2,000 by default. With `input_cells` that includes
    a cell for each input bit that is read, as a board's shell needs. `effort` scales the time.
    """

    def __init__(
        self,
        *,
        cells: int | None = None,
        input_cells: bool = False,
        effort: float = 1.0,
        random_state: int | None = 0,
    ) -> None:
        self.cells = cells
        self.input_cells = input_cells
        self.effort = effort
        self.random_state = random_state

    def _train(self, examples: Examples, rng: np.random.Generator) -> Network:
        cells = DEFAULT_CELLS if self.cells is None else self.cells
        require(1 <= cells <= MAX_CELLS, f"cells must be from 1 to {MAX_CELLS:,}, not {cells}")
        require(0 < self.effort <= 100, f"effort must be above 0 and at most 100, not {self.effort}")
        return best_network(examples, cells, self.input_cells, self.effort, rng)


class LutClassifier(_Lut, NetworkClassifier):
    """Classes, or several yes/no outputs, by the votes of small trees of tables."""


class LutRegressor(_Lut, NetworkRegressor):
    """Numbers, as weighted sums of the votes of small trees of tables."""
