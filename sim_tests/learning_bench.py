"""A learning shell behind a pseudo-terminal. The job is its clock in hertz."""

from typing import Any

import cocotb

from . import bench
from .serial_line import SerialLine


@cocotb.test()
async def serves_a_host(dut: Any) -> None:
    line = SerialLine(dut.rx, dut.tx)
    await bench.start(dut, bench.job())
    await line.idle(1)  # past the power-on reset
    await line.serve_terminal()
