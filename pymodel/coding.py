"""From rows in the user's units to the codes of a network's features."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from lutwise.errors import InputError, require
from lutwise.progress import log

from .arrays import Array, Floats, Ints
from .features import Feature, quantise, unmasked
from .names import absent, are_anonymous, listed, match, positions, quote, tidy
from .scanning import are_frames

if TYPE_CHECKING:  # Arrow is slow to import, and arrays do not need it
    from .column import Column


def encode(features: Sequence[Feature], rows: Any, image: Sequence[int] | None = None) -> Ints:
    """Codes for rows of numbers, pictures of the shape `image`, or a data frame's columns."""
    if is_dataframe(rows):
        return _dataframe_codes(features, rows)
    values, count = unmasked(rows), len(features)
    require(
        not image or values.ndim < 3 or values.shape[1:3] == tuple(image),
        f"the network takes pictures of shape {tuple(image or ())}, not {values.shape[1:]}",
    )
    require(
        values.ndim >= 2 and np.prod(values.shape[1:]) == count,
        f"the network takes rows of {count} features, not an array of shape {values.shape}",
    )
    require(values.dtype.kind in "biuf", f"rows must hold numbers, not {values.dtype.name}")
    values = values.reshape(len(values), count)
    codes = quantise(features, values)
    if image and len(values):
        _check_pixels(features[0], values)
    elif len(values):
        _warn_of_surprises(features, values)
    return codes


def encode_samples(
    features: Sequence[Feature], rows: Any, frame: tuple[int, ...], may_be_stream: bool = True
) -> Ints:
    """For a scanning network: `codes[row, sample, feature]`, or a stream's `[sample, feature]`."""
    if is_dataframe(rows):
        return _dataframe_codes(features, rows)
    values, channels = np.asarray(rows), len(features)
    is_framed = are_frames(values.shape, frame, channels)
    require(
        is_framed or (may_be_stream and values.shape[1:] == (channels,)),
        f"the network takes {'pictures' if frame[1:] else 'series'} of shape "
        f"{(*frame, channels)}, "
        + f"or a stream with {channels} values in each row, " * may_be_stream
        + f"not an array of shape {values.shape}",
    )
    image = frame if len(frame) == 2 else None
    codes = encode(features, values.reshape(-1, channels), image)
    return codes.reshape(len(values), math.prod(frame), channels) if is_framed else codes


def is_dataframe(data: Any) -> bool:
    """Whether this has named columns: a pandas or polars frame, an Arrow table, or a dict."""
    return hasattr(data, "columns") or isinstance(data, Mapping)


def dataframe_columns(dataframe: Any) -> list[tuple[str, Any]]:
    """Each column's name and its values."""
    require(type(dataframe).__name__ != "LazyFrame", "collect() the lazy frame first")
    if hasattr(dataframe, "items"):
        return [(tidy(str(name)), values) for name, values in dataframe.items()]
    if hasattr(dataframe, "column_names"):
        return list(zip(map(tidy, dataframe.column_names), dataframe.columns, strict=True))
    return [(tidy(name), dataframe[name]) for name in dataframe.columns]


def column_values(feature: Feature, column: Column) -> tuple[Floats, Array, str]:
    """A column's values for a feature, the cells that it cannot take, and why not."""
    values: Floats
    if feature.categories:
        cells, index = column.factor()
        values = np.array(positions(cells, feature.categories), np.float64)[index]
        unknown, complaint = values < 0, f"is none of {listed(feature.categories)}"
        values[unknown] = np.nan
        unknown &= ~column.missing
    else:
        column = column.without(*feature.affixes)
        values, unknown, complaint = column.numbers, column.words, "is not a number"
        if feature.span != (0, 1) or not unknown.any() or not np.isnan(values).all():
            return values, np.isnan(values) if feature.missing is None else unknown, complaint
        cells, index = column.factor()  # yes, no and a new word
        values = np.array(positions(cells, ["no", "yes", "false", "true"]), np.float64)[index]
        unknown = unknown & (values < 0)
        values = np.where(values < 0, np.nan, values % 2)
    if feature.default is None:
        return values, np.isnan(values), complaint
    if unknown.any():
        new = listed(column.take(np.flatnonzero(unknown)).factor()[0])
        log.warning(
            "Column %s: never trained on %s, so took the commonest.", quote(feature.name), new
        )
    return np.where(unknown, feature.default, values), np.zeros(len(values), bool), complaint


