"""The rows of a delimited text file. Libraries find its encoding and its separator."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from charset_normalizer import from_bytes
from clevercsv import Sniffer

from ..errors import InputError
from ..progress import log
from .column import Column
from .layout import Batch, Row

# In this order. Left to rank them itself, the library takes a UTF-8 arrow for accented letters.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
_MONITOR_STAMP = re.compile(r"\A\d\d:\d\d:\d\d\.\d{3} -> ")  # from Arduino's serial monitor


class Text:
    """Gives any row through `rows`, and plain stretches several times faster through `batch`."""

    def __init__(self, source: str, content: bytes) -> None:
        self._source = source
        self._file = io.TextIOWrapper(io.BytesIO(self._utf8(content)), "utf-8-sig")
        self._ahead = deque(islice(self._file, 100))
        self._taken, self._ended = 0, False
        sample = "".join(line[:1000].rstrip() + "\n" for line in self._ahead)
        dialect = Sniffer().sniff(sample, delimiters=list(",;\t| "))
        self.separator = (dialect and dialect.delimiter) or ","

    def rows(self) -> Iterator[Row]:
        reader = csv.reader(self._lines(), delimiter=self.separator, skipinitialspace=True)
        try:
            while (line := self._taken + 1) and (row := next(reader, None)) is not None:
                if self._ended and self._taken > line:
                    raise csv.Error("a quotation mark opens there and is never closed")
                yield line, row
        except csv.Error as error:
            raise InputError(f"{self._source}, line {line} cannot be read: {error}") from None

    def batch(self, count: int, numeric: Sequence[bool]) -> Batch | None:
        """The next lines, if they have no quotes, no gaps, and numbers wherever `numeric` says."""
        lines = self._ahead
        lines.extend(islice(self._file, max(0, count - len(lines))))
        if not any(numeric) or not lines or lines[0].isspace() or '"' in "".join(lines):
            return None
        kinds = [(f"c{k}", float if is_number else object) for k, is_number in enumerate(numeric)]
        try:
            values = np.loadtxt(lines, kinds, None, self.separator.strip(" ") or None, ndmin=1)
        except ValueError:
            return None
        if len(values) != len(lines):
            return None
        lines.clear()
        self._taken += len(values)
        numbers = np.arange(self._taken - len(values), self._taken) + 1
        return numbers, [Column.parse(values[name].copy()) for name, _ in kinds]

    def _lines(self) -> Iterator[str]:
        while line := self._ahead.popleft() if self._ahead else self._file.readline():
            self._taken += 1
            line = _MONITOR_STAMP.sub("", line)
            yield line.expandtabs(1).strip().removeprefix("# ") if self.separator == " " else line
        self._ended = True

    def _utf8(self, content: bytes) -> bytes:
        matches = from_bytes(
            content, threshold=100, cp_isolation=_ENCODINGS, preemptive_behaviour=False
        )
        match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding))
        if not match.encoding.startswith("utf"):
            log.warning("%s is not UTF-8, so it was read as Western European text.", self._source)
        return str(match).encode().replace(b"\0", b"")
