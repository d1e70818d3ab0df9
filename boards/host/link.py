"""The host's end of the wire protocol in `hdl/frames.py`, on a serial port."""

import os
import time
from collections.abc import Iterable, Mapping

import serial
from serial.tools.list_ports import comports

from lutwise.boards.catalog import BOARDS
from lutwise.errors import CheckError, InputError
from lutwise.hdl.frames import Frame
from lutwise.hdl.uart import BAUD

_POLL_S = 0.02
_WRITE_TIMEOUT_S = 30


class LinkLost(CheckError):
    """The serial port went away."""


class Link:
    """Sends messages of one kind and receives those of another. Use it in a `with` block."""

    def __init__(self, port: str, sends: Frame, receives: Frame, baud: int | None = None) -> None:
        self.port, self.sends, self.receives = port, sends, receives
        self._received = bytearray()
        try:
            self._serial = serial.Serial(
                None, baud or _baud_of(port), timeout=_POLL_S, write_timeout=_WRITE_TIMEOUT_S
            )
            self._serial.port, self._serial.exclusive = port, True
            self._serial.dtr = False  # on an UPduino, it would select the flash chip
            self._serial.open()
        except (OSError, ValueError) as error:
            raise InputError(
                f"cannot open the serial port {port} ({error}); `lutwise doctor` lists the ports"
            ) from None

    def __enter__(self) -> Link:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._serial.close()

    def send(self, *messages: Mapping[str, int]) -> None:
        self._write(self.sends.encode(message) for message in messages)

    def request(self, *messages: Mapping[str, int]) -> None:
        """Send messages that each get a reply, spaced so that no reply waits for the one before."""
        spacing = self.receives.characters + 1
        self._write(self.sends.encode(message).ljust(spacing, b"\0") for message in messages)

    def receive(self, timeout_s: float) -> dict[str, int] | None:
        """The next intact message, or None if none comes in time. Junk is passed over."""
        deadline, late = time.monotonic() + timeout_s, False
        while (message := next(self.receives.extract(self._received), None)) is None and not late:
            late = time.monotonic() >= deadline
            try:
                self._received += self._serial.read(max(self._serial.in_waiting, not late))
            except OSError as error:
                raise self._lost(error) from None
        return message

    def _write(self, frames: Iterable[bytes]) -> None:
        try:
            self._serial.write(b"".join(frames))
        except OSError as error:
            raise self._lost(error) from None

    def _lost(self, error: OSError) -> LinkLost:
        return LinkLost(f"lost the serial port {self.port} ({error}); check the cable")


def _baud_of(port: str) -> int:
    """The speed that designs use on the board behind this port."""
    ids = [(p.vid, p.pid) for p in comports() if p.device in (port, os.path.realpath(port))]
    return next((board.baud for board in BOARDS.values() if board.usb_id in ids), BAUD)
