"""Sensors as their data sheets describe them. Each touches only pins, and checks their timing.

A model gives its `reading`, in the units of `Sensor.reading`, for as long as it is `plugged` in.
"""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

import cocotb
from cocotb.simtime import get_sim_time
from cocotb.triggers import Timer

from lutwise.pymodel.robot import SAMPLE_MS, Analog, Digital, QtrRc, Quadrature, Sensor, Sonar

MODELS: dict[type[Sensor], type[SensorModel]] = {}


async def wait_us(microseconds: float) -> None:
    await Timer(max(1, round(microseconds * 1e6)), "ps")


def now_us() -> float:
    return get_sim_time("ps") / 1e6


class SensorModel:
    """Defining a subclass with a `kind` puts it to use. It is given its sensor's terminals' pins.

    `clock_hz` is the slowest clock at which the circuit resolves its readings.
    """

    kind: ClassVar[type[Sensor]]
    clock_hz: ClassVar[int]

    def __init_subclass__(cls) -> None:
        MODELS[cls.kind] = cls

    def __init__(self, dut: Any, *pins: Any) -> None:
        self.reading, self.plugged, self._dut, self._pins = 0, True, dut, pins
        self._start(*pins)

    def set(self, reading: int, plugged: bool = True) -> None:
        self.reading, self.plugged = reading, plugged

    def _start(self, *pins: Any) -> None:
        """Set the pins' first levels, and begin to answer the chip."""


class DigitalModel(SensorModel):
    kind, clock_hz = Digital, 40_000

    def _start(self, *pins: Any) -> None:
        pins[0].value = 0

    def set(self, reading: int, plugged: bool = True) -> None:
        if (reading, plugged) != (self.reading, self.plugged):
            self._pins[0].value = reading if plugged else 1  # the chip's pull-up
        super().set(reading, plugged)


class AnalogModel(SensorModel):
    """The voltage that `Mcp3008Model` converts."""

    kind, clock_hz = Analog, 200_000


class QtrModel(SensorModel):
    """Unplugged, nothing drains the pin."""

    kind, clock_hz = QtrRc, 100_000

    def _start(self, *pins: Any) -> None:
        pins[0].value = 0
        cocotb.start_soon(self._run(pins[0], self._dut.charge))

    async def _run(self, pin: Any, charge: Any) -> None:
        while True:
            pin.value = int(await _high_for_us(charge, pin) >= 10)
            if self.plugged and self.reading < 255:
                await wait_us(10 * self.reading + 5)
                pin.value = 0


class SonarModel(SensorModel):
    """A copy that needs a 12 µs trigger. With nothing in range, its echo lasts `longest_us`."""

    kind, clock_hz = Sonar, 20_000
    longest_us = 38_000

    def _start(self, *pins: Any) -> None:
        pins[1].value = 0
        cocotb.start_soon(self._run(*pins))

    async def _run(self, trigger: Any, echo: Any) -> None:
        while True:
            if await _high_for_us(trigger) >= 12 and self.plugged:
                await wait_us(450)  # the burst of sound
                echo.value = 1
                await wait_us(58 * self.reading + 29 if self.reading < 255 else self.longest_us)
                echo.value = 0


class QuadratureModel(SensorModel):
    """Gives edges at a steady rate. Unplugged, both pins are pulled up."""

    kind, clock_hz = Quadrature, 100_000

    def _start(self, *pins: Any) -> None:
        self.reading, pins[0].value, pins[1].value = Quadrature.zero, 0, 0
        cocotb.start_soon(self._run(*pins))

    async def _run(self, a: Any, b: Any) -> None:
        position = 0.5
        while True:
            per_us = (self.reading - Quadrature.zero) / (1000 * SAMPLE_MS)
            step_us = min(1000, 1 / abs(per_us)) if per_us else 1000  # at most one edge
            await wait_us(step_us)
            position += per_us * step_us
            cycle = ((0, 0), (1, 0), (1, 1), (0, 1))
            a.value, b.value = cycle[math.floor(position) % 4] if self.plugged else (1, 1)


class Mcp3008Model:
    """The chip is unplugged if any of its `channels` is. `floating` is DOUT while not driven."""

    floating = 1

    def __init__(self, dut: Any, channels: Mapping[int, SensorModel]) -> None:
        self.channels, dut.adc_dout.value = channels, self.floating
        cocotb.start_soon(self._run(dut.adc_clk, dut.adc_din, dut.adc_dout, dut.adc_cs))

    async def _run(self, clk: Any, din: Any, dout: Any, cs: Any) -> None:
        while True:
            await cs.falling_edge
            command = 0
            while command < 0b10000:  # zeros before the start bit do not count
                await clk.rising_edge
                command = command << 1 | int(din.value)
            assert command & 0b1000, "the MCP3008 was asked for a differential conversion"
            await clk.rising_edge
            began_us, result = now_us(), self.channels[command & 7].reading
            plugged = all(channel.plugged for channel in self.channels.values())
            for bit in range(10, -1, -1):  # bit 10 is the null bit
                await clk.falling_edge
                dout.value = result >> bit & 1 if plugged else self.floating
            assert now_us() - began_us >= 10, "the MCP3008's clock is too fast for 3.3 V"
            await cs.rising_edge
            dout.value = self.floating


async def _high_for_us(pin: Any, follower: Any = None) -> float:
    await pin.rising_edge
    rose_us = now_us()
    if follower is not None:
        follower.value = 1
    await pin.falling_edge
    return round(now_us() - rose_us, 3)
