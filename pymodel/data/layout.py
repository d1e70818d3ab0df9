"""The table in a file's cells. Each line is header, data, or dropped and counted."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import groupby

import numpy as np

from lutwise.errors import require
from lutwise.progress import log
from lutwise.pymodel.column import GARBLED, Column, is_garbled, is_number, matches
from lutwise.pymodel.names import counted, fold, listed, quote

from .decimals import decimal_marks, refuse_split_numbers
from .grid import Grid
from .table import Dialect, Table

_TOTAL = re.compile(r"(?i)(grand |sub)?(totals?|sum|average|mean):?")
_LONG_RUN = 10  # so many lines of another width, one after another, are no accident


def tabulate(grid: Grid, expected: Collection[str], dialect: Dialect) -> Table:
    """The table in a grid. Names that are `expected` help to tell the header."""
    source, text, width = grid.source, grid.text, len(grid.columns)
    names, header_line, start = grid.header({*map(fold, expected)}, dialect.get("header"))
    require(start < len(grid.lines), f"{source} has a header and no rows of its width below it")
    if not names and text and text.names and width - len(text.names) in (0, 1):
        names = [*text.names, "label"][:width]
    garbled = [name for name in names if is_garbled(name)]
    require(not garbled, f"{source}: the name {listed(garbled[:1])} {GARBLED}")
    names, cells = names or [""] * width, [column[start:] for column in grid.columns]
    for end in (0, -1):  # margins, or a separator after each line, make columns of nothing
        while len(names) > 1 and not names[end] and matches(cells[end], r"\s*").all():
            del names[end], cells[end]
    marks = decimal_marks(grid, cells, dialect.get("decimal"))
    if grid.separator == "," and not any(names) and dialect.get("decimal") != ".":
        refuse_split_numbers(source, cells)
    table = Table.of(source, names, [*map(Column, cells, marks, strict=True)])
    table.lines, table.has_header, table.is_typed = grid.lines[start:], any(names), False
    _account_for_other_lines(table, grid, header_line)
    table = _without_total(_without_repeats(table))
    table.names = [name or f"column{k + 1}" for k, name in enumerate(names)]
    return table


def _account_for_other_lines(table: Table, grid: Grid, header_line: int) -> None:
    """Lines of another width are bad rows, unless they lie above the table and are no data."""
    width, (first, last) = len(grid.columns), table.lines[[0, -1]].tolist()

    top = header_line or first
    upper = {n: [c.strip() for c in grid.cells(n) if c.strip()] for n in grid.misfits if n < top}
    starts = Counter(cells[0] for cells in upper.values() if cells[1:])

    def is_title(cells: list[str]) -> bool:
        """Whether it is mostly words or, above a header, a setting such as "Rate,50"."""
        numbers = [*map(is_number, cells)]
        if len(cells) < 2:
            return bool(header_line) or not any(numbers)
        is_setting = header_line and sum(numbers) == 1 and not numbers[0]
        return (
            bool(is_setting or 2 * sum(numbers) < len(cells)) and starts[cells[0]] < _LONG_RUN / 2
        )

    bad = {
        n: found
        for n, found in grid.misfits.items()
        if n > top or (n < top and not is_title(upper[n]))
    }
    for (found, row), run in groupby(bad, lambda line: (bad[line], table.lines.searchsorted(line))):
        lines = list(run)
        line, before, after = (lines[0], width, found) if row else (first, found, width)
        require(
            len(lines) < _LONG_RUN or found == 1,
            f"{grid.source}: the width changes at line {line}, from {before} values to {after}. "
            "Mend the rows, or keep one table in a file.",
        )
        complaint = f"has {counted(found, 'value')} and not {width}"
        table.faults |= {(0, line): complaint.format for line in lines}
    if grid.text:
        table.unit, table.is_timed = "line", grid.text.is_timed
        table.ends = {(0, min([top, *bad])), (0, max([last, *bad]))}
        empty = grid.text.blank if width == 1 else grid.text.empty
        table.empty = {(0, line) for line in empty.tolist() if top < line < last}
        if (grid.text.empty > last).any():
            log.warning("%s: dropped the empty rows below the data.", grid.source)
    above = sorted({*grid.lines[grid.lines < first].tolist(), *grid.misfits} - {*bad, header_line})
    if above:
        numbers = ", ".join(map(str, above[:5])) + ", ..." * (len(above) > 5)
        unit = table.unit + "s" * (len(above) > 1)
        log.warning("%s: dropped %s %s above the data.", grid.source, unit, numbers)


def _without_repeats(table: Table) -> Table:
    """A logger that restarts writes its header again. It shows as a name among numbers."""
    names, repeats = [fold(name) for name in table.names], []
    named = [k for k, name in enumerate(table.names) if name and not is_number(name)]
    if not named:
        return table
    numeric = [k for k in named if is_number(table.columns[k][0])]
    column = table.columns[(numeric or named)[0]]
    rows = np.flatnonzero(column.words)
    cells, index = column.take(rows).factor()
    for row in rows[np.array([fold(cell) in names for cell in cells], bool)[index]].tolist():
        again = [fold(column[row]) for column in table.columns]
        if again == names:
            repeats.append(row)
        shared = len({*again} & {*names}) / len(names)
        require(
            again == names or shared < (0.6 if numeric else 1),
            f"{table.source}, {table.unit} {table.lines[row]} is a second header, with other "
            "columns or another order. Give each part as a file; files are matched by name.",
        )
    if len(repeats) in (0, len(table)):
        return table
    log.warning("%s: dropped %s of the header.", table.source, counted(len(repeats), "repeat"))
    return table.take(np.delete(np.arange(len(table)), repeats))


def _without_total(table: Table) -> Table:
    """A spreadsheet often ends with a row that sums up the others."""
    first, others = table.columns[0], np.arange(len(table) - 1)
    if (
        len(table) > 10
        and _TOTAL.fullmatch(first[-1])
        and first[-1] not in first.take(others).factor()[0]
    ):
        log.warning("%s: dropped the last row: %s sums up.", table.source, quote(first[-1]))
        return table.take(others)
    return table
