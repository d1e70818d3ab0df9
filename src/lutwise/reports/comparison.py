"""A comparison of families, as a table with a recommendation, and as a page."""

import textwrap
from collections.abc import Sequence
from itertools import compress, groupby
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, PercentFormatter

from lutwise.pymodel.metrics.results import Contrast, Entry, Results
from lutwise.pymodel.metrics.rows import answers
from lutwise.pymodel.trainers.families import FAMILIES

from .page import COLOURS, Html, callout, canvas, page, plot, section, table, tag
from .text import columns

_MARKERS = "oXsv^DP"
_MOST_CLASSES_DRAWN = 40
_MOST_CLASSES_NUMBERED = 12
_SHARED = {"sparse": "the same search", "mlp": "threshold neurons", "wisard": "lookup neurons"}


def recommendation(results: Results) -> str:
    best, close, smaller = results.winner, results.contenders, results.smaller

    def figures(entry: Entry) -> str:
        return f"{_score(results, entry.accuracy)} in {entry.core_cells:,} cells"

    said = [f"Use {_options(best)}: {figures(best)}."]
    if not results.beats_baseline:
        guess = f"{_baseline_name(results)} ({_score(results, results.baseline_score)})"
        said = [
            f"No family is clearly better than always answering {guess}: "
            "collect more rows, or more telling features.",
            f"The best is {_options(best)}: {figures(best)}.",
        ]
    if close:
        names = ", ".join(f"{entry.family} at {entry.budget:,} cells" for entry in close)
        said.append(f"Its lead is within noise over {names}.")
    elif len(results.entries) > 1:
        said.append("Its lead over every other is more than noise.")
    if smaller:
        said.append(f"If cells are short, use {_options(smaller)}: {figures(smaller)}.")
    return " ".join(said)


def worth(results: Results) -> list[str]:
    """A sentence for each budget, on what the kind of neuron and the trainer are worth."""

    def clause(contrast: Contrast) -> str:
        pair = contrast.family, contrast.other
        ahead, behind = pair if contrast.lead >= 0 else pair[::-1]
        gap = _score(results, abs(contrast.lead)).replace("%", " points")
        gap += " in R²" * (results.test.task == "levels")
        outcome = f"{ahead} over {behind}" if contrast.lead else " and ".join(pair) + " tie"
        noise = ", within noise" * (contrast.within_noise and contrast.lead != 0)
        what = "kind of neuron" if contrast.differs == "neuron" else "trainer"
        return f"with {_SHARED[contrast.other]}, the {what} is worth {gap} ({outcome}{noise})"

    return [
        f"At {budget:,} cells: {'; '.join(map(clause, contrasts))}."
        for budget, contrasts in groupby(results.contrasts, lambda contrast: contrast.budget)
    ]


def text(results: Results, refusals: Sequence[str]) -> str:
    header, *rows = _rows(results)
    notes = [_references(results), *refusals, *worth(results), recommendation(results)]
    wrapped = (textwrap.fill(note, 100, break_on_hyphens=False) for note in notes)
    return "\n\n".join([columns(header, rows), *wrapped])


def html(results: Results, title: str, method: str, refusals: Sequence[str]) -> str:
    header, *rows = _rows(results)
    leaders = {entry.family: entry for entry in reversed(_ranked(results))}
    each = [leaders[family] for family in FAMILIES if family in leaders]
    return page(
        title,
        callout(recommendation(results)),
        *([section("Neuron or trainer", *worth(results))] if results.contrasts else []),
        section(f"{_metric(results)} against cells", _against_cells(results)),
        section("Figures", table(header, rows, marked=[0]), _references(results), *refusals),
        section("Under damage", _damage(results, each)),
        section("Where each goes wrong", _mistakes(results, each)),
        section(
            "Method",
            method,
            "A lead is within noise if it is under two standard errors, by a paired test over the "
            f"rows{' and the seeds' * _has_seeds(results)}. Training time is processor seconds."
            + " Latency is one clock at Fmax, from the last input." * _has_fmax(results)
            + " The floating-point models are scikit-learn's, and have no circuit."
            * bool(results.references)
            + " They take a whole frame as one row."
            * bool(results.references and results.test.frame),
        ),
    )


