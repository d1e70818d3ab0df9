"""`drive`: a network on trial, on tracks or in rooms that no training has seen."""

from itertools import islice

from lutwise.files import PathLike
from lutwise.pymodel.network import Model, as_network
from lutwise.pymodel.robot import Pilot, Robot
from lutwise.pymodel.world import Pid, PidDriver, Run, courses, harder_worlds, run
from lutwise.pymodel.world.coach import tune_pid
from lutwise.pymodel.world.trial import Trial

TRACKS = 20
MOST_IN_A_HARDER_WORLD = 200


def drive(
    model: Model,
    robot: Robot | PathLike,
    tracks: int | None = None,
    seed: int = 0,
    hdl: bool = False,
    pid: Pid | bool = True,
    harder: bool = True,
) -> Trial:
    """Drive a lap of each track, or a minute in each room, in numpy or with `hdl` in cocotb.

    By default there are 20, or one in cocotb. In numpy, the first 200 are then driven again in
    each of the `harder` worlds. A line follower races a `pid`: the one given, or by default one
    tuned now for this robot.
    """
    network, robot = as_network(model), Robot.load(robot)
    Pilot(robot, network)  # refuses a network that does not fit the robot, before any long work
    declared = courses(robot, (1 if hdl else TRACKS) if tracks is None else tracks, seed)
    worlds = harder_worlds(robot) if harder and not hdl else {}
    again = declared[:MOST_IN_A_HARDER_WORLD]
    unseen = declared + [course.under(world) for world in worlds.values() for course in again]
    if hdl:
        from lutwise.sim_tests.harness.closed_loop import run_circuit

        runs = iter(run_circuit(robot, network, unseen))
    else:
        runs = iter(run(robot, network, unseen))
    pid_runs = iter(list[Run]())
    if robot.task == "line" and pid:
        pid_driver = PidDriver(robot, pid if isinstance(pid, Pid) else tune_pid(robot))
        pid_runs = iter(run(robot, pid_driver, unseen))

    def following(count: int) -> tuple[list[Run], list[Run]]:
        return list(islice(runs, count)), list(islice(pid_runs, count))

    first = following(len(declared))
    return Trial(robot, *first, {name: Trial(robot, *following(len(again))) for name in worlds})
