"""The robot: everything that `robot.toml` says, checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files

import numpy as np
from numpy.typing import ArrayLike

from lutwise.errors import InputError, require, within
from lutwise.files import PathLike
from lutwise.pymodel.arrays import Ints
from lutwise.pymodel.features import Feature
from lutwise.pymodel.names import fold

from . import file
from .body import Body
from .motors import FULL_SPEED, Motors
from .sections import MEMORY_FEATURES, Controls, Memory, Timing
from .sensors import MAX_SENSORS, Analog, Quadrature, Sensor
from .settings import choose, distinct

ADC_PINS = ("CLK", "DOUT", "DIN", "CS")
MAX_ACTIONS = 64
TASKS = ("line", "avoid", "wall")
EXAMPLES = ("line_follower", "obstacle_avoider", "wall_follower", "two_motors_and_led")
LOG_COLUMNS = ("time_s", "action", "left_speed", "right_speed")
DEFAULT_ACTIONS = {"straight": (100, 100), "left": (0, 100), "right": (100, 0)}


@dataclass(frozen=True)
class Robot:
    """Sensors, motors, and what a network's outputs do.

    Settings:
        board: the name of its FPGA board.
        sensors, motors, memory, timing, controls, body: the sections of its file.
        actions: the (left, right) speeds of each class, or of each yes/no output.
        lights: the pin that shows each of these outputs.
        adc: the pins of the MCP3008.
        task: what simulation sets it to do; by default, what its sensors suggest.
    """

    board: str
    sensors: Sequence[Sensor]
    motors: Motors
    actions: Mapping[str, tuple[int, int]] = field(default_factory=lambda: DEFAULT_ACTIONS)
    lights: Mapping[str, str] = field(default_factory=dict)
    adc: Mapping[str, str] = field(default_factory=dict)
    task: str = ""
    memory: Memory = field(default_factory=Memory)
    timing: Timing = field(default_factory=Timing)
    controls: Controls = field(default_factory=Controls)
    body: Body = field(default_factory=Body)

    def __post_init__(self) -> None:
        object.__setattr__(self, "sensors", tuple(self.sensors))
        within("the number of sensors", len(self.sensors), 1, MAX_SENSORS)
        distinct("columns", [*LOG_COLUMNS, *MEMORY_FEATURES, *(s.name for s in self.sensors)])
        task = self.task or ("line" if self.floor else "avoid")
        object.__setattr__(self, "task", choose("task", task, TASKS))
        require(
            not self.memory.side or len({self.sensors[k].y_mm for k in self.floor}) > 1,
            "memory: side needs at least two floor sensors, side by side",
        )
        distinct("lights", self.lights)
        self._check_actions()
        self._check_adc()

    @classmethod
    def load(cls, source: Robot | PathLike) -> Robot:
        """The robot that a file describes. A `Robot` comes back as it is."""
        if isinstance(source, Robot):
            return source
        try:
            return cls.parse(file.read(source))
        except InputError as error:
            raise InputError(f"{source}: {error}") from None

    @classmethod
    def parse(cls, text: str) -> Robot:
        """The robot that the text of a robot file describes."""
        return cls(**file.settings(text))

    @classmethod
    def example(cls, name: str = "line_follower") -> Robot:
        return cls.parse(example_text(name))

    @property
    def features(self) -> tuple[Feature, ...]:
        """All that a network can be given: each sensor's value, then the memory."""
        return (*(sensor.feature for sensor in self.sensors), *map(Feature, self.memory.names))

    @property
    def floor(self) -> list[int]:
        """The numbers of the sensors that look for the line, from left to right."""
        looking = [k for k, sensor in enumerate(self.sensors) if sensor.floor]
        return sorted(looking, key=lambda k: -self.sensors[k].y_mm)

    @property
    def encoders(self) -> list[int]:
        """The numbers of the sensors that measure a wheel."""
        return list(self.of_kind(Quadrature))

    @property
    def capped_m_s(self) -> float:
        """A wheel's speed at the cap."""
        body, duty = self.body, self.motors.cap / 100
        return max(0, duty - body.dead_band) / (1 - body.dead_band) * body.top_speed_mm_s / 1000

    def of_kind[Kind: Sensor](self, kind: type[Kind]) -> dict[int, Kind]:
        """The sensors of that class, by number."""
        return {k: sensor for k, sensor in enumerate(self.sensors) if isinstance(sensor, kind)}

    def calibrated(self, readings: ArrayLike) -> Ints:
        """Each sensor's value for raw `readings[row, sensor]`."""
        columns = zip(self.sensors, np.asarray(readings, np.int64).T, strict=True)
        return np.stack([sensor.table[column] for sensor, column in columns], axis=1)

    def _check_actions(self) -> None:
        within("the number of actions", len(self.actions), 1, MAX_ACTIONS)
        distinct("actions", self.actions)
        for name, speeds in self.actions.items():
            require(
                isinstance(speeds, list | tuple) and len(speeds) == 2,
                f"action {name!r} must be [left speed, right speed], not {speeds!r}",
            )
            for speed in speeds:
                within(f"action {name!r}: a speed, in percent,", speed, -FULL_SPEED, FULL_SPEED)
        object.__setattr__(self, "actions", {k: tuple(v) for k, v in self.actions.items()})

    def _check_adc(self) -> None:
        adc = {choose("adc: pin", label, ADC_PINS): pin for label, pin in self.adc.items()}
        object.__setattr__(self, "adc", adc)
        owners: dict[int, str] = {}
        for sensor in self.of_kind(Analog).values():
            missing = ", ".join(label for label in ADC_PINS if label not in adc)
            require(not missing, f"sensor {sensor.name!r} needs the MCP3008's {missing} in [adc]")
            owner = owners.setdefault(sensor.channel, sensor.name)
            require(
                fold(owner) == fold(sensor.name),
                f"sensors {owner!r} and {sensor.name!r} are both on channel {sensor.channel}",
            )


def example_text(name: str) -> str:
    """One of the robot files that come with lutwise."""
    name = choose("the example robot", name, EXAMPLES)
    return (files(__package__) / "examples" / f"{name}.toml").read_text("utf-8")
