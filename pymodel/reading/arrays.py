"""Arrays that hold a series or a picture in each row."""

from dataclasses import replace
from typing import Any, Literal, get_args

from lutwise.errors import require
from lutwise.pymodel.arrays import Array
from lutwise.pymodel.data.inputs import read_inputs
from lutwise.pymodel.scanning import MAX_SAMPLES

from .framing import MIN_SAMPLES

_Kind = Literal["series", "windows", "pictures"]
Scan = _Kind | None

MAX_CHANNELS = 256
_COLOURS = {1: ["grey"], 3: ["red", "green", "blue"]}


def frame_inputs(x: Array, scan: Scan) -> dict[str, Any]:
    """The `features`, `codes`, `frame` and `sliding` of a dataset."""
    require(scan in get_args(_Kind), f"scan is 'series', 'windows' or 'pictures', not {scan!r}")
    inputs = _picture_inputs(x) if scan == "pictures" else _series_inputs(x)
    return inputs | {"sliding": scan == "windows"}


def _series_inputs(x: Array) -> dict[str, Any]:
    """A channel has one coding at all times."""
    require(
        x.ndim in (2, 3), f"series are shaped (rows, time, channels), not {x.shape}; try --scan"
    )
    x = x.reshape(*x.shape[:2], -1)
    require(
        x.shape[2] <= max(x.shape[1], 32),
        f"series are shaped (rows, time, channels), and {x.shape} has more channels than time "
        "steps; swap the last two axes",
    )
    check_frame(x.shape[1], x.shape[2])
    inputs = read_inputs(x.reshape(-1, x.shape[2]), linear=True)
    return inputs | {"codes": inputs["codes"].reshape(x.shape), "frame": x.shape[1:2]}


def _picture_inputs(x: Array) -> dict[str, Any]:
    """All channels have one coding."""
    require(
        x.ndim in (3, 4) and min(x.shape[1:3]) >= MIN_SAMPLES and x[0, 0, 0].size <= 4,
        "pictures are shaped (rows, height, width), or (rows, height, width, colours), with sides "
        f"of at least {MIN_SAMPLES}; not {x.shape}",
    )
    channels = x[0, 0, 0].size
    check_frame(x.shape[1] * x.shape[2], channels)
    inputs = read_inputs(x.reshape(-1, 1, 1))
    names = _COLOURS.get(channels, [f"x{k}" for k in range(channels)])
    return {
        "features": tuple(replace(inputs["features"][0], name=name) for name in names),
        "codes": inputs["codes"].reshape(len(x), -1, channels),
        "frame": x.shape[1:3],
    }


def check_frame(samples: int, channels: int) -> None:
    require(
        MIN_SAMPLES <= samples <= MAX_SAMPLES,
        f"a series or picture has {MIN_SAMPLES} to {MAX_SAMPLES:,} samples, not {samples:,}",
    )
    require(
        channels <= MAX_CHANNELS,
        f"a sample has at most {MAX_CHANNELS} channels, not {channels:,}; choose --features",
    )
