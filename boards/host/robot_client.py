"""The host's end of the cable to a robot."""

import time
from contextlib import suppress
from dataclasses import dataclass

from lutwise.boards.catalog import find_board
from lutwise.errors import CheckError, InputError, require
from lutwise.hdl.robot.host_port import COMMAND, SAMPLE_BITS, configuration_hash, telemetry_frame
from lutwise.progress import log
from lutwise.pymodel.robot import Robot, Stop

from .link import Link, LinkLost

STILL = 0  # the first row of `host_speeds`
_REBUILD = "`lutwise build --robot FILE -o DIR`, then `lutwise flash`"
_FIRST_ANSWER_S = 3
_SILENCE_S = 1
_REASONS = {
    Stop.SENSOR: "A sensor stopped answering.",
    Stop.LOST: "The line was lost.",
    Stop.FROZEN: "The sensors showed no progress.",
    Stop.STALLED: "A wheel did not turn.",
    Stop.HOST: "The robot stopped hearing from here.",
}


@dataclass(frozen=True)
class Telemetry:
    """A robot's state.

    Attributes:
        readings, memory: each sensor's raw reading, and each memory feature.
        armed, stop: whether the motors may run, and the fault that last stopped them.
        sensor_silent: a sensor does not answer, so it cannot be armed.
        hash_matches: it was built with the host's actions and motor settings, and so obeys.
        sample: its own clock, in steps of `SAMPLE_MS`. It wraps around.
        row: the row of `host_speeds` that it is driving at.
    """

    readings: list[int]
    memory: list[int]
    armed: bool
    stop: Stop
    sensor_silent: bool
    hash_matches: bool
    sample: int
    row: int

    def samples_since(self, earlier: Telemetry) -> int:
        return (self.sample - earlier.sample) % (1 << SAMPLE_BITS)

    @property
    def reason(self) -> str:
        return _REASONS.get(self.stop, "")


class RobotClient:
    """Watches a robot and drives it, through junk and a cut cable. Use it in a `with` block.

    `cuts` counts the times that the robot has fallen silent; `is_cut` tells that it still is.
    """

    def __init__(self, robot: Robot, port: str) -> None:
        require(robot.controls.serial, "this needs the serial port; remove `serial = false`")
        self._robot, self._port, self._baud = robot, port, robot.controls.baud
        self._frame, self._hash = telemetry_frame(robot), configuration_hash(robot)
        self._link: Link | None = Link(port, COMMAND, self._frame, self._baud)
        self._heard_s, self.cuts, self.is_cut = time.monotonic(), 0, False

    def __enter__(self) -> RobotClient:
        deadline = time.monotonic() + _FIRST_ANSWER_S
        while time.monotonic() < deadline:
            if heard := self._exchange({}):
                self._obeys, self._heard_s = heard[-1].hash_matches, time.monotonic()
                return self
        self._hang_up()
        raise CheckError(
            f"no robot with these sensors answers on {self._port}. Check the port and the power, "
            f"and that the board holds a bitstream made from this robot file: {_REBUILD}. "
            f"{find_board(self._robot.board).after_flashing}".rstrip()
        )

    def __exit__(self, *_: object) -> None:
        if self._link is not None:
            self._exchange({})  # stops the motors now, and not when the robot notices the silence
        self._hang_up()

    def check_configuration(self) -> None:
        """Refuse to go on if the robot would not obey."""
        require(
            self._obeys,
            "the robot file's motors, actions or calibration have changed since the board was "
            f"flashed; run {_REBUILD}",
        )

    def ask(self) -> Telemetry | None:
        """Telemetry, or None if none came in time. This ends any driving from here."""
        heard = self._watch(self._exchange({}))
        return heard[-1] if heard else None

    def drive(self, row: int) -> list[Telemetry]:
        """Drive at that row of `host_speeds`. Repeat it to keep going.

        Waits for the robot's next sample, and returns all that have come since the last call.
        """
        return self._watch(self._exchange({"drive": 1, "row": row}))

    def _exchange(self, command: dict[str, int]) -> list[Telemetry]:
        timeout_s = self._robot.timing.host_ms / 3000  # so one lost frame does not stop the robot
        heard: list[Telemetry] = []
        try:
            self._link = self._link or Link(self._port, COMMAND, self._frame, self._baud)
            self._link.send({**command, "hash": self._hash})
            while message := self._link.receive(0 if heard else timeout_s):
                heard.append(self._telemetry(message))
        except LinkLost, InputError:
            self._hang_up()
            time.sleep(timeout_s)
        return heard

    def _telemetry(self, message: dict[str, int]) -> Telemetry:
        return Telemetry(
            readings=[message[f"sensor{k}"] for k in range(len(self._robot.sensors))],
            memory=[message["memory"] >> k & 1 for k in range(len(self._robot.memory.names))],
            stop=Stop(message["stop"]),
            sample=message["sample"],
            row=message["row"],
            **{name: bool(message[name]) for name in ("armed", "sensor_silent", "hash_matches")},
        )

    def _watch(self, heard: list[Telemetry]) -> list[Telemetry]:
        if heard:
            if self.is_cut:
                log.info("The robot is back.")
            self._heard_s, self.is_cut = time.monotonic(), False
        elif not self.is_cut and time.monotonic() - self._heard_s > _SILENCE_S:
            log.warning("The robot does not answer; check the cable. Nothing so far is lost.")
            self.cuts, self.is_cut = self.cuts + 1, True
        return heard

    def _hang_up(self) -> None:
        link, self._link = self._link, None
        if link is not None:
            with suppress(OSError):
                link.close()
