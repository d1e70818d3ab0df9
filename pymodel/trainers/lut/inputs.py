"""What a graph needs to know of the bits that it reads: comparisons, or a scan's pools."""

from typing import Protocol

from lutwise.pymodel.arrays import Array, Ints
from lutwise.pymodel.layers import Layer


class Inputs(Protocol):
    """Bits on offer, of which the first is always 0. `used` marks those that are built."""

    @property
    def places(self) -> Array:
        """`[axis, input]`: where in a picture each looks."""

    def __len__(self) -> int: ...

    def columns(self, codes: Ints) -> Array:
        """Their values, packed as `[input, word of rows]`, in whole words both ways."""

    def cells(self, used: Array) -> int:
        """The cells that they take between them."""

    def own_cells(self, used: Array) -> Ints:
        """The cells that each needs, and no other that is `used` does."""

    def row_bits(self, used: Array) -> int:
        """How many bits of a row or a sample they read, which a board must store."""

    def own_row_bits(self, used: Array) -> Ints:
        """The bits that each reads, and no other that is `used` does."""

    def layers(self, used: Array, threshold_only: bool) -> list[Layer]:
        """The last layer's outputs are these bits, in order."""
