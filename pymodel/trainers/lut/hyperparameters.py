"""The settings of one training run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Augmentation:
    """Rows perturbed by `strength`. They keep their targets, unless these `TEACHERS` label them.

    With `free_cuts`, a pool has only the comparisons that cost no cells.
    """

    strength: float = 0.0
    teachers: tuple[int, ...] = ()
    free_cuts: bool = False


@dataclass(frozen=True)
class Hyperparameters:
    cells: int
    input_cells: bool = False  # whether each input bit that is read takes one of those cells
    threshold_only: bool = False  # whether every table must be a threshold function
    ram_bits: int = 0  # input bits that block RAMs hold, and that take no cell
    augmentation: Augmentation = Augmentation()
    voter_share: float = 0.45  # of the cells, for voters and for counting their votes
    depth: int = 1  # layers of hidden tables before the voters
    inverse_temperature: float = 1.0  # higher fits the rows near a border; lower forgives noise
    robustness: float = 0.0  # the robust loss's exponent: confident mistakes count for less
    locality: float = 0.0  # in cells, the price of each pixel between a table's inputs
    sweeps: int = 30
    batch_rows: float = 4000  # for each output
