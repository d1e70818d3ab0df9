"""Coaching, and that practice is the same world as the trial."""

from dataclasses import replace

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from lutwise import InputError, Robot, coach, drive
from lutwise.pymodel.robot import Digital, QtrRc
from lutwise.pymodel.world import NetworkDriver, Pid, PidDriver, courses, harder_worlds, run
from lutwise.pymodel.world.coach import tune_pid
from lutwise.pymodel.world.coach.encoding import ON_LINE, LineEncoding, RoomEncoding
from lutwise.pymodel.world.coach.evolution import Strategy, evolve
from lutwise.pymodel.world.coach.genome import line_genome, room_genome
from lutwise.pymodel.world.coach.imitation import imitate
from lutwise.pymodel.world.coach.policy import Controllers
from lutwise.pymodel.world.coach.practice import Practice
from lutwise.pymodel.world.plant import plants
from lutwise.pymodel.world.referee import rules

LINE, AVOIDER = Robot.example("line_follower"), Robot.example("obstacle_avoider")
BAR = [QtrRc(f"s{k}", f"io{9 + k}", x_mm=90, y_mm=9.525 * (3.5 - k)) for k in range(8)]
EYES = [Digital(f"s{k}", f"io{9 + k}", floor=False, angle_deg=40 - 40 * k) for k in range(3)]
PID = Pid(0.5, 0.2, 0.05, 0.013, 0.03, 1.4, 0.2, 0.1)
ROBOTS = {
    "line": LINE,
    "eight shades, trimmed": replace(LINE, sensors=BAR, motors=replace(LINE.motors, trim=5)),
    "no memory, 10 ms steps": Robot.example("two_motors_and_led"),
    "1 ms steps": replace(LINE, timing=replace(LINE.timing, feedback_ms=1)),
    "avoid": AVOIDER,
    "infrared": replace(AVOIDER, sensors=EYES),
    "wall": Robot.example("wall_follower"),
}


def encoded(robot):
    return (LineEncoding if robot.task == "line" else RoomEncoding)(robot)


def both_ways(encoding, controllers, twin):
    """The last of the `controllers` in practice, and its twin in `run`, in random worlds."""
    robot, tracks = encoding.robot, courses(encoding.robot, 6, practice=True)
    practice = Practice(encoding, tracks, np.random.default_rng(0))
    practice.legs, practice.rules, practice.plants = 1, rules(robot), plants(robot, tracks)
    practice.rules["steps"] = 400
    results = practice.rollouts(controllers, np.arange(6)[:, None] * [1, 0, 1])[-1]
    laps = []

    def for_a_while(values, world):
        world.rules["steps"] = practice.rules["steps"]
        laps[:] = [world]
        return twin(values, world)

    unstopped = replace(robot, timing=replace(robot.timing, frozen_ms=0))
    assert sum(lap.metres for lap in run(unstopped, for_a_while, tracks)) > 1
    for name in ("ending", "steps", "progress", "crowding"):
        assert results[name].tolist() == laps[0].card[name].tolist()


@pytest.mark.parametrize(
    ("name", "by_action"), [*((name, False) for name in ROBOTS), ("line", True), ("avoid", True)]
)
def test_a_policy_in_practice_drives_just_as_its_network_does(name, by_action):
    robot, rng = ROBOTS[name], np.random.default_rng(0)
    encoding = encoded(robot)
    if robot.task == "line":
        genome = line_genome(encoding, PID, by_action)
    else:
        votes = rng.normal(0, 0.1, (encoding.count, 2, 1 << encoding.bits)) + np.array([[0.2], [0]])
        genome = room_genome(encoding, votes, by_action)
    quantities = genome.quantities(rng.normal(0, 0.1, (20, len(genome.terms))))
    network = genome.policy.network(quantities[-1])
    both_ways(encoding, genome.policy.controllers(quantities), NetworkDriver(robot, network))


@pytest.mark.parametrize("name", ["line", "eight shades, trimmed"])
def test_a_pid_in_practice_drives_just_as_it_does_on_trial(name):
    robot = ROBOTS[name]
    both_ways(encoded(robot), Controllers(gains=PID.gains[None]), PidDriver(robot, PID))


