"""What the circuits that read sensors have in common."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from amaranth import Cat, Signal
from amaranth.lib.data import ArrayLayout
from amaranth.lib.wiring import Component, In, Member, Out

from lutwise.pymodel.robot import Robot, Sensor
from lutwise.pymodel.robot.terminal import Terminal

READERS: dict[type[Sensor], type[Reader]] = {}


class Reader(Component):
    """Reads all of a robot's sensors of one `kind`. Defining a subclass puts it to use.

    Ports, beside one for each terminal of those sensors and the `shared` pins:
        ms, sample: high for a clock each millisecond, and each `SAMPLE_MS`.
        readings: the raw readings, in the order of the robot file.
        silent: a sensor does not answer, so the motors must stay off.
    """

    kind: ClassVar[type[Sensor]]
    shared: ClassVar[Mapping[str, Member]] = {}

    ms: Signal
    sample: Signal
    readings: Any
    silent: Signal

    def __init_subclass__(cls) -> None:
        READERS[cls.kind] = cls

    def __init__(self, robot: Robot, clock_hz: float) -> None:
        self.robot, self.clocks_per_us = robot, clock_hz / 1e6
        self.sensors = robot.of_kind(self.kind)
        own = ports(t for k, sensor in self.sensors.items() for t in sensor.terminals(k))
        self.pin_ports = own | dict(self.shared)
        readings = Out(ArrayLayout(self.kind.raw_bits, len(self.sensors)))
        super().__init__(
            {"ms": In(1), "sample": In(1), "readings": readings, "silent": Out(1), **self.pin_ports}
        )

    def pins(self, prefix: str) -> Any:
        """Each sensor's port of that name, side by side."""
        return Cat(getattr(self, f"{prefix}{k}") for k in self.sensors)


def ports(terminals: Iterable[Terminal]) -> dict[str, Member]:
    return {t.port: In(1, init=1) if t.is_input else Out(1) for t in terminals}
