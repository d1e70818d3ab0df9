"""Matching names and labels as people type them, and quoting them in messages."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase

from lutwise.errors import InputError, require

Columns = str | int | Sequence[str | int] | None  # names, patterns, or numbers from 1

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?")


def tidy(text: str) -> str:
    """Text without what cannot be seen: stray spaces, and how accents are composed."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def fold(name: object) -> str:
    """A name without the differences that people do not mean: `Far Left` is `far_left`."""
    text = unicodedata.normalize("NFKC", str(name)).casefold()
    return re.sub(r"[\s_]|(?<=\w)-", "", text)  # but -1 is not 1


def loosen(label: object) -> str | float:
    """What a label says, whatever its letter case, spaces, full stop or leading zeros."""
    text = re.sub(r"\s|(?<=\w\w)\.$", "", unicodedata.normalize("NFKC", str(label)).casefold())
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else text


def match(wanted: Sequence[str], names: Sequence[str], source: str) -> list[int | None]:
    """The place among `names` of each name wanted, if it is there."""
    alike, twins = _groups(names), _groups(wanted)
    places: list[int | None] = []
    unsure = []
    for k, name in enumerate(wanted):
        found, group = alike[fold(name)], twins[fold(name)]
        exact = [[place for place in found if names[place] == tidy(wanted[r])] for r in group]
        if all(len(each) == 1 for each in exact):
            places.append(exact[group.index(k)][0])
        elif len(found) == len(group):
            places.append(found[group.index(k)])
            if len(found) > 1:
                unsure.append(name)
        else:
            require(len(found) <= len(group), f"{source} has several columns named {quote(name)}")
            places.append(next(iter(exact[group.index(k)]), None))
    order = [place for place in places if place is not None]
    require(
        not unsure or order == sorted(order),
        f"columns {listed(unsure)} differ only by letter case, so {source} must spell them "
        "exactly or keep the order that they had in training",
    )
    return places


def option_items(columns: Columns, names: Sequence[str] = ()) -> list[str]:
    """The items of an option such as "left,right". One of `names` may itself hold a comma."""
    if isinstance(columns, str) and columns not in names:
        return [tidy(item) for item in columns.split(",") if item.strip()]
    items = [columns] if isinstance(columns, str | int) else () if columns is None else columns
    return [tidy(str(item)) for item in items]


def choose(columns: Columns, names: Sequence[str], source: str) -> list[int]:
    """The places of the columns that an option asks for, in its order."""
    places = []
    for item in option_items(columns, names):
        found = [k for k, name in enumerate(names) if name == item]
        found = found or _groups(names)[fold(item)]
        require(len(found) < 2, f"{source} has several columns like {quote(item)}; give its number")
        if not found and (span := re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", item)):
            first, last = int(span[1]), int(span[2] or span[1])
            found = [*range(first - 1, last)] if first and last <= len(names) else []
        elif item.isdecimal() and 0 < int(item) <= len(names):  # "1", in the header Sign,1,2,3
            found = found if names[int(item) - 1].isdecimal() else [int(item) - 1]
        found = found or [k for k, n in enumerate(names) if fnmatchcase(n.lower(), item.lower())]
        if not found:
            raise InputError(absent([item], names, source))
        places += found
    return list(dict.fromkeys(places))


def positions(labels: Iterable[object], known: Sequence[object]) -> list[int]:
    """Each label's place among those known, or -1. Its spelling counts only if it must."""
    keys = [loosen(label) for label in known]
    counts = Counter(keys)
    loose = {key: place for place, key in enumerate(keys) if counts[key] == 1}
    exact = {str(label): place for place, label in enumerate(known)}
    return [exact.get(str(label), loose.get(loosen(label), -1)) for label in labels]


def are_anonymous(names: Sequence[str]) -> bool:
    """Whether these are the names made up for an array's or a headerless table's columns."""
    is_array = all(name == f"x{k}" for k, name in enumerate(names))
    return is_array or all(re.fullmatch(r"column\d+", name) for name in names)


def quote(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= 40 else text[:37] + "...")


def listed(values: Iterable[object], most: int = 8) -> str:
    texts = [quote(value) for value in values]
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def absent(wanted: Sequence[str], names: Sequence[str], source: str) -> str:
    """The message for columns that are not there."""
    close = get_close_matches(wanted[0], [name for name in names if name not in wanted], 1)
    hint = f" Did you mean {quote(close[0])}?" if close else ""
    return f"{source} has no column {listed(wanted)}; it has {listed(names)}.{hint}"


def _groups(names: Sequence[str]) -> dict[str, list[int]]:
    groups = defaultdict(list)
    for place, name in enumerate(names):
        groups[fold(name)].append(place)
    return groups
