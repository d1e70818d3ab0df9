"""Whether a design fits a board, found by synthesis and packing."""

from dataclasses import replace
from pathlib import Path

from lutwise.boards.toolchain.closure import wire_load
from lutwise.boards.toolchain.process import workspace
from lutwise.boards.toolchain.tools import Usage
from lutwise.errors import InputError
from lutwise.progress import progress
from lutwise.pymodel.netlist.cost import estimate_cells
from lutwise.pymodel.netlist.gates import Ram, RingBuffer
from lutwise.pymodel.netlist.ice40 import BRAM_ADDRESS_BITS, BRAM_BITS, SHELL_CELLS
from lutwise.pymodel.netlist.lowering import lower
from lutwise.pymodel.network import Network

from .catalog import BOARDS, Board, find_board
from .design import Design
from .shell import shell_cells, shell_design
from .toolchain import tools
from .wiring import Wiring, robot_design

_FILL = 0.98  # of a chip's cells: chains and registers cannot go just anywhere
_HOPELESS = 1.5  # times a chip's cells: so far past them that the estimate can be trusted


def board_usage(
    network: Network, board: str | Board, wiring: Wiring | None = None
) -> tuple[Usage, int]:
    """What the network takes in its UART shell or a robot's `wiring`, as `build` will report it.

    Also the most cells that a design like it can take and be expected to route.
    """
    board = find_board(board)
    if wiring:
        design = robot_design(wiring, network, board.clock_hz)
    else:
        design = shell_design(network, board, board.clock_hz)
    with workspace() as folder:
        usage = synthesise_design(design, board, folder)
        fits = usage.cells <= usable_cells(board) and usage.brams <= board.brams
        load = wire_load(folder, board, usage.cells) if fits else 0
    if load <= 1:
        return usage, usable_cells(board)
    # Wire shrinks more slowly than cells do.
    return usage, int(usage.cells * max(0.6, 0.98 / load**1.5))


def smallest_board(network: Network) -> Board:
    """The smallest that is expected to hold the network in its shell, or else the largest."""
    cells, brams = estimate_cells(network), least_brams(network)
    boards = sorted(BOARDS.values(), key=lambda board: board.cells)
    fitting = (
        b for b in boards if cells + shell_cells(network, b) <= usable_cells(b) and brams <= b.brams
    )
    return next(fitting, boards[-1])


def usable_cells(board: str | Board) -> int:
    """The most cells that a whole design can take, if its wires are short enough."""
    return int(_FILL * find_board(board).cells)


def core_budget(board: str | Board) -> int:
    """The usable cells that the shell leaves for a core and for storing its input bits."""
    return usable_cells(board) - SHELL_CELLS


def robot_budget(wiring: Wiring) -> int:
    """The usable cells that a robot's sensors, motors and safety leave for a core."""
    board, robot = wiring.board, wiring.robot
    # A robot with no network needs its serial port, so that is counted even if it is off.
    by_hand = Wiring(replace(robot, controls=replace(robot.controls, serial=True)), board)
    with workspace() as folder:
        usage = synthesise_design(robot_design(by_hand, None, board.clock_hz), board, folder)
    check_fit(usage, board)
    return max(1, usable_cells(board) - usage.cells)


def synthesise_design(design: Design, board: Board, folder: Path, divider: int = 1) -> Usage:
    """Leave `netlist.json` and `top.pcf` in `folder`."""
    with progress("Synthesising"):
        rtlil, constraints = design.sources(board, divider)
        (folder / "top.il").write_text(rtlil, "utf-8")
        (folder / "top.pcf").write_text(constraints, "utf-8")
        apart = [f"setattr -mod -set keep_hierarchy 1 top.design.{name}" for name in design.apart]
        source = ["read_rtlil top.il", *apart, *tools.isolate_carries("top", folder)]
        tools.yosys([*source, *tools.synthesise("top")], folder)
        needs_up5k = any(pin.is_rgb_led for pin in design.pins.values())
        return tools.pack(folder, board.device) if needs_up5k else tools.pack(folder)


def refuse_hopeless(network: Network, board: Board) -> None:
    """Refuse at once what synthesis would grind at for minutes."""
    cells, brams = estimate_cells(network), least_brams(network)
    if cells > _HOPELESS * board.cells or brams > board.brams:
        check_fit(Usage(cells, brams), board, about="about ")


def least_brams(network: Network) -> int:
    """Each table has its own address, so it needs whole block RAMs, each 4096 bits, 16 wide."""
    gates = [gate for gate, _ in lower(network).gates]
    rams = [gate.table for gate in gates if isinstance(gate, Ram)]
    widths = [len({c.tobytes() for c in table.T if c.any() and not c.all()}) for table in rams]
    return sum(isinstance(gate, RingBuffer) for gate in gates) + sum(
        -(-max(1 << BRAM_ADDRESS_BITS, len(table)) * width // BRAM_BITS)
        for table, width in zip(rams, widths, strict=True)
    )


def check_fit(usage: Usage, board: Board, core: Usage | None = None, about: str = "") -> None:
    needs, remedies = [], []
    if usage.cells > board.cells:
        share = f" ({core.cells} of them for the network)" if core else ""
        needs.append(f"{about}{usage.cells} logic cells{share}, and the chip has {board.cells}")
        remedies.append(f"train a smaller network with --board {board.name} or --cells")
    if usage.brams > board.brams:
        needs.append(f"{about}{usage.brams} block RAMs, and the chip has {board.brams}")
        remedies.append("use fewer or smaller tables in block RAM")
    if needs:
        larger = [b for b in BOARDS.values() if usage.cells <= b.cells and usage.brams <= b.brams]
        other = f", or build for {' or '.join(b.name for b in larger)}" if larger else ""
        raise InputError(
            f"the design does not fit the {board.name}: it needs {'; it needs '.join(needs)}. "
            f"To make it fit, {' and '.join(remedies)}{other}"
        )
