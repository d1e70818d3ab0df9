"""From data of any kind to the inputs of a trained network, read as its training data was."""

from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from lutwise.errors import require
from lutwise.progress import log
from lutwise.pymodel.arrays import Array, Ints
from lutwise.pymodel.data import matching
from lutwise.pymodel.data.dataset import Dataset
from lutwise.pymodel.data.sources import Data, is_arrays, read_arrays
from lutwise.pymodel.data.table import Dialect, Table
from lutwise.pymodel.names import counted, listed, match
from lutwise.pymodel.network import Network

from .logs import Takes, as_series, as_windows, log_table
from .pictures import Pictures


@dataclass(frozen=True, eq=False)
class Questions:
    """The `codes` for a network, and where each row, series or picture came from.

    In a log, only the rows in `ends` have a whole window of `samples` behind them.
    """

    codes: Ints
    lines: Ints
    files: list[str] | None = None
    ends: Ints | None = None
    samples: int = 1

    def lined_up(self, answers: Array) -> Array:
        """The network's answers to `codes`, one for each line. Those that have none are masked."""
        if self.ends is None:
            return answers
        blank = np.zeros((len(self.lines), *answers.shape[1:]), answers.dtype)
        lined: Array = np.ma.MaskedArray(blank, mask=True)
        lined[self.ends] = answers[self.ends + 1 - self.samples]
        return lined

    def note_unanswered(self) -> None:
        if self.ends is not None:
            log.warning(
                "The first %d rows of each take have no answer yet, as a window is %d: %s in all.",
                *(self.samples - 1, self.samples, counted(len(self.lines) - len(self.ends), "row")),
            )


def read_codes(
    network: Network, data: Data, skip_bad_rows: bool = False, **dialect: Unpack[Dialect]
) -> Ints:
    """The network's input codes: rows, frames, or a whole log as one stream."""
    return read_questions(network, data, skip_bad_rows, **dialect).codes


def read_questions(
    network: Network, data: Data, skip_bad_rows: bool = False, **dialect: Unpack[Dialect]
) -> Questions:
    like = matching.dataset_like(network)
    if pictures := _pictures(like, data):
        codes = network.quantise(_pixels(like, pictures))
        return Questions(codes, np.arange(len(codes)), [*map(str, pictures.files)])
    if not like.frame:
        rows = matching.read_rows(network, data, skip_bad_rows, **dialect)
        return Questions(rows.codes, rows.lines)
    if _are_frames(like, data):
        x, _ = read_arrays(data, "test", labelled=False, frames=True)
        codes = network.quantise(x)
        return Questions(codes, np.arange(len(codes)) if codes.ndim == 3 else _ends(network, codes))
    table, group = _log(like, data, dialect, labelled=False)
    rows = matching.read_rows(network, table, skip_bad_rows)
    takes, samples = Takes.of(table, group), network.samples
    if like.sliding:
        return Questions(rows.codes, rows.lines, ends=takes.window_ends(samples), samples=samples)
    return Questions(rows.codes[takes.series_rows(samples)], rows.lines[takes.starts])


def read_test(
    like: Network | Dataset, data: Data, skip_bad_rows: bool = False, **dialect: Unpack[Dialect]
) -> Dataset:
    """Labelled rows or frames, coded and cut as `like` was."""
    like = matching.dataset_like(like)
    if pictures := _pictures(like, data):
        data = _pixels(like, pictures), pictures.classes
    if not like.frame or _are_frames(like, data):
        return matching.read_test(replace(like, sliding=False), data, skip_bad_rows, **dialect)
    table, group = _log(like, data, dialect, labelled=True)
    rows = matching.read_test(like, table, skip_bad_rows)
    return (as_windows if like.sliding else as_series)(rows, Takes.of(table, group), like.frame[0])


def _ends(network: Network, stream: Ints) -> Ints:
    """Where each frame ends in an array of frames end to end."""
    require(
        len(stream) % network.samples == 0,
        f"the network takes frames of {network.samples} samples, and x has {len(stream)}",
    )
    return network.answered(len(stream))


def _are_frames(like: Dataset, data: Data) -> bool:
    """Whether the data is an array with a frame in each row, and so no log."""
    if not is_arrays(data) or not like.sliding:
        return is_arrays(data)
    x, _ = read_arrays(data, "test", labelled=False, frames=True)
    return x.shape[1:] != (len(like.features),)


def _log(like: Dataset, data: Data, dialect: Dialect, labelled: bool) -> tuple[Table, int | None]:
    """A table, and the place in it of the group column. A log of one recording needs none."""
    require(len(like.frame or ()) == 1, "this network scans pictures; give PNG, JPEG or .npz files")
    groups = [like.group] if like.group else []
    expected = [*(feature.name for feature in like.features), *like.names, *groups]
    table = log_table(data, expected, dialect, "test", labelled)
    if is_arrays(data):  # whose columns are in the order of the features
        table.names[: len(like.features)] = expected[: len(like.features)]
    group = match(groups, table.names, table.source)[0] if groups else None
    if groups and group is None:
        log.warning("%s has no column %s, so is read as one group.", table.source, listed(groups))
    return table, group


def _pictures(like: Dataset, data: Data) -> Pictures | None:
    return Pictures.find(data) if len(like.frame or like.image or ()) == 2 else None


def _pixels(like: Dataset, pictures: Pictures) -> Array:
    shape = like.frame or like.image or ()
    return pictures.pixels(shape, like.scaled, bool(like.frame) and len(like.features) == 3)
