"""Teach mode, in the closed loop."""

from dataclasses import replace
from pathlib import Path

import pytest

from lutwise.boards.learning import learner_for
from lutwise.hdl.learning_tops import LearningRobot
from lutwise.pymodel.robot import Robot
from lutwise.pymodel.world import courses, run
from lutwise.sim_tests.harness.runner import Circuit, choose_simulator, run_bench

CLOCK_HZ, LAPS = 32_000, 2
FAST = Robot.example("line_follower")
ROBOT = replace(FAST, motors=replace(FAST.motors, cap=30))  # a speed that a hand can follow


@pytest.fixture(scope="module")
def story():
    learner = learner_for(None, "icebreaker", ROBOT)
    assert not learner.counts.any()
    top = LearningRobot(ROBOT, learner.network, CLOCK_HZ, pwm_hz=250)
    *tracks, unseen = courses(ROBOT, LAPS + 1, 0)
    job = ROBOT, learner.network, CLOCK_HZ, top.baud, tracks, unseen
    bench = Path(__file__).with_name("teach_bench.py")
    return run_bench(bench, Circuit.of(top), job, simulator=choose_simulator(long_job=True))


def test_an_untaught_robot_stands_still_when_it_is_armed(story):
    assert story["untaught"] == (1, (0, 0))


def test_a_robot_taught_for_two_laps_finishes_an_unseen_track_alone(story):
    assert [lap.ending for lap in story["taught"]] == ["finished"] * LAPS
    assert story["alone"].ending == "finished"


def test_the_tables_read_back_drive_other_tracks_too(story):
    finished = sum(lap.completed for lap in run(ROBOT, story["network"], courses(ROBOT, 100, 1)))
    print(finished, [lap.seconds for lap in story["taught"]], story["alone"].seconds)
    assert finished >= 90


def test_the_tables_are_locked_while_the_motors_run(story):
    assert story["clear_while_armed"]["refused"]
