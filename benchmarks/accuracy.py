"""Accuracy against logic cells: the tables of docs/benchmarks.md, and its plot.

    python benchmarks/accuracy.py DATA -o out/accuracy --peers peers/bin/python

It takes about an hour. Each result is kept in the output folder, so a second run does only what is
missing. Any other table in DATA is compared with a random forest. `peers.py` says how to install
the peers.
"""

import argparse
import json
import time
from dataclasses import asdict
from pathlib import Path

import numpy as np
from accuracy_plot import plot
from peers import sweep
from sklearn.ensemble import RandomForestClassifier

import lutwise
from lutwise.pymodel.data import read_dataset, read_test

RUNS = [  # set, cells or board, family
    ("mnist", "icebreaker", "lut"),
    ("mnist", 2000, "lut"),
    ("mnist", 2000, "sparse"),
    ("mnist", "icestick", "lut"),
    ("fashion-mnist", "ice40_hx8k_b_evn", "lut"),
    ("fashion-mnist", "icebreaker", "lut"),
    ("fashion-mnist", 2000, "lut"),
    ("letter", 3000, "lut"),
    ("satimage", 900, "lut"),
    ("vowel", 750, "lut"),
    ("vehicle", 850, "lut"),
    ("vehicle", 850, "mlp"),
    ("shuttle", 250, "lut"),
    ("wall24", 300, "lut"),
    ("wall4", 60, "lut"),
]
PEER_SETS = ("wall24", "wall4")
TABLE_SEEDS = 3


def measure(data, out, name, budget, family, seed):
    table = data / name
    rows, test = (
        (table / "train.csv", table / "test.csv") if table.is_dir() else [f"{table}.npz"] * 2
    )
    limit = {"board" if isinstance(budget, str) else "cells": budget}
    start = time.process_time()
    trained = lutwise.train(rows, family, test=test, seed=seed, **limit)
    result = {"set": name, "budget": budget, "family": family, "accuracy": trained.test.accuracy}
    result |= {"core_cells": trained.core_cells, "train_s": time.process_time() - start}
    trained.save(out / f"{name}-{budget}-{family}-{seed}.lutwise")
    return result


def route(out, name, board, family):
    start = time.perf_counter()
    built = lutwise.build(
        out / f"{name}-{board}-{family}-0.lutwise", board, out / f"{name}-{board}"
    )
    figures = {key: getattr(built, key) for key in ("cells", "brams", "fmax_mhz", "clock_mhz")}
    return figures | {"build_s": time.perf_counter() - start}


def forest_accuracy(table):
    dataset = read_dataset(table / "train.csv")
    test = read_test(dataset, table / "test.csv")
    forests = (RandomForestClassifier(random_state=seed) for seed in range(TABLE_SEEDS))
    fitted = (forest.fit(dataset.codes, dataset.targets[:, 0]) for forest in forests)
    return float(np.median([forest.score(test.codes, test.targets[:, 0]) for forest in fitted]))


def peer_points(table, python):
    return [asdict(point) for point in sweep(table, python)]


def kept(out, key, job, *arguments):
    path = out / f"{key}.json"
    if not path.exists():
        path.write_text(json.dumps(job(*arguments)))
    return json.loads(path.read_text())


def median_run(data, out, name, budget, family):
    seeds = range(TABLE_SEEDS if (data / name).is_dir() else 1)
    run = (name, budget, family)
    results = [kept(out, "-".join(map(str, (*run, s))), measure, data, out, *run, s) for s in seeds]
    results.sort(key=lambda result: result["accuracy"])
    result = results[len(results) // 2] | {"accuracies": [r["accuracy"] for r in results]}
    if isinstance(budget, str):
        result |= kept(out, f"{name}-{budget}-built", route, out, *run)
    return result


def row(r):
    low, *_, high = r["accuracies"] * 2
    spread = f" ({100 * low:.2f} to {100 * high:.2f})" if high > low else ""
    line = f"| {r['set']} | {r['budget']} | {r['family']} | {r['accuracy']:.2%}{spread} "
    line += f"| {r['core_cells']:,} | {r['train_s']:.0f} s |"
    if "cells" in r:
        line += f" {r['cells']:,} cells, {r['brams']} RAMs, Fmax {r['fmax_mhz']:.1f} MHz, "
        line += f"clock {r['clock_mhz']:g} MHz, {r['build_s']:.0f} s |"
    return line


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("-o", "--out", type=Path, default=Path("out/accuracy"))
    parser.add_argument("--peers", type=Path, help="a Python that has conifer and da4ml")
    parser.add_argument("--only", nargs="+", help="names of sets, or of boards")
    options = parser.parse_args()
    data, out = options.data, options.out
    out.mkdir(parents=True, exist_ok=True)
    tables = {path.parent.name for path in data.glob("*/train.csv")}
    present = tables | {path.stem for path in data.glob("*.npz")}

    def wanted(name, budget=None):
        return name in present and (not options.only or {name, budget} & {*options.only})

    results = []
    for run in RUNS:
        if wanted(*run[:2]):
            results.append(median_run(data, out, *run))
            print(row(results[-1]), flush=True)
    for name in filter(wanted, sorted(tables - {name for name, *_ in RUNS})):
        forest = kept(out, f"{name}-forest", forest_accuracy, data / name)
        print(row(median_run(data, out, name, 2000, "lut")), f"forest {forest:.2%} |", flush=True)
    peers = {
        name: kept(out, f"{name}-peers", peer_points, data / name, options.peers)
        for name in filter(wanted, PEER_SETS)
        if options.peers
    }
    if results:
        plot(results, peers, out / "accuracy.png")


if __name__ == "__main__":
    main()