def column_codes(features: Sequence[Feature], columns: Sequence[Floats]) -> Ints:
    """The codes of each feature's values."""
    values = np.array(columns).T
    _warn_of_surprises(features, values)
    return quantise(features, values)


def matched_columns(features: Sequence[Feature], dataframe: Any) -> list[Column]:
    """Each feature's column of a data frame, by name."""
    from .column import Column

    named, wanted = dataframe_columns(dataframe), [feature.name for feature in features]
    names = [name for name, _ in named]
    places = match(wanted, names, "the frame")
    if are_anonymous(wanted) and places == [None] * len(names):
        places = [*range(len(names))]
    if lacking := [name for name, k in zip(wanted, places, strict=True) if k is None]:
        raise InputError(absent(lacking, names, "the frame"))
    return [Column.of(named[place][1]) for place in places if place is not None]


def dataframe_values(features: Sequence[Feature], columns: Sequence[Column]) -> list[Floats]:
    """The values of each feature's column. A cell that its feature cannot take is refused."""
    found = []
    for feature, column in zip(features, columns, strict=True):
        values, refused, complaint = column_values(feature, column)
        if refused.any():
            row = int(refused.argmax())
            raise InputError(
                f"the frame, row {row}, column {quote(feature.name)}: "
                f"{column.describe(row, complaint)}. Mend the table, or drop such rows."
            )
        found.append(values)
    return found


def plausible_range(feature: Feature) -> tuple[float, float]:
    """The range that was trained on, and half as much again on each side."""
    low, high = feature.span or (-np.inf, np.inf)
    margin = (high - low) / 2 or max(1, abs(high) / 2)
    return low - margin, high + margin


def _dataframe_codes(features: Sequence[Feature], dataframe: Any) -> Ints:
    return column_codes(features, dataframe_values(features, matched_columns(features, dataframe)))


def _warn_of_surprises(features: Sequence[Feature], values: Array) -> None:
    """Say which columns hold what training never met: a gap, or a value far out of range."""
    if not len(values) or not any(feature.span for feature in features):
        return
    lows, highs = np.array([plausible_range(feature) for feature in features]).T
    least, most = values.min(axis=0), values.max(axis=0)
    doubtful = np.flatnonzero(~((least >= lows) & (most <= highs))).tolist()
    far, gaps = [], []
    for k in doubtful:
        column = values[:, k]
        outside = np.isfinite(column) & ((column < lows[k]) | (column > highs[k]))
        if outside.any():
            far.append((features[k], column[outside]))
        if np.isnan(least[k]) and not features[k].nullable:
            gaps.append(features[k].name)
    if gaps:
        log.warning(
            "No value of %s was missing in training, so gaps took the median.", listed(gaps)
        )
    if far:
        feature, outliers = far[0]
        log.warning(
            "Values of %s lie far outside what was trained on, so their answers are in doubt: "
            "%s was %g to %g, and is now %g.",
            listed(feature.name for feature, _ in far),
            quote(feature.name),
            *feature.span or (),
            outliers[0],
        )


def _check_pixels(pixel: Feature, values: Array) -> None:
    """Refuse pictures on another scale, such as 0 to 1 in place of 0 to 255."""
    if pixel.span is None:
        return
    (low, high), least, most = plausible_range(pixel), values.min(), values.max()
    is_faint = 0 < most < pixel.span[1] / 16 and (most <= 1 or (values % 1).any())
    require(
        not (least < low or most > high or is_faint),
        f"the network was trained on pixels from {pixel.span[0]:g} to {pixel.span[1]:g}, and these "
        f"are from {least:g} to {most:g}; scale them as the training pictures were",
    )