def _ranked(results: Results) -> list[Entry]:
    return sorted(results.entries, key=lambda entry: (-entry.accuracy, entry.core_cells))


def _rows(results: Results) -> list[list[str]]:
    close = results.contenders
    header = ["Family", "Budget", _metric(results), "Over seeds", "Cells", "Fmax MHz"]
    rows = [[*header, "Latency ns", "Training s", ""]]
    for entry in _ranked(results):
        ends = (_score(results, end(entry.accuracies)) for end in (min, max))
        speeds = (f"{value:.1f}" if value else "-" for value in (entry.fmax_mhz, entry.latency_ns))
        rank = "winner" if entry is results.winner else "within noise" * (entry in close)
        scores = _score(results, entry.accuracy), " to ".join(ends).replace("% ", " ")
        cost = f"{entry.core_cells:,}", *speeds, f"{entry.training_s:.1f}"
        rows.append([entry.family, f"{entry.budget:,}", *scores, *cost, rank])
    measured = {"Over seeds": _has_seeds(results)}
    measured |= dict.fromkeys(["Fmax MHz", "Latency ns"], _has_fmax(results))
    return [[*compress(row, (measured.get(name, True) for name in rows[0]))] for row in rows]


def _has_seeds(results: Results) -> bool:
    return len(results.winner.accuracies) > 1


def _has_fmax(results: Results) -> bool:
    return any(entry.fmax_mhz for entry in results.entries)


def _references(results: Results) -> str:
    floats = (f"a {name} {_score(results, s)}" for name, s in results.references.items())
    baseline = _score(results, results.baseline_score)
    return (
        f"Baseline: {_baseline_name(results)} scores {baseline}"
        f" on these {len(results.test):,} rows."
        + f" For reference: {', '.join(floats)}."
        * bool(results.references)
    )


def _against_cells(results: Results) -> Html:
    with canvas(9, 4.6) as figure:
        axes = figure.subplots()
        for family in dict.fromkeys(entry.family for entry in results.entries):
            own = [entry for entry in results.entries if entry.family == family]
            own.sort(key=lambda entry: entry.core_cells)
            ends = np.array([(min(e.accuracies), e.accuracy, max(e.accuracies)) for e in own]).T
            cells, bars = [entry.core_cells for entry in own], np.diff(ends, axis=0).clip(0)
            axes.errorbar(cells, ends[1], bars, capsize=3, label=family, **_look(family))
        lines = {**results.references, _baseline_name(results): results.baseline_score}
        for (name, score), style in zip(lines.items(), ("--", "-.", ":"), strict=False):
            label = f"{name}, {_score(results, score)}"
            axes.axhline(score, color="grey", linestyle=style, linewidth=1, label=label)
        # A baseline far below would squash the rest, so it may be left to the legend.
        scores = [score for entry in results.entries for score in entry.accuracies]
        low, high = min([*scores, *results.references.values()]), max(*scores, *lines.values())
        if is_off_plot := results.baseline_score < low - (high - low) - 0.1:
            margin = 0.005 + (high - low) / 15
            axes.set_ylim(low - margin, high + margin)
        axes.set(xscale="log", xlabel="Logic cells, as packed")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5, 7)))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda cells, _: f"{cells:,.0f}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
        _score_axis(results, axes)
        figure.legend(loc="outside right upper")
        caption = "Each point is one seed."
        if _has_seeds(results):
            caption = "Points are the median seed; bars run from the worst seed to the best."
        return plot(figure, caption + " The baseline lies below the plot." * bool(is_off_plot))


def _damage(results: Results, entries: list[Entry]) -> Html:
    with canvas(9, 3.8) as figure:
        noise, flips = figure.subplots(1, 2, sharey=True)
        for entry in entries:
            for axes, curve in ((noise, entry.noisy), (flips, entry.flipped)):
                levels = [f"{100 * level:g}%" for level in curve]
                name = f"{entry.family}, {entry.core_cells:,} cells" if axes is noise else None
                axes.plot(levels, list(curve.values()), label=name, **_look(entry.family))
        noise.set(title="Input noise", xlabel="Share of each feature's standard deviation")
        flips.set(title="Flipped stored bits", xlabel="Share of bits flipped")
        _score_axis(results, noise)
        noise.set_ylim(bottom=max(noise.get_ylim()[0], -0.05))
        figure.legend(loc="outside right upper")
        return plot(
            figure,
            f"Each family's best entry, averaged over {'seeds and ' * _has_seeds(results)}draws of "
            "the damage. The stored bits are table "
            "entries, cuts, thresholds and weights that are not zero; wiring is never damaged.",
        )


