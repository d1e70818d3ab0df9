"""Pools as gates: a counter of the place in the frame, and a counter for each pool.

All pools have the same enable and the same clear, because a tile of eight cells has one of each.
"""

import math
from collections.abc import Sequence
from functools import cache
from operator import and_, or_
from typing import NamedTuple

from lutwise.pymodel.layers import CELL_WIRES
from lutwise.pymodel.scanning import Pools

from .adders import Number, wrapping_sum
from .comparisons import exceeds
from .gates import ONE, ZERO, Accumulator, Bit, Netlist, Word

Span = tuple[tuple[int, int], ...]


class Pooled(NamedTuple):
    """The pools' registers, the place counter's, and whether this sample is a frame's last."""

    counts: list[Number]
    place: Word
    last: Bit


def lower_pools(netlist: Netlist, pools: Pools, bits: Word) -> Pooled:
    """`bits` are what the pools count."""
    place, last = (_sliding_place if pools.sliding else _place)(netlist, pools.frame)
    place_bits = tuple(bit for axis in place for bit in axis.bits)
    first = netlist.reduce(or_, place_bits) ^ 1

    @cache
    def count(bit: Bit, span: Span, top: int) -> Number:
        places = math.prod(stop - start for start, stop in span)
        if bit == ZERO:
            return Number(0, ())
        if pools.sliding:
            return _capped(netlist, _slide(netlist, bit, span[0], place[0], first), top)
        if span[0][0] == 1 == len(span):  # place 0 clears the counter, so it can be in the span
            span = ((0, span[0][1]),)
        inside = [_between(netlist, axis, *ends) for axis, ends in zip(place, span, strict=True)]
        counter = netlist.nets(min(top, places).bit_length())
        following = _counted(netlist, counter, [bit, *inside], stops=places > top)
        netlist.gates[Accumulator(following, first)] = counter
        return Number(min(top, places), counter)

    spans = [tuple(map(tuple, span)) for span in pools.spans.tolist()]
    return Pooled([*map(count, bits, spans, pools.tops.tolist(), strict=True)], place_bits, last)


def _place(netlist: Netlist, frame: Sequence[int]) -> tuple[list[Number], Bit]:
    """The place along each axis, and whether all are at their ends."""
    place: list[Number] = []
    carry = ONE
    for size in reversed(frame):
        axis = Number(size - 1, netlist.nets((size - 1).bit_length()))
        following = wrapping_sum(netlist, axis.bits, (carry,))
        carry = netlist.reduce(and_, [carry, *_ones(axis)], ONE)
        wraps_by_itself = size.bit_count() == 1
        clear = ZERO if wraps_by_itself else carry
        netlist.gates[Accumulator(following, clear, resets=True)] = axis.bits
        place.insert(0, axis)
    return place, carry


def _sliding_place(netlist: Netlist, frame: Sequence[int]) -> tuple[list[Number], Bit]:
    """How many samples came before this one, up to a whole frame."""
    seen = Number(frame[0], netlist.nets(frame[0].bit_length()))
    full = netlist.reduce(and_, _ones(seen), ONE)
    netlist.gates[Accumulator(wrapping_sum(netlist, seen.bits, (full ^ 1,)), resets=True)] = (
        seen.bits
    )
    return [seen], exceeds(netlist, seen, seen.top - 2)


def _ones(counter: Number) -> Word:
    """The bits that are 1 at its top. As it never passes that, they are all 1 only there."""
    return tuple(bit for k, bit in enumerate(counter.bits) if counter.top >> k & 1)


def _between(netlist: Netlist, place: Number, start: int, stop: int) -> Bit:
    """`start <= place < stop`. Low bits that neither end has cannot matter."""
    if start and stop <= place.top:
        low = ((start | stop) & -(start | stop)).bit_length() - 1
        if len(place.bits) - low <= CELL_WIRES:
            return netlist.table((1 << (stop >> low)) - (1 << (start >> low)), place.bits[low:])
    begun, ended = (exceeds(netlist, place, end - 1) for end in (start, stop))
    return netlist.logic(and_, begun, ended ^ 1)


def _counted(netlist: Netlist, counter: Word, conditions: list[Bit], stops: bool) -> Word:
    """The counter's next value: one more if all conditions hold, unless it `stops` at its top."""
    conditions = [bit for bit in conditions if bit != ONE]
    if len(counter) >= CELL_WIRES:
        has_space = netlist.reduce(and_, counter, ONE) ^ 1 if stops else ONE
        step = netlist.reduce(and_, [*conditions, has_space], ONE)
        return wrapping_sum(netlist, counter, (step,))
    if len(counter) + len(conditions) > CELL_WIRES:
        conditions = [netlist.reduce(and_, conditions, ONE)]
    top, address = (1 << len(counter)) - 1, [*counter, *conditions]
    values = [k & top for k in range((1 << len(address)) - top - 1)] + [*range(1, top + 1), top]
    truths = (sum((v >> b & 1) << k for k, v in enumerate(values)) for b in range(len(counter)))
    return tuple(netlist.table(truth, address) for truth in truths)


def _slide(netlist: Netlist, bit: Bit, span: tuple[int, int], seen: Number, first: Bit) -> Number:
    """A running count: one up for a 1 that enters the span, and one down for a 1 that leaves."""
    (start, stop), samples = span, seen.top
    begun = (
        exceeds(netlist, seen, samples - (stop - start) - 1) if stop - start < samples - 1 else ONE
    )
    full = netlist.reduce(and_, _ones(seen), ONE)
    ends = (
        netlist.delayed(bit, samples - stop),
        begun,
        netlist.delayed(bit, samples - start),
        full,
    )
    changes = netlist.logic(lambda a, b, c, d: a & b ^ c & d, *ends)
    falls = netlist.logic(lambda a, b, c, d: ~(a & b) & c & d, *ends)
    counter = netlist.nets((stop - start).bit_length())
    step = (changes, *[falls] * (len(counter) - 1))  # -1, 0 or 1, in two's complement
    netlist.gates[Accumulator(wrapping_sum(netlist, counter, step), first)] = counter
    return Number(stop - start, counter)


def _capped(netlist: Netlist, count: Number, top: int) -> Number:
    """`min(count, top)`, where `top` is all ones."""
    width = top.bit_length()
    over = netlist.reduce(or_, count.bits[width:])
    low = tuple(netlist.logic(or_, bit, over) for bit in count.bits[:width])
    return Number(min(count.top, top), low)
