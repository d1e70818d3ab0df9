"""The live view: a network whose neurons light up as a reader changes its inputs.

This describes the network to `live.js`, which draws it from the snapshots.
"""

import base64
import gzip
import json
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

import numpy as np

from lutwise.pymodel.heads import Bits, Head, Vote
from lutwise.pymodel.layers import Encoder, Layer, Lookup, Threshold, is_in_block_ram
from lutwise.pymodel.network import Network
from lutwise.pymodel.scanning import Pools, Window
from lutwise.pymodel.weights import Weighted

from .page import Html, callout, tag
from .snapshots import Snapshots, Subject
from .workings import comparison_text, score_names, span_text, tap_text

MOST_SIGNALS = 20_000
MOST_WIRES = 250_000
_MOST_ENTRIES = 256  # of a table that is drawn
_TITLES = {Encoder: "Comparisons", Lookup: "Lookup neurons", Threshold: "Threshold neurons"}
_TITLES |= {Window: "Window", Pools: "Pools"}

Node = dict[str, Any]  # a signal or a score: its kind, its name, and the signals that it reads


def script() -> str:
    """What a page that holds a `view` must run."""
    return _asset("live.js")


def view(subject: Subject) -> Html:
    """The live view or, for a network beyond the limits, a note that says so."""
    network = subject.network
    wires = sum(map(_wire_count, (*network.layers, network.head)))
    if network.starts[-1] > MOST_SIGNALS or wires > MOST_WIRES:
        return callout(
            f"The live view takes up to {MOST_SIGNALS:,} signals and {MOST_WIRES:,} wires. "
            f"This network has {network.starts[-1]:,} and {wires:,}, so it is given as tables."
        )
    snapshots = Snapshots(subject)
    rows, start = snapshots.rows()
    content = {
        "columns": list(_columns(network, subject.image)),
        "outputs": network.head.names,
        "stops": [len(stops) for stops in snapshots.stops],
        "settings": snapshots.settings(),
        "rows": rows,
        "start": start,
    }
    if network.pools and snapshots.frame is not None:
        shades = snapshots.frame / network.tops[: len(network.features)]
        content["frame"] = {"shape": network.pools.frame, "samples": shades.round(4).tolist()}
    packed = gzip.compress(json.dumps(content, separators=(",", ":")).encode(), 6, mtime=0)
    return tag(
        "div",
        tag("style", Html(_asset("live.css"))),
        Html(_asset("live.html")),
        tag("p", " ".join(_notes(subject, snapshots)), class_="note"),
        id="live",
        **{"data-content": base64.b64encode(packed).decode()},
    )


def _notes(subject: Subject, snapshots: Snapshots) -> Iterator[str]:
    network = subject.network
    yield "Yellow is 1. Blue wires add, and orange ones take away. Choose any neuron to see inside;"
    yield "in a grid, all that it depends on is outlined in green."
    if network.pools:
        yield "The page steps through one frame, which --data and --row choose. Click the frame to"
        yield "go to a sample. Choose a pool to see its span. On a chip, the pools and what follows"
        yield "them change just after the clock's edge."
        if network.samples > snapshots.most_rows:
            yield f"It holds {snapshots.most_rows:,} of the samples, evenly spread."
    elif subject.codes is not None and len(subject.codes) > snapshots.most_rows:
        yield f"The page holds {snapshots.most_rows:,} of the rows; --row chooses which."
    if not (snapshots.stops or network.pools):
        yield "There are no switches, because their combinations are too many for a page."
        if subject.codes is None:
            yield "Give --data to step through your own rows."
    elif any(np.diff(stops).max(initial=0) > 1 for stops in snapshots.stops):
        yield "Sliders stop at a few values each; moving one puts all on their nearest stops."
    if snapshots.stops and subject.image:
        yield "Click a pixel to change it."
    if len(network.feedback):
        yield "Feedback bits change only on the clock."
    if any(map(is_in_block_ram, network.layers)):
        yield "On a chip, block RAM and what follows it change just after the clock's edge."
    yield "Keys: Tab and Space work the controls, and the arrows move within a layer."


def _columns(network: Network, image: tuple[int, int] | None) -> Iterator[dict[str, Any]]:
    """The diagram from left to right. Its nodes come in the order of the signals."""
    names, head = network.signal_names, network.head
    inputs = [{"kind": "input", "name": f.name, "top": f.top} for f in network.features]
    yield {"title": "Inputs", "nodes": inputs, "image": image}
    states = [
        {"kind": "state", "name": names[len(inputs) + k], "source": names[wire]}
        for k, wire in enumerate(network.feedback)
    ]
    if states:
        yield {"title": "Feedback", "nodes": states}
    for layer, start in zip(network.layers, network.starts, strict=False):
        nodes = [
            node | {"name": names[k]} for k, node in enumerate(_neurons(network, layer), start)
        ]
        yield {"title": _TITLES[type(layer)], "nodes": nodes, "width": len(nodes) // layer.neurons}
    nodes = [
        node | {"name": name} for node, name in zip(_scores(head), score_names(head), strict=True)
    ]
    yield {"title": "Votes" if isinstance(head, Vote) else "Outputs", "nodes": nodes}


def _neurons(network: Network, layer: Layer) -> Iterator[Node]:
    match layer:
        case Encoder():
            for wire, cut in zip(layer.wires.tolist(), layer.cuts.tolist(), strict=True):
                rule = comparison_text(network, wire, cut)
                yield {"kind": "comparison", "reads": [wire], "rule": rule}
        case Threshold():
            for terms, threshold in zip(_terms(layer), layer.thresholds.tolist(), strict=True):
                yield {"kind": "threshold", **terms, "threshold": threshold}
        case Window():
            for wire, delay in zip(layer.wires.tolist(), layer.delays.tolist(), strict=True):
                rule, top = tap_text(network, wire, delay), int(network.tops[wire])
                yield {"kind": "tap", "reads": [wire], "rule": rule, "top": top}
        case Pools():
            for wire, span, top in zip(
                layer.wires.tolist(), layer.spans, layer.tops.tolist(), strict=True
            ):
                where = {"rule": span_text(span), "span": span.tolist()}
                yield {"kind": "pool", "reads": [wire], "top": top, **where}
        case Lookup():
            hashed = layer.hashes is not None
            for wires, table in zip(layer.wires.tolist(), layer.tables, strict=True):
                for bits in table.T:
                    entries = bits.astype(int).tolist() if len(bits) <= _MOST_ENTRIES else []
                    yield {"kind": "lookup", "reads": wires, "hashed": hashed, "table": entries}


def _scores(head: Head) -> Iterator[Node]:
    if isinstance(head, Bits):
        yield from ({"kind": "bit", "reads": [wire]} for wire in head.wires.tolist())
        return
    for k, (terms, bias) in enumerate(zip(_terms(head), head.bias.tolist(), strict=True)):
        kind = "vote" if isinstance(head, Vote) else "level"
        yield {"kind": kind, **terms, "bias": bias, "output": k}


def _terms(part: Weighted) -> Iterator[Node]:
    for weights in part.weights:
        used = weights != 0
        yield {
            "reads": part.wires[used].tolist(),
            "weights": weights[used].tolist(),
            "drops": part.drops[used].tolist(),
        }


def _wire_count(part: Layer | Head) -> int:
    if isinstance(part, Weighted):
        return int(np.count_nonzero(part.weights))
    return part.wires.size * (int(part.tables.shape[2]) if isinstance(part, Lookup) else 1)


def _asset(name: str) -> str:
    return files("lutwise.reports").joinpath(name).read_text("utf-8")
