"""The network while it is being trained: tables that can be rewired, and what each one costs."""

from typing import NamedTuple

import numpy as np

from lutwise.jit import inline_kernel, kernel
from lutwise.pymodel.arrays import Array
from lutwise.pymodel.layers import CELL_WIRES

from .bitmatrix import WORD, add_bits, look_up, words_for

UNUSED = 0  # the signal that is always 0, for a wire that is not used


class Graph(NamedTuple):
    """Signals in layers: every comparison on offer, hidden tables, and last the voters.

    A table reads any signal of an earlier layer. A signal that nothing reads is not built.
    """

    starts: Array  # the first signal of each layer, and last the number of signals
    wires: Array  # [signal, 4]
    tables: Array  # [signal], bit k answers address k
    fanout: Array  # [signal], how many wires read it
    cells: Array  # [signal], what building it costs
    places: Array  # [axis, signal], where in a picture it looks
    weights: Array  # [output, voter]
    cells_left: Array  # [1], of the budget

    @classmethod
    def empty(cls, comparisons: int, hidden: list[int], weights: Array) -> Graph:
        sizes = [WORD * words_for(size) for size in (comparisons, *hidden)]
        starts = np.cumsum([0, *sizes, weights.size])
        fanout = (np.arange(starts[-1]) >= starts[-2]).astype(np.int64)
        fanout[UNUSED] = 1 << 30  # so that it is never built or taken away
        cells = np.ones(starts[-1], np.float32)
        cells[comparisons : starts[1]] = np.inf
        cells[UNUSED] = 0
        wires = np.zeros((starts[-1], CELL_WIRES), np.int64)
        tables, places = np.zeros(starts[-1], np.int64), np.zeros((2, starts[-1]), np.float32)
        return cls(starts, wires, tables, fanout, cells, places, weights, np.zeros(1))


@inline_kernel
def layer_of(graph: Graph, signal: int) -> int:
    layer = 0
    while signal >= graph.starts[layer + 1]:
        layer += 1
    return layer


@kernel
def rewire(graph: Graph, node: int, wires: Array) -> None:
    """Give a table new wires. A signal is built by its first reader, and goes with its last."""
    stack = np.empty(CELL_WIRES * len(graph.starts), np.int64)
    for change in (1, -1):
        for k in range(CELL_WIRES):
            stack[k] = wires[k] if change > 0 else graph.wires[node, k]
        depth = CELL_WIRES
        while depth:
            depth -= 1
            signal = stack[depth]
            graph.fanout[signal] += change
            if graph.fanout[signal] == (change > 0):
                graph.cells_left[0] -= change * graph.cells[signal]
                if signal >= graph.starts[1]:
                    _place(graph, signal)
                    for wire in graph.wires[signal]:
                        stack[depth] = wire
                        depth += 1
    for k in range(CELL_WIRES):
        graph.wires[node, k] = wires[k]
    _place(graph, node)


@inline_kernel
def _place(graph: Graph, node: int) -> None:
    """Put a table amid its inputs."""
    for axis in range(2):
        total = count = 0.0
        for k in range(CELL_WIRES):
            wire = graph.wires[node, k]
            total += graph.places[axis, wire] * (wire != UNUSED)
            count += wire != UNUSED
        graph.places[axis, node] = total / max(count, 1)


@kernel
def evaluate(graph: Graph, columns: Array, node: int, out: Array) -> None:
    a, b, c, d = graph.wires[node]
    look_up(graph.tables[node], columns[a], columns[b], columns[c], columns[d], out)


@kernel
def run(graph: Graph, columns: Array, scores: Array, start: int) -> None:
    """Fill in every table's column from the comparisons', and add votes from row `start` on."""
    voters = graph.weights.shape[1]
    for node in range(graph.starts[1], graph.starts[-1]):
        if graph.fanout[node]:
            evaluate(graph, columns, node, columns[node])
        if node >= graph.starts[-2]:
            output, voter = divmod(node - graph.starts[-2], voters)
            first = output * scores.shape[1] + start
            for word in range(min(columns.shape[1], (scores.shape[1] - start) // WORD)):
                add_bits(
                    scores, first + word * WORD, columns[node, word], graph.weights[output, voter]
                )


@kernel
def scores_of(graph: Graph, comparisons: Array, start: int, words: int) -> Array:
    """Each output's sum of votes, for so many words of rows."""
    scores = np.zeros((len(graph.weights), words * WORD), np.int16)
    block = min(words, 64)  # small enough to stay in the processor's cache
    columns = np.zeros((graph.starts[-1], block), np.uint64)
    for first in range(0, words, block):
        for signal in range(graph.starts[1]):
            if graph.fanout[signal]:
                for word in range(min(block, words - first)):
                    columns[signal, word] = comparisons[signal, start + first + word]
        run(graph, columns, scores, first * WORD)
    return scores
