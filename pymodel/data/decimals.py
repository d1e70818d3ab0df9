"""Which mark a text table's numbers have before their fractions: a point or a comma."""

from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from lutwise.errors import InputError, require
from lutwise.pymodel.column import Column, matches
from lutwise.pymodel.names import quote

from .grid import SAMPLE_CELLS, Grid

_FEW_VALUES = 5  # may be a flag or a class, after numbers that were rounded to -0
_MANY_VALUES = 10  # among so many whole numbers, one is likely to end in 0


def decimal_marks(grid: Grid, columns: list[Any], stated: str | None) -> list[str]:
    """The mark that each column's numbers show, or else the table's. 1,234 alone shows none."""
    require(stated in (None, ".", ","), f"--decimal is '.' or ',', not {stated!r}")
    if stated:
        return [stated] * len(columns)
    sample = _sample(columns)
    count = len(sample) // len(columns)
    (commas, doubtful), (points, doubtful_points) = sample.marked(","), sample.marked(".")
    votes = (commas.astype(int) - points).reshape(len(columns), -1).sum(axis=1)
    # A point is in doubt after semicolons, or if 1.153 stands beside 987.
    hundreds = matches(sample.cells, r"\s*-?\d{3}\s*").reshape(len(columns), -1).any(axis=1)
    doubtful = doubtful | doubtful_points & (hundreds.repeat(count) | (grid.separator == ";"))
    require(
        votes.any() or not doubtful.any(),
        f"{grid.source}: {quote(sample[int(doubtful.argmax())])} may have a decimal mark or a "
        "thousands mark. Name the decimal mark with --decimal . or --decimal ,",
    )
    return ["," if (vote or votes.sum() or grid.separator == ";") > 0 else "." for vote in votes]


def refuse_split_numbers(source: str, columns: list[Any]) -> None:
    """Refuse columns that splitting at commas has made out of numbers such as 3,05.

    Most such pairs could be two whole numbers, so this goes only by how they are spelled.
    """
    sample = _sample(columns).cells
    if not matches(sample, r"0\d+|\s*-0").any() or matches(sample, r"\s*-?\d+[.,]\d+\s*").any():
        return
    texts = np.array(sample.to_pylist(), object).reshape(len(columns), -1).tolist()
    fixed = []
    for k, (left, right) in enumerate(pairwise(texts), 1):
        wholes, fractions = [cell.strip() for cell in left], [cell.rstrip() for cell in right]
        digits = [*(cell.removeprefix("-") for cell in wholes), *fractions]
        if not all(map(str.isdecimal, digits)):
            continue
        if _are_fixed_fractions(wholes, fractions):
            fixed.append(k)
        # One pair with fixed places could be seconds and milliseconds.
        if len(fixed) > 1 or _are_trimmed_fractions(fractions):
            number = f"{wholes[0]},{fractions[0]}"
            raise InputError(
                f"{source}: {quote(number)}, in columns {k} and {k + 1}, may be one number with a "
                "decimal comma. If so, save the table with semicolons between its values. If every "
                "comma parts two values, pass --decimal ."
            )


def _are_fixed_fractions(wholes: list[str], fractions: list[str]) -> bool:
    """Whether they have one width, and follow a -0 or are padded where the wholes are not."""
    width = len(fractions[0])
    if any(len(cell) != width for cell in fractions) or any(map(_is_padded, wholes)):
        return False
    is_padded_alone = any(map(_is_padded, fractions)) and min(map(len, wholes)) < width
    may_be_minutes = width == 2 and max(fractions) < "60"
    follows_minus_zero = "-0" in wholes and len({*fractions}) > _FEW_VALUES
    return follows_minus_zero or (is_padded_alone and not may_be_minutes)


def _are_trimmed_fractions(fractions: list[str]) -> bool:
    """Whether 05 stands beside 5, which no padding explains, and none ends in a needless 0."""
    distinct, shortest = {*fractions} - {"0"}, min(map(len, fractions))
    return (
        len(distinct) >= _MANY_VALUES
        and any(_is_padded(cell) and len(cell) > shortest for cell in distinct)
        and not any(cell.endswith("0") for cell in distinct)
    )


def _is_padded(digits: str) -> bool:
    return len(digits) > 1 and digits[0] == "0"


def _sample(columns: list[Any]) -> Column:
    """The same evenly spread rows of each column, one column after another."""
    count = min(len(columns[0]), max(10, SAMPLE_CELLS // len(columns)))
    rows = np.linspace(0, len(columns[0]) - 1, count).astype(int)
    return Column(pa.concat_arrays([column.take(rows) for column in columns]))
