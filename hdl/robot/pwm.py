"""Pulse-width modulation that never cuts a pulse short or makes two in a period."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib.data import ArrayLayout
from amaranth.lib.wiring import Component, In, Out

from .timers import every

_GAIN_ERROR = 0.002


class Pwm(Component):
    """Channel `k` is high for `gains[k] * levels[k] / full` of each `period`, to the nearest clock.

    A level counts from the next period on; `idle` tells that the one under way has no pulse.
    `enable` low ends all pulses on the next clock. `pulses` is logic, for the user to register.

    A level is compared with a ramp, and a gain below 1 only makes that ramp steeper. So a speed
    cap or trim needs no multiplier, costs no resolution, and holds whatever the level's source.
    """

    enable: Signal
    levels: Any
    pulses: Signal
    idle: Signal

    def __init__(self, period: int, gains: Sequence[float], full: int) -> None:
        self._period, self._gains, self._full = period, gains, full
        super().__init__(
            {
                "enable": In(1),
                "levels": In(ArrayLayout(full.bit_length(), len(gains))),
                "pulses": Out(len(gains)),
                "idle": Out(len(gains)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        wraps = every(m, self._period)
        ramps = {gain: self._ramp(m, gain, wraps) for gain in dict.fromkeys(self._gains)}
        for k, (wanted, gain) in enumerate(zip(self.levels, self._gains, strict=True)):
            level = Signal.like(wanted, name=f"level{k}")
            with m.If(wraps | ~self.enable):
                m.d.sync += level.eq(Mux(self.enable, wanted, 0))
            m.d.comb += [self.pulses[k].eq(ramps[gain] < level), self.idle[k].eq(level == 0)]
        return m

    def _ramp(self, m: Module, gain: float, wraps: Any) -> Any:
        slope = self._full / (gain * self._period)
        # Rounded up, so that a duty errs below its cap; but a duty of 1 must have no gap.
        rounded = math.floor if gain == 1 else math.ceil
        fraction, step = next(
            (bits, rounded(slope * 2**bits))
            for bits in itertools.count()
            if abs(rounded(slope * 2**bits) / (slope * 2**bits) - 1) < _GAIN_ERROR
        )
        ramp = Signal(range(step * self._period + 1), init=step // 2)
        m.d.sync += ramp.eq(Mux(wraps, ramp.init, ramp + step))
        return ramp[fraction:]
