"""The default trainer, on made-up tasks whose answers are known."""

from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from itertools import product

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.tree import DecisionTreeClassifier

from lutwise import (
    InputError,
    LutClassifier,
    LutRegressor,
    SparseClassifier,
    SparseRegressor,
    Threshold,
)
from lutwise.pymodel.data import read_dataset
from lutwise.pymodel.metrics.rows import accuracy
from lutwise.pymodel.netlist.cost import estimate_cells, read_bits
from lutwise.pymodel.trainers import threads
from lutwise.pymodel.trainers.lut import descent, moves
from lutwise.pymodel.trainers.lut.bitmatrix import packed, transpose
from lutwise.pymodel.trainers.lut.cuts import cheapest

X, UNSEEN = np.random.default_rng(0).uniform(-1, 1, (2, 800, 4))


def quadrant(x):
    return (x[:, 0] > 0.2) + 2 * (x[:, 1] > -0.3)


def ring(x):
    return np.digitize(np.hypot(x[:, 0], x[:, 1]), [0.5, 0.9])


def quick(kind=LutClassifier, **settings):
    return kind(**{"effort": 0.2} | settings)


def test_a_simple_rule_takes_few_of_the_cells_on_offer():
    model = quick(cells=1000).fit(X, quadrant(X))
    assert model.score(UNSEEN, quadrant(UNSEEN)) > 0.98
    assert estimate_cells(model.network_) < 150


def test_xor_is_found_though_no_single_wire_helps():
    def xor(x):
        return x[:, 0] * x[:, 1] > 0

    assert quick(cells=300).fit(X, xor(X)).score(UNSEEN, xor(UNSEEN)) > 0.95


def test_a_truth_table_is_learned_whole():
    rows = np.array([*product((0, 1), repeat=4)])
    bits = np.random.default_rng(0).integers(0, 2, (16, 5))
    assert (LutClassifier().fit(rows, bits).predict(rows) == bits).all()


@pytest.mark.parametrize("classes", [2, 3])
def test_parity_is_learned_from_its_truth_table(classes):
    rows = np.array([*product((0, 1), repeat=8)])
    assert (
        quick(cells=60)
        .fit(rows, rows.sum(axis=1) % classes)
        .score(rows, rows.sum(axis=1) % classes)
        == 1
    )


def test_levels_follow_a_curve_and_a_constant():
    def curve(x):
        return np.c_[100 + 30 * np.sin(2 * x[:, 0]) + 10 * x[:, 1], np.full(len(x), 7)]

    errors = quick(LutRegressor, cells=600).fit(X, curve(X)).predict(UNSEEN) - curve(UNSEEN)
    assert (np.abs(errors).mean(axis=0) < [3, 1e-6]).all()


def test_a_rare_class_is_not_drowned_and_one_seen_once_does_no_harm():
    def steer(x):
        return np.where(x[:, 0] > 0.9, "left", np.where(x[:, 0] < -0.9, "right", "straight"))

    labels = steer(X)
    labels[0] = "stop"
    turning = steer(UNSEEN) != "straight"
    assert quick(cells=300).fit(X, labels).score(UNSEEN[turning], steer(UNSEEN)[turning]) > 0.9


@pytest.mark.parametrize("input_cells", [False, True])
@pytest.mark.parametrize("cells", [15, 60, 250])
def test_the_budget_holds(cells, input_cells):
    network = quick(cells=cells, input_cells=input_cells, effort=0).fit(X, ring(X)).network_
    assert estimate_cells(network) + input_cells * len(read_bits(network)) <= cells


def test_a_budget_that_nothing_fits_is_refused():
    with pytest.raises(InputError, match="allow more cells"):
        quick(cells=1, effort=0).fit(X, ring(X))


def test_the_seed_decides_the_network():
    first, again, other = (quick(cells=150, random_state=s).fit(X, ring(X)) for s in (1, 1, 2))
    assert first.network_ == again.network_ != other.network_


def test_a_warm_start_trims():
    dataset = read_dataset((X, ring(X)))
    model = quick(cells=200, warm_start=True).fit_dataset(dataset)
    before = model.network_
    cells = estimate_cells(before) - 5
    after = model.set_params(cells=cells).fit_dataset(dataset).network_
    assert estimate_cells(after) <= cells
    assert len(after.head.wires) == len(before.head.wires)
    assert accuracy(after, dataset) > accuracy(before, dataset) - 0.05


