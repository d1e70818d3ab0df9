"""Series and pictures that exercise a scanning network's pools.

Plain noise gives every pool about the same count each time. So frames are bred, over a few
generations, to take each pool to both of its extremes and each class to a narrow win.
"""

import numpy as np
from numpy.random import Generator

from lutwise.pymodel.arrays import Array, Ints
from lutwise.pymodel.heads import Vote
from lutwise.pymodel.network import Network
from lutwise.pymodel.scanning import Pools

from .selection import covering, narrowest_wins

_GENERATIONS = 4
_CANDIDATES = 4  # in a generation, for each frame that is kept
_BATCH_SAMPLES = 1 << 16


def probing_frames(network: Network, pools: Pools, given: Ints, count: int, rng: Generator) -> Ints:
    """A stream of `count` frames. The stream `given`, which may be empty, has examples."""
    tops, size = network.tops[: len(network.features)], _CANDIDATES * count
    examples = given[: len(given) - len(given) % pools.samples].reshape(-1, *pools.frame, len(tops))
    ends = np.broadcast_to([[0 * tops], [tops]], (2, pools.samples, len(tops)))
    made = [ends.reshape(2, *examples.shape[1:]), _smooth(pools.frame, tops, size, rng)]
    made.append(examples[rng.permutation(len(examples))[:size]])
    kept = _best(network, pools, np.concatenate(made).astype(given.dtype), count)
    for _ in range(_GENERATIONS - 1):
        kept = _best(network, pools, np.concatenate([kept, _crossed(kept, size, rng)]), count)
    return rng.permutation(kept).reshape(-1, len(tops))


def _smooth(frame: tuple[int, ...], tops: Ints, count: int, rng: Generator) -> Ints:
    """Noise of every pitch and strength: from faint ripples to blots of black and white."""
    axes, each = range(1, len(frame) + 1), (count, *[1] * len(frame), len(tops))
    pitches = np.meshgrid(*map(np.fft.fftfreq, frame), indexing="ij")
    distance = np.linalg.norm(pitches, axis=0)[..., None]
    middle = np.exp(rng.uniform(-np.log(max(frame)), 0, each))
    band = np.exp(-(((distance - middle / 2) / middle) ** 2) * rng.choice([1, 16], each))
    spectrum = np.fft.fftn(rng.standard_normal((count, *frame, len(tops))), axes=axes)
    noise = np.fft.ifftn(spectrum * band, axes=axes).real
    noise /= noise.std(axis=tuple(axes), keepdims=True) + 1e-12
    strength = 2 ** rng.uniform(-7, 2, (count, *[1] * (len(each) - 1)))
    level = rng.beta(2, 2, each) + strength * rng.uniform(-1.5, 1, each)
    return np.asarray(((level + strength * noise).clip(0, 1) * tops).round(), np.int64)


def _crossed(parents: Ints, count: int, rng: Generator) -> Ints:
    """Frames with a box copied in from another, which has been shifted."""
    children, donors = rng.choice(parents, (2, count))
    frame = np.array(parents.shape[1:-1])
    for child, donor in zip(children, donors, strict=True):
        box = tuple(
            map(slice, *np.sort(rng.integers(0, frame + 1, (2, len(frame))), axis=0), strict=True)
        )
        child[box] = np.roll(donor, tuple(rng.integers(0, frame)), tuple(range(len(frame))))[box]
    return np.asarray(children)


def _best(network: Network, pools: Pools, frames: Ints, count: int) -> Ints:
    counts, scores = _evaluated(network, pools, frames)
    order: Ints = np.arange(len(frames))[::-1]  # the newest first
    if isinstance(network.head, Vote) and scores.shape[1] > 1:
        order = narrowest_wins(scores, len(frames))
    counts, scores = counts[:, order], scores[order]
    outputs = network.head.decide(scores).T
    goals = [x == end(x, axis=1)[:, None] for x in (counts, outputs) for end in (np.min, np.max)]
    goals.append(counts == counts.max(axis=1)[:, None] - 1)  # a full counter hides a wrong count
    needed = covering(np.concatenate(goals), count // 2)
    others = np.delete(np.arange(len(frames)), needed)
    return np.asarray(frames[order[np.append(needed, others)[:count]]])


def _evaluated(network: Network, pools: Pools, frames: Ints) -> tuple[Array, Ints]:
    """`counts[pool, frame]` and `scores[frame, k]`."""
    wires = network.starts[network.layers.index(pools)] + np.arange(pools.neurons)
    whole, counts, scores = slice(None, None, pools.samples if pools.sliding else 1), [], []
    for batch in np.array_split(frames, -(-len(frames) * pools.samples // _BATCH_SAMPLES)):
        signals = network.packed_signals(batch.reshape(-1, frames.shape[-1]))
        counts.append(signals.values(wires)[:, whole])
        scores.append(signals.scores(network.head)[whole])
    return np.hstack(counts), np.vstack(scores)
