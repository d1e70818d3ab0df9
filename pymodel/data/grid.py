"""A file's cells, and the header among them."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lutwise.errors import require
from lutwise.pymodel.arrays import Ints
from lutwise.pymodel.column import MISSING, Column, is_number
from lutwise.pymodel.names import counted, fold, listed, tidy
from lutwise.pymodel.network import MAX_FEATURES

from .lines import Lines

MAX_ROWS = 10_000_000
MAX_VALUES = 250_000_000
SAMPLE_CELLS = 20_000
_FEW_ROWS = 10  # in which any word may occur just once
_LABELS = {"label", "class", "target"}
_UNIT = re.compile(
    r"\D{1,2}|\W+|[(\[].*|\D*[/°%].*|[hk]pa|[km]hz|db[am]|m?bar|deg\w*|rad\w*|sec\w*|min\w*"
    r"|lux|ppm|rpm|psi|dps|adc|lsb|raw|(count|volt|amp|meter|metre)s?"
)


@dataclass(frozen=True, eq=False)
class Grid:
    """The `lines` of a file that have the usual width, as Arrow `columns` of text."""

    source: str
    columns: list[Any]
    lines: Ints
    separator: str = ""
    misfits: dict[int, int] = field(default_factory=dict)  # the width of each other line
    cells: Callable[[int], list[str]] = lambda line: []  # of such a line
    text: Lines | None = None  # unless it is a workbook

    def header(self, wanted: set[str], stated: bool | None) -> tuple[list[str], int, int]:
        """The names and their line, or none and 0; and the place of the first row of data."""
        count = min(200, max(20, SAMPLE_CELLS // len(self.columns)))
        columns = (map(tidy, column[:count].to_pylist()) for column in self.columns)
        rows = [*zip(*columns, strict=True)]
        require(rows, f"{self.source} has no whole row; is a quotation never closed?")
        header, start = _survey(rows, wanted | _LABELS)
        if header is not None and 3 * sum(map(is_number, rows[header])) >= len(self.columns):
            start = header  # it may be counts, as in "150,4,setosa,versicolor"
            header = None
        if header is not None and stated is not False:
            return [*rows[header]], self.lines[header], start
        start = min(start, len(rows) - 1) if header is None else header
        if stated is False:
            return [], 0, start
        names, line = self._uneven_header(start, wanted)
        if not names and (stated or self._names_by_number(rows[start], start, wanted)):
            return [*rows[start]], self.lines[start], start + 1
        return names, line, start

    def _names_by_number(self, row: tuple[str, ...], start: int, wanted: set[str]) -> bool:
        """Whether a first row that has numbers is a header, as "410,435,460,label" is."""
        numbers = [cell for cell in row if is_number(cell)]
        strange = []  # words that occur only here, in columns of numbers or of words that recur
        for place, (cell, column) in enumerate(zip(row, self.columns, strict=True)):
            if cell not in MISSING and not is_number(cell):
                later = Column(column[start + 1 : start + SAMPLE_CELLS])
                others, index = later.factor()
                if cell not in others and fold(cell) in wanted | _LABELS:
                    return True
                is_known = any(str(other).endswith(cell) for other in others)  # if only in part
                is_odd = (np.bincount(index) == 1).sum() < 2 if later.words.any() else place > 0
                if is_odd and not is_known:
                    strange.append(cell)
        cells = {*map(fold, row)}
        if len(wanted) > 1 and len(wanted - cells) < 2 and (len(wanted) > 2 or cells < wanted):
            return True
        from_0, from_1 = (numbers == [str(n + k) for k in range(len(numbers))] for n in (0, 1))
        is_long = len(numbers) + len(strange) > 3 or (numbers[1:] and not row[0])
        if is_long and (from_0 or (from_1 and strange)):
            return True  # as pandas names columns
        if (from_0 and numbers[1:]) or (from_1 and numbers[3:]):
            strange += [row[-1]] * (row[-1] not in self.columns[-1][start + 1 :].to_pylist())
        require(
            not strange or len(self.lines) <= _FEW_ROWS,
            f"{self.source}: the first row, with {listed(strange, 4)}, may be the header or data. "
            "Pass --header or --no-header.",
        )
        return False

    def _uneven_header(self, start: int, wanted: set[str]) -> tuple[list[str], int]:
        """The names, and the line, of a header just above the data that has another width."""
        line = max((line for line in self.misfits if line < self.lines[start]), default=0)
        names = [tidy(cell) for cell in self.cells(line)] if line else []
        while names and not names[-1]:
            names.pop()
        spare, is_known = len(self.columns) - len(names), wanted & {*map(fold, names)}
        if not is_known and (len(names) < 2 or any(map(is_number, names))):
            return [], 0
        if spare >= 0 and all(Column(c[start:]).missing.all() for c in self.columns[len(names) :]):
            return names + [""] * spare, line
        first = Column(self.columns[0][start:])  # R gives the rows' names or numbers no header
        is_index = (np.diff(first.numbers) == 1).sum() > max(1, len(first) / 2)
        if spare == 1 and (is_index or len(first.factor()[0]) == first.words.sum()):
            return ["", *names], line
        require(
            self.separator == " " and not is_known,  # a title has several words too
            f"{self.source}, line {line} has {counted(len(names), 'name')}, but the rows have "
            f"{len(self.columns)} values. Name each column, and quote any value that holds the "
            "separator. If that line is a title, pass --no-header.",
        )
        return [], 0


def _survey(rows: list[tuple[str, ...]], expected: set[str]) -> tuple[int | None, int]:
    """The place among the first rows of a header of words, if any, and of the first row of data."""
    numbers = [{c for c, cell in enumerate(row) if is_number(cell)} for row in rows]
    words = [
        {c: cell for c, cell in enumerate(row) if c not in own and cell not in MISSING}
        for row, own in zip(rows, numbers, strict=True)
    ]
    later = slice(len(rows) // 2, None)  # past any title
    tally = Counter(c for row in numbers[later] for c in row)
    numeric = {c for c in tally if tally[c] >= sum(c in row for row in words[later])}
    repeats = Counter(cell for row in {*rows} for cell in enumerate(row))
    filled = np.add([*map(len, numbers)], [*map(len, words)])
    fullness = filled / max(1, np.median(filled[later]))

    def is_data(k: int) -> bool:
        """Whether it has numbers where the other rows do, or shares a word with them."""
        shared = [repeats[c, word] for c, word in words[k].items() if c not in numeric]
        has_numbers = len(numbers[k] & numeric) >= max(1, len(words[k].keys() & numeric))
        return has_numbers or not words[k] or max(shared, default=0) > 1 + bool(numeric)

    def are_units(k: int) -> bool:
        units = [bool(_UNIT.fullmatch(word.lower())) for word in words[k].values()]
        return not is_data(k) and 2 * sum(units) > len(units)

    def likeness(k: int) -> tuple[int, ...]:
        names = {fold(word) for word in words[k].values()}
        return len(names & expected), len(names), not are_units(k), k

    # A padded title, such as "Rate,50,,", has empty cells, and often a word where numbers belong.
    is_full = [
        f >= 1 or (f > 0.5 and not numeric & words[k].keys()) for k, f in enumerate(fullness)
    ]
    start = next((k for k in range(len(rows)) if is_full[k] and is_data(k)), len(rows))
    above = [k for k in range(start) if not is_data(k) and fullness[k] >= 0.5]
    if not above:
        return None, next((k for k in range(start) if is_data(k)), start)
    if not numeric:
        return above[0], above[0] + 1
    # Units may lie under the header. Anything else there is data, however broken.
    header = max(above, key=likeness)
    return header, next((k for k in range(header + 1, len(rows)) if not are_units(k)), header + 1)


def check_size(source: str, rows: int, width: int) -> None:
    require(
        width <= MAX_FEATURES,
        f"{source} has {width:,} columns, and the limit is {MAX_FEATURES:,}; keep fewer",
    )
    require(
        rows <= MAX_ROWS and rows * width <= MAX_VALUES,
        f"{source} is past the limit of {MAX_ROWS:,} rows or {MAX_VALUES:,} values; use a sample",
    )
