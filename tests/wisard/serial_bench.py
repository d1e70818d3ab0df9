"""A learning shell behind a pseudo-terminal."""

import cocotb

from lutwise.sim_tests import bench
from lutwise.sim_tests.serial_line import SerialLine


@cocotb.test()
async def serves_a_host(dut):
    line = SerialLine(dut.rx, dut.tx)
    await bench.start(dut, bench.job())
    await line.serve_terminal()
