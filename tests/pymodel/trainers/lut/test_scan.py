"""The trainer of scanning networks, on made-up streams whose rule is known."""

from dataclasses import replace

import numpy as np
import pytest

from lutwise import (
    Bits,
    Feature,
    InputError,
    Lookup,
    LutClassifier,
    LutRegressor,
    Network,
    SparseClassifier,
)
from lutwise.pymodel.data.dataset import Dataset
from lutwise.pymodel.metrics.rows import accuracy
from lutwise.pymodel.netlist.cost import estimate_cells
from lutwise.pymodel.trainers.augmentation.frames import FrameAugmenter, Strengths
from lutwise.pymodel.trainers.lut.scan.descent import ScanningDescent
from lutwise.pymodel.trainers.lut.scan.hyperparameters import Hyperparameters
from lutwise.pymodel.trainers.lut.scan.voting import PooledBits

QUICK = {"cells": 300, "effort": 0.05}


def dataset_of(codes, targets, frame, task="vote", **more):
    codes = np.asarray(codes).clip(0, 255).astype(np.uint8).reshape(len(codes), np.prod(frame), -1)
    features = tuple(Feature(f"x{k}", 8) for k in range(codes.shape[2]))
    classes = tuple(range(targets.max() + 1)) if task == "vote" else ()
    targets = targets.reshape(len(codes), -1)
    names = tuple(f"y{k}" for k in range(targets.shape[1]))
    return Dataset(features, codes, task, targets, names, classes, frame=frame, **more)


def waves(periods, rng, samples=48):
    """One channel has the period, at any phase, so no sample alone tells it. The other is noise."""
    angles = 2 * np.pi * (np.arange(samples) / periods[:, None] + rng.random((len(periods), 1)))
    return np.stack([128 + 80 * np.sin(angles), 128 + 0 * angles], 2) + rng.normal(
        0, 6, (*angles.shape, 2)
    )


def tones(seed, rows=300, classes=3, **more):
    rng = np.random.default_rng(seed)
    labels = np.arange(rows) % classes
    return dataset_of(waves(np.array([5, 11, 24])[labels], rng), labels, (48,), **more)


def strokes(seed, rows=400):
    """A red stroke, down or across, and a green one that says nothing; each anywhere."""
    rng = np.random.default_rng(seed)
    pictures, labels = rng.normal(30, 8, (rows, 14, 16, 3)), np.arange(rows) % 2
    for picture, label in zip(pictures, labels, strict=True):
        for colour, down in enumerate([label, rng.integers(2)]):
            y, x = rng.integers(2, 8, 2)
            picture[y : y + (5 if down else 2), x : x + (2 if down else 5), colour] = 220
    return dataset_of(pictures, labels, (14, 16))


@pytest.mark.parametrize(
    ("make", "options"),
    [(tones, {}), (tones, {"classes": 2}), (tones, {"sliding": True}), (strokes, {})],
)
def test_a_pattern_is_found_wherever_it_lies(make, options):
    dataset = make(0, **options)
    network = LutClassifier(**QUICK).fit_dataset(dataset).network_
    assert (network.pools.frame, network.pools.sliding) == (dataset.frame, dataset.sliding)
    assert estimate_cells(network) <= QUICK["cells"]
    assert accuracy(network, make(1, **options)) > 0.95


def test_one_shock_in_a_long_noisy_series_is_found():
    def knocks(seed):
        rng, labels = np.random.default_rng(seed), np.arange(200) % 2
        series = rng.normal(100, 12, (200, 160))
        series[np.arange(200), rng.integers(20, 160, 200)] += 120 * labels
        return dataset_of(series, labels, (160,))

    assert accuracy(LutClassifier(**QUICK).fit_dataset(knocks(0)).network_, knocks(1)) > 0.9


def test_augmentation_makes_up_no_category():
    dataset = tones(0, 20)
    dataset.codes[..., 1] = np.arange(48) // 24 * 2
    gears = Feature("gear", 2, categories=("back", "idle", "ahead"))
    augmenter = FrameAugmenter(replace(dataset, features=(dataset.features[0], gears)))
    codes = augmenter.near(np.arange(20), Strengths(1, 1, 4, 0.5), np.random.default_rng(0))
    assert {*codes[..., 1].ravel()} == {0, 2}
    assert (codes != dataset.codes).any(axis=(0, 1)).all()


def test_a_rotation_keeps_the_length_of_each_sensor_s_vector_in_the_user_s_units():
    features = tuple(Feature(f"x{k}", 12, 300 + 100 * k, -2 - k / 9) for k in range(6))
    scales, offsets = np.transpose([(feature.scale, feature.offset) for feature in features])
    codes = np.rint(([0, 0, 1, 0, 0, -0.5] - offsets) * scales).astype(np.uint16)
    still = replace(tones(0, 50), features=features, codes=np.tile(codes, (50, 48, 1)))
    moved = FrameAugmenter(still).near(
        np.arange(50), Strengths(rotation=1), np.random.default_rng(0)
    )
    first, second = np.split(moved / scales + offsets, 2, axis=2)
    assert np.linalg.norm(first, axis=2) == pytest.approx(1, abs=0.01)
    assert second == pytest.approx(-first / 2, abs=0.01)
    assert first[..., 0].std() > 0.1


