"""Neurons of four inputs that learn their own wires, within a budget of cells.

They are any table in the default family, `lut`, and threshold neurons in `sparse`.
"""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from lutwise.errors import require, within
from lutwise.pymodel.data.dataset import ClassWeight, Dataset
from lutwise.pymodel.metrics.rows import accuracy
from lutwise.pymodel.netlist.cost import USUAL_CELLS, estimate_cells
from lutwise.pymodel.netlist.ice40 import BRAM_WORD_BITS
from lutwise.pymodel.network import Network
from lutwise.pymodel.reading.arrays import Scan
from lutwise.pymodel.trainers.base import NetworkClassifier, NetworkEstimator, NetworkRegressor
from lutwise.pymodel.trainers.calibration import Fold, calibrated

from .descent import Descent
from .hyperparameters import Hyperparameters
from .scan.descent import ScanningDescent
from .scan.search import best_scanning_descent
from .search import best_descent
from .truth_table import tabulated

_MOST_CELLS, _MOST_BRAMS = 20_000, 1000
_Run = tuple[Descent | ScanningDescent, Sequence[Fold]]


class _Rewiring(NetworkEstimator):
    _threshold_only: ClassVar[bool] = False
    _last: _Run | None = None

    def __init__(
        self,
        *,
        cells: int | None = None,
        input_cells: bool = False,
        brams: int = 0,
        effort: float = 1.0,
        scan: Scan = None,
        warm_start: bool = False,
        random_state: int | None = 0,
    ) -> None:
        self.cells = cells
        self.input_cells = input_cells
        self.brams = brams
        self.effort = effort
        self.scan = scan
        self.warm_start = warm_start
        self.random_state = random_state

    def _train(self, dataset: Dataset, rng: np.random.Generator) -> Network:
        cells = USUAL_CELLS if self.cells is None else self.cells
        within("cells", cells, 1, _MOST_CELLS)
        within("effort", self.effort, 0, 20, whole=False)
        within("brams", self.brams, 0, _MOST_BRAMS)
        ram_bits = 0 if dataset.frame else BRAM_WORD_BITS * self.brams  # a window needs them more
        search = best_scanning_descent if dataset.frame else best_descent
        descent, folds = self._trimmable(dataset, cells) or search(
            dataset,
            Hyperparameters(cells, self.input_cells, self._threshold_only, ram_bits),
            self.effort / (2 if self.cells is None else 1),
            rng,
        )
        self._last = (descent, folds) if self.warm_start else None
        spent = descent.trim(cells)
        require(
            spent <= cells,
            f"the smallest network takes {spent} logic cells, and the budget is {cells}; "
            "allow more cells",
        )
        network, exact = descent.network(), None if self._threshold_only else tabulated(dataset)
        if exact and estimate_cells(exact) + self.input_cells * len(dataset.features) <= cells:
            return max(network, exact, key=lambda n: (accuracy(n, dataset), -estimate_cells(n)))
        return calibrated(network, dataset, folds)

    def _trimmable(self, dataset: Dataset, cells: int) -> _Run | None:
        last = self._last
        is_same = last and last[0].objective.dataset is dataset
        return last if last and is_same and cells < last[0].settings.cells else None


class _RewiringClassifier(_Rewiring, NetworkClassifier):
    def __init__(
        self,
        *,
        cells: int | None = None,
        input_cells: bool = False,
        brams: int = 0,
        effort: float = 1.0,
        scan: Scan = None,
        warm_start: bool = False,
        class_weight: ClassWeight = None,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(
            cells=cells,
            input_cells=input_cells,
            brams=brams,
            effort=effort,
            scan=scan,
            warm_start=warm_start,
            random_state=random_state,
        )
        self.class_weight = class_weight


class LutClassifier(_RewiringClassifier):
    """Classes, or several yes/no outputs, by the votes of small trees of 4-input tables.

    Wires and tables are learned by coordinate descent, with a price on each logic cell. The
    augmentation, shape and size are chosen on held-out training rows.

    Settings:
        cells: the most logic cells that the core may take. By default 2,000, at half the effort.
        input_cells: whether each input bit that is read counts as a cell, as it does on a board.
        brams: with `input_cells`, the block RAMs that each hold 16 of those bits for nothing.
        effort: scales the training time. At 0 there is no search and no augmentation.
        scan: "series", "windows" or "pictures" trains a scanning network, on one in each row.
        warm_start: whether fitting the same dataset to fewer cells only trims the last network.
        class_weight: "balanced", or a dict of how much each class counts.
        random_state: the seed. It gives the same network on any number of cores.
    """


class LutRegressor(_Rewiring, NetworkRegressor):
    """Numbers, as weighted sums of the votes of small trees of 4-input tables.

    Wires and tables are learned by coordinate descent, with a price on each logic cell. The
    augmentation, shape and size are chosen on held-out training rows.

    Settings:
        cells: the most logic cells that the core may take. By default 2,000, at half the effort.
        input_cells: whether each input bit that is read counts as a cell, as it does on a board.
        brams: with `input_cells`, the block RAMs that each hold 16 of those bits for nothing.
        effort: scales the training time. At 0 there is no search and no augmentation.
        scan: "series", "windows" or "pictures" trains a scanning network, on one in each row.
        warm_start: whether fitting the same dataset to fewer cells only trims the last network.
        random_state: the seed. It gives the same network on any number of cores.
    """


class SparseClassifier(_RewiringClassifier):
    """As `LutClassifier`, and by the same search, but each neuron is a threshold of four inputs.

    Settings:
        cells: the most logic cells that the core may take. By default 2,000, at half the effort.
        input_cells: whether each input bit that is read counts as a cell, as it does on a board.
        brams: with `input_cells`, the block RAMs that each hold 16 of those bits for nothing.
        effort: scales the training time. At 0 there is no search and no augmentation.
        scan: "series", "windows" or "pictures" trains a scanning network, on one in each row.
        warm_start: whether fitting the same dataset to fewer cells only trims the last network.
        class_weight: "balanced", or a dict of how much each class counts.
        random_state: the seed. It gives the same network on any number of cores.
    """

    _threshold_only = True


class SparseRegressor(_Rewiring, NetworkRegressor):
    """As `LutRegressor`, and by the same search, but each neuron is a threshold of four inputs.

    Settings:
        cells: the most logic cells that the core may take. By default 2,000, at half the effort.
        input_cells: whether each input bit that is read counts as a cell, as it does on a board.
        brams: with `input_cells`, the block RAMs that each hold 16 of those bits for nothing.
        effort: scales the training time. At 0 there is no search and no augmentation.
        scan: "series", "windows" or "pictures" trains a scanning network, on one in each row.
        warm_start: whether fitting the same dataset to fewer cells only trims the last network.
        random_state: the seed. It gives the same network on any number of cores.
    """

    _threshold_only = True
