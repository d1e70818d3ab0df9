"""Columns that count rows or time. A network that learned from one would fail on the next log."""

import re
from typing import Literal

import numpy as np

from .column import Column

_TIME = re.compile(
    r"(.*_)?(time|timestamp|date|datetime|elapsed|uptime|millis|micros|epoch)(_.*)?"
    r"|(t|ts|time|ticks?)_?([mun]?s)?|[mu]s|secs?|seconds"
)
_ROW = re.compile(r"(.*_)?(id|index|idx)|(row|line|sample|frame|seq)(_?(no|num|number))?|nr|no")
_DATE = re.compile(
    r"(\d{1,4}[-/.]\d\d?[-/.]\d{1,4})?[ T,]*"
    r"(\d\d?:\d\d(:\d\d)?([.,]\d+)?( ?[AP]M)? ?(Z|UTC|[-+]\d\d:?\d\d)?)?"
)
_RESTARTS = 3
_ENOUGH_ROWS = 10  # fewer may rise by chance


def counts(name: str, column: Column, named: bool) -> Literal["time", "rows", "perhaps", None]:
    """What a column counts, judged by its name, if the user `named` it, and by its values."""
    words = "_".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower()))
    if not column.is_numeric:
        cells = [str(column[row]) for row in np.flatnonzero(~column.missing)[:50]]
        form = re.compile(r".*\d\d.*") if _TIME.fullmatch(words) else _DATE
        return "time" if 2 * sum(bool(form.fullmatch(c)) for c in cells) > len(cells) else None
    values = column.numbers[~np.isnan(column.numbers)]
    steps = np.diff(values)
    if len(values) < 4 or not steps.any():
        return None
    # A few steps may go back: logs are joined together, and robots restart.
    rises = bool((steps > 0).sum() >= max(3, 30 * (steps < 0).sum()))
    is_index = named and words in ("column1", "unnamed_0")  # as pandas writes and reads it
    is_time, is_row = bool(_TIME.fullmatch(words)), _ROW.fullmatch(words) or is_index
    if is_time + rises + (values.min() > 1e9) >= 2:  # seconds since 1970 are that large
        return "time"
    if is_row and len(np.unique(values)) > 0.9 * len(values) and (values % 1 == 0).all():
        return "rows"
    if len(values) < _ENOUGH_ROWS:
        return None
    if (steps < 0).sum() > _RESTARTS and (steps > 0).sum() > _RESTARTS and not is_time:
        return "perhaps" if is_row or rises else None  # such as one axis of a grid
    if (steps == -1).mean() > 0.95 or (steps == 1).mean() > 0.95:
        return "rows"
    if rises and (steps > 0).mean() > 0.95:
        usual = np.median(steps)
        is_steady = np.median(abs(steps - usual)) < usual / 5
        return "time" if is_steady or not named else "perhaps"
    return "perhaps" if is_time or is_row or rises else None
