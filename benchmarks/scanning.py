"""Scanning networks: the series beside MiniRocket, and pictures on two boards.

    pip install aeon
    python benchmarks/scanning.py DATA -o out/scanning

It takes about half an hour. Each result is kept in the output folder, so a second run does only
what is missing. docs/benchmarks.md says what DATA holds.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from accuracy import kept

import lutwise
from lutwise.pymodel.reading import Framing, read_dataset, read_test

SERIES = {"series": True}
RUNS = [  # set, how to read it, budget
    ("har", SERIES, {"cells": 2500}),
    ("forda", SERIES, {"cells": 1000}),
    ("epilepsy", SERIES, {"cells": 1000}),
    ("uwave", SERIES, {"cells": 2000}),
    ("watch", {"window": 32, "group": "recording"}, {"cells": 2000}),
    ("mnist", {"scan": True}, {"board": "icestick"}),
    ("mnist", {"scan": True}, {"board": "icebreaker"}),
    ("fashion-mnist", {"scan": True}, {"board": "icebreaker"}),
]
SERIES_SEEDS = 3
MOST_PEER_ROWS = 7500  # of a log's windows, which overlap; the peer's solver takes cubic time


def files(data, name):
    log = data / name
    return (log / "train.csv", log / "test.csv") if log.is_dir() else [f"{log}.npz"] * 2


def measure(data, model, name, options, seed):
    rows, test = files(data, name)
    start = time.process_time()
    trained = lutwise.train(rows, test=test, seed=seed, **options)
    cpu_s = time.process_time() - start
    trained.save(model)
    return {"accuracy": trained.test.accuracy, "cells": trained.core_cells, "cpu_s": cpu_s}


def route(model, board):
    built = lutwise.build(model, board, model.with_suffix(""))
    return {key: getattr(built, key) for key in ("cells", "brams", "fmax_mhz", "clock_mhz")}


def minirocket(data, name, framing):
    """On the same frames and codes, with its own defaults."""
    from aeon.classification.convolution_based import MiniRocketClassifier

    rows, test = files(data, name)
    dataset = read_dataset(rows, Framing(**framing), {})
    (x, y), (test_x, test_y) = (
        (each.codes.transpose(0, 2, 1).astype(np.float32), each.targets[:, 0])
        for each in (dataset.thinned(MOST_PEER_ROWS), read_test(dataset, test))
    )
    some = np.unique(y, return_index=True)[1].repeat(2)
    MiniRocketClassifier().fit(x[some], y[some]).predict(x[some])  # so that it is compiled
    start = time.process_time()
    peer = MiniRocketClassifier(random_state=0).fit(x, y)
    parts = np.array_split(test_x, 1 + len(test_x) // 2000)
    accuracy = np.mean(np.concatenate([peer.predict(part) for part in parts]) == test_y)
    return {"accuracy": float(accuracy), "cpu_s": time.process_time() - start}


def row(data, out, name, framing, budget):
    key, board = "-".join(map(str, (name, *budget.values()))), budget.get("board")
    results = [
        kept(
            out, f"{key}-{k}", measure, data, out / f"{key}-{k}.lutwise", name, framing | budget, k
        )
        for k in range(1 if board else SERIES_SEEDS)
    ]
    results.sort(key=lambda result: result["accuracy"])
    low, median, high = (results[k] for k in (0, len(results) // 2, -1))
    line = f"| {key} | {median['accuracy']:.2%} ({low['accuracy']:.2%} to {high['accuracy']:.2%}) "
    line += f"| {median['cells']:,} | {median['cpu_s']:.0f} s |"
    if board:
        built = kept(out, f"{key}-built", route, out / f"{key}-0.lutwise", board)
        return f"{line} {built} |"
    peer = kept(out, f"{name}-minirocket", minirocket, data, name, framing)
    return f"{line} {peer['accuracy']:.2%} | {peer['cpu_s']:.0f} s |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("-o", "--out", type=Path, default=Path("out/scanning"))
    parser.add_argument("--only", nargs="+", help="names of sets, or of boards")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    for name, framing, budget in RUNS:
        if not options.only or {name, *budget.values()} & {*options.only}:
            print(row(options.data, options.out, name, framing, budget), flush=True)


if __name__ == "__main__":
    main()
