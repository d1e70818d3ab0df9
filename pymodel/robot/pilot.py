"""A network in a robot: which value each input gets, and what each output does."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lutwise.errors import require
from lutwise.pymodel.arrays import Ints
from lutwise.pymodel.features import Feature, quantise
from lutwise.pymodel.heads import Bits, Levels, Vote
from lutwise.pymodel.learner import Learner, learning_layer
from lutwise.pymodel.names import fold
from lutwise.pymodel.network import Network

from .description import Robot
from .motors import FULL_SPEED
from .safety import Limits
from .sections import MEMORY_FEATURES
from .sensors import SAMPLE_MS
from .settings import distinct

MAX_MOTOR_BITS = 12
_CRAWL = 5
_UNNAMED = re.compile(r"(x|col|column|feature)?\d+")
_WHEELS = (("left", "leftspeed"), ("right", "rightspeed"))


@dataclass(frozen=True)
class Scaling:
    """`output * step + offset`, rounded and clipped, in the integers that a circuit can use."""

    multiplier: int
    addend: int
    shift: int
    least: int
    most: int

    @classmethod
    def of(cls, step: float, offset: float, least: int, most: int) -> Scaling:
        # Enough digits that the error stays under a quarter wherever the result is not clipped.
        shift = max(2, 10 - math.frexp(step)[1])
        multiplier = round(step * 2**shift)
        middle = round(((least + most) / 2 - offset) / step) if step else 0
        addend = round((middle * step + offset + 0.5) * 2**shift) - middle * multiplier
        return cls(multiplier, addend, shift, least, most)

    def __call__(self, outputs: Ints) -> Ints:
        exact = (outputs.astype(object) * self.multiplier + self.addend) >> self.shift
        return np.asarray(exact.clip(self.least, self.most), np.int64)


class Pilot:
    """Joins a network to a robot by name, and refuses a pair that does not fit.

    Input `k` is `tables[k][value of the robot's feature columns[k]]`. The outputs `driving` set
    the speeds: levels through `scalings`, and a class or yes/no outputs (first lowest) as the
    address in `actions`. `lights` holds the output that each light shows, and when it is lit.
    A WiSARD with empty tables stands still, unless it `learns` as it goes. So does a network
    with a sliding window, until that is full.
    """

    def __init__(self, robot: Robot, network: Network, learns: bool = False) -> None:
        self.robot, self.network = robot, network
        if network.pools:
            check_frame(robot, network.pools.frame, network.pools.sliding)
        self.columns = sensor_columns(robot, network.features)
        _check_units(robot, network, self.columns)
        self.tables = [
            quantise([feature], np.arange(robot.features[k].top + 1)[:, None])[:, 0]
            for feature, k in zip(network.features, self.columns, strict=True)
        ]
        self.actions: Ints = np.zeros((0, 2), np.int64)
        self.scalings: list[Scaling] = []
        self.lights: dict[str, tuple[int, Scaling]] = {}
        head = network.head
        if isinstance(head, Vote):
            self.driving = [0]
            self.actions = self._speeds_of([str(label) for label in head.classes], "class")
            if _is_untaught(network) and not learns:
                self.actions = 0 * self.actions  # else the tie would go to the first class
            return
        lights = {fold(name): name for name in robot.lights}
        for k, name in enumerate(head.names):
            if fold(name) in lights:
                step, offset = (
                    (1, 0) if isinstance(head, Bits) else (head.steps[k], head.offsets[k])
                )
                self.lights[lights[fold(name)]] = k, Scaling.of(step, offset, 0, 1)
        if isinstance(head, Bits):
            self._join_bits(head, set(lights) - set(map(fold, robot.actions)))
        else:
            self._join_levels(head, set(lights))

    @property
    def step_ms(self) -> int:
        """The time between the network's steps, or 0 if it answers every reading at once."""
        if self.network.pools:
            return SAMPLE_MS  # the rate of the log that it learned from
        return self.robot.timing.feedback_ms if len(self.network.feedback) else 0

    def codes(self, values: Ints) -> Ints:
        """The network's input for rows of the robot's features."""
        pairs = zip(self.tables, self.columns, strict=True)
        return np.stack([table[values[:, k]] for table, k in pairs], axis=1)

    def speeds(self, outputs: Ints) -> Ints:
        """The motor command, (left, right) in percent of the cap, for rows of network outputs."""
        driving = outputs[:, self.driving]
        if self.scalings:
            return np.stack([f(o) for f, o in zip(self.scalings, driving.T, strict=True)], axis=1)
        return np.asarray(self.actions[driving @ (1 << np.arange(len(self.driving)))])

    def lit(self, outputs: Ints) -> dict[str, Ints]:
        return {name: scaling(outputs[:, k]) for name, (k, scaling) in self.lights.items()}

    def command(self, values: Ints) -> Ints:
        """The motor command for rows of the robot's features."""
        return self.speeds(self.network.evaluate(self.codes(values)))

    def step(self, values: Ints, state: Ints | None = None) -> tuple[Ints, Ints]:
        """One step of many robots, a row each: their motor commands, and their next state.

        A robot that has just been armed has no state.
        """
        network, codes = self.network, self.codes(values)
        if not network.pools:
            outputs, state = network.step(codes, state)
            return self.speeds(outputs), state
        window = codes[:, None] if state is None else np.hstack([state, codes[:, None]])
        if window.shape[1] < network.samples:
            return np.zeros((len(codes), 2), np.int64), window
        return self.speeds(network.evaluate(window)), window[:, 1:]

    def _join_bits(self, head: Bits, only_lights: set[str]) -> None:
        self.driving = [k for k, name in enumerate(head.names) if fold(name) not in only_lights]
        count = len(self.driving)
        require(
            1 <= count <= MAX_MOTOR_BITS,
            f"1 to {MAX_MOTOR_BITS} yes/no outputs can drive the motors; the model has {count}",
        )
        each = self._speeds_of([head.names[k] for k in self.driving], "output")
        firing = np.arange(1 << count)[:, None] >> np.arange(count) & 1
        self.actions = (firing @ each).clip(-FULL_SPEED, FULL_SPEED)

    def _join_levels(self, head: Levels, lights: set[str]) -> None:
        others = {fold(name): k for k, name in enumerate(head.names) if fold(name) not in lights}
        self.driving = [others[name] for wheel in _WHEELS for name in wheel if name in others]
        require(
            len(others) == 2 and all(set(wheel) & set(others) for wheel in _WHEELS),
            "a model that gives speeds needs outputs left_speed and right_speed (or left and "
            f"right), and any other listed under [lights]; this has {', '.join(head.names)}",
        )
        self.scalings = [
            Scaling.of(head.steps[k], head.offsets[k], -FULL_SPEED, FULL_SPEED)
            for k in self.driving
        ]
        extremes = np.array([[-1], [1]]) << [field.bits for field in self.network.fields]
        require(
            np.abs(self.speeds(extremes)).max() > _CRAWL,
            "the model's speeds are too small to turn a wheel; train on percentages, -100 to 100",
        )

    def _speeds_of(self, names: list[str], what: str) -> Ints:
        distinct("the model's answers", names)
        actions = {fold(name): speeds for name, speeds in self.robot.actions.items()}
        for name in names:
            require(
                fold(name) in actions,
                f"the robot file does not say what the model's {what} {name!r} does; add "
                f'`"{name}" = [left speed, right speed]` under [actions], which has '
                + ", ".join(self.robot.actions),
            )
        return np.array([actions[fold(name)] for name in names])


