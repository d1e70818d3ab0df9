"""Tuning: simulated annealing on lap time. The learned controller and the PID both get this."""

from collections.abc import Callable

import numpy as np

from ..annealing import Schedule, anneal
from ..arrays import Floats
from ..progress import progress
from .physics import FINISHED
from .practice import Practice

COURSES = 400
_STEPS = 20  # of annealing
_ROUNDS = 10  # of probing for each step, at an effort of 1
_PAIRS = 32  # of probes in a round
_RATE, _EASE = (0.1, 0.04), 1
_HARD, _FADE = 20, 0.2
_HOT, _COLD = 0.3, 0.01
# Each of these runs from its first value to its last as tuning goes on.
_SPREAD, _PENALTY, _SAMPLE = (0.1, 0.04), (1.5, 8.0), (1, 6)


def tune(
    job: str,
    practice: Practice,
    controllers: Callable[[Floats], Floats],
    size: int,
    effort: float,
    rng: np.random.Generator,
) -> Floats:
    """The `size` settings, all 0 at the start, whose controller costs least on every course.

    One failed lap outweighs any small gain in speed, so blind moves are nearly all refused. Each
    move is therefore aimed: rounds of random probes drive a few courses, and the move follows
    the probes that ranked best. The annealer then judges it on all the courses.
    """
    everywhere, rounds = np.arange(len(practice)), max(1, round(_ROUNDS * effort))
    stages = iter(np.linspace(0, 1, _STEPS * rounds).reshape(_STEPS, rounds))

    momentum = np.zeros(size)
    hardness = np.zeros(len(practice))

    def cost(settings: Floats) -> float:
        outings = practice.outings(
            controllers(settings[None]), everywhere, int(rng.integers(1 << 60))
        )
        hardness[:] += (outings["ending"][0] != FINISHED) * _HARD - hardness * _FADE
        return float(practice.costs(outings, everywhere, _PENALTY[1]).mean())

    def neighbour(settings: Floats, rng: np.random.Generator) -> Floats:
        for stage in next(stages):
            spread, penalty, sample = (
                a * (b / a) ** stage for a, b in (_SPREAD, _PENALTY, _SAMPLE)
            )
            picks = rng.choice(everywhere, round(sample), p=(1 + hardness) / (1 + hardness).sum())
            probes = rng.normal(size=(_PAIRS, size))
            probes = np.concatenate([probes, -probes])
            tried = controllers(settings + spread * probes)
            outings = practice.outings(tried, picks, int(rng.integers(1 << 60)))
            ranks = practice.costs(outings, picks, penalty).mean(axis=1).argsort().argsort()
            downhill = (0.5 - ranks / (len(ranks) - 1)) @ probes / np.sqrt(len(ranks))
            momentum[:] += (downhill - momentum) * _EASE
            settings = settings + _RATE[0] * (_RATE[1] / _RATE[0]) ** stage * momentum
        return settings

    with progress(job, _STEPS) as advance:
        schedule = Schedule(_STEPS, _HOT, _COLD)
        return anneal(np.zeros(size), cost, neighbour, schedule, rng, advance).best
