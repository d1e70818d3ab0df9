"""The circuit of any network."""

from functools import partial
from typing import Any

from amaranth.hdl import Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from lutwise.errors import require
from lutwise.pymodel.arrays import Array, Ints
from lutwise.pymodel.layers import is_in_block_ram
from lutwise.pymodel.netlist.gates import Ram
from lutwise.pymodel.netlist.lowering import lower
from lutwise.pymodel.network import Network

from .netlist import Ice40Gates, PlainGates
from .network import Neurons, connect
from .neurons import RamNeuron

_GATES = {"generic": PlainGates, "ice40": Ice40Gates}


class Core(wiring.Component):
    """A network that takes a new input on every clock, and has its answer one clock later.

    A scanning network takes a sample on every clock, and answers one clock after each sample that
    completes a frame. Reset clears `o_valid` and the feedback state, and starts a new frame.

    Args:
        network: what to compute.
        device: left out, the core is made of `ThresholdNeuron` and `RamNeuron`, to be read and
            watched. "ice40" is the same function mapped to the fewest iCE40 cells, and "generic"
            is those gates as plain logic for any tool.

    Ports:
        i (in): the features' codes, feature 0 in the low bits.
        i_valid (in): whether `i` holds a row or a sample. Nothing moves on unless it does.
        o (out): the latest answer: a class index, or outputs from the low bits up.
        o_valid (out): whether that answer is new on this clock.
    """

    i: Signal
    i_valid: Signal
    o: Signal
    o_valid: Signal

    def __init__(self, network: Network, device: str | None = None) -> None:
        require(
            device is None or device in _GATES,
            f"the device is 'ice40', 'generic' or left out, not {device!r}",
        )
        self.network, self.device = network, device
        super().__init__(self._ports())

    def _ports(self) -> dict[str, wiring.Member]:
        return {
            "i": In(self.network.input_bits),
            "i_valid": In(1),
            "o": Out(self.network.output_bits),
            "o_valid": Out(1),
        }

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        state = Signal(len(self.network.feedback))
        answer, next_state, last = (self._gates if self.device else self._neurons)(m, state)
        m.d.sync += self.o_valid.eq(self.i_valid & last if self.network.pools else self.i_valid)
        if self.network.pools:  # they are the register stage, and move on with the next frame
            held = Signal.like(self.o, name="answer", reset_less=True)
            with m.If(self.o_valid):
                m.d.sync += held.eq(answer)
            m.d.comb += self.o.eq(Mux(self.o_valid, answer, held))
        elif any(map(is_in_block_ram, self.network.layers)):  # its read is the register stage
            started = Signal()
            m.d.sync += started.eq(started | self.i_valid)
            m.d.comb += [self.o.eq(answer), state.eq(Mux(started, next_state, 0))]
        else:
            held = Signal.like(self.o, name="answer", reset_less=True)
            with m.If(self.i_valid):
                m.d.sync += [held.eq(answer), state.eq(next_state)]
            m.d.comb += self.o.eq(held)
        return m

    def _neurons(self, m: Module, state: Signal) -> tuple[Any, Any, Any]:
        """The answer, the next state and whether a frame ends, from a component for each neuron."""
        neurons = Neurons(m, self.network, self.i_valid, partial(self._block_ram, m))
        return neurons.build(self.i, state)

    def _block_ram(self, m: Module, number: int, table: Array, hashes: Ints | None) -> RamNeuron:
        """Neuron `number` of the layer in block RAM."""
        neuron = RamNeuron(table, hashes, block_ram=True)
        neuron.enable.name = ""  # as `connect` does for its other inputs
        m.d.comb += neuron.enable.eq(self.i_valid)
        return neuron

    def _gates(self, m: Module, state: Signal) -> tuple[Any, Any, Any]:
        """The same, from the gates of `pymodel/netlist`."""
        circuit = lower(self.network)
        gates = _GATES[str(self.device)](m, circuit, self.i_valid)
        gates.build(self.i, state, partial(self._read, m))
        return (
            gates.word(circuit.outputs),
            gates.word(circuit.next_state),
            gates.word((circuit.last,)),
        )

    def _read(self, m: Module, ram: Ram, address: Value) -> Value:
        neuron = self._block_ram(m, ram.neuron, ram.table, None)
        connect(m, f"ram{ram.neuron}", neuron, [address[k] for k in range(len(address))])
        return neuron.output
