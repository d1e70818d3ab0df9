"""The learner: the numpy model of a core that learns on the chip."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from lutwise.errors import InputError, require, within

from .arrays import Array, Ints
from .features import Feature
from .heads import Label, Vote
from .layers import CELL_WIRES, Layer, Lookup
from .modelfile import plain
from .network import Model, Network, as_network
from .signals import as_ints, unpack
from .tuples import Tuples

MAX_COUNT_BITS = 8


class Learner:
    """A WiSARD network whose tables go on learning. `counts[table, address, class]` holds them.

    A row raises its class's counter in each entry that it addresses, and the largest sum wins.
    A counter of one bit is the classic WiSARD's. Where a wider one is full, the other classes'
    fall by one instead, so an entry comes to favour the class that it has lately been taught most.

    Args:
        model: a WiSARD classifier, its network or its file, whose tables are the start.
    """

    def __init__(self, model: Model) -> None:
        if (place := learning_layer(network := as_network(model))) is None:
            raise InputError(
                "this model's tables cannot learn; use the learner.lutwise that `build --learn` "
                "writes, or train with --family wisard"
            )
        layer = network.layers[place]
        assert isinstance(layer, Lookup) and isinstance(network.head, Vote)
        # Learning outdates the calibration, and a label is as wide as the answer.
        self._start = replace(network, head=replace(network.head, temperatures=(), margin=False))
        self._place, self.layer = place, layer
        self.classes = network.head.classes
        self.count_bits = int(layer.tables.shape[2]) // len(self.classes)
        self.counts = self._counts(layer.tables)

    @classmethod
    def empty(
        cls,
        features: Sequence[Feature],
        classes: Sequence[Label],
        tuples: Tuples,
        count_bits: int = 1,
        name: str = "label",
    ) -> Learner:
        """A learner with this wiring that has seen nothing."""
        require(len(classes) > 1, "a learner needs two classes or more")
        require(tuples.copies == 1, "an empty learner has one table for each tuple")
        within("count_bits", count_bits, 1, MAX_COUNT_BITS)
        shape = tuples.rams, 1 << tuples.address_bits, len(classes) * count_bits
        layers = tuples.layers(features, np.zeros(shape, bool), block_ram=True)
        weights = np.tile(place_values(len(classes), count_bits), tuples.rams)
        wires, bias = last_outputs(features, layers), np.zeros(len(classes), np.int64)
        return cls(Network(features, layers, Vote(wires, weights, bias, tuple(classes), (name,))))

    @property
    def network(self) -> Network:
        """The network as it stands, with its tables in block RAM."""
        return self._with(self._tables())

    @property
    def wiring(self) -> Network:
        """The network with empty tables. Learners with equal wiring can swap tables."""
        return self._with(np.zeros_like(self.layer.tables))

    def teach(self, rows: ArrayLike, labels: ArrayLike) -> None:
        """Learn rows in the user's units, in order."""
        self.learn(self._start.quantise(rows), self.indices(labels))

    def learn(self, codes: Ints, labels: Ints) -> None:
        """Learn rows of codes in order. `labels` are indices into `classes`."""
        labels = self.checked(labels, len(codes))
        tables, full = np.arange(len(self.counts)), (1 << self.count_bits) - 1
        addresses = self._start.packed_signals(codes).addresses(self.layer)
        for address, label in zip(addresses.T, labels.tolist(), strict=True):
            entries = self.counts[tables, address]
            if self.count_bits > 1:
                entries -= (entries[:, [label]] == full) & (entries > 0)
            entries[:, label] = np.minimum(entries[:, label] + 1, full)
            self.counts[tables, address] = entries

    def clear(self) -> None:
        self.counts[:] = 0

    def indices(self, labels: ArrayLike) -> Ints:
        """The place of each label among `classes`, or -1."""
        places = {label: k for k, label in enumerate(self.classes)}
        return np.array([places.get(label, -1) for label in np.ravel(labels).tolist()], np.int64)

    def checked(self, labels: Ints, rows: int) -> Ints:
        labels = np.ravel(labels)
        require(len(labels) == rows, f"{rows} rows need {rows} labels, not {len(labels)}")
        require(
            labels.dtype.kind in "iu" and np.isin(labels, range(len(self.classes))).all(),
            "a learner's classes are fixed when it is built; this one can learn only "
            + ", ".join(map(str, self.classes)),
        )
        return labels

    def words(self) -> list[int]:
        """For each address, the entries of all tables as the core's `words` port holds them."""
        return as_ints(self._tables().transpose(1, 0, 2).reshape(-1, self.layer.outputs))

    def store(self, address: int, word: int) -> None:
        """Replace one address of every table, as `words` gives it."""
        size = self.layer.outputs
        bits = unpack(np.frombuffer(word.to_bytes(-(-size // 8), "little"), np.uint8), size)
        self.counts[:, address] = self._counts(bits.reshape(len(self.counts), -1))

    def _tables(self) -> Array:
        bits = self.counts[..., None] >> np.arange(self.count_bits) & 1
        return bits.astype(np.bool_).reshape(self.layer.tables.shape)

    def _counts(self, bits: Array) -> Ints:
        return np.asarray(bits @ place_values(len(self.classes), self.count_bits).T)

    def _with(self, tables: Array) -> Network:
        layers = list(self._start.layers)
        layers[self._place] = replace(self.layer, tables=tables, block_ram=True)
        return replace(self._start, layers=layers)


def learning_layer(network: Network) -> int | None:
    """The layer that holds a counter for each class, if the network is a WiSARD's vote."""
    head, layers = network.head, network.layers
    lookups = [(k, layer) for k, layer in enumerate(layers) if isinstance(layer, Lookup)]
    if not isinstance(head, Vote) or len(network.feedback) or len(head.classes) < 2 or not lookups:
        return None
    (place, layer), classes = lookups[0], len(head.classes)
    width, features = layer.tables.shape[2], network.features
    count_bits = width // classes
    if width % classes or count_bits > MAX_COUNT_BITS or len(head.wires) % width:
        return None
    rams = len(head.wires) // width
    copies, expected = len(layer.tables) // max(rams, 1), list(layers[: place + 1])
    if 1 < copies <= CELL_WIRES and count_bits == 1 and copies * rams == len(layer.tables):
        expected.append(all_agree(last_outputs(features, expected), copies, width))
    is_wisard = (
        plain(tuple(expected[place + 1 :])) == plain(tuple(layers[place + 1 :]))
        and np.array_equal(head.wires, last_outputs(features, layers))
        and np.array_equal(head.weights, np.tile(place_values(classes, count_bits), rams))
    )
    return place if is_wisard else None


def last_outputs(features: Sequence[Feature], layers: Sequence[Layer]) -> Ints:
    """The signals that the last layer makes."""
    end = len(features) + sum(layer.outputs for layer in layers)
    return np.arange(end - layers[-1].outputs, end)


def place_values(numbers: int, bits: int) -> Ints:
    """Weights that read a table's entry as several numbers of so many bits, the first lowest."""
    return np.kron(np.eye(numbers, dtype=np.int64), 1 << np.arange(bits))


def all_agree(wires: Ints, copies: int, width: int) -> Lookup:
    """A Bloom filter answers when each of its `copies` tables does."""
    reads = wires.reshape(-1, copies, width).transpose(0, 2, 1).reshape(-1, copies)
    return Lookup(reads, np.tile(np.arange(1 << copies) == (1 << copies) - 1, (len(reads), 1)))
