import base64
import json
import re
from dataclasses import replace

import numpy as np
import pytest
from distributed import Client, LocalCluster
from joblib import parallel_config

from lutwise import (
    AnnealClassifier,
    Bits,
    Feature,
    InputError,
    Lookup,
    Network,
    Threshold,
    compare,
    score,
)
from lutwise.boards.timing import core_fmax_mhz
from lutwise.boards.toolchain.tools import core_cells
from lutwise.cli import main
from lutwise.pymodel.data.dataset import Dataset
from lutwise.pymodel.metrics.results import Entry, Results, is_within_noise
from lutwise.pymodel.metrics.robustness import with_flips, with_noise
from lutwise.pymodel.netlist.cost import estimate_cells
from lutwise.pymodel.trainers.lut import estimators
from lutwise.reports.comparison import recommendation, worth
from lutwise.workflows import sweep

HOSTILE = "</svg><script>$a$"


@pytest.fixture
def in_process():
    """No workers: they are slow to start, and would not see what a test has patched."""
    with parallel_config(backend="sequential"):
        yield


def table(path, header, *columns):
    rows = (",".join(map(str, row)) for row in zip(*columns, strict=True))
    path.write_text("\n".join([header, *rows]), "utf-8")
    return path


def corners(path, seed):
    """Opposite corners share a class, so no one layer can do well."""
    x, y = np.random.default_rng(seed).integers(0, 64, (2, 300))
    return table(path, "x,y,corner", x, y, np.where((x > 31) ^ (y > 31), HOSTILE, "左"))


def test_the_command_finds_the_better_family(tmp_path, capsys):
    train, test, out = (
        corners(tmp_path / "a.csv", 0),
        corners(tmp_path / "b.csv", 1),
        tmp_path / "o",
    )
    out.mkdir()
    (out / "smaller.lutwise").write_text("from an earlier run")
    options = "--family perceptron,anneal --cells 1,100 --seeds 2 --jobs 2 --json"
    assert main(["compare", str(train), "--test", str(test), "-o", str(out), *options.split()]) == 0
    facts = json.loads(capsys.readouterr().out)

    loser, winner = facts["results"]
    assert (loser["family"], winner["family"], facts["winner"]) == ("perceptron", "anneal", winner)
    assert loser["accuracy"] < 0.8 < 0.9 < winner["accuracy"]
    assert "Use --family anneal --cells 100" in facts["recommendation"]
    assert "more than noise" in facts["recommendation"]
    assert len(facts["refusals"]) == 2  # nothing fits in one cell
    assert facts["baseline"] < 0.6 < 0.9 < facts["references"]["random forest"]
    assert winner["latency_ns"] == pytest.approx(1000 / winner["fmax_mhz"])
    for curve in (list(winner["noisy"].values()), list(winner["flipped"].values())):
        assert curve[0] == pytest.approx(np.mean(winner["accuracies"]))
        assert curve[-1] < curve[0]

    saved = Network.load(out / "model.lutwise")
    assert score(saved, test).accuracy == winner["accuracy"]
    assert core_cells(saved) == winner["core_cells"] <= 100
    assert sorted(path.name for path in out.iterdir()) == ["model.lutwise", "report.html"]

    page = (out / "report.html").read_text("utf-8")
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert len(sources) == 3 and all(source.startswith("data:") for source in sources)
    confusion = base64.b64decode(sources[-1].partition(",")[2]).decode()
    assert "左" in confusion and "&lt;/svg&gt;" in confusion and "<script" not in page + confusion