def test_shades_place_the_line_more_finely_than_bits_can():
    def error_mm(sensors):
        encoding, truth = encoded(replace(LINE, sensors=sensors)), np.linspace(-20, 20, 401)
        aside = np.array([sensor.y_mm for sensor in sensors])
        shades = ((9.5 - np.abs(truth[:, None] - aside)) / 8 + 0.5).clip(0, 1)
        values = np.pad(np.rint(shades * sensors[0].feature.top).astype(int), ((0, 0), (0, 4)))
        codes = encoding.codes(values)[:, 0]
        assert (encoding.kinds[codes] == ON_LINE).all()
        return np.abs(encoding.places[codes] * aside[0] - truth).mean()

    assert error_mm(BAR) < 0.75 * error_mm([replace(sensor, bits=1) for sensor in BAR])


def test_the_evolution_strategy_follows_a_narrow_noisy_valley():
    rng, steepness = np.random.default_rng(0), np.array([[10, 10, 0], [1, -1, 0], [0, 0, 0.3]])

    def costs(genes, legs):
        return (((genes - [1, -2, 3]) @ steepness.T) ** 2).sum(axis=1) + rng.normal(
            0, 0.01, len(genes)
        )

    strategy = Strategy(200, (1, 1), (0.2, 0.05), (2, 1), 0.3, 0.3)
    assert evolve("", costs, 3, strategy, 1, rng) == pytest.approx([1, -2, 3], abs=0.1)


def test_imitation_drives_and_evolution_speeds_it_up():
    taught, evolved = (
        drive(coach(LINE, effort=e), LINE, pid=False, harder=False) for e in (0, 0.1)
    )
    assert min(taught.completed, evolved.completed) >= 17
    assert evolved.lap_s < 0.8 * taught.lap_s


def test_the_seed_settles_the_network_whatever_the_number_of_cores(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 1)
    first = coach(LINE, effort=0.02, seed=1)
    monkeypatch.setattr("os.cpu_count", lambda: 5)
    assert first == coach(LINE, effort=0.02, seed=1) != coach(LINE, effort=0.02, seed=2)


def test_imitation_is_rounded_alike_whatever_the_number_of_cores():
    def votes(threads):
        with threadpool_limits(threads):
            return imitate(encoded(AVOIDER), courses(AVOIDER, 8, practice=True)).tolist()

    assert votes(1) == votes(4)


def test_a_network_can_pick_among_the_actions():
    robot = ROBOTS["avoid"]
    network = coach(robot, "actions", effort=0.1)
    assert network.head.classes == tuple(robot.actions)
    assert drive(network, robot, harder=False).completed >= 15


@pytest.mark.parametrize("name", ["avoid", "wall"])
def test_in_100_unseen_rooms_it_keeps_moving_and_hits_at_most_once(name):
    trial = drive(coach(ROBOTS[name]), ROBOTS[name], 100)
    # Processors round differently, so each coaches another network, as another seed would. About
    # 1 in 60 runs then ends early, and 1 in 25 hits a corner where walls hide each other.
    assert trial.completed >= 96 and trial.hits <= 1 and trial.lap_s is None
    assert all(lap.seconds == 60 and lap.metres > 10 for lap in trial.runs if lap.completed)
    assert min(world.speed_m_s for world in trial.worlds.values()) >= 0.2
    if name == "avoid":
        assert max(world.hits for world in trial.harder.values()) <= 8


def test_drive_reports_the_worlds_that_a_robot_can_feel():
    robot = ROBOTS["infrared"]
    trial = drive(coach(robot, effort=0), robot, 3)
    assert "infrared range a third shorter" in trial.harder and not any(
        "echo" in k for k in trial.harder
    )
    for name, world in trial.harder.items():
        assert [lap.course.start for lap in world.runs] == [lap.course.start for lap in trial.runs]
        assert {lap.course.conditions for lap in world.runs} == {harder_worlds(robot)[name]}


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (lambda: coach(replace(LINE, motors=replace(LINE.motors, cap=8))), "raise `cap`"),
        (lambda: coach(replace(LINE, task="avoid")), "floor = false"),
        (lambda: coach(replace(ROBOTS["avoid"], task="line")), "look at the floor"),
        (lambda: coach(replace(LINE, timing=replace(LINE.timing, feedback_ms=50))), "too slow"),
        (lambda: coach(LINE, effort=-1), "effort"),
        (lambda: coach(LINE, "fast"), "speeds, actions"),
        (lambda: tune_pid(ROBOTS["wall"]), "follows lines"),
        (lambda: drive(coach(LINE, effort=0), ROBOTS["wall"]), "does not have"),
    ],
)
def test_a_job_that_cannot_be_done_is_refused_with_its_cause(job, message):
    with pytest.raises(InputError, match=message):
        job()
