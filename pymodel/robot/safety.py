"""When a robot must stop. The watchdogs in numpy, gateware and C all read these limits.

Four rules tell from the readings that a robot is getting nowhere. Noise must satisfy none of them:

- Lost: for `lost_ms`, the line was never in sight for `SIGHT_MS` without a break. It is in sight
  when some floor sensors see it, but not all.
- Frozen: for `frozen_ms`, nothing showed progress. A switch has changed once it has been both on
  and off for a whole `HOLD_MS`. Two that have changed show progress; one may only be flickering,
  unless all have also been still for `calm_ms`. A ranger shows it by moving `ZONES_CROSSED` zones,
  at most `ZONE_STEP` at a time: noise stays within fewer, and a false echo jumps.
- Stalled: a wheel was driven at `PUSH_SPEED` or more for `stall_ms`, and its encoder never moved
  `CYCLE_COUNTS` either way.
- Timed out: for `TIMEOUT_MS`, no QTR-RC drained, or one did not that always does.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from .description import Robot
from .sensors import QtrRc

SIGHT_MS = 20  # a whole cycle of the mains, with which lamps flicker
HOLD_MS = 32  # noise at the edge of the tape can outlast 24, and a quick swerve may not last 40
CALM_MS = 1000
# How far, at its cap, a healthy robot may drive with no sign of progress. Obstacle switches give
# fewer signs than a line or a ranger does. The time is kept within bounds.
BLIND_M, SWITCHES_BLIND_M = 7.5, 15
FROZEN_S = 10, 30
# The zone of each 32nd of a ranger's readings. A sonar's are 8 cm, and 16 cm where it is noisier.
ZONE_BITS = 5
ZONES = np.array([*range(16), *np.repeat(range(16, 24), 2)])
ZONES_CROSSED, ZONE_STEP = 4, 2
PUSH_SPEED = 50  # percent of the cap; a slower wheel may be within its dead band
CYCLE_COUNTS = 4  # a wheel that trembles at an edge, or has one wire loose, gives fewer
TIMEOUT_MS = 250  # longer than it takes to drive over a crossing


class Stop(IntEnum):
    """Why the motors were last stopped."""

    NO_FAULT = 0
    SENSOR = 1
    LOST = 2
    FROZEN = 3
    STALLED = 4
    HOST = 5


@dataclass(frozen=True)
class Limits:
    """The rules for one robot. A limit of 0 turns its rule off. Lists hold sensors' numbers.

    `switches` count as on or off, by the top bit of their value; the `floor` sensors come first.
    `rangers` are the other sensors with a scale, apart from the `encoders`.
    """

    floor: list[int]
    switches: list[int]
    rangers: list[int]
    encoders: list[int]
    timed: list[int]  # the QTR-RC sensors
    always_draining: list[int]
    calm_ms: int | None  # None if one switch is never enough
    lost_ms: int
    frozen_ms: int
    stall_ms: int

    @classmethod
    def of(cls, robot: Robot) -> Limits:
        floor, timing = robot.floor, robot.timing
        others = {k: s for k, s in enumerate(robot.sensors) if k not in floor + robot.encoders}
        switches = floor + [k for k, sensor in others.items() if sensor.raw_bits == 1]
        rangers = [k for k in others if k not in switches]
        timed = robot.of_kind(QtrRc)
        lost_ms, frozen_ms = timing.lost_ms * (len(floor) > 1), timing.frozen_ms
        if frozen_ms is None:
            blind_m = BLIND_M if floor or rangers else SWITCHES_BLIND_M
            seconds = blind_m / robot.capped_m_s if robot.capped_m_s else 0
            frozen_ms = 100 * round(10 * np.clip(seconds, *FROZEN_S))
        if len(floor) == 1:  # it follows an edge, and has lost that when it stops changing
            frozen_ms = min(filter(None, (timing.lost_ms, frozen_ms)), default=0)
        # An avoider may turn the same way at every wall, and so trip only one of its switches.
        calm_ms = {0: CALM_MS, 1: 0}.get(len(floor))
        return cls(
            floor,
            switches,
            rangers,
            robot.encoders,
            list(timed),
            [k for k, sensor in timed.items() if sensor.always_drains],
            calm_ms,
            lost_ms,
            frozen_ms,
            timing.stall_ms,
        )
