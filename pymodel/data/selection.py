"""From a table to training examples: which columns to learn from, and what they hold."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Array, Ints
from ..errors import require
from ..examples import Examples
from ..features import Feature, quantise
from ..heads import MAX_CLASSES, Label
from ..network import MAX_FEATURES
from ..progress import log
from .cells import quote, spell
from .column import Column
from .counters import counts
from .matching import table_codes
from .names import Columns, choose, listed, loosen, split, unify
from .sources import Data, frame_table, is_arrays, read_arrays, read_table
from .table import Table

MAX_CATEGORIES = 1000
_QUANTITY = re.compile(r"(\W|.*[:=>] ?)?[-+]?\d[\d.,' ]*\D{0,4}")  # 12 cm, $3, 1,234, L:512
_ENOUGH_ROWS = 20  # to tell a habit from an accident


def read_examples(
    data: Data,
    label: Columns = None,
    features: Columns = None,
    ignore: Columns = None,
    regress: bool = False,
    ordered: bool = False,
    skip_bad_rows: bool = False,
) -> Examples:
    """Examples that teach `label`, by default the last column, from the other columns."""
    if is_arrays(data):
        require(
            label is features is ignore is None,
            "arrays have no named columns, so --label, --features and --ignore do not apply",
        )
        x, labels = read_arrays(data, "train", labelled=True)
        assert labels is not None
        outputs = range(len(labels.columns))
        _check_labels(labels, outputs, regress)
        labels = labels.sound(skip_bad_rows)
        x = x if len(labels) == len(x) else x[labels.lines]
        return Examples(**array_inputs(x), **_targets(labels, outputs, regress), ordered=ordered)

    table = read_table(data, [*split(label), *split(features), *split(ignore)])
    outputs, inputs, timed = _choose(table, label, features, ignore, regress)
    _check_labels(table, outputs, regress)
    _check_inputs(table, inputs)
    table = table.sound(skip_bad_rows)
    return Examples(
        **_table_inputs(table, inputs),
        **_targets(table, outputs, regress),
        ordered=ordered or timed,
    )


def array_inputs(x: Array) -> dict[str, Any]:
    """The `features`, `codes` and `image` of examples, for rows of numbers or for images."""
    values = x.reshape(len(x), -1)
    count, image = values.shape[1], x.shape[1:] if x.ndim == 3 else None
    require(count <= MAX_FEATURES, f"the limit is {MAX_FEATURES:,} features, not {count:,}")
    names = [f"x{k}" for k in range(count)]
    if values.dtype in (np.bool_, np.uint8):  # already codes, so there is nothing to sort or copy
        codes = values.view(np.uint8)
        bits = 1 if values.dtype == np.bool_ else max(1, int(codes.max()).bit_length())
        features = tuple(Feature(name, bits) for name in names)
        return {"features": features, "codes": codes, "image": image}
    if image:
        pixel = _pixel(values)
        features = tuple(replace(pixel, name=name) for name in names)
    else:
        features = tuple(map(Feature.covering, names, values.T))
    return {"features": features, "codes": quantise(features, values), "image": image}


def _pixel(values: Array) -> Feature:
    """One feature that suits every pixel, even a corner that is always dark."""
    is_whole = values.dtype.kind != "f" or (values == np.floor(values)).all()
    fraction = [] if is_whole else [values.flat[(values % 1).argmax()]]
    return Feature.covering("", np.array([values.min(), values.max(), *fraction]), 8)


def frame_inputs(frame: Any) -> dict[str, Any]:
    """The `features` and `codes` of examples, for every column of a pandas frame."""
    table = frame_table(frame)
    inputs = range(len(table.names))
    for name, column in zip(table.names, table.columns, strict=True):
        if len(inputs) > 1 and counts(name, column, named=True):
            log.warning("Column %s may be a time or a row number. If so, drop it.", quote(name))
    _check_inputs(table, inputs)
    return _table_inputs(table.sound(None), inputs)


def warn_of_twins(labels: Sequence[str]) -> None:
    """For labels that must be taken as they are, as scikit-learn's are."""
    keys = Counter(map(loosen, labels))
    if twins := [label for label in labels if keys[loosen(label)] > 1]:
        log.warning("Labels %r differ only by case or spaces, and are kept apart.", twins)


