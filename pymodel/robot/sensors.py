"""Sensors: from the physical world to a raw reading, and from that to the value a network sees.

Each kind is one subclass of `Sensor`. Defining it makes its `kind` known to robot files.
"""

from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from lutwise.errors import require, within
from lutwise.pymodel.arrays import Ints
from lutwise.pymodel.features import Feature

from .settings import choose, flag
from .terminal import Terminal

# The sample period: of the rows that `record` logs, of an encoder's count, and of the watchdog.
SAMPLE_MS = 20
MAX_SENSORS = 24
WHEELS = ("left", "right")
KINDS: dict[str, type[Sensor]] = {}


@dataclass(frozen=True)
class Sensor(ABC):
    """One sensor. Its value is its raw reading, calibrated, and high over the line.

    Settings:
        name: its column in training data.
        bits: of its value; 0 is the kind's own.
        invert: whether the value falls as the reading rises.
        floor: whether it looks for the line.
        calibration: the raw readings that give the lowest and the highest value.
        x_mm, y_mm, angle_deg: how far ahead of the axle, to the left, and turned left it is.
        range_mm: if it looks for obstacles, the distance at which it trips or reads half.
    """

    kind: ClassVar[str]  # as a robot file names it
    part: ClassVar[str]  # as the wiring table does
    supply: ClassVar[str] = "3.3 V"
    raw_bits: ClassVar[int]
    raw_meaning: ClassVar[str]
    default_bits: ClassVar[int] = 4
    has_units: ClassVar[bool] = False  # then the reading means the same on every floor
    is_sonar: ClassVar[bool] = False

    name: str
    _: KW_ONLY
    bits: int = 0
    invert: bool = False
    floor: bool = True
    calibration: tuple[int, int] | None = None
    x_mm: float = 60
    y_mm: float = 0
    angle_deg: float = 0
    range_mm: float = 250

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            KINDS[cls.kind] = cls

    def __post_init__(self) -> None:
        what = f"sensor {self.name!r}:"
        flag(f"{what} invert", self.invert)
        flag(f"{what} floor", self.floor)
        object.__setattr__(self, "bits", self.bits or self.default_bits)
        within(f"{what} bits", self.bits, 1, self.raw_bits)
        for key, most in (("x_mm", 1000), ("y_mm", 1000), ("angle_deg", 360)):
            within(f"{what} {key}", getattr(self, key), -most, most, whole=False)
        within(f"{what} range_mm", self.range_mm, 10, 2000, whole=False)
        if self.calibration is not None:
            require(
                isinstance(self.calibration, list | tuple) and len(self.calibration) == 2,
                f"{what} calibration must be [lowest, highest], not {self.calibration!r}",
            )
            low, high = self.calibration
            within(f"{what} the lowest reading", low, 0, self.raw_top - 1)
            within(f"{what} the highest reading", high, low + 1, self.raw_top)
            object.__setattr__(self, "calibration", (low, high))

    @abstractmethod
    def terminals(self, number: int) -> list[Terminal]:
        """Its wires to the chip, when it is the robot's sensor of that number."""

    @property
    def connection(self) -> list[object]:
        """Where it is plugged in."""
        return [terminal.pin for terminal in self.terminals(0)]

    @property
    def label(self) -> str:
        return f"{self.part} {self.name}"

    @property
    def raw_top(self) -> int:
        return (1 << self.raw_bits) - 1

    @property
    def span(self) -> tuple[int, int]:
        """The raw readings that give the lowest and the highest value."""
        return self.calibration or (0, self.raw_top)

    @property
    def feature(self) -> Feature:
        return Feature(self.name, self.bits)

    @cached_property
    def table(self) -> Ints:
        """The value of each raw reading."""
        (low, high), top = self.span, self.feature.top
        above = np.arange(self.raw_top + 1) - low
        values = (above * (top + 1) // (high - low + 1)).clip(0, top)
        values[high:] = top
        return np.asarray(top - values if self.invert else values)

    def reading(self, physical: ArrayLike) -> Ints:
        """The raw reading when a share of its view, from 0 to 1, is line or obstacle."""
        amount, (low, high) = np.asarray(physical, np.float64), self.span
        share = (1 - amount if self.invert else amount).clip(0, 1)
        return np.asarray(np.rint(low + share * (high - low)), np.int64)

    def sees_line(self, value: Ints) -> Ints:
        return value >> (self.bits - 1)


@dataclass(frozen=True)
class Digital(Sensor):
    """A reflectance or infrared obstacle module, or a switch. Its reading is the level of `pin`."""

    kind = "digital"
    part = "digital sensor"
    raw_bits = default_bits = 1
    raw_meaning = "the level of its pin"
    has_units = True

    pin: str

    def terminals(self, number: int) -> list[Terminal]:
        return [Terminal(f"sensor{number}", self.pin, f"{self.label} OUT", is_input=True)]


@dataclass(frozen=True)
class QtrRc(Sensor):
    """Pololu's QTR-RC. Its reading is the time that `pin` takes to drain, or 255 if it does not."""

    kind = "qtr-rc"
    part = "QTR-RC"
    raw_bits = 8
    raw_meaning = "the time to drain, in tens of microseconds"
    unit_us: ClassVar[int] = 10

    pin: str

    def terminals(self, number: int) -> list[Terminal]:
        far_end = f"{self.label} OUT"
        return [Terminal(f"sensor{number}", self.pin, far_end, is_input=True, charged=True)]

    @property
    def always_drains(self) -> bool:
        """Whether calibration shows that it never times out while it is plugged in."""
        return self.span[1] <= 0.9 * self.raw_top


@dataclass(frozen=True)
class Analog(Sensor):
    """Any sensor that gives a voltage. Its reading is the count on the MCP3008's `channel`."""

    kind = "analog"
    part = "analog sensor"
    raw_bits = 10
    raw_meaning = "the ADC's count"

    channel: int

    def __post_init__(self) -> None:
        super().__post_init__()
        within(f"sensor {self.name!r}: channel", self.channel, 0, 7)

    def terminals(self, number: int) -> list[Terminal]:
        return []  # the MCP3008's are shared

    @property
    def connection(self) -> list[object]:
        return [self.channel]


@dataclass(frozen=True)
class Sonar(Sensor):
    """An HC-SR04. Its reading is in centimetres, and 255 is anything farther, or no echo."""

    kind = "hc-sr04"
    part = "HC-SR04"
    supply = "5 V"
    raw_bits = default_bits = 8
    raw_meaning = "centimetres; 255 if farther, or with no echo"
    has_units = is_sonar = True
    unit_us: ClassVar[int] = 58  # sound goes one centimetre and back

    trigger: str
    echo: str
    range_mm: float = field(default=2000, init=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "floor", False)

    def terminals(self, number: int) -> list[Terminal]:
        divider = "5 V: 1 kΩ in series, then 1.8 kΩ to ground"
        return [
            Terminal(f"trigger{number}", self.trigger, f"{self.label} TRIG"),
            Terminal(f"sensor{number}", self.echo, f"{self.label} ECHO", True, needs=divider),
        ]

    def reading(self, physical: ArrayLike) -> Ints:
        """The raw reading for a distance in millimetres."""
        return np.asarray((np.asarray(physical) / 10).clip(0, self.raw_top), np.int64)


@dataclass(frozen=True)
class Quadrature(Sensor):
    """A quadrature encoder on the "left" or "right" `wheel`, with its channels on pins `a` and `b`.

    Its reading is `zero` plus the edges in the last `SAMPLE_MS`, which count up while A leads B.
    `counts_per_mm` counts all four edges of a cycle, as the wheel rolls along the floor.
    """

    kind = "encoder"
    part = "encoder"
    raw_bits = 10
    zero: ClassVar[int] = 512
    raw_meaning = f"{zero} plus the edges counted in the last {SAMPLE_MS} ms"

    a: str
    b: str
    wheel: str
    counts_per_mm: float
    floor: bool = field(default=False, init=False)
    range_mm: float = field(default=250, init=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        what = f"sensor {self.name!r}:"
        object.__setattr__(self, "wheel", choose(f"{what} wheel", self.wheel, WHEELS))
        within(f"{what} counts_per_mm", self.counts_per_mm, 0.01, 1000, whole=False)

    def terminals(self, number: int) -> list[Terminal]:
        return [
            Terminal(f"sensor{number}", self.a, f"{self.label} A", is_input=True),
            Terminal(f"phase{number}", self.b, f"{self.label} B", is_input=True),
        ]

    @property
    def unit_mm_s(self) -> float:
        """The wheel's forward speed for each count above `zero`."""
        return (-1000 if self.invert else 1000) / (self.counts_per_mm * SAMPLE_MS)

    def reading(self, physical: ArrayLike) -> Ints:
        """The raw reading for the wheel's forward speed in millimetres a second."""
        counts = np.rint(np.asarray(physical) / self.unit_mm_s)
        return np.asarray((self.zero + counts).clip(0, self.raw_top), np.int64)
