"""Every value in a network, worked out ahead for each input that the live view can reach.

The page only looks snapshots up, so numpy stays the one evaluator.
"""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from lutwise.pymodel.arrays import Array, Ints
from lutwise.pymodel.features import Feature, quantise
from lutwise.pymodel.heads import Bits, Vote
from lutwise.pymodel.layers import Layer, Lookup, Threshold
from lutwise.pymodel.network import Network
from lutwise.pymodel.signals import Signals
from lutwise.sim_tests.harness.stimulus import probing_codes

from .workings import answer_texts, target_texts, value_texts

MOST_ROWS = 500
MOST_SETTINGS = 4096  # combinations of the switches and the feedback bits
MOST_VALUES = 500_000  # snapshots times signals, for the rows and again for the settings
_FRAME_SHARE = 4  # times as many, for the samples of a scanning network's one frame
_FEWEST_STOPS, _MOST_STOPS = 4, 256  # of a slider
_RANDOM_ROWS = 32
_HELD_CLOCKS = 16  # for which feedback runs on values that were typed in

Snapshot = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Subject:
    """A network, and the inputs to show it on.

    `codes` and `targets` are the user's data, and `row` is an index into them. `given` is one row
    of codes that was typed in. `image` is the height and width of a row that is a picture.
    A scanning network's rows are frames, `codes[row, sample, feature]`.
    """

    network: Network
    codes: Ints | None = None
    targets: Array | None = None
    row: int | None = None
    given: Ints | None = None
    image: tuple[int, int] | None = None


def states_before(network: Network, codes: Ints) -> Ints:
    """The feedback bits that each row meets, when the rows come one a clock after a reset."""
    states = np.zeros((len(codes), len(network.feedback)), np.int64)
    for row in range(1, len(codes)) if len(network.feedback) else ():
        states[row] = network.step(codes[row - 1 : row], states[row - 1 : row])[1]
    return states


