"""`compare`: which family suits some data, and what it costs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from lutwise.boards.catalog import Board, find_board
from lutwise.boards.fitting import core_budget
from lutwise.display import displayed, framed
from lutwise.errors import require
from lutwise.files import PathLike, write_files
from lutwise.progress import log
from lutwise.pymodel import modelfile
from lutwise.pymodel.data import Columns, Data, Dialect
from lutwise.pymodel.data.dataset import Dataset
from lutwise.pymodel.data.sources import paths_of
from lutwise.pymodel.metrics.results import Entry, Results
from lutwise.pymodel.names import counted
from lutwise.pymodel.reading import Framing, read_dataset, read_test
from lutwise.pymodel.reading.framing import Size
from lutwise.pymodel.trainers.families import FAMILIES, find_family
from lutwise.reports import comparison as report
from lutwise.reports.summary import extent, summary

from .budget import check_budget
from .sweep import sweep

BUDGETS = (200, 800)
SCANNING_BUDGETS = (500, 2000)  # these pay for a window and pools too
_FEWEST_ROWS = 10
_MOST_RUNS = 1000


@displayed("title", "winner")
@dataclass(frozen=True, eq=False)
class Comparison:
    """What `compare` found. Print it for a table, or `save` it for a report and the best model.

    `results` has an entry for each family and budget, and `method` says how they were measured.
    `refusals` say why an entry, or a figure, is missing.
    """

    results: Results
    title: str
    method: str
    refusals: list[str]

    @property
    def winner(self) -> Entry:
        return self.results.winner

    def __str__(self) -> str:
        return report.text(self.results, self.refusals)

    def _repr_html_(self) -> str:
        return framed(self._page())

    def _page(self) -> str:
        return report.html(self.results, self.title, self.method, self.refusals)

    def save(self, folder: PathLike) -> list[Path]:
        """Write `report.html`, the winner as `model.lutwise`, and any close `smaller.lutwise`."""
        models = {"model.lutwise": self.winner, "smaller.lutwise": self.results.smaller}
        files: dict[Path, str | bytes] = {Path(folder, "report.html"): self._page()}
        files |= {Path(folder, n): modelfile.text(e.network) for n, e in models.items() if e}
        write_files(files)
        if not self.results.smaller:
            Path(folder, "smaller.lutwise").unlink(missing_ok=True)
        return list(files)

    def facts(self) -> dict[str, Any]:
        """The figures, for JSON."""
        results, close = self.results, self.results.contenders
        names = "family budget seed accuracy accuracies core_cells fmax_mhz latency_ns training_s"
        entries = {
            entry: {name: getattr(entry, name) for name in [*names.split(), "noisy", "flipped"]}
            | {"within_noise": entry in close}
            for entry in results.entries
        }
        return {
            "results": list(entries.values()),
            "winner": entries[self.winner],
            "recommendation": report.recommendation(results),
            "contrasts": [vars(contrast) for contrast in results.contrasts],
            "metric": "r2" if results.test.task == "levels" else "accuracy",
            "rows": len(results.test),
            "baseline": results.baseline_score,
            "references": results.references,
            "refusals": self.refusals,
        }


def compare(
    data: Data,
    test: Data | None = None,
    *,
    cells: int | Sequence[int] | None = None,
    board: str | Board | None = None,
    families: Sequence[str] | None = None,
    seeds: int = 3,
    seed: int = 0,
    label: Columns = None,
    features: Columns = None,
    ignore: Columns = None,
    regress: bool = False,
    series: bool = False,
    window: int | None = None,
    scan: bool = False,
    group: str | None = None,
    size: Size = None,
    categorical: Columns = None,
    numeric: Columns = None,
    ranges: Mapping[str, tuple[float, float]] | None = None,
    bits: Mapping[str, int] | int | None = None,
    ordered: bool = False,
    skip_bad_rows: bool = False,
    fmax: bool = True,
    jobs: int = -1,
    **dialect: Unpack[Dialect],
) -> Comparison:
    """Train each family at each budget of `cells`, with `seeds` seeds from `seed` up.

    With no `test`, a fifth of the rows is held out. Fmax is measured on the chip of `board`: by
    default an iCEBreaker, or an HX8K if a budget is too large for that. `jobs` is as for joblib,
    whose back end may be a Dask cluster. The settings for reading data are those of `train`.
    """
    framing = Framing(series, window, scan, group, size)
    usual = SCANNING_BUDGETS if framing.scans else BUDGETS
    budgets = sorted(set(np.atleast_1d(usual if cells is None else cells).tolist()))
    for budget in budgets:
        check_budget(budget, None)
    large_enough = (
        "icebreaker" if max(budgets, default=0) <= core_budget("icebreaker") else "ice40_hx8k_b_evn"
    )
    chosen = find_board(board or large_enough)
    capable = [
        name
        for name, family in FAMILIES.items()
        if (family.regressor or not regress) and (family.scans or not framing.scans)
    ]
    names = capable if families is None else list(dict.fromkeys(map(find_family, families)))
    runs = len(names) * len(budgets) * seeds
    require(
        1 <= runs <= _MOST_RUNS,
        f"families, budgets and seeds make 1 to {_MOST_RUNS:,} runs, not {runs:,}",
    )
    require(jobs, "jobs must be at least 1, or -1 for every core")

    training = read_dataset(
        data,
        framing,
        dialect,
        label=label,
        features=features,
        ignore=ignore,
        regress=regress,
        ordered=ordered,
        skip_bad_rows=skip_bad_rows,
        categorical=categorical,
        numeric=numeric,
        ranges=ranges,
        bits=bits,
    )
    log.info("%s", summary(training))
    if test is None:
        require(
            len(training) >= _FEWEST_ROWS,
            f"{len(training)} rows are too few to hold any out; "
            "give --test, which may be the same file",
        )
        training, held = training.split(np.random.default_rng(seed))
        require(len(training), "every window overlaps those held out; record more, or give --test")
        source = f"held out {_dealing(held, group)}"
    else:
        held, source = read_test(training, test, skip_bad_rows, **dialect), "of the test data"
    every_seed = [(seed + k) % 2**32 for k in range(seeds)]
    results, refusals = sweep(
        training, held, names, budgets, every_seed, chosen if fmax else None, jobs
    )
    method = (
        f"Each family learned from the same {extent(training)}, with its default settings and "
        f"{counted(seeds, 'seed')}, and was scored on the same {extent(held)} {source}. "
        "No trainer saw those, but they choose the winner, which flatters it a little. "
        "Cells are counted by packing"
        + f", and Fmax by placing and routing on an iCE40 {chosen.chip.name.upper()}" * fmax
        + ", for the seed with the median score" * (seeds > 1)
        + "."
    )
    name = ", ".join([path.name for path in paths_of(data)[:3]] or training.names)
    return Comparison(results, f"Families compared on {name}", method, refusals)


def _dealing(held: Dataset, group: str | None) -> str:
    if group is not None:
        return "in whole groups"
    if held.sliding:
        return "in whole takes or stretches of time"
    return "in whole stretches of time" if held.ordered else "at random"
