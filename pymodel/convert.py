"""Networks made elsewhere: plain arrays of weights or tables, and scikit-learn's linear models."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lutwise.errors import InputError, require
from lutwise.progress import log
from lutwise.pymodel.coding import is_dataframe
from lutwise.pymodel.data.dataset import Task
from lutwise.pymodel.data.inputs import read_inputs

from .arrays import Array, Floats, Ints
from .features import Feature
from .heads import Bits, Head, Label, Levels, Vote
from .layers import Layer, Lookup, Threshold
from .network import Network

_MAX_PRECISION = 16


def from_weights(
    weights: ArrayLike | Sequence[ArrayLike],
    biases: ArrayLike | Sequence[ArrayLike] | None = None,
    *,
    features: int | Sequence[Feature] = 1,
    head: Task | None = None,
    classes: Sequence[Label] | None = None,
    names: Sequence[str] | None = None,
    precision: int = 8,
) -> Network:
    """Layers of neurons that fire when `weights @ inputs + biases > 0`.

    `weights` is shaped `(neurons, inputs)`, or is a list of such, with a list of `biases`. The
    last layer is the `head`: bits by default, or a vote if there are `classes`. `features` lists
    the inputs, or gives their width in bits. Whole weights are kept exactly; others are scaled
    and rounded to `precision` bits.
    """
    head = head or ("bits" if classes is None else "vote")
    require(head in ("bits", "vote", "levels"), f"head is bits, vote or levels, not {head!r}")
    require(
        2 <= precision <= _MAX_PRECISION,
        f"precision is 2 to {_MAX_PRECISION} bits, not {precision}",
    )
    stack = _stack(weights, biases)
    inputs = _features(features, stack[0][0].shape[1])
    layers: list[Layer] = []
    sources, wires = inputs, np.arange(len(inputs))
    for number, (matrix, bias) in enumerate(stack):
        require(
            matrix.shape[1] == len(wires),
            f"weights[{number}] must have shape (neurons, {len(wires)}), a column for each "
            f"input, not {matrix.shape}",
        )
        task = head if number == len(stack) - 1 else "bits"
        whole, constants, drops, steps = _integers(matrix, bias, sources, task, precision)
        if task == "bits":
            thresholds = np.floor(-constants)
            layers.append(Threshold(wires, whole, thresholds, drops=drops))
            sources, wires = [Feature("")] * len(whole), wires[-1] + 1 + np.arange(len(whole))
    outputs = _names(names, 1 if head == "vote" else len(whole))
    last: Head
    if head == "vote":
        classes = range(len(whole)) if classes is None else classes
        require(
            len(classes) == len(whole),
            f"{len(classes)} classes need as many rows of weights, not {len(whole)}",
        )
        last = Vote(wires, whole, constants.round(), tuple(classes), outputs, drops=drops)
    elif head == "levels":
        rest = (constants - constants.round()) * steps
        last = Levels(wires, whole, constants.round(), outputs, steps, rest, drops=drops)
    else:
        last = Bits(wires, outputs)
    return Network(inputs, layers, last)


def from_tables(
    wires: ArrayLike,
    tables: ArrayLike,
    *,
    features: int | Sequence[Feature] | None = None,
    classes: Sequence[Label] | None = None,
    names: Sequence[str] | None = None,
) -> Network:
    """n-tuple neurons: the one-bit inputs `wires[k]`, first wire lowest, address `tables[k]`.

    Tables shaped `(neurons, 2**n)` give a bit each. Tables shaped `(classes, neurons, 2**n)` are
    a WiSARD's discriminators, and give a vote. `features` lists the inputs, or counts them.
    """
    taps, entries = _array("wires", wires), _array("tables", tables)
    require(taps.ndim == 2 and taps.size, f"wires must have shape (neurons, n), not {taps.shape}")
    shape = f"{len(taps)}, {2 ** taps.shape[1]}"
    require(
        entries.ndim in (2, 3) and entries.shape[-2:] == (len(taps), 2 ** taps.shape[1]),
        f"for these wires, tables must have shape ({shape}) or (classes, {shape}), "
        f"not {entries.shape}",
    )
    features = int(taps.max()) + 1 if features is None else features
    inputs = _features(1, features) if isinstance(features, int) else list(features)
    if entries.ndim == 2:
        require(classes is None, f"with classes, tables must have shape (classes, {shape})")
        bits = Bits(len(inputs) + np.arange(len(taps)), _names(names, len(taps)))
        return Network(inputs, [Lookup(taps, entries)], bits)
    layer, count = Lookup(taps, entries.transpose(1, 2, 0)), len(entries)
    classes = range(count) if classes is None else classes
    require(len(classes) == count, f"there are tables for {count} classes, not {len(classes)}")
    votes = np.tile(np.eye(count, dtype=np.int64), len(taps))
    voters = len(inputs) + np.arange(layer.outputs)
    vote = Vote(voters, votes, np.zeros(count, np.int64), tuple(classes), _names(names, 1))
    return Network(inputs, [layer], vote)


def from_sklearn(model: Any, X: Any, *, precision: int | None = None) -> Network:
    """A fitted linear classifier or regressor, alone or in a pipeline of scalers and the like.

    The rows `X` set each feature's range. By default the weights get the fewest bits that change
    next to none of the answers for those rows.
    """
    rows = _array("X", X)
    require(rows.ndim == 2 and rows.size, f"X must have shape (rows, features), not {rows.shape}")
    features = read_inputs(X if is_dataframe(X) else rows, linear=True)["features"]
    expected = np.asarray(model.predict(X))
    weights, bias = _probe(model, X, rows)
    head: Task = "levels"
    if hasattr(model, "classes_"):
        head = "vote" if expected.ndim == 1 else "bits"
    if head == "vote" and len(weights) == 1:
        weights, bias = np.vstack([0 * weights, weights]), np.append(0, bias)
    classes = model.classes_.tolist() if head == "vote" else None

    def attempt(bits: int) -> tuple[float, Network]:
        network = from_weights(
            weights, bias, features=features, head=head, classes=classes, precision=bits
        )
        answers = network.predict(rows).reshape(expected.shape)
        if head == "levels":
            return float((abs(answers - expected) / (expected.std(axis=0) + 1e-12)).mean()), network
        return float((answers != expected).reshape(len(rows), -1).any(axis=1).mean()), network

    bits = precision or _MAX_PRECISION
    loss, network = attempt(bits)
    for fewer in () if precision else range(3, _MAX_PRECISION):
        if (cheaper := attempt(fewer))[0] <= loss + (0.01 if head == "levels" else 0.001):
            bits, (loss, network) = fewer, cheaper
            break
    what = "of the model's spread" if head == "levels" else "of the rows"
    log.info("At %d bits, the answers differ by %.2f%% %s.", bits, 100 * loss, what)
    return network


def _probe(model: Any, X: Any, rows: Floats) -> tuple[Floats, Floats]:
    """A model's weights and biases, found by moving each feature in turn."""

    def scores(points: Floats) -> Floats:
        given = type(X)(dict(zip(X.columns, points.T, strict=True))) if is_dataframe(X) else points
        method = "decision_function" if hasattr(model, "classes_") else "predict"
        require(hasattr(model, method), f"{type(model).__name__} is not a linear model")
        return np.asarray(getattr(model, method)(given), np.float64).reshape(len(points), -1)

    middle, steps = rows.mean(axis=0), np.where(np.ptp(rows, axis=0) > 0, np.ptp(rows, axis=0), 1)
    base, actual = scores(middle[None]), scores(rows)
    weights = (scores(middle + np.diag(steps)) - base).T / steps
    bias = base[0] - weights @ middle
    require(
        abs(rows @ weights.T + bias - actual).max() <= 1e-4 * abs(actual).max(),
        f"{type(model).__name__} is not linear in these features; train a lutwise network instead",
    )
    return weights, bias


