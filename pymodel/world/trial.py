"""The results of driving, and the figures that are reported of them."""

from collections import Counter
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from lutwise.display import displayed
from lutwise.pymodel.robot import Robot

from .world import Run


@displayed("tracks", "completed", "lap_s", "pid_lap_s", "saving")
@dataclass(frozen=True, eq=False)
class Trial:
    """A controller's `runs` in the declared world, and a PID's `pid_runs` on the same courses.

    `harder` holds the same trial in each harder world, by name.
    """

    robot: Robot
    runs: list[Run]
    pid_runs: list[Run]
    harder: dict[str, Trial] = field(default_factory=dict)

    @property
    def tracks(self) -> int:
        return len(self.runs)

    @property
    def completed(self) -> int:
        return sum(run.completed for run in self.runs)

    @property
    def pid_completed(self) -> int | None:
        return sum(run.completed for run in self.pid_runs) if self.pid_runs else None

    @property
    def lap_s(self) -> float | None:
        """The mean of the finished laps. A room has none."""
        return _mean_lap_s(self.runs) if self.robot.task == "line" else None

    @property
    def pid_lap_s(self) -> float | None:
        return _mean_lap_s(self.pid_runs)

    @property
    def speed_m_s(self) -> float:
        return sum(run.metres for run in self.runs) / sum(run.seconds for run in self.runs)

    @property
    def failures(self) -> dict[str, int]:
        return dict(Counter(run.ending for run in self.runs if not run.completed))

    @property
    def hits(self) -> int:
        return self.failures.get("hit something", 0)

    @property
    def worlds(self) -> dict[str, Trial]:
        return {"as declared": self, **self.harder}

    @property
    def saving(self) -> float | None:
        """The share of the PID's time that is saved, over every world's laps that both finished."""
        both = [
            (ours.seconds, theirs.seconds)
            for world in self.worlds.values()
            for ours, theirs in zip(world.runs, world.pid_runs, strict=False)
            if ours.completed and theirs.completed
        ]
        return 1 - sum(a for a, _ in both) / sum(b for _, b in both) if both else None

    def facts(self) -> dict[str, Any]:
        laps = ("lap_s", "pid_completed", "pid_lap_s")
        names = ("tracks", "completed", "failures", "hits", "speed_m_s", *laps)
        worlds = {k: {name: getattr(v, name) for name in names} for k, v in self.worlds.items()}
        declared = worlds.pop("as declared")
        return {"task": self.robot.task, **declared, "saving": self.saving, "harder": worlds}


def _mean_lap_s(runs: list[Run]) -> float | None:
    laps = [run.seconds for run in runs if run.completed]
    return round(fmean(laps), 3) if laps else None
