"""A robot on a board: where each wire goes, and the design that puts it there."""

from collections.abc import Sequence
from dataclasses import dataclass

from amaranth import Const

from lutwise.errors import InputError, require
from lutwise.hdl.robot import RobotCircuit
from lutwise.hdl.robot.terminals import terminals
from lutwise.hdl.uart import BAUD
from lutwise.pymodel.network import Network
from lutwise.pymodel.robot import Analog, Robot
from lutwise.pymodel.robot.sensors import WHEELS
from lutwise.pymodel.robot.terminal import Terminal

from .catalog import Board, find_board
from .design import Design, Pin
from .pins import Headers, Place

HEADINGS = ("Board pin", "Chip pin", "In the file", "Goes to", "Needs")


@dataclass(frozen=True)
class Wire:
    terminal: Terminal
    place: Place

    @property
    def row(self) -> tuple[str, ...]:
        terminal, place = self.terminal, self.place
        needs = "" if place.fitted else terminal.needs
        return place.name, place.ball, terminal.pin or "", terminal.far_end, needs


class Wiring:
    """Every wire of a robot, on its own board or another. Refuses a wrong or repeated pin."""

    def __init__(self, robot: Robot, board: str | Board | None = None) -> None:
        self.robot, self.board = robot, find_board(board or robot.board)
        self._headers = Headers(self.board)
        taken: dict[str, Wire] = {}
        # The status light comes last, because by default it gives way to any other.
        for terminal in sorted(terminals(robot), key=lambda t: t.port == "status"):
            wire = Wire(terminal, self._place(terminal))
            other = taken.setdefault(wire.place.ball, wire).terminal
            require(
                other is terminal or (terminal.port, terminal.pin) == ("status", None),
                f"{_named(other)} and {_named(terminal)} are both on {wire.place.name} of the "
                f"{self.board.name}; give each its own pin",
            )
        self.wires = list(taken.values())

    def design(self, circuit: RobotCircuit) -> Design:
        """The circuit on these pins. Each has its port's name."""
        pins = {}
        for wire in self.wires:
            terminal, ball = wire.terminal, wire.place.ball
            port = getattr(circuit, terminal.port)
            if terminal.charged:
                pin = Pin(ball, i=port, o=Const(1), oe=circuit.charge)
            elif terminal.is_input:
                pin = Pin(ball, i=port, pull_up=True)
            elif wire.place.fitted == "LED" and self.board.has_rgb_led:
                pin = Pin(ball, o=port, is_rgb_led=True)
            else:
                pin = Pin(ball, o=~port if wire.place.active_low else port)
            pins[terminal.port] = pin
        return Design(circuit, pins, holds="robot")

    @property
    def baud(self) -> int:
        controls = self.robot.controls
        return controls.baud or (self.board.baud if controls.rx is None else BAUD)

    @property
    def facts(self) -> list[dict[str, str]]:
        keys = ("pin", "ball", "written", "to", "needs")
        return [dict(zip(keys, wire.row, strict=True)) for wire in self.wires]

    @property
    def supplies(self) -> dict[str, str]:
        """Where each pin goes that does not go to the chip: power, ground, motors and voltages."""
        robot, motors, driver = self.robot, self.robot.motors, self.robot.motors.driver
        found = {f"{self.board.name} USB": "5 V: the computer, and later a power bank"}
        found |= {f"{driver} {pin}": supply for pin, supply in motors.part.supplies}
        found[f"{driver} GND"] = "ground, and the motor battery's minus"
        wheels = WHEELS[:: -1 if motors.swap else 1]
        for outputs, wheel in zip(motors.part.outputs, wheels, strict=True):
            found[f"{driver} {outputs}"] = f"the {wheel} motor"
        for sensor in robot.sensors:
            found[f"{sensor.label} VCC, GND"] = f"{sensor.supply}, and ground"
        if analog := robot.of_kind(Analog).values():
            found |= {f"{sensor.label} OUT": f"MCP3008 CH{sensor.channel}" for sensor in analog}
            found |= {"MCP3008 VDD, VREF": "3.3 V", "MCP3008 AGND, DGND": "ground"}
        if any(wire.terminal.port == "rx" and not wire.place.fitted for wire in self.wires):
            found["serial adapter GND"] = "ground; its signals must be 3.3 V"
        return found

    @property
    def notes(self) -> list[str]:
        part = self.robot.motors.part
        notes = [
            f"Do not leave out the resistor on {' and '.join(part.pulled_down)}: until the chip "
            "has loaded, its pins float high, and only that keeps the motors off.",
            "Take 3.3 V and ground from the board's pins. Join all grounds. Give the motors their "
            "own supply. No pin takes more than 3.6 V.",
            part.note,
        ]
        if self.board.name == "icebreaker" and any("PMOD2" in w.place.name for w in self.wires):
            notes.append("Snap off the LEDs and buttons that share the pins of PMOD2.")
        return [note for note in notes if note]

    def __str__(self) -> str:
        signals = _table([HEADINGS, *(wire.row for wire in self.wires)])
        supplies = _table([("Part's pin", "Goes to"), *self.supplies.items()])
        return "\n\n".join([signals, supplies, "\n".join(self.notes)])

    def _place(self, terminal: Terminal) -> Place:
        if terminal.pin is None and terminal.port in ("rx", "tx"):
            return self._headers.serial(self.board.uart_pins[terminal.port == "tx"])
        try:
            place = self._headers.find("led1" if terminal.pin is None else terminal.pin)
        except InputError as error:
            raise InputError(f"{terminal.far_end}: {error}") from None
        require(
            place.fitted in ("", terminal.suits),
            f"{terminal.far_end}: {terminal.pin!r} is the {self.board.name}'s own {place.fitted}; "
            "choose a free pin, such as io1",
        )
        return place


def _table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)


def _named(terminal: Terminal) -> str:
    return f"{terminal.far_end} ({terminal.pin})" if terminal.pin else terminal.far_end


def robot_design(wiring: Wiring, network: Network | None, clock_hz: int) -> Design:
    """The robot's top level. With no network, it can only be calibrated and driven by hand."""
    circuit = RobotCircuit(wiring.robot, network, clock_hz, baud=wiring.baud, device="ice40")
    return wiring.design(circuit)
