"""Motor drivers. Each is a subclass of `Driver`; defining it makes it known to robot files."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

DRIVERS: dict[str, Driver] = {}


class Driver(ABC):
    """Two H-bridges, with pins as the part labels them. All pins low lets both motors coast.

    Settings:
        names: its own, then any others that a robot file may use.
        channels: the pins of each bridge.
        outputs: the pins that each motor goes to.
        enable: a pin that is high while the robot is armed.
        pulled_down: pins that keep both motors still while they are low.
        supplies: what each power pin goes to.
        max_pwm_hz: from its data sheet.
        brakes: whether a motor is shorted between pulses, so that its speed follows the duty.
        note: anything else that the builder must do.
    """

    names: ClassVar[tuple[str, ...]]
    channels: ClassVar[tuple[tuple[str, ...], tuple[str, ...]]]
    outputs: ClassVar[tuple[str, str]]
    enable: ClassVar[str | None] = None
    pulled_down: ClassVar[tuple[str, ...]]
    supplies: ClassVar[tuple[tuple[str, str], ...]]
    max_pwm_hz: ClassVar[int]
    brakes: ClassVar[bool] = True
    note: ClassVar[str] = ""

    def __init_subclass__(cls) -> None:
        DRIVERS[cls.names[0]] = cls()

    @abstractmethod
    def levels(self, pulse: Any, backward: Any) -> tuple[Any, ...]:
        """The level of each pin of a channel. The bits may be numbers or Amaranth values."""

    @property
    def pins(self) -> list[str]:
        return [pin for pin in (*self.channels[0], *self.channels[1], self.enable) if pin]


class Tb6612(Driver):
    """A PWM pin, which brakes while it is low, and a pin for each direction."""

    names = "TB6612FNG", "TB6612"
    channels = ("PWMA", "AIN1", "AIN2"), ("PWMB", "BIN1", "BIN2")
    outputs = "AO1, AO2", "BO1, BO2"
    enable = "STBY"
    pulled_down = ("STBY",)
    # Its inputs need 0.7 of VCC, which a 3.3 V pin cannot give if VCC is 5 V.
    supplies = ("VCC", "3.3 V, never 5 V"), ("VM", "motor battery, 4.5 to 13.5 V")
    max_pwm_hz = 100_000

    def levels(self, pulse: Any, backward: Any) -> tuple[Any, ...]:
        return pulse, backward ^ 1, backward


class Drv8833(Driver):
    """Two inputs a motor. Both are high between pulses, which brakes (slow decay)."""

    names = ("DRV8833",)
    channels = ("AIN1", "AIN2"), ("BIN1", "BIN2")
    outputs = "AOUT1, AOUT2", "BOUT1, BOUT2"
    enable = "nSLEEP"
    pulled_down = ("nSLEEP",)
    supplies = (("VM", "motor battery, 2.7 to 10.8 V"),)
    max_pwm_hz = 50_000
    note = "If the DRV8833's board ties nSLEEP to the battery, cut that link first."

    def levels(self, pulse: Any, backward: Any) -> tuple[Any, ...]:
        return (pulse & backward) ^ 1, (pulse ^ 1) | backward


class L298n(Driver):
    """A low enable would let the motor coast, so that stays high and the inputs are pulsed."""

    names = "L298N", "L298"
    channels = ("ENA", "IN1", "IN2"), ("ENB", "IN3", "IN4")
    outputs = "OUT1, OUT2", "OUT3, OUT4"
    pulled_down = "ENA", "ENB"
    supplies = (
        ("VS (+12V)", "motor battery, 7 to 12 V"),
        ("VSS (+5V)", "nothing, with the regulator's jumper on"),
    )
    max_pwm_hz = 40_000
    note = (
        "Take the jumpers off ENA and ENB: they tie those pins to 5 V. "
        "The motors get about 2 V less than the battery gives."
    )

    def levels(self, pulse: Any, backward: Any) -> tuple[Any, ...]:
        return 1, pulse & (backward ^ 1), pulse & backward


class Drv8838(Driver):
    """Direction and PWM: a chip for each motor, whose EN brakes while it is low."""

    names = ("DRV8838",)
    channels = ("EN1", "PH1"), ("EN2", "PH2")
    outputs = "1: OUT1, OUT2", "2: OUT1, OUT2"
    enable = "nSLEEP"
    pulled_down = "EN1", "EN2"  # carrier boards pull nSLEEP up, against any resistor of ours
    supplies = ("VCC", "3.3 V, never 5 V"), ("VM", "motor battery, up to 11 V")
    max_pwm_hz = 250_000
    note = "EN1 and PH1 are one DRV8838's, and EN2 and PH2 the other's. Join their nSLEEP pins."

    def levels(self, pulse: Any, backward: Any) -> tuple[Any, ...]:
        return pulse, backward
