"""What each entry holds: a number for each column, such as a count for each class."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from lutwise.jit import kernel
from lutwise.pymodel.arrays import Array, Ints

from .buffers import grown


class Increments(NamedTuple):
    """What rows add to each entry that they address: `amounts[row, k]` in `columns[row, k]`.

    A row's first amount is its weight.
    """

    columns: Ints
    amounts: Array

    @property
    def weights(self) -> Array:
        return self.amounts[:, 0]

    def take(self, rows: Array | slice) -> Increments:
        return Increments(self.columns[rows], self.amounts[rows])


class Contents:
    """Entry `k` holds `vectors[vector_of[k]]`.

    Most wide addresses are seen only once, so they share their vectors: the first is all zeros,
    and one for each column follows, with a single 1. An entry gets its own when it needs more.
    """

    def __init__(self, columns: int, dtype: type) -> None:
        self.vectors: Array = np.eye(1 + columns, columns, -1, dtype)
        self.vector_of = np.zeros(1, np.uint32)
        self.used, self.entries = len(self.vectors), 1

    def read(self, entries: Ints) -> Array:
        """Their vectors, shaped `(*entries.shape, columns)`."""
        values = np.empty((*entries.shape, self.vectors.shape[1]), self.vectors.dtype)
        _read(
            self.vectors,
            self.vector_of,
            entries.ravel(),
            values.reshape(entries.size, values.shape[-1]),
        )
        return values

    def reserve_entries(self, entries: int, increments: int) -> None:
        """For so many entries in all, and so many more increments."""
        self.vector_of = grown(self.vector_of, self.entries, entries - self.entries)
        self.vectors, self.entries = grown(self.vectors, self.used, increments), entries

    def add(self, entries: Ints, increments: Increments, sign: int = 1) -> None:
        """Add each row's increments to its `entries[table, row]`, or take them away."""
        self.reserve_entries(self.entries, entries.size)
        self.used = _add(self.vectors, self.vector_of, self.used, entries, *increments, sign)

    def widen(self, count: float, amounts: DTypeLike = np.int8) -> None:
        """Widen the counters if they could not hold this count, or amounts of this type."""
        needed = np.int16 if count <= np.iinfo(np.int16).max else np.int32
        dtype = np.result_type(self.vectors.dtype, amounts, needed)
        if dtype != self.vectors.dtype:
            self.vectors = self.vectors[: self.used].astype(dtype)

    def move_columns(self, places: Ints, columns: int) -> None:
        """Make way for more columns: column `k` moves to `places[k]`."""
        own = self.vectors[1 + len(places) : self.used]
        moved = np.r_[0, 1 + places, 1 + columns + np.arange(len(own))].astype(np.uint32)
        self.used = 1 + columns + len(own)
        self.vectors = np.eye(self.used, columns, -1, own.dtype)
        self.vectors[1 + columns :, places] = own
        self.vector_of = moved[self.vector_of[: self.entries]]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {
            "vectors": self.vectors[: self.used],
            "vector_of": self.vector_of[: self.entries],
        }


@kernel
def add_one(
    vectors: Array, vector_of: Array, used: int, entry: int, column: Any, amount: Any
) -> int:
    """Add to one column of one entry. Returns the count of vectors used."""
    if vector_of[entry] > vectors.shape[1]:
        vectors[vector_of[entry], column] += amount
        return used
    if not vector_of[entry] and amount == 1:
        vector_of[entry] = 1 + column
        return used
    if vector_of[entry]:
        vectors[used, vector_of[entry] - 1] = 1
    vectors[used, column] += amount
    vector_of[entry] = used
    return used + 1


@kernel
def _add(
    vectors: Array,
    vector_of: Array,
    used: int,
    entries: Array,
    columns: Array,
    amounts: Array,
    sign: int,
) -> int:
    for k in range(columns.shape[1]):
        for table in range(len(entries)):
            for row in range(entries.shape[1]):
                entry, column = entries[table, row], np.uint32(columns[row, k])
                used = add_one(vectors, vector_of, used, entry, column, sign * amounts[row, k])
    return used


@kernel
def _read(vectors: Array, vector_of: Array, entries: Array, values: Array) -> None:
    for k in range(len(entries)):
        for column in range(vectors.shape[1]):
            values[k, column] = vectors[vector_of[entries[k]], column]
