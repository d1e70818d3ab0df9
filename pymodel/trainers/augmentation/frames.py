"""Augmentation for scanning networks.

Pictures are warped. Series are warped in time, and their channels rotated, scaled and mixed, after
Um et al. (2017).
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from lutwise.jit import kernel
from lutwise.pymodel.arrays import Array, Floats, Ints
from lutwise.pymodel.data.dataset import Dataset

from .warping import warped

_SHIFT, _STRETCH, _BEND = 0.06, 0.12, 0.03  # at full strength, as shares of the series' length
_GAIN = 0.25  # the spread of each channel's scale
_OFFSET, _MIXING = 0.2, 0.2  # as shares of each channel's spread
_ANGLE = 0.25  # radians, about each axis
_KNOTS, _AXES = 5, 3


class Strengths(NamedTuple):
    """Of each kind of perturbation, where 1 is strong. Pictures are only warped."""

    warp: float = 0.0
    gain: float = 0.0  # and mixing of channels
    offset: float = 0.0
    rotation: float = 0.0  # of the sensor, if the channels come in threes, as its axes would


class FrameAugmenter:
    """Perturbs the frames of a dataset. Switches, categories and gaps only move in time."""

    def __init__(self, dataset: Dataset) -> None:
        self._codes, features = dataset.codes, dataset.features
        self._frame = dataset.frame or ()
        self._tops = np.array([feature.top for feature in features], np.float64)
        self._smooth = np.array([f.bits > 1 and not (f.categories or f.nullable) for f in features])
        sample = dataset.thinned(1000).codes
        self._spreads = sample.std(axis=(0, 1)) * self._smooth
        self._scales = np.array([feature.scale for feature in features])
        zeros = -self._scales * [feature.offset for feature in features]
        # A sensor that gives no negative numbers has its zero in mid-range.
        self._zeros = zeros if (zeros > 0).any() else sample.mean(axis=(0, 1))

    def near(self, origins: Ints, strengths: Strengths, rng: np.random.Generator) -> Ints:
        """A perturbed copy of each of these rows."""
        codes = self._codes[origins]
        if not any(strengths):
            return codes
        if len(self._frame) == 1:
            return self._stretched(codes, strengths, rng)
        (height, width), seed = self._frame, rng.integers(1 << 63)  # the same for every colour
        colours = (
            warped(colour, (height, width), strengths.warp, np.random.default_rng(seed))
            for colour in np.moveaxis(codes, 2, 0)
        )
        return np.stack([colour.T for colour in colours]).T

    def _stretched(self, codes: Ints, strengths: Strengths, rng: np.random.Generator) -> Ints:
        rows, samples, channels = codes.shape
        knots = np.linspace(-0.5, 0.5, _KNOTS)
        moves = rng.normal(0, _BEND, (rows, _KNOTS)) + rng.normal(0, _SHIFT, (rows, 1))
        moves += rng.normal(0, _STRETCH, (rows, 1)) * knots
        times = (knots + 0.5 + strengths.warp * moves) * (samples - 1)
        stretched = np.empty(codes.shape, np.float32 if self._tops.max() < 1 << 20 else np.float64)
        _resample(codes, times, self._smooth, stretched)

        if strengths.rotation and self._smooth.all() and channels % _AXES == 0:
            stretched = self._rotated(stretched, strengths.rotation * _ANGLE, rng)

        spreads, same = self._spreads, np.eye(channels)
        mixing = rng.normal(0, strengths.gain * _MIXING / channels**0.5, (rows, channels, channels))
        mixing *= np.divide(1, spreads, out=0 * spreads, where=spreads > 0)[:, None] * spreads
        gains = rng.normal(0, strengths.gain * _GAIN / 2**0.5, (rows, channels + 1))
        mixing += same * np.exp((gains[:, :1] + gains[:, 1:]) * self._smooth)[:, None]
        means = np.ones((1, samples), stretched.dtype) @ stretched / samples
        offsets = means + rng.normal(0, strengths.offset * _OFFSET, means.shape) * spreads
        stretched = (stretched - means) @ mixing.astype(means.dtype) + offsets.astype(means.dtype)
        return np.asarray(np.rint(stretched).clip(0, self._tops.astype(means.dtype)), codes.dtype)

    def _rotated(self, codes: Floats, angle: float, rng: np.random.Generator) -> Floats:
        """Every three channels of a series are turned alike, in the user's units."""
        turns = Rotation.from_rotvec(rng.normal(0, angle, (len(codes), _AXES))).as_matrix()
        mixing = np.kron(np.eye(len(self._scales) // _AXES), turns)
        mixing *= self._scales / self._scales[:, None]
        zeros = self._zeros.astype(codes.dtype)
        return np.asarray((codes - zeros) @ mixing.astype(codes.dtype) + zeros)


@kernel
def _resample(codes: Ints, times: Array, smooth: Array, out: Array) -> None:
    """Read each series at times that run straight between knots, and reflect off its ends.

    Smooth channels are read by cubic interpolation (Catmull-Rom), which blurs less than linear.
    """
    rows, samples, channels = codes.shape
    last, pieces = samples - 1, times.shape[1] - 1
    for row in range(rows):
        for sample in range(samples):
            along = sample * pieces / last
            k = min(int(along), pieces - 1)
            time = abs(times[row, k] + (times[row, k + 1] - times[row, k]) * (along - k))
            time = max(0, last - abs(last - time))
            at = int(time)
            t, before, after, far = time - at, max(at - 1, 0), min(at + 1, last), min(at + 2, last)
            for c in range(channels):
                p, q = float(codes[row, before, c]), float(codes[row, at, c])
                r, s = float(codes[row, after, c]), float(codes[row, far, c])
                bend = r - p + t * (2 * p - 5 * q + 4 * r - s + t * (3 * (q - r) + s - p))
                out[row, sample, c] = q + t * bend / 2 if smooth[c] else q if t < 0.5 else r
