"""A network's parts in words and tables, with the figures that they give for one row."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lutwise.pymodel.arrays import Array, Ints
from lutwise.pymodel.features import Feature
from lutwise.pymodel.heads import Bits, Head, Levels, Vote
from lutwise.pymodel.layers import Encoder, Layer, Lookup, Threshold
from lutwise.pymodel.network import Network
from lutwise.pymodel.scanning import Pools, Window
from lutwise.pymodel.signals import Signals
from lutwise.pymodel.weights import Weighted

_MATRIX_WIDTH = 72  # in characters; wider weights become formulas
_MOST_ITEMS = 8  # in one cell
_MOST_ENTRIES = 32  # of a table that is spelt out


@dataclass(frozen=True)
class Sheet:
    """A table with a title. `lines[k][j]` goes under `header[j]`."""

    title: str
    header: Sequence[str]
    lines: Sequence[Sequence[object]]


def value_texts(feature: Feature, codes: ArrayLike) -> list[str]:
    """Codes as the user would write them."""
    distinct, places = np.unique(codes, return_inverse=True)
    texts = []
    for code, value in zip(distinct.tolist(), feature.value(distinct).tolist(), strict=True):
        if code < len(feature.categories):
            texts.append(feature.categories[code])
        else:
            digits = 12 if feature.is_counted else 4
            texts.append("missing" if math.isnan(value) else f"{value:.{digits}g}")
    return [texts[place] for place in places.tolist()]


def comparison_text(network: Network, wire: int, cut: int, full: bool = False) -> str:
    """What `signal[wire] > cut` asks, in the user's units."""
    name, source = network.signal_names[wire], _source(network, wire)
    feature = network.features[source] if source < len(network.features) else Feature(name)
    if feature.nullable and cut == feature.highest:
        return f"{name} is missing"
    or_missing = " or missing" if feature.nullable and cut < feature.top else ""
    if feature.categories:
        return f"{name} is one of {_some(feature.categories[cut + 1 :], full, ', ')}{or_missing}"
    # A value is rounded to its code, so the boundary lies halfway to the next one.
    boundary = min(cut, feature.highest) + (0 if feature.is_counted else 0.5)
    return f"{name} > {feature.value(boundary):.6g}{or_missing}"


def _source(network: Network, wire: int) -> int:
    """The signal that a tap delays, and whose units it has. Any other signal is its own source."""
    for layer, start in reversed([*zip(network.layers, network.starts, strict=False)]):
        if isinstance(layer, Window) and start <= wire < start + layer.outputs:
            wire = int(layer.wires[wire - start])
    return wire


def tap_text(network: Network, wire: int, delay: int) -> str:
    """What a window's tap holds."""
    ago = f"{delay:,} sample{'s' * int(delay != 1)} ago" if delay else "now"
    return f"{network.signal_names[wire]} {ago}"


def span_text(span: Ints) -> str:
    """Where a pool counts. Places are numbered from 0."""
    axes = ("rows", "columns") if len(span) == 2 else ("samples",)
    ends = zip(axes, span.tolist(), strict=True)
    return ", ".join(f"{axis} {start} to {stop - 1}" for axis, (start, stop) in ends)


def score_names(head: Head) -> list[str]:
    """A vote's classes, or any other head's outputs."""
    if isinstance(head, Vote):
        return [c if isinstance(c, str) else f"{head.names[0]} = {c}" for c in head.classes]
    return list(head.names)


def target_texts(head: Head, targets: Array) -> list[list[str]]:
    """`[row][output]`, for answers in the form of a dataset's targets."""
    if isinstance(head, Vote):
        return [[str(head.classes[k]) if k >= 0 else "(unknown)"] for k in targets[:, 0]]
    return [[f"{value:.6g}" for value in row] for row in targets.tolist()]


def answer_texts(head: Head, outputs: Ints) -> list[list[str]]:
    """`[row][output]`, for the outputs of a circuit."""
    is_scaled = isinstance(head, Levels)
    return target_texts(head, head.decode(outputs).reshape(outputs.shape) if is_scaled else outputs)


def steps(network: Network, signals: Signals) -> dict[str, Any]:
    """Every figure on the way from one row to its answer."""
    values = signals[:, 0]
    layers = []
    for layer, start in zip(network.layers, network.starts, strict=False):
        layers.append({"outputs": values[start : start + layer.outputs]})
        if isinstance(layer, Lookup):
            layers[-1]["addresses"] = layer.addresses(signals)[:, 0]
        if isinstance(layer, Threshold):
            layers[-1]["sums"] = layer.sums(signals)[:, 0]
    scores = network.head.scores(signals)
    return {
        "codes": values[: len(network.features)],
        "state": values[len(network.features) : network.starts[0]],
        "layers": layers,
        "scores": scores[0],
        "answer": network.head.decode(network.head.decide(scores))[0],
    }


