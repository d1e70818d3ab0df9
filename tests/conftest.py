"""Fixtures that several folders of tests share."""

import numpy as np
import pytest

from lutwise import Bits, Encoder, Feature, Levels, Lookup, Network, Threshold, Vote

HEADS = ("bits", "vote", "levels")


@pytest.fixture(scope="session")
def random_network():
    """`random_network(seed, head=None, feedback=None, block_ram=None)`: None leaves it to the seed.

    Every network has an encoder, plain, wide and hashed lookups, and threshold neurons. Cuts and
    thresholds lie where random rows fall on both sides of them.
    """
    return _random_network


def _random_network(seed, head=None, feedback=None, block_ram=None):
    rng = np.random.default_rng(seed)
    head = HEADS[seed % 3] if head is None else head
    feedback = seed % 4 == 3 if feedback is None else feedback
    block_ram = seed % 5 >= 3 if block_ram is None else block_ram
    widths = rng.choice([1, 1, 2, 3, 5, 8, 13], rng.integers(2, 7)).tolist()
    features = [Feature(f"x{k}", bits) for k, bits in enumerate(widths)]
    state = int(rng.integers(1, 4)) if feedback else 0
    tops = [feature.top for feature in features] + [1] * state

    def bit_wires(*shape):  # later signals are likelier, so that layers feed each other
        wires = np.flatnonzero(np.array(tops) == 1)
        return rng.choice(wires, shape, p=(wires + 1) / (wires + 1).sum())

    def sums(count, least_wires=2):
        wires = rng.integers(0, len(tops), rng.integers(least_wires, 9))
        wires[-1] = len(tops) - 1
        most = rng.choice([1, 3, 40])
        weights = rng.integers(-most, most + 1, (count, len(wires)))
        # Wide features lose low bits, or they would drown the single bits beside them.
        drops = np.array([rng.integers(max(0, b - 5), b) for b in _widths(tops, wires)])
        return wires, weights, drops, weights @ (np.array(tops)[wires] >> drops) // 2

    def encoder():
        wires = rng.integers(0, len(features), rng.integers(3, 9))
        return Encoder(
            wires, [rng.integers(0, tops[wire] + (rng.random() < 0.1)) for wire in wires]
        )

    def threshold():
        wires, weights, drops, middles = sums(rng.integers(1, 5))
        return Threshold(wires, weights, middles + rng.integers(-1, 2, len(middles)), drops=drops)

    def lookup(size, address_bits=None, block_ram=False):
        neurons, entries = rng.integers(2, 5), 1 << (address_bits or size)
        tables = rng.random((neurons, entries, rng.integers(1, 4))) < 0.5
        hashes = rng.integers(0, entries, (neurons, size)) if address_bits else None
        return Lookup(bit_wires(neurons, size), tables, hashes, bool(block_ram))

    makers = [
        lambda: lookup(rng.integers(1, 5)),
        lambda: lookup(rng.integers(5, 7)),
        lambda: lookup(rng.integers(6, 20), rng.integers(2, 6)),
        threshold,
    ]
    if block_ram:
        makers.append(lambda: lookup(rng.integers(4, 10), rng.choice([0, 8]), True))
    layers, firsts = [], []
    for make in (encoder, *(makers[k] for k in rng.permutation(len(makers)))):
        layers.append(make())
        firsts.append(len(tops))
        tops += [1] * layers[-1].outputs

    count = int(rng.integers(2, 7))
    if head == "bits":
        wires = [*firsts, *bit_wires(count)]
        chosen = Bits(wires, [f"y{k}" for k in range(len(wires))])
    else:
        wires, weights, drops, middles = sums(count, 4)
        wires = [*wires, *firsts]  # so that no layer is dead
        weights = np.hstack([weights, rng.integers(-3, 4, (count, len(firsts)))])
        drops = [*drops, *[0] * len(firsts)]
        bias = rng.integers(-2, 3, count) - middles
        names = [f"y{k}" for k in range(count)]
        if head == "vote":
            chosen = Vote(wires, weights, bias, names, drops=drops)
        else:
            chosen = Levels(wires, weights, bias, names, [0.5] * count, [1.0] * count, drops=drops)
    return Network(features, layers, chosen, bit_wires(state))


def _widths(tops, wires):
    return [int(tops[wire]).bit_length() for wire in wires]
