"""A whole robot wired to the pins of a simulated `RobotCircuit`, as its file says it is wired."""

from collections.abc import Iterable
from typing import Any

from lutwise.pymodel.robot import Analog, Robot, Sensor, Sonar
from lutwise.sim_tests.models.drivers import Bridge, DriverModel
from lutwise.sim_tests.models.sensors import MODELS, Mcp3008Model, SensorModel, now_us, wait_us

from . import bench

_PRESS_MS = 6
_BETWEEN_PRESSES_MS = 55
_FIRST_READINGS_MS = 3


class Rig:
    """Make one with `await Rig.start(dut, robot, clock_hz)`."""

    driver: DriverModel

    def __init__(self, dut: Any, robot: Robot) -> None:
        self._dut, self.robot = dut, robot
        dut.button_n.value = 1
        if robot.controls.serial:
            dut.rx.value = 1
        self.sensors = [
            _model(sensor)(dut, *(getattr(dut, t.port) for t in sensor.terminals(k)))
            for k, sensor in enumerate(robot.sensors)
        ]
        if analog := robot.of_kind(Analog):
            self.adc = Mcp3008Model(dut, {s.channel: self.sensors[k] for k, s in analog.items()})
        self._ready_us = 0.0

    @classmethod
    async def start(cls, dut: Any, robot: Robot, clock_hz: float) -> Rig:
        """Wire the robot up, start the clock and release the reset."""
        rig = cls(dut, robot)
        await bench.start(dut, clock_hz)
        pins = {label: getattr(dut, label.lower()) for label in robot.motors.pins}
        rig.driver = DriverModel(robot.motors.driver, pins)
        pings_ms = len(robot.of_kind(Sonar)) * robot.timing.ping_ms
        conversions_ms = len(robot.of_kind(Analog)) * 40_000 / clock_hz
        rig._ready_us = now_us() + 1000 * (_FIRST_READINGS_MS + max(pings_ms, conversions_ms))
        return rig

    def sense(self, physical: Iterable[float]) -> None:
        """Set what each sensor faces, in the units that `Sensor.reading` takes."""
        pairs = zip(self.robot.sensors, physical, strict=True)
        self.read([int(sensor.reading(amount)) for sensor, amount in pairs])

    def read(self, readings: Iterable[int]) -> None:
        """Set each sensor's raw reading."""
        for model, reading in zip(self.sensors, readings, strict=True):
            model.set(int(reading), model.plugged)

    def plug(self, sensor: int, plugged: bool) -> None:
        self.sensors[sensor].set(self.sensors[sensor].reading, plugged)

    def shares(self) -> list[dict[Bridge, float]]:
        """`DriverModel.shares`, for the left and then the right wheel."""
        return self.driver.shares()[:: -1 if self.robot.motors.swap else 1]

    def duties(self) -> tuple[float, float]:
        """The left and the right wheel's mean duty since `shares` was last asked; forwards is +."""
        motors = self.robot.motors
        left, right = (wheel[Bridge.FORWARD] - wheel[Bridge.BACKWARD] for wheel in self.shares())
        return -left if motors.reverse_left else left, -right if motors.reverse_right else right

    async def press(self) -> None:
        """Press the button and let go, once every sensor has had time to answer."""
        await wait_us(self._ready_us - now_us())
        self._dut.button_n.value = 0
        await self.wait(_PRESS_MS)
        self._dut.button_n.value = 1
        self._ready_us = now_us() + 1000 * _BETWEEN_PRESSES_MS

    @staticmethod
    async def wait(ms: float) -> None:
        await wait_us(1000 * ms)


def slowest_clock_hz(robot: Robot) -> int:
    """The circuit takes its timing from its clock, so a slow one makes a simulation cheap."""
    return max(_model(sensor).clock_hz for sensor in robot.sensors)


def _model(sensor: Sensor) -> type[SensorModel]:
    return next(MODELS[kind] for kind in type(sensor).__mro__ if kind in MODELS)
