"""The stops of `pymodel/robot/safety.py` as a circuit. It equals `pymodel/robot/watchdog.py`."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, signed
from amaranth.lib.wiring import Component, In, Out

from lutwise.pymodel.robot import SAMPLE_MS, Quadrature, Robot, Stop
from lutwise.pymodel.robot.safety import (
    CYCLE_COUNTS,
    HOLD_MS,
    PUSH_SPEED,
    SIGHT_MS,
    TIMEOUT_MS,
    ZONE_BITS,
    ZONE_STEP,
    ZONES,
    ZONES_CROSSED,
    Limits,
)
from lutwise.pymodel.robot.sensors import WHEELS

from .pilot import SPEEDS
from .senses import fields, reading_layout, value_layout
from .table import tabulated
from .timers import every, lasted


class Watchdog(Component):
    """Tells when a robot's readings show that it is getting nowhere.

    Ports:
        ms: high for a clock each millisecond.
        armed: while it is low, all starts afresh.
        by_hand: a person drives, and may leave the line or stand; only a stall then counts.
        readings, values: each sensor, raw and calibrated.
        speeds: the motor command.
        stop: the rule that is broken, if any. A timeout shows even while not `armed`.
    """

    ms: Signal
    armed: Signal
    by_hand: Signal
    readings: Any
    values: Any
    speeds: Any
    stop: Signal

    def __init__(self, robot: Robot) -> None:
        self._robot, self._limits = robot, Limits.of(robot)
        super().__init__(
            {
                **dict.fromkeys(("ms", "armed", "by_hand"), In(1)),
                "readings": In(reading_layout(robot)),
                "values": In(value_layout(robot)),
                "speeds": In(SPEEDS),
                "stop": Out(range(len(Stop))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, limits, alone = Module(), self._limits, self.armed & ~self.by_hand
        sample = every(m, SAMPLE_MS, self.ms, clear=~self.armed)
        on = Cat(fields(self.values)[k][-1] for k in limits.switches)
        rules = {
            Stop.SENSOR: self._timed_out(m) if limits.timed else 0,
            Stop.LOST: self._lost(m, alone, on[: len(limits.floor)]) if limits.lost_ms else 0,
            Stop.FROZEN: self._frozen(m, alone, on, sample) if limits.frozen_ms else 0,
            Stop.STALLED: self._stalled(m, sample) if limits.stall_ms else 0,
        }
        for stop, broken in reversed(rules.items()):  # the last assignment wins
            with m.If(broken):
                m.d.comb += self.stop.eq(stop)
        return m

    def _timed_out(self, m: Module) -> Any:
        at_top = [reading.all() for reading in fields(self.readings)]
        none_drains = Cat(at_top[k] for k in self._limits.timed).all()
        one_is_loose = Cat(at_top[k] for k in self._limits.always_draining).any()
        return lasted(m, none_drains | one_is_loose, TIMEOUT_MS, self.ms)

    def _lost(self, m: Module, alone: Any, seen: Any) -> Any:
        in_sight = alone & seen.any() & ~seen.all()
        found = lasted(m, in_sight, SIGHT_MS, self.ms) & in_sight
        return lasted(m, alone & ~found, self._limits.lost_ms, self.ms) & ~found

    def _frozen(self, m: Module, alone: Any, on: Any, sample: Any) -> Any:
        limits, progress = self._limits, Signal()
        signs = [
            self._ranger_progress(m, alone, fields(self.readings)[k], sample)
            for k in limits.rangers
        ]
        m.d.comb += progress.eq(Cat(self._switch_progress(m, alone, on), *signs).any())
        late = Signal(2)  # the switches take two clocks to show progress
        m.d.sync += late.eq(Cat(self.ms, late))
        return lasted(m, alone & ~progress, limits.frozen_ms, late[1])

    def _switch_progress(self, m: Module, alone: Any, on: Any) -> Any:
        """High once two switches have each been held both on and off, or one has after a calm."""
        any_on, any_off, held_on, held_off = (Signal(len(on)) for _ in range(4))
        hold_ended = Signal()
        m.d.sync += hold_ended.eq(every(m, HOLD_MS, self.ms, clear=~self.armed))
        with m.If(hold_ended | ~alone):
            m.d.sync += [any_on.eq(0), any_off.eq(0)]
        with m.Elif(self.ms):
            m.d.sync += [any_on.eq(any_on | on), any_off.eq(any_off | ~on)]

        one, two = Const(0), Const(0)  # whether at least so many switches have changed
        for changed in held_on & held_off:
            one, two = one | changed, two | one & changed
        enough, calm_ms = Signal(), self._limits.calm_ms
        if calm_ms is None or not len(on):
            m.d.comb += enough.eq(two)
        else:  # looked at only as a hold ends, when the flags have just been set
            judging, before, is_calm = Signal(), Signal(len(on)), Signal()
            m.d.sync += judging.eq(hold_ended)
            with m.If(self.ms | ~alone):
                m.d.sync += before.eq(on & alone.replicate(len(on)))
            still = is_calm | ~self.ms | (on == before)
            m.d.comb += is_calm.eq(lasted(m, alone & ~enough & still, calm_ms, self.ms))
            m.d.comb += enough.eq(judging & (two | one & is_calm))
        with m.If(enough | ~alone):
            m.d.sync += [held_on.eq(0), held_off.eq(0)]
        with m.Elif(hold_ended):
            m.d.sync += [held_on.eq(held_on | ~any_off), held_off.eq(held_off | ~any_on)]
        return enough

    def _ranger_progress(self, m: Module, alone: Any, reading: Any, sample: Any) -> Any:
        """High once the reading has crossed `ZONES_CROSSED` zones, in small steps."""
        before, arrived = Signal(range(ZONES.max() + 1)), Signal()
        zone = tabulated(m, reading[-ZONE_BITS:], ZONES, len(before))
        step, most = Signal(signed(len(before) + 1)), ZONES_CROSSED - 1 + ZONE_STEP
        crossed = Signal(range(-most, most + 1))
        m.d.comb += step.eq(zone - before)
        m.d.sync += arrived.eq(~crossed.matches(*range(1 - ZONES_CROSSED, ZONES_CROSSED)))
        with m.If(~alone):
            m.d.sync += [crossed.eq(0), before.eq(0)]
        with m.Elif(arrived):
            m.d.sync += crossed.eq(0)
        with m.Elif(sample & ~reading.all()):  # the top is a missed echo
            is_near = step.matches(*range(-ZONE_STEP, ZONE_STEP + 1))
            m.d.sync += [crossed.eq(Mux(is_near, crossed + step, 0)), before.eq(zone)]
        return arrived

    def _stalled(self, m: Module, sample: Any) -> Any:
        stalled, samples = [], -(-self._limits.stall_ms // SAMPLE_MS)
        for k, encoder in self._robot.of_kind(Quadrature).items():
            counts = Signal(range(1 - CYCLE_COUNTS, CYCLE_COUNTS), name=f"counts{k}")
            total = counts + fields(self.readings)[k] - Quadrature.zero
            turned = sample & ~total.matches(*range(1 - CYCLE_COUNTS, CYCLE_COUNTS))
            with m.If(turned | ~self.armed):
                m.d.sync += counts.eq(0)
            with m.Elif(sample):
                m.d.sync += counts.eq(total)
            pushing = Signal(name=f"pushing{k}")  # registered, as the network's path is long
            speed = self.speeds[WHEELS.index(encoder.wheel)]
            m.d.sync += pushing.eq(~speed.matches(*range(1 - PUSH_SPEED, PUSH_SPEED)))
            stalled.append(lasted(m, self.armed & ~turned, samples, sample & pushing))
        return Cat(stalled).any()
