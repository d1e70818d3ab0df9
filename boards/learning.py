"""A learning core on a board: one that fits, and its design."""

from collections.abc import Sequence

import numpy as np

from ..hdl.learning_tops import LearningRobot, LearningShell
from ..pymodel.arrays import Ints
from ..pymodel.cost import estimate_cells, read_bits
from ..pymodel.errors import InputError, require
from ..pymodel.features import Feature
from ..pymodel.heads import Label, Vote
from ..pymodel.layers import Encoder
from ..pymodel.network import Network
from ..pymodel.progress import log
from ..pymodel.robot import Robot
from ..pymodel.weightless.budget import BLOCK_ADDRESS_BITS, block_rams
from ..pymodel.weightless.learner import Learner, learning_layer
from ..pymodel.weightless.tuples import Tuples, distinct_bits, random_mapping
from .catalog import Board, find_board
from .design import Design, uart_pins
from .wiring import Wiring

ROBOT_COUNT_BITS = 4  # a hand is not steady, so one odd lesson must not leave a lasting mark
_LEVELS = 7  # of the thermometer on a feature that has no cuts yet
_LONGEST_TUPLE = 10
_ROOM = 0.85  # of the chip's cells; a fuller one is hard to route
_SHELL_CELLS, _ROBOT_CELLS = 300, 650


def learner_for(network: Network | None, board: str | Board, robot: Robot | None = None) -> Learner:
    """The network itself, if it can go on learning on this board. If not, an empty learner.

    That has the robot's features and actions, or else the network's features, cuts and classes.
    """
    board = find_board(board)
    if network is not None and learning_layer(network) is not None:
        learner = Learner(network)
        if _fits(learner, board, robot) and (robot is None or learner.count_bits > 1):
            return learner
    if robot is not None:
        learner = _empty(robot.features, tuple(robot.actions), "action", None, board, robot)
    else:
        require(network is not None, "give a model, which names the features and the classes")
        assert network is not None
        head = network.head
        if not isinstance(head, Vote):
            raise InputError("a chip learns classes; train this model on one column of labels")
        learner = _empty(network.features, head.classes, head.names[0], network, board, None)
    if network is not None:
        log.warning("This model's tables cannot learn on the %s, so it starts empty.", board.name)
    return learner


def learning_design(learner: Learner, board: Board, robot: Robot | None, clock_hz: int) -> Design:
    if robot is not None:
        top = LearningRobot(robot, learner.network, clock_hz, device="ice40")
        return Wiring(robot, board).design(top)
    shell = LearningShell(learner.network, clock_hz, "ice40")
    return Design(shell, uart_pins(board, shell.rx, shell.tx), holds=shell.protocol.fingerprint)


def _empty(
    features: Sequence[Feature],
    classes: Sequence[Label],
    name: str,
    network: Network | None,
    board: Board,
    robot: Robot | None,
) -> Learner:
    """Random tuples, as long as a block RAM holds and as many as fit."""
    cuts, bits = _thermometer(features, network)
    count_bits = ROBOT_COUNT_BITS if robot else 1
    width, size = len(classes) * count_bits, BLOCK_ADDRESS_BITS
    while size < _LONGEST_TUPLE and block_rams(size + 1, width) == block_rams(size, width):
        size += 1
    most = 1 if len(bits) <= size else min(len(bits), board.brams // block_rams(size, width))
    mapping = random_mapping(bits, size, max(1, most), np.random.default_rng(0))
    for rams in range(len(mapping), 0, -1):
        learner = Learner.empty(features, classes, Tuples(cuts, mapping[:rams]), count_bits, name)
        if _fits(learner, board, robot):
            return learner
    raise InputError(
        f"a learner with {len(classes)} classes does not fit the {board.name}; use fewer classes "
        "or a larger board"
    )


def _thermometer(features: Sequence[Feature], network: Network | None) -> tuple[Ints, Ints]:
    """Cuts, and the bits to use: those that the network found useful, or else even steps."""
    found: dict[int, set[int]] = {}
    for layer in network.layers if network else ():
        if isinstance(layer, Encoder):
            for wire, cut in zip(layer.wires.tolist(), layer.cuts.tolist(), strict=True):
                if wire < len(features) and cut < features[wire].top:
                    found.setdefault(wire, set()).add(cut)
    steps = np.arange(1, _LEVELS + 1) / (_LEVELS + 1)
    rows = [sorted(found.get(k, (steps * f.top).astype(int))) for k, f in enumerate(features)]
    levels = max(map(len, rows))
    cuts = np.array([np.pad(row, (0, levels - len(row)), "edge") for row in rows])
    used = np.array([not found or k in found or f.bits == 1 for k, f in enumerate(features)])
    bits = distinct_bits(cuts)
    return cuts, bits[used[bits // levels]]


def _fits(learner: Learner, board: Board, robot: Robot | None) -> bool:
    layer, network = learner.layer, learner.network
    tables, _, width = layer.tables.shape
    if tables * block_rams(layer.address_bits, width) > board.brams:
        return False
    # Measured by packing: the way back into each table, and the two frames that carry them all.
    rewriting = tables * (2.5 * layer.address_bits + (5 if learner.count_bits == 1 else 7) * width)
    around = _ROBOT_CELLS if robot else _SHELL_CELLS + len(read_bits(network))
    return bool(estimate_cells(network) + rewriting + around <= _ROOM * board.cells)
