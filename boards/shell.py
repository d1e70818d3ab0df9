"""The UART shell on a board."""

from lutwise.hdl.shell import Shell, ShellProtocol
from lutwise.pymodel.layers import is_in_block_ram
from lutwise.pymodel.netlist.cost import estimate_cells
from lutwise.pymodel.netlist.ice40 import BRAM_WORD_BITS, SHELL_CELLS
from lutwise.pymodel.network import Network

from .catalog import Board
from .design import Design, uart_pins

_SPARSE = 0.95  # of a chip's cells
_TURN_CELLS = 8  # to take a scanning network's samples once each, from a confirmed restart


def shell_design(network: Network, board: Board, clock_hz: int) -> Design:
    protocol = ShellProtocol(network)
    shell = Shell(protocol, clock_hz, "ice40", row_brams(network, board), board.baud)
    core = shell.core
    probes = {
        "i": shell.receiver.message.row,
        "i_valid": core.i_valid,
        "o": core.o,
        "o_valid": core.o_valid,
    }
    # The first request takes longer to arrive than block RAM takes to wake, so no reset is needed.
    pins = uart_pins(board, shell.rx, shell.tx)
    return Design(
        shell, pins, reset_us=0, probes=probes, apart=["core"], holds=protocol.fingerprint
    )


def shell_cells(network: Network, board: Board) -> int:
    """What the shell adds to the core's cells, at most, without running the tools."""
    stored = len(ShellProtocol(network).read_bits) - BRAM_WORD_BITS * row_brams(network, board)
    return SHELL_CELLS + max(0, stored) + network.output_bits + _TURN_CELLS * bool(network.pools)


def row_brams(network: Network, board: Board) -> int:
    """How many block RAMs hold the row: none, unless the chip would be nearly full."""
    bits = len(ShellProtocol(network).read_bits)
    if estimate_cells(network) + bits + SHELL_CELLS <= _SPARSE * board.cells:
        return 0
    has_own = any(map(is_in_block_ram, network.layers))
    return 0 if has_own or network.pools else min(board.brams, bits // BRAM_WORD_BITS)
