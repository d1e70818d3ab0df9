"""One column of a table or a frame, and what its cells hold. Arrow stores and parses them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .arrays import Array, Floats, Ints
from .features import unmasked
from .heads import Label
from .names import quote, tidy

_NUMBER = r"[-+]?(?:(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?|(?i:inf|infinity))"
SAMPLE_ROWS = 1000
GARBLED = "is damaged, or is not UTF-8 and needs --encoding (cp1252 for Western Windows)"
MISSING = ["", "?", "NA", "N/A", "n/a", "<NA>", "NaT", "null", "NULL", "NaN", "nan", "NAN", "-nan"]
MISSING += ["#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"]
_NO_NUMBER = [*MISSING, "None", "none", "na", "-", "--", "."]  # among words, these are words
_TRUTHS = {"false": 0.0, "true": 1.0, "no": 0.0, "yes": 1.0}


@dataclass(frozen=True, eq=False)
class Column:
    """Cells as they came: text, or a frame's numbers and booleans.

    `decimal` is the decimal mark. With "." a comma marks thousands; with "," a point or a space.
    """

    cells: Any  # an Arrow array
    decimal: str = "."
    affixes: tuple[str, str] = ("", "")  # what `without` took away

    @classmethod
    def of(cls, values: Any) -> Column:
        """A column of anything that numpy takes. Dates and mixed types become text."""
        if isinstance(values, pa.Array):
            values = pa.chunked_array([values])
        elif not isinstance(values, pa.ChunkedArray):
            values = np.atleast_1d(unmasked(values))
            try:
                values = pa.chunked_array([pa.array(values, from_pandas=True)])
            except pa.ArrowException, OverflowError:
                values = pa.chunked_array([[str(value) for value in values]])
        kind = values.type
        if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
            return cls(values.combine_chunks())
        with suppress(pa.ArrowException):
            text = cls(values.cast(pa.string()).fill_null("").combine_chunks())
            return replace(text, decimal=",") if text.sample().marked(",")[0].any() else text
        return cls(pa.array(["" if value is None else str(value) for value in values.to_pylist()]))

    @classmethod
    def join(cls, parts: Sequence[Column]) -> Column:
        """One column after another. They may differ in type and in decimal mark."""
        cells = [part.cells for part in parts]
        if len({(part.cells.type, part.decimal) for part in parts}) == 1:
            return cls(pa.concat_arrays(cells), parts[0].decimal)
        return cls(pa.concat_arrays([part._with_points() for part in parts]))

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, row: int) -> str:
        cell = self.cells[int(row)].as_py()
        return "" if cell is None else tidy(str(cell))

    @property
    def is_text(self) -> bool:
        return bool(self.cells.type == pa.string())

    def describe(self, row: int, complaint: str) -> str:
        """What is wrong with a cell."""
        if is_garbled(self[row]):
            return f"{quote(self[row])} {GARBLED}"
        return f"{quote(self[row])} {complaint}" if self[row] else "the value is missing"

    def take(self, rows: Ints) -> Column:
        return replace(self, cells=self.cells.take(rows))

    def sample(self) -> Column:
        """Evenly spread rows, enough to tell what kind of column it is."""
        return self.take(np.arange(0, len(self), 1 + len(self) // SAMPLE_ROWS))

    def marked(self, mark: str) -> tuple[Array, Array]:
        """The cells that show `mark` to be the decimal mark, and those that leave it in doubt."""
        groups = rf"\d{{1,3}}([{',.'[mark == ',']}]\d{{3}})"
        clear = rf"(\d*|{groups}+)[{mark}]\d+([eE][-+]?\d+)?|{groups}{{2,}}"
        shows, doubtful = (
            matches(self.cells, rf"[^\d.,]*({number})\D*")
            for number in (clear, rf"[1-9]\d{{0,2}}[{mark}]\d{{3}}")
        )
        return shows & ~doubtful, doubtful

    def without(self, prefix: str, suffix: str) -> Column:
        """The cells without the unit, or other text, that stands around their numbers."""
        if not self.is_text or not prefix + suffix:
            return self
        before, after = (re.escape(text).replace(r"\ ", r"\s*") for text in (prefix, suffix))
        pattern = rf"^\s*([-+]?){before}\s*([-+\d.,eE]+)\s*{after}\s*$"
        cells = pc.replace_substring_regex(self.cells, pattern, r"\1\2")
        return Column(cells, self.decimal, (prefix, suffix))

    @cached_property
    def numbers(self) -> Floats:
        """Each cell's number, or NaN. True and yes are 1, if all the cells are such words."""
        if not self.is_text:
            return _floats(self.cells)
        with suppress(pa.ArrowInvalid):
            return self._plain_numbers()
        distinct, index = self._distinct
        if len(distinct) < 20:
            words = [word.lower() for word in distinct.to_pylist()]
            if {*words} <= {*_TRUTHS, *map(str.lower, MISSING)}:
                return np.array([_TRUTHS.get(word, np.nan) for word in words])[index]
        text = Column(distinct, self.decimal)._with_points()
        return _floats(pc.if_else(matches(text, _NUMBER), text, None))[index]

    @cached_property
    def missing(self) -> Array:
        """Which cells are empty, or say that they have no value."""
        return self._are(MISSING)

    @cached_property
    def words(self) -> Array:
        """Which cells hold something other than a number."""
        return np.isnan(self.numbers) & ~self._are(_NO_NUMBER)

    def factor(self) -> tuple[list[Label], Ints]:
        """The distinct cells, and each row's place among them."""
        distinct, index = self._distinct
        cells = ["" if cell is None else cell for cell in distinct.to_pylist()]
        if not self.is_text:
            return cells, index
        texts, places = np.unique(np.array([*map(tidy, cells)], object), return_inverse=True)
        return texts.tolist(), places[index]

    @cached_property
    def _distinct(self) -> tuple[Any, Ints]:
        coded = self.cells.dictionary_encode(null_encoding="encode")
        distinct = pc.utf8_trim_whitespace(coded.dictionary) if self.is_text else coded.dictionary
        return distinct, coded.indices.to_numpy()

    def _are(self, marks: list[str]) -> Array:
        found = np.isnan(self.numbers)
        if self.is_text and found.any():
            distinct, index = (self if found.all() else self.take(np.flatnonzero(found)))._distinct
            found[found] = np.asarray(pc.is_in(distinct, pa.array(marks)))[index]
        return np.asarray(found)

    def _plain_numbers(self) -> Floats:
        """The quick way, for a column of nothing but numbers and gaps."""
        text = self.cells
        if self.decimal == ",":  # a point may mark thousands, so it must not pass for a number
            valid, starts, letters = text.buffers()
            letters = pa.py_buffer(letters.to_pybytes().translate(bytes.maketrans(b",.", b"._")))
            text = pa.StringArray.from_buffers(
                len(text), starts, letters, valid, offset=text.offset
            )
        head = _without_gaps(text[:SAMPLE_ROWS])
        _floats(head)  # a cast that fails is slow, so fail on a few cells
        if head.equals(text[:SAMPLE_ROWS]):
            with suppress(pa.ArrowInvalid):
                return _floats(text)
        return _floats(_without_gaps(text))

    def _with_points(self) -> Any:
        """The cells as text, in which numbers have a decimal point and no thousands marks."""
        text = pc.utf8_trim_whitespace(self.cells.cast(pa.string()).fill_null(""))
        signed = pc.replace_substring(text, "\N{MINUS SIGN}", "-")
        point, mark = self.decimal, (". " if self.decimal == "," else ",") + "'\xa0\u202f\u2019"
        is_grouped = matches(signed, rf"[-+]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([{point}]\d+)?")
        plain = pc.if_else(is_grouped, pc.replace_substring_regex(signed, f"[{mark}]", ""), signed)
        return pc.if_else(matches(plain, _NUMBER), pc.replace_substring(plain, ",", "."), text)


def is_number(text: str) -> bool:
    return bool(re.fullmatch(_NUMBER, text.replace("\N{MINUS SIGN}", "-")))


def is_garbled(text: str) -> bool:
    """Whether text holds a byte that could not be decoded, or a control character."""
    return bool(re.search(r"[\0-\x08\x0e-\x1f\x7f\ufffd]", text))


def matches(texts: Any, pattern: str) -> Array:
    """Which of some Arrow strings match a pattern from end to end."""
    return np.asarray(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def _without_gaps(texts: Any) -> Any:
    trimmed = pc.ascii_trim_whitespace(texts)
    return pc.if_else(pc.is_in(trimmed, pa.array(MISSING)), None, trimmed)


def _floats(cells: Any) -> Floats:
    return np.asarray(cells.cast(pa.float64(), safe=False))
