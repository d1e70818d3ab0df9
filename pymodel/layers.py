"""Layers. Each reads earlier signals through its `wires`, and makes `outputs` one-bit signals.

`evaluate` is the specification. It takes `signals[wire, row]` and gives `bits[output, row]`.
`hdl/neurons.py` says the same as a circuit, and `bitsliced.py` says it faster. The two layers
that remember earlier rows, and whose outputs can be wider, are in `scanning.py`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lutwise.display import displayed
from lutwise.errors import require

from .arrays import Array, Ints, freeze
from .scanning import Pools, Window
from .signals import Signals
from .weights import Weighted

CELL_WIRES = 4  # inputs of an iCE40 logic cell
MAX_TUPLE = 64
MAX_ADDRESS_BITS = 16


@displayed("neurons")
@dataclass(frozen=True, eq=False)
class Encoder:
    """Comparisons: output `k` is `signal[wires[k]] > cuts[k]`.

    Several cuts of one feature make a thermometer code.
    """

    letter: ClassVar[str] = "c"

    wires: Ints
    cuts: Ints

    def __post_init__(self) -> None:
        freeze(self, "wires", "comparisons")
        freeze(self, "cuts", len(self.wires))
        require((self.cuts >= 0).all(), "Encoder cuts must not be negative")

    @property
    def neurons(self) -> int:
        return len(self.wires)

    outputs = neurons

    def evaluate(self, signals: Signals) -> Array:
        return signals[self.wires] > self.cuts[:, None]


@displayed("neurons", "address_bits")
@dataclass(frozen=True, eq=False)
class Lookup:
    """RAM neurons: the one-bit signals `wires[k]` address `tables[k]`, first wire lowest.

    This is the n-tuple method (Bledsoe and Browning, 1959).

    Args:
        wires: shaped `(neurons, tuple size)`.
        tables: 0 and 1, shaped `(neurons, entries, width)`, or `(neurons, entries)` for a width
            of one. Bit `b` of neuron `k` is output `k * width + b`.
        hashes: if given, the address is the XOR of `hashes[k, j]` over the wires `j` that are 1,
            so that a wide tuple can address a small table (H3 hashing: Carter and Wegman, 1979).
        block_ram: whether the tables go to block RAM, and not to logic cells.
    """

    letter: ClassVar[str] = "t"

    wires: Ints
    tables: Array
    hashes: Ints | None = None
    block_ram: bool = False

    def __post_init__(self) -> None:
        freeze(self, "wires", "neurons", "wires")
        neurons, wires = self.wires.shape
        require(1 <= wires <= MAX_TUPLE, f"a tuple has 1 to {MAX_TUPLE} wires, not {wires}")
        entries = 1 << wires if self.hashes is None else "entries"
        width = ("width",) if _depth(self.tables) == 3 else ()
        freeze(self, "tables", neurons, entries, *width, dtype=np.bool_)
        object.__setattr__(self, "tables", np.atleast_3d(self.tables))
        entries = self.tables.shape[1]
        require(
            entries.bit_count() == 1 and 2 <= entries <= 1 << MAX_ADDRESS_BITS,
            f"a table has a power of two entries from 2 to 2**{MAX_ADDRESS_BITS}, not {entries}",
        )
        require(self.tables.shape[2], "Lookup tables must be at least one bit wide")
        require(isinstance(self.block_ram, bool), "Lookup block_ram must be true or false")
        if self.hashes is not None:
            freeze(self, "hashes", neurons, wires)
            inside = (self.hashes >= 0) & (self.hashes < entries)
            require(inside.all(), f"Lookup hashes must be addresses from 0 to {entries - 1}")

    @property
    def neurons(self) -> int:
        return len(self.tables)

    @property
    def outputs(self) -> int:
        return self.neurons * int(self.tables.shape[2])

    @property
    def address_bits(self) -> int:
        return int(self.tables.shape[1]).bit_length() - 1

    @property
    def address_terms(self) -> Ints:
        """`[neuron, wire]`: what a wire that is 1 XORs into the address. Unhashed: 1, 2, 4..."""
        plain = np.broadcast_to(1 << np.arange(self.wires.shape[1]), self.wires.shape)
        return plain if self.hashes is None else self.hashes

    @property
    def address_masks(self) -> Ints:
        """`[neuron, address bit, wire]`: whether the wire is XORed into that bit of the address."""
        return self.address_terms[:, None, :] >> np.arange(self.address_bits)[:, None] & 1

    def addresses(self, signals: Signals) -> Ints:
        """The entry that each neuron reads, shaped `(neurons, rows)`."""
        addresses: Ints = np.bitwise_xor.reduce(
            signals[self.wires] * self.address_terms[:, :, None], axis=1
        )
        return addresses

    def entries(self, addresses: Ints) -> Array:
        """What the tables hold at those addresses, shaped `(outputs, rows)`."""
        entries = self.tables[np.arange(self.neurons)[:, None], addresses]  # [neuron, row, bit]
        return entries.transpose(0, 2, 1).reshape(self.outputs, addresses.shape[1])

    def evaluate(self, signals: Signals) -> Array:
        return self.entries(self.addresses(signals))


@displayed("neurons")
@dataclass(frozen=True, eq=False)
class Threshold(Weighted):
    """Threshold neurons: output `k` is `weights[k] @ signal[wires] > thresholds[k]`.

    These are the neurons of McCulloch and Pitts (1943), with whole numbers as weights. With
    `drops`, wire `j` loses its `drops[j]` lowest bits first.
    """

    letter: ClassVar[str] = "n"

    thresholds: Ints

    def __post_init__(self) -> None:
        self._freeze_weights("neurons")
        freeze(self, "thresholds", len(self.weights))

    @property
    def neurons(self) -> int:
        return len(self.weights)

    outputs = neurons

    def evaluate(self, signals: Signals) -> Array:
        return self.sums(signals) > self.thresholds[:, None]


Layer = Encoder | Lookup | Threshold | Window | Pools


def is_in_block_ram(layer: Layer) -> bool:
    return isinstance(layer, Lookup) and layer.block_ram


def lags_of(features: int, layers: Sequence[Layer]) -> Ints:
    """How many earlier samples each signal depends on, among features and layers before pools."""
    lags = np.zeros(features, np.int64)
    for layer in layers:
        read = lags[layer.wires]
        match layer:
            case Lookup():
                read = read.max(axis=1).repeat(layer.tables.shape[2])
            case Threshold():
                read = ((layer.weights != 0) * read).max(axis=1, initial=0)
            case Window():
                read = read + layer.delays
        lags = np.append(lags, read)
    return lags


def _depth(nested: object) -> int:
    """Dimensions of an array or of nested lists, even ragged ones."""
    if isinstance(nested, list | tuple):
        return 1 + (_depth(nested[0]) if nested else 0)
    return int(getattr(nested, "ndim", 0))
