"""A log has a sample in each row. Its takes are cut into windows, or are a series each."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from lutwise.errors import require
from lutwise.progress import log
from lutwise.pymodel.arrays import Array, Floats, Ints
from lutwise.pymodel.data.dataset import STRETCHES, Dataset
from lutwise.pymodel.data.kinds import counter_kind
from lutwise.pymodel.data.labels import categorise
from lutwise.pymodel.data.selection import beside
from lutwise.pymodel.data.sources import Data, is_arrays, read_arrays, read_table
from lutwise.pymodel.data.table import Dialect, Table
from lutwise.pymodel.names import counted

MAX_WINDOW_VALUES = 50_000_000  # past this, windows are taken further apart
_FOLDS = 5
_JUMP = 4  # usual steps of time


def log_table(
    data: Data, expected: Collection[str], dialect: Dialect, part: str, labelled: bool = True
) -> Table:
    """A table, or an array of samples as one. A spreadsheet's empty row is a blank line."""
    if not is_arrays(data):
        return replace(read_table(data, expected, dialect), empty=set())
    x, labels = read_arrays(data, part, labelled)
    require(x.ndim == 2, f"a log is shaped (samples, channels), not {x.shape}; try --series")
    return beside(x, labels) if labels else read_table({f"x{k}": v for k, v in enumerate(x.T)})


def group_numbers(table: Table, k: int) -> Ints:
    """A number for each value in a column. An empty cell goes on with the group above it."""
    column = table.columns[k]
    above = np.maximum.accumulate(np.where(column.missing, 0, np.arange(len(column))))
    return categorise(table.names[k], column)[1][above]


@dataclass(frozen=True, eq=False)
class Takes:
    """Where the takes lie among a table's good rows. `groups` has a number for each such row."""

    source: str
    starts: Ints
    lengths: Ints
    groups: Ints | None

    @classmethod
    def of(cls, table: Table, group: int | None) -> Takes:
        """A take ends with its file or its group, at a jump in time, and at a gap in its lines."""
        rows = table.good_rows()
        spacing = np.median(np.diff(table.lines)) if len(table) > 1 else 1  # it may be double
        is_break = (np.diff(table.lines[rows]) > spacing) | (np.diff(table.files[rows]) != 0)
        for name, column in zip(table.names, table.columns, strict=True):
            if counter_kind(name, column) == "time":
                is_break |= _jumps(column.numbers[rows])
        groups = None if group is None else group_numbers(table, group)[rows]
        if groups is not None:
            is_break |= np.diff(groups) != 0
        starts = np.flatnonzero(np.append(True, is_break))
        return cls(table.source, starts, np.diff(starts, append=len(rows)), groups)

    def __len__(self) -> int:
        return len(self.starts)

    def window_ends(self, samples: int) -> Ints:
        """The rows that end a whole window within their take."""
        require(
            self.lengths.max() >= samples,
            f"{self.source}: a window is {samples} rows, and the longest take has only "
            f"{self.lengths.max()}. A take ends at a blank line, a bad row, a jump in time, a new "
            "file or a new group. Record longer ones, or train with a shorter --window.",
        )
        places = np.arange(self.lengths.sum()) - np.repeat(self.starts, self.lengths)
        return np.flatnonzero(places >= samples - 1)

    def series_length(self) -> int:
        """A length that holds all but the longest tenth of the takes."""
        require(
            len(self) > 1,
            f"{self.source} is one take, and --series needs many. Part them with blank lines, or "
            "name the --group column. For a log that runs on, use --window.",
        )
        return int(np.quantile(self.lengths, 0.9, method="lower"))

    def series_rows(self, samples: int) -> Ints:
        """`[take, sample]`: the rows of each. A long one is cut; a short one holds its last."""
        if uneven := np.count_nonzero(self.lengths != samples):
            log.warning(
                "%s: a series is %d rows, and takes have %d to %d. So %s cut short, or went on "
                "with the last row.",
                *(self.source, samples, self.lengths.min(), self.lengths.max()),
                f"{uneven:,} of them {'was' if uneven == 1 else 'were'}",
            )
        return np.asarray(
            self.starts[:, None] + np.minimum(np.arange(samples), self.lengths[:, None] - 1)
        )


def _jumps(times: Floats) -> Array:
    """Which steps are far longer than is usual. A clock may jitter, or tick slower than rows."""
    steps = abs(np.diff(times))
    ticks = steps[steps > 0]
    return steps > (_JUMP * np.quantile(ticks, 0.9, method="lower") if len(ticks) else np.inf)


def as_series(rows: Dataset, takes: Takes, samples: int) -> Dataset:
    """A series for each take."""
    answers = rows.targets[np.repeat(takes.starts, takes.lengths)]
    require(
        (rows.targets == answers).all(),
        f"{takes.source}: a series has one label, but it changes within a take. Part the takes "
        "with blank lines or a --group column, or train with --window.",
    )
    series = replace(rows, groups=takes.groups, ordered=False).take(takes.starts)
    return replace(series, codes=rows.codes[takes.series_rows(samples)], frame=(samples,))


def as_windows(rows: Dataset, takes: Takes, samples: int) -> Dataset:
    """Every window that lies within a take, with the label of its last row."""
    ends = takes.window_ends(samples)
    if short := int((takes.lengths < samples).sum()):
        log.warning("%s: left out %s shorter than a window.", takes.source, counted(short, "take"))
    if (hop := -(-len(ends) * samples * len(rows.features) // MAX_WINDOW_VALUES)) > 1:
        log.warning("%s is long, so one window in %d is used.", takes.source, hop)
        ends = ends[::hop]
    groups = _own_groups(rows, takes) if takes.groups is None else takes.groups
    windows = np.lib.stride_tricks.sliding_window_view(rows.codes, samples, axis=0)
    return replace(
        replace(rows, groups=groups).take(ends),
        codes=np.ascontiguousarray(windows.swapaxes(1, 2)[ends + 1 - samples]),
        ends=ends,
        frame=(samples,),
        sliding=True,
        ordered=True,
    )


def _own_groups(rows: Dataset, takes: Takes) -> Ints:
    """Groups to hold out: whole takes, or stretches if takes are few or a class has only one."""
    take = np.repeat(np.arange(len(takes)), takes.lengths)
    classes = rows.targets[:, 0] + 1 if rows.task == "vote" else 0 * take
    takes_of_class = np.bincount(np.unique(classes * len(takes) + take) // len(takes))
    if len(takes) >= _FOLDS and 1 not in takes_of_class:
        return take
    pieces = max(_FOLDS, STRETCHES // len(takes))
    places = np.arange(len(take)) - takes.starts[take]
    return np.asarray(take * pieces + places * pieces // takes.lengths[take])
