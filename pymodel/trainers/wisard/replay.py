"""The replay buffer: the rows that a WiSARD has learned, so that it can learn them afresh.

Tables cannot be converted to other cuts or tuples. So when later rows are unlike those that the
features, cuts and tuples were chosen for, the only cure is to fit again.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from lutwise.errors import require
from lutwise.pymodel.arrays import Array, Floats
from lutwise.pymodel.coding import dataframe_values, is_dataframe, matched_columns
from lutwise.pymodel.data.dataset import Dataset
from lutwise.pymodel.data.inputs import read_inputs
from lutwise.pymodel.data.kinds import MAX_CATEGORIES
from lutwise.pymodel.features import Feature, quantise
from lutwise.pymodel.names import listed, positions, quote

from .rams import NEVER_LEARNED

MAX_BYTES = 64 << 20
_TOLERANCE = 0.02  # the share of the rows that the cuts may fail to suit
_MARGIN = 0.25  # of a feature's range; a value further outside it than this is out of range
_COMPARED_ROWS = 1000
_FILTER_COLUMNS = 100  # which rule out most rows quickly, before whole rows are compared


class Rows(NamedTuple):
    """`values[row, feature]` are in the user's units. A category is its place, and a gap is NaN."""

    values: Array
    targets: Array
    weights: Floats

    @classmethod
    def of(cls, values: Array, batch: Dataset) -> Rows:
        weights = np.ones(len(batch)) if batch.weights is None else batch.weights
        return cls(values, batch.targets, weights)

    def take(self, rows: Array) -> Rows:
        return Rows(*(part[rows] for part in self))


def read_values(features: tuple[Feature, ...], X: Any) -> tuple[tuple[Feature, ...], Array]:
    """The features with any new categories of a frame appended, and the values of `Rows`."""
    if not is_dataframe(X):
        return features, X.reshape(len(X), -1)
    columns, extended = matched_columns(features, X), list(features)
    for k, (feature, column) in enumerate(zip(features, columns, strict=True)):
        if feature.categories:
            cells = column.take(np.flatnonzero(~column.missing)).factor()[0]
            places = positions(cells, feature.categories)
            new = [str(cell) for cell, place in zip(cells, places, strict=True) if place < 0]
            extended[k] = _categorical(feature, (*feature.categories, *new), feature.nullable)
    return tuple(extended), np.column_stack(dataframe_values(extended, columns))


