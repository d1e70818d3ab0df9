"""The settings of one training run. The defaults are for series."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lutwise.pymodel.arrays import Array
from lutwise.pymodel.trainers.augmentation.frames import Strengths
from lutwise.pymodel.trainers.lut.tables import ENTRIES, allowed_tables


@dataclass(frozen=True)
class Hyperparameters:
    cells: int
    strengths: Strengths  # of the augmentation
    input_cells: bool = False  # whether each input bit takes one of those cells
    threshold_only: bool = False  # whether every table must be a threshold function

    counting: bool = True  # whether pools count, or only say "anywhere"
    leaves: bool = False  # whether detectors are trees, or single tables
    span_shares: tuple[float, ...] = (0.3, 0.5, 1, 1)  # of each side, for a new detector
    step: float = 0.125  # what a weight of 1 adds to a logit or a level, for each count
    most_weight: int = 4

    ridge: float = 0.002  # the L2 penalty on the spread that each weight gives its output
    robustness: float = 0.0  # the robust loss's exponent: confident mistakes count for less
    thrift: float = 0.5  # a cell's price, as a share of what the median detector saves with one
    term_markup: float = 1.0  # on that price, for the head's cells
    locality: float = 0.0  # in cells, the price of a leaf that is as tall or as wide as the window

    proposals: int = 1  # taps that a table tries on each visit, from the histogram
    mutations: int = 2  # and by chance
    sweeps: int = 30
    voter_sweeps: int = 0  # if any, voters take the place of the linear head
    batch_rows: float = 3000
    pool_rows: float = 30_000

    def without_counting(self, outputs: int) -> Hyperparameters:
        """For trees that are pooled by "anywhere", and vote with weights of 1 and -1."""
        return replace(
            self,
            counting=False,
            leaves=True,
            span_shares=(0.22,),
            step=min(1.5, (113 * outputs / self.cells) ** 0.5),  # more votes, each worth less
            most_weight=1,
            ridge=0,
            robustness=0.3,
            thrift=0.3,
            term_markup=2.5,
            locality=3 * min(1, self.cells / 5000) ** 2,  # a full chip runs short of wires
            proposals=2,
            mutations=0,
        )

    @cached_property
    def allowed(self) -> Array:
        """For each table, whether it may be used."""
        allowed = np.full(1 << ENTRIES, not self.threshold_only)
        allowed[allowed_tables(self.threshold_only)] = True
        return allowed
