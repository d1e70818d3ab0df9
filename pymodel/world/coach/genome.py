"""What the evolution strategy varies: genes, each adding one term to a policy's quantities.

A term covers many codes, so that what one state teaches reaches those like it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from lutwise.pymodel.arrays import Floats, Ints
from lutwise.pymodel.robot import Robot
from lutwise.pymodel.world.pid import Pid

from .encoding import NO_LINE, ON_LINE, WIDE, Encoding, LineEncoding, RoomEncoding
from .policy import (
    AHEAD,
    AHEAD_BY_MEMORY,
    AHEAD_BY_SIZE,
    COUNT,
    LOG_RATE,
    QUANTITIES,
    TARGET,
    TURN,
    TURN_BY_MEMORY,
    TURN_BY_SIZE,
    Policy,
)

_ADDRESS_BITS, _MOST_MEMORY_BITS = 10, 6  # three such neurons fit the smallest chip's block RAM
_SCALES = (0.3, 1.0, 0.2, 0.2, 0.3, 0.3, 0.2, 0.2)  # of a gene's term, for each quantity
_LINE_PERIODS_MS, _ROOM_PERIOD_MS = (4, 8, 8), 120
_WEAVE_MS, _WEAVE = 1300, 0.85  # an avoider's cycle, and its greatest turn
_REACH = 1.3  # the line's error at which a memory saturates
_SLOW_S = 0.15
_EVEN, _ODD = 1, -1  # whether something keeps its sign when left and right are exchanged


@dataclass(frozen=True, eq=False)
class Genome:
    """A policy's quantities are `start[neuron, quantity, code]`, plus each gene times its term."""

    policy: Policy
    start: Floats
    terms: Floats

    def quantities(self, genes: Floats) -> Floats:
        """For one set of genes, or for rows of them."""
        return self.start + np.tensordot(genes, self.terms, 1)


def line_genome(encoding: LineEncoding, pid: Pid, by_action: bool = False) -> Genome:
    """Three neurons that start by copying the PID.

    They remember the line's place a moment ago, its place over a longer time, and how far from the
    centre it has lately been.
    """
    robot, places, on_line = encoding.robot, encoding.places, encoding.kinds == ON_LINE
    periods = _periods(robot, _LINE_PERIODS_MS)
    policy = Policy(encoding, np.zeros(3, np.int64), periods, _memory_bits(encoding), by_action)
    start = np.zeros((3, QUANTITIES, len(places)))
    recent, slow, unrest = start
    error = np.where(encoding.kinds == NO_LINE, places * pid.lost, places)
    held = (error / _REACH).clip(-1, 1)
    kick = _REACH * pid.d / (pid.smooth_s + robot.timing.feedback_ms / 1000)
    recent[TARGET], slow[TARGET], unrest[TARGET] = held, held, 1.5 * np.abs(held) - 0.5
    recent[LOG_RATE], start[1:, LOG_RATE] = -np.log(pid.smooth_s), -np.log(_SLOW_S)
    recent[TURN], recent[TURN_BY_MEMORY] = pid.p * error + kick * held, -kick
    recent[AHEAD] = pid.speed - pid.brake * np.abs(error) - pid.linger * _REACH / 3
    unrest[AHEAD_BY_MEMORY] = -pid.linger * _REACH / 1.5

    terms = []
    for neuron, memory in enumerate((_ODD, _ODD, _EVEN)):
        parities = (memory, _EVEN, _EVEN, _ODD, memory, -memory, _EVEN, _ODD)
        for quantity, parity in enumerate(parities):
            if neuron and quantity in (AHEAD, TURN):  # one neuron's constant votes are enough
                continue
            for shape in _line_shapes(encoding, neuron, quantity, parity):
                terms.append(term := np.zeros_like(start))
                term[neuron, quantity] = change = shape * _SCALES[quantity]
                # The first memory soon reaches its target. Leave the votes there as they were.
                if not neuron and quantity == TARGET:
                    term[0, TURN] = change * kick * on_line
                elif not neuron and quantity in (AHEAD_BY_MEMORY, TURN_BY_MEMORY):
                    term[0, quantity - AHEAD_BY_MEMORY + AHEAD] = -change * held * on_line
    return Genome(policy, start, np.array(terms))


