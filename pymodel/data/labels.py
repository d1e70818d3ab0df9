"""The answers that label columns ask for: classes, bits or levels."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from lutwise.errors import require
from lutwise.progress import log
from lutwise.pymodel.arrays import Floats, Ints
from lutwise.pymodel.column import GARBLED, Column, is_garbled, matches
from lutwise.pymodel.heads import MAX_CLASSES, Label
from lutwise.pymodel.names import listed, loosen, quote

from .dataset import Task
from .kinds import without_affixes
from .table import Table

FEW_CLASSES = 20  # so few values are classes, whatever they look like
_ENOUGH_ROWS = 20  # to tell a habit from an accident


def check_labels(table: Table, outputs: Sequence[int], task: Task, is_categorical: bool) -> None:
    """Mark the rows whose labels cannot be used. If `is_categorical`, even "NA" is a class."""
    for k in outputs:
        if task == "levels":
            table.columns[k] = without_affixes(table.columns[k])
        column = table.columns[k]
        is_literal = is_categorical and column.is_text
        gaps = matches(column.cells, r"\s*") if is_literal else column.missing
        require(
            not gaps.all(),
            f"{table.source}: the label column {quote(table.names[k])} is empty. Fill it in, or "
            "choose another with --label.",
        )
        table.reject(gaps, k, "stands for a missing value, unless the label is --categorical")
        if task == "levels":
            table.reject(~np.isfinite(column.numbers), k, "is not a number")
        elif task == "bits":
            bad = ~np.isin(column.numbers, (0, 1))
            require(
                bad.mean() < 0.1 or bad.sum() == 1,
                f"several label columns must each hold 0 and 1, and {quote(table.names[k])} does "
                "not. To learn numbers, pass --regress.",
            )
            table.reject(bad, k, "is not 0 or 1")
        elif column.words.any():
            reject_garbled(table, k)
            _reject_lone_words(table, k)


def reject_garbled(table: Table, k: int) -> None:
    """Text with bytes that could not be decoded is never learned, or answered."""
    cells, index = table.columns[k].factor()
    garbled = np.array([is_garbled(str(cell)) for cell in cells])[index]
    first = int(garbled.argmax())
    require(
        np.bincount(index)[index[garbled]].max(initial=0) < 2,  # noise does not repeat itself
        f"{table.sources[table.files[first]]}, {table.unit} {table.lines[first]}: "
        f"{quote(table.columns[k][first])} {GARBLED}",
    )
    table.reject(garbled, k, "")


def _reject_lone_words(table: Table, k: int) -> None:
    """A word among numbered classes is noise, and a log may start or stop inside a label."""
    cells, index = table.columns[k].factor()
    words = table.columns[k].words
    is_lone = words & (np.bincount(index)[index] == 1) & (len(table) >= _ENOUGH_ROWS)
    if words.sum() == is_lone.sum() < len(table) / _ENOUGH_ROWS:
        table.reject(is_lone, k, "is not a number like the rest")
    for row in np.flatnonzero(is_lone).tolist():
        is_end = table.place(row) in table.ends
        is_lone[row] = is_end and sum(table.columns[k][row] in str(cell) for cell in cells) > 1
    table.reject(is_lone, k, "is part of a label")


def label_numbers(table: Table, outputs: Sequence[int]) -> Floats:
    return np.stack([table.columns[k].numbers for k in outputs], axis=1)


def table_targets(
    table: Table, outputs: Sequence[int], task: Task, is_categorical: bool
) -> dict[str, Any]:
    """The `task`, `targets`, `names` and `classes` of a dataset.

    A label that `is_categorical`, by the user's word, is classes however its values look.
    """
    names = tuple(table.names[k] for k in outputs)
    where = f"{table.source}: the label column {listed(names)}"
    nothing = "so there is nothing to learn. Add other rows, or choose another column with --label."
    if task != "vote":
        targets = label_numbers(table, outputs)
        require(np.ptp(targets, axis=0).any(), f"{where} never changes, {nothing}")
        require(abs(targets).max() < 1e100, f"{where} goes beyond 1e100; drop such rows")
        targets = targets.astype(int) if task == "bits" else targets
        return {"task": task, "targets": targets, "names": names}
    classes, index = categorise(names[0], table.columns[outputs[0]])
    classes = classes if table.is_typed else _as_numbers(classes)
    sizes = np.bincount(index)
    require(len(classes) > 1, f"{where} is always {listed(classes)}, {nothing}")
    glued = [str(c) for c in classes if re.fullmatch(r"[-\d.]+[ ,;|]+[^\d\s].*", str(c))]
    require(
        is_categorical or len(glued) <= FEW_CLASSES,
        f"{where} holds two values in a cell, as in {listed(glued, 1)}. Use one separator "
        "throughout, or pass --separator; for numbers with units, pass --regress.",
    )
    require(
        len(classes) <= MAX_CLASSES and (is_categorical or _are_classes(classes, sizes)),
        f"{where} has {len(classes):,} different values, too many to be classes. To learn numbers, "
        "pass --regress; to learn another column, --label; to insist on up to "
        f"{MAX_CLASSES:,} classes, --categorical {quote(names[0])}.",
    )
    lone = [classes[k] for k in np.flatnonzero(sizes == 1)]
    if lone and len(table) >= 4 * len(classes) + _ENOUGH_ROWS:
        log.warning("Only one row is labelled %s. Is that a slip?", listed(lone))
    return {"task": "vote", "targets": index[:, None], "names": names, "classes": tuple(classes)}


def _are_classes(classes: Sequence[Label], sizes: Ints) -> bool:
    """Many numbers are a quantity, unless they number classes that each have several rows."""
    numbers = [key for key in map(loosen, classes) if isinstance(key, float)]
    if len(classes) <= FEW_CLASSES:  # unless they are fractions that hardly recur
        return len(classes) <= 8 or int(sizes.max()) > 2 or all(map(float.is_integer, numbers))
    if len(numbers) == len(classes):
        is_even = 10 * sizes.min() >= sizes.max() and sizes.min() > 1
        return bool(len(classes) <= 100 and is_even and (np.diff(numbers) == 1).all())
    have_digits = 2 * sum(bool(re.search(r"\d", str(label))) for label in classes) > len(classes)
    return bool(len(classes) <= max(0 if have_digits else 100, sizes.sum() // 2))


def _as_numbers(texts: list[Label]) -> list[Label]:
    """The labels as numbers, if each would then be printed just as it was typed."""
    for kind in (int, float):
        with suppress(ValueError):
            numbers = [kind(text) for text in texts]
            if [*map(str, numbers)] == texts and all(abs(number) < 2**53 for number in numbers):
                return list(numbers)
    return texts


def categorise(name: str, column: Column) -> tuple[list[Label], Ints]:
    """The distinct cells of a column in order, and each row's place among them."""
    cells, index = column.factor()
    sizes = dict(zip(cells, np.bincount(index).tolist(), strict=True))
    groups = defaultdict(list)
    for cell in sorted(cells, key=lambda cell: (-sizes[cell], cell)):
        groups[loosen(cell) if column.is_text else cell].append(cell)
    spelling = {
        cell: group[0] if _is_slip(str(cell), str(group[0]), sizes[cell], sizes[group[0]]) else cell
        for group in groups.values()
        for cell in group
    }
    if slips := [f"{quote(a)} as {quote(b)}" for a, b in spelling.items() if a != b]:
        log.warning("Column %s: read %s.", quote(name), ", ".join(slips[:8]))
    kept = sorted({*spelling.values()})
    if column.is_text:
        warn_of_twins([*map(str, kept)])
        if all(isinstance(key, float) for key in groups):
            kept.sort(key=loosen)
    places = {cell: place for place, cell in enumerate(kept)}
    return kept, np.array([places[spelling[cell]] for cell in cells], int)[index]


def _is_slip(text: str, usual: str, rows: int, usual_rows: int) -> bool:
    """Left and LEFT are one word, and 1 and 1.0 one number. Cm7 is not CM7, nor 1.1 1.10."""
    if isinstance(loosen(text), float):
        return text.removesuffix(".0") == usual.removesuffix(".0")
    is_rare = rows <= 2 and 10 * rows <= usual_rows
    is_spacing = text.replace(" ", "").rstrip(".") == usual.replace(" ", "").rstrip(".")
    return is_rare or is_spacing or (_is_word(text) and _is_word(usual))


def _is_word(text: str) -> bool:
    letters = sum(map(str.isalpha, text))
    is_plain = text in (text.lower(), text.upper(), text.title(), text.capitalize())
    return letters > (2 if is_plain else 4)


def warn_of_twins(labels: Sequence[str]) -> None:
    keys = Counter(map(loosen, labels))
    if twins := [label for label in labels if keys[loosen(label)] > 1]:
        log.warning("%s differ only by letter case or spelling, and are kept apart.", listed(twins))
