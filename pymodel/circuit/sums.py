"""Weighted sums with no multipliers: each weight is a few shifts, added or taken away."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Ints
from .adders import Number, total
from .gates import ZERO, Netlist


class Sum(NamedTuple):
    """`offset` plus the `numbers`, not yet added up. Offsets keep every word unsigned."""

    numbers: list[Number]
    offset: int


def weighted_sums(netlist: Netlist, inputs: Sequence[Number], weights: Ints) -> list[Sum]:
    """`weights @ inputs`, a sum for each row."""
    return [
        _sum(netlist, [(inputs[k], int(row[k])) for k in np.flatnonzero(row)]) for row in weights
    ]


def _sum(netlist: Netlist, terms: list[tuple[Number, int]]) -> Sum:
    added, taken, offset = [], [], 0
    for number, weight in terms:
        for shift, sign in _digits(weight):
            if sign > 0:
                added.append(number.shifted(shift))
            elif number.top == 1:  # -x is (not x) - 1
                added.append(_inverse(number).shifted(shift))
                offset -= 1 << shift
            else:
                taken.append(number.shifted(shift))
    # An adder's output inverts for free, and an input does not; so negate once, after adding.
    negative = total(netlist, taken)
    return Sum([*added, _inverse(negative)], offset - Number.of(negative.bits).top)


def _inverse(number: Number) -> Number:
    return Number.of(bit if bit == ZERO else bit ^ 1 for bit in number.bits)


def _digits(weight: int) -> Iterator[tuple[int, int]]:
    """The fewest shifts and signs that make a weight: 7 is 8 - 1."""
    shift = 0
    while weight:
        if weight & 1:
            sign = weight // abs(weight) if abs(weight) == 3 else 2 - (weight & 3)
            weight -= sign
            yield shift, sign
        weight, shift = weight >> 1, shift + 1
