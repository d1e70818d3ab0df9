"""`show`: what a network learned, and why it gave an answer."""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lutwise.display import displayed, framed
from lutwise.errors import InputError, require
from lutwise.files import PathLike, write_files
from lutwise.pymodel import modelfile
from lutwise.pymodel.arrays import Ints
from lutwise.pymodel.coding import encode
from lutwise.pymodel.data import Columns, Data, Dialect
from lutwise.pymodel.data.sources import is_arrays, read_arrays
from lutwise.pymodel.features import Feature
from lutwise.pymodel.names import choose
from lutwise.pymodel.network import Model, Network, as_network
from lutwise.pymodel.reading import read_codes, read_test
from lutwise.pymodel.signals import Signals
from lutwise.reports.snapshots import Subject, states_before
from lutwise.reports.text import columns
from lutwise.reports.workings import Sheet, Workings, answer_texts, score_names, steps

_MOST_LINES = 30
_PICTURES = (".png", ".svg", ".pdf")


Plot = tuple[str, tuple[float, float], Callable[[Any], str]]  # title, inches, and what draws it


@displayed("network", "answer")
@dataclass(frozen=True, eq=False)
class Showing:
    """A network, explained. Print it for text, `save` it, or end a notebook's cell with it.

    `signals` are those of the row explained, if any. `pair` numbers the two features of the
    decision regions. Unless `full`, the tables of a large network are cut short.
    """

    subject: Subject
    signals: Signals | None
    pair: list[int]
    full: bool

    @property
    def network(self) -> Network:
        return self.subject.network

    @property
    def answer(self) -> str | None:
        """The answer to the row, in words."""
        if self.signals is None:
            return None
        head = self.network.head
        (texts,) = answer_texts(head, head.decide(head.scores(self.signals)))
        return ", ".join(f"{name} = {text}" for name, text in zip(head.names, texts, strict=True))

    @property
    def row(self) -> dict[str, Any] | None:
        """The codes, each layer's sums or addresses and outputs, the scores and the answer."""
        return None if self.signals is None else steps(self.network, self.signals)

    def facts(self) -> dict[str, Any]:
        """The network as its file holds it, and the row, for JSON."""
        return {**modelfile.plain(self.network), "row": self.row}

    def __str__(self) -> str:
        tables = [f"{s.title}\n{columns(s.header, s.lines)}" for s in self._sheets()]
        return "\n\n".join([*tables, *[f"Answer: {self.answer}"] * bool(self.answer)])

    def save(self, path: PathLike) -> None:
        """Write the live page (.html), or the page's first plot (.png, .svg, .pdf)."""
        from lutwise.reports import page  # matplotlib is slow to load, and text does without it

        path = Path(path)
        suffix = path.suffix.lower()
        require(
            suffix in (".html", *_PICTURES), f"{path} must end in .html, {', '.join(_PICTURES)}"
        )
        if suffix == ".html":
            return write_files({path: self._page()})
        plots = [*self._plots(), *self._diagram()]
        require(plots, "this network is too large for a diagram; choose two features to --plot")
        _, size, draw = plots[0]
        with page.canvas(*size) as figure:
            draw(figure)
            figure.savefig(drawing := io.BytesIO(), format=suffix[1:], dpi=150)
        write_files({path: drawing.getvalue()})

    def _repr_html_(self) -> str:
        return framed(self._page())

    def _page(self) -> str:
        from lutwise.reports import live, page

        def drawn(title: str, size: tuple[float, float], draw: Callable[[Any], str]) -> page.Html:
            with page.canvas(*size) as figure:
                return page.section(title, page.plot(figure, draw(figure)))

        parts = [live.view(self.subject)]
        parts += [page.tag("noscript", drawn(*plot)) for plot in self._diagram()]
        parts += [drawn(*plot) for plot in self._plots()]
        if self.answer:
            row = self.subject.row
            which = "the values given" if row is None else f"row {row + 1:,}"
            parts.append(page.callout(f"The tables follow {which}. Answer: {self.answer}"))
        for sheet in self._sheets():
            title, _, note = sheet.title.partition(". ")
            table = page.table(sheet.header, sheet.lines, words=True)
            parts.append(page.section(title, *[f"{note}."] * bool(note), table))
        names = self.network.head.names
        title = f"A network for {', '.join(names[:4])}{' and more' * (len(names) > 4)}"
        return page.page(title, *parts, script=live.script())

    def _sheets(self) -> list[Sheet]:
        *sheets, head = Workings(self.network, self.row, self.full).sheets()
        for k, sheet in enumerate(sheets):
            if (more := len(sheet.lines) - _MOST_LINES) > 1 and not self.full:
                title = f"{sheet.title} (the first {_MOST_LINES}; --all gives {more:,} more)"
                sheets[k] = replace(sheet, title=title, lines=sheet.lines[:_MOST_LINES])
        return [*sheets, head]

    def _values(self) -> Ints | None:
        """Every signal's value for the row."""
        return None if self.signals is None else self.signals[:, 0]

    def _diagram(self) -> Iterator[Plot]:
        from lutwise.reports.plots import diagram, diagram_size

        if size := diagram_size(self.network):
            yield "Diagram", size, partial(diagram, self.network, self._values())

    def _plots(self) -> Iterator[Plot]:
        from lutwise.reports.images import gallery, panels_size, receptive_fields
        from lutwise.reports.plots import regions

        network, codes, targets = self.network, self.subject.codes, self.subject.targets
        if self.pair:
            if (rest := self._values()) is None:
                rest = network.tops // 2 if codes is None else np.median(codes, axis=0)
            rest = rest[: len(network.features)].astype(np.int64)
            draw = partial(regions, network, self.pair, rest, codes, targets)
            yield "Decision regions", (7.5, 5), draw
        frame = network.pools.frame if network.pools else ()
        if image := (frame[0], frame[1]) if len(frame) == 2 else self.subject.image:
            size = panels_size(1 + len(score_names(network.head)))
            yield "Where the neurons look", size, partial(receptive_fields, network, image)
            if codes is not None:
                draw = partial(gallery, network, image, codes, targets)
                yield "Rows as pictures", panels_size(len(codes)), draw


