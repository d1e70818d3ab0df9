"""A budget is a promise, kept by real packing even when a trainer misjudges its size."""

import numpy as np
import pytest
from sklearn.datasets import load_wine

from lutwise import InputError, Lookup, Network, Robot, train
from lutwise.boards.fitting import board_usage, usable_cells
from lutwise.boards.toolchain.tools import core_cells
from lutwise.pymodel.data import read_dataset
from lutwise.pymodel.heads import Bits
from lutwise.pymodel.netlist.cost import read_bits
from lutwise.pymodel.trainers.base import NetworkClassifier
from lutwise.workflows import budget

WINE = read_dataset(load_wine(return_X_y=True))
BITS = read_dataset((np.eye(16, dtype=bool), np.arange(16) % 2))


class Spendthrift(NetworkClassifier):
    """Makes half as many tables again as it has cells, and never fewer than 12."""

    def __init__(self, cells=None, warm_start=False, random_state=None):
        self.cells, self.warm_start, self.random_state = cells, warm_start, random_state

    def _train(self, dataset, rng):
        count = max(12, self.cells * 3 // 2)
        wires = [rng.permutation(16)[:4] for _ in range(count)]
        layer = Lookup(wires, [rng.permutation(16) < 7 for _ in range(count)])
        names = [f"y{k}" for k in range(count)]  # not the dataset's, so they cannot be calibrated
        head = Bits(16 + np.arange(count), names, temperatures=(1,) * count)
        return Network(dataset.features, [layer], head)


@pytest.fixture
def spendthrift(monkeypatch):
    monkeypatch.setattr(budget, "estimator", lambda _, task, **settings: Spendthrift(**settings))


def test_a_trainer_that_overspends_is_held_to_the_budget(spendthrift):
    result = budget.fit(BITS, cells=60)
    assert 45 <= result.core_cells == core_cells(result.network) <= 60
    assert result.trainer.warm_start


def test_an_impossible_budget_is_refused_with_its_numbers(spendthrift):
    with pytest.raises(InputError, match=r"takes 1\d logic cells, and the budget is 8\b"):
        budget.fit(BITS, cells=8)


def test_a_board_bounds_the_whole_design():
    result = budget.fit(WINE, "perceptron", board="icestick")
    assert (
        result.core_cells < result.cells == board_usage(result.network, "icestick")[0].cells <= 1280
    )


def test_block_rams_hold_input_bits_so_that_the_core_gets_their_cells():
    rng = np.random.default_rng(0)
    noise = read_dataset((rng.integers(2, size=(6000, 900)), rng.integers(2, size=6000)))
    result = budget.fit(noise, board="icestick", effort=0)
    assert result.brams == 16
    assert result.cells <= 1280 < result.core_cells + len(read_bits(result.network))


def test_no_budget_runs_no_tool(monkeypatch):
    monkeypatch.delattr(budget, "core_usage")
    assert budget.fit(WINE, "hebb").core_cells is None


@pytest.mark.parametrize(("ordered", "in_a_bend"), [(True, "left"), (False, "straight")])
def test_a_log_that_is_nine_tenths_straight_still_learns_to_steer(ordered, in_a_bend):
    bend = np.arange(600) % 10 < 3
    action = np.where(np.arange(600) % 10 == 0, "left", "straight")  # a tap in every third row
    trained = train((bend[:, None], action), ordered=ordered, settings={"effort": 0})
    assert trained.network.predict([[0], [1]]).tolist() == ["straight", in_a_bend]


def test_a_robot_gets_what_it_leaves_of_its_board(tmp_path):
    """Noise needs every cell that it can get."""
    rng = np.random.default_rng(0)
    rows = zip(*rng.integers(0, 256, (3, 1500)), rng.choice(["left", "right"], 1500), strict=True)
    lines = ["left,front,right,action", *(",".join(map(str, row)) for row in rows)]
    (tmp_path / "log.csv").write_text("\n".join(lines))
    robot, options = Robot.example("obstacle_avoider"), {"settings": {"effort": 0.1}}
    trained = train(tmp_path / "log.csv", robot=robot, board="icestick", holdout=False, **options)
    assert 1000 < trained.cells <= usable_cells("icestick") and trained.core_cells < 700
    with pytest.raises(InputError, match="reads 'left', which the robot does not have"):
        train(tmp_path / "log.csv", robot=Robot.example("line_follower"))
