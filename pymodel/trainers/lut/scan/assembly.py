"""From detectors and their weights to the network that they are."""

import math
from typing import NamedTuple

import numpy as np

from lutwise.pymodel.arrays import Floats, Ints
from lutwise.pymodel.data.dataset import Dataset
from lutwise.pymodel.heads import Bits, Head, Levels, Vote
from lutwise.pymodel.layers import CELL_WIRES, Encoder, Layer, Lookup, Threshold
from lutwise.pymodel.network import Network
from lutwise.pymodel.scanning import Pools, Window
from lutwise.pymodel.trainers.lut.assembly import as_threshold
from lutwise.pymodel.trainers.lut.objective import SOFTMAX, SQUARED, Objective
from lutwise.pymodel.trainers.lut.tables import ENTRIES

from .batch import Batch
from .detector import Detector
from .hyperparameters import Hyperparameters
from .taps import Taps


class _Term(NamedTuple):
    """`weight * (signal[wire] >> drop)`, in one of several sums."""

    sum: int
    wire: int
    drop: int
    weight: int


class Layers:
    """Layers so far, after so many features."""

    def __init__(self, features: int, threshold_only: bool) -> None:
        self._threshold_only = threshold_only
        self.layers: list[Layer] = []
        self._signals = features

    def add(self, layer: Layer) -> list[int]:
        """Its outputs. An empty layer is left out."""
        self.layers += [layer] * bool(layer.outputs)
        self._signals += layer.outputs
        return list(range(self._signals - layer.outputs, self._signals))

    @property
    def last_outputs(self) -> range:
        return range(self._signals - self.layers[-1].outputs, self._signals)

    def delayed(self, wanted: list[tuple[int, int]]) -> list[int]:
        """The signal for each pair of a wire and a delay."""
        taps = sorted({pair for pair in wanted if pair[1]})
        wires, delays = np.array(taps, np.int64).reshape(-1, 2).T
        made = dict(zip(taps, self.add(Window(wires, delays)), strict=True))
        return [made.get(pair, pair[0]) for pair in wanted]

    def looked_up(self, wires: list[list[int | None]], tables: list[int]) -> list[int]:
        """A wire that is None makes no difference, so it repeats another, or the last signal."""
        spare = [next((w for w in row if w is not None), self._signals - 1) for row in wires]
        filled = [[s if w is None else w for w in row] for row, s in zip(wires, spare, strict=True)]
        bits = np.array(tables, np.int64)[:, None] >> np.arange(ENTRIES) & 1
        layer = Lookup(np.reshape(filled, (-1, CELL_WIRES)), bits)
        return self.add(as_threshold(layer) if self._threshold_only and tables else layer)


def assembled(
    objective: Objective,
    detectors: list[Detector],
    bias: Floats,
    settings: Hyperparameters,
    sample: Batch,
) -> Network:
    """`sample` tells what dropping the low bits of counts loses, which the bias makes up."""
    dataset, taps = objective.dataset, sample.taps
    detectors = sorted(detectors, key=lambda each: _along_snake(taps, each))
    layers = pooling_layers(dataset, taps, detectors, settings.threshold_only)
    pools = layers.last_outputs

    terms, offsets = [], bias / settings.step
    for pool, detector in zip(pools, detectors, strict=True):
        for output in np.flatnonzero(detector.weights).tolist():
            weight = detector.weights[output]
            drop = max(0, 1 - math.frexp(weight)[1])
            terms.append(_Term(output, pool, drop, int(weight * 2**drop)))
            offsets[output] += drop and weight * (sample.counts(detector) % 2**drop).mean()
    head = _head(objective, layers, terms, offsets, settings.step)
    return Network(dataset.features, layers.layers, head)


def pooling_layers(
    dataset: Dataset, taps: Taps, detectors: list[Detector], threshold_only: bool
) -> Layers:
    """All the layers up to the pools, which are in the order of their detectors."""
    layers = Layers(len(dataset.features), threshold_only)
    read = sorted({tap for each in detectors for tap in each.taps})
    planes = _planes(layers, taps, sorted({*taps.planes[read].tolist()}))
    tapped = layers.delayed([(planes[taps.planes[tap]], int(taps.delays[tap])) for tap in read])
    roots = np.array(_trees(layers, detectors, dict(zip(read, tapped, strict=True))))
    spans, bits = [each.span for each in detectors], [each.bits for each in detectors]
    layers.add(Pools(roots, np.array(spans), np.array(bits), taps.frame, dataset.sliding))
    return layers


