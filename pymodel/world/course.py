"""A course: a taped track or a walled room. Lengths are in metres and angles in radians."""

from dataclasses import dataclass, replace

import numpy as np

from lutwise.pymodel.arrays import Floats

from .conditions import DECLARED, Conditions

ROUTE_STEP_M = 0.02


@dataclass(frozen=True, eq=False)
class Course:
    """Straight `segments` of tape or wall, shaped `(count, 2 ends, xy)`, and the world there.

    `route` lists the points of one lap: along the tape, gaps included, or beside a room's walls.
    `start` is x, y and heading. `motors` is the strength of the left and the right motor, and
    `noise` the seed of the sensors' noise and misplacement.
    """

    segments: Floats
    route: Floats
    start: tuple[float, float, float]
    motors: tuple[float, float] = (1, 1)
    noise: int = 0
    conditions: Conditions = DECLARED

    @property
    def length_m(self) -> float:
        return len(self.route) * ROUTE_STEP_M

    def under(self, conditions: Conditions) -> Course:
        """The same course in another world."""
        return replace(self, conditions=conditions)

    def scaled(self, x: float, y: float) -> Course:
        """Larger or smaller, and mirrored if `y` is negative."""
        start = self.start[0] * x, self.start[1] * y, self.start[2] * np.sign(y)
        return replace(
            self, segments=self.segments * [x, y], route=self.route * [x, y], start=start
        )


def joined(points: Floats) -> Floats:
    """The segments between each point and the next."""
    return np.stack([points[:-1], points[1:]], axis=1)


def route(loop: Floats) -> Floats:
    """Evenly spaced points round a loop whose last point is its first."""
    reached = np.concatenate([[0], np.linalg.norm(np.diff(loop, axis=0), axis=1).cumsum()])
    wanted = np.linspace(0, reached[-1], round(reached[-1] / ROUTE_STEP_M), endpoint=False)
    return np.stack([np.interp(wanted, reached, column) for column in loop.T], axis=1)
