"""Tables that list every input that there can be, so that nothing is left to generalise."""

import numpy as np

from ..examples import Examples
from ..heads import Bits, Vote
from ..layers import Lookup
from ..network import Network

_MOST_WIRES = 12


def is_complete(examples: Examples) -> bool:
    inputs = 1 << sum(feature.bits for feature in examples.features)
    return inputs <= len(examples) and len(np.unique(examples.codes, axis=0)) == inputs


def written_out(examples: Examples) -> Network | None:
    """One neuron that holds each input's commonest answer, if the inputs are a few bits.

    It catches functions such as parity, of which no four inputs tell anything.
    """
    wires = len(examples.features)
    are_bits = all(feature.bits == 1 for feature in examples.features)
    if examples.task == "levels" or wires > _MOST_WIRES or not (are_bits and is_complete(examples)):
        return None
    answers, given = np.unique(examples.targets, axis=0, return_inverse=True)
    counts = np.zeros((1 << wires, len(answers)), np.int64)
    np.add.at(counts, (examples.codes @ (1 << np.arange(wires)), given.ravel()), 1)
    table = answers[counts.argmax(axis=1)]
    classes = examples.classes
    head: Bits | Vote = Bits(wires + np.arange(len(examples.names)), examples.names)
    if classes:  # the neuron gives the class's number, and the class that matches it wins
        digits = (
            np.arange(len(classes))[:, None] >> np.arange(max(1, len(classes) - 1).bit_length()) & 1
        )
        table, outputs = digits[table[:, 0]], wires + np.arange(digits.shape[1])
        head = Vote(outputs, 2 * digits - 1, -digits.sum(axis=1), classes, examples.names)
    return Network(examples.features, [Lookup(np.arange(wires)[None], table[None])], head)
