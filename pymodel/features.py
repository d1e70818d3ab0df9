"""Features: how a column in the user's units becomes an unsigned integer, its code."""

import math
import sys
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from lutwise.errors import require

from .arrays import Array, Floats, Ints

MAX_BITS = 32
REAL_BITS = 13  # as fine as most sensors; a trainer drops the bits that it does not read
MAX_KNOTS = 64
_MOST_ROWS = 100_000  # are enough to place knots
_HUGE = 1e300  # any larger, and the width of a range could overflow


@dataclass(frozen=True)
class Feature:
    """One input: `code = round((value - offset) * scale)`, saturated to `bits` bits.

    categories: the texts of a text column. Its value is the position of the text among them.
    knots: (value, code) pairs, for a column that one scale would flatten. The code is then
        interpolated between them, and `scale` and `offset` only give the ends.
    nullable: whether the top code means "missing". Values then saturate one below it.
    default: the code of an unknown category, and of a missing value if it has no code of its own.
    affixes: the text before and after each number in the training table, such as a unit.
    span: the least and the greatest value to expect.
    """

    name: str
    bits: int = 1
    scale: float = 1.0
    offset: float = 0.0
    categories: tuple[str, ...] = ()
    _: KW_ONLY
    knots: tuple[tuple[float, int], ...] = ()
    nullable: bool = False
    affixes: tuple[str, str] = ("", "")
    default: int | None = field(default=None, compare=False)
    span: tuple[float, float] | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "categories", tuple(self.categories))
        object.__setattr__(self, "knots", tuple((float(v), int(c)) for v, c in self.knots))
        prefix, suffix = self.affixes
        object.__setattr__(self, "affixes", (prefix, suffix))
        texts, what = (self.name, prefix, suffix, *self.categories), f"feature {self.name!r}"
        require(all(isinstance(t, str) for t in texts), "feature names and categories must be text")
        require(
            type(self.bits) is int and 1 <= self.bits <= MAX_BITS,
            f"{what} must have 1 to {MAX_BITS} bits, not {self.bits!r}",
        )
        require(
            0 < self.scale < math.inf and math.isfinite(self.offset),
            f"{what} needs a positive scale and a finite offset",
        )
        require(isinstance(self.nullable, bool), f"{what}: nullable must be true or false")
        require(
            len(self.categories) <= self.highest + 1,
            f"{what} has too many categories for {self.bits} bits",
        )
        require(
            len(self.knots) != 1
            and all(abs(v) <= _HUGE and 0 <= c <= self.highest for v, c in self.knots)
            and all(a[0] < b[0] and a[1] <= b[1] for a, b in pairwise(self.knots)),
            f"{what} needs two or more knots, whose values and codes rise",
        )
        require(
            self.default is None or (type(self.default) is int and 0 <= self.default <= self.top),
            f"{what} needs a default code from 0 to {self.top}",
        )
        if self.span is not None:
            low, high = map(float, self.span)
            require(-_HUGE <= low <= high <= _HUGE, f"{what} needs a finite span, least first")
            object.__setattr__(self, "span", (low, high))

    @property
    def top(self) -> int:
        """The largest code."""
        return (1 << self.bits) - 1

    @property
    def highest(self) -> int:
        """The largest code that stands for a value."""
        return self.top - self.nullable

    @property
    def missing(self) -> int | None:
        """The code that a missing value gets, or None if one cannot be taken."""
        return self.top if self.nullable else self.default

    @property
    def is_counted(self) -> bool:
        """Whether codes step by one unit, as for sensor counts and pixels."""
        return self.scale == 1 and float(self.offset).is_integer() and not self.knots

    @property
    def is_raw(self) -> bool:
        """Whether every code is the value itself."""
        return self.is_counted and self.offset == 0 and not self.nullable

    def value(self, codes: ArrayLike) -> Floats:
        """What codes, even fractional ones, stand for in the user's units. Missing is NaN."""
        codes = np.asarray(codes, np.float64)
        values = codes / self.scale + self.offset
        if self.knots:
            values = np.asarray(np.interp(codes, *np.transpose(self.knots)[::-1]))
        return np.where(self.nullable & (codes == self.top), np.nan, values)

    @classmethod
    def covering(
        cls,
        name: str,
        values: Array,
        real_bits: int = REAL_BITS,
        *,
        span: tuple[float, float] | None = None,
        linear: bool = False,
    ) -> Feature:
        """The feature for a column, in which NaN is a missing value.

        Whole numbers keep their values, and other numbers get `real_bits` bits. The range is the
        `span`, or else that of the values without wild outliers. `linear` forbids knots.
        """
        ordered: Floats = np.sort(np.asarray(values, np.float64))
        present = ordered[: ordered.searchsorted(np.nan)]
        nullable = len(present) < len(ordered)
        finite = _between(present, -sys.float_info.max, sys.float_info.max)
        is_whole = bool((finite == np.floor(finite)).all()) and not np.any(np.mod(span or 0, 1))
        ordered = present.clip(*span or _bounds(finite, is_whole)) if len(present) else np.zeros(1)
        ordered = ordered if span else _without_outliers(ordered, is_whole)
        least, most = span or (float(ordered[0]), float(ordered[-1]))
        # A power of two keeps "is it negative?" cheap to ask.
        offset = 0 if least >= 0 else -(1 << int(-least - 1).bit_length())
        bits = max(1, int(most - offset + nullable).bit_length())
        if is_whole and bits <= MAX_BITS:
            feature = cls(name, bits, offset=float(offset), nullable=nullable)
        elif most - least < 1 / _HUGE:
            feature = cls(name, offset=least, nullable=nullable)
        else:
            highest = (1 << real_bits) - 1 - nullable
            knots = () if linear else _knots(ordered, least, most, highest)
            scale = highest / (most - least)
            feature = cls(name, real_bits, scale, least, knots=knots, nullable=nullable)
        median = quantise([feature], ordered[len(ordered) // 2, None, None])
        return replace(feature, default=int(median[0, 0]), span=(least, most))


def quantise(features: Sequence[Feature], values: Array) -> Ints:
    """Codes for `values[row, feature]`, in the smallest unsigned type that holds them."""
    highest = np.array([f.highest for f in features])
    dtype = np.min_scalar_type(max(f.top for f in features))
    if values.dtype == dtype and all(f.is_raw for f in features):
        full = highest.min() == np.iinfo(dtype).max
        return values if full else np.minimum(values, highest.astype(dtype))
    offsets, scales, missing = np.array([(f.offset, f.scale, f.missing) for f in features], float).T
    bent = [(k, np.transpose(f.knots)) for k, f in enumerate(features) if f.knots]
    codes = np.empty(values.shape, dtype)
    step = max(1, (1 << 16) // len(features))  # small batches bound the float copy
    for start in range(0, len(values), step):
        batch = values[start : start + step].astype(np.float64)
        with np.errstate(over="ignore"):
            exact = (batch - offsets) * scales
        for k, knots in bent:
            exact[:, k] = np.interp(batch[:, k], *knots)
        rounded = np.floor(exact + 0.5).clip(0, highest)
        if (gaps := np.isnan(batch)).any():
            rounded = np.where(gaps, missing, rounded)
            refused = np.isnan(rounded).any(axis=0)
            require(
                not refused.any(),
                f"a value of {features[refused.argmax()].name!r} is missing (NaN), and the model "
                "has no code for that; fill it in or drop its row",
            )
        codes[start : start + step] = rounded
    return codes


def unmasked(values: ArrayLike) -> Array:
    """As `np.asarray`, but what a masked array hides is missing."""
    if isinstance(values, np.ma.MaskedArray) and values.mask.any():
        return np.where(values.mask, np.nan if values.dtype.kind in "biuf" else "", values.data)
    return np.asarray(values)


def _between(ordered: Floats, low: float, high: float) -> Floats:
    return ordered[ordered.searchsorted(low) : ordered.searchsorted(high, "right")]


def _bounds(finite: Floats, is_whole: bool) -> tuple[float, float]:
    """Where to put the infinities: just beyond the other values, so that each has its own code."""
    least, most = finite[[0, -1]].clip(-_HUGE / 2, _HUGE / 2) if len(finite) else (0, 0)
    margin = 1 if is_whole or most == least else (most - least) / 64
    return least - margin, most + margin


def _without_outliers(ordered: Floats, is_whole: bool) -> Floats:
    trim = 0 if len(ordered) < 20 else 1 + len(ordered) // 1000
    low, high = ordered[trim], ordered[-1 - trim]
    reach = (high - low) * (8 if is_whole else 1) or math.inf
    return _between(ordered, low - reach, high + reach)


def _knots(
    ordered: Floats, least: float, most: float, highest: int
) -> tuple[tuple[float, int], ...]:
    """The fewest knots that keep values apart, or none if a straight line does.

    The curve to follow is halfway between that line and the quantile transform. Each new knot
    goes where the error is greatest, as in the Ramer-Douglas-Peucker algorithm.
    """
    ordered = np.concatenate([[least], ordered[:: 1 + len(ordered) // _MOST_ROWS], [most]])
    values, counts = np.unique(ordered, return_counts=True)
    ranks = np.cumsum(counts) - counts / 2
    curve = (ranks - ranks[0]) / np.ptp(ranks) + (values - least) / (most - least)
    curve = np.rint(curve * highest / 2)
    chosen = [0, len(values) - 1]
    while len(chosen) < MAX_KNOTS:
        codes = np.interp(values, values[chosen], curve[chosen])
        errors = abs(codes - curve)
        # The second test is for trainers that read only the top eight bits.
        is_crowded = _crowding(codes, counts) > 2 + len(ordered) / 500 or (
            _crowding(codes * 256 / highest, counts) > 2 + len(ordered) / 10
        )
        if not is_crowded or errors.max() < 1:
            break
        chosen = sorted([*chosen, int(errors.argmax())])
    return tuple(zip(values[chosen], curve[chosen], strict=True)) if len(chosen) > 2 else ()


def _crowding(codes: Floats, counts: Ints) -> int:
    """The most rows that share one code with a commoner value."""
    starts = np.flatnonzero(np.diff(np.rint(codes), prepend=-1))
    return int((np.add.reduceat(counts, starts) - np.maximum.reduceat(counts, starts)).max())
