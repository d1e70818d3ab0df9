"""A trial's figures in words, the same for the terminal and for the demo's page."""

from lutwise.pymodel.world.trial import Trial

from .text import columns


def summary(trial: Trial, driver: str = "network") -> str:
    share = f"{trial.completed} of {trial.tracks}"
    if trial.robot.task == "line":
        laps = f", in {seconds(trial.lap_s)} a lap" if trial.lap_s else ""
        lines = [f"The {driver} finished {share} unseen tracks{laps}."]
    else:
        lines = [
            f"The {driver} kept going for a minute in {share} unseen rooms, "
            f"at {trial.speed_m_s:.2f} m/s, and hit something in {trial.hits}."
        ]
    lines += ["", columns(*worlds_table(trial)), ""]
    if trial.saving is not None:
        where = f"Over all {len(trial.worlds)} worlds, the" if trial.harder else "The"
        saving = saving_text(trial)
        lines.append(f"{where} {driver} took {saving} the best PID that we could tune.")
    return "\n".join(lines)


def worlds_table(trial: Trial) -> tuple[list[str], list[list[str]]]:
    """A header, and a row for each world."""
    rows = [{"World": name, **_figures(world)} for name, world in trial.worlds.items()]
    if not any(row["Failures"] for row in rows):
        rows = [{k: v for k, v in row.items() if k != "Failures"} for row in rows]
    return list(rows[0]), [list(row.values()) for row in rows]


def saving_text(trial: Trial) -> str:
    """The time saved on the PID, such as "12% less time than"."""
    percent = round(100 * (trial.saving or 0))
    more = "less" if percent > 0 else "more"
    return f"{abs(percent)}% {more} time than" if percent else "the same time as"


def seconds(lap_s: float | None) -> str:
    return "none" if lap_s is None else f"{lap_s:.2f} s"


def _figures(trial: Trial) -> dict[str, str]:
    figures = {"Finished": f"{trial.completed} of {trial.tracks}"}
    if trial.robot.task == "line":
        figures["Mean lap"] = seconds(trial.lap_s)
    else:
        figures["Speed"] = f"{trial.speed_m_s:.2f} m/s"
    if trial.pid_runs:
        figures |= {"PID finished": str(trial.pid_completed), "PID's lap": seconds(trial.pid_lap_s)}
    return figures | {"Failures": ", ".join(f"{n} {how}" for how, n in trial.failures.items())}
