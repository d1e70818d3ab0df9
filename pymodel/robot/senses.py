"""What a robot knows: its sensors' values, its memory, and whether the line is lost."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Ints
from .description import Robot

NEITHER, LEFT, RIGHT = range(3)  # a side's low bit is `was_left`, and its high bit `was_right`


def remember(
    seen: Array, side: Array, timer_ms: Array, step_ms: float, forget_ms: float
) -> tuple[Ints, Array]:
    """The side of the line and its timer, one step on. `seen[row, sensor]` runs left to right.

    An outer sensor alone sets the side, and both together clear it, as does `forget_ms` with only
    inner sensors on the line. While none sees the line, nothing changes.
    """
    left, right = seen[:, 0] > 0, seen[:, -1] > 0
    outer = left | right
    timer_ms = np.where(outer, 0, np.minimum(timer_ms + step_ms * seen.any(axis=1), forget_ms))
    kept = np.where(timer_ms < forget_ms, side, NEITHER)
    return np.where(outer, LEFT * (left & ~right) + RIGHT * (right & ~left), kept), timer_ms


class Senses:
    """The senses of `copies` separate robots. `lost` marks those that must stop."""

    def __init__(self, robot: Robot, copies: int = 1) -> None:
        self.robot = robot
        self.lost = np.zeros(copies, np.bool_)
        self._side: Ints = np.zeros(copies, np.int64)
        self._timer_ms: Array = np.zeros(copies)
        self._blank_ms: Array = np.zeros(copies)
        self._before = np.zeros(copies, np.bool_)

    def step(self, readings: ArrayLike, step_ms: float) -> Ints:
        """The value of each of the robot's features, for raw `readings[copy, sensor]`."""
        robot = self.robot
        columns = calibrated(robot, readings).T
        if not robot.floor:
            return columns.T
        seen = np.stack([robot.sensors[k].sees_line(columns[k]) for k in robot.floor], axis=1)
        # Every sensor on the line at once is how a lifted robot or a loose plug reads.
        blank = (seen.any(axis=1) == seen.all(axis=1)) & (seen.any(axis=1) == self._before)
        self._before = seen.any(axis=1)
        self._blank_ms = np.where(blank, self._blank_ms + step_ms, 0)
        self.lost = self._blank_ms >= (robot.timing.lost_ms or np.inf)
        if not robot.memory.side:
            return columns.T
        self._side, self._timer_ms = remember(
            seen, self._side, self._timer_ms, step_ms, robot.memory.forget_ms
        )
        return np.stack([*columns, self._side & 1, self._side >> 1], axis=1)


def calibrated(robot: Robot, readings: ArrayLike) -> Ints:
    """Each sensor's value for raw `readings[row, sensor]`."""
    columns = zip(robot.sensors, np.asarray(readings, np.int64).T, strict=True)
    return np.stack([sensor.table[column] for sensor, column in columns], axis=1)
