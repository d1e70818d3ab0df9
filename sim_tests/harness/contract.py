"""The one-clock contract as data: what to drive on each clock, and what must come back."""

from collections.abc import Iterator
from typing import NamedTuple

from lutwise.pymodel.arrays import Ints
from lutwise.pymodel.network import Network

_IDLE_EVERY = 64
_REPLAYED = 32


class Inputs(NamedTuple):
    """A core's inputs at one rising edge."""

    i: int
    i_valid: int = 1
    rst: int = 0


class Outputs(NamedTuple):
    """Its outputs just before the next one. None is an unknown (X) value."""

    o: int | None
    o_valid: int | None


Step = tuple[int | None, Inputs]  # the last valid row so far, or None if no answer is due


def schedule(network: Network, codes: Ints, reset: bool) -> Iterator[Step]:
    """What to drive on each clock, to give a core these rows or samples.

    Rows come back to back from power-up. Now and then `i` changes on a clock that is not valid,
    which must change nothing. After a reset, the first rows must get the same answers again. A
    scanning network also waits around the ends of every third frame, and is reset in mid-frame.
    """
    inputs, samples = network.input_words(codes), network.samples
    ones = (1 << network.input_bits) - 1
    for row, word in enumerate(inputs):
        yield row, Inputs(word)
        at_an_end = samples > 1 and (row + 2) % (3 * samples) < 3
        if at_an_end or row % _IDLE_EVERY == 7 or row == len(inputs) - 1:
            yield row, Inputs(word ^ ones, i_valid=0)
    if reset:
        yield None, Inputs(inputs[0], rst=1)
        if samples > 1:
            yield from ((None, Inputs(word)) for word in inputs[-2 * samples // 3 :][: samples - 1])
            yield None, Inputs(inputs[0], rst=1)
        replayed = inputs[: max(_REPLAYED, 2 * samples)]
        yield from ((row, Inputs(word)) for row, word in enumerate(replayed))