@pytest.mark.parametrize("task", ["bits", "levels"])
def test_other_tasks_hold_out_stretches_of_time(task, tmp_path, in_process):
    a, b = np.random.default_rng(0).integers(0, 16, (2, 100))
    labels = (1 * (a > 7), 1 * (b > 3)) if task == "bits" else (2 * a - b, b)
    data = table(tmp_path / "log.csv", "a,b,p,q", a, b, *labels)
    settings = {"families": ["anneal"], "cells": 80, "seeds": 1, "fmax": False}
    found = compare(data, label="p,q", regress=task == "levels", ordered=True, **settings)
    held = found.results.test.codes[:, 0].tolist()
    assert any(a[start : start + 5].tolist() == held[:5] for start in range(100))
    assert found.winner.accuracy > 0.9
    assert "stretches of time" in found.save(tmp_path)[0].read_text("utf-8")


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"families": ["svm"]}, "no family"), ({"cells": [0]}, "from 1 to"), ({}, "too few")],
)
def test_bad_input_is_refused_before_any_training(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        compare(table(tmp_path / "a.csv", "a,b", [0, 1, 1], [1, 0, 0]), **settings)


def test_an_entry_that_packs_over_its_budget_is_fitted_again(tmp_path, monkeypatch, in_process):
    real = AnnealClassifier._train
    budgets = iter([2000])  # the first training overspends, as if its estimate had been short

    def careless(self, dataset, rng):
        self.cells = next(budgets, self.cells)
        networks.append(real(self, dataset, rng))
        return networks[-1]

    networks = []
    monkeypatch.setattr(AnnealClassifier, "_train", careless)
    x, y = np.random.default_rng(0).integers(0, 64, (2, 100))
    data = table(tmp_path / "a.csv", "x,y,above", x, y, 1 * (x > y))
    found = compare(data, families=["anneal"], cells=8, seeds=1, fmax=False)
    assert estimate_cells(networks[0]) > 8 >= found.winner.core_cells


def test_each_failure_costs_only_its_own_part(tmp_path, monkeypatch, in_process):
    def fail(*_):
        raise ZeroDivisionError("planted")

    counts = iter([fail, core_cells])  # for hebb, and then for the perceptron
    monkeypatch.setattr(AnnealClassifier, "_train", fail)
    monkeypatch.setattr(sweep.tools, "core_cells", lambda network: next(counts)(network))
    monkeypatch.setattr(sweep, "core_fmax_mhz", fail)
    monkeypatch.setattr(sweep, "_reference", fail)
    x, y = np.random.default_rng(0).integers(0, 8, (2, 100))
    data = table(tmp_path / "a.csv", "x,y,above", x, y, 1 * (x > y))
    found = compare(data, families=["anneal", "hebb", "perceptron"], cells=200, seeds=1)

    assert [(e.family, e.fmax_mhz) for e in found.results.entries] == [("perceptron", None)]
    assert [note.partition(":")[0] for note in found.refusals] == [
        "anneal at 200 cells",
        "The random forest has no score",
        "The floating-point MLP has no score",
        "hebb at 200 cells",
        "perceptron at 200 cells has no Fmax",
    ]
    assert str(found).count("planted") == 5
    assert found.save(tmp_path)[0].read_text("utf-8").count("planted") == 5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o a.csv", "a.csv"),
        ("-o taken", "smaller.lutwise is a folder"),
        ("-o . --test report.html", "is an input"),
        ("-o out --test absent.csv", "absent.csv"),
        ("-o out --test other.csv", "other.csv"),
        ("-o out --board icebraker", "no board"),
    ],
)
def test_the_command_finds_bad_paths_before_training(
    arguments, message, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr(sweep, "run_all")
    corners(tmp_path / "a.csv", 0)
    corners(tmp_path / "report.html", 1)
    table(tmp_path / "other.csv", "p,q", [0, 1], [1, 0])
    (tmp_path / "taken" / "smaller.lutwise").mkdir(parents=True)
    before = sorted(tmp_path.rglob("*"))
    assert main(["compare", "a.csv", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
    assert sorted(tmp_path.rglob("*")) == before


def right(*counts, rows=1000):
    """The per-row scores of seeds that get their first so many rows right."""
    return 1.0 * (np.arange(rows) < np.array(counts)[:, None])


def test_noise_comes_from_rows_seeds_and_time():
    assert is_within_noise(right(900), right(898))
    assert not is_within_noise(right(900), right(880))
    assert is_within_noise(right(900), right(880), ordered=True)  # all in one stretch
    assert not is_within_noise(right(900, 900, 900), right(880, 880, 880))
    assert is_within_noise(right(860, 900, 940), right(880, 880, 880))


def results(baseline, **families):
    test = Dataset((Feature("x"),), np.zeros((1000, 1), int), "vote", np.zeros((1000, 1)), ("y",))
    entries = [
        Entry(family, 500, None, 0, count / 1000, right(count), cells, None, 1, {}, {})
        for family, (count, cells) in families.items()
    ]
    return Results(entries, test, right(baseline)[0], {})


def test_the_recommendation_offers_a_close_and_smaller_entry():
    said = recommendation(results(500, lut=(900, 400), mlp=(899, 100), hebb=(700, 50)))
    assert said == (
        "Use --family lut --cells 500: 90.00% in 400 cells. Its lead is within noise over mlp at "
        "500 cells. If cells are short, use --family mlp --cells 500: 89.90% in 100 cells."
    )
    assert "No family is clearly better" in recommendation(results(899, lut=(900, 400)))


def test_like_is_set_beside_like_and_only_what_was_measured():
    families = {"lut": (900, 400), "sparse": (902, 400), "mlp": (800, 90), "wisard": (900, 50)}
    assert worth(results(500, **families)) == [
        "At 500 cells: with the same search, the kind of neuron is worth 0.20 points (sparse over "
        "lut, within noise); with threshold neurons, the trainer is worth 10.20 points (sparse "
        "over mlp); with lookup neurons, the trainer is worth 0.00 points (lut and wisard tie)."
    ]
    assert worth(results(500, lut=(900, 400), mlp=(800, 90))) == []


def test_scanning_networks_are_compared(tmp_path, monkeypatch, in_process):
    real = estimators.best_scanning_descent
    monkeypatch.setattr(
        estimators, "best_scanning_descent", lambda data, limits, _, rng: real(data, limits, 0, rng)
    )
    take = np.arange(480) // 40
    x = np.round(50 * np.sin(np.arange(480) * np.where(take % 2, 1.1, 0.2)))
    data = table(tmp_path / "log.csv", "x,take,label", x, take, take % 2)
    found = compare(data, window=12, group="take", cells=200, seeds=1, fmax=False)
    assert [entry.family for entry in found.results.entries] == ["lut", "sparse"]
    assert len(found.results.references) == 2 and found.winner.accuracy > 0.9
    assert "kind of neuron is worth" in str(found) and "trainer is worth" not in str(found)
    page, model, *_ = found.save(tmp_path)
    assert "windows of 12 samples" in page.read_text("utf-8") and "Fmax" not in found.method
    assert not re.search("Fmax|Latency|seeds", str(found) + page.read_text("utf-8"))
    assert (Network.load(model).samples, Network.load(model).group) == (12, "take")


def test_a_dask_cluster_does_the_work_and_finds_the_same(tmp_path):
    data = corners(tmp_path / "a.csv", 0)
    settings = {"families": ["hebb"], "cells": [1, 100], "seeds": 2, "fmax": False}
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        Client(cluster) as client,
        parallel_config(backend="dask"),
    ):
        spread = compare(data, **settings)
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    with parallel_config(backend="sequential"):
        alone = compare(data, **settings)
    assert sum(done.values()) >= 6
    assert (spread.winner.network, spread.refusals) == (alone.winner.network, alone.refusals)


def test_damage_comes_at_the_rate_asked_for():
    rng, features = np.random.default_rng(0), (Feature("wide", 12), Feature("bit"))
    codes = np.column_stack([rng.normal(2000, 200, 20_000), rng.random(20_000) < 0.5]).astype(int)
    dataset = Dataset(features, codes, "bits", codes[:, 1:], ("y",))
    changes = with_noise(dataset, 0.2, rng).codes - codes
    assert changes[:, 0].std() == pytest.approx(40, rel=0.05)
    assert abs(changes[:, 1]).mean() == pytest.approx(0.1, rel=0.1)

    tables = Lookup(np.ones((1000, 4), int), np.zeros((1000, 16), bool))
    neurons = Threshold([0, 1], np.tile([15, 0], (4000, 1)), np.ones(4000, int))
    network = Network(features, [tables, neurons], Bits([2], ["y"]))
    assert with_flips(network, 0, rng) == network
    tables, neurons = with_flips(network, 0.1, rng).layers
    assert tables.tables.mean() == pytest.approx(0.1, rel=0.1)
    assert (neurons.weights[:, 0] == 15).mean() == pytest.approx(0.9**5, rel=0.05)
    assert not neurons.weights[:, 1].any()


def test_fmax_falls_with_depth():
    neuron = Threshold(range(16), np.ones((1, 16)), [2000])
    deep = Network([Feature(f"x{k}", 8) for k in range(16)], [neuron], Bits([16], ["y"]))
    shallow = replace(deep, layers=[Threshold([0], [[1]], [100])])
    assert core_fmax_mhz(shallow, "icestick") > 2 * core_fmax_mhz(deep, "icestick")
