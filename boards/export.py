"""Taking a network into another design, as Verilog or as C."""

from pathlib import Path

from ..pymodel.c_header import export_c
from ..pymodel.data import Data, read_codes
from ..pymodel.errors import require
from ..pymodel.files import PathLike
from ..pymodel.scoring import Model, load


def export(
    model: Model,
    to: str,
    out: PathLike,
    *,
    name: str = "network",
    device: str | None = None,
    vectors: Data | None = None,
) -> list[Path]:
    """Write "verilog" or "c" to the folder `out`. `vectors` are rows to test it with."""
    require(to.lower() in ("verilog", "c"), f"--to takes verilog or c, not {to!r}")
    network = load(model)
    codes = None if vectors is None else read_codes(network, vectors)
    if to.lower() == "c":
        require(device is None, "--device is for Verilog; the C suits any processor")
        return export_c(network, out, name, codes)
    from .verilog import export_verilog

    return export_verilog(network, out, name, device, codes)
