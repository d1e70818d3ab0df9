"""From data to a dataset: which columns to learn from, and which to learn."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from lutwise.errors import InputError, require
from lutwise.progress import log
from lutwise.pymodel.names import Columns, fold, option_items, quote

from .dataset import Dataset, Task
from .inputs import Stated, read_inputs, settled, table_inputs
from .kinds import counter_kind, hidden_number, holds_numbers, is_free_text, is_in_order
from .labels import FEW_CLASSES, check_labels, table_targets
from .sources import Data, is_arrays, read_arrays, read_table
from .table import Dialect, Table


def read_dataset(
    data: Data,
    label: Columns = None,
    features: Columns = None,
    ignore: Columns = None,
    regress: bool = False,
    ordered: bool = False,
    skip_bad_rows: bool = False,
    *,
    categorical: Columns = None,
    numeric: Columns = None,
    ranges: Mapping[str, tuple[float, float]] | None = None,
    bits: Mapping[str, int] | int | None = None,
    linear: bool = False,
    **dialect: Unpack[Dialect],
) -> Dataset:
    """The rows that teach `label` from the other columns. The settings are those of `train`."""
    x = None
    if is_arrays(data):
        require(
            label is features is ignore is None,
            "arrays have no named columns, so --label, --features and --ignore do not apply",
        )
        x, table = read_arrays(data, "train", labelled=True)
        assert table is not None
        if ranges or bits or numeric or {*option_items(categorical)} - {*table.names}:
            require(x.ndim == 2, "pictures keep their own range; state nothing about their columns")
            x, table = None, beside(x, table)
    else:
        named = [name for each in (label, features, ignore) for name in option_items(each)]
        table = read_table(data, named, dialect)
    asked, ignored = table.choose(features), table.choose(ignore)
    outputs = _outputs(table, label, {*asked, *ignored}, regress)
    stated = _stated(table, categorical, numeric, ranges or {}, bits)
    task: Task = "levels" if regress else "bits" if len(outputs) > 1 else "vote"
    is_categorical = stated[outputs[0]].is_numeric is False
    check_labels(table, outputs, task, is_categorical)
    if x is None:
        columns = [k for k in asked or range(len(stated)) if k not in ignored + outputs]
        offered = {k: replace(stated[k], linear=linear) for k in columns}
        inputs = _inputs(table, offered, bool(asked))
        ordered = ordered or table.is_timed or _tells_order(table, {*inputs, *outputs})
        table, fields = table_inputs(table, inputs, skip_bad_rows)
    else:
        table = table.checked(skip_bad_rows)
        fields = read_inputs(x if len(table) == len(x) else x[table.lines])
    return Dataset(**fields, **table_targets(table, outputs, task, is_categorical), ordered=ordered)


def beside(x: Any, labels: Table) -> Table:
    """An array's columns and its labels as one table, so that options can name them."""
    y = dict(zip(labels.names, (column.cells for column in labels.columns), strict=True))
    table = read_table(({f"x{k}": column for k, column in enumerate(x.T)}, y))
    return replace(table, sources=labels.sources)


def _stated(
    table: Table,
    categorical: Columns,
    numeric: Columns,
    ranges: Mapping[str, tuple[float, float]],
    bits: Mapping[str, int] | int | None,
) -> list[Stated]:
    kinds = dict.fromkeys(table.choose(numeric), True)
    kinds |= dict.fromkeys(table.choose(categorical), False)
    bits = bits if isinstance(bits, Mapping) else {} if bits is None else {"*": bits}
    widths = {k: width for name, width in bits.items() for k in table.choose(name)}
    spans: dict[int, tuple[float, float]] = {}
    for name, span in ranges.items():
        is_pair = np.shape(span) == (2,) and np.asarray(span).dtype.kind in "iuf"
        require(
            is_pair and -1e100 < span[0] < span[1] < 1e100,
            f"the range of {quote(name)} must be two numbers, the least first, not {span!r}",
        )
        spans |= dict.fromkeys(table.choose(name), (float(span[0]), float(span[1])))
    return [Stated(kinds.get(k), spans.get(k), widths.get(k)) for k in range(len(table.names))]


