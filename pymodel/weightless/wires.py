"""The wiring that follows a WiSARD's tables in a network."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Ints
from ..features import Feature
from ..layers import Layer, Lookup


def last_outputs(features: Sequence[Feature], layers: Sequence[Layer]) -> Ints:
    """The signals that the last layer makes."""
    end = len(features) + sum(layer.outputs for layer in layers)
    return np.arange(end - layers[-1].outputs, end)


def place_values(numbers: int, bits: int) -> Ints:
    """Weights that read a table's entry as several numbers of so many bits, the first lowest."""
    return np.kron(np.eye(numbers, dtype=np.int64), 1 << np.arange(bits))


def all_agree(wires: Ints, copies: int, width: int) -> Lookup:
    """A Bloom filter answers when each of its `copies` tables does."""
    reads = wires.reshape(-1, copies, width).transpose(0, 2, 1).reshape(-1, copies)
    return Lookup(reads, np.tile(np.arange(1 << copies) == (1 << copies) - 1, (len(reads), 1)))
