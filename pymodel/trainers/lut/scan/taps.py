"""The taps that detectors may read, and what each one costs.

A *signal* is a channel, or its difference from an earlier sample. A *plane* compares a signal with
a cut at every place of a frame. A tap is a plane, delayed.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from lutwise.pymodel.arrays import Array, Floats, Ints
from lutwise.pymodel.data.dataset import Dataset
from lutwise.pymodel.scanning import MAX_DELAY
from lutwise.pymodel.trainers.lut.bitmatrix import WORD, packed, transpose, words_for
from lutwise.pymodel.trainers.lut.cuts import cheapest

UNUSED = -1  # the last tap, which is always 0 and costs nothing
_SAMPLE_VALUES = 200_000  # of each signal, from which its cuts are chosen
_MOST_PLANES, _MOST_ROW_BITS = 400, 400_000
_TAILS = (0.001, 0.015), (0.985, 0.999)  # the shares of the values under the outermost cuts
_LONGEST_STEP = 64  # samples, in a series
_PICTURE_TAPS, _PICTURE_SHARE = 11, 0.4  # along each side of the window, and its share of a side


class Signal(NamedTuple):
    """`channel`, less what `other` was `delay` samples ago, each without its `drop` lowest bits."""

    channel: int
    other: int | None = None
    delay: int = 0
    drop: int = 0

    def values(self, channels: Ints) -> Ints:
        """`[place, row]`, from signed `channels[channel, place, row]`."""
        values: Ints = channels[self.channel] >> self.drop
        if self.other is not None:
            values[self.delay :] -= channels[self.other, : len(values) - self.delay] >> self.drop
        return values


@dataclass(frozen=True)
class Taps:
    """Planes of `signals[sources[k]] > cuts[k]`, each on offer at all the `steps` of delay.

    A row's comparisons are packed a place at a time, so a few words hold a whole window. Taps are
    numbered by their bit in those words, and the bits that lie between them are never chosen.
    """

    frame: tuple[int, ...]
    widths: Ints  # of the channels
    signals: list[Signal]
    sources: Ints
    cuts: Ints
    steps: Ints
    ones: Floats  # how often each plane is 1

    @classmethod
    def for_dataset(cls, dataset: Dataset, rng: np.random.Generator) -> Taps:
        frame, widths = dataset.frame or (), np.array([f.bits for f in dataset.features])
        rows = rng.permutation(len(dataset))[: 1 + _SAMPLE_VALUES // math.prod(frame)]
        channels = _signed(dataset.codes[rows], widths)
        offered, steps = (_for_pictures if frame[1:] else _for_series)(frame, len(widths))
        share = min(1, min(_MOST_PLANES, _MOST_ROW_BITS / math.prod(frame)) / sum(offered.values()))
        signals: list[Signal] = []
        planes = []
        for signal, count in offered.items():
            if rng.random() < share * count or signal.other is None:
                values = signal.values(channels)[signal.delay :]
                signal, cuts = _with_cuts(signal, values, max(1, int(share * count)), frame)
                values = signal.values(channels)[signal.delay :]
                planes += [(len(signals), cut, (values > cut).mean()) for cut in cuts]
                signals.append(signal)
        sources, chosen, ones = map(np.array, zip(*planes, strict=True))
        return cls(frame, widths, signals, sources, chosen, np.array(steps), ones)

    @property
    def row_bits(self) -> int:
        return math.prod(self.frame) * len(self.cuts)

    def compare(self, codes: Ints) -> Array:
        """Every plane at every place, packed as `[row, word]`, for whole words of rows."""
        channels, planes = _signed(codes, self.widths), len(self.cuts)
        columns = np.zeros((WORD * words_for(self.row_bits), len(codes) // WORD), np.uint64)
        for source, signal in enumerate(self.signals):
            values = signal.values(channels)
            for plane in np.flatnonzero(self.sources == source):
                columns[plane : self.row_bits : planes] = packed(values > int(self.cuts[plane]))
        rows = np.empty((len(codes), len(columns) // WORD), np.uint64)
        transpose(columns, rows, 0)
        return rows

    def neighbour(self, tap: int, rng: np.random.Generator) -> int:
        """A tap with the next cut, or with another delay, or else any."""
        (step, plane), chance = rng.integers(self.grid.shape), rng.random()
        if tap != UNUSED and chance < 0.4:
            step = self.steps.searchsorted(self.delays[tap])
            plane = self.planes[tap] + (1 if chance < 0.2 else -1)
        elif tap != UNUSED and chance < 0.7:
            plane = self.planes[tap]
        return int(self.grid[step, plane % len(self.cuts)])

    @cached_property
    def reads(self) -> Ints:
        """Where each word of a window starts, in bits from the start of its place."""
        reads: list[int] = []
        for bit in np.sort(self._wanted.ravel()).tolist():
            if not reads or bit >= reads[-1] + WORD:
                reads.append(bit)
        return np.array(reads)

    @cached_property
    def offsets(self) -> Ints:
        """Each tap's bit, from the start of its place."""
        return np.append(self.reads[:, None] + np.arange(WORD), 0)

    @cached_property
    def grid(self) -> Ints:
        """`[step, plane]`: the taps that are on offer."""
        return self.offsets[:UNUSED].searchsorted(self._wanted)

    @cached_property
    def planes(self) -> Ints:
        return self.offsets % len(self.cuts)

    @cached_property
    def delays(self) -> Ints:
        return -(self.offsets // len(self.cuts))

    @cached_property
    def positions(self) -> Floats:
        """`[tap, 2]`: how far up and back each tap looks, as shares of the window."""
        positions = np.transpose(np.divmod(self.delays, self.frame[-1]))
        return np.asarray(positions / positions[self.grid[:, 0]].max(axis=0).clip(1))

    @cached_property
    def lags(self) -> Floats:
        """How many earlier samples each tap depends on; without end if it is not on offer."""
        own = np.array([signal.delay for signal in self.signals])[self.sources]
        lags = np.full(len(self.offsets), np.inf)
        lags[self.grid], lags[UNUSED] = self.steps[:, None] + own, 0
        return lags

    @cached_property
    def parts(self) -> Ints:
        """`[tap, 3]`: what it needs built, as indices into `costs`: signal, plane and delay."""
        planes = len(self.signals) + self.planes
        delays = len(self.signals) + len(self.cuts) + np.arange(len(planes))
        parts: Ints = np.c_[self.sources[self.planes], planes, delays]
        parts[UNUSED] = delays[UNUSED]
        return parts

    @cached_property
    def costs(self) -> Floats:
        """`[2, part]`: about how many logic cells each part takes, and how many bits it delays."""
        differs = np.array([signal.other is not None for signal in self.signals])
        bits = np.array([max(1, self.widths[s.channel] - s.drop) for s in self.signals]) + differs
        # A subtractor's sum is offset by all ones, and bits under a cut's last ones are not read.
        cuts = self.cuts + (differs * ((1 << bits - 1) - 1))[self.sources]
        read = (bits[self.sources] + 1 - np.bitwise_count(cuts ^ cuts + 1)).clip(1)
        cells = np.concatenate([differs * bits, (read + 1) // 3, 0 * self.delays])
        delayed = np.concatenate([differs * (bits - 1), 0 * read, self.delays > 0])
        return np.array([cells, delayed], np.float64)

    @property
    def _wanted(self) -> Ints:
        return np.arange(len(self.cuts)) - self.steps[:, None] * len(self.cuts)


def _for_series(frame: tuple[int, ...], channels: int) -> tuple[dict[Signal, int], list[int]]:
    """Signals with how many cuts each deserves, and the delays of taps."""
    steps = [1 << k for k in range(min(_LONGEST_STEP, frame[0] // 4).bit_length())]
    signals = {Signal(c): 15 for c in range(channels)}
    signals |= {Signal(c, c, step): 7 for c in range(channels) for step in steps}
    return signals, sorted({0, *steps, *(3 * step // 4 for step in steps)})


def _for_pictures(frame: tuple[int, ...], channels: int) -> tuple[dict[Signal, int], list[int]]:
    """Shades, edges down and across, and the differences between colours."""
    height, width = frame
    gap = max(1, round(_PICTURE_SHARE * max(frame) / _PICTURE_TAPS))
    down, across = (range(0, max(2, round(_PICTURE_SHARE * size)), gap) for size in frame)
    steps = [y * width + x for y, x in product(down, across) if y < height - 1 and x < width]
    signals = {Signal(c): 3 for c in range(channels)}
    edges = [gap, gap * width] if gap < height - 1 and gap * width <= MAX_DELAY else [gap]
    signals |= {Signal(c, c, step): 2 for c in range(channels) for step in edges}
    signals |= {Signal(*pair): 2 for pair in combinations(range(channels), 2) if channels <= 4}
    return signals, sorted({0, *(step for step in steps if step <= MAX_DELAY)})


def _with_cuts(
    signal: Signal, values: Ints, count: int, frame: tuple[int, ...]
) -> tuple[Signal, list[int]]:
    """The signal without the bits that its cuts do not need, and cheap cuts near its quantiles."""
    seen, counts = np.unique(values, return_counts=True)
    ends = np.cumsum(counts ** (0.5 if frame[1:] else 1))  # a blank background must not take all
    shares = (np.arange(1, count + 1)[:, None] + [-0.3, 0.3]) / (count + 1)
    if count > 3:  # a rare shock can be all that matters
        shares = np.vstack([shares, _TAILS])
    ranges = seen[ends.searchsorted(shares * ends[-1])].tolist()
    if signal.other is None:  # a cut under the greatest value parts some from the rest
        lows = [min(low + 1, max(1, int(seen[-1]))) for low, _ in ranges]
        cuts = {_roundest(a, max(a, b)) - 1 for a, (_, b) in zip(lows, ranges, strict=True)}
        return signal, sorted(cuts)
    drop = max(0, min(high - low for low, high in ranges[:count]).bit_length() - 1)
    cuts = {_roundest(low >> drop, high >> drop) for low, high in ranges}
    return signal._replace(drop=drop), sorted(cuts)


def _roundest(low: int, high: int) -> int:
    """The number from `low` to `high` that has the most trailing zeros."""
    if low <= 0 <= high:
        return 0
    return cheapest(low - 1, high - 1) + 1 if low > 0 else -_roundest(-high, -low)


def _signed(codes: Ints, widths: Ints) -> Ints:
    """`[channel, place, row]`, in a type that holds any difference."""
    return np.ascontiguousarray(codes.T, np.min_scalar_type(-(2 << int(widths.max()))))
