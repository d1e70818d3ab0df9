"""A first controller for rooms, by DAgger (Ross, Gordon and Bagnell, 2011).

The teacher drives the first round. Then the learner does, so that the teacher also labels the
trouble that it gets into.
"""

from collections.abc import Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from lutwise.pymodel.arrays import Floats, Ints
from lutwise.pymodel.robot.motors import FULL_SPEED
from lutwise.pymodel.world import Course, World, run

from . import teacher
from .encoding import Encoding

_ROUNDS, _ROUND_S = 3, 6
_PRIOR = 3  # the ridge penalty, in visits to each entry of a table


def imitate(encoding: Encoding, courses: Sequence[Course]) -> Floats:
    """Votes `[code, (ahead, turn), value]` whose sum is nearest the teacher's speeds."""
    size = 1 << encoding.bits
    firsts, entries = size * np.arange(encoding.count), size * encoding.count
    together, totals = _PRIOR * np.eye(entries), np.zeros((entries, 2))
    votes: Floats = np.zeros((entries, 2))

    def driver(values: Ints, world: World) -> Floats:
        read, wanted = firsts + encoding.codes(values), teacher.speeds(world)
        labelled = read[world.running]
        np.add.at(together, (labelled[:, :, None], labelled[:, None]), 1)
        np.add.at(totals, labelled, wanted[world.running, None])
        return votes[read].sum(axis=1) if votes.any() else wanted

    for _ in range(_ROUNDS):
        run(encoding.robot, driver, courses, _ROUND_S)
        with threadpool_limits(1):  # or its rounding would depend on the number of cores
            votes = np.linalg.solve(together, totals)  # ridge regression
    left, right = votes.T.reshape(2, -1, size) / FULL_SPEED
    return np.asarray(np.stack([left + right, right - left], axis=1) / 2)
