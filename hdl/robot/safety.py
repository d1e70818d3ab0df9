"""The one place that decides whether the motors may run."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.enum import IntEnum
from amaranth.lib.wiring import Component, In, Out

from .timers import every, lasted

PRESS_MS = 3  # longer than a spike from the motors
RELEASE_MS = 50  # longer than any bounce, so that a press to stop cannot also start
_BLINK_MS = 128


class Stop(IntEnum, shape=2):
    """Why the motors were last stopped."""

    ASKED = 0
    SENSOR = 1
    LINE = 2
    HOST = 3


class Safety(Component):
    """`armed` is low after reset. A press of the button raises it, and the next one lowers it.

    So do `sensor_silent`, `line_lost`, `host_silent` and `host_done`, and only a new press raises
    it again. `status` is lit while armed, and blinks after a fault. `ms` ticks each millisecond.
    """

    ms: Signal
    button_n: Signal
    sensor_silent: Signal
    line_lost: Signal
    host_silent: Signal
    host_done: Signal
    armed: Signal
    stop: Signal
    status: Signal

    def __init__(self) -> None:
        causes = dict.fromkeys(("sensor_silent", "line_lost", "host_silent", "host_done"), In(1))
        outputs = {"armed": Out(1), "stop": Out(2), "status": Out(1)}
        super().__init__({"ms": In(1), "button_n": In(1, init=1), **causes, **outputs})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pressed = self._pressed(m)
        with m.If(self.sensor_silent):
            m.d.sync += self.armed.eq(0)
            with m.If(self.armed | pressed):
                m.d.sync += self.stop.eq(Stop.SENSOR)
        for cause, stop in (
            (self.line_lost, Stop.LINE),
            (self.host_silent, Stop.HOST),
            (self.host_done, Stop.ASKED),
        ):
            with m.Elif(cause & self.armed):
                m.d.sync += [self.armed.eq(0), self.stop.eq(stop)]
        with m.Elif(pressed):
            m.d.sync += [self.armed.eq(~self.armed), self.stop.eq(Stop.ASKED)]

        blink = Signal()
        with m.If(every(m, _BLINK_MS, self.ms)):
            m.d.sync += blink.eq(~blink)
        m.d.sync += self.status.eq(self.armed | (self.stop != Stop.ASKED) & blink)
        return m

    def _pressed(self, m: Module) -> Any:
        """High for one clock a press. A button that is held or stuck at reset is no press."""
        down, was_up = Signal(), Signal()
        m.submodules.button = FFSynchronizer(~self.button_n, down)
        held = lasted(m, down, PRESS_MS + 1, self.ms)
        # No press came before reset, so there is no bounce to wait out.
        released = lasted(m, ~down, RELEASE_MS, self.ms, init=RELEASE_MS - 2)
        with m.If(held):
            m.d.sync += was_up.eq(0)
        with m.Elif(released):
            m.d.sync += was_up.eq(1)
        return held & was_up