class Workings:
    """A network's tables. `row` is from `steps`. Unless `full`, long cells are cut short."""

    def __init__(self, network: Network, row: dict[str, Any] | None, full: bool) -> None:
        self._network, self._row, self._full = network, row, full
        self._names = network.signal_names

    def sheets(self) -> Iterator[Sheet]:
        network, row = self._network, self._row or {}
        features, names = network.features, self._names
        values = [
            value_texts(f, [c])[0] for f, c in zip(features, row.get("codes", ()), strict=False)
        ]
        yield _sheet(
            "Inputs. Sums read the code, counted up from the low end; x>>3 drops its 3 low bits",
            input=names[: len(features)],
            bits=[feature.bits for feature in features],
            range=[self._range(feature) for feature in features],
            value=values or None,
            code=row.get("codes"),
        )
        if len(network.feedback):
            yield _sheet(
                "Feedback. Each bit starts at 0",
                state=names[len(features) : network.starts[0]],
                **{"last clock's": [names[wire] for wire in network.feedback]},
                value=row.get("state"),
            )
        for k, (layer, start) in enumerate(zip(network.layers, network.starts, strict=False)):
            figures = row["layers"][k] if row else {}
            yield self._layer(layer, names[start : start + layer.outputs], figures)
        yield self._head(row.get("scores"))

    def _layer(self, layer: Layer, own: list[str], figures: dict[str, Array]) -> Sheet:
        outputs = figures.get("outputs")
        if isinstance(layer, Encoder):
            pairs = zip(layer.wires, layer.cuts, strict=True)
            asked = [comparison_text(self._network, wire, cut, self._full) for wire, cut in pairs]
            return _sheet("Comparisons", name=own, question=asked, answer=outputs)
        if isinstance(layer, Threshold):
            title = "Threshold neurons. Each fires when its sum is above its threshold"
            rest = {"threshold": layer.thresholds, "sum": figures.get("sums"), "fires": outputs}
            return self._weights(title, "neuron", own, layer, rest)
        if isinstance(layer, Window):
            taps = map(partial(tap_text, self._network), layer.wires, layer.delays, strict=True)
            return _sheet(
                "Window. Its taps hold earlier signals", tap=own, holds=[*taps], value=outputs
            )
        if isinstance(layer, Pools):
            frame = " by ".join(map(str, layer.frame))
            which = "the latest" if layer.sliding else "a frame of"
            return _sheet(
                f"Pools. Each counts its signal's 1s in a span of {which} {frame} samples",
                pool=own,
                signal=[self._names[wire] for wire in layer.wires],
                span=[*map(span_text, layer.spans)],
                **{"up to": layer.tops},
                count=outputs,
            )
        width = layer.tables.shape[2]
        address = (
            "Wires are hashed" if layer.hashes is not None else "The first wire is the low bit"
        )
        kind = "Lookup neurons" + " in block RAM" * layer.block_ram
        return _sheet(
            f"{kind}. {address}; entries run from address 0",
            neuron=own,
            wires=[
                _some([self._names[w] for w in each], self._full)
                for each in layer.wires.repeat(width, 0)
            ],
            table=[self._table(bits) for table in layer.tables for bits in table.T],
            address=figures["addresses"].repeat(width) if figures else None,
            output=outputs,
        )

    def _head(self, scores: Ints | None) -> Sheet:
        head = self._network.head
        match head:
            case Bits():
                sources = [self._names[wire] for wire in head.wires]
                return _sheet("Outputs", output=head.names, signal=sources, value=scores)
            case Vote():
                won = (
                    None
                    if scores is None
                    else np.where(np.arange(len(scores)) == scores.argmax(), "wins", "")
                )
                title = f"Vote for {head.names[0]}. The highest score wins, and the first if tied"
                rest: dict[str, Any] = {"bias": head.bias, "score": scores, "": won}
                return self._weights(title, "class", head.classes, head, rest)
            case Levels():
                steps, offsets = ([f"{v:.6g}" for v in each] for each in (head.steps, head.offsets))
                rest = {"bias": head.bias, "step": steps, "offset": offsets, "score": scores}
                title = "Levels. The answer is the score times the step, plus the offset"
                return self._weights(title, "output", head.names, head, rest)

    def _weights(
        self, title: str, kind: str, own: Sequence[object], part: Weighted, rest: dict[str, Any]
    ) -> Sheet:
        terms = [
            f"({self._names[wire]}>>{drop})" if drop else self._names[wire]
            for wire, drop in zip(part.wires, part.drops, strict=True)
        ]
        if sum(max(len(term), 2) + 2 for term in terms) <= _MATRIX_WIDTH:
            middle = list(zip(terms, part.weights.T, strict=True))
        else:
            middle = [("weights", [self._formula(terms, weights) for weights in part.weights])]
        return _sheet(title, (kind, own), *middle, *rest.items())

    def _formula(self, terms: list[str], weights: Ints) -> str:
        parts = [
            f"{'-+'[weight > 0]}{f'{abs(weight)}*' * (abs(weight) > 1)}{terms[k]}"
            for k, weight in enumerate(weights.tolist())
            if weight
        ]
        return _some(parts, self._full) or "none"

    def _range(self, feature: Feature) -> str:
        ends = value_texts(feature, [0, feature.highest])
        return (
            _some(feature.categories, self._full, ", ") if feature.categories else " to ".join(ends)
        )

    def _table(self, bits: Array) -> str:
        if len(bits) > _MOST_ENTRIES and not self._full:
            return f"{bits.sum():,} of {len(bits):,} set"
        return (bits.astype(np.uint8) + ord("0")).tobytes().decode()


def _some(items: Sequence[str], full: bool, between: str = " ") -> str:
    if full or len(items) <= _MOST_ITEMS + 1:
        return between.join(items)
    return f"{between.join(items[:_MOST_ITEMS])} and {len(items) - _MOST_ITEMS:,} more"


def _sheet(title: str, *first: tuple[str, Any], **named: Any) -> Sheet:
    """From columns and their headings. A column that is None is left out."""
    header, cells = zip(
        *(each for each in (*first, *named.items()) if each[1] is not None), strict=True
    )
    return Sheet(title, header, list(zip(*cells, strict=True)))