def show(
    model: Model,
    data: Data | None = None,
    *,
    row: int | None = None,
    values: Sequence[float | str] | None = None,
    plot: Columns = None,
    full: bool = False,
    skip_bad_rows: bool = False,
    **dialect: Unpack[Dialect],
) -> Showing:
    """A network's weights or tables, explained for one row if asked.

    That is the `row` of `data`, counted from 1, or `values` in the order of the features. `plot`
    names the two features of the decision regions, which `data` adds points to. A scanning
    network's row is a frame, and the tables are as its last sample leaves them.
    """
    network = as_network(model)
    require(row is None or values is None, "give either --row or --input, not both")
    require(row is None or data is not None, "--row needs the table that it is in: give --data")
    names = [feature.name for feature in network.features]
    require(
        not network.pools or (values is None and plot is None),
        "a scanning network answers a whole frame, so use --data and --row, not --input or --plot",
    )
    if plot is None:
        pair = [0, 1] if len(names) == 2 and not network.pools else []
    else:
        pair = choose(plot, names, "the network")
        require(len(pair) == 2, f"--plot takes two features, not {len(pair)}")
    codes = targets = signals = given = None
    if data is not None:
        try:
            dataset = read_test(network, data, skip_bad_rows, **dialect)
            codes, targets = dataset.codes, dataset.targets
        except InputError:  # labels only colour the points; any other fault is raised again here
            codes = read_codes(network, data, skip_bad_rows, **dialect)
    if network.pools and codes is not None:
        codes = _frames(network, codes)
    if values is not None:
        given = _codes(network, values)
        signals = network.signals(given)
    if row is not None and codes is not None:
        require(1 <= row <= len(codes), f"--row must be from 1 to {len(codes):,}, not {row}")
        if network.pools:
            signals = network.signals(codes[row - 1])[:, -1:]
        else:
            state = states_before(network, codes[:row])[-1:]
            signals = network.signals(codes[row - 1 : row], state)
    index = None if row is None else row - 1
    image = None if network.pools else network.image or _image(data)
    subject = Subject(network, codes, targets, index, given, image)
    return Showing(subject, signals, pair, full)


def _frames(network: Network, codes: Ints) -> Ints:
    """`[row, sample, feature]`: the frame behind each answer, as a view of one stream."""
    stream, samples = network.stream(codes), network.samples
    ends = network.answer_rows(codes)
    require(len(ends), f"the model needs {samples:,} samples for an answer, and the data has fewer")
    stride = int(ends[1] - ends[0]) if len(ends) > 1 else samples
    return sliding_window_view(stream, samples, axis=0)[::stride].swapaxes(1, 2)


def _image(data: Data | None) -> tuple[int, int] | None:
    """The height and width of rows that are pictures, for a network that does not record them."""
    if data is None or not is_arrays(data):
        return None
    x, _ = read_arrays(data, "test", labelled=False)
    return (x.shape[1], x.shape[2]) if x.ndim == 3 else None


def _codes(network: Network, values: Sequence[float | str]) -> Ints:
    count = len(network.features)
    require(len(values) == count, f"the network takes {count} values, not {len(values)}")
    return np.hstack(list(map(_code, network.features, values, strict=True)))


def _code(feature: Feature, value: float | str) -> Ints:
    """A value, read as a table's cell would be."""
    try:
        return encode([feature], {feature.name: [value]})
    except InputError:
        wanted = f"one of {', '.join(feature.categories)}" if feature.categories else "a number"
        raise InputError(f"{feature.name} must be {wanted}, not {value!r}") from None
