"""The compiled loop in which controllers practise.

It takes the robot's memory from `robot.senses`, its sensing from each sensor's own table and its
motion from `physics`, so a controller drives here exactly as it does in `run`. Only the watchdog
differs, to leave a margin: it stops sooner, and is shown each sensor's least reading in each
`SAMPLE_MS`, so that a flickering sight of narrow tape never counts.
"""

from typing import NamedTuple

import numpy as np

from lutwise.jit import inline_kernel
from lutwise.pymodel.arrays import Array, Floats, Ints
from lutwise.pymodel.robot import SAMPLE_MS, senses, watchdog
from lutwise.pymodel.robot.motors import FULL_SPEED
from lutwise.pymodel.robot.sensors import MAX_SENSORS
from lutwise.pymodel.world import pid
from lutwise.pymodel.world.physics import FLEET, move
from lutwise.pymodel.world.plant import step_ms
from lutwise.pymodel.world.records import LANES, Record, lanes, record
from lutwise.pymodel.world.referee import CARD, STOPPED, judge, start
from lutwise.pymodel.world.sensing import TOP_READING, sense
from lutwise.pymodel.world.world import physical

from .encoding import STATE_BITS, Encoding
from .policy import VOTE_PERCENT, Controllers

RESULT = record("crowding", "ending steps progress due")
_WATCHDOG_SHARE = 0.7  # of its limits
_MOST_NEURONS = 4
# A sight holds its part of the state in its low bits. The bits from this one up say whether the
# leftmost and the rightmost sensor see the line, and then how many others do.
_SEEN = STATE_BITS
# The controllers' working space and memory. Speeds are in percent of the cap.
_MINDS = record(
    ints="ticks",
    **lanes("left right moment mass", "sights left_votes right_votes side"),
    memory=("u1", (_MOST_NEURONS, LANES)),
    pid=("f8", (pid.MEMORIES, LANES)),
    senses=(senses.STATE, LANES),
    watchdog=(watchdog.STATE, LANES),
    least=("i8", (MAX_SENSORS, LANES)),
    raw=("i8", MAX_SENSORS),
)
_steer = inline_kernel(pid.steer)


class Wiring(NamedTuple):
    """A robot and its encoding, as plain numbers."""

    sights: Array  # [sensor, reading]: what it adds to the state, and its bit if it sees the line
    codes: Array  # [code, state]
    action_speeds: Floats
    weights: Floats  # [sensor, reading], and `levers`: for the PID
    levers: Floats
    gains: tuple[float, float]
    side_stride: int  # 0 with no memory of the side
    step_ms: int
    feedback_ms: int
    forget_ms: int
    raw: Ints  # [sensor, reading], and `limits`: for the watchdog
    limits: Array


def wiring(encoding: Encoding) -> Wiring:
    robot = encoding.robot
    sights = np.zeros((len(robot.sensors), TOP_READING + 1), np.int32)
    amounts, weights = physical(robot, np.indices(sights.shape)[1].T), np.zeros(sights.shape)
    raw = np.array([sensor.reading(amounts[:, k]) for k, sensor in enumerate(robot.sensors)])
    for k, sensor in enumerate(robot.sensors):
        values = sensor.table[raw[k]]
        sights[k] = encoding.offsets(k, values)
        if sensor.floor:
            bit = 0 if k == robot.floor[0] else 1 if k == robot.floor[-1] else 2
            sights[k] += sensor.sees_line(values) << _SEEN + bit
            weights[k] = pid.weight(robot, k, values)
    left_gain, right_gain = robot.motors.gains
    limits = np.array([watchdog.rules(robot)])
    for name in ("lost_ms", "frozen_ms"):
        limits[name] = np.ceil(limits[name] * _WATCHDOG_SHARE)
    limits["stall_ms"] = 0  # nothing here can hold a wheel
    return Wiring(
        sights,
        np.ascontiguousarray(encoding.table.T),
        np.array(list(robot.actions.values()), np.float64),
        weights,
        pid.levers(robot),
        (float(left_gain), float(right_gain)),
        int(encoding.strides[-1]) * robot.memory.side,
        step_ms(robot),
        robot.timing.feedback_ms,
        robot.memory.forget_ms,
        raw,
        limits,
    )


def roll_out(
    wiring: Wiring,
    controllers: Controllers,
    rules: Record,
    scenes: Array,
    plants: Array,
    legs: int,
    picks: Ints,
) -> Array:
    """A `RESULT` for each `[controller, pick]`. There are at most `LANES` controllers."""
    results = np.zeros((len(controllers.tables) or len(controllers.gains), len(picks)), RESULT)
    fleet, card, minds = np.zeros(1, FLEET)[0], np.zeros(1, CARD)[0], np.zeros(len(picks), _MINDS)
    fleet["count"] = len(results)
    for (scene, leg, plant), mind, column in zip(picks.tolist(), minds, results.T, strict=True):
        _drive(
            wiring, controllers, rules, plants[plant], scenes[scene], leg, legs, fleet, card, mind
        )
        column["due"] = card["due"]
        for name in ("crowding", "ending", "steps", "progress"):
            column[name] = card[name][: len(results)]
    return results