def _along_snake(taps: Taps, detector: Detector) -> tuple[int, float]:
    """An order for detectors, in which the head's adders join those that read the same taps."""
    up, back = taps.positions[detector.taps or [0]].mean(axis=0)
    band = int(5 * up)
    return band, back * (-1) ** band


def _planes(layers: Layers, taps: Taps, planes: list[int]) -> dict[int, int]:
    """The wire of each of these planes."""
    signals = {plane: taps.signals[taps.sources[plane]] for plane in planes}
    levels = [plane for plane in planes if signals[plane].other is None]
    changes = {k: (each.other, each.delay) for k, each in signals.items() if each.other is not None}
    terms, pasts = [], layers.delayed([*changes.values()])
    for k, (plane, past) in enumerate(zip(changes, pasts, strict=True)):
        channel, _, _, drop = signals[plane]
        terms += [_Term(k, channel, drop, 1), _Term(k, past, drop, -1)]
    wires, drops, weights = _as_matrix(terms, len(changes))
    made = layers.add(Encoder(np.array([signals[k].channel for k in levels]), taps.cuts[levels]))
    made += layers.add(Threshold(wires, weights, taps.cuts[[*changes]], drops=drops))
    return dict(zip([*levels, *changes], made, strict=True))


def _trees(layers: Layers, detectors: list[Detector], wires: dict[int, int]) -> list[int]:
    """The wire of each detector's root, given that of each tap. No table is made twice."""
    trees = [*dict.fromkeys((each.leaves, each.table) for each in detectors)]
    leaves = [*dict.fromkeys(leaf for own, _ in trees for leaf in own if not leaf.is_wire)]
    inputs = [[wires.get(tap) for tap in leaf.taps] for leaf in leaves]
    made = dict(zip(leaves, layers.looked_up(inputs, [leaf.table for leaf in leaves]), strict=True))
    inputs = [[made.get(leaf, wires.get(leaf.taps[0])) for leaf in own] for own, _ in trees]
    if not all(each.taps for each in detectors):  # a constant still needs a wire
        layers.add(Encoder(np.array([0]), np.array([0])))
    roots = dict(zip(trees, layers.looked_up(inputs, [table for _, table in trees]), strict=True))
    return [roots[each.leaves, each.table] for each in detectors]


def _head(
    objective: Objective, layers: Layers, terms: list[_Term], bias: Floats, step: float
) -> Head:
    names, classes = objective.dataset.names, objective.dataset.classes
    wires, drops, weights = _as_matrix(terms, len(bias))
    if objective.loss == SQUARED:
        (middle, unit), zeros = objective.scaling, np.zeros(len(names), np.int64)
        offsets = middle + step * unit * bias
        return Levels(wires, weights, zeros, names, step * unit, offsets, drops=drops)
    if objective.loss == SOFTMAX:
        return Vote(wires, weights, np.rint(bias).astype(np.int64), classes, names, drops=drops)
    thresholds = np.floor(-bias).astype(np.int64)
    if classes:
        sides = slice(len(classes))
        weights, least = np.vstack([0 * weights, weights]), np.append(thresholds, 0)
        return Vote(wires, weights[sides], least[sides], classes, names, drops=drops)
    return Bits(np.array(layers.add(Threshold(wires, weights, thresholds, drops=drops))), names)


def _as_matrix(terms: list[_Term], sums: int) -> tuple[Ints, Ints, Ints]:
    """The wires, drops and weights that make these terms."""
    table = np.array(terms, np.int64).reshape(-1, len(_Term._fields))
    inputs, columns = np.unique(table[:, 1:3], axis=0, return_inverse=True)
    weights = np.zeros((sums, len(inputs)), np.int64)
    weights[table[:, 0], columns.ravel()] = table[:, 3]
    return inputs[:, 0], inputs[:, 1], weights
