"""One cell of a table: a number, a text or nothing."""

import math
import re
import unicodedata
from collections.abc import Iterable

Cell = float | str  # the empty text is a missing value

_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")
_MISSING = re.compile(r"NA|(?i:[-+]?nan|n/a|null|<na>)|NaT|#N/A|#[A-Z/0]+[!?]")
_SIGNS = str.maketrans("\N{MINUS SIGN}\N{FULLWIDTH FULL STOP}", "-.")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def tidy(text: str) -> str:
    """Text without what cannot be seen: stray spaces, colour codes, how accents are composed."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def parse(raw: object, point: str = ".") -> Cell:
    """What a cell holds. `point` settles whether 1.234 or 1,234 is a number; the other is text."""
    text = "" if raw is None else tidy(str(raw))
    digits = text.translate(_SIGNS)
    if _NUMBER.fullmatch(digits) and (point in digits or not _THOUSANDS.fullmatch(digits)):
        number = float(digits.replace(",", "."))
        return number if math.isfinite(number) else text
    return "" if _MISSING.fullmatch(text) else text


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(tidy(text).translate(_SIGNS)))


def decimal_point(texts: Iterable[str], default: str) -> str:
    """The decimal point that most of these use, not counting any that might mark thousands."""
    clear = "".join(t for t in texts if is_number(t) and not _THOUSANDS.fullmatch(tidy(t)))
    return max(default, ".", ",", key=clear.count)


def spell(cell: Cell) -> str:
    """A cell as text, with whole numbers written as such."""
    return cell if isinstance(cell, str) else repr(cell).removesuffix(".0")


def quote(cell: Cell) -> str:
    """A cell for a message."""
    text = spell(cell)
    return repr(text if len(text) <= 40 else text[:37] + "...")
