"""Training to a budget. Trainers aim at it by estimate; real packing decides."""

from dataclasses import dataclass
from typing import Any

from lutwise.boards.catalog import Board, find_board
from lutwise.boards.fitting import board_usage, check_fit, core_budget, robot_budget
from lutwise.boards.toolchain.tools import Usage, core_usage, counting
from lutwise.boards.wiring import Wiring
from lutwise.errors import InputError, require, within
from lutwise.progress import log
from lutwise.pymodel.data.dataset import Dataset
from lutwise.pymodel.netlist.cost import estimate_cells, read_bits
from lutwise.pymodel.netlist.ice40 import BRAM_WORD_BITS
from lutwise.pymodel.network import Network
from lutwise.pymodel.robot import Robot
from lutwise.pymodel.robot.pilot import check_frame, sensor_columns
from lutwise.pymodel.trainers.base import NetworkEstimator
from lutwise.pymodel.trainers.families import estimator

_MAX_BUDGET = 100_000
_ATTEMPTS = 8


@dataclass(frozen=True)
class Fit:
    """A network, and its trainer as it was last set.

    `core_cells` is measured if there was a budget, and the whole design's `cells` and `brams` if
    there was a board.
    """

    network: Network
    trainer: NetworkEstimator
    core_cells: int | None = None
    cells: int | None = None
    brams: int | None = None


def fit(
    dataset: Dataset,
    family: str = "lut",
    cells: int | None = None,
    board: str | Board | None = None,
    seed: int = 0,
    robot: Robot | None = None,
    **settings: Any,
) -> Fit:
    """Train a network whose core packs into `cells`, or whose whole design suits `board`.

    With a `robot`, the design is that robot's, on its own board by default, and both limits hold.
    """
    check_budget(cells, board, robot)
    trainer = estimator(family, dataset.task, **{"random_state": seed} | settings)
    chosen = None if board is None else find_board(board)
    wiring, most_core_cells = Wiring(robot, board) if robot else None, cells
    if wiring:  # what the robot could not run is refused before a long job
        if dataset.frame:
            check_frame(wiring.robot, dataset.frame, dataset.sliding)
        sensor_columns(wiring.robot, dataset.features)
        chosen, cells = wiring.board, min(robot_budget(wiring), cells or _MAX_BUDGET)
    elif chosen:
        cells = core_budget(chosen)
    if cells is None:
        return Fit(trainer.fit_dataset(dataset).network_, trainer)

    preferred = {
        "warm_start": True,
        **({"input_cells": not wiring, "brams": chosen.brams} if chosen else {}),
    }
    accepted = {
        name: value
        for name, value in preferred.items()
        if name in trainer.get_params().keys() - settings
    }
    trainer.set_params(**accepted)
    aim = cells
    for attempt in range(_ATTEMPTS):
        network = trainer.set_params(cells=aim).fit_dataset(dataset).network_
        if chosen:
            with counting(network) as count:
                usage, limit = board_usage(network, chosen, wiring)
                core = count()
            check_fit(Usage(0, usage.brams), chosen)
        else:
            usage = core = core_usage(network)
            limit = cells
        if wiring and most_core_cells and core.cells > most_core_cells:
            usage, limit = core, most_core_cells
        if usage.cells <= limit:
            return Fit(network, trainer, core.cells, usage.cells if chosen else None, usage.brams)
        # Go below what the trainer believed that it had spent, or it may give the same again.
        stored = len(read_bits(network)) - BRAM_WORD_BITS * accepted.get("brams", 0)
        spent = estimate_cells(network) + max(0, stored) * accepted.get("input_cells", 0)
        aim = min(aim, spent) * cells // (cells + usage.cells - limit) - (1 << attempt) + 1
        if aim < 1:
            break
        log.info(
            "That takes %d logic cells, and the most is %d; fitting again.", usage.cells, limit
        )
    allowed = (
        f"{chosen.name} can route {limit:,}"
        if chosen and limit != most_core_cells
        else f"the budget is {limit:,}"
    )
    raise InputError(
        f"the smallest {family} network found takes {usage.cells:,} logic cells, and {allowed}. "
        "Allow more cells, use fewer features or classes, or try another family."
    )


def check_budget(cells: int | None, board: str | Board | None, robot: object = None) -> None:
    require(cells is None or board is None or robot, "give either --cells or --board, not both")
    if cells is not None:
        within("--cells", cells, 1, _MAX_BUDGET)
    if board is not None:
        find_board(board)
