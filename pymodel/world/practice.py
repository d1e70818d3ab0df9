"""Practice: many outings on the same courses, and what each cost."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ..arrays import Array, Floats, Ints
from ..errors import require
from ..robot import Robot
from .course import ROUTE_STEP_M, Course
from .outings import PID, TABLE, TEACHER, drive_all, rules
from .physics import FINISHED, TILE_M
from .situations import Situations
from .world import World, capped_speed

ROOM_S = 20
ROOM_MARGIN_M = 0.03  # in practice, coming this near counts as hitting
_TRACK_M_S, _ROOM_M_S = 1.0, 0.5  # a good pace, which costs about nothing
_ROOM_HASTE = 0.2  # how much pace matters in a room, where not hitting comes first
_MOST_THREADS = 8


class Practice:
    """Tries out tables of speeds, shaped `(address, wheel)`, or the gains of a PID."""

    def __init__(self, robot: Robot, courses: list[Course]) -> None:
        require(
            capped_speed(robot) > 0,
            f"the motors cannot turn: a cap of {robot.motors.cap}% is inside their dead band of "
            f"{robot.body.dead_band:.0%}; raise `cap` under [motors]",
        )
        require(
            robot.task == "line" or not (robot.floor and robot.timing.lost_ms),
            "this robot would stop in a room, since its floor sensors see no line there; set "
            "`floor = false` on each sensor that looks ahead, or `lost_ms = 0` under [timing]",
        )
        self.robot, self.situations = robot, Situations(robot)
        self.world = World(robot, courses, ROOM_S)
        for key in ("radius", "reach"):
            self.world.body[key] += ROOM_MARGIN_M * (robot.task != "line")
        self._rules = rules(self.situations)

    def __len__(self) -> int:
        return len(self.world.courses)

    def outings(self, controllers: Floats, picks: Ints, luck: int = 0) -> Array:
        """`[controller, pick]`: each controller on each picked course. `luck` varies the noise."""
        who, threads = (
            PID if controllers.ndim == 2 else TABLE,
            min(os.cpu_count() or 1, _MOST_THREADS),
        )
        axis = int(len(controllers) < threads)
        if axis:
            jobs = [(controllers, some) for some in np.array_split(picks, threads)]
        else:
            jobs = [(some, picks) for some in np.array_split(controllers, threads)]
        with ThreadPoolExecutor(threads) as pool:
            parts = pool.map(lambda job: self._drive(who, *job, luck, np.empty((0, 3))), jobs)
            return np.concatenate(list(parts), axis)

    def costs(self, outings: Array, picks: Ints, penalty: float) -> Floats:
        """The logarithm of the time that a metre takes, or `penalty` and more for a failure."""
        task, points = self.robot.task, self.world.scenes["points"][picks]
        seconds = outings["steps"] * self.world.step_ms / 1000
        metres = outings["progress"] * (TILE_M if task == "avoid" else ROUTE_STEP_M)
        good = min(capped_speed(self.robot), _TRACK_M_S if task == "line" else _ROOM_M_S)
        cost = np.log(good * seconds / metres.clip(ROUTE_STEP_M))
        if task == "line":
            undone = 1 - outings["progress"] / points
        else:
            cost, undone = cost * _ROOM_HASTE, 1 - seconds / ROOM_S
        return np.where(outings["ending"] == FINISHED, cost, penalty + undone)

    def lessons(self, table: Floats | None, picks: Ints) -> Floats:
        """For each address: the teacher's speeds summed over the visits to it, and their count.

        The table drives, or with none the teacher.
        """
        lessons = np.zeros((self.situations.count, 3))
        who, driver = (TEACHER, np.zeros(1)) if table is None else (TABLE, table)
        self._drive(who, driver[None], picks, 0, lessons)
        return lessons

    def _drive(
        self, who: int, controllers: Floats, picks: Ints, luck: int, lessons: Floats
    ) -> Array:
        world, rows = self.world, np.ascontiguousarray(controllers.reshape(len(controllers), -1))
        state = world.states[:1].copy()[0]
        return drive_all(
            world.body[0], self._rules, world.scenes, state, who, rows, picks, luck, lessons
        )
