"""From a trained graph to a `Network`."""

import numpy as np

from lutwise.pymodel.arrays import Ints
from lutwise.pymodel.heads import Bits, Head, Levels, Vote
from lutwise.pymodel.layers import CELL_WIRES, Lookup, Threshold
from lutwise.pymodel.network import Network

from .graph import UNUSED, Graph
from .inputs import Inputs
from .objective import SOFTMAX, SQUARED, Objective
from .tables import ENTRIES, threshold_neurons


def assemble(
    objective: Objective, graph: Graph, inputs: Inputs, step: float, threshold_only: bool
) -> Network:
    """The inputs and tables that are built, layer by layer. A vote is worth `step`."""
    features = objective.dataset.features
    built = graph.fanout > 0
    built[UNUSED] = not built[UNUSED + 1 : graph.starts[1]].any()  # tables need a wire
    layers = inputs.layers(built[: len(inputs)], threshold_only)
    first = len(features) + sum(layer.outputs for layer in layers[:-1])
    numbers = first + np.cumsum(built) - 1
    for start, stop in zip(graph.starts[1:], graph.starts[2:], strict=False):
        if len(nodes := start + np.flatnonzero(built[start:stop])):
            nodes = _in_counting_order(graph, nodes) if stop == graph.starts[-1] else nodes
            wires = graph.wires[nodes]
            unused = wires == UNUSED
            read = np.arange(ENTRIES) & (~unused @ (1 << np.arange(CELL_WIRES)))[:, None]
            filler = np.maximum(numbers[wires.max(axis=1)], first)
            wires = np.where(unused, filler[:, None], numbers[wires])
            layer = Lookup(wires, graph.tables[nodes, None] >> read & 1)
            layers.append(as_threshold(layer) if threshold_only else layer)
    voters = numbers[graph.starts[-2] :]
    if objective.dataset.task == "bits" and len(voters) > objective.outputs:
        majority = graph.weights.sum(axis=1) // 2
        layers.append(Threshold(voters, _by_output(graph.weights), majority))
        voters = voters[-1] + 1 + np.arange(objective.outputs)
    return Network(features, layers, _head(objective, voters, graph.weights, step))


def as_threshold(layer: Lookup) -> Threshold:
    """The same 4-input neurons as weights and thresholds. Each must be a threshold function."""
    tables = layer.tables[..., 0] @ (1 << np.arange(ENTRIES))
    neurons = np.array([threshold_neurons()[table] for table in tables.tolist()])
    wires, columns = np.unique(layer.wires, return_inverse=True)
    weights = np.zeros((len(neurons), len(wires)), np.int64)
    places = np.arange(len(neurons))[:, None], columns.reshape(layer.wires.shape)
    np.add.at(weights, places, neurons[:, :-1])
    return Threshold(wires, weights, neurons[:, -1])


def _head(objective: Objective, voters: Ints, votes: Ints, step: float) -> Head:
    names, classes = objective.dataset.names, objective.dataset.classes
    weights, most, zeros = _by_output(votes), votes.sum(axis=1), np.zeros(len(votes), np.int64)
    if objective.loss == SQUARED:
        middle, unit = objective.scaling
        return Levels(voters, weights, zeros, names, step * unit, middle - step * unit * most / 2)
    if objective.loss == SOFTMAX:
        return Vote(voters, weights, zeros, classes, names)
    if not classes:
        return Bits(voters, names)
    sides = slice(len(classes))
    weights, bias = np.vstack([0 * weights, weights]), np.append(most // 2, 0)
    return Vote(voters, weights[sides], bias[sides], classes, names)


def _by_output(votes: Ints) -> Ints:
    """Weights over all voters, with which each output counts only its own."""
    return np.kron(np.eye(len(votes), dtype=np.int64), votes[0])


def _in_counting_order(graph: Graph, voters: Ints) -> Ints:
    """Each output's voters along a snake over the picture, so that adders join neighbours."""
    down, across = graph.places[:, voters]
    band = np.searchsorted(np.quantile(down, [1 / 3, 2 / 3]), down)
    output = np.arange(len(voters)) // graph.weights.shape[1]
    return voters[np.lexsort((across * (-1) ** band, band, -graph.weights.ravel(), output))]