@pytest.mark.parametrize("family", [LutClassifier, SparseClassifier])
def test_voters_above_the_pools_take_the_linear_head_s_place_in_a_large_network(family):
    def both(seed):
        """A class for each way that the red and the green stroke run."""
        dataset = strokes(seed)
        is_down = (dataset.codes.reshape(-1, 14, 16, 3)[..., :2] > 128).any(axis=2).sum(axis=1) > 2
        return replace(dataset, targets=is_down @ [[1], [2]], classes=(0, 1, 2, 3))

    network = family(cells=1500, effort=0.09).fit_dataset(both(0)).network_
    assert network.layers[-1] is not network.pools
    assert any(isinstance(layer, Lookup) for layer in network.layers) == (family is LutClassifier)
    assert estimate_cells(network) <= 1500
    assert accuracy(network, both(1)) > 0.95


def test_the_trainer_s_pooled_bits_are_the_network_s():
    dataset, rng = strokes(0, 100), np.random.default_rng(0)
    settings = Hyperparameters(300, Strengths(), sweeps=4).without_counting(1)
    linear = ScanningDescent(dataset, settings, rng).run(lambda done: None)
    inputs = PooledBits.around(dataset, linear.taps, linear.detectors)
    layers = inputs.layers(np.ones(len(inputs), bool), threshold_only=False)
    pools = 3 + sum(layer.outputs for layer in layers[:-1]) + np.arange(len(inputs))
    network = Network(dataset.features, layers, Bits(pools, [f"p{k}" for k in pools]))
    bits = np.unpackbits(inputs.columns(dataset.codes).view(np.uint8), axis=1, bitorder="little")
    assert (network.evaluate(dataset.codes) == bits[: len(inputs), :100].T).all()
    assert 0.05 < bits[: len(inputs)].mean() < 0.95


def test_sparse_scans_with_threshold_neurons_alone():
    network = SparseClassifier(**QUICK).fit_dataset(strokes(0)).network_
    assert not any(isinstance(layer, Lookup) for layer in network.layers)
    assert accuracy(network, strokes(1)) > 0.95


def test_a_frequency_is_measured():
    def measured(seed):
        rng = np.random.default_rng(seed)
        hertz = rng.uniform(40, 160, 400)
        return dataset_of(waves(1000 / hertz, rng), hertz, (48,), "levels")

    network = LutRegressor(**QUICK).fit_dataset(measured(0)).network_
    assert accuracy(network, measured(1)) > 0.9


def test_several_yes_or_no_outputs():
    def marked(seed):
        dataset = tones(seed)
        bits = (dataset.targets > [0, 1]).astype(int)
        return dataset_of(dataset.codes, bits, (48,), "bits")

    assert accuracy(LutClassifier(**QUICK).fit_dataset(marked(0)).network_, marked(1)) > 0.95


@pytest.mark.parametrize("heavy", [0, 1])
def test_weights_decide_between_rows_that_are_alike(heavy):
    dataset = tones(0, 100, classes=1)
    labels = np.arange(2).repeat(100)
    twice = dataset_of(np.tile(dataset.codes, (2, 1, 1)), labels, (48,))
    trainer = LutClassifier(**QUICK).fit_dataset(twice.weighted(1 + 4 * (labels == heavy)))
    assert (trainer.network_.evaluate(dataset.codes) == heavy).mean() > 0.9


def test_the_seed_gives_the_same_network_on_one_core(monkeypatch):
    trainer, dataset = LutClassifier(cells=120, effort=0.1), tones(0, 60)
    network = trainer.fit_dataset(dataset).network_
    for module in ("batch", "validation"):
        monkeypatch.setattr(
            f"lutwise.pymodel.trainers.lut.scan.{module}.in_threads",
            lambda jobs: [job() for job in [*jobs][::-1]][::-1],
        )
    assert trainer.fit_dataset(dataset).network_ == network


@pytest.mark.parametrize("frame", [(2,), (3,), (1, 4), (4, 1), (2, 2)])
def test_the_least_frames_and_constant_channels_train(frame):
    labels = np.arange(60) % 2
    blank = dataset_of(np.zeros((60, *frame)), labels, frame)
    assert accuracy(LutClassifier(**QUICK).fit_dataset(blank).network_, blank) == 0.5
    lit = replace(blank, codes=blank.codes + (200 * labels[:, None, None]).astype(np.uint8))
    assert accuracy(LutClassifier(**QUICK).fit_dataset(lit).network_, lit) == 1


def test_a_budget_that_holds_no_network_is_refused():
    with pytest.raises(InputError, match="allow more cells"):
        LutClassifier(cells=8, effort=0).fit_dataset(tones(0))
