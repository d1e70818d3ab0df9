"""An 8N1 UART that passes data a bit at a time, so that no cells are spent on holding a byte."""

from typing import Any, NamedTuple

from amaranth import Module, Mux, Signal
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import Component, In, Out

from lutwise.errors import require

from .counters import counted, reaches

BAUD = 500_000  # divides 12 and 16 MHz, and the slower clocks made from them
MIN_CLOCKS_PER_BIT = 4

# The state is the place in a character. Counting up, it goes START, the data bits 0 to 7, STOP.
_START, _FIRST_DATA = 0b1111, 0b0000


def clocks_per_bit(clock_hz: float, baud: int = BAUD) -> int:
    """The clock's divisor. It is refused unless it gives the baud rate to within 2.5%."""
    clocks = round(clock_hz / baud)
    require(
        clocks >= MIN_CLOCKS_PER_BIT and abs(clocks * baud / clock_hz - 1) < 0.025,
        f"a {clock_hz / 1e6:g} MHz clock cannot make {baud} baud; choose a rate that divides it "
        f"by {MIN_CLOCKS_PER_BIT} or more",
    )
    return clocks


class _Phase(NamedTuple):
    """Which part of a character a state is in. Two of its bits are enough to tell."""

    start: Any
    data: Any
    stop: Any

    @classmethod
    def of(cls, state: Signal) -> _Phase:
        framing, odd = state[3], state[0]
        return cls(start=framing & odd, data=~framing, stop=framing & ~odd)


class UartReceiver(Component):
    """Samples `rx` in the middle of each bit.

    Ports:
        rx: the line, which need not be synchronous.
        strobe: high for one clock for each data bit.
        bit: that bit's value.
        index: its place in the character, 0 to 7.
    """

    rx: Signal
    strobe: Signal
    bit: Signal
    index: Signal

    def __init__(self, clock_hz: float, baud: int = BAUD) -> None:
        self._clocks = clocks_per_bit(clock_hz, baud)
        super().__init__({"rx": In(1, init=1), "strobe": Out(1), "bit": Out(1), "index": Out(3)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        line_low = Signal()  # inverted, so that flip-flops which start at 0 mean an idle line
        m.submodules.synchroniser = FFSynchronizer(~self.rx, line_low)
        busy, state, timer = Signal(), Signal(4), Signal(range(self._clocks))
        phase, bit_ends, mid_bit = _Phase.of(state), reaches(timer, self._clocks - 1), Signal()
        false_start = phase.start & ~line_low  # a glitch, over within half a bit

        m.d.sync += timer.eq(Mux(bit_ends | ~busy, 0, counted(timer)))
        m.d.comb += mid_bit.eq(busy & (timer == self._clocks // 2 - 1))
        with m.If(~busy):
            m.d.sync += [busy.eq(line_low), state.eq(_START)]
        with m.Elif(mid_bit):
            m.d.sync += state.eq(counted(state))
            with m.If(phase.stop | false_start):
                m.d.sync += busy.eq(0)
        m.d.comb += [
            self.strobe.eq(mid_bit & phase.data),
            self.bit.eq(~line_low),
            self.index.eq(state),
        ]
        return m


class UartTransmitter(Component):
    """Sends characters back to back, asking for each data bit as it is due.

    Ports:
        tx: the line.
        enable: whether to start another character, once the last has ended.
        index: the place in the character of the next data bit, 0 to 7.
        bit: that bit's value.
        strobe: high for one clock as it is taken.
    """

    tx: Signal
    enable: Signal
    strobe: Signal
    bit: Signal
    index: Signal

    def __init__(self, clock_hz: float, baud: int = BAUD) -> None:
        self._clocks = clocks_per_bit(clock_hz, baud)
        super().__init__(
            {"tx": Out(1), "enable": In(1), "strobe": Out(1), "bit": In(1), "index": Out(3)}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        line_low, state, timer = Signal(), Signal(4, init=_START), Signal(range(self._clocks))
        next_phase, bit_ends = _Phase.of(state), reaches(timer, self._clocks - 1)

        m.d.sync += timer.eq(Mux(bit_ends, 0, counted(timer)))
        with m.If(bit_ends):
            with m.If(next_phase.data):
                m.d.sync += [line_low.eq(~self.bit), state.eq(counted(state))]
                m.d.comb += self.strobe.eq(1)
            with m.Elif(next_phase.stop):
                m.d.sync += [line_low.eq(0), state.eq(_START)]
            with m.Elif(self.enable):
                m.d.sync += [line_low.eq(1), state.eq(_FIRST_DATA)]
        m.d.comb += [self.tx.eq(~line_low), self.index.eq(state)]
        return m
