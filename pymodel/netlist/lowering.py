"""From a network to its circuit: each layer and head, as gates."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import xor

import numpy as np

from lutwise.pymodel.arrays import Array, Ints
from lutwise.pymodel.heads import Bits, Head, Levels, Vote
from lutwise.pymodel.layers import Encoder, Lookup, Threshold, is_in_block_ram
from lutwise.pymodel.network import Network
from lutwise.pymodel.scanning import Pools, Window
from lutwise.pymodel.signals import as_ints
from lutwise.pymodel.weights import Weighted

from .adders import Number, total
from .comparisons import argmax, argmax_with_margin, exceeds
from .delays import with_delay_lines
from .gates import ONE, ZERO, Bit, Gate, Netlist, Ram, Register, Word
from .pools import lower_pools
from .sums import weighted_sums

_TABULATED_BITS = 5  # with so few inputs, a truth table is smaller than adders
_LARGE_GATES = 2500  # past this, long wires leave no time for a full knockout
_FINALISTS = 5


@dataclass(frozen=True)
class Circuit:
    """Gates between the `inputs` and `state`, and the `outputs` and `next_state`.

    If it is `registered`, its gates hold the one register stage: block RAM, or pools. If not, the
    outputs still need theirs. A sample has an answer if `last` is 1, as it always is without pools.
    """

    gates: list[tuple[Gate, Word]]
    inputs: Word
    state: Word
    outputs: Word
    next_state: Word
    registered: bool
    last: Bit


def lower(network: Network) -> Circuit:
    netlist = Netlist()
    features = [netlist.nets(feature.bits) for feature in network.features]
    state = netlist.nets(len(network.feedback))
    signals = [Number.of(word) for word in (*features, *zip(state, strict=True))]
    registered, last = False, ONE
    place: Word = ()
    for layer in network.layers:
        if isinstance(layer, Window):
            signals += _window(netlist, layer, signals)
        elif isinstance(layer, Pools):
            counts, place, last = lower_pools(netlist, layer, _bits(signals, layer.wires))
            signals, registered = signals + counts, True
        else:
            bits = _layer(netlist, layer, signals)
            if is_in_block_ram(layer):
                registered = True  # its read takes the clock, so earlier signals must wait with it
                signals = [Number.of(_held(netlist, b) for b in signal.bits) for signal in signals]
            signals += [Number(1, (bit,)) for bit in bits]
    outputs = _head(netlist, network.head, signals, [field.bits for field in network.fields])
    next_state = _bits(signals, network.feedback)
    inputs = tuple(bit for word in features for bit in word)
    gates = with_delay_lines(netlist, netlist.needed_for((*outputs, *next_state, *place, last)))
    return Circuit(gates, inputs, state, outputs, next_state, registered, last)


def _window(netlist: Netlist, window: Window, signals: list[Number]) -> list[Number]:
    taps = zip((signals[wire] for wire in window.wires), window.delays.tolist(), strict=True)
    return [
        Number(top, tuple(netlist.delayed(bit, samples) for bit in bits))
        for (top, bits), samples in taps
    ]


def _layer(
    netlist: Netlist, layer: Encoder | Lookup | Threshold, signals: list[Number]
) -> Sequence[Bit]:
    match layer:
        case Encoder():
            pairs = zip(layer.wires.tolist(), layer.cuts.tolist(), strict=True)
            return [exceeds(netlist, signals[wire], cut) for wire, cut in pairs]
        case Lookup():
            return _lookup(netlist, layer, signals)
        case Threshold():
            return _fire(netlist, _terms(signals, layer), layer.weights, layer.thresholds)


def _lookup(netlist: Netlist, layer: Lookup, signals: list[Number]) -> list[Bit]:
    outputs: list[Bit] = []
    for neuron, masks in enumerate(layer.address_masks):
        wires, table = layer.wires[neuron], layer.tables[neuron]
        address = _bits(signals, wires)
        if layer.hashes is not None:
            address = tuple(netlist.reduce(xor, _bits(signals, wires[mask > 0])) for mask in masks)
        if layer.block_ram:
            outputs += netlist.add(Ram(address, table, neuron), table.shape[1])
        else:
            outputs += [netlist.table(_truth(column), address) for column in table.T]
    return outputs


def _fire(netlist: Netlist, inputs: list[Number], weights: Ints, thresholds: Ints) -> list[Bit]:
    """`weights @ inputs > thresholds`."""
    tables = [_tabulated(inputs, row[None]) for row in weights]
    large = np.array([table is None for table in tables])
    sums = iter(weighted_sums(netlist, inputs, weights[large]))
    fired = []
    for table, threshold in zip(tables, thresholds.tolist(), strict=True):
        if table is None:
            numbers, offset = next(sums)
            fired.append(exceeds(netlist, total(netlist, numbers), threshold - offset))
        else:
            address, values = table
            fired.append(netlist.table(_truth(values[:, 0] > threshold), address))
    return fired


def _head(netlist: Netlist, head: Head, signals: list[Number], widths: list[int]) -> Word:
    if isinstance(head, Bits):
        return _bits(signals, head.wires)
    inputs = _terms(signals, head)
    if table := _tabulated(inputs, head.weights):
        address, values = table
        outputs = head.decide(values + head.bias).T
        planes = [
            row >> k & 1 for row, width in zip(outputs, widths, strict=True) for k in range(width)
        ]
        return tuple(netlist.table(_truth(plane), address) for plane in planes)
    return (
        _vote(netlist, head, inputs, widths)
        if isinstance(head, Vote)
        else _levels(netlist, head, inputs, widths)
    )


def _vote(netlist: Netlist, head: Vote, inputs: list[Number], widths: list[int]) -> Word:
    if len(head.classes) == 2 and not head.margin:  # only the difference matters
        return tuple(_fire(netlist, inputs, np.diff(head.weights, axis=0), -np.diff(head.bias)))
    sums = weighted_sums(netlist, inputs, head.weights)
    offsets = [part.offset + bias for part, bias in zip(sums, head.bias.tolist(), strict=True)]
    scores = [
        total(netlist, part.numbers, offset - min(offsets)).bits
        for part, offset in zip(sums, offsets, strict=True)
    ]
    if head.margin:
        return argmax_with_margin(netlist, scores, widths[1])
    return argmax(netlist, scores, _FINALISTS if len(netlist.gates) > _LARGE_GATES else 1)


def _levels(netlist: Netlist, head: Levels, inputs: list[Number], widths: list[int]) -> Word:
    outputs: list[Bit] = []
    sums = weighted_sums(netlist, inputs, head.weights)
    for (numbers, offset), bias, width in zip(sums, head.bias.tolist(), widths, strict=True):
        level = total(netlist, numbers, (offset + bias) % (1 << width))  # two's complement
        outputs += (*level.bits, *[ZERO] * width)[:width]
    return tuple(outputs)


def _tabulated(inputs: list[Number], weights: Ints) -> tuple[Word, Ints] | None:
    """The bits that the sums read, and `sums[address, row]`; or None if the bits are many."""
    read = np.flatnonzero(weights.any(axis=0))
    places = [
        (k, shift) for k in read[: _TABULATED_BITS + 1] for shift in range(len(inputs[k].bits))
    ]
    if max(len(read), len(places)) > _TABULATED_BITS:
        return None
    addresses = np.arange(1 << len(places))
    sums = np.zeros((len(addresses), len(weights)), np.int64)
    for place, (k, shift) in enumerate(places):
        sums += np.outer(addresses >> place & 1, weights[:, k] << shift)
    return tuple(inputs[k].bits[shift] for k, shift in places), sums


def _terms(signals: list[Number], part: Weighted) -> list[Number]:
    pairs = zip(part.wires, part.drops, strict=True)
    return [Number.of(signals[wire].bits[drop:]) for wire, drop in pairs]


def _bits(signals: list[Number], wires: Ints) -> Word:
    return tuple((*signals[wire].bits, ZERO)[0] for wire in wires)


def _held(netlist: Netlist, bit: Bit) -> Bit:
    return bit if bit in (ZERO, ONE) else netlist.add(Register((bit & ~1,)))[0] ^ bit & 1


def _truth(column: Array) -> int:
    return as_ints(column[None])[0]