def _table_inputs(table: Table, inputs: Sequence[int]) -> dict[str, Any]:
    """The `features` and `codes` of examples, for these columns of a sound table."""
    features = tuple(_feature(table.names[k], table.columns[k]) for k in inputs)
    return {"features": features, "codes": table_codes(features, table, inputs)}


def _check_inputs(table: Table, inputs: Sequence[int]) -> None:
    repeated = [name for name, n in Counter(table.names[k] for k in inputs).items() if n > 1]
    require(
        not repeated, f"{table.source} has several columns named {listed(repeated)}; rename one"
    )
    for k in inputs:
        if table.columns[k].is_numeric:
            table.expect_numbers(k)
        else:
            table.reject(table.columns[k].missing, k, "")


def _choose(
    table: Table, label: Columns, features: Columns, ignore: Columns, regress: bool
) -> tuple[list[int], list[int], bool]:
    """The label columns, the feature columns, and whether some column tells the time."""
    names, source = table.names, table.source
    require(
        len(names) > 1,
        f"{source} has one column, and training needs features and a label. "
        "Separate the columns with commas, semicolons or tabs.",
    )
    ignored, asked = choose(ignore, names, source), choose(features, names, source)
    free = [k for k in range(len(names)) if k not in ignored]
    kinds = {k: counts(names[k], table.columns[k], table.has_header) for k in range(len(names))}
    last = [k for k in free if k not in asked and (regress or kinds[k] != "time")][-1:]
    outputs = choose(label, names, source) or last
    require(outputs, "no column is left to be the label; name it with --label")
    kinds = {k: kind for k, kind in kinds.items() if k not in outputs}
    inputs = [k for k in asked or free if k in kinds and k not in ignored]
    if not asked:
        inputs = _useful(table, {k: kinds[k] for k in inputs})
    require(inputs, f"{source} has no column left to learn from; name some with --features")
    if not table.has_header and len(outputs) == 1:
        table.names = ["label" if k in outputs else name for k, name in enumerate(names)]
    return outputs, inputs, any(kind == "time" and k not in inputs for k, kind in kinds.items())


def _useful(table: Table, kinds: dict[int, Any]) -> list[int]:
    """The columns worth learning from, with a notice for each that is not, or is in doubt."""
    inputs = []
    for k, kind in kinds.items():
        name, column = quote(table.names[k]), table.columns[k]
        reason = {"time": "it tells the time", "rows": "it numbers the rows"}.get(kind)
        if column.missing.all():
            reason = "it is empty"
        elif column.is_numeric and len(kinds) == 1:
            reason = None  # y = 2x is taught with x = 1, 2, 3
        elif not reason and not column.is_numeric and _is_free_text(table, k):
            reason = "it is free text"
        if reason:
            log.warning("Left out column %s: %s. --features chooses columns.", name, reason)
            continue
        if kind:
            log.warning("Column %s may be a time or a row number. If so, --ignore it.", name)
        inputs.append(k)
    return inputs


