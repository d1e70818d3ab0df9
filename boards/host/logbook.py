"""A table that only grows, a whole row at a time."""

import csv
import io
import math
import os
import time
from collections.abc import Sequence
from pathlib import Path

from lutwise.errors import InputError, require
from lutwise.pymodel.robot import SAMPLE_MS

_SYNC_S = 1
_BETWEEN_TAKES_S = 1  # at least, so that the times alone show a break


class Logbook:
    """Adds to the table at `path`, which must have these columns. The first is the time.

    A row is on its way to the disk before `add` returns. Use it in a `with` block.
    """

    def __init__(self, path: Path, columns: Sequence[str]) -> None:
        self.rows, self._path = 0, path
        self._last_s: float | None = None
        self._opening = _line(columns)
        self._synced_s = self._added_s = time.perf_counter()
        if path.exists() and path.stat().st_size:
            self._carry_on(columns)
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("ab", buffering=0)

    def __enter__(self) -> Logbook:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()
        if self._path.is_file() and not self._path.stat().st_size:
            self._path.unlink()

    def add(self, values: Sequence[object], follows: bool = False) -> None:
        """Add a row `SAMPLE_MS` after the one that it `follows`, or else start a new take."""
        now, size, line = time.perf_counter(), self._file.tell(), self._opening
        if self._last_s is None:
            time_s = 0.0
        elif follows:
            time_s = self._last_s + SAMPLE_MS / 1000
        else:
            time_s = self._last_s + max(_BETWEEN_TAKES_S, now - self._added_s)
            line += b"\n"
        line += _line([f"{time_s:.3f}", *values])
        try:
            while line:
                line = line[self._file.write(line) :]
        except OSError as error:
            self._file.truncate(size)  # a full disk must not leave half a row
            raise OSError(error.errno, error.strerror, str(self._path)) from None
        self.rows, self._opening = self.rows + 1, b""
        self._last_s, self._added_s = round(time_s, 3), now
        if now - self._synced_s > _SYNC_S:
            self._synced_s = now
            os.fsync(self._file.fileno())

    def _carry_on(self, columns: Sequence[str]) -> None:
        text = self._path.read_text("utf-8-sig", "replace")
        lines = text.strip().splitlines() or [""]
        require(
            lines[0] == self._opening.decode().strip(),
            f"{self._path} is not a log with the columns {', '.join(columns)}; choose another file",
        )
        last = next(csv.reader(lines[-1:]))
        try:
            ended_s = float(last[0]) if len(lines) > 1 else 0.0
        except ValueError:
            ended_s = math.nan
        if len(last) != len(columns) or not math.isfinite(ended_s):
            raise InputError(f"the last line of {self._path} is not a whole row; remove that line")
        self._last_s = ended_s if len(lines) > 1 else None
        self._opening = b"" if text.endswith("\n") else b"\n"


def _line(values: Sequence[object]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(values)
    return text.getvalue().encode()