class Snapshots:
    """The rows to step through, and every setting of the switches.

    `stops` has the codes that each feature's switch offers. It is empty when the combinations
    are too many, and then there are no switches. A scanning network has none: its rows are the
    samples of one `frame`.
    """

    def __init__(self, subject: Subject) -> None:
        self._subject, self._network = subject, subject.network
        affordable = MOST_VALUES // self._network.starts[-1]
        self.most_rows = min(MOST_ROWS, affordable)
        self.frame: Ints | None = None
        self.stops: list[Ints] = []
        if self._network.pools:
            self.most_rows *= _FRAME_SHARE
            if subject.codes is None:
                self.frame = _varied_frame(self._network)
            else:
                self.frame = subject.codes[subject.row or 0]
            return
        self._choices = [
            _choices(feature, None if subject.codes is None else subject.codes[:, k])
            for k, feature in enumerate(subject.network.features)
        ]
        self.stops = self._stops(min(MOST_SETTINGS, affordable) >> len(self._network.feedback))

    def settings(self) -> list[Snapshot]:
        """One for each combination of the switches and the feedback bits."""
        if not self.stops:
            return []
        grid = _combinations([*self.stops, *[np.arange(2)] * len(self._network.feedback)])
        codes, states = np.hsplit(grid, [len(self.stops)])
        return self._snapshots(codes, states, ["Your own input"] * len(grid))

    def rows(self) -> tuple[list[Snapshot], int]:
        """The rows in order, and the index of the one to start on."""
        subject, network = self._subject, self._network
        if self.frame is not None:
            rows = self._scan(self.frame)
            return rows, len(rows) - 1
        rows, start = (self._samples(), 0) if subject.codes is None else self._data(subject.codes)
        if subject.given is None:
            return rows, start
        held = subject.given.repeat(_HELD_CLOCKS if len(network.feedback) else 1, axis=0)
        captions = ["The values given"] * len(held)
        return self._snapshots(held, states_before(network, held), captions) + rows, 0

    def _data(self, codes: Ints) -> tuple[list[Snapshot], int]:
        """As many of the user's rows as fit, around the one that was asked for."""
        row, targets = self._subject.row or 0, self._subject.targets
        end = min(len(codes), max(self.most_rows, row + self.most_rows // 2))
        first = max(0, end - self.most_rows)
        states = states_before(self._network, codes[:end])[first:]
        captions = [f"Row {k + 1:,} of {len(codes):,}" for k in range(first, end)]
        rows = self._snapshots(codes[first:end], states, captions)
        if targets is not None:
            truths = target_texts(self._network.head, targets[first:end])
            rows = [each | {"truth": truth} for each, truth in zip(rows, truths, strict=True)]
        return rows, row - first

    def _scan(self, frame: Ints) -> list[Snapshot]:
        """The samples of a frame, each with its `place`. All but the last are `waiting`."""
        subject, row, size = self._subject, self._subject.row or 0, len(frame)
        places = _spread(np.arange(size), min(size, self.most_rows)).tolist()
        what = (
            "A random frame"
            if subject.codes is None
            else f"Row {row + 1:,} of {len(subject.codes):,}"
        )
        captions = [f"{what}, sample {place:,}" for place in places]
        rows = self._described(self._network.signals(frame)[:, places], captions)
        if subject.targets is not None:
            (rows[-1]["truth"],) = target_texts(self._network.head, subject.targets[row : row + 1])
        return [
            x | {"place": k, "waiting": k < size - 1} for x, k in zip(rows, places, strict=True)
        ]

    def _samples(self) -> list[Snapshot]:
        """Rows for want of data: a short truth table, or else random inputs."""
        if self.stops and math.prod(map(len, self.stops)) <= self.most_rows:
            codes, kind = _combinations(self.stops), "Input"
        else:
            rng, count = np.random.default_rng(0), min(_RANDOM_ROWS, self.most_rows)
            codes = np.column_stack([rng.choice(each, count) for each in self._choices])
            kind = "Random input"
        captions = [f"{kind} {k + 1} of {len(codes)}" for k in range(len(codes))]
        return self._snapshots(codes, states_before(self._network, codes), captions)

    def _stops(self, most_combinations: int) -> list[Ints]:
        """As many of each feature's choices as can be afforded, evenly spread."""
        sizes = np.array([len(each) for each in self._choices])
        for most in range(_MOST_STOPS, _FEWEST_STOPS - 1, -1):
            counts = sizes.clip(max=most)
            if np.log2(counts).sum() < 32 and counts.prod() <= most_combinations:
                return list(map(_spread, self._choices, counts, strict=True))
        return []

    def _snapshots(self, codes: Ints, states: Ints, captions: list[str]) -> list[Snapshot]:
        return self._described(self._network.signals(codes, states), captions)

    def _described(self, signals: Signals, captions: list[str]) -> list[Snapshot]:
        """`values` and `details` have a number for each signal, and then for each score.

        A detail is a sum, an address or a score. `switches` is the nearest stop of each switch.
        """
        network, head = self._network, self._network.head
        values = signals.T
        codes, states, _ = np.hsplit(values, [len(network.features), network.starts[0]])
        scores = head.scores(signals)
        outputs = head.decide(scores)
        lit = outputs if isinstance(head, Bits) else np.zeros_like(scores)
        if isinstance(head, Vote):
            np.put_along_axis(lit, outputs[:, :1], 1, axis=1)
        details: list[Ints] = [np.zeros((len(codes), network.starts[0]), np.int64)]
        details += [_details(layer, signals).T for layer in network.layers]
        nearest = np.zeros((len(codes), len(self.stops)), np.int64)
        for k, stops in enumerate(self.stops):
            nearest[:, k] = abs(values[:, [k]] - stops).argmin(axis=1)
        columns = {
            "caption": captions,
            "inputs": list(
                zip(*map(value_texts, network.features, codes.T, strict=True), strict=True)
            ),
            "switches": nearest.tolist(),
            "state": _bit_strings(states),
            "nextState": _bit_strings(values[:, network.feedback]),
            "values": np.hstack([values, lit]).tolist(),
            "details": np.hstack([*details, scores]).tolist(),
            "answer": answer_texts(head, outputs),
        }
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _varied_frame(network: Network) -> Ints:
    """For want of data, the most varied of a few random frames."""
    stream = probing_codes(network, sample=_RANDOM_ROWS)
    frames = stream.reshape(-1, network.samples, len(network.features))
    return np.asarray(frames[np.argmax([len(np.unique(frame)) for frame in frames])])


def _choices(feature: Feature, seen: Ints | None) -> Ints:
    """The codes worth offering: all if they are few, else those `seen`, else the trained range."""
    count = len(feature.categories) or feature.highest + 1
    if count <= _MOST_STOPS:
        codes = np.arange(count)
    elif seen is None or len(codes := np.unique(seen).astype(np.int64)) < _FEWEST_STOPS:
        ends = quantise([feature], np.c_[[*feature.span]])[:, 0] if feature.span else (0, count - 1)
        codes = np.linspace(ends[0], ends[1], _MOST_STOPS).round().astype(np.int64)
    return np.unique(np.append(codes, feature.top) if feature.nullable else codes)


def _spread(codes: Ints, count: int) -> Ints:
    return codes.take(np.linspace(0, len(codes) - 1, count).round().astype(np.int64))


def _details(layer: Layer, signals: Signals) -> Ints:
    """`[output, row]`: the sum or the address behind each output. Other layers have neither."""
    if isinstance(layer, Threshold):
        return layer.sums(signals)
    if isinstance(layer, Lookup):
        return layer.addresses(signals).repeat(layer.outputs // layer.neurons, axis=0)
    return np.zeros((layer.outputs, signals.shape[1]), np.int64)


def _combinations(choices: list[Ints]) -> Ints:
    return np.array(list(itertools.product(*choices)), np.int64)


def _bit_strings(bits: Ints) -> list[str]:
    return ["".join(map(str, row)) for row in bits.tolist()]