def _integers(
    weights: Floats, bias: Floats, sources: Sequence[Feature], task: Task, precision: int
) -> tuple[Array, Array, Ints, Floats]:
    """Sums over codes: whole weights, constants, bits dropped, and what one unit is worth."""
    require(not any(f.knots for f in sources), "weights need features with no knots")
    scales, offsets, bits = np.array([(f.scale, f.offset, f.bits) for f in sources]).T
    weights, bias = weights / scales, bias + weights @ offsets
    is_whole = not (weights % 1).any() and not (task == "vote" and (bias % 1).any())
    if is_whole:
        return weights, bias, np.zeros(len(bits), np.int64), np.ones(len(bias))
    drops = (bits - precision).clip(min=0).astype(np.int64)
    tops = 2 ** (bits - drops) - 1
    bias = bias + weights @ ((2.0**drops - 1) / 2)  # the dropped bits, on average
    weights = weights * 2.0**drops
    largest = (abs(weights) * tops).max(axis=None if task == "vote" else 1) + np.zeros_like(bias)
    steps = np.where(largest > 0, largest, 1) / (tops.max() * (2 ** (precision - 1) - 1))
    exact = weights / steps[:, None]
    return exact.round(), bias / steps + (exact - exact.round()) @ (tops / 2), drops, steps


def _stack(weights: Any, biases: Any) -> list[tuple[Floats, Floats]]:
    """Each layer's weights and biases, with their shapes checked."""
    is_list = (
        isinstance(weights, list | tuple) and weights and _array("weights", weights[0]).ndim > 1
    )
    matrices = weights if is_list else [weights]
    vectors = [None] * len(matrices) if biases is None else biases if is_list else [biases]
    require(
        hasattr(vectors, "__len__") and len(vectors) == len(matrices),
        f"biases must be a list with an array for each of the {len(matrices)} layers",
    )
    stack = []
    for number, (given, vector) in enumerate(zip(matrices, vectors, strict=True)):
        at = f"[{number}]" if is_list else ""
        matrix = np.atleast_2d(_array(f"weights{at}", given))
        require(
            matrix.ndim == 2 and matrix.size,
            f"weights{at} must have shape (neurons, inputs), not {matrix.shape}",
        )
        bias = np.zeros(len(matrix)) if vector is None else _array(f"biases{at}", vector).ravel()
        require(
            bias.shape == (len(matrix),),
            f"biases{at} must have shape ({len(matrix)},), one for each row of weights{at}, "
            f"not {bias.shape}",
        )
        stack.append((matrix, bias))
    return stack


def _array(what: str, given: Any) -> Array:
    try:
        array = np.asarray(given, np.float64)
    except TypeError, ValueError:
        raise InputError(f"{what} must hold numbers, in rows of one length") from None
    require(np.isfinite(array).all(), f"{what} must hold no NaN or infinity")
    return array


def _features(features: int | Sequence[Feature], count: int) -> list[Feature]:
    if isinstance(features, int):
        return [Feature(f"x{k}", features) for k in range(count)]
    return list(features)


def _names(names: Sequence[str] | None, count: int) -> tuple[str, ...]:
    if names is None:
        return ("label",) if count == 1 else tuple(f"y{k}" for k in range(count))
    require(len(names) == count, f"names must list the {count} outputs, not {len(names)}")
    return tuple(names)
