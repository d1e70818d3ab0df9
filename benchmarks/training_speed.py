"""Training time and accuracy beside a checkout of another version: the table in docs/training.md.

    git worktree add ../release 25ef559
    python benchmarks/training_speed.py DATA ../release [--only small medium] [--seeds 0 1 2]

Each job is `lutwise.train` or `compare` in a fresh process, timed by the clock once its imports
and kernels are loaded. It includes reading the rows and packing the result.
DATA is as docs/benchmarks.md describes it. 25ef559 also needs charset-normalizer and clevercsv.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

JOBS = {  # the set, the training rows taken from it, and the budget
    "small": ("satimage", 400, {}),
    "small-letter": ("letter", 400, {}),
    "medium": ("satimage", None, {"cells": 2000}),
    "medium-letter": ("letter", 5000, {"cells": 2000}),
    "mnist": ("mnist", None, {"cells": 2000}),
    "mnist-board": ("mnist", None, {"board": "icebreaker"}),
    "compare": ("satimage", None, {}),
    "classes": ("300 classes", 6000, {}),
}


def load(data, name, rows):
    """Training rows and test rows, each as `(X, y)`."""
    rng = np.random.default_rng(0)
    if name == "300 classes":  # Gaussian clusters
        labels = np.arange(2 * rows) % 300
        x = rng.normal(size=(300, 16))[labels] + rng.normal(0, 0.3, (len(labels), 16))
        y = np.char.add("class ", labels.astype(str))
        return (x[:rows], y[:rows]), (x[rows:], y[rows:])
    if not (data / name).is_dir():
        arrays = np.load(data / f"{name}.npz")
        return [(arrays[f"x_{part}"], arrays[f"y_{part}"]) for part in ("train", "test")]
    train, test = (
        np.loadtxt(data / name / f"{part}.csv", str, delimiter=",", skiprows=1)
        for part in ("train", "test")
    )
    train = rng.permutation(train)[:rows]
    return [(table[:, :-1].astype(float), table[:, -1]) for table in (train, test)]


def measure(data, job, seed):
    import lutwise  # whichever version is on the path

    name, rows, budget = JOBS[job]
    (x, y), test = load(data, name, rows)
    few = x[:100].reshape(100, -1)[:, :40], np.arange(100) % 3
    lutwise.train(few, holdout=False, settings={"effort": 0.05})
    run = lutwise.compare if job == "compare" else lutwise.train
    start = time.perf_counter()
    result = run((x, y), test=test, seed=seed, **budget)
    best = result.winner if job == "compare" else result.test
    return time.perf_counter() - start, best.accuracy


def run(checkout, data, job, seed):
    command = [sys.executable, __file__, data, checkout, "--measure", job, str(seed)]
    environment = os.environ | {"PYTHONPATH": str(checkout / "src")}
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("other", type=Path, help="a checkout of the other version")
    parser.add_argument("--only", nargs="+", choices=JOBS, default=JOBS)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0], help="to take means over")
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.measure:
        job, seed = given.measure
        print(json.dumps(measure(given.data, job, int(seed))))
        return
    print("| Job | Seconds | The other's | Times as fast | Accuracy | The other's |")
    for job in given.only:
        checkouts = given.other, Path(__file__).parent.parent
        runs = [[run(c, given.data, job, seed) for c in checkouts] for seed in given.seeds]
        (their_s, theirs), (our_s, ours) = np.mean(runs, axis=0)
        times = f"{our_s:.1f} | {their_s:.1f} | {their_s / our_s:.1f}"
        print(f"| {job} | {times} | {ours:.2%} | {theirs:.2%} |", flush=True)


if __name__ == "__main__":
    main()
