"""From a table to the inputs of a network that exists, and the answers that it should give."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from lutwise.errors import InputError, require
from lutwise.progress import log
from lutwise.pymodel.arrays import Ints
from lutwise.pymodel.coding import (
    column_codes,
    column_values,
    encode,
    encode_samples,
    plausible_range,
)
from lutwise.pymodel.column import MISSING, Column
from lutwise.pymodel.features import Feature
from lutwise.pymodel.heads import Bits, Vote
from lutwise.pymodel.names import absent, are_anonymous, counted, listed, match, positions, quote
from lutwise.pymodel.network import Network

from .dataset import Dataset, Task
from .kinds import counter_kind
from .labels import check_labels, label_numbers, reject_garbled
from .sources import Data, is_arrays, read_arrays, read_table
from .table import Dialect, Table


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows as a network takes them. Row `k` came from line `lines[k]` of its file."""

    codes: Ints
    lines: Ints


def read_rows(
    network: Network, data: Data, skip_bad_rows: bool = False, **dialect: Unpack[Dialect]
) -> Rows:
    """The network's input codes for each row. Columns are matched by name; others may be there."""
    if is_arrays(data):
        x, _ = read_arrays(data, "test", labelled=False)
        return Rows(network.quantise(x), np.arange(len(x)))
    table, inputs, _ = _locate(dataset_like(network), data, dialect, labelled=False)
    table.ends = set()  # answers are lined up with rows, so none may go unasked
    table.faults |= dict.fromkeys(table.empty, lambda: "has no values")
    table, codes = _code(network.features, table, inputs, skip_bad_rows)
    return Rows(codes, table.lines)


def read_test(
    like: Network | Dataset,
    data: Data,
    skip_bad_rows: bool = False,
    part: str = "test",
    **dialect: Unpack[Dialect],
) -> Dataset:
    """Labelled rows, coded as `like` codes them. A label that it does not know becomes -1."""
    like = dataset_like(like)
    is_categorical = any(label in MISSING for label in like.classes)
    if is_arrays(data):
        x, table = read_arrays(data, part, labelled=True, frames=bool(like.frame))
        assert table is not None
        outputs = _given_labels(like, table)
        check_labels(table, outputs, like.task, is_categorical)
        table = table.checked(skip_bad_rows)
        x = x if len(x) == len(table) else x[table.lines]
        if like.frame:
            codes = encode_samples(like.features, x, like.frame, may_be_stream=False)
        else:
            codes = encode(like.features, x, like.image)
    else:
        table, inputs, outputs = _locate(like, data, dialect, labelled=True)
        check_labels(table, outputs, like.task, is_categorical)
        table, codes = _code(like.features, table, inputs, skip_bad_rows)
    targets = _classes(like, table, outputs[0]) if like.classes else label_numbers(table, outputs)
    return replace(like, codes=codes, targets=targets)


def dataset_like(like: Network | Dataset) -> Dataset:
    """A dataset with no rows, that says what a network, or the dataset for one, asks of a table."""
    none = np.zeros((0, 0), int)
    if isinstance(like, Dataset):
        return replace(
            like, codes=none, targets=none, ordered=False, weights=None, groups=None, ends=None
        )
    head = like.head
    classes = head.classes if isinstance(head, Vote) else ()
    task: Task = "vote" if classes else "bits" if isinstance(head, Bits) else "levels"
    rows = Dataset(tuple(like.features), none, task, none, head.names, classes, like.image)
    frame, sliding = (like.pools.frame, like.pools.sliding) if like.pools else (None, False)
    return replace(rows, frame=frame, sliding=sliding, group=like.group, scaled=like.scaled)


def _class_numbers(like: Dataset, column: Column) -> Ints:
    """Each row's place among the classes, or -1."""
    cells, index = column.factor()
    return np.array(positions(cells, like.classes))[index]


def _code(
    features: Sequence[Feature], table: Table, inputs: Sequence[int], skip_bad_rows: bool
) -> tuple[Table, Ints]:
    """The table without its bad rows, and the codes of those that are left."""
    columns = []
    for feature, k in zip(features, inputs, strict=True):
        if feature.categories:
            reject_garbled(table, k)
        values, refused, complaint = column_values(feature, table.columns[k])
        table.reject(refused, k, complaint)
        columns.append(values)
    good = table.good_rows()
    table = table.checked(skip_bad_rows)
    return table, column_codes(features, [values[good] for values in columns])