def _line_shapes(encoding: LineEncoding, neuron: int, quantity: int, parity: int) -> list[Floats]:
    """Each term's weight at each code. With a symmetric bar, the terms keep the policy so too."""
    kinds, size, side = encoding.kinds, np.abs(encoding.places), np.sign(encoding.places)
    on_line = 1.0 * (kinds == ON_LINE)
    corner, crossing, lost, gap = (
        2.0 * (kinds == kind) * ((side != 0) == aside)
        for kind, aside in product((WIDE, NO_LINE), (True, False))
    )
    shapes = [lost, gap]
    if quantity < AHEAD_BY_SIZE or (neuron < 2 and parity == _EVEN):
        shapes += [on_line * size, corner, on_line * (parity == _EVEN)]
    if quantity < AHEAD_BY_MEMORY:
        shapes.append(crossing)
    if not neuron and quantity in (TARGET, AHEAD, TURN):
        shapes += list(on_line * _hats((size / size[kinds == ON_LINE].max()) ** 0.75, 5))
    asides = [encoding.robot.sensors[k].y_mm for k in encoding.cuts]
    mirrored = len(asides) > 1 and np.allclose(asides, np.negative(asides[::-1]))
    signs = [side if parity == _ODD else 1] if mirrored else [side, 1]
    return [shape * sign for shape in shapes for sign in signs if (shape * sign).any()]


def room_genome(encoding: RoomEncoding, votes: Floats, by_action: bool = False) -> Genome:
    """A neuron for each code, with `votes[neuron, (ahead, turn), code]` to start from.

    Each starts by remembering, for about a second, how near its sensors have come to anything.
    An avoider's last neuron counts round instead, and weaves: a sonar hears only walls that face
    it, so the robot must look about.
    """
    robot, count = encoding.robot, encoding.count
    bits, weaves = _memory_bits(encoding), robot.task == "avoid"
    periods = _periods(robot, [_ROOM_PERIOD_MS] * (count - weaves) + [_WEAVE_MS >> bits] * weaves)
    policy = Policy(encoding, np.arange(count), periods, bits, by_action)
    start = np.zeros((count, QUANTITIES, 1 << encoding.bits))
    start[:, [AHEAD, TURN]] = votes
    # A sonar's level falls as something nears, and any other sensor's rises.
    falling = all(robot.sensors[k].is_sonar for k in encoding.cuts)
    nearness = (1 - encoding.levels if falling else encoding.levels).max(axis=2)
    start[:, TARGET], start[:, LOG_RATE] = np.sqrt(nearness), 3 * np.sqrt(nearness)

    varied = [list(range(AHEAD_BY_SIZE))] * count
    if weaves:
        start[-1, LOG_RATE], start[-1, COUNT], varied[-1] = -np.inf, 1, list(range(AHEAD, COUNT))
        start[-1, TURN_BY_SIZE] = 2 * _WEAVE
        start[-1, TURN] -= _WEAVE

    terms = []
    for neuron, quantity in ((k, each) for k in range(count) for each in varied[k]):
        members = encoding.levels[neuron].T
        shapes = [np.ones(len(start[0, 0])), nearness[neuron] == 0]
        if quantity in (AHEAD, TURN):
            shapes += [hat for levels in members for hat in _hats(levels, 8)]
        knots = 3 if quantity in (AHEAD, TURN) and len(members) < 3 else 2
        shapes += [np.prod(hats, axis=0) for hats in product(*(_hats(m, knots) for m in members))]
        for shape in filter(np.any, shapes):
            terms.append(term := np.zeros_like(start))
            term[neuron, quantity] = change = 2 * shape * _SCALES[quantity]
            if quantity >= AHEAD_BY_SIZE:  # leave the mean over a cycle as it was
                term[neuron, quantity - AHEAD_BY_SIZE + AHEAD] = -change / 2
    return Genome(policy, start, np.array(terms))


def _hats(shares: Floats, knots: int) -> Floats:
    """`[knot, share]`: the weights that interpolate between knots spread from 0 to 1."""
    return np.asarray(1 - np.abs(shares * (knots - 1) - np.arange(knots)[:, None])).clip(0)


def _memory_bits(encoding: Encoding) -> int:
    return int(min(_ADDRESS_BITS - encoding.bits, _MOST_MEMORY_BITS))


def _periods(robot: Robot, wanted_ms: Sequence[int]) -> Ints:
    """The nearest powers of two, in the network's steps."""
    powers = np.rint(np.log2(np.divide(wanted_ms, robot.timing.feedback_ms))).clip(0)
    return np.asarray(1 << powers.astype(np.int64))
