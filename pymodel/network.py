"""The network: a frozen, all-integer description, and the answer that its circuit must give."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from lutwise.display import displayed
from lutwise.errors import InputError, require
from lutwise.files import PathLike

from . import modelfile
from .arrays import EXACT, Array, Ints, freeze
from .bitsliced import PackedSignals
from .coding import encode, encode_samples
from .features import Feature
from .heads import Bits, Head, Levels, Vote
from .layers import Layer, Lookup, Threshold, is_in_block_ram, lags_of
from .ports import Field, from_words, to_words
from .scanning import Pools, Window, are_frames
from .signals import Signals

MAX_FEATURES = 20_000
MAX_SIGNALS = 1_000_000
MAX_LAYERS = 1000
_BATCH_SIGNAL_ROWS = 1 << 22  # keeps a batch's signals in the processor's cache
_BATCH_SAMPLES = 1 << 16  # of a scanning network, whose taps and pools are visited one by one


@displayed("input_bits", "layers", "head", "feedback")
@dataclass(frozen=True, eq=False)
class Network:
    """Features, layers and a head, joined by numbered signals.

    The features are the first signals. One state bit for each `feedback` wire follows, then each
    layer's outputs in order. A layer may read any earlier signal, and the head any at all. State
    bit `k` starts at 0, and then holds what signal `feedback[k]` was for the row before.
    `image` is the height and width of a picture whose pixels, in raster order, are the features.

    With `Pools` among its layers, it is a scanning network. Its features are then one sample's
    channels, and it answers once for each frame. Any `Window` comes before the pools, and what
    follows them reads no signal from before them.

    Two fields only say how to read data: `group` names the column of a log that no frame crosses,
    and `scaled` is whether picture files of another size are scaled or refused.
    """

    features: Sequence[Feature]
    layers: Sequence[Layer]
    head: Head
    feedback: Ints = ()  # type: ignore[assignment]  # frozen into an array below
    image: tuple[int, int] | None = None
    group: str | None = None
    scaled: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "features", tuple(self.features))
        object.__setattr__(self, "layers", tuple(self.layers))
        freeze(self, "feedback", "wires")
        self._check_size()
        require(isinstance(self.group, str | None), "group must be the name of a column")
        if self.image is not None:
            height, width = map(int, self.image)
            object.__setattr__(self, "image", (height, width))
            fits = height > 0 and height * width == len(self.features)
            require(fits, f"an image of {self.image} is not {len(self.features)} features")
        for number, (layer, start) in enumerate(zip(self.layers, self.starts, strict=False)):
            self._check_part(f"layer {number}", layer, start)
        self._check_part("the head", self.head, self.starts[-1])
        self._check_wires("feedback", self.feedback, self.starts[-1], one_bit=True)
        if any(isinstance(layer, Window | Pools) for layer in self.layers):
            self._check_scanning()

    @cached_property
    def starts(self) -> list[int]:
        """The number of each layer's first output and, last, the count of all signals."""
        inputs = len(self.features) + len(self.feedback)
        return [int(n) for n in np.cumsum([inputs, *(layer.outputs for layer in self.layers)])]

    @cached_property
    def tops(self) -> Ints:
        """The largest value of each signal."""
        tops = np.ones(self.starts[-1], np.int64)
        tops[: len(self.features)] = [feature.top for feature in self.features]
        for layer, start in zip(self.layers, self.starts, strict=False):
            if isinstance(layer, Window):  # a stray wire is refused later
                tops[start : start + layer.outputs] = tops.take(layer.wires, mode="clip")
            elif isinstance(layer, Pools):
                tops[start : start + layer.outputs] = layer.tops
        return tops

    @cached_property
    def pools(self) -> Pools | None:
        """The pools, if this is a scanning network."""
        return next((layer for layer in self.layers if isinstance(layer, Pools)), None)

    @property
    def samples(self) -> int:
        """How many valid clocks the first answer takes."""
        return self.pools.samples if self.pools else 1

    def answered(self, rows: int) -> Ints:
        """Which of so many rows, from a reset, have an answer: all, or those that end a frame."""
        return self.pools.answered(rows) if self.pools else np.arange(rows)

    @cached_property
    def neuron_names(self) -> list[list[str]]:
        """For each layer: comparisons c0, c1..., tables t0, t1... or threshold neurons n0, n1..."""
        names, used = [], Counter[str]()
        for layer in self.layers:
            names.append([f"{layer.letter}{used[layer.letter] + k}" for k in range(layer.neurons)])
            used[layer.letter] += layer.neurons
        return names

    @cached_property
    def signal_names(self) -> list[str]:
        """What `show` and waveforms call each signal. Bit 1 of a wide table t0 is t0.1."""
        names = [feature.name for feature in self.features]
        names += [f"state{k}" for k in range(len(self.feedback))]
        for layer, neurons in zip(self.layers, self.neuron_names, strict=True):
            width = layer.outputs // layer.neurons
            bits = [f".{bit}" for bit in range(width)] if width > 1 else [""]
            names += [neuron + bit for neuron in neurons for bit in bits]
        return names

    @cached_property
    def input_fields(self) -> list[Field]:
        """The parts of the circuit's `i` port."""
        return [Field(feature.name, feature.bits) for feature in self.features]

    @cached_property
    def fields(self) -> list[Field]:
        """The parts of the circuit's `o` port."""
        return self.head.fields(self.tops)

    @property
    def input_bits(self) -> int:
        return sum(feature.bits for feature in self.features)

    @property
    def output_bits(self) -> int:
        return sum(field.bits for field in self.fields)

    def predict(self, rows: ArrayLike) -> Array:
        """Labels, bits or levels for rows of numbers in the user's units, in feature order."""
        return self.head.decode(self.evaluate(self.quantise(rows)))

    def quantise(self, rows: ArrayLike) -> Ints:
        """The codes that the circuit takes for rows in the user's units.

        Images are flattened, and a data frame's columns are matched by name. A scanning network
        takes an array of series or pictures, or one stream with a sample in each row.
        """
        if self.pools:
            return encode_samples(self.features, rows, self.pools.frame)
        return encode(self.features, rows, self.image)

    def signals(self, codes: ArrayLike, state: ArrayLike | None = None) -> Signals:
        """`signals[wire, row]`, for separate rows of codes and of state, which is 0 by default.

        This is the specification. The methods below give the same values, faster. For a scanning
        network, the rows are one stream from a reset, and those in `pools.answered` have answers.
        """
        inputs = np.hstack(self._checked_inputs(codes, state)).T
        signals = np.zeros((self.starts[-1], inputs.shape[1]), np.int64)
        signals[: len(inputs)] = inputs
        for layer, start in zip(self.layers, self.starts, strict=False):
            signals[start : start + layer.outputs] = layer.evaluate(signals)
        return signals

    def packed_signals(self, codes: ArrayLike, state: ArrayLike | None = None) -> PackedSignals:
        """As `signals`, but bit-sliced."""
        return self._packed(*self._checked_inputs(codes, state))

    def evaluate(self, codes: ArrayLike) -> Ints:
        """The circuit's outputs, shaped `(rows, outputs)`, for one row of codes on each clock.

        A scanning network gives a row for each frame: of one stream, `codes[sample, feature]`, or
        of separate ones, `codes[row, sample, feature]`.
        """
        return self.head.decide(self.scores(codes))

    def scores(self, codes: ArrayLike) -> Ints:
        """The head's sums (or bits) before it decides."""
        if self.pools:
            return self._scanned(self.pools, np.asarray(codes))
        codes, state = self._checked_inputs(codes, None)
        size = 1 if len(self.feedback) else 64 * max(1, _BATCH_SIGNAL_ROWS // len(self.tops) // 64)
        scores = []
        for start in range(0, max(1, len(codes)), size):
            batch = codes[start : start + size]
            signals = self._packed(batch, state[: len(batch)])
            scores.append(signals.scores(self.head))
            if len(self.feedback):
                state = signals.values(self.feedback).T
        return np.concatenate(scores)

    def step(self, codes: ArrayLike, state: ArrayLike | None = None) -> tuple[Ints, Ints]:
        """One clock of many separate copies, a row each: their outputs and their next state."""
        require(not self.pools, "a scanning network needs a whole frame; use `evaluate`")
        signals = self.packed_signals(codes, state)
        return self.head.decide(signals.scores(self.head)), signals.values(self.feedback).T

    def checked_codes(self, codes: ArrayLike) -> Ints:
        """Rows of codes in the smallest type that holds any code. They must fit the `i` port."""
        return self._checked(codes, "codes", slice(len(self.features)))

    def stream(self, codes: ArrayLike) -> Ints:
        """Checked codes with a row for each clock. Frames go end to end, and only whole ones."""
        codes, pools = np.asarray(codes), self.pools
        if self._are_frames(codes):
            codes = codes.reshape(-1, len(self.features))
        codes = self.checked_codes(codes)
        if not pools or pools.sliding:
            return codes
        return codes[: len(codes) - len(codes) % pools.samples]

    def answer_rows(self, codes: ArrayLike) -> Ints:
        """The rows of `stream(codes)` whose answers `evaluate(codes)` gives."""
        rows, pools = self.answered(len(self.stream(codes))), self.pools
        are_apart = pools and pools.sliding and self._are_frames(codes)
        return rows[:: self.samples] if are_apart else rows

    def with_margin(self) -> Network:
        """The same classifier with a second output, `margin`: the best score less the next best."""
        if not isinstance(self.head, Vote):
            kind = "yes/no outputs" if isinstance(self.head, Bits) else "numbers"
            raise InputError(f"a margin is a winning class's lead, and this model gives {kind}")
        return replace(self, head=replace(self.head, margin=True))

    def input_words(self, codes: ArrayLike, places: Sequence[int] | None = None) -> list[int]:
        """Each row of codes as the circuit's `i` port holds it, or only those `places` of it."""
        return to_words(self.input_fields, self.checked_codes(codes), places)

    def output_words(self, outputs: Ints) -> list[int]:
        """Each row of outputs as the circuit's `o` port holds it."""
        return to_words(self.fields, outputs)

    def output_values(self, words: Sequence[int]) -> Ints:
        """The inverse of `output_words`."""
        return from_words(self.fields, words)

    def save(self, path: PathLike) -> None:
        modelfile.write(self, path)

    @classmethod
    def load(cls, path: PathLike) -> Network:
        return modelfile.read(cls, path)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Network) and modelfile.plain(self) == modelfile.plain(other)

    def _are_frames(self, codes: ArrayLike) -> bool:
        return bool(
            self.pools and are_frames(np.shape(codes), self.pools.frame, len(self.features))
        )

    def _scanned(self, pools: Pools, codes: Array) -> Ints:
        """The scores of each frame, in batches of whole frames."""
        stream, state = self._checked_inputs(self.stream(codes), None)
        stride = 1 if pools.sliding and not self._are_frames(codes) else pools.samples
        size, scores = stride * max(1, _BATCH_SAMPLES // stride), []
        for start in range(0, max(1, len(stream)), size):
            batch = slice(start, start + size - stride + pools.samples)
            found = self._packed(stream[batch], state[batch]).scores(self.head)
            scores.append(found[::stride] if pools.sliding else found)
        return np.concatenate(scores)

    def _packed(self, codes: Ints, state: Ints) -> PackedSignals:
        codes = codes.astype(np.min_scalar_type(self.tops.max()), copy=False)
        signals = PackedSignals(codes, state, self.tops)
        for layer in self.layers:
            signals.add(layer)
        return signals

    def _checked_inputs(self, codes: ArrayLike, state: ArrayLike | None) -> tuple[Ints, Ints]:
        codes = self.checked_codes(codes)
        if state is None:
            return codes, np.zeros((len(codes), len(self.feedback)), np.uint8)
        state = self._checked(state, "state", slice(len(self.features), self.starts[0]))
        require(len(state) == len(codes), f"{len(codes)} rows of codes need as many of state")
        return codes, state

    def _checked(self, given: ArrayLike, what: str, signals: slice) -> Ints:
        """Rows of values for those signals, in a type that does not depend on the one given."""
        values, tops = np.asarray(given), self.tops[signals]
        if values.shape[1:] != tops.shape or values.dtype.kind not in "biuf":
            raise InputError(
                f"{what} must be rows of {len(tops)} whole numbers, "
                f"not {values.dtype.name} of shape {values.shape}"
            )
        dtype = np.min_scalar_type(tops.max(initial=1))
        # Rows from `quantise` often pass on their largest value alone, which is quick to find.
        if values.dtype.kind not in "bu" or values.max(initial=0) > tops.min(initial=1 << 32):
            fits = (values >= 0) & (values <= tops.astype(dtype))
            if values.dtype.kind == "f":
                fits &= values == np.floor(values)
            if not fits.all():
                row, column = np.argwhere(~fits)[0]
                raise InputError(
                    f"{self.signal_names[signals][column]!r} takes whole {what} from 0 to "
                    f"{tops[column]}, not {values[row, column]}; `quantise` turns values into codes"
                )
        return values.astype(dtype, copy=False)

    def _check_size(self) -> None:
        for what, count, least, most in (
            ("features", len(self.features), 1, MAX_FEATURES),
            ("layers", len(self.layers), 0, MAX_LAYERS),
            ("signals", self.starts[-1], 1, MAX_SIGNALS),
        ):
            require(least <= count <= most, f"a network has {least} to {most} {what}, not {count}")
        require(
            sum(map(is_in_block_ram, self.layers)) <= 1,
            "only one layer can be in block RAM, because its read takes the one clock",
        )

    def _check_scanning(self) -> None:
        scanning = [layer for layer in self.layers if isinstance(layer, Window | Pools)]
        pools = self.pools
        if pools is None or scanning.index(pools) < len(scanning) - 1:
            raise InputError("a scanning network has one layer of Pools, after every Window")
        in_ram = any(map(is_in_block_ram, self.layers))
        require(
            not (len(self.feedback) or self.image or in_ram),
            "a scanning network has no feedback, no `image` and no tables in block RAM",
        )
        number = self.layers.index(pools)
        first = self.starts[number]
        require(
            all((part.wires >= first).all() for part in (*self.layers[number + 1 :], self.head)),
            f"after the pools, only signals from {first} on can be read",
        )
        lags = lags_of(len(self.features), self.layers[:number])
        early = np.flatnonzero(pools.first_places < lags[pools.wires])
        require(
            not early.size,
            f"pool {early[:1]} would see the frame before; start its span after its longest delay",
        )

    def _check_part(self, what: str, part: Layer | Head, signals: int) -> None:
        require(isinstance(part, Head) or part.outputs, f"{what} is empty; leave it out")
        self._check_wires(
            what, part.wires, signals, one_bit=isinstance(part, Lookup | Pools | Bits)
        )
        if isinstance(part, Threshold | Vote | Levels):
            bias = part.thresholds if isinstance(part, Threshold) else part.bias
            largest = part.reach(self.tops) + np.abs(bias).max(initial=0)
            require(largest < EXACT, f"{what} has sums beyond 2**53; use smaller weights")

    def _check_wires(self, what: str, wires: Ints, signals: int, one_bit: bool) -> None:
        stray = wires[(wires < 0) | (wires >= signals)]
        require(not stray.size, f"{what} can read signals 0 to {signals - 1}, not {stray[:1]}")
        wide = wires[self.tops[wires] > 1]
        require(
            not (one_bit and wide.size),
            f"{what} reads single bits, but signal {wide[:1]} is wider; put an Encoder before it",
        )


Model = Network | PathLike  # or, from Python, a fitted estimator or what `train` returned


def as_network(model: Model) -> Network:
    """The network of any model, loaded from its file if need be."""
    if isinstance(model, str | os.PathLike):
        return Network.load(model)
    network = getattr(model, "network_", getattr(model, "network", model))
    if not isinstance(network, Network):
        kind = type(model).__name__
        raise InputError(f"a model is a path, a Network or a fitted estimator; this {kind} is not")
    return network
