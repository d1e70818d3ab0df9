"""Practice: many short outings in one compiled loop, and what each cost.

The loop takes the robot's sensing and memory from `lutwise.pymodel.robot` and its motion from
`physics`, so a controller drives here exactly as it does in `run`.
"""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ..arrays import Array, Floats, Ints
from ..errors import require
from ..kernel import kernel
from ..robot import Robot, senses
from . import pid
from .course import ROUTE_STEP_M, Course
from .physics import DRIVING, FINISHED, STOPPED, TILE_M, TOP_READING, Record, move, sense, start
from .situations import Situations
from .teacher import advise
from .world import World, capped_speed, physical

ROOM_S = 20
ROOM_MARGIN_M = 0.03  # in practice, coming this near counts as hitting
_TRACK_M_S, _ROOM_M_S = 1.0, 0.5  # a good pace, which costs about nothing
_EDGE = 0
_ROOM_HASTE = 0.2  # how much pace matters in a room, where not hitting comes first

_remember, _locate, _drift, _blank, _steer = map(
    kernel, (senses.remember, senses.locate, senses.drift, senses.blank, pid.steer)
)
_SIGHT = np.dtype([("offset", "i2"), ("seen", "i2"), ("weight", "f8")], align=True)
_RULES = np.dtype(
    [(name, "f8") for name in ("step_ms", "forget_ms", "drift_ms", "lost_ms", "left", "right")]
    + [(name, "i8") for name in ("floor", "side_stride", "drift_stride")]
)
_OUTING = np.dtype([(name, "i8") for name in ("ending", "steps", "progress", "edgy")])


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
        self._fixed = self.world.body, _rules(self.situations, self.world), *self._sights()

    def __len__(self) -> int:
        return len(self.world.courses)

    def outings(self, controllers: Floats, picks: Ints, luck: int = 0) -> Array:
        """`[controller, pick]`: each controller on each picked course. `luck` varies the noise."""
        results = np.empty((len(controllers), len(picks)), _OUTING)
        workers = min(os.cpu_count() or 1, len(picks), 4)

        def share(worker: int) -> None:
            for number, controller in enumerate(controllers):
                self._drive(
                    controller, picks[worker::workers], luck, results[number, worker::workers]
                )

        with ThreadPoolExecutor(workers) as pool:
            list(pool.map(share, range(workers)))
        return results

    def costs(self, outings: Array, picks: Ints, penalty: float) -> Floats:
        """The logarithm of the time that a metre takes, or `penalty` and more for a failure."""
        task, points = self.robot.task, self.world.scenes["points"][picks]
        seconds = outings["steps"] * self.world.step_ms / 1000
        metres = outings["progress"] * (TILE_M if task == "avoid" else ROUTE_STEP_M)
        good = min(capped_speed(self.robot), _TRACK_M_S if task == "line" else _ROOM_M_S)
        cost = np.log(good * seconds / metres.clip(ROUTE_STEP_M))
        if task == "line":
            undone = 1 - outings["progress"] / points
            cost += _EDGE * outings["edgy"] / outings["steps"]
        else:
            cost, undone = cost * _ROOM_HASTE, 1 - seconds / ROOM_S
        return np.where(outings["ending"] == FINISHED, cost, penalty + undone)

    def lessons(self, table: Floats, picks: Ints, obey: bool) -> Floats:
        """For each address: the teacher's speeds summed over the visits to it, and their count.

        The teacher drives if `obey`, and otherwise the table.
        """
        lessons = np.zeros((self.situations.count, 3))
        self._drive(table, picks, 0, np.empty(len(picks), _OUTING), lessons, obey)
        return lessons

    def _drive(
        self,
        controller: Floats,
        picks: Ints,
        luck: int,
        results: Array,
        lessons: Floats | None = None,
        obey: bool = False,
    ) -> None:
        table, gains = (
            (controller, np.empty(0)) if controller.ndim == 2 else (np.empty((0, 2)), controller)
        )
        outings, state = np.empty(len(picks), _OUTING), self.world.states[:1].copy()
        _outings(
            *self._fixed,
            self.world.scenes,
            state,
            np.ascontiguousarray(picks),
            luck,
            np.ascontiguousarray(table),
            gains,
            np.empty((0, 3)) if lessons is None else lessons,
            obey,
            outings,
        )
        results[:] = outings

    def _sights(self) -> tuple[Array, Ints, Floats]:
        """What each reading of each sensor means, its place across the floor, and its lever."""
        robot = self.robot
        sights = np.zeros((len(robot.sensors), TOP_READING + 1), _SIGHT)
        amounts = physical(robot, np.indices(sights.shape)[1].T)
        for k, sensor in enumerate(robot.sensors):
            values = sensor.table[sensor.reading(amounts[:, k])]
            sights[k]["offset"] = self.situations.offsets(k, values)
            if sensor.floor:
                sights[k]["seen"] = sensor.sees_line(values)
                sights[k]["weight"] = pid.weight(robot, k, values)
        ranks = np.zeros(len(robot.sensors), np.int64)
        ranks[robot.floor] = range(len(robot.floor))
        return sights, ranks, pid.levers(robot)