def _mistakes(results: Results, entries: list[Entry]) -> Html:
    test = results.test
    if test.task == "bits":
        rows = [
            [name, *(_confused_bit(answers(e.network, test)[:, k], truth) for e in entries)]
            for k, (name, truth) in enumerate(zip(test.names, test.targets.T, strict=True))
        ]
        note = tag("p", "Confusion for each output: rows wrongly 1, and rows wrongly 0.")
        return tag("div", note, table(["Output", *(entry.family for entry in entries)], rows))
    most = 3 if len(test.classes) <= _MOST_CLASSES_NUMBERED else 2
    across, down, side = min(len(entries), most), -(-len(entries) // most), 9 / most
    with canvas(side * across, 1.1 * side * down) as figure:
        for place, entry in enumerate(entries, 1):
            axes = figure.add_subplot(down, across, place)
            axes.set_title(f"{entry.family}, {entry.core_cells:,} cells")
            given = answers(entry.network, test)
            if test.task == "vote":
                _confusion(axes, test.targets[:, 0], given[:, 0], [str(c) for c in test.classes])
            else:
                axes.plot(test.targets, given, ".", markersize=2, rasterized=True)
                axes.axline((test.targets.mean(),) * 2, slope=1, color="grey", linewidth=1)
                axes.set(xlabel="True", ylabel="Answer")
        caption = "Confusion matrices, shaded by share of the true class" * (test.task == "vote")
        return plot(
            figure, f"{caption or 'Answers against the truth'}, for each family's best entry."
        )


def _confused_bit(given: np.ndarray, truth: np.ndarray) -> str:
    return f"{(given > truth).sum():,} / {(given < truth).sum():,}"


def _confusion(axes: Axes, truth: np.ndarray, given: np.ndarray, names: list[str]) -> None:
    counts = np.zeros((len(names) + 1, len(names)), int)
    np.add.at(counts, (truth, given), 1)  # a label unknown in training is -1, the last row
    trues = [*names, "(unknown)"][: len(names) + bool(counts[-1].any())]
    counts = counts[: len(trues)]
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none")
    axes.set(xlabel="Answer", ylabel="True")
    if len(names) <= _MOST_CLASSES_DRAWN:
        short = [name if len(name) <= 12 else f"{name[:11]}…" for name in trues]
        tilt: dict[str, Any] = {"rotation": 45, "ha": "right"} if max(map(len, names)) > 2 else {}
        axes.set_xticks(range(len(names)), short[: len(names)], fontsize=8, **tilt)
        axes.set_yticks(range(len(trues)), short, fontsize=8)
    for row, column in np.argwhere(counts) if len(names) <= _MOST_CLASSES_NUMBERED else ():
        ink = "white" if shares[row, column] > 0.6 else "black"
        axes.text(column, row, counts[row, column], ha="center", va="center", size=7, color=ink)


def _look(family: str) -> dict[str, Any]:
    place = list(FAMILIES).index(family)
    return {"color": COLOURS[place], "marker": _MARKERS[place]}


def _score_axis(results: Results, axes: Axes) -> None:
    axes.set_ylabel(_metric(results))
    if results.test.task != "levels":
        axes.yaxis.set_major_formatter(PercentFormatter(1))


def _options(entry: Entry) -> str:
    return f"--family {entry.family} --cells {entry.budget}"


def _metric(results: Results) -> str:
    return "R²" if results.test.task == "levels" else "Accuracy"


def _score(results: Results, value: float) -> str:
    if results.test.task == "levels":
        return f"{value:.3f}"
    return f"{value:.2%}" if len(results.test) >= 1000 else f"{value:.1%}"


def _baseline_name(results: Results) -> str:
    return "the mean" if results.test.task == "levels" else "the majority class"