def _locate(
    like: Dataset, data: Data, dialect: Dialect, labelled: bool
) -> tuple[Table, list[int], list[int]]:
    """A table, and the places in it of the features and, if it must be `labelled`, the labels."""
    wanted = [feature.name for feature in like.features]
    table = read_table(data, [*wanted, *like.names], dialect)
    offered = [name for k, name in enumerate(table.names) if k not in table.labels]
    places = match([*wanted, *like.names], offered, table.source)
    inputs = [k for k in places[: len(wanted)] if k is not None]
    outputs = [k for k in places[len(wanted) :] if k is not None]
    is_unnamed = are_anonymous(wanted) and (not inputs or not are_anonymous(table.names[:2]))
    if not table.has_header or (is_unnamed and inputs in ([], [0])):
        inputs, outputs = _by_position(like, table, inputs, outputs, labelled)
    elif lacking := [name for name, k in zip(wanted, places, strict=False) if k is None]:
        raise InputError(absent(lacking, table.names, table.source))
    if labelled and table.labels:
        outputs = _given_labels(like, table)
    elif labelled and len(outputs) < len(like.names):
        require(
            max(positions(table.file_classes, like.classes), default=-1) >= 0,
            f"{absent(like.names, table.names, table.source)} Scoring needs the right answers.",
        )
        outputs = [table.add_file_classes()]
    return table, inputs, outputs


def _given_labels(like: Dataset, table: Table) -> list[int]:
    """The columns of `y`: by name if it has the network's names, and else in order."""
    require(
        len(table.labels) == len(like.names),
        f"{table.source}: the network gives {counted(len(like.names), 'output')}, "
        f"but y has {len(table.labels)}",
    )
    places = match(like.names, [table.names[k] for k in table.labels], "y")
    found = [table.labels[k] for k in places if k is not None]
    return found if len(found) == len(places) else table.labels


def _by_position(
    like: Dataset, table: Table, inputs: list[int], outputs: list[int], labelled: bool
) -> tuple[list[int], list[int]]:
    """Places where names cannot tell, if there is only one way to read the table."""
    count, labels = len(like.features), len(like.names)
    columns = [k for k in range(len(table.names)) if k not in table.labels]
    if table.has_header:  # though the network has no names to look for
        kinds = {k: counter_kind(table.names[k], table.columns[k]) for k in columns}
        columns = [k for k in columns if kinds[k] not in ("time", "rows")]
        log.warning("The network's features have no names, so columns are taken in order.")
    if len(columns) == count and not (outputs and table.has_header):
        return columns, []

    def holds_labels(k: int) -> bool:
        if like.task != "vote":
            return labelled or k in outputs
        return bool((_class_numbers(like, table.columns[k]) >= 0).mean() > 0.5)

    # A row number and the features could pass for the features and a label that is a number.
    is_in_order = len(columns) == count + labels and all(map(holds_labels, columns[count:]))
    steps, last = np.diff(table.columns[0].numbers), table.columns[-1].numbers
    is_indexed = len(steps) > 1 and (steps > 0).all() and np.isfinite(last).all()
    if len(inputs) == count and not table.has_header:  # the columns that were trained on
        spare = [k for k in columns if k not in inputs and holds_labels(k)]
        low, high = plausible_range(like.features[-1])
        is_plausible = ((low <= last) & (last <= high)).all()
        may_be_shifted = inputs == columns[:-1] and is_plausible and (is_indexed or like.classes)
        if spare or not (is_in_order or may_be_shifted):
            return inputs, outputs or spare[-labels:]
    require(
        is_in_order and (labelled or table.has_header or not is_indexed),
        f"{table.source} has {counted(len(table.names), 'column')}, and no header that names the "
        f"network's {counted(count, 'feature')}: {listed(f.name for f in like.features)}. "
        "Add one, or give just those columns in that order.",
    )
    return columns[:count], columns[count:]


def _classes(like: Dataset, table: Table, k: int) -> Ints:
    targets = _class_numbers(like, table.columns[k])
    if (new := np.flatnonzero(targets < 0)).size:
        unknown = listed(table.columns[k].take(new).factor()[0])
        where = f"{table.source}, column {quote(table.names[k])}"
        require(
            len(new) < len(table),
            f"{where} holds {unknown}, but the network's classes are {listed(like.classes)}",
        )
        log.warning("%s: never trained on %s; such rows count as wrong.", where, unknown)
    return targets[:, None]
