"""A table as it was read, and the rows of it that cannot be used."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypedDict

import numpy as np

from lutwise.errors import InputError, require
from lutwise.progress import log
from lutwise.pymodel.arrays import Array, Ints
from lutwise.pymodel.column import Column
from lutwise.pymodel.names import Columns, choose, counted, quote

Place = tuple[int, int]  # a file's number, and a line in it


class Dialect(TypedDict, total=False):
    """What a user may state about a text table. None leaves each to be seen from the file."""

    encoding: str | None
    separator: str | None
    decimal: str | None
    header: bool | None


@dataclass(eq=False)
class Table:
    """Named columns. Row `k` came from line `lines[k]` of `sources[files[k]]`.

    Checks mark rows with `reject`, and `checked` then drops them or refuses the table.
    """

    sources: list[str]
    names: list[str]
    columns: list[Column]
    lines: Ints
    files: Ints
    unit: str = "row"  # what messages call a line
    has_header: bool = True
    is_typed: bool = True  # its cells came with types, so the text "1" is no number as a label
    is_timed: bool = False  # its lines had time stamps
    labels: list[int] = field(default_factory=list)  # columns that were given as y
    file_classes: list[str] = field(default_factory=list)  # what each file's name calls it
    ends: set[Place] = field(default_factory=set)  # where a log may start or stop in mid-line
    empty: set[Place] = field(default_factory=set)  # rows of separators alone, among the data
    faults: dict[Place, Callable[[], str]] = field(default_factory=dict)

    @classmethod
    def of(cls, source: str, names: list[str], columns: list[Column]) -> Table:
        require(columns and len(columns[0]), f"{source} is empty")
        rows = len(columns[0])
        require(all(len(c) == rows for c in columns), f"the columns of {source} differ in length")
        return cls([source], names, columns, np.arange(rows), np.zeros(rows, np.int32))

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def source(self) -> str:
        first, *others = self.sources
        return f"{first} (with {counted(len(others), 'more file')})" if others else first

    def place(self, row: int) -> Place:
        return int(self.files[row]), int(self.lines[row])

    def take(self, rows: Ints) -> Table:
        columns = [column.take(rows) for column in self.columns]
        return replace(self, columns=columns, lines=self.lines[rows], files=self.files[rows])

    def add_file_classes(self) -> int:
        """Add a column that holds each row's file's name, and give its place."""
        self.names.append("label")
        self.columns.append(Column.of(self.file_classes).take(self.files))
        return len(self.names) - 1

    def choose(self, columns: Columns) -> list[int]:
        return choose(columns, self.names, self.source)

    def reject(self, rows: Array, k: int, complaint: str) -> None:
        """Mark the rows where `rows` is true. Each keeps the first complaint about it."""
        name, column = quote(self.names[k]), self.columns[k]

        def why(row: int) -> str:
            return f"column {name}: {column.describe(row, complaint)}"

        for row in np.flatnonzero(rows).tolist():
            self.faults.setdefault(self.place(row), partial(why, row))

    def good_rows(self) -> Ints:
        places = self.files.astype(np.int64) << 32 | self.lines
        return np.flatnonzero(~np.isin(places, [file << 32 | line for file, line in self.faults]))

    def checked(self, skip_bad_rows: bool | None) -> Table:
        """The table without its marked rows, if they may be left out. None: there is no choice."""
        if not self.faults:
            return self
        bad = sorted(self.faults)
        keep = self.good_rows()
        require(len(keep), f"{self._describe(bad[0])}. No row can be read.")
        inner = [place for place in bad if place not in self.ends]
        if inner and not skip_bad_rows:
            others = f" Bad rows in all: {len(inner):,}." if len(inner) > 1 else ""
            other_way = "drop such rows" if skip_bad_rows is None else "pass --skip-bad-rows"
            raise InputError(f"{self._describe(inner[0])}.{others} Mend the table, or {other_way}.")
        for place in sorted(self.ends.intersection(bad)):
            log.warning("%s. That row was dropped.", self._describe(place))
        if inner:
            first = self._describe(inner[0])
            log.warning("Skipped %s, from %s.", counted(len(inner), "bad row"), first)
        return replace(self if len(keep) == len(self) else self.take(keep), faults={})

    def _describe(self, place: Place) -> str:
        return f"{self.sources[place[0]]}, {self.unit} {place[1]}, {self.faults[place]()}"
