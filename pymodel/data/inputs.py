"""The features that suit some columns, and their codes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lutwise.errors import require, within
from lutwise.progress import log
from lutwise.pymodel.arrays import Array, Floats
from lutwise.pymodel.coding import is_dataframe
from lutwise.pymodel.column import Column
from lutwise.pymodel.features import MAX_BITS, REAL_BITS, Feature, quantise
from lutwise.pymodel.names import listed, quote
from lutwise.pymodel.network import MAX_FEATURES

from .kinds import MAX_CATEGORIES, counter_kind, holds_numbers, without_affixes
from .labels import categorise, reject_garbled
from .sources import read_table
from .table import Table


@dataclass(frozen=True)
class Stated:
    """What the user said of a column. `linear` forbids knots."""

    is_numeric: bool | None = None
    span: tuple[float, float] | None = None
    bits: int | None = None
    linear: bool = False


def read_inputs(X: Any, linear: bool = False) -> dict[str, Any]:
    """The `features`, `codes` and `image` of a dataset, for all of a frame, an array or images."""
    if not is_dataframe(X):
        return _array_inputs(np.asarray(X), linear)
    table = read_table(X)
    for name, column in zip(table.names, table.columns, strict=True):
        if len(table.names) > 1 and counter_kind(name, column):
            log.warning("Column %s may be a time or a row number. If so, drop it.", quote(name))
    inputs = {k: settled(table, k, Stated(linear=linear)) for k in range(len(table.names))}
    return table_inputs(table, inputs, None)[1]


def settled(table: Table, k: int, stated: Stated) -> Stated:
    """`stated`, with `is_numeric` filled in. If so, the table's column is stripped of its units."""
    bare = without_affixes(table.columns[k])
    is_numeric = holds_numbers(bare) if stated.is_numeric is None else stated.is_numeric
    table.columns[k] = bare if is_numeric else table.columns[k]
    return replace(stated, is_numeric=is_numeric)


def table_inputs(
    table: Table, inputs: dict[int, Stated], skip_bad_rows: bool | None
) -> tuple[Table, dict[str, Any]]:
    """The table without its bad rows, and a dataset's `features` and `codes` for these columns."""
    twins = [name for name, n in Counter(table.names[k] for k in inputs).items() if n > 1]
    require(not twins, f"{table.source} has several columns named {listed(twins)}; rename one")
    for k, stated in inputs.items():
        if stated.is_numeric:
            table.reject(table.columns[k].words, k, "is not a number")
        else:
            reject_garbled(table, k)
    table, features, codes = table.checked(skip_bad_rows), [], []
    for k, stated in inputs.items():
        name, column = table.names[k], table.columns[k]
        feature, values = (
            _numbers(name, column, stated) if stated.is_numeric else _categories(name, column)
        )
        features.append(feature)
        codes.append(quantise([feature], values[:, None]))
    return table, {"features": tuple(features), "codes": np.hstack(codes), "image": None}


def _categories(name: str, column: Column) -> tuple[Feature, Floats]:
    present = np.flatnonzero(~column.missing)
    categories, index = categorise(name, column.take(present))
    require(
        len(categories) <= MAX_CATEGORIES,
        f"column {quote(name)} has {len(categories):,} different texts, and the limit is "
        f"{MAX_CATEGORIES:,}; --ignore it",
    )
    values = np.full(len(column), np.nan)
    values[present] = index
    nullable, commonest = len(present) < len(column), int(np.bincount(index, minlength=1).argmax())
    bits, texts = max(1, (len(categories) - 1 + nullable).bit_length()), tuple(map(str, categories))
    return Feature(name, bits, categories=texts, nullable=nullable, default=commonest), values


def _numbers(name: str, column: Column, stated: Stated) -> tuple[Feature, Floats]:
    """The bits are a sensor's width if its readings are whole, and otherwise their resolution."""
    values, span, bits = column.numbers, stated.span, stated.bits
    if bits is not None:
        within(f"the bits of {quote(name)}", bits, 1, MAX_BITS)
        finite = values[np.isfinite(values)]
        if span is None and not (finite % 1).any():
            least = -(1 << bits - 1) if (finite < 0).any() else 0
            span = least, least + (1 << bits) - 1
            require(
                (finite.clip(*span) == finite).all(),
                f"column {quote(name)} has values beyond {span[0]} to {span[1]}, which is what "
                f"{bits} bits hold. Give more bits, or a --range at which to saturate.",
            )
    if span and ((values < span[0]) | (values > span[1])).any():
        log.warning("Column %s has values outside its range, which saturate.", quote(name))
    feature = Feature.covering(name, values, bits or REAL_BITS, span=span, linear=stated.linear)
    return replace(feature, affixes=column.affixes), values


def _array_inputs(x: Array, linear: bool) -> dict[str, Any]:
    values = x.reshape(len(x), -1)
    count, image = values.shape[1], x.shape[1:] if x.ndim == 3 else None
    require(count <= MAX_FEATURES, f"the limit is {MAX_FEATURES:,} features, not {count:,}")
    names = [f"x{k}" for k in range(count)]
    if values.dtype in (np.bool_, np.uint8):  # already codes, so there is nothing to sort or copy
        codes = values.view(np.uint8)
        bits = max(1, int(codes.max()).bit_length())
        features = _named_copies(Feature("", bits, span=(0, 2**bits - 1)), names)
        return {"features": features, "codes": codes, "image": image}
    if image:
        features = _named_copies(_pixel(values), names)
    else:
        columns = zip(names, values.T, strict=True)
        features = tuple(Feature.covering(name, column, linear=linear) for name, column in columns)
    return {"features": features, "codes": quantise(features, values), "image": image}


def _named_copies(feature: Feature, names: Sequence[str]) -> tuple[Feature, ...]:
    """As `replace` would give, without checking each again, which can outlast training a WiSARD."""
    copies = tuple(object.__new__(Feature) for _ in names)
    for copy, name in zip(copies, names, strict=True):
        vars(copy).update(vars(feature), name=name)
    return copies


def _pixel(values: Array) -> Feature:
    """One feature that suits every pixel, even a corner that is always dark."""
    least, most = values.min(), values.max()
    require(np.isfinite([least, most]).all(), "a pixel is missing or infinite; fill it in")
    is_whole = values.dtype.kind != "f" or (values == np.floor(values)).all()
    fraction = [] if is_whole else [values.flat[(values % 1).argmax()]]
    return Feature.covering("", np.array([least, most, *fraction]), 8, linear=True)
