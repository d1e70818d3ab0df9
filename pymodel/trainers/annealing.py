"""Simulated annealing (Kirkpatrick et al., 1983), for anything without a gradient."""

from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Real

import numpy as np

from lutwise.errors import require, within
from lutwise.pymodel.arrays import Floats


@dataclass(frozen=True)
class Schedule:
    """Temperatures that fall by a constant ratio from `hot` to `cold`, in units of the cost.

    A move that costs one temperature more is taken about one time in three. `cold` is a hundredth
    of `hot` unless given. A `hot` of 0 takes no such move, which is hill climbing.
    """

    steps: int
    hot: float
    cold: float | None = None

    def __post_init__(self) -> None:
        within("steps", self.steps, 0, 10**8)
        within("hot", self.hot, 0, 1e100, whole=False)
        require(
            self.cold in (None, self.hot)
            or (isinstance(self.cold, Real) and 0 < self.cold < self.hot),
            f"cold must be above 0 and at most hot ({self.hot}), not {self.cold!r}",
        )

    @property
    def temperatures(self) -> Floats:
        fall = self.cold / self.hot if self.cold else 0.01
        return np.asarray(self.hot * np.geomspace(1, fall, self.steps))


@dataclass(frozen=True, eq=False)
class Annealed[State]:
    """The best state seen and its cost. `trace` is the cost of the current state at each step."""

    best: State
    cost: float
    trace: Floats = field(repr=False)


def anneal[State](
    start: State,
    cost: Callable[[State], float],
    neighbour: Callable[[State, np.random.Generator], State],
    schedule: Schedule,
    rng: np.random.Generator,
    advance: Callable[[float], None] = lambda steps: None,
) -> Annealed[State]:
    """Search for the state of least cost. The result is never worse than `start`.

    `neighbour` returns a new state and leaves its argument as it was. An infinite cost forbids a
    state. `advance(1)` is called after each step, as `progress` expects.
    """
    best = state = start
    least = now = cost(start)
    # Drawing each step's allowance beforehand is the Metropolis rule, with no exp() to overflow.
    allowances = schedule.temperatures * rng.exponential(size=schedule.steps)
    trace = np.empty(schedule.steps)
    for step, allowance in enumerate(allowances.tolist()):
        trial = neighbour(state, rng)
        if (tried := cost(trial)) <= now + allowance:
            state, now = trial, tried
            if now < least:
                best, least = state, now
        trace[step] = now
        advance(1)
    return Annealed(best, least, trace)
