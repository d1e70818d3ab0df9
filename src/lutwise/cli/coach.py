from pathlib import Path
from typing import Annotated

from typer import Option

from .options import RobotFile, Seed
from .result import Result


def command(
    robot: RobotFile,
    out: Annotated[Path, Option("-o", "--out", metavar="MODEL", help="The model file to write.")],
    actions: Annotated[
        bool, Option("--actions", help="Pick among the robot's [actions], not any two speeds.")
    ] = False,
    effort: Annotated[
        float, Option(metavar="X", help="Practise this many times as long; 0 only imitates.")
    ] = 1,
    seed: Seed = 0,
) -> Result:
    """Learn to drive a robot in simulation, with no recorded data."""
    from ..driving import drive
    from ..pymodel.errors import require
    from ..pymodel.robot import Robot
    from ..pymodel.world import coach
    from .drive import summary

    described = Robot.load(robot)
    require(not (out.exists() and out.samefile(robot)), f"{out} is the robot file; change -o")
    require(not out.is_dir(), f"{out} is a folder; -o names the model file, as in model.lutwise")
    network = coach(described, "actions" if actions else "speeds", effort, seed)
    network.save(out)
    trial = drive(network, described, 100, seed, pid=False)
    return Result(f"{summary(trial)}\nWrote {out}.", trial.facts | {"model": out})
