"""How a real robot and floor differ from what the robot's file declares."""

import math
from dataclasses import dataclass

import numpy as np

from lutwise.errors import within
from lutwise.pymodel.robot import Robot

MAX_DELAY_MS = 56


@dataclass(frozen=True)
class Conditions:
    """One world. The defaults are the declared one: an ideal robot on a grippy floor.

    Attributes:
        delay_ms: from the controller's command to the motors.
        lag: the motors' time constant, as a multiple of `[body]`'s.
        battery: its voltage at rest, as a multiple of the one that `[body]` was measured at.
        sag: the share of that voltage lost with both motors stalled at full duty.
        coasting: the share of a motor's own braking that is lost as its duty falls. A driver that
            leaves the motor open between pulses loses most of it.
        traction_m_s2: the most that one wheel's speed can change.
        grip_m_s2: the most that the body can accelerate, sideways too. Beyond it, it slides.
        tape: the line's width, as a multiple of `[body]`'s.
        blur_mm: the width over which a floor sensor blurs the tape's edge.
        misplaced_mm: the most that a sensor is from its place, each way.
        misaimed_deg: the most that a range sensor is from its angle.
        cone_deg: how far a range sensor sees, each side of its axis.
        glancing_deg: a wall that is slanted more than this sends a sonar no echo.
        shadowing: whether such a wall also hides any farther one in the cone.
        missed_pings: the share of pings that have no echo, whatever is there.
        ir_range: where a range sensor that is no sonar trips, as a multiple of its `range_mm`.
    """

    delay_ms: float = 0
    lag: float = 1
    battery: float = 1
    sag: float = 0
    coasting: float = 0
    traction_m_s2: float = 6
    grip_m_s2: float = math.inf
    tape: float = 1
    blur_mm: float = 8
    misplaced_mm: float = 0
    misaimed_deg: float = 0
    cone_deg: float = 15
    glancing_deg: float = 90
    shadowing: bool = False
    missed_pings: float = 0
    ir_range: float = 1

    def __post_init__(self) -> None:
        within("delay_ms", self.delay_ms, 0, MAX_DELAY_MS, whole=False)

    @classmethod
    def random(cls, rng: np.random.Generator) -> Conditions:
        """A world to practise in (domain randomisation: Tobin et al., 2017).

        Each range reaches past the harder worlds that `drive` reports.
        """
        uniform = rng.uniform
        return cls(
            delay_ms=uniform(0, 18),
            lag=math.exp(uniform(math.log(0.7), math.log(2.3))),
            battery=uniform(0.85, 1.15),
            sag=uniform(0, 0.25),
            coasting=0.8 * uniform() ** 4,
            traction_m_s2=uniform(3.5, 8),
            grip_m_s2=1 / uniform(0.02, 0.3),
            tape=0.75 + 0.62 * rng.beta(0.55, 0.75),
            blur_mm=uniform(6, 11),
            misplaced_mm=uniform(0, 2.5),
            misaimed_deg=uniform(0, 6),
            cone_deg=uniform(10, 18),
            glancing_deg=min(90, 30 + 130 * uniform() ** 3),
            shadowing=uniform() < 0.5,
            missed_pings=0.15 * uniform() ** 2,
            ir_range=uniform(0.6, 1.3),
        )


DECLARED = Conditions()
_TOGETHER = Conditions(delay_ms=10, grip_m_s2=4, battery=0.95, sag=0.2, lag=1.5)
_ON_A_TRACK = {
    "10 ms of delay": Conditions(delay_ms=10),
    "tyres that slide at 4 m/s²": Conditions(grip_m_s2=4),
    "battery 10% high": Conditions(battery=1.1),
    "motors twice as slow": Conditions(lag=2),
    "a driver that coasts": Conditions(coasting=0.75),
    "tape a fifth narrower": Conditions(tape=15 / 19),
    "tape a third wider": Conditions(tape=25 / 19),
    "sensors up to 2 mm out of place": Conditions(misplaced_mm=2),
    "sliding, sag, slower motors and delay": _TOGETHER,
}
_IN_A_ROOM = {
    "battery 10% high": Conditions(battery=1.1),
    "sensors up to 5° off their aim": Conditions(misaimed_deg=5),
    "sliding, sag, slower motors and delay": _TOGETHER,
}
_WITH_SONAR = {
    "no echo from walls slanted past 35°": Conditions(glancing_deg=35),
    "the same, and they hide other walls": Conditions(glancing_deg=35, shadowing=True),
    "one ping in ten missed": Conditions(missed_pings=0.1),
}
_WITH_INFRARED = {
    "infrared range a third shorter": Conditions(ir_range=2 / 3),
    "infrared range a quarter longer": Conditions(ir_range=1.25),
}


def harder_worlds(robot: Robot) -> dict[str, Conditions]:
    """The worlds that `drive` reports after the declared one: those that this robot can feel."""
    if robot.task == "line":
        return dict(_ON_A_TRACK)
    sonars = [robot.sensors[k].is_sonar for k in range_sensors(robot)]
    return (
        (_WITH_SONAR if any(sonars) else {}) | ({} if all(sonars) else _WITH_INFRARED) | _IN_A_ROOM
    )


def range_sensors(robot: Robot) -> list[int]:
    """The numbers of the sensors that look for walls."""
    return [k for k in range(len(robot.sensors)) if k not in (*robot.floor, *robot.encoders)]
