"""Inputs that test a circuit: all of them if they are few, or else those likeliest to fail."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from lutwise.pymodel.arrays import Array, Floats, Ints
from lutwise.pymodel.heads import Bits, Vote
from lutwise.pymodel.layers import Encoder, Threshold
from lutwise.pymodel.network import Network

from .frames import probing_frames
from .selection import narrowest_wins

EXHAUSTIVE_BITS = 14
SAMPLE = 500  # rows of each kind
_POOL = 10  # candidates for each row that is picked
_FRAME_SAMPLES = 200  # a frame that is longer counts as several rows
_LEAST_FRAMES = 6


def is_exhaustive(network: Network) -> bool:
    return not network.pools and network.input_bits <= EXHAUSTIVE_BITS


def frame_count(network: Network, sample: int = SAMPLE) -> int:
    """How many frames probe a scanning network."""
    return max(_LEAST_FRAMES, min(sample, sample * _FRAME_SAMPLES // network.samples))


def probing_codes(
    network: Network, rows: Ints | None = None, seed: int = 0, sample: int = SAMPLE
) -> Ints:
    """The codes in `rows`, then every possible row, or else random and boundary rows.

    For a scanning network, it is one stream of samples: of `rows`, and then of probing frames.
    """
    rng = np.random.default_rng(seed)
    tops = network.tops[: len(network.features)]
    dtype = np.min_scalar_type(tops.max())
    given = np.empty((0, len(tops)), dtype) if rows is None else network.stream(rows)
    if pools := network.pools:
        count = frame_count(network, sample)
        return np.concatenate([given, probing_frames(network, pools, given, count, rng)])
    if is_exhaustive(network):
        made = [np.indices(tuple(tops + 1)).reshape(len(tops), -1).T]
    else:
        pool = _pool(tops, given, sample * _POOL, rng)
        close = _lowest_margins(network, pool, sample)
        made = [
            pool[-sample:],
            _at_cuts(network, close, rng),
            *(_some(part, sample, rng) for part in _at_sums(network, pool)),
            np.array([0 * tops, tops]),
        ]
    if len(network.feedback):  # the state needs rows in other orders, and rows that stay a while
        again = rng.choice(np.concatenate(made), sample)
        made.append(again.repeat(rng.choice([1, 1, 1, 4], sample), axis=0))
    return np.concatenate([given, *(part.astype(dtype) for part in made)])


def _pool(tops: Ints, given: Ints, size: int, rng: Generator) -> Ints:
    """Random rows, from dense to sparse. With rows to go by, half are blends of two of those."""
    size = min(size, max(size // _POOL, (1 << 24) // len(tops)))
    pool = rng.integers(0, tops + 1, (size, len(tops))).astype(given.dtype)
    blank = rng.random(pool.shape, np.float32) < rng.uniform(-1, 1, (size, 1))
    pool[blank] = 0
    if len(given):
        first, second = rng.choice(given, (2, size // 2))
        pool[: size // 2] = np.where(rng.random(first.shape, np.float32) < 0.5, first, second)
    return pool


def _lowest_margins(network: Network, pool: Ints, count: int) -> Ints:
    if not isinstance(network.head, Vote) or len(network.head.classes) < 2:
        return pool[:count]
    return pool[narrowest_wins(network.packed_signals(pool).scores(network.head), count)]


def _at_cuts(network: Network, bases: Ints, rng: Generator) -> Ints:
    """`bases`, with each cut tried at one below, at it, and at one above."""
    cuts = [(x.wires, x.cuts) for x in network.layers if isinstance(x, Encoder)]
    trials = {
        (wire, min(max(cut + step, 0), network.features[wire].top))
        for wires, values in cuts
        for wire, cut in zip(wires.tolist(), values.tolist(), strict=True)
        for step in (-1, 0, 1)
        if wire < len(network.features)
    }
    if not trials:
        return bases
    wires, values = np.array(sorted(trials)).T
    # Sorted by feature and dealt round, so that no two trials of one feature share a row.
    count = max(2 * len(bases), int(np.bincount(wires).max()))
    rows: Ints = bases[rng.permutation(count) % len(bases)]
    turns = np.arange(max(count, len(wires)))
    rows[turns % count, wires[turns % len(wires)]] = values[turns % len(wires)]
    return rows


def _at_sums(network: Network, pool: Ints) -> Iterator[Ints]:
    """For each layer of sums: each sum at both its ends, and on either side of its threshold."""
    signals = network.packed_signals(pool)
    parts = [layer for layer in network.layers if isinstance(layer, Threshold)]
    for part in (*parts, *([] if isinstance(network.head, Bits) else [network.head])):
        sums = signals.sums(part)
        direct = np.zeros((len(sums), pool.shape[1]))  # what a step of each feature adds
        on_feature = part.wires < pool.shape[1]
        np.add.at(direct.T, part.wires[on_feature], (part.weights / 2.0**part.drops).T[on_feature])
        tops = network.tops[: pool.shape[1]]
        rows = [
            np.where(direct, (sign * direct > 0) * tops, pool[(sign * sums).argmax(axis=1)])
            for sign in (1, -1)
        ]
        for step in (-1, 0, 1) if isinstance(part, Threshold) else ():
            assert isinstance(part, Threshold)
            distances = part.thresholds[:, None] + step - sums
            nearest = np.abs(distances).argmin(axis=1)
            rows.append(
                _steered(pool[nearest], direct, distances[np.arange(len(distances)), nearest], tops)
            )
        yield np.concatenate(rows)


def _steered(rows: Ints, weights: Floats, distances: Array, tops: Ints) -> Ints:
    """Row `k`, with its features moved, heaviest first, to add `distances[k]` to sum `k`."""
    middles = np.where(weights, rows // 2 + tops // 4, rows)  # free to move both ways
    distances = distances - ((middles - rows) * weights).sum(axis=1)
    rows, neurons = middles.astype(np.int64), np.arange(len(rows))
    for feature in np.argsort(-np.abs(weights), axis=1, kind="stable").T:
        weight, old = weights[neurons, feature], rows[neurons, feature]
        step = np.where(weight, np.trunc(distances / np.where(weight, weight, 1)), 0).astype(
            np.int64
        )
        rows[neurons, feature] = new = (old + step).clip(0, tops[feature])
        distances = distances - (new - old) * weight
    return rows


def _some(rows: Ints, count: int, rng: Generator) -> Ints:
    return rows if len(rows) <= 2 * count else rng.choice(rows, 2 * count, replace=False)
