"""Pictures of where a robot went."""

import io
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from PIL import Image, ImageDraw

from lutwise.files import PathLike, write_files
from lutwise.pymodel.arrays import Floats
from lutwise.pymodel.robot import Robot
from lutwise.pymodel.world import Course, Run
from lutwise.pymodel.world.course import joined
from lutwise.pymodel.world.trial import Trial
from lutwise.pymodel.world.world import FRAME_MS

from .page import COLOURS, canvas

MOST_SHOWN = 6
_MOST_FRAMES, _GIF_FRAME_MS, _LAST_GIF_FRAME_MS = 400, 40, 1500


def draw(trial: Trial, out: PathLike) -> list[Path]:
    """Write `paths.png` and `drive.gif` in a folder, and return their paths."""
    contents = {
        Path(out, "paths.png"): picture(trial.robot, trial.runs),
        Path(out, "drive.gif"): animation(trial.robot, trial.runs[0], *trial.pid_runs[:1]),
    }
    write_files(contents)
    return list(contents)


def picture(robot: Robot, runs: Sequence[Run]) -> bytes:
    """A PNG of the first few runs, failures first, with each path coloured by its speed."""
    numbers = sorted(range(len(runs)), key=lambda k: runs[k].completed)[:MOST_SHOWN]
    columns = min(3, len(numbers))
    rows = math.ceil(len(numbers) / columns)
    panel_in = 4.8 if len(numbers) == 1 else 3.2
    fastest = max(0.1, *(float(np.abs(runs[k].path[:, 3]).max()) for k in numbers))
    with canvas(panel_in * columns + 0.8, panel_in * rows) as figure:
        for place, number in enumerate(numbers, 1):
            axes, run = figure.add_subplot(rows, columns, place), runs[number]
            _draw_course(axes, robot, run.course, panel_in)
            path = _draw_path(axes, run, fastest)
            name = "Track" if robot.task == "line" else "Room"
            axes.set_title(f"{name} {number + 1}: {run.ending}, {run.seconds:.1f} s")
        figure.colorbar(path, ax=figure.axes, label="speed, m/s", shrink=0.6 / rows**0.5)
        return _png(figure, 100)


def lap_picture(robot: Robot, run: Run, pid_run: Run) -> bytes:
    """A PNG of one lap: its path, and its speed along the way beside the PID's."""
    fastest = float(max(run.path[:, 3].max(), pid_run.path[:, 3].max()))
    with canvas(9, 3.6) as figure:
        floor, chart = figure.subplots(1, 2, width_ratios=(2, 3))
        _draw_course(floor, robot, run.course, 4.2)
        path = _draw_path(floor, run, fastest)
        for name, each, colour in (("network", run, COLOURS[0]), ("PID", pid_run, COLOURS[1])):
            seconds = np.arange(len(each.path)) * FRAME_MS / 1000
            label = f"{name}: {each.ending} in {each.seconds:.1f} s"
            chart.plot(seconds, each.path[:, 3], color=colour, linewidth=1.3, label=label)
        chart.set(xlabel="seconds", xlim=0, ylim=(0, 1.05 * fastest), yticks=[])
        chart.spines["left"].set_visible(False)
        chart.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
        # The colours of the path are the chart's own scale.
        scale = figure.colorbar(path, chart.inset_axes((-0.02, 0, 0.02, 1 / 1.05)), location="left")
        scale.set_label("speed, m/s")
        scale.outline.set(visible=False)
        return _png(figure, 130)


def animation(robot: Robot, run: Run, pid_run: Run | None = None) -> bytes:
    """A GIF of one run, in real time if it is short, and with the PID's beside it if given."""
    racers = {"PID": (pid_run, COLOURS[1])} if pid_run else {}
    racers["network"] = run, COLOURS[0]
    points = max(len(each.path) for each, _ in racers.values())
    stride = max(_GIF_FRAME_MS // FRAME_MS, math.ceil(points / _MOST_FRAMES))
    with canvas(4.8, 4.8) as figure:
        axes = figure.add_subplot()
        _draw_course(axes, robot, run.course, 4.8)
        for name, (each, colour) in reversed(racers.items()):
            axes.plot([], [], color=colour, label=f"{name}: {each.ending}, {each.seconds:.1f} s")
        speedup = stride * FRAME_MS / _GIF_FRAME_MS
        title = f"{speedup:g} times real speed" if speedup > 1 else None
        figure.legend(loc="outside upper center", ncols=2, title=title)
        floor = _paletted(figure)

    def pixels(places: Floats) -> list[tuple[float, float]]:
        return [(x, floor.height - y) for x, y in axes.transData.transform(places).tolist()]

    frames = []
    for point in range(stride, points + stride, stride):
        for each, colour in racers.values():
            if len(trail := each.path[point - stride : point + 1, :2]) > 1:
                ImageDraw.Draw(floor).line(pixels(trail), colour)
        frames.append(floor.copy())
        for each, colour in racers.values():
            outline = _outline(robot, each.path[min(point, len(each.path) - 1)])
            ImageDraw.Draw(frames[-1]).polygon(pixels(outline), colour)
    file, times = io.BytesIO(), [_GIF_FRAME_MS] * (len(frames) - 1) + [_LAST_GIF_FRAME_MS]
    frames[0].save(
        file, "GIF", save_all=True, append_images=frames[1:], duration=times, loop=0, optimize=False
    )
    return file.getvalue()


def _draw_course(axes: Axes, robot: Robot, course: Course, size_in: float) -> None:
    colour, width = ("#ced3d8", 1.8) if robot.task == "line" else ("#333333", 0.4)
    starts, ends = course.segments[:, 0], course.segments[:, 1]
    breaks = 1 + np.flatnonzero(~np.isclose(starts[1:], ends[:-1]).all(axis=1))
    for piece in np.split(course.segments, breaks):
        x, y = np.vstack([piece[:, 0], piece[-1:, 1]]).T
        axes.plot(x, y, colour, lw=width * size_in, solid_capstyle="butt", solid_joinstyle="miter")
    axes.set_aspect("equal")
    axes.margins(0.07)
    axes.set_axis_off()


def _draw_path(axes: Axes, run: Run, fastest: float) -> LineCollection:
    """Coloured by speed, from a green dot, and to a red cross if it failed."""
    path = LineCollection(list(joined(run.path[:, :2])), linewidths=1.8, capstyle="round", zorder=3)
    path.set(array=np.abs(run.path[1:, 3]), cmap="plasma_r", clim=(0, fastest))
    axes.add_collection(path)
    axes.plot(*run.path[0, :2], "o", color=COLOURS[2], markersize=7, zorder=4)
    if not run.completed:
        axes.plot(*run.path[-1, :2], "X", color="red", markersize=10, zorder=4)
    return path


def _png(figure: Figure, dpi: int) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=dpi)
    return file.getvalue()


def _paletted(figure: Figure) -> Image.Image:
    drawing = FigureCanvasAgg(figure)
    drawing.draw()  # type: ignore[no-untyped-call]
    return Image.fromarray(np.asarray(drawing.buffer_rgba())[..., :3]).quantize(60)  # type: ignore[no-untyped-call]


def _outline(robot: Robot, pose: Floats) -> Floats:
    """An arrowhead within the robot's radius."""
    corners = np.array([1, -0.6 + 0.7j, -0.25, -0.6 - 0.7j]) * robot.body.radius_mm / 1000
    turned = corners * np.exp(1j * pose[2])
    return np.asarray(pose[:2] + np.stack([turned.real, turned.imag], axis=1))
