"""What `Data` can be: files, a folder, a data frame or arrays. Each gives a `Table`, or arrays."""

import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lutwise.errors import InputError, require
from lutwise.files import PathLike
from lutwise.progress import log, progress
from lutwise.pymodel.arrays import Array
from lutwise.pymodel.coding import is_dataframe
from lutwise.pymodel.column import Column
from lutwise.pymodel.features import unmasked
from lutwise.pymodel.names import listed, match

from .files import dataframe_table, file_table, npz_arrays
from .grid import check_size
from .table import Dialect, Table

Data = PathLike | Any  # a file, a folder, a list of them, a frame, an array of rows, or (X, y)

_KINDS = "Data is a path or several, a frame, an array of rows, or a tuple (X, y)."
TABLES = {".csv", ".tsv", ".txt", ".log", ".dat", ".data", ".gz", ".parquet", ".arff"}
TABLES |= {".xlsx", ".xls", ".ods"}


def is_arrays(data: Data) -> bool:
    if paths := paths_of(data):
        return len(paths) == 1 and paths[0].suffix.lower() == ".npz"
    return not is_dataframe(data[0] if isinstance(data, tuple) and data else data)


def read_table(data: Data, expected: Collection[str] = (), dialect: Dialect | None = None) -> Table:
    """One table from files or a data frame. Names that are `expected` help to tell a header."""
    dialect = dialect or {}
    if unknown := dialect.keys() - Dialect.__annotations__:
        raise TypeError(f"unexpected keyword argument {listed(unknown)}")
    if isinstance(data, Table):
        return data
    if not (paths := paths_of(data)):
        dataframe, *labels = data if isinstance(data, tuple) else (data,)
        table = dataframe_table("the frame", dataframe)
        if labels:
            given = _label_table("the frame", labels[0], len(table))
            table.labels = [len(table.names) + k for k in given.labels]
            table.names, table.columns = table.names + given.names, table.columns + given.columns
        return table
    files = {file.resolve(): (file, name) for path in paths for file, name in _files(path)}
    with progress(f"Reading {paths[0]}"):
        table = _join([file_table(file, expected, dialect) for file, _ in files.values()])
    table.file_classes = [name for _, name in files.values()]
    return table


def read_arrays(
    data: Data, part: str, labelled: bool, frames: bool = False
) -> tuple[Array, Table | None]:
    """Rows, images or `frames`, and their labels if asked for. `part` is "train" or "test"."""
    source = "the arrays"
    if paths := paths_of(data):
        keys = [f"x_{part}", f"y_{part}"] if labelled else [f"x_{part}"]
        source, data = str(paths[0]), npz_arrays(paths[0], keys)
    rows, *labels = data if isinstance(data, tuple) and data else (data,)
    try:
        x = unmasked(rows)
    except ValueError:
        raise InputError(f"the rows differ in length. {_KINDS}") from None
    require(
        2 <= x.ndim <= 3 + frames and x.size and x.dtype.kind in "biuf",
        f"{source}: x must hold numbers, shaped (rows, features) or (rows, height, width), "
        f"not {x.dtype.name} shaped {x.shape}"
        + f". {_KINDS}" * (x.dtype == object)
        + ". Colour needs --scan." * (x.ndim == 4 and not frames),
    )
    require(labels or not labelled, "the rows have no labels; pass (X, y)")
    return x, _label_table(source, labels[0], len(x)) if labelled else None


def _label_table(source: str, y: Any, rows: int) -> Table:
    if not is_dataframe(y):
        values = unmasked(y)
        require(
            values.ndim in (1, 2) and values.size, f"{source}: y must hold a label for each row"
        )
        columns = values.reshape(len(values), -1).T
        if len(columns) == 1:
            y = {getattr(y, "name", "") or "label": columns[0]}
        else:
            y = {f"y{k}": column for k, column in enumerate(columns)}
    table = dataframe_table(source, y)
    require(
        len(table) == rows,
        f"{source}: y must have one row for each of the {rows} in x, not {len(table)}",
    )
    return replace(table, labels=[*range(len(table.names))])


def paths_of(data: Data) -> list[Path]:
    items = data if isinstance(data, list | tuple) else [data]
    return [*map(Path, items)] if all(isinstance(item, str | os.PathLike) for item in items) else []


def files_in(folder: Path) -> list[Path]:
    """The files under a folder that are not hidden, relative to it."""
    inside = [file.relative_to(folder) for file in sorted(folder.rglob("*")) if file.is_file()]
    return [file for file in inside if not any(part[0] in ".~" for part in file.parts)]


def _files(path: Path) -> list[tuple[Path, str]]:
    """The tables at a path, each with the class that its name, or its subfolder's, would give."""
    if not path.is_dir():
        return [(path, Path(path.name.removesuffix(".gz")).stem)]
    inside = files_in(path)
    tables = [f for f in inside if f.suffix.lower() in TABLES and f.stem.lower() != "readme"]
    require(tables, f"{path} holds no table, such as a .csv file")
    if others := sorted({*inside} - {*tables}):
        log.warning("%s: left out %s.", path, listed(others))
    return [(path / f, f.parts[0] if f.parts[1:] else _files(path / f)[0][1]) for f in tables]


def _join(tables: list[Table]) -> Table:
    """One table after another, their columns matched by name."""
    first = tables[0]
    if len(tables) == 1:
        return first
    parts = []
    for table in tables:
        places = match(first.names, table.names, table.source)
        require(
            None not in places and len(table.names) == len(places),
            f"{table.source} has the columns {listed(table.names)}, but {first.source} has "
            f"{listed(first.names)}. Files that are read together need the same columns.",
        )
        parts.append([table.columns[k] for k in places if k is not None])
    check_size(first.source, sum(map(len, tables)), len(first.names))
    numbered = list(enumerate(tables))
    return replace(
        first,
        sources=[table.source for table in tables],
        columns=[Column.join(columns) for columns in zip(*parts, strict=True)],
        lines=np.concatenate([table.lines for table in tables]),
        files=np.repeat(np.arange(len(tables)), [*map(len, tables)]),
        is_typed=all(table.is_typed for table in tables),
        ends={(k, line) for k, table in numbered for _, line in table.ends},
        empty={(k, line) for k, table in numbered for _, line in table.empty},
        faults={(k, line): why for k, table in numbered for (_, line), why in table.faults.items()},
    )
