"""Generated tracks: closed loops of tape, each with curves, right angles, gaps and crossings."""

from itertools import pairwise

import numpy as np

from lutwise.pymodel.arrays import Floats

from .course import Course, joined, route

TAPE_M = 0.019
CORNERS = 10
SPACING_M = (0.35, 0.55)  # between neighbouring parallel straights
RADIUS_M = (0.10, 0.35)
GAP_M = (0.04, 0.10)
SWERVE_M = (0.03, 0.08)
_CLEAR_M = 0.08  # of straight tape between a crossing and a curve or swerve
_RUN_UP_M = 0.25  # of straight tape before a gap; half as much follows it
_HARDER = 1.2
_SWERVE_LENGTH_M = 0.45


def track(rng: np.random.Generator, hard: bool = False) -> Course:
    """A random track, about 9 m long. It starts on a straight.

    A `hard` one goes up to a fifth past the limits: its gaps are long and come soon after a turn,
    and its swerves are wide and come just before a turn or crossing.
    """
    while (course := _attempt(rng, hard)) is None:
        pass
    return course


def _attempt(rng: np.random.Generator, hard: bool) -> Course | None:
    # Visiting distinct columns and rows in random order closes a loop that can only meet itself
    # at right angles, and well away from its corners.
    xs, ys = (rng.permutation(rng.uniform(*SPACING_M, CORNERS // 2).cumsum()) for _ in "xy")
    corners = np.stack([np.roll(xs.repeat(2), -1), ys.repeat(2)], axis=1)
    edges = joined(np.concatenate([corners, corners[:1]]))
    lengths = np.linalg.norm(edges[:, 1] - edges[:, 0], axis=1)
    headings = (edges[:, 1] - edges[:, 0]) / lengths[:, None]
    crossings = [_crossings(edge, edges) for edge in edges]
    radii = rng.uniform(*RADIUS_M, CORNERS)
    for k, (length, crossed) in enumerate(zip(lengths, crossings, strict=True)):
        for end, away in ((k, crossed), ((k + 1) % CORNERS, length - crossed)):
            radii[end] = min(radii[end], length / 2, *(away - _CLEAR_M))
    radii[rng.permutation(CORNERS)[: rng.integers(2, 6)]] = 0

    points: list[Floats] = []
    gaps, starts, more = [], [], rng.uniform(1, _HARDER) if hard else 1
    for k, (corner, along) in enumerate(zip(corners, headings, strict=True)):
        points.extend(_arc(corner, headings[k - 1], along, radii[k]))
        stops = [radii[k], *crossings[k], lengths[k] - radii[(k + 1) % CORNERS]]
        for low, high in pairwise(stops):
            choice, ease, delay = rng.random(3) ** ([1.3, 2, 3] if hard else 1)
            gap = np.interp(ease, (0, 1), GAP_M[::-1]) * more + TAPE_M  # the tape's ends are round
            if choice < 0.5 and high - low > 1.5 * _RUN_UP_M + gap:
                at = np.interp(delay, (0, 1), (low + _RUN_UP_M / more, high - _RUN_UP_M / 2 - gap))
                gaps.append(len(points))
                points.extend(corner + along * np.array([[at], [at + gap]]))
            elif choice < 0.8 and high - low > _SWERVE_LENGTH_M + 2 * _CLEAR_M:
                at = np.interp(delay, (0, 1), (high - _CLEAR_M - _SWERVE_LENGTH_M, low + _CLEAR_M))
                aside = np.interp(ease, (0, 1), SWERVE_M[::-1]) * more * rng.choice((-1, 1))
                points.extend(_swerve(corner + along * at, along, aside))
            elif high - low > 0.3:
                starts.append(len(points))
                points.append(corner + along * (low + 0.05))
    if not (gaps and starts and any(map(len, crossings))):
        return None

    first = rng.choice(starts)
    loop = np.array([*points[first:], *points[: first + 1]])
    tape = np.delete(joined(loop), (np.array(gaps) - first) % len(points), axis=0)
    tape = tape[np.linalg.norm(tape[:, 1] - tape[:, 0], axis=1) > 1e-6]
    dx, dy = loop[1] - loop[0]
    return Course(tape, route(loop), (loop[0, 0], loop[0, 1], np.arctan2(dy, dx)))


def _crossings(edge: Floats, edges: Floats) -> Floats:
    """How far along `edge` the others cross it."""
    axis = int(edge[0, 0] == edge[1, 0])
    at, across = edges[:, 0, axis], edges[:, :, 1 - axis] - edge[0, 1 - axis]
    meets = ((at - edge[0, axis]) * (at - edge[1, axis]) < 0) & (across.prod(axis=1) < 0)
    return np.asarray(np.sort(np.abs(at[meets] - edge[0, axis])))


def _arc(corner: Floats, before: Floats, after: Floats, radius: float) -> Floats:
    angles = np.linspace(0, np.pi / 2, 9 if radius else 1)[:, None]
    return np.asarray(
        corner + radius * (before * (np.sin(angles) - 1) + after * (1 - np.cos(angles)))
    )


def _swerve(start: Floats, along: Floats, aside: float) -> Floats:
    share = np.linspace(0, 1, 13)[:, None]
    bulge = np.array([-along[1], along[0]]) * aside * np.sin(np.pi * share) ** 2
    return np.asarray(start + along * share * _SWERVE_LENGTH_M + bulge)
