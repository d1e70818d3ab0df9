"""An evolution strategy for noisy costs. The network and the PID that it races both use it.

It is the exponential natural evolution strategy (xNES: Glasmachers et al., 2010) to first order,
with mirrored samples and a step size that follows a schedule.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from lutwise.progress import progress
from lutwise.pymodel.arrays import Floats
from lutwise.pymodel.world.records import LANES

_PAIRS = LANES // 2


class Strategy(NamedTuple):
    """Each pair runs from its first value to its last as the generations pass.

    Attributes:
        generations: at an effort of 1.
        legs: that each candidate drives.
        sigma: the spread of the candidates.
        rate: the mean's learning rate.
        scale_rate, shape_rate: those of the covariance's diagonal and of the rest.
    """

    generations: int
    legs: tuple[float, float]
    sigma: tuple[float, float]
    rate: tuple[float, float]
    scale_rate: float
    shape_rate: float


def evolve(
    job: str,
    costs: Callable[[Floats, int], Floats],
    size: int,
    strategy: Strategy,
    effort: float,
    rng: np.random.Generator,
) -> Floats:
    """The `size` genes, all 0 at the start, that make `costs(rows of genes, legs)` least."""
    generations = round(strategy.generations * effort)
    ends = strategy.legs, strategy.sigma, strategy.rate
    stages = [np.geomspace(first, last, generations) for first, last in ends]
    rates = np.where(np.eye(size), strategy.scale_rate, strategy.shape_rate)
    means, shape, spread = [np.zeros(size)], np.eye(size), 0.0
    with progress(job, generations) as advance, threadpool_limits(1):
        for legs, sigma, rate in zip(*stages, strict=True):
            samples = rng.normal(size=(_PAIRS, size))
            steps = sigma * samples @ shape.T
            found = costs(means[-1] + np.concatenate([steps, -steps]), round(legs))
            # Ranks, or this generation's own spread, would make light of a rare failure.
            spread += (float(found.std()) - spread) * max(0.05, 1 / len(means))
            along, against = (found.mean() - found).reshape(2, _PAIRS) / (spread + 1e-9)
            means.append(means[-1] + rate * (along - against) @ steps / LANES)
            gradient = (samples.T * (along + against)) @ samples / LANES
            shape += shape @ (rates * gradient) / 2
            shape /= np.exp(np.linalg.slogdet(shape)[1] / size)
            advance(1)
    return np.asarray(np.mean(means[-1 - generations // 4 :], axis=0))  # evens out the last noise