def _is_free_text(table: Table, k: int) -> bool:
    """Whether a text column holds names or notes. It is an error if it holds numbers with units."""
    column = table.columns[k]
    texts = [spell(cell) for cell in column.factor()[0] if cell != ""]
    quantities = [text for text in texts if _QUANTITY.fullmatch(text)]
    require(
        len(quantities) <= max(8, len(texts) // 2),
        f"{table.source}, column {quote(table.names[k])} has values such as "
        f"{listed(quantities[:1])}. Write plain numbers, with no units or thousands marks, "
        "or --ignore the column.",
    )
    mostly_missing = column.missing.mean() > 0.5
    return mostly_missing or len(texts) > min(MAX_CATEGORIES, max(8, len(table) // 2))


def _feature(name: str, column: Column) -> Feature:
    if column.is_numeric:
        return Feature.covering(name, column.numbers)
    categories, _ = _categories(name, column)
    require(
        len(categories) <= MAX_CATEGORIES,
        f"column {quote(name)} has {len(categories):,} different texts, and the limit is "
        f"{MAX_CATEGORIES:,}; --ignore it",
    )
    return Feature(name, max(1, (len(categories) - 1).bit_length()), categories=tuple(categories))


def _categories(name: str, column: Column) -> tuple[list[str], Ints]:
    """The texts of a column in order, and each row's place among them."""
    cells, index = column.factor()
    texts = list(map(spell, cells))
    spelling, apart = unify(dict(zip(texts, np.bincount(index).tolist(), strict=True)))
    if slips := [f"{quote(a)} as {quote(b)}" for a, b in spelling.items() if a != b]:
        log.warning("Column %s: read %s.", quote(name), ", ".join(slips[:8]))
    if apart:
        log.warning(
            "Column %s: %s differ only by letter case, and are kept apart.",
            quote(name),
            "; ".join(map(listed, apart[:8])),
        )
    places = {text: place for place, text in enumerate(sorted(set(spelling.values())))}
    return list(places), np.array([places[spelling[text]] for text in texts])[index]


def _check_labels(table: Table, outputs: Sequence[int], regress: bool) -> None:
    for k in outputs:
        column = table.columns[k]
        table.reject(column.missing, k, "")
        if regress:
            table.expect_numbers(k)
        elif len(outputs) > 1:
            bad = ~np.isin(column.numbers, (0, 1))
            require(
                bad.mean() < 0.1 or bad.sum() == 1,
                f"several label columns must each hold 0 and 1, and {quote(table.names[k])} does "
                "not. To learn numbers, pass --regress.",
            )
            table.reject(bad, k, "is not 0 or 1")
        elif column.cells is not None:
            cells, index = column.factor()
            is_lone = np.bincount(index)[index] == 1
            if column.is_numeric and len(table) >= _ENOUGH_ROWS:
                table.reject(is_lone & np.isnan(column.numbers), k, "is not a number like the rest")
            for row in np.flatnonzero(is_lone & np.isin(table.lines, table.edges)):
                text = spell(column[row])
                if any(
                    text != c and (c.startswith(text) or c.endswith(text))
                    for c in map(spell, cells)
                ):
                    table.reject(np.arange(len(table)) == row, k, "is part of another label")


def _targets(table: Table, outputs: Sequence[int], regress: bool) -> dict[str, Any]:
    """The `task`, `targets`, `names` and `classes` of examples."""
    names = tuple(table.names[k] for k in outputs)
    if regress:
        return {"task": "levels", "targets": table.numbers(outputs), "names": names}
    if len(outputs) > 1:
        return {"task": "bits", "targets": table.numbers(outputs).astype(np.int64), "names": names}
    column = table.columns[outputs[0]]
    cells, index = column.factor()
    classes: Sequence[Label]
    if any(isinstance(cell, str) for cell in cells):
        (classes, index), is_real = _categories(names[0], column), False
    else:
        numbers, index = np.unique(column.numbers, return_inverse=True)
        is_real = bool((numbers % 1).any() or abs(numbers).max() > 2**53)
        classes = (numbers if is_real else numbers.astype(np.int64)).tolist()
    most = _ENOUGH_ROWS if is_real else min(MAX_CLASSES, max(100, len(table) // 2))
    where = f"{table.source}: the label column {quote(names[0])}"
    require(
        len(classes) <= most,
        f"{where} has {len(classes):,} different values, too many to be classes. "
        "To learn numbers, pass --regress; to learn another column, pass --label.",
    )
    require(
        len(classes) > 1,
        f"{where} is always {listed(classes)}, so there is nothing to learn. "
        "Add rows of another class, or choose another column with --label.",
    )
    lone = [classes[k] for k in np.flatnonzero(np.bincount(index) == 1)]
    if lone and len(table) >= 4 * len(classes) + _ENOUGH_ROWS:
        log.warning("Only one row is labelled %s. Is that a slip?", listed(lone))
    return {"task": "vote", "targets": index[:, None], "names": names, "classes": tuple(classes)}
