"""Adding many unsigned numbers and single bits on few cells."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import zip_longest
from typing import NamedTuple

from .gates import ZERO, Bit, Chain, Netlist, Word


class Number(NamedTuple):
    """An unsigned word, and the most that it can hold."""

    top: int
    bits: Word

    @classmethod
    def of(cls, bits: Iterable[Bit]) -> Number:
        word = tuple(bits)
        top = sum(1 << k for k, bit in enumerate(word) if bit != ZERO)
        return cls(top, word[: top.bit_length()])

    def shifted(self, places: int) -> Number:
        return Number(self.top << places, (ZERO,) * places + self.bits)

    @property
    def columns(self) -> list[int]:
        return [k for k, bit in enumerate(self.bits) if bit != ZERO]


def total(netlist: Netlist, numbers: Iterable[Number], constant: int = 0) -> Number:
    """The sum, by a tree that always adds the two smallest numbers.

    A quarter of the single bits ride in as carries, so counting costs 1.75 cells a bit, not 2.
    """
    singles: dict[int, list[Bit]] = defaultdict(list)
    queue = []
    for number in [*numbers, Number.of(constant >> k & 1 for k in range(constant.bit_length()))]:
        if len(columns := number.columns) == 1:
            singles[columns[0]].append(number.bits[columns[0]])
        elif columns:
            queue.append(number)
    queue += _gather(netlist, singles, Counter(number.columns[0] for number in queue))
    heapq.heapify(queue)
    while len(queue) > 1 or any(singles.values()):
        while len(queue) < 2 and any(singles.values()):
            column = min(k for k in singles if singles[k])
            heapq.heappush(queue, Number.of([singles[column].pop()]).shifted(column))
        if len(queue) > 1:
            a, b = heapq.heappop(queue), heapq.heappop(queue)
            heapq.heappush(queue, _add(netlist, a, b, singles))
    return queue[0] if queue else Number(0, ())


def wrapping_sum(netlist: Netlist, a: Word, b: Word) -> Word:
    """`a + b`, in as many bits as `a` has."""
    return (*total(netlist, [Number.of(a), Number.of(b)]).bits, *[ZERO] * len(a))[: len(a)]


def _gather(netlist: Netlist, singles: dict[int, list[Bit]], starts: Counter[int]) -> list[Number]:
    """Make numbers of the single bits, leaving one for each adder's carry."""
    numbers = []
    for place, column in enumerate(sorted(singles)):
        bits = singles[column]
        bits.sort(key=lambda bit: bit & 1)  # tables take the inverted ones, at no cost
        while len(bits) > max(0, starts[column] - (place == 0)):
            starts[column] += 1
            run = next(k for k in range(len(singles) + 1) if not singles.get(column + k))
            if run < 3 and len(bits) > 1:
                a, b = (Number.of([bits.pop()]).shifted(column) for _ in "ab")
                numbers.append(_add(netlist, a, b, singles))
            else:  # neighbouring columns are a number already
                row = [singles[column + k].pop() for k in range(run)]
                numbers.append(Number.of(row).shifted(column))
    return numbers


def _add(netlist: Netlist, a: Number, b: Number, singles: dict[int, list[Bit]]) -> Number:
    pairs = list(zip_longest(a.bits, b.bits, fillvalue=ZERO))
    start = next((k for k, pair in enumerate(pairs) if ZERO not in pair), len(pairs))
    below = tuple(max(pair) for pair in pairs[:start])  # nothing to add where one side is 0
    if start == len(pairs):
        return Number(a.top + b.top, below)
    carry = singles[start].pop() if singles.get(start) else ZERO
    top = a.top + b.top + ((carry != ZERO) << start)
    left, right = zip(*pairs[start:], strict=True)
    if len({bit >> 1 for bit in (*left, *right, carry)} - {0}) <= 4 and len(left) <= 3:
        above = [_sum_bit(netlist, k, carry, left, right) for k in range(len(left) + 1)]
    else:
        above = list(netlist.add(Chain(left, right, carry), len(left) + 1))
    bits = (*below, *above)[: top.bit_length()]
    return Number(min(top, Number.of(bits).top), bits)


def _sum_bit(netlist: Netlist, place: int, carry: Bit, left: Word, right: Word) -> Bit:
    """One bit of a sum that has so few inputs that a single table gives it."""

    def ripple(carry: int, *pairs: int) -> int:
        for a, b in zip(pairs[: 2 * place : 2], pairs[1::2], strict=False):
            carry = a & b | carry & (a | b)
        return carry ^ pairs[2 * place] ^ pairs[2 * place + 1]

    pairs = [bit for pair in zip(left, right, strict=True) for bit in pair]
    return netlist.logic(ripple, carry, *pairs, ZERO, ZERO)
