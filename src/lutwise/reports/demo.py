"""The demo's results, and the page that shows them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lutwise.boards.build import Built
from lutwise.boards.wiring import HEADINGS
from lutwise.display import displayed
from lutwise.pymodel.network import Network
from lutwise.pymodel.robot import Pilot, Robot
from lutwise.pymodel.robot.senses import Senses
from lutwise.pymodel.world.generator import MISMATCH
from lutwise.pymodel.world.trial import Trial
from lutwise.sim_tests.harness.verdict import Verdict

from .page import COLOURS, Html, callout, canvas, facts, image, page, plot, section, table, tag
from .paths import animation, lap_picture
from .trial import saving_text, seconds, worlds_table

_NEXT = """\
lutwise flash .
lutwise drive model.lutwise --robot robot.toml --tracks 6 --seed 1 -o pictures
lutwise coach --robot robot.toml -o model.lutwise      # after editing robot.toml
lutwise build model.lutwise --robot robot.toml -o ."""
# A story: what the sensors see, and for how many milliseconds.
_MOMENTS = {
    "On the line": ("0110", 400),
    "It has just slipped to the left": ("0100", 4),
    "It has stayed there a while": ("0100", 200),
    "It has just come back": ("0110", 4),
    "It has stayed in the middle": ("0110", 400),
    "A gap": ("0000", 60),
    "A crossing": ("1111", 16),
    "A right angle to the left": ("1110", 16),
    "Past the corner": ("0000", 100),
}


@dataclass(frozen=True, eq=False)
class Follower:
    """A network, the check of its circuit, and its laps in numpy."""

    network: Network
    verdict: Verdict
    trial: Trial


@displayed("lap", "built", "report")
@dataclass(frozen=True, eq=False)
class Demo:
    """One line follower of each kind of neuron. The lookup one is `built`, and drives the `lap`.

    The lap is in cocotb if `hdl`, which it is wherever cocotb has a simulator.
    """

    lookup: Follower
    threshold: Follower
    lap: Trial
    hdl: bool
    built: Built
    report: Path

    def facts(self) -> dict[str, Any]:
        sizes = ("bitstream", "board", "cells", "core_cells", "brams", "fmax_mhz", "clock_mhz")
        kinds = {
            kind: {
                name: getattr(each.verdict, name) for name in ("vectors", "mismatches", "simulator")
            }
            | {"completed": each.trial.completed, "lap_s": each.trial.lap_s}
            for kind, each in (("lookup", self.lookup), ("threshold", self.threshold))
        }
        return {
            **self.lookup.trial.facts(),
            **{name: getattr(self.built, name) for name in sizes},
            **kinds,
            "hdl_lap_s": self.lap.lap_s if self.hdl else None,
            "report": self.report,
        }


def report(demo: Demo) -> str:
    trial, built, robot = demo.lookup.trial, demo.built, demo.lap.robot
    headline = {
        "Unseen tracks finished": f"{trial.completed} of {trial.tracks}",
        "Mean lap": seconds(trial.lap_s),
        "In all worlds": f"{saving_text(trial)} a PID",
        "Logic cells": built.cells,
        "The network's answer": f"1 clock, {1000 / built.clock_mhz:.0f} ns",
    }
    return page(
        "A line follower that answers in one clock",
        facts(headline),
        callout(
            f"The robot has {len(robot.sensors)} sensors, two motors and an LED, and its wheels "
            f"reach {robot.capped_m_s:.1f} m/s. It learned in simulation, with no recorded "
            "data. Every figure here is from simulation or from the build tools; none is from a "
            "real robot."
        ),
        _lap(demo),
        _race(demo),
        _story(robot, demo.lookup.network),
        _kinds(demo),
        _chip(demo),
        section("What next", "In this folder:", tag("pre", _NEXT)),
    )


def _lap(demo: Demo) -> Html:
    robot, lap, pid_lap = demo.lap.robot, demo.lap.runs[0], demo.lookup.trial.pid_runs[0]
    how = (
        "The robot's whole circuit drove this lap in cocotb. The world set its sensor pins, "
        "pressed its button and measured the pulses on its motor pins."
        if demo.hdl
        else "This lap is in numpy, because cocotb found no simulator; see lutwise doctor."
    )
    return section(
        "The lap",
        how,
        image(
            lap_picture(robot, lap, pid_lap), "image/png", "Its path and speed, from the green dot."
        ),
        image(animation(robot, lap, pid_lap), "image/gif", "The same lap, against the PID."),
    )


def _race(demo: Demo) -> Html:
    trial = demo.lookup.trial
    return section(
        f"{trial.tracks} unseen tracks, in {len(trial.worlds)} worlds",
        "Each track has curves, right angles, gaps and crossings, and one motor is up to "
        f"{MISMATCH:.0%} weaker than the other. The network and a PID that brakes for corners have "
        "the same sensors and speed cap. One evolution strategy tuned both, on the same practice "
        "tracks and in the same wide spread of random worlds. Over all the laps that both "
        f"finished, the network took {saving_text(trial)} the PID.",
        table(*worlds_table(trial), [0]),
        _laps(trial),
    )


def _kinds(demo: Demo) -> Html:
    kinds = {"RAM neurons": demo.lookup, "Threshold neurons": demo.threshold}
    rows = [
        [name, each.trial.completed, seconds(each.trial.lap_s), _wrong(each)]
        for name, each in kinds.items()
    ]
    return section(
        "Two kinds of neuron",
        "Threshold neurons were trained on a log of the RAM neurons' driving. They have no "
        "feedback, so they were told to drive more slowly. These laps are in the declared world.",
        table(["", "Finished", "Mean lap", "Circuit's wrong answers"], rows),
    )


def _laps(trial: Trial) -> Html:
    with canvas(8, 2.8) as figure:
        axes = figure.add_subplot(xlabel="length of the track, m", ylabel="lap, s")
        for name, runs, colour in (("PID", trial.pid_runs, 1), ("network", trial.runs, 0)):
            laps = [(run.course.length_m, run.seconds) for run in runs if run.completed]
            metres, seconds = np.reshape(laps, (-1, 2)).T
            axes.scatter(metres, seconds, s=14, color=COLOURS[colour], label=name)
        axes.legend()
        return plot(figure, "Every finished lap in the declared world.")


def _story(robot: Robot, network: Network) -> Html:
    senses, pilot, ms = Senses(robot), Pilot(robot, network), robot.timing.feedback_ms
    rows, state = [], None
    for name, (bits, lasts_ms) in _MOMENTS.items():
        readings = [
            [sensor.reading(int(bit)) for sensor, bit in zip(robot.sensors, bits, strict=True)]
        ]
        for _ in range(lasts_ms // ms):
            outputs, state = network.step(pilot.codes(senses.step(readings, ms)), state)
        [(left, right)], [lit] = pilot.speeds(outputs), pilot.lit(outputs)["led"]
        dots = " ".join("○●"[int(bit)] for bit in bits)
        rows.append([name, dots, f"{left}%", f"{right}%", "on" * lit])
    return section(
        "What it learned",
        "The controller is three RAM neurons. Each remembers one number and votes on both speeds, "
        "so the same sight can get different answers. These moments follow one another. The LED "
        "lights when the robot is told to go backwards.",
        table(["Moment", "Sensors", "Left wheel", "Right wheel", "LED"], rows),
    )


def _chip(demo: Demo) -> Html:
    built = demo.built
    assert built.wiring is not None
    figures = {
        "Board": built.board,
        "Logic cells": f"{built.cells} of {built.wiring.board.cells:,}",
        "Block RAMs": built.brams,
        "Clock": f"{built.clock_mhz:g} MHz",
        "Fmax": f"{built.fmax_mhz:.1f} MHz",
    }
    return section(
        "The bitstream",
        "top.bin holds the sensors, the neurons, PWM, the safety stops and a serial port. The "
        "motors stay off until the button is pressed.",
        facts(figures),
        table(HEADINGS, [wire.row for wire in built.wiring.wires], words=True),
        table(["Part's pin", "Goes to"], built.wiring.supplies.items(), words=True),
        *built.wiring.notes,
    )


def _wrong(follower: Follower) -> str:
    verdict = follower.verdict
    return f"{verdict.mismatches} in {verdict.vectors:,}, under {verdict.simulator.title()}"
