"""Pieces of C source: integer types, comments, and constant tables that an AVR keeps in flash."""

import json
import re
from textwrap import fill

import numpy as np
from numpy.typing import ArrayLike

from lutwise.pymodel.arrays import Ints

FLASH_MACROS = """\
#ifdef __AVR__
#include <avr/pgmspace.h>
#define LUTWISE_FLASH PROGMEM
#define LUTWISE_READ8(x) pgm_read_byte(&(x))
#define LUTWISE_READ16(x) pgm_read_word(&(x))
#define LUTWISE_READ32(x) pgm_read_dword(&(x))
#define LUTWISE_READ64(x) \\
    (pgm_read_dword(&(x)) | (uint64_t)pgm_read_dword((const uint8_t *)&(x) + 4) << 32)
#else
#define LUTWISE_FLASH
#define LUTWISE_READ8(x) (x)
#define LUTWISE_READ16(x) (x)
#define LUTWISE_READ32(x) (x)
#define LUTWISE_READ64(x) (x)
#endif"""
UNDEFINE_MACROS = """\
#undef LUTWISE_FLASH
#undef LUTWISE_READ8
#undef LUTWISE_READ16
#undef LUTWISE_READ32
#undef LUTWISE_READ64"""


class Tables:
    """Collects constant tables. Their `text` goes between the two sets of macros."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._tables: list[str] = []

    @property
    def text(self) -> str:
        return "\n".join(self._tables)

    def read(self, what: str, values: Ints, index: str) -> str:
        """Store constants, and give the expression that reads the one at `index`."""
        items = values.ravel().tolist() or [0]
        kind, name = c_type(items), f"{self.name}_{what}"
        if min(items) == max(items):
            return f"({kind}){items[0]}"
        rows = fill(
            ", ".join(map(str, items)), 100, initial_indent="    ", subsequent_indent="    "
        )
        self._tables.append(f"static const {kind} {name}[] LUTWISE_FLASH = {{\n{rows}\n}};")
        return f"({kind})LUTWISE_READ{kind.strip('uint_')}({name}[{index}])"


def c_type(values: ArrayLike) -> str:
    """The narrowest C type that holds all these whole numbers."""
    numbers = np.asarray(values)
    low, high = int(numbers.min()), int(numbers.max())
    needed = max(high, ~low).bit_length() + (low < 0)
    return f"{'u' * (low >= 0)}int{next(bits for bits in (8, 16, 32, 64) if bits >= needed)}_t"


def c_text(value: object) -> str:
    """A user's text as JSON that cannot end a comment, open one or make a trigraph."""
    text = json.dumps(value, ensure_ascii=not str(value).isprintable())
    return re.sub(r"[*](?=/)|(?<=/)[*]|(?<=[?])[?]", lambda mark: f"\\u{ord(mark[0]):04x}", text)


def loop(count: int, *body: str, counter: str = "k") -> list[str]:
    head = f"for ({c_type([count])} {counter} = 0; {counter} < {count}; {counter}++) {{"
    return [head, *(f"    {line}" for line in body), "}"]


def indented(lines: list[str], depth: int = 1) -> str:
    return "\n".join("    " * depth + line for line in lines)
