"""A network as a circuit of neurons, wired as `Network.signals` evaluates them."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np
from amaranth.hdl import Cat, Module, Signal, Value

from lutwise.pymodel.arrays import Array, Ints
from lutwise.pymodel.heads import Bits, Levels, Vote
from lutwise.pymodel.layers import Encoder, Lookup, Threshold, is_in_block_ram
from lutwise.pymodel.network import Network
from lutwise.pymodel.ports import lowest_bits
from lutwise.pymodel.scanning import Pools, Window
from lutwise.pymodel.weights import Weighted

from .identifiers import Identifiers
from .layers import Comparators, LevelsHead, VoteHead
from .neurons import RamNeuron, ThresholdNeuron, Unit
from .scanning import DelayLine, Place, Pool, SlidingPool

PORTS = ("clk", "rst", "i", "i_valid", "o", "o_valid")


class Neurons:
    """Adds a network's neurons to a module, under the names that `show` prints.

    `enable` marks the valid clocks. `block_ram(number, table, hashes)` makes a neuron of the layer
    in block RAM.
    """

    def __init__(
        self,
        m: Module,
        network: Network,
        enable: Value,
        block_ram: Callable[[int, Array, Ints], RamNeuron],
    ) -> None:
        self._m, self._network, self._enable, self._block_ram = m, network, enable, block_ram
        self._signals: list[Any] = []  # numbered as the network's are
        self._states = network.signal_names[len(network.features) : network.starts[0]]
        parts = ("", "_sum", "_address", "_hit", "_total", "_past")
        neurons = [name + part for name in chain(*network.neuron_names) for part in parts]
        self._identifiers = Identifiers([*PORTS, *self._states, *neurons])

    def build(self, inputs: Value, state: Value) -> tuple[Any, Any, Any]:
        """Add everything. Gives the answer, the next state, and whether a frame ends."""
        network, last = self._network, None
        self._signals += self._features(inputs)
        self._signals += [self._named(name, state[k]) for k, name in enumerate(self._states)]
        for number, layer in enumerate(network.layers):
            names = network.neuron_names[number]
            match layer:
                case Encoder():
                    outputs = self._encoder(layer, names)
                case Lookup():
                    outputs = self._lookup(layer, names)
                case Threshold():
                    outputs = self._threshold(layer, names)
                case Window():
                    outputs = self._window(layer, names)
                case Pools():
                    outputs, last = self._pools(layer, names)
            if is_in_block_ram(layer):
                self._delay_signals_read_after(number)
            self._signals += outputs
        return self._head(), Cat(self._read(network.feedback)), last

    def _features(self, inputs: Value) -> list[Signal]:
        fields = self._network.input_fields
        names = [self._identifiers.new(field.name, f"feature{k}") for k, field in enumerate(fields)]
        places = zip(names, fields, lowest_bits(fields), strict=True)
        return [self._named(name, inputs[low : low + field.bits]) for name, field, low in places]

    def _encoder(self, layer: Encoder, names: list[str]) -> list[Any]:
        inputs = self._read(layer.wires)
        encoder = Comparators(layer.cuts, [len(x) for x in inputs])
        connect(self._m, f"encoder_{names[0]}", encoder, inputs)
        for name, output in zip(names, encoder.outputs, strict=True):
            output.name = name
        return encoder.outputs

    def _lookup(self, layer: Lookup, names: list[str]) -> list[Any]:
        outputs: list[Any] = []
        for k, (name, hashes) in enumerate(zip(names, layer.address_terms, strict=True)):
            if layer.block_ram:
                neuron = self._block_ram(k, layer.tables[k], hashes)
            else:
                neuron = RamNeuron(layer.tables[k], hashes)
            connect(self._m, f"neuron_{name}", neuron, self._read(layer.wires[k]))
            neuron.output.name, neuron.address.name = name, f"{name}_address"
            outputs += [neuron.output[bit] for bit in range(len(neuron.output))]
        return outputs

    def _threshold(self, layer: Threshold, names: list[str]) -> list[Any]:
        outputs = []
        for k, name in enumerate(names):
            inputs, weights = self._terms(layer, layer.weights[k])
            neuron = ThresholdNeuron(weights, layer.thresholds[k], [len(x) for x in inputs])
            connect(self._m, f"neuron_{name}", neuron, inputs)
            neuron.output.name, neuron.sum.name = name, f"{name}_sum"
            outputs.append(neuron.output)
        return outputs

    def _window(self, layer: Window, names: list[str]) -> list[Any]:
        outputs = {}
        for wire in np.unique(layer.wires).tolist():
            taps = np.flatnonzero(layer.wires == wire).tolist()
            line = DelayLine(layer.delays[taps].tolist(), len(self._signals[wire]))
            self._clocked(f"window_{names[taps[0]]}", line, [self._signals[wire]])
            source = self._network.signal_names[wire]
            line.past.name = self._identifiers.new(f"{source} history", f"feature{wire}")
            for k, tap in zip(taps, line.taps, strict=True):
                tap.name, outputs[k] = names[k], tap
        return [outputs[k] for k in range(layer.outputs)]

    def _pools(self, layer: Pools, names: list[str]) -> tuple[list[Any], Signal]:
        """The counts, and whether this sample completes a frame."""
        place, outputs = Place(layer.frame, layer.sliding), []
        self._clocked("frame", place, [])
        for signal in (*place.axes, place.first, place.last):
            signal.name = self._identifiers.new(signal.name)
        for k, name in enumerate(names):
            kind = SlidingPool if layer.sliding else Pool
            pool = kind(place, layer.spans[k].tolist(), int(layer.bits[k]))
            self._clocked(f"pool_{name}", pool, [self._signals[layer.wires[k]]])
            pool.count.name, pool.hit.name = name, f"{name}_hit"
            if isinstance(pool, SlidingPool):
                pool.total.name, pool.line.past.name = f"{name}_total", f"{name}_past"
            outputs.append(pool.count)
        return outputs, place.last

    def _clocked(self, name: str, unit: DelayLine | Place | Pool, inputs: list[Any]) -> None:
        connect(self._m, name, unit, inputs)
        unit.enable.name = ""  # as `connect` does for its other inputs
        self._m.d.comb += unit.enable.eq(self._enable)

    def _head(self) -> Any:
        head = self._network.head
        if isinstance(head, Bits):
            return Cat(self._read(head.wires))
        inputs, weights = self._terms(head, head.weights)
        bits, output_bits = [len(x) for x in inputs], [f.bits for f in self._network.fields]
        unit: VoteHead | LevelsHead
        match head:
            case Vote():
                unit = VoteHead(weights, head.bias, bits, *output_bits)
            case Levels():
                unit = LevelsHead(weights, head.bias, bits, output_bits)
        connect(self._m, "head", unit, inputs)
        unit.output.name = "decision"
        return unit.output

    def _delay_signals_read_after(self, number: int) -> None:
        """Block RAM answers a clock later, so the signals that pass it by must wait too."""
        network = self._network
        later = [part.wires.ravel() for part in (*network.layers[number + 1 :], network.head)]
        wires = np.unique(np.concatenate([*later, network.feedback]))
        for wire in wires[wires < len(self._signals)]:
            name = self._identifiers.new(f"{network.signal_names[wire]} held", f"feature{wire}")
            held = Signal.like(self._signals[wire], name=name, reset_less=True)
            with self._m.If(self._enable):
                self._m.d.sync += held.eq(self._signals[wire])
            self._signals[wire] = held

    def _read(self, wires: Ints) -> list[Any]:
        return [self._signals[wire] for wire in wires]

    def _terms(self, part: Weighted, weights: Ints) -> tuple[list[Any], Ints]:
        """The values that a row of weights (or several) multiply, and those weights.

        A term that is always 0 is left out.
        """
        kept = np.atleast_2d(weights).any(axis=0) & (part.term_tops(self._network.tops) > 0)
        terms = zip(self._read(part.wires[kept]), part.drops[kept].tolist(), strict=True)
        return [signal[drop:] for signal, drop in terms], weights[..., kept]

    def _named(self, name: str, value: Any) -> Signal:
        signal = Signal(len(value), name=name)
        self._m.d.comb += signal.eq(value)
        return signal


def connect(m: Module, name: str, unit: Unit, inputs: Sequence[Any]) -> None:
    """Add a unit to a module, with these values on its inputs."""
    m.submodules[name] = unit
    for port, value in zip(unit.inputs, inputs, strict=True):
        port.name = ""  # it only repeats `value`, so Verilog and waveforms leave it out
        m.d.comb += port.eq(value)
