"""The values on a network's signals for a batch of rows."""

import numpy as np

from .arrays import Array, Ints


class Signals:
    """Features first, then one-bit signals in the order that they are made.

    One-bit signals are packed eight rows to a byte, so logic costs one operation for many rows.
    """

    def __init__(self, codes: Ints, tops: Ints) -> None:
        self.rows, self._features = codes.shape
        self.tops = tops
        self._codes = codes
        self._planes = np.empty((len(tops), -(-self.rows // 8)), np.uint8)
        self._made = self._features
        digital = np.flatnonzero(tops[: self._features] == 1)
        self._planes[digital] = pack(self.values(digital))

    def append(self, planes: Array) -> None:
        self._planes[self._made : self._made + len(planes)] = planes
        self._made += len(planes)

    def planes(self, wires: Ints) -> Array:
        """Packed rows of one-bit signals, shaped `(*wires.shape, bytes)`."""
        return self._planes[wires]

    def values(self, wires: Ints) -> Ints:
        """Values of any signals, shaped `(len(wires), rows)`."""
        is_feature = wires < self._features
        if is_feature.all():
            return np.ascontiguousarray(self._codes.take(wires, axis=1).T)
        values: Ints = unpack(self._planes[wires], self.rows).astype(self._codes.dtype, copy=False)
        values[is_feature] = self.values(wires[is_feature])
        return values


def pack(bits: Array) -> Array:
    return np.packbits(bits, axis=-1, bitorder="little")


def as_ints(bits: Array) -> list[int]:
    """Each row of bits as one number, the first bit lowest."""
    return [int.from_bytes(row.tobytes(), "little") for row in pack(bits)]


def unpack(planes: Array, rows: int) -> Ints:
    return np.unpackbits(planes, axis=-1, count=rows, bitorder="little")
