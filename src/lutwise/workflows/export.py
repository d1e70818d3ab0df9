"""Taking a network into another design, as Verilog or as C."""

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from lutwise.errors import require
from lutwise.exporters.c import export_c
from lutwise.files import PathLike, protecting
from lutwise.pymodel.data import Data, Dialect
from lutwise.pymodel.network import Model, as_network
from lutwise.pymodel.reading import read_codes

if TYPE_CHECKING:
    from lutwise.pymodel.robot import Robot

# Where letter case does not count, a sketch's network.h would hide the ESP32's own Network.h.
_NAMES = {"verilog": "network", "c": "model"}


def export(
    model: Model,
    to: str,
    out: PathLike,
    *,
    name: str | None = None,
    device: str | None = None,
    vectors: Data | None = None,
    robot: "Robot | PathLike | None" = None,  # noqa: UP037 (`inspect` would evaluate it)
    margin: bool = False,
    skip_bad_rows: bool = False,
    **dialect: Unpack[Dialect],
) -> list[Path]:
    """Write "verilog" or "c" to the folder `out`. `vectors` are rows to test the network with.

    With a `robot`, the C is its whole controller. With `margin`, a classifier also gives the
    lead of the winning class.
    """
    language = to.lower()
    require(language in _NAMES, f"--to takes verilog or c, not {to!r}")
    network, name = as_network(model), _NAMES[language] if name is None else name
    network = network.with_margin() if margin else network
    rows = None if vectors is None else read_codes(network, vectors, skip_bad_rows, **dialect)
    codes = None if rows is None else network.stream(rows)
    with protecting(model, vectors, robot):
        if language == "c":
            require(device is None, "--device is for Verilog; the C suits any processor")
            if robot is None:
                return export_c(network, out, name, codes)
            from lutwise.exporters.c_robot import c_controller  # these load numba
            from lutwise.pymodel.robot import Pilot, Robot

            controller = c_controller(Pilot(Robot.load(robot), network), name)
            return export_c(network, out, name, codes, controller)
        require(robot is None, "--robot is for C; for an FPGA, use `lutwise build --robot`")
        from lutwise.exporters.verilog import export_verilog

        return export_verilog(network, out, name, device, codes)
