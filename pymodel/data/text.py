"""From the lines of a text table to its cells. Arrow's CSV reader does all the splitting."""

import re
from collections import Counter
from collections.abc import Collection
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from lutwise.errors import require
from lutwise.pymodel.arrays import Ints
from lutwise.pymodel.column import matches
from lutwise.pymodel.names import fold, listed

from .grid import Grid, check_size
from .lines import Lines, is_wordy

_SEPARATORS = ["\t", ";", "|", ",", ", ", " "]  # the least likely to be part of a value first
_SPELLED = {"tab": "\t", "\\t": "\t", "space": " "}
_UNUSED = "\x1f"  # in any text
_FRACTION = r'"?-?\d+,\d+"?'
# Lines in which a comma may part values or be a decimal mark
_DOUBTFUL = [
    r"-?[\d.]+,-?[\d.]+[\t|][^,\t|]*",  # 484,524|left
    r"[^,\t|]*[\t|]-?[\d.]+,-?\d[^\t|]*",  # left|484,524
    r"-?[\d.]+(,-?[\d.]+){2,}[\t;|][^,\t;|]*",  # 484,524,61;left
    rf"(({_FRACTION}|[^, \t;|]*) )+({_FRACTION}|[^, \t;|]*)",  # 0,32 5,37 left
    rf"(({_FRACTION}|[^,]*), )+({_FRACTION}|[^,]*)",  # 0,32, 5,37, left
]


def text_grid(source: str, text: str, expected: Collection[str], separator: str | None) -> Grid:
    """The cells of a delimited table or a serial log."""
    lines = Lines(source, text)
    if not separator and fold(lines.head[0]) in map(fold, expected):
        separator = _UNUSED  # it has one column, even if that holds "12 cm" or "0,5"
    mark = _SPELLED.get(separator, separator) if separator else _find_separator(source, lines.head)
    width = _usual_width(_widths(pa.array(lines.head), mark))
    check_size(source, len(lines.texts), width)
    columns, misfits = _split(lines.texts, mark, width)
    fits = np.ones(len(columns[0]) + len(misfits), bool)
    fits[[*misfits]] = False
    numbers = lines.numbers
    if len(fits) < len(numbers):  # some quoted cells hold line breaks
        heights = np.ones(len(fits), int)
        heights[fits] += sum(np.asarray(pc.count_substring(column, "\n")) for column in columns)
        heights[~fits] += np.array([text.count("\n") for _, text in misfits.values()], int)
        firsts = np.cumsum(heights) - heights
        tall, numbers = firsts[heights > 1], numbers[firsts]
        first, second = (_widths(lines.texts.take(rows), mark) for rows in (tall, tall + 1))
        swallows_a_row = (first >= width) & (second == width)
        line = lines.numbers[tall[swallows_a_row.argmax()]]
        require(
            not swallows_a_row.any(), f"{source}, line {line} has a quotation that is never closed"
        )
    others = dict(zip(numbers[~fits].tolist(), misfits.values(), strict=True))

    def cells(line: int) -> list[str]:
        count, text = others[line]
        return ["".join(column.to_pylist()) for column in _split(pa.array([text]), mark, count)[0]]

    widths = {line: count for line, (count, _) in others.items()}
    return Grid(source, columns, numbers[fits], mark, widths, cells, lines)


def _find_separator(source: str, head: list[str]) -> str:
    """The first separator that gives most lines one width. One that the header uses comes first."""
    found, in_header, lines = [], [], pa.array(head)
    for mark in _SEPARATORS:
        if parted := matches(lines, rf".*[^\s,;|] *({re.escape(mark)})+\s*\S.*").sum():
            widths = _widths(lines, mark)
            fits = np.flatnonzero(widths == _usual_width(widths))
            is_usual = len(head) - fits[0] < 2 * len(fits) <= 4 * parted
            if is_usual and widths[fits[0]] > 1 and len(fits) >= min(2, len(head)):
                found.append(mark)
                if any(is_wordy(head[k]) and k + 1 in fits for k in fits[:3]):
                    in_header.append(mark)
    mark, *others = in_header or found or [","]
    is_doubtful = matches(lines, r".*\d,-?\d.*") & matches(lines, "|".join(_DOUBTFUL))
    doubtful = lines.filter(is_doubtful).to_pylist()
    require(
        not others or 2 * len(doubtful) <= len(head),
        f"{source} has lines such as {listed(doubtful[:1])}, in which a comma may part two values "
        "or be a decimal mark. Use one separator throughout, or pass --separator.",
    )
    return mark


def _usual_width(widths: Ints) -> int:
    """The commonest width above one. In a tie, trust neither the top nor a cut end."""
    counts = Counter(width for width in [*widths[-2::-1], widths[-1]] if width > 1)
    return int(counts.most_common(1)[0][0]) if counts else 1


def _widths(texts: Any, mark: str) -> Ints:
    """How many cells each line has. Quotation marks that do not pair up on it count for nothing."""
    is_open = np.asarray(pc.count_substring(texts, '"')) % 2 == 1
    _, wider = _split(pc.if_else(is_open, pc.replace_substring(texts, '"', "'"), texts), mark, 1)
    return np.array([wider[row][0] if row in wider else 1 for row in range(len(texts))])


def _split(texts: Any, mark: str, width: int) -> tuple[list[Any], dict[int, tuple[int, str]]]:
    """The columns of the rows that have this width, and each other row's width and text."""
    require(mark not in '"\r\n\0', f"{mark!r} cannot be a separator")
    texts = pc.ascii_trim_whitespace(texts) if mark == " " else texts
    joined = pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], texts), "\n")
    content, delimiter = joined[0].as_buffer().to_pybytes(), mark.encode()
    is_quoted = b'"' in content
    if mark == " ":  # any run of spaces and tabs
        content = content.replace(b"\t", b" ")
        while b"  " in content:
            content = content.replace(b"  ", b" ")
    elif len(delimiter) > 1:
        content, delimiter = content.replace(delimiter, _UNUSED.encode()), _UNUSED.encode()
    elif is_quoted and b" " in content:  # a quotation must start where its cell does
        content = re.sub(b" (?<![^\n" + re.escape(delimiter) + b'] ) *"', b'"', content)
    misfits, names = {}, [str(k) for k in range(width)]

    def note(row: Any) -> str:
        misfits[row.number - 1] = row.actual_columns, row.text.replace(_UNUSED, mark)
        return "skip"

    table = csv.read_csv(
        pa.py_buffer(content),
        csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 1),
        csv.ParseOptions(
            delimiter=delimiter.decode(), newlines_in_values=is_quoted, invalid_row_handler=note
        ),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    return [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns], misfits