@inline_kernel
def _drive(
    wiring: Wiring,
    controllers: Controllers,
    rules: Record,
    plant: Record,
    scene: Record,
    leg: int,
    legs: int,
    fleet: Record,
    card: Record,
    minds: Record,
) -> None:
    start(rules, plant, scene, fleet, card, leg, legs)
    going = fleet.count
    while going:
        sense(plant, scene, fleet)
        _perceive(wiring, fleet, minds)
        if len(controllers.gains):
            _steer_pids(wiring, controllers.gains, fleet, minds)
        else:
            while minds.ticks * wiring.feedback_ms <= fleet.steps * wiring.step_ms:
                _step_networks(wiring, controllers, fleet.count, minds)
        left_gain, right_gain = wiring.gains
        for k in range(fleet.count):
            fleet.left_duty[k] = _share(minds.left[k]) * left_gain
            fleet.right_duty[k] = _share(minds.right[k]) * right_gain
        move(plant, scene, fleet)
        _watch(wiring, fleet, card, minds)
        going = judge(rules, scene, fleet, card)


@inline_kernel
def _perceive(wiring: Wiring, fleet: Record, minds: Record) -> None:
    """Sum each sensor's term of the encoding's state, and remember the line's side."""
    for k in range(fleet.count):
        minds.sights[k] = 0
    for sensor in range(len(wiring.sights)):
        sights = wiring.sights[sensor]
        for k in range(fleet.count):
            minds.sights[k] += sights[np.uint64(fleet.reading[sensor, k])]
    ms = wiring.step_ms
    for k in range(fleet.count * (wiring.side_stride > 0)):
        seen = minds.sights[k] >> _SEEN
        three = seen & 1 | (seen > 3) << 1 | (seen & 2) << 1  # all inner sensors count as one
        minds.side[k] = senses.recall(minds.senses[k], three, 3, wiring.forget_ms, 0, ms) & 3


@inline_kernel
def _step_networks(wiring: Wiring, networks: Controllers, count: int, minds: Record) -> None:
    for k in range(count):
        minds.left_votes[k] = minds.right_votes[k] = 0
    for neuron in range(len(networks.periods)):
        codes, due = (
            wiring.codes[networks.codes[neuron]],
            minds.ticks % networks.periods[neuron] == 0,
        )
        for k in range(count):
            state = minds.sights[k] % (1 << _SEEN) + minds.side[k] * wiring.side_stride
            entry = networks.tables[k, neuron, codes[np.uint64(state)], minds.memory[neuron, k]]
            minds.left_votes[k] += entry.left
            minds.right_votes[k] += entry.right
            if due:
                minds.memory[neuron, k] = entry.memory
    minds.ticks += 1
    for k in range(count):
        minds.left[k] = minds.left_votes[k] * VOTE_PERCENT
        minds.right[k] = minds.right_votes[k] * VOTE_PERCENT
    for k in range(count * (len(networks.action_scores) > 0)):
        action = _best(networks.action_scores, minds.left_votes[k], minds.right_votes[k])
        minds.left[k], minds.right[k] = (
            wiring.action_speeds[action, 0],
            wiring.action_speeds[action, 1],
        )


@inline_kernel
def _best(scores: Ints, left: int, right: int) -> int:
    best, highest = 0, -1 << 62
    for action in range(len(scores)):
        score = scores[action, 0] * left + scores[action, 1] * right + scores[action, 2]
        best, highest = (action, score) if score > highest else (best, highest)
    return best


@inline_kernel
def _steer_pids(wiring: Wiring, gains: Floats, fleet: Record, minds: Record) -> None:
    for k in range(fleet.count):
        minds.moment[k] = minds.mass[k] = 0.0
    for sensor in range(len(wiring.weights)):
        weights, lever = wiring.weights[sensor], wiring.levers[sensor]
        for k in range(fleet.count):
            weight = weights[np.uint64(fleet.reading[sensor, k])]
            minds.moment[k] += weight * lever
            minds.mass[k] += weight
    for k in range(fleet.count):
        seen = minds.moment[k], minds.mass[k], minds.side[k]
        left, right = _steer(
            gains[k], minds.pid[:, k], seen[0], seen[1], seen[2], wiring.step_ms / 1000
        )
        minds.left[k], minds.right[k] = left * FULL_SPEED, right * FULL_SPEED


@inline_kernel
def _watch(wiring: Wiring, fleet: Record, card: Record, minds: Record) -> None:
    phase_ms = fleet.steps * wiring.step_ms % SAMPLE_MS
    afresh = phase_ms == wiring.step_ms % SAMPLE_MS
    for sensor in range(len(wiring.raw)):
        for k in range(fleet.count):
            reading = fleet.reading[sensor, k]
            minds.least[sensor, k] = reading if afresh else min(minds.least[sensor, k], reading)
    for k in range(fleet.count * (phase_ms == 0)):
        if fleet.active[k]:
            for sensor in range(len(wiring.raw)):
                minds.raw[sensor] = wiring.raw[sensor, np.uint64(minds.least[sensor, k])]
            state, left, right = minds.watchdog[k], minds.left[k], minds.right[k]
            stop = watchdog.watch(wiring.limits[0], state, minds.raw, left, right, SAMPLE_MS)
            if stop:
                card.ending[k] = STOPPED + stop


@inline_kernel
def _share(percent: float) -> float:
    return min(max(percent, -FULL_SPEED), FULL_SPEED) / FULL_SPEED