class ReplayBuffer:
    """The rows that were learned, and whether to fit them again. `batches` is None if not kept.

    The model was fitted to the first `fitted_rows`. It `is_stale` once the later ones differ.
    Without the rows, `strays` counts each feature's values that were out of range.
    """

    def __init__(self, features: Sequence[Feature], rows: Rows | None = None) -> None:
        self.features = tuple(features)
        self.batches = None if rows is None else [rows]
        self.count = self.fitted_rows = self.checked_rows = 0 if rows is None else len(rows.values)
        self.is_stale = False
        self.strays = np.zeros(len(features), np.int64)

    @property
    def rows(self) -> Rows:
        assert self.batches is not None
        if len(self.batches) > 1:
            self.batches = [Rows(*map(np.concatenate, zip(*self.batches, strict=True)))]
        return self.batches[0]

    @property
    def is_full(self) -> bool:
        return (
            self.batches is not None and self.count * self.batches[-1].values[:1].nbytes > MAX_BYTES
        )

    def check(self, features: Sequence[Feature], values: Array, learned_rows: int) -> None:
        """Refuse new rows that the features do not suit, unless there are rows to fit again."""
        if self.batches is None:
            strays = self.strays + self._out_of_range(values)
            unsuited = strays > _TOLERANCE * (learned_rows + len(values))
            unsuited |= self._are_new(features, values)
            require(
                not unsuited.any(),
                f"these values of {listed(f.name for f in compress(features, unsuited))} are "
                "unlike any that this model was fitted on, and it has not kept its rows to fit "
                "again, so nothing was learned; fit it on rows that span every feature's range",
            )

    def add(self, features: Sequence[Feature], rows: Rows) -> None:
        strays = self._out_of_range(rows.values)
        if self.batches is None:
            self.strays += strays
            return
        self.is_stale |= bool(strays.any() or self._are_new(features, rows.values).any())
        self.features = tuple(features)
        self.batches.append(Rows(*map(np.array, rows)))  # the caller may reuse its arrays
        self.count += len(rows.values)
        if not self.is_stale and self.count > (1 + _TOLERANCE) * self.checked_rows:
            self.is_stale, self.checked_rows = self._has_drifted(), self.count

    def renumber_classes(self, places: Array) -> None:
        """New classes have come, so that class `k` is now `places[k]`."""
        if self.batches is not None:
            self.batches = [self.rows._replace(targets=places[self.rows.targets])]
            self.is_stale = True

    def find(self, rows: Rows) -> Array:
        """Which of the kept rows these are, each taken once. All must be there."""
        if self.batches is None:
            return np.zeros(0, bool)
        kept, candidates, needed = self.rows, np.arange(self.count), Counter(_keys(rows))
        for k in range(0, len(self.features), 1 + len(self.features) // _FILTER_COLUMNS):
            ours, theirs = map(np.nan_to_num, (kept.values[candidates, k], rows.values[:, k]))
            candidates = candidates[np.isin(ours, theirs)]
        found = np.zeros(self.count, bool)
        for row, key in zip(candidates, _keys(kept.take(candidates)), strict=True):
            found[row], needed[key] = needed[key] > 0, needed[key] - 1
        require(found.sum() == len(rows.values), NEVER_LEARNED)
        return found

    def remove(self, found: Array) -> None:
        if self.batches is not None:
            self.batches = [self.rows.take(~found)]
            self.fitted_rows -= int(found[: self.fitted_rows].sum())
            self.count = self.checked_rows = len(self.rows.values)

    def dataset(self, schema: Dataset) -> Dataset:
        """All the rows, with features that suit them."""
        values, targets, weights = self.rows
        covering = read_inputs(values.reshape(len(values), *schema.image or [-1]))["features"]
        features = tuple(
            _categorical(old, old.categories, bool(np.isnan(column).any()))
            if old.categories
            else replace(new, name=old.name, affixes=old.affixes)
            for old, new, column in zip(self.features, covering, values.T, strict=True)
        )
        codes, given = quantise(features, values), None if (weights == 1).all() else weights
        return replace(schema, features=features, codes=codes, targets=targets, weights=given)

    @cached_property
    def _limits(self) -> tuple[Floats, Floats, Array]:
        """The least and the greatest value that is in range, and whether a gap is."""
        low, high = np.transpose([f.span or f.value([0, f.highest]) for f in self.features])
        margin = _MARGIN * (high - low)
        return low - margin, high + margin, np.array([f.nullable for f in self.features])

    def _out_of_range(self, values: Array) -> Array:
        low, high, _ = self._limits
        return np.asarray((((values < low) | (values > high)) & np.isfinite(values)).sum(axis=0))

    def _are_new(self, features: Sequence[Feature], values: Array) -> Array:
        """Which features have a category, or a gap, with no code of its own."""
        gaps = np.isnan(values).any(axis=0) & ~self._limits[2]
        if features is self.features:
            return np.asarray(gaps)
        return np.asarray(gaps | [a != b for a, b in zip(features, self.features, strict=True)])

    def _has_drifted(self) -> bool:
        """Whether later rows have moved any column's distribution (Kolmogorov-Smirnov distance)."""
        if (share := 1 - self.fitted_rows / self.count) >= 0.5:
            return True
        before, after = (
            np.column_stack(self.rows.take(rows[:: 1 + len(rows) // _COMPARED_ROWS])[:2])
            for rows in np.split(np.arange(self.count), [self.fitted_rows])
        )
        octiles = np.sort(before, axis=0)[np.arange(9) * (len(before) - 1) // 8, None]
        distance = max(
            abs(below(before, octiles).mean(axis=1) - below(after, octiles).mean(axis=1)).max()
            for below in (np.less, np.less_equal)
        )
        return bool(share * distance > _TOLERANCE)


def _categorical(feature: Feature, categories: tuple[str, ...], nullable: bool) -> Feature:
    require(
        len(categories) <= MAX_CATEGORIES,
        f"column {quote(feature.name)} is past the limit of {MAX_CATEGORIES:,} texts; drop it",
    )
    bits = max(1, (len(categories) - 1 + nullable).bit_length())
    return replace(feature, bits=bits, categories=categories, nullable=nullable)


def _keys(rows: Rows) -> list[bytes]:
    table = np.column_stack(rows).astype(np.float64) + 0.0  # -0.0 becomes 0.0
    return [row.tobytes() for row in np.where(np.isnan(table), np.nan, table)]
