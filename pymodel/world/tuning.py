"""Tuning: simulated annealing on lap time. The learned controller and the PID both get this."""

from collections.abc import Callable

import numpy as np

from ..annealing import Schedule, anneal
from ..arrays import Array, Floats, Ints
from ..progress import progress
from .physics import FINISHED
from .practice import Practice

_SCHEDULE = Schedule(steps=10, hot=0.3, cold=0.01)
_ROUNDS = 30  # of probing for each step, at an effort of 1
_PAIRS = 32  # of opposite probes in a round; few settings take fewer, which drive more legs each
_HARDER, _FADE = 20, 0.8  # a leg that was failed is picked this much more often, for a while
# Each of these runs from its first value to its last as tuning goes on: how far probes reach,
# how far a round moves, the legs that each probe drives, and the cost of failing one.
_REACH, _STRIDE, _LEGS, _PENALTY = (0.1, 0.05), (0.015, 0.005), (1, 5), (1.5, 8.0)


def tune(
    job: str,
    practice: Practice,
    controllers: Callable[[Floats], Floats],
    size: int,
    effort: float,
    rng: np.random.Generator,
) -> Floats:
    """The `size` settings, all 0 at the start, whose controller costs least over every leg.

    One failed leg outweighs any small gain in speed, so blind moves are nearly all refused. Each
    move is therefore aimed: rounds of random probes drive a few legs, and the move follows the
    probes that did best. The annealer then judges it on all the legs.
    """
    everywhere, rounds = np.arange(len(practice)), max(1, round(_ROUNDS * effort))
    stages = np.geomspace(
        *np.transpose([_REACH, _STRIDE, _LEGS, _PENALTY]), _SCHEDULE.steps * rounds
    )
    steps, hardness = iter(np.split(stages, _SCHEDULE.steps)), np.zeros(len(practice))
    pairs = min(_PAIRS, size)

    def drive(settings: Floats, legs: Ints) -> Array:
        return practice.outings(controllers(settings), legs, luck=int(rng.integers(1 << 60)))

    def cost(settings: Floats) -> float:
        outings = drive(settings[None], everywhere)
        hardness[:] = hardness * _FADE + _HARDER * (outings["ending"][0] != FINISHED)
        return float(practice.costs(outings, _PENALTY[1]).mean())

    def neighbour(settings: Floats, rng: np.random.Generator) -> Floats:
        trail, odds = [], (1 + hardness) / (1 + hardness).sum()
        for reach, stride, legs, penalty in next(steps):
            probes = rng.normal(size=(pairs, size))
            probes = np.concatenate([probes, -probes])
            picks = rng.choice(everywhere, round(legs * _PAIRS / pairs), p=odds)
            costs = practice.costs(drive(settings + reach * probes, picks), penalty).mean(axis=1)
            merits = (costs.mean() - costs) / (costs.std() + 1e-9)
            settings = settings + stride * merits @ probes / np.sqrt(len(probes))
            trail.append(settings)
        return np.asarray(np.mean(trail[rounds // 2 :], axis=0))  # evens out the last rounds' luck

    start: Floats = np.zeros(size)
    with progress(job, _SCHEDULE.steps) as advance:
        return anneal(start, cost, neighbour, _SCHEDULE, rng, advance).best
