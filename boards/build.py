"""From a network, or any top level, to a bitstream that fits its board and meets its clock."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from lutwise.boards.toolchain.closure import Routed, route
from lutwise.boards.toolchain.probes import probe_sites
from lutwise.boards.toolchain.process import workspace
from lutwise.boards.toolchain.tools import Usage
from lutwise.display import displayed
from lutwise.errors import CheckError, InputError
from lutwise.files import PathLike
from lutwise.hdl.uart import BAUD, MIN_CLOCKS_PER_BIT
from lutwise.progress import log
from lutwise.pymodel import modelfile
from lutwise.pymodel.network import Model, Network, as_network
from lutwise.pymodel.robot import Robot
from lutwise.pymodel.robot.pilot import Pilot

from . import bitstream
from .catalog import Board, find_board
from .design import Design
from .fitting import check_fit, refuse_hopeless, synthesise_design
from .learning import learner_for, learning_design
from .shell import shell_design
from .toolchain import tools
from .wiring import Wiring, robot_design

_LEARNER = "learner.lutwise"
_FMAX_MARGIN = 0.9  # the share of a measured Fmax that another placement can be expected to reach


@displayed("bitstream", "board", "cells", "core_cells", "brams", "fmax_mhz", "clock_mhz")
@dataclass(frozen=True)
class Built:
    """A bitstream, and what nextpnr measured of it.

    `cells` and `brams` are the whole design's, and `core_cells` the network's share. `clock_mhz` is
    the clock that it runs on, which is never above `fmax_mhz`. `wiring` is a robot's pin table.
    """

    bitstream: Path
    board: str
    cells: int
    brams: int
    fmax_mhz: float
    clock_mhz: float
    core_cells: int | None = None
    wiring: Wiring | None = None
    learner: Path | None = None  # the model that a design which learns starts from


def build(
    model: Model | None,
    board: str | Board | None,
    out: PathLike,
    robot: Robot | PathLike | None = None,
    learn: bool = False,
) -> Built:
    """Write `out/top.bin`: the network in a UART shell, or driving a robot.

    A robot names its own board. It needs no network to be calibrated or driven by hand. With
    `learn`, the tables are block RAM that the chip can write.
    """
    out, beside = Path(out), {}
    bitstream.check_folder(out, [_LEARNER] if learn else [], model, robot)
    network = None if model is None else as_network(model)
    robot = None if robot is None else Robot.load(robot)
    wiring = Wiring(robot, board) if robot else None
    if not (board := wiring.board if wiring else board):
        raise InputError("say which board to build for, with --board; or give --robot")
    board = find_board(board)
    if learn:
        learner = learner_for(network, board, robot)
        make, network = partial(learning_design, learner, board, robot), None
        beside[_LEARNER] = modelfile.text(learner.network)
    elif wiring:
        if network:
            Pilot(wiring.robot, network)  # refuses a model that does not suit the robot
        make = partial(robot_design, wiring, network)
    elif network:
        make = partial(shell_design, network, board)
    else:
        raise InputError("give a model to build; only a robot can do without one")
    if wiring:
        beside[bitstream.WIRING] = f"{wiring}\n{board.note}".rstrip() + "\n"
    bitstream.retire(out)  # only now that every argument is known to be good
    built = _build_design(make, board, out, network, beside)
    return replace(built, wiring=wiring, learner=out / _LEARNER if learn else None)


def _build_design(
    make: Callable[[int], Design],
    board: Board,
    out: Path,
    network: Network | None,
    beside: Mapping[str, str],
) -> Built:
    """Build `make(clock_hz)`, on the board's own clock if it can be met, or else a slower one.

    If the design holds a `network`, the cells of its core are measured too. The files `beside` the
    bitstream are written with it or not at all.
    """
    if network:
        refuse_hopeless(network, board)
    out.mkdir(parents=True, exist_ok=True)
    clock_hz, core = board.clock_hz, None
    while True:
        design = make(clock_hz)
        with workspace() as folder:
            with tools.counting(network) if network and not core else nullcontext() as count:
                usage = synthesise_design(design, board, folder, board.clock_hz // clock_hz)
                core = count() if count else core
            check_fit(usage, board, core)
            routed = route(folder, board, clock_hz, usage.cells)
            if routed is None:
                raise _unroutable(usage, board, core)
            if routed.fmax_mhz * 1e6 >= clock_hz:
                facts = board.name, usage.cells, usage.brams, round(routed.fmax_mhz, 2)
                core_cells = core.cells if core else None
                built = Built(out / bitstream.NAME, *facts, clock_hz / 1e6, core_cells)
                _publish(built, design, routed, folder, beside)
                return built
        missed_hz, clock_hz = clock_hz, _slower(board, routed.fmax_mhz)
        log.warning(
            "The design reaches %.1f MHz, short of %g MHz, so it will run on a %g MHz clock.",
            *(routed.fmax_mhz, missed_hz / 1e6, clock_hz / 1e6),
        )


def _slower(board: Board, fmax_mhz: float) -> int:
    """The fastest clock below `fmax_mhz` that divides the board's and suits a serial port."""
    for clocks_per_bit in range(
        int(fmax_mhz * 1e6 * _FMAX_MARGIN / BAUD), MIN_CLOCKS_PER_BIT - 1, -1
    ):
        if board.clock_hz % (clocks_per_bit * BAUD) == 0:
            return clocks_per_bit * BAUD
    raise CheckError(
        f"the design reaches only {fmax_mhz:.1f} MHz, and the slowest clock is "
        f"{BAUD * MIN_CLOCKS_PER_BIT / 1e6:g} MHz; use a network with fewer layers"
    )


def _unroutable(usage: Usage, board: Board, core: Usage | None) -> CheckError:
    return CheckError(
        f"the design takes {usage.cells} of the {board.cells} logic cells on the {board.name}, "
        "but the router could not join them up. Train with "
        f"--cells {int((core or usage).cells * 0.85)}, or choose a larger board"
    )


def _publish(
    built: Built, design: Design, routed: Routed, folder: Path, beside: Mapping[str, str]
) -> None:
    tools.start("icepack", ["top.asc", "top.bin"], routed.folder).wait()
    names = ("board", "cells", "core_cells", "brams", "fmax_mhz", "clock_mhz")
    record: Mapping[str, object] = {name: getattr(built, name) for name in names} | {
        "holds": design.holds,
        "probes": probe_sites(folder / "netlist.json", routed.folder / "routed.json"),
    }
    content = (routed.folder / "top.bin").read_bytes()
    bitstream.publish(
        built.bitstream.parent, content, record, {**beside, bitstream.LOG: routed.log}
    )