def _rules(situations: Situations, world: World) -> Array:
    robot = world.robot
    side, drift = [*situations.strides[len(situations.used) :], 0, 0][:2]
    timers = world.step_ms, robot.memory.forget_ms, robot.memory.drift_ms
    lost_ms = robot.timing.lost_ms or np.inf
    return np.array(
        [(*timers, lost_ms, *robot.motors.gains, len(robot.floor), side, drift)], _RULES
    )


@kernel
def _outings(
    bodies: Array,
    rules: Array,
    sights: Array,
    ranks: Ints,
    levers: Floats,
    scenes: Array,
    states: Array,
    picks: Ints,
    luck: int,
    table: Floats,
    gains: Floats,
    lessons: Floats,
    obey: bool,
    outings: Array,
) -> None:
    body, rule, state = bodies[0], rules[0], states[0]
    for number in range(len(picks)):
        scene: Record = scenes[picks[number]]
        start(body, scene, state)
        state.noise += luck
        side = moving = place = seeing = edgy = 0
        timer_ms = age_ms = blank_ms = integral = smooth = 0.0
        while state.ending == DRIVING:
            sense(body, scene, state)
            address, first, last, before, seeing, moment, mass = (
                0,
                rule.floor,
                -1,
                seeing,
                0,
                0.0,
                0.0,
            )
            for k in range(body.sensors):
                sight = sights[k, state.reading[k]]
                address, seeing = address + sight.offset, seeing + sight.seen
                moment, mass = moment + sight.weight * levers[k], mass + sight.weight
                if sight.seen:
                    first, last = min(first, ranks[k]), max(last, ranks[k])
            if rule.floor:
                blank_ms = _blank(seeing, before, rule.floor, blank_ms, rule.step_ms)
                if blank_ms >= rule.lost_ms:
                    state.ending = STOPPED
                    break
            if rule.side_stride:
                anyone, outer = int(seeing > 0), (int(first == 0), int(last == rule.floor - 1))
                side, timer_ms = _remember(
                    *outer, anyone, side, timer_ms, rule.step_ms, rule.forget_ms
                )
                place, before = _locate(first, last, anyone, side, rule.floor), place
                moving, age_ms = _drift(place, before, moving, age_ms, rule.step_ms, rule.drift_ms)
                address += side * rule.side_stride + moving * rule.drift_stride
                edgy += side > 0
            if len(gains):
                left, right, integral, smooth = _steer(
                    gains, moment, mass, side, integral, smooth, body.step
                )
            else:
                left, right = table[address, 0], table[address, 1]
            if len(lessons):
                wanted = advise(body, scene, state)
                lessons[address, 0] += wanted[0] / rule.left
                lessons[address, 1] += wanted[1] / rule.right
                lessons[address, 2] += 1
                if obey:
                    left, right = wanted[0] / rule.left, wanted[1] / rule.right
            move(
                body,
                scene,
                state,
                min(max(left, -1), 1) * rule.left,
                min(max(right, -1), 1) * rule.right,
            )
        outing = outings[number]
        outing.edgy = edgy
        outing.ending, outing.steps, outing.progress = state.ending, state.steps, state.progress