def _is_untaught(network: Network) -> bool:
    return learning_layer(network) is not None and not Learner(network).counts.any()


def check_frame(robot: Robot, frame: tuple[int, ...], sliding: bool) -> None:
    """Refuse a scanning network that this robot cannot run."""
    option = "pictures (--scan)" if len(frame) > 1 else "separate series (--series)"
    require(
        sliding,
        f"a robot cannot run a model of {option}, as its readings are one unbroken stream; "
        "train with --window N on a log from `lutwise record`",
    )
    fill_ms, frozen_ms = (frame[0] - 1) * SAMPLE_MS, Limits.of(robot).frozen_ms
    require(
        not 0 < frozen_ms < 2 * fill_ms,
        f"the robot would stand for {fill_ms} ms while a window of {frame[0]} fills, and it stops "
        f"after {frozen_ms} ms without progress; use --window {frozen_ms // 2 // SAMPLE_MS + 1} or "
        f"less, or raise {'lost_ms' if len(robot.floor) == 1 else 'frozen_ms'} under [timing]",
    )


def sensor_columns(robot: Robot, features: Sequence[Feature]) -> list[int]:
    """Which of the robot's features each of a network's is."""
    offered = {fold(feature.name): k for k, feature in enumerate(robot.features)}
    wanted = [fold(feature.name) for feature in features]
    unnamed = all(_UNNAMED.fullmatch(name) and name not in offered for name in wanted)
    in_order = unnamed and len(wanted) in (len(robot.sensors), len(offered))
    columns = []
    for k, feature in enumerate(features):
        require(
            in_order or wanted[k] in offered,
            f"the model reads {feature.name!r}, which the robot does not have; it has "
            f"{', '.join(f.name for f in robot.features)}. Name the sensors as the model's columns"
            + (", and turn on [memory]" if feature.name in MEMORY_FEATURES else ""),
        )
        require(not feature.categories, f"a sensor gives numbers, but {feature.name!r} is text")
        columns.append(k if in_order else offered[wanted[k]])
    return columns


def _check_units(robot: Robot, network: Network, columns: list[int]) -> None:
    """Refuse a model that learned from another scale of reading; it would drive, but wrongly."""
    floor = []
    for feature, k in zip(network.features, columns, strict=True):
        if k >= len(robot.sensors):
            continue
        sensor, reach = robot.sensors[k], float(feature.value(feature.highest))
        if feature.nullable and feature.span:  # the code for "missing" has added a bit
            reach = feature.span[1]
        share = reach / sensor.feature.top
        remedy = "in whole centimetres" if sensor.is_sonar else "from it, or set its `bits` to suit"
        problem = (
            f"the model knows {feature.name!r} up to {reach:.4g}, but that sensor gives 0 to "
            f"{sensor.feature.top}; train on readings {remedy}"
        )
        require(share <= (4 if sensor.is_sonar else 1.5), problem)
        require(feature.is_counted or share > 0.1, problem)
        if sensor.floor:
            floor.append((share, problem))
    if floor:  # one sensor may never have met the line, but not all of them
        require(max(floor)[0] > 0.5, max(floor)[1])
