"""The plot for `accuracy.py`: a panel for each set that has published figures or peers."""

from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, ScalarFormatter

# Name, accuracy in percent, 6-input tables. docs/benchmarks.md gives the sources.
PUBLISHED = {
    "mnist": [
        ("DWN", 97.1, 692),
        ("DWN", 97.9, 1413),
        ("DWN", 98.3, 4082),
        ("NeuraLUT", 97.9, 5070),
    ],
    "fashion-mnist": [("DWN", 89.1, None)],
    "letter": [("BTHOWeN", 90.0, 21603)],
    "satimage": [("BTHOWeN", 88.0, 3771)],
    "vowel": [("BTHOWeN", 90.0, 1559)],
    "vehicle": [("BTHOWeN", 76.2, 1781)],
    "shuttle": [("BTHOWeN", 99.9, 593)],
}
STYLES = {
    "lutwise lut": {"marker": "o", "color": "#0072b2"},
    "lutwise sparse": {"marker": "X", "color": "#cc79a7"},
    "lutwise mlp": {"marker": "D", "color": "#56b4e9"},
    "published (Xilinx LUT6)": {"marker": "x", "color": "#555555", "linestyle": ""},
    "conifer": {"marker": "^", "color": "#009e73"},
    "da4ml": {"marker": "s", "color": "#d55e00"},
}


def plot(results, peers, path):
    compared = PUBLISHED | peers
    names = list(dict.fromkeys(r["set"] for r in results if r["set"] in compared))
    rows = -(-len(names) // 3)
    figure = Figure((10, 2.7 * rows + 0.5), layout="constrained")
    lines = {}
    for number, name in enumerate(names):
        axes = figure.add_subplot(rows, 3, number + 1, title=name, xscale="log")
        series = {label: [] for label in STYLES}
        for r in (r for r in results if r["set"] == name):
            series[f"lutwise {r['family']}"].append((r["core_cells"], 100 * r["accuracy"]))
        for point in peers.get(name, ()):
            series[point["peer"]].append((point["cells"], 100 * point["accuracy"]))
        for who, accuracy, tables in PUBLISHED.get(name, ()):
            text = {
                "fontsize": 8,
                "color": "#555555",
                "xytext": (3, -11),
                "textcoords": "offset points",
            }
            if tables:
                series["published (Xilinx LUT6)"].append((tables, accuracy))
                axes.annotate(who, (tables, accuracy), **text)
            else:
                axes.axhline(accuracy, color="#555555", linestyle=":")
                axes.annotate(who, (0, accuracy), xycoords=("axes fraction", "data"), **text)
        for label, points in series.items():
            if points:
                (lines[label],) = axes.plot(*zip(*sorted(points), strict=True), **STYLES[label])
        axes.margins(0.3, 0.2)
        low, high = axes.get_xlim()
        multiples = (
            (1, 1.5, 2, 3, 5, 7) if high < 6 * low else (1, 2, 5) if high < 30 * low else (1,)
        )
        ticks = [m * 10**e for e in range(6) for m in multiples]
        axes.set_xticks([tick for tick in ticks if low <= tick <= high])
        axes.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
        axes.spines[["top", "right"]].set_visible(False)
    figure.supxlabel("iCE40 logic cells, or 6-input tables for published figures")
    figure.supylabel("Test accuracy (%)")
    figure.legend(lines.values(), lines, loc="outside upper center", ncols=5, frameon=False)
    figure.savefig(path, dpi=100)
