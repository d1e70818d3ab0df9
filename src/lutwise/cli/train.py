"""`lutwise train`."""

import ast
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from lutwise.errors import require
from lutwise.files import check_output
from lutwise.pymodel.trainers.families import FAMILIES

from .options import (
    Bits,
    Categorical,
    Features,
    Group,
    Ignore,
    Label,
    Numeric,
    Ordered,
    OutModel,
    Ranges,
    Regress,
    Scan,
    Seed,
    Series,
    Size,
    SkipBadRows,
    Tables,
    Test,
    Window,
    parse_bits,
    parse_ranges,
)
from .result import Result


def command(
    data: Tables,
    out: OutModel,
    family: Annotated[str, Option(metavar="NAME", help=f"One of {', '.join(FAMILIES)}.")] = "lut",
    label: Label = None,
    features: Features = None,
    ignore: Ignore = None,
    regress: Regress = False,
    series: Series = False,
    window: Window = None,
    scan: Scan = False,
    group: Group = None,
    size: Size = None,
    categorical: Categorical = None,
    numeric: Numeric = None,
    ranges: Ranges = None,
    bits: Bits = None,
    cells: Annotated[
        int | None, Option(metavar="N", help="The most logic cells that the core may take.")
    ] = None,
    board: Annotated[
        str | None, Option(metavar="NAME", help="Make the whole design fit this board.")
    ] = None,
    robot: Annotated[
        Path | None, Option(metavar="FILE", help="Fit what this robot leaves of its board.")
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
    balance: Annotated[
        bool | None,
        Option(
            help="Make each class count as much as any other. "
            "By default, partly, for an ordered log that is mostly one class."
        ),
    ] = None,
    skip_bad_rows: SkipBadRows = False,
    seed: Seed = 0,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="A setting of the family's estimator."),
    ] = None,
    **dialect: Any,
) -> Result:
    """Train a network on a table, a log or pictures, and save it."""
    check_output(out, data, test)
    from lutwise.workflows.train import train

    result = train(
        data,
        family,
        label=label,
        features=features,
        ignore=ignore,
        regress=regress,
        series=series,
        window=window,
        scan=scan,
        group=group,
        size=size,
        categorical=categorical,
        numeric=numeric,
        ranges=parse_ranges(ranges),
        bits=parse_bits(bits),
        cells=cells,
        board=board,
        robot=robot,
        test=test,
        ordered=ordered,
        holdout=holdout,
        balance=balance,
        skip_bad_rows=skip_bad_rows,
        seed=seed,
        settings=dict(map(_setting, settings or [])),
        **dialect,
    )
    result.save(out)
    return Result(f"{result}\nSaved {out}", {"model": out, "family": family} | result.facts())


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    require(equals, f"--set takes NAME=VALUE, not {text!r}")
    try:
        return name, ast.literal_eval({"true": "True", "false": "False"}.get(value, value))
    except SyntaxError, ValueError:
        return name, value
