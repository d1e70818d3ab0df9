"""What kind of thing a column holds: numbers, categories, free text, the time or row numbers."""

import re
from collections import Counter
from typing import Literal

import numpy as np

from lutwise.pymodel.column import SAMPLE_ROWS, Column

MAX_CATEGORIES = 1000
_MOST_ROWS = 100_000  # are enough to see a trend
_FEW = 10  # different values, which may be categories even if some are numbers
_TIME = re.compile(
    r"(.*_)?(time|timestamp|date|datetime|elapsed|uptime|millis|micros|epoch)(_.*)?"
    r"|(t|ts|time|ticks?)_?([mun]?s)?|[mu]s|secs?|seconds|zeit|datum|temps|fecha|tiempo"
)
_IDENTIFIER = re.compile(r"(.*_)?id|id_.*|(row_|sample_)?(index|idx)|column1|unnamed_0|row_?names")
_COUNTER = re.compile(r"(row|line|sample|frame|seq)(_?(no|num|number))?|nr|no|n|")
_DATE = re.compile(r".*(\d:\d\d|\d[-/.]\w{1,3}[-/.]\d|[^\W\d]{3}[.,]? (\d\d?,? )?(19|20)\d\d).*")
# 12 cm, $3, L:512, 9.8 m/s2
_QUANTITY = re.compile(
    r"[-+]?([^\w\s+.,-]{1,2}|[^\W\d]\w* ?[:=]|) ?[-+]?\d(?:[\d.,]*\d)?(?:[eE][-+]?\d+)? ?"
    r"(\D{0,20}|\D{0,20}[a-z^][23])"
)
# Numbers with mixed units, with unknown marks, or behind a stamp or another value
_HIDDEN = re.compile(
    r"(\W|.*[:=>\])] ?|.*\d\S*\s|[\d.]+[,;|])?[-+]?\d[\d.,' ]*\D{0,8}|0[xX][\da-fA-F]+"
)
# A time of day, and then more than a zone or a year
_STAMPED = re.compile(
    r".*?\d:\d\d:\d\d([.,]\d+)?+"
    r"(?!([]) ]|Z|[aApP]\.?[mM]\.?|[A-Z]{3,4}|[-+]\d\d(:?\d\d)?|(19|20)\d\d)*$).+"
)


def without_affixes(column: Column) -> Column:
    """The column without any text that stands around all its numbers, but for a few damaged."""
    texts = distinct_texts(column.sample()) if column.words.any() else []
    found = Counter(m.groups() for text in texts if (m := _QUANTITY.fullmatch(text)))
    for affixes, count in found.most_common(1):
        if count == len(texts) > 1 or count > max(_FEW, 0.9 * len(texts)):
            return column.without(*affixes)
    return column


def holds_numbers(column: Column) -> bool:
    """Whether it is a column of numbers, so that any word in it is a mistake."""
    if np.isnan(column.numbers).all():
        return False
    sample = column.sample()
    words = len(sample.take(np.flatnonzero(sample.words)).factor()[0])
    numbers = len(np.unique(sample.numbers[~np.isnan(sample.numbers)]))
    if words + numbers <= _FEW and sample.words.sum() > max(1, len(sample) / 20):
        return False  # 2, 4, more
    return words <= numbers and words <= max(2 * _FEW, numbers / 4)


def hidden_number(column: Column) -> str | None:
    """A cell of a text column that is really a column of numbers, badly written."""
    texts = distinct_texts(column.sample())
    hiding = [t for t in texts if (_STAMPED if _DATE.fullmatch(t) else _HIDDEN).fullmatch(t)]
    hiding.sort(key=lambda text: text.replace(".", "").isdigit())
    return hiding[0] if len(hiding) > max(_FEW, 0.9 * len(texts)) else None


def is_free_text(column: Column) -> bool:
    """Whether a text column holds names or notes, too various to be categories."""
    if len(distinct_texts(column.sample())) > 0.9 * MAX_CATEGORIES:
        return True
    return len(distinct_texts(column)) > min(MAX_CATEGORIES, max(8, (~column.missing).sum() // 2))


def counter_kind(name: str, column: Column) -> Literal["time", "rows", "perhaps", None]:
    """What a column counts, if its name and its values agree. "perhaps" if only one says so."""
    words = "_".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower()))
    is_time, is_identifier = _TIME.fullmatch(words), _IDENTIFIER.fullmatch(words)
    first = column.numbers[:_MOST_ROWS]
    values = first[np.isfinite(first)]
    if 2 * len(values) < len(first):
        texts = distinct_texts(column.sample())
        are_dates = 2 * sum(bool(_DATE.fullmatch(text)) for text in texts) > len(texts)
        return ("time" if is_time or is_free_text(column) else "perhaps") if are_dates else None
    steps = np.diff(values.clip(-1e300, 1e300))
    # A few steps may go back: logs are joined together, and robots restart.
    fewer, more = sorted([int((steps > 0).sum()), int((steps < 0).sum())])
    is_monotone = more >= max(2, 30 * fewer)
    if is_time and (is_monotone or values.min() > 1e9):  # seconds since 1970 are that large
        return "time"
    if (is_identifier or _COUNTER.fullmatch(words)) and len(steps) and not (values % 1).any():
        is_unique = is_identifier and len(np.unique(values)) == len(values)
        if is_unique or (steps == 1).mean() > 0.9:
            return "rows"
    is_steady = is_monotone and more > max(_FEW, len(steps) / 2)
    return "perhaps" if is_steady or is_time or is_identifier else None


def is_in_order(times: Column) -> bool:
    """Whether rows mostly follow these times, forwards or backwards. Text is compared as text."""
    first = times.take(np.arange(min(len(times), SAMPLE_ROWS)))
    steps = np.diff(first.factor()[1] if first.words.any() else first.numbers)
    return bool(2 * abs(np.nansum(np.sign(steps))) >= np.count_nonzero(steps))


def distinct_texts(column: Column) -> list[str]:
    return [str(cell) for cell in column.take(np.flatnonzero(~column.missing)).factor()[0]]
