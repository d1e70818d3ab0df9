"""What a network costs, without running the tools."""

from .circuit.lowering import lower
from .circuit.packing import count_cells
from .network import Network


def estimate_cells(network: Network) -> int:
    """The logic cells of its core. Packing gives this or a few less; quote only that figure."""
    return count_cells(lower(network))
