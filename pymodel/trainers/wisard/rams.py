"""RAMs: the store under every WiSARD. Learning adds to it and forgetting subtracts."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from lutwise.errors import require
from lutwise.jit import kernel
from lutwise.progress import progress
from lutwise.pymodel.arrays import Array, Floats, Ints
from lutwise.pymodel.data.dataset import STRETCHES
from lutwise.pymodel.tuples import Tuples

from .contents import Contents, Increments
from .index import Index

_BATCH_ADDRESSES = 1 << 14  # keeps a batch in the processor's cache
_LONG_JOB = 1 << 25  # addresses; watching a short one would slow it
SAMPLE_ROWS = 2000
_SAMPLE_VALUES = 1 << 25
_MAX_BLOCK_ROWS = 200
NEVER_LEARNED = "some rows were never learned with these labels and weights; none was forgotten"


class Sample(NamedTuple):
    """The rows of least priority: a priority sample (Duffield et al., 2007) of all those learned.

    Rows of one priority are a block of a log, and are held out together.
    """

    priorities: Array
    entries: Array
    columns: Array
    amounts: Array

    def take(self, rows: Array) -> Sample:
        return Sample(*(part[rows] for part in self))


class HeldOut(NamedTuple):
    """`values[ram, row, column]`: what each sampled row would read, had it never been learned.

    With their `weights`, whose mean is 1, the sampled rows stand for all.
    """

    values: Array
    increments: Increments
    weights: Floats


class Rams:
    """The `contents` of each address seen, and `totals[column]` over all rows.

    A `sample` of the rows learned is kept for tuning. Any row is held out exactly by undoing its
    increments (leave-one-out), so tuning needs no second model and costs no rows. `ordered` rows
    are a log, where neighbours are near copies, so they are held out in blocks.
    """

    def __init__(
        self, tuples: Tuples, columns: int, dtype: type, ordered: bool, rng: np.random.Generator
    ) -> None:
        self.tuples, self.ordered, self.rng = tuples, ordered, rng
        self.index = Index()
        self.contents = Contents(columns, dtype)
        self.totals: Array = np.zeros(columns)
        self.sample = Sample(*np.empty((4, 0)))

    def batches(self, rows: int) -> Iterator[slice]:
        tables = self.tuples.rams * self.tuples.copies
        size = 8 * max(4, _BATCH_ADDRESSES // (8 * tables))
        batches = (slice(start, start + size) for start in range(0, rows, size))
        return _watched(batches, rows / size) if rows * tables > _LONG_JOB else batches

    def find(self, codes: Ints) -> Ints:
        """The entry that each table reads, shaped `(tables, rows)`."""
        return self.index.find(self.tuples.addresses(codes))

    def read(self, entries: Ints) -> Array:
        """Contents shaped `(rams, rows, columns)`. A Bloom filter gives its smallest count."""
        values = self.contents.read(entries)
        if self.tuples.copies == 1:
            return values
        return np.asarray(
            values.reshape(self.tuples.rams, self.tuples.copies, *values.shape[1:]).min(axis=1)
        )

    def read_all(self) -> Array:
        """The contents of every entry, the empty one first."""
        return self.contents.read(np.arange(self.index.size, dtype=np.uint32))

    def learn(
        self, codes: Ints, increments: Increments, add: Callable[[Ints, Increments], None]
    ) -> None:
        """Have `add` put each batch of increments in its entries. It may change their columns."""
        greatest = self.totals.max() + self._totals(increments).max()
        self.contents.widen(greatest, increments.amounts.dtype)
        values = self.tuples.rams * self.tuples.copies * len(self.totals)
        most = min(SAMPLE_ROWS, max(200, _SAMPLE_VALUES // values))
        priorities, earlier = self._priorities(increments.weights), self.sample.priorities
        last = min(most, len(codes)) - 1
        limit = earlier[-1] if len(earlier) >= most else np.partition(priorities, last)[last]
        is_sampled, sampled_entries = priorities <= limit, []
        for rows in self.batches(len(codes)):
            entries = self.index.enter(self.tuples.addresses(codes[rows]))
            self.contents.reserve_entries(self.index.size, entries.size)
            add(entries, increments.take(rows))
            sampled_entries.append(entries.T[is_sampled[rows]])
        self.totals = self.totals + self._totals(increments)
        if is_sampled.any():
            sample = Sample(
                priorities[is_sampled],
                np.concatenate(sampled_entries),
                *increments.take(is_sampled),
            )
            if len(earlier):
                sample = Sample(*map(np.concatenate, zip(self.sample, sample, strict=True)))
            self.sample = sample.take(sample.priorities.argsort()[:most])

    def forget(self, codes: Ints, increments: Increments, counters: slice) -> None:
        """Undo increments. If any of the `counters` columns would go below 0, change nothing."""
        totals = self.totals - self._totals(increments)
        self.contents.widen(0, increments.amounts.dtype)
        require(totals[counters].min() >= 0, NEVER_LEARNED)
        batches = [
            (self.find(codes[rows]), increments.take(rows)) for rows in self.batches(len(codes))
        ]
        require(all(entries.all() for entries, _ in batches), NEVER_LEARNED)
        for entries, batch in batches:
            self.contents.add(entries, batch, -1)
        known = all(self.read(entries)[..., counters].min() >= 0 for entries, _ in batches)
        if not known:
            for entries, batch in batches:
                self.contents.add(entries, batch)
        require(known, NEVER_LEARNED)
        self.totals = totals
        gone = Counter(key for entries, batch in batches for key in _keys(entries.T, *batch))
        kept = np.ones(len(self.sample.priorities), bool)
        for row, key in enumerate(_keys(*self.sample[1:])):
            kept[row], gone[key] = gone[key] < 1, gone[key] - 1
        self.sample = self.sample.take(kept)

    def held_out(self) -> HeldOut:
        """The sample, which must not be empty, with each row's block left out of what it reads."""
        priorities, by_row, *rest = self.sample
        entries, increments = by_row.T, Increments(*rest)
        values = self.read(entries)
        starts = np.flatnonzero(np.diff(priorities, prepend=-1))
        if len(starts) == len(priorities):
            own = np.zeros(values.shape[1:], values.dtype)
            np.put_along_axis(own, *increments, axis=1)
            values -= own
        else:
            for rows in map(slice, starts, [*starts[1:], None], strict=False):
                block = np.ascontiguousarray(entries[:, rows])
                self.contents.add(block, increments.take(rows), -1)
                values[:, rows] = self.read(block)
                self.contents.add(block, increments.take(rows))
        weights = np.maximum(increments.weights, 0.0 if self.ordered else 1 / priorities[-1])
        weights = weights / weights.max()  # so that equal weights come out as exactly 1
        return HeldOut(values, increments, weights / weights.mean())

    def move_columns(self, places: Ints, columns: int) -> None:
        """Make way for more columns: column `k` moves to `places[k]`."""
        self.contents.move_columns(places, columns)
        self.totals = np.bincount(places, self.totals, columns)
        self.sample = self.sample._replace(columns=places[self.sample.columns.astype(int)])

    def dense(self, convert: Callable[[Array], Array]) -> Array:
        """Whole tables, `[table, address]`, of what `convert` makes of each entry's contents."""
        tuples, seen = self.tuples, slice(1, self.index.size)
        values = convert(self.read_all())
        tables = np.tile(values[0], (tuples.rams * tuples.copies, 1 << tuples.address_bits, 1))
        tables[self.index.tables[seen], self.index.addresses[seen]] = values[seen]
        return tables

    def ones(self) -> Array:
        """`[column, feature, level]`: the summed increments of the rows in which that bit was 1."""
        require(self.tuples.hashes is None, "hashed tables do not keep which bits were 1")
        mapping, index, contents = self.tuples.mapping, self.index, self.contents
        sums = np.zeros((self.tuples.cuts.size, len(self.totals)))
        vector_of = contents.vector_of[: index.size]
        _unmap(contents.vectors, vector_of, index.tables, index.addresses, mapping, sums)
        sums /= np.bincount(mapping.ravel(), minlength=len(sums)).clip(1)[:, None]
        return sums.T.reshape(-1, *self.tuples.cuts.shape)

    def _priorities(self, weights: Array) -> Floats:
        rows = len(weights)
        if not self.ordered:
            return np.asarray(self.rng.random(rows) / weights)
        block = min(max(1, rows // STRETCHES), _MAX_BLOCK_ROWS)
        return self.rng.random(-(-rows // block)).repeat(block)[:rows]

    def _totals(self, increments: Increments) -> Array:
        return np.bincount(increments.columns.ravel(), increments.amounts.ravel(), len(self.totals))


def _keys(*parts: Array) -> Iterator[bytes]:
    return (row.tobytes() for row in np.hstack(parts, dtype=np.float64))


def _watched(batches: Iterator[slice], count: float) -> Iterator[slice]:
    with progress("Going through the rows", count) as advance:
        for rows in batches:
            yield rows
            advance(1)


@kernel
def _unmap(
    vectors: Array, vector_of: Array, tables: Array, addresses: Array, mapping: Array, sums: Array
) -> None:
    for entry in range(len(vector_of)):
        for place in range(mapping.shape[1]):
            if addresses[entry] >> np.uint64(place) & np.uint64(1):
                for column in range(vectors.shape[1]):
                    sums[mapping[tables[entry], place], column] += vectors[vector_of[entry], column]
