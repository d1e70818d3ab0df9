"""What serial monitors and print statements put around the values of a log."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

# Arduino's "10:00:00.123 -> ", PlatformIO's "10:00:00.123 > ", minicom's "[2026-03-01 10:00:00] "
_STAMP = re.compile(r"\A\[?(\d{4}-\d\d-\d\d[ T])?\d\d:\d\d:\d\d([.:]\d+)?(\] ?| -?> )")
_BRACKETS = re.compile(r"[(\[](.*)[)\]]\s*")  # Python's print((left, right))
_NAME = re.compile(r"(?<![^\s,;|])([^\W\d]\w*) ?[:=] ?")  # a plotter's "left:512,right:80"


@dataclass(frozen=True)
class Wrapping:
    """Whether lines have a time stamp and brackets, and the names that stand before the values."""

    stamped: bool = False
    bracketed: bool = False
    names: tuple[str, ...] = ()

    @classmethod
    def of(cls, lines: Sequence[str]) -> "Wrapping":
        """What most of these lines have."""
        texts = [text for line in lines if (text := _STAMP.sub("", line).strip())]
        names, count = Counter([*map(_names, texts), ()]).most_common(1)[0]
        return cls(
            any(map(_STAMP.match, lines)),
            2 * sum(bool(_BRACKETS.fullmatch(text)) for text in texts) > len(texts),
            names if len(names) > 1 and 2 * count > len(texts) else (),
        )

    def remove(self, line: str) -> str:
        line = _STAMP.sub("", line) or "\n"
        if self.bracketed and (match := _BRACKETS.fullmatch(line)):
            return match[1].replace("'", '"') + "\n"
        if not self.names or line.isspace():
            return line
        if _names(line) == self.names:
            return _NAME.sub("", line)
        # With other names its values would land in the wrong columns. As one cell, it is a bad row.
        return '"{}"\n'.format(line.strip().replace('"', ""))


def _names(line: str) -> tuple[str, ...]:
    return tuple(_NAME.findall(line)) if _NAME.match(line.lstrip()) else ()