def _outputs(table: Table, label: Columns, taken: set[int], regress: bool) -> list[int]:
    """The columns that the user named, or else one called "label", or else the last."""
    if table.labels:
        require(label is None, "the labels were given as y, so `label` does not apply")
        return table.labels
    names = [fold(name) for name in table.names]
    if option_items(label) == ["file"] and "file" not in names and table.file_classes:
        return [table.add_file_classes()]
    free = [k for k in range(len(names)) if k not in taken]
    if outputs := table.choose(label) or [k for k in free if names[k] == "label"][-1:]:
        return outputs
    if len({*table.file_classes}) > 1 and not regress:
        last = table.columns[free[-1] if free else -1]
        values = np.unique(last.numbers)
        is_quantity = (values % 1 > 0).any() or len(values) > min(FEW_CLASSES, len(table) / 5)
        if not free or (holds_numbers(last) and is_quantity):
            stems = {re.sub(r"\d", "", name) for name in table.file_classes}
            require(
                len(stems) == len({*table.file_classes}),
                f"{table.source}: no column holds classes, and the files' names look numbered. To "
                "learn the last column, pass --regress; to learn the names, --label file; or give "
                "each class a subfolder.",
            )
            log.warning("No column holds classes, so each file's name is its class.")
            return [table.add_file_classes()]
        if holds_numbers(last):
            log.warning("The label is the last column. For each file's name, pass --label file.")
    require(
        len(names) > 1,
        f"{table.source} has one column, and training needs features and a label. "
        "Separate the columns with commas, semicolons or tabs, or name the --separator.",
    )
    require(free, "no column is left to be the label; name it with --label")
    if not table.has_header and free[-1] == len(names) - 1:
        table.names[-1] = "label"
    return free[-1:]


def _inputs(table: Table, offered: dict[int, Stated], are_asked_for: bool) -> dict[int, Stated]:
    """The columns worth learning from, with a notice for each that is not, or is in doubt."""
    inputs = {}
    for k, stated in offered.items():
        inputs[k] = settled(table, k, stated)
        name, column, is_numeric = quote(table.names[k]), table.columns[k], inputs[k].is_numeric
        if stated.is_numeric is None and not is_numeric and (cell := hidden_number(column)):
            raise InputError(
                f"{table.source}, column {name} has values such as {quote(cell)}. Write one plain "
                "number in each cell, with no units or the same in all, or name the --separator. "
                "Or else --ignore the column, or pass it as --categorical."
            )
        if are_asked_for or stated.is_numeric is not None or (is_numeric and len(offered) == 1):
            continue  # y = 2x is taught by x = 1, 2, 3
        counter = _counter_kind(table, k)
        reason = {"time": "it tells the time", "rows": "it numbers the rows"}.get(counter or "")
        if column.missing.all():
            reason = "it is empty"
        elif not reason and not is_numeric and is_free_text(column):
            reason = "it is free text"
        if reason:
            log.warning("Left out column %s: %s. --features chooses columns.", name, reason)
            del inputs[k]
        elif counter:
            log.warning("Column %s may be a time or a row number. If so, --ignore it.", name)
    require(inputs, f"{table.source} has no column left to learn from; name some with --features")
    return inputs


def _counter_kind(table: Table, k: int) -> str | None:
    is_named = table.has_header and fold(table.names[1]) != "column2"  # as a spreadsheet calls it
    return counter_kind(table.names[k] if is_named else "unnamed", table.columns[k])


def _tells_order(table: Table, used: set[int]) -> bool:
    """Whether one of the other columns shows that the rows follow in time."""
    others = [k for k in range(len(table.names)) if k not in used]
    return any(_counter_kind(table, k) == "time" and is_in_order(table.columns[k]) for k in others)
