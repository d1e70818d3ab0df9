import pytest

from lutwise import Bits, Lookup, Network
from lutwise.pymodel.robot import Robot
from lutwise.pymodel.robot.description import example_text
from lutwise.pymodel.robot.file import parse

MIXED = """
board = "icebreaker"

[sensors]
rc1 = { kind = "qtr-rc", pin = "io9" }
rc2 = { kind = "qtr-rc", pin = "io10", invert = true, bits = 8 }
eye = { kind = "analog", channel = 6, bits = 5 }
dial = { kind = "analog", channel = 1, bits = 10, floor = false }
bump = { pin = "io11", floor = false, invert = true }

[calibration]
rc1 = [20, 180]
eye = [130, 900]

[adc]
CLK = "io13"
DOUT = "io14"
DIN = "io15"
CS = "io16"

[motors]
driver = "DRV8833"
pins = { AIN1 = "io1", AIN2 = "io2", BIN1 = "io3", BIN2 = "io4", nSLEEP = "io5" }
"""


@pytest.fixture
def mixed_text():
    """A robot file with QTR-RC, analog and digital sensors."""
    return MIXED


@pytest.fixture
def mixed():
    return parse(MIXED)


@pytest.fixture
def plain_text():
    return example_text("two_motors_and_led")


@pytest.fixture(scope="session")
def plain():
    """Four digital sensors in; yes/no outputs to two motors and an LED."""
    return Robot.example("two_motors_and_led")


@pytest.fixture(scope="session")
def tracer(plain):
    """A line follower for `plain`: it spins towards an outer sensor, and else goes straight."""
    tables = [[1, 0, 1, 1], [0, 1, 0, 0], [1, 1, 0, 1], [0, 0, 1, 0], [1, 0, 0, 0]]
    head = Bits(range(4, 9), [*plain.actions, "led"])
    return Network(plain.features, [Lookup([[0, 3]] * 5, tables)], head)