def test_a_deep_trim_does_less_harm_than_a_rising_price_alone(monkeypatch):
    digits = load_digits()
    dataset = read_dataset((digits.images, digits.target))
    models = [quick(cells=600, warm_start=True, random_state=seed) for seed in range(3)]
    runs = [model.fit_dataset(dataset)._last[0] for model in models]

    def trimmed_loss():
        copies = deepcopy(runs)
        assert all(each.trim(470) <= 470 for each in copies)
        return sum(each.loss(dataset) for each in copies)

    settled = trimmed_loss()
    monkeypatch.setattr(descent, "_SETTLING_SWEEPS", 0)
    assert settled < 0.9 * trimmed_loss()


def test_pictures():
    digits = load_digits()
    model = quick(cells=800).fit(digits.images[::2], digits.target[::2])
    assert model.score(digits.images[1::2], digits.target[1::2]) > 0.9


def test_the_cheapest_cut_has_the_most_trailing_ones():
    for low, high in product(range(40), repeat=2):
        if low <= high:
            assert cheapest(low, high) == max(range(low, high + 1), key=lambda c: c ^ c + 1)


def test_packed_bits_transpose():
    bits = np.random.default_rng(0).random((128, 17 * 64)) < 0.5
    turned = np.empty((17 * 64, 2), np.uint64)
    transpose(packed(bits), turned, 0)
    assert (turned == packed(bits.T)).all()


def test_weights_move_the_border_between_classes_that_overlap():
    rng = np.random.default_rng(0)
    rare = rng.random(6000) < 0.04
    rows = rng.normal(size=(6000, 3)) + np.outer(rare, [2, 0, 0])
    dataset = read_dataset((rows, rare)).weighted(class_weight="balanced")
    network = quick(cells=300).fit_dataset(dataset.take(np.arange(2000))).network_
    assert accuracy(network, dataset.take(np.arange(2000, 6000))) > 0.8  # the best is 0.84


@pytest.mark.parametrize("effort", [0, 0.2])
def test_of_two_rows_that_disagree_the_heavier_wins(effort):
    rows, labels = np.r_[X[:200], X[:200]], np.r_[X[:200, 0] > 0, X[:200, 0] <= 0].astype(int)
    for weights, right in (([9, 1], UNSEEN[:, 0] > 0), ([1, 9], UNSEEN[:, 0] <= 0)):
        dataset = read_dataset((rows, labels)).weighted(np.repeat(weights, 200))
        network = quick(cells=40, effort=effort).fit_dataset(dataset).network_
        assert (network.predict(UNSEEN) == right).mean() > 0.9


def test_the_number_of_cores_does_not_change_the_network(monkeypatch):
    monkeypatch.setattr(moves, "_SHARED_ROWS", 0)
    networks = []
    for cores in (1, 5):
        with ThreadPoolExecutor(cores) as workers:
            monkeypatch.setattr(moves, "CORES", cores)
            monkeypatch.setattr(threads, "_WORKERS", workers)
            networks.append(quick(cells=150).fit(X[:200], ring(X[:200])).network_)
    assert networks[0] == networks[1]


def test_once_a_budget_is_enough_a_larger_one_changes_nothing():
    first, *others = (quick(cells=c).fit(X, quadrant(X)).network_ for c in (400, 1000, 5000))
    assert others == [first, first]


def test_sentinels_gaps_and_decades_cost_nothing_against_a_tree():
    rng = np.random.default_rng(0)
    rows = np.c_[10 ** rng.uniform(-6, 6, 3000), rng.normal(size=(3000, 2))]
    rows[rng.random(3000) < 0.15, 1] = -9999
    rows[rng.random(3000) < 0.15, 2] = np.nan
    labels = np.where(np.isnan(rows[:, 2]), 2, (rows[:, 0] > 1e-3) & (rows[:, 1] > 0.3))
    ours, tree = (
        model.fit(rows[:1000], labels[:1000]).score(rows[1000:], labels[1000:])
        for model in (quick(cells=300), DecisionTreeClassifier(random_state=0))
    )
    assert ours > tree - 0.01


def test_sparse_has_only_threshold_neurons_of_four_inputs():
    model = quick(SparseClassifier, cells=300).fit(X, ring(X))
    _, *layers = model.network_.layers
    assert all(isinstance(layer, Threshold) for layer in layers)
    assert max(np.count_nonzero(layer.weights, axis=1).max() for layer in layers) == 4
    assert estimate_cells(model.network_) <= 300
    assert model.score(UNSEEN, ring(UNSEEN)) > 0.9


def test_sparse_learns_numbers():
    model = quick(SparseRegressor, cells=300, effort=0).fit(X, X[:, 0] * X[:, 1])
    assert model.score(UNSEEN, UNSEEN[:, 0] * UNSEEN[:, 1]) > 0.85
