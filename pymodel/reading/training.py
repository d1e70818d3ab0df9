"""From data of any kind to a dataset to train on."""

from dataclasses import replace
from typing import Any

import numpy as np

from lutwise.errors import require
from lutwise.progress import log
from lutwise.pymodel.data import selection
from lutwise.pymodel.data.dataset import Dataset, Task
from lutwise.pymodel.data.labels import check_labels, table_targets
from lutwise.pymodel.data.sources import Data, is_arrays, read_arrays
from lutwise.pymodel.data.table import Dialect
from lutwise.pymodel.names import counted, fold, listed, option_items

from .arrays import check_frame, frame_inputs
from .framing import Framing
from .logs import Takes, as_series, as_windows, group_numbers, log_table
from .pictures import Pictures

_NAMING = ("label", "features", "ignore")


def read_dataset(data: Data, framing: Framing, dialect: Dialect, **options: Any) -> Dataset:
    """The rows or frames that teach the label. `options` are those of `data.read_dataset`."""
    if framing.window is None and not framing.series and (pictures := Pictures.find(data)):
        return _from_pictures(pictures, framing, options)
    require(framing.size is None, "--size scales PNG and JPEG files, and this data is neither")
    if is_arrays(data) and framing.window is None:
        require(framing.group is None, "arrays have no named columns, so --group does not apply")
        if framing.series or framing.scan:
            return _from_frames(data, framing, options)
    require(
        not framing.scan,
        "--scan takes a folder of pictures for each class, or an .npz of them. For a table with "
        "a sample in each row, use --window or --series.",
    )
    if framing == Framing():
        return selection.read_dataset(data, **options, **dialect)
    return _from_log(data, framing, dialect, options)


def _from_pictures(pictures: Pictures, framing: Framing, options: dict[str, Any]) -> Dataset:
    require(framing.group is None, "pictures have no columns, so --group does not apply")
    require(
        len({*pictures.classes}) > 1,
        f"all the pictures are in {listed(pictures.classes[:1])}; give each class its own folder",
    )
    shape, is_scaled = (framing.shape, True) if framing.shape else pictures.usual_shape()
    x = pictures.pixels(shape, is_scaled, in_colour=framing.scan)
    if framing.scan and (x[..., 1:] == x[..., :1]).all():
        x = np.ascontiguousarray(x[..., 0])
    if framing.scan:
        dataset = _from_frames((x, pictures.classes), framing, options)
    else:
        log.info("Pictures are read in grey; --scan reads colour too.")
        dataset = selection.read_dataset((x, pictures.classes), **options)
    return replace(dataset, scaled=is_scaled)


def _from_frames(data: Data, framing: Framing, options: dict[str, Any]) -> Dataset:
    stated = {name: options[name] for name in ("ranges", "bits") if options.get(name)}
    require(
        not any(options.get(name) for name in (*_NAMING, "numeric")),
        "series and pictures have no named columns, so options that choose columns do not apply",
    )
    require(not (stated and framing.scan), "pictures keep their own range and bits")
    x, labels = read_arrays(data, "train", labelled=True, frames=True)
    assert labels is not None
    outputs, is_categorical = labels.labels, bool(labels.choose(options.get("categorical")))
    task: Task = "levels" if options.get("regress") else "bits" if outputs[1:] else "vote"
    check_labels(labels, outputs, task, is_categorical)
    labels = labels.checked(options.get("skip_bad_rows", False))
    x = x if len(labels) == len(x) else x[labels.lines]
    frames = Dataset(
        **frame_inputs(x, "pictures" if framing.scan else "series"),
        **table_targets(labels, outputs, task, is_categorical),
        ordered=options.get("ordered", False),
    )
    if not stated:
        return frames
    owners = np.arange(len(x)).repeat(x.shape[1])  # as a table, whose columns options can name
    table = selection.beside(x.reshape(len(owners), -1), labels.take(owners))
    options = options | {"features": "x*"}
    samples = selection.read_dataset(table, linear=True, **options)
    codes = samples.codes.reshape(frames.codes.shape)
    return replace(frames, features=samples.features, codes=codes)


def _from_log(data: Data, framing: Framing, dialect: Dialect, options: dict[str, Any]) -> Dataset:
    """A table that has groups, or takes, or both."""
    named = [name for option in _NAMING for name in option_items(options.get(option))]
    table = log_table(data, [*named, *option_items(framing.group)], dialect, "train")
    chosen = table.choose(framing.group)
    require(framing.group is None or len(chosen) == 1, "--group takes one column")
    group = chosen[0] if chosen else None
    if group is not None:
        require(
            group not in table.choose(options.get("label"))
            and (options.get("label") or fold(table.names[group]) != "label"),
            "--group cannot be the label: no class would be both learned and held out",
        )
        ignored = [*table.choose(options.get("ignore")), group]
        options = options | {"ignore": [table.names[k] for k in ignored]}
    rows = selection.read_dataset(table, linear=framing.scans, **options)  # this marks bad rows
    if not framing.scans:
        assert group is not None
        return replace(rows, groups=group_numbers(table, group)[table.good_rows()])
    takes = Takes.of(table, group)
    samples = framing.window or takes.series_length()
    check_frame(samples, len(rows.features))
    rows = replace(rows, group=None if group is None else table.names[group])
    log.info("Found %s rows in %s.", f"{len(rows):,}", counted(len(takes), "take"))
    return (as_series if framing.series else as_windows)(rows, takes, samples)
