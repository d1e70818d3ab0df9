"""`lutwise train`."""

import ast
import errno
import os
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ..pymodel.errors import require
from ..pymodel.trainers.families import FAMILIES
from .options import Data, Features, Ignore, Label, Ordered, Regress, Seed, SkipBadRows, Test
from .result import Result


def command(
    data: Data,
    out: Annotated[Path, Option("-o", "--out", metavar="MODEL", help="The model file to write.")],
    family: Annotated[str, Option(metavar="NAME", help=f"One of {', '.join(FAMILIES)}.")] = "lut",
    label: Label = None,
    features: Features = None,
    ignore: Ignore = None,
    regress: Regress = False,
    cells: Annotated[
        int | None, Option(metavar="N", help="The most logic cells that the core may take.")
    ] = None,
    board: Annotated[
        str | None, Option(metavar="NAME", help="Make the whole design fit this board.")
    ] = None,
    test: Test = None,
    ordered: Ordered = False,
    holdout: Annotated[
        bool | None,
        Option(
            help="Also train on four fifths of the rows, and score on the rest. "
            "By default, for a small or ordered table with no --test."
        ),
    ] = None,
    skip_bad_rows: SkipBadRows = False,
    seed: Seed = 0,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="A setting of the family's estimator."),
    ] = None,
) -> Result:
    """Train a network on a table, and save it."""
    _check_output(out, [data, test])
    from ..boards.training import train
    from ..pymodel.data.names import listed
    from ..pymodel.heads import Vote

    result = train(
        data,
        family,
        label=label,
        features=features,
        ignore=ignore,
        regress=regress,
        cells=cells,
        board=board,
        test=test,
        ordered=ordered,
        holdout=holdout,
        skip_bad_rows=skip_bad_rows,
        seed=seed,
        settings=dict(map(_setting, settings or [])),
    )
    result.save(out)

    network = result.network
    names = [feature.name for feature in network.features]
    inputs = ", ".join(names) if len(names) <= 8 else f"{len(names):,} features"
    classes = f" ({listed(network.head.classes)})" if isinstance(network.head, Vote) else ""
    lines = [f"Learned {', '.join(network.head.names)}{classes} from {inputs}"]
    lines += [score.describe(kind) for kind, score in result.scores.items()]
    kind, best = list(result.scores.items())[-1]
    if kind == "training" and best.rows > 16:  # fewer are most likely a whole truth table
        lines.append("That flatters it: --test or --holdout measures it on other rows")
    if result.core_cells is not None:
        whole = f", {result.cells:,} in the whole design for {board}" if board else ""
        lines.append(f"Logic cells: {result.core_cells:,} in the core{whole}")
    facts = {
        "model": out,
        "family": family,
        "features": names,
        "labels": network.head.names,
        "rows": result.training.rows,
        "accuracy": best.accuracy,
        "accuracy_on": kind,
        "scores": {kind: score.facts() for kind, score in result.scores.items()},
        "core_cells": result.core_cells,
        "cells": result.cells,
        "brams": result.brams,
    }
    return Result("\n".join([*lines, f"Saved {out}"]), facts)


def _check_output(out: Path, inputs: list[Path | None]) -> None:
    """Find out now, and not after minutes of training, that the model cannot be saved."""
    require(not out.is_dir(), f"{out} is a folder; -o takes the name of the model file")
    is_input = out.exists() and any(path and out.samefile(path) for path in inputs)
    require(not is_input, f"{out} is the data; give -o another name, such as model.lutwise")
    folder = next(parent for parent in out.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise OSError(errno.EACCES, "cannot write there", folder)


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    require(equals, f"--set takes NAME=VALUE, not {text!r}")
    try:
        return name, ast.literal_eval({"true": "True", "false": "False"}.get(value, value))
    except (SyntaxError, ValueError):
        return name, value
