"""A robot's whole controller as C99, to follow its network in one header.

It mirrors `pymodel/robot`: `senses.py`, `watchdog.py` and `pilot.py`, under the same names.
"""

from string import Template

import numpy as np

from lutwise.errors import require
from lutwise.pymodel.arrays import Ints
from lutwise.pymodel.robot import SAMPLE_MS, Pilot, Quadrature, Stop, safety
from lutwise.pymodel.robot.motors import FULL_SPEED
from lutwise.pymodel.robot.pilot import Scaling
from lutwise.pymodel.robot.sections import LEFT, RIGHT
from lutwise.pymodel.robot.sensors import WHEELS

from .c_source import FLASH_MACROS, UNDEFINE_MACROS, Tables, c_text, c_type, indented

_CONTROLLER = Template("""
/* The robot's whole controller: calibration, memory, the network, the cap and the safety stops.
 *
 *     ${name}_robot_t robot = {0};  (zeroed is just armed)
 *     int going = ${name}_robot_step(&robot, raw, elapsed_us, duty);
 *
 * Call it every few milliseconds, with the time since the last call. duty gets the left and the
 * right wheel's duty in percent, forwards positive. From a safety stop onward it returns 0, with
 * both duties 0, and robot.stop tells why. A raw reading beyond its range saturates.
 *
$ports
 */
#ifndef ${NAME}_ROBOT_H
#define ${NAME}_ROBOT_H

$defines

$macros

$tables

typedef struct {
    uint8_t stop;
    uint8_t lights[$lights];
    uint8_t started;
    uint16_t us, raw[${NAME}_SENSORS];
    $mask on;  /* the switches; floor sensors first, from the left */
    int8_t speeds[2];
    int32_t due_ms;$state
    /* memory */
    uint8_t side, moving;
    int8_t place;
    uint32_t inner_ms, still_ms;
    /* watchdog */
    uint8_t sample_ms, hold_ms, sight_ms, timeout_ms;
    uint16_t lost_ms, calm_ms, stall_ms[$encoders];
    uint32_t frozen_ms;
    $mask was_on, any_on, any_off, held_on, held_off;
    int8_t zone[$rangers], crossed[$rangers], counts[$encoders];
} ${name}_robot_t;

static inline uint16_t ${name}_calibrate(uint16_t raw, uint16_t low, uint16_t high, uint16_t top)
{
    if (raw >= high) return top;
    return raw <= low ? 0 : (uint16_t)((uint32_t)(raw - low) * (top + 1u) / (high - low + 1u));
}

static inline int8_t ${name}_clip($wide level, int8_t least, int8_t most)
{
    return level < least ? least : level > most ? most : (int8_t)level;
}

/* Returns was_left, was_right, moving_left and moving_right, as bits. */
static inline uint8_t ${name}_recall(${name}_robot_t *robot, $mask seen, uint8_t ms)
{
    const $mask before = robot->on & $floor, outer = $outer;
    int8_t place = 0, first = 0, last = $count - 1;
    if (before && !(before & outer)) robot->inner_ms += ms;
    if (robot->inner_ms >= $forget_ms) robot->side = 0;
    robot->still_ms += ms;
    if (robot->still_ms >= $drift_ms) robot->moving = 0;

    if (seen & outer) {
        robot->side = (seen & outer) == outer ? 0 : seen & 1 ? $LEFT : $RIGHT;
        robot->inner_ms = 0;
    }
    if (seen) {
        while (!(seen >> first & 1)) first++;
        while (!(seen >> last & 1)) last--;
        place = (int8_t)($count - 1 - first - last);
    } else if (robot->side) {
        place = robot->side == $LEFT ? $count : -$count;
    }
    if (robot->started && place != robot->place) {
        robot->moving = place > robot->place ? $LEFT : $RIGHT;
        robot->still_ms = 0;
    }
    robot->place = place;
    return (uint8_t)(robot->side | robot->moving << 2);
}

static inline void ${name}_sample_ranger(${name}_robot_t *robot, uint8_t k, uint8_t part)
{
    const int8_t zone = (int8_t)$zone, step = (int8_t)(zone - robot->zone[k]);
    const int crossed = step < -$ZONE_STEP || step > $ZONE_STEP ? 0 : robot->crossed[k] + step;
    const int arrived = crossed <= -$ZONES_CROSSED || crossed >= $ZONES_CROSSED;
    robot->zone[k] = zone;
    robot->crossed[k] = (int8_t)(arrived ? 0 : crossed);
    if (arrived) robot->frozen_ms = 0;
}

/* Returns whether the wheel has stalled. */
static inline int ${name}_sample_encoder(${name}_robot_t *robot, uint8_t k, uint16_t raw, int speed)
{
    const int counts = robot->counts[k] + (int)raw - $zero;
    const int turned = counts <= -$CYCLE_COUNTS || counts >= $CYCLE_COUNTS;
    robot->counts[k] = (int8_t)(turned ? 0 : counts);
    if (turned) robot->stall_ms[k] = 0;
    else if (speed <= -$PUSH_SPEED || speed >= $PUSH_SPEED) robot->stall_ms[k] += $SAMPLE_MS;
    return $stalled;
}

static inline int ${name}_in_sight($mask on)
{
    const $mask seen = on & $floor;
    return seen && seen != $floor;
}

/* One millisecond of the last call's readings. Returns the stop that it brings, or 0. */
static inline uint8_t ${name}_watch(${name}_robot_t *robot)
{
    const $mask on = robot->on;
    int stalled = 0;
    if (${name}_in_sight(on) && robot->sight_ms < $SIGHT_MS) robot->sight_ms++;
    robot->lost_ms = (uint16_t)(robot->sight_ms == $SIGHT_MS ? 0 : robot->lost_ms + 1u);
    robot->timeout_ms = (uint8_t)($timed_out ? robot->timeout_ms + 1 : 0);
    robot->frozen_ms++;
    if (!($calm)) robot->calm_ms = (uint16_t)(on == robot->was_on ? robot->calm_ms + 1u : 0);
    robot->was_on = on;
    robot->any_on |= on;
    robot->any_off |= ($mask)~on;
    if (++robot->sample_ms == $SAMPLE_MS) {
        robot->sample_ms = 0;
$sampling
    }
    if (++robot->hold_ms == $HOLD_MS) {
        robot->held_on |= ($mask)~robot->any_off;
        robot->held_off |= ($mask)~robot->any_on;
        robot->any_on = robot->any_off = robot->hold_ms = 0;
        const $mask changed = robot->held_on & robot->held_off;
        if ((changed & (changed - 1)) || (changed && $calm)) {
            robot->frozen_ms = robot->calm_ms = 0;
            robot->held_on = robot->held_off = 0;
        }
    }
    if (robot->timeout_ms >= $TIMEOUT_MS) return ${NAME}_STOP_SENSOR;
    if ($lost) return ${NAME}_STOP_LOST;
    if ($frozen) return ${NAME}_STOP_FROZEN;
    return stalled ? ${NAME}_STOP_STALLED : 0;
}

static inline void ${name}_pilot(${name}_robot_t *robot, const uint16_t *values)
{
    ${name}_code_t codes[${NAME}_FEATURES];
    ${name}_output_t outputs[${NAME}_OUTPUTS];
$piloting
}

static inline int ${name}_robot_step(
    ${name}_robot_t *robot, const uint16_t raw[], uint16_t elapsed_us, int8_t duty[2])
{
    const uint32_t us = robot->started ? (uint32_t)robot->us + elapsed_us : 0;
    const uint8_t ms = (uint8_t)(us / 1000);
    uint16_t values[$values];
    $mask on = 0;
    robot->us = (uint16_t)(us % 1000);
    for (uint8_t k = 0; k < ms && !robot->stop; k++) robot->stop = ${name}_watch(robot);
    duty[0] = duty[1] = 0;
    if (robot->stop) return 0;

$sensing
    if (!${name}_in_sight(on)) robot->sight_ms = 0;
    robot->on = on;
    robot->started = 1;

$stepping
    for (uint8_t wheel = 0; wheel < 2; wheel++) {
        const int speed = robot->speeds[wheel], size = speed < 0 ? -speed : speed;
        const int percent = $duty;
        duty[wheel] = (int8_t)(speed < 0 ? -percent : percent);
    }
    return 1;
}

$undefine
#endif
""")


def c_controller(pilot: Pilot, name: str) -> str:
    """The text that follows `c_header(pilot.network, name)`."""
    robot, limits, tables = pilot.robot, safety.Limits.of(pilot.robot), Tables(name)
    count = len(limits.floor)
    mask = c_type([2 ** len(robot.sensors) - 1])
    think = f"{name}_pilot(robot, values);"
    paced = f"for (robot->due_ms -= ms; robot->due_ms <= 0; robot->due_ms += {pilot.step_ms})"
    calm = {None: "0", 0: "1"}.get(limits.calm_ms, f"robot->calm_ms >= {limits.calm_ms}")
    parts = {
        "piloting": indented(_piloting(pilot, name, tables)),
        "sensing": indented(_sensing(pilot, limits, name, mask)),
        "sampling": indented(_sampling(pilot, limits, name), 2),
        "stepping": indented([paced, f"    {think}"] if pilot.step_ms else [think]),
        "zone": tables.read("zones", safety.ZONES, "part"),
        "duty": tables.read("duties", _percents(pilot), f"wheel * {FULL_SPEED + 1} + size"),
    }
    return _CONTROLLER.substitute(
        vars(safety) | parts,
        SAMPLE_MS=SAMPLE_MS,
        name=name,
        NAME=name.upper(),
        ports="\n".join(f" * {line}" for line in _ports(pilot)),
        defines="\n".join(f"#define {name.upper()}_{k} {v:d}" for k, v in _defines(pilot).items()),
        macros=FLASH_MACROS,
        undefine=UNDEFINE_MACROS,
        tables=tables.text,
        mask=mask,
        wide=_wide(pilot),
        state=f"\n    {name}_state_t state;" * bool(pilot.step_ms),
        values=len(robot.features),
        lights=max(1, len(robot.lights)),  # C has no empty arrays
        rangers=max(1, len(limits.rangers)),
        encoders=max(1, len(limits.encoders)),
        count=count,
        floor=hex((1 << count) - 1),
        outer=hex(1 | 1 << count >> 1),
        forget_ms=robot.memory.forget_ms,
        drift_ms=max(1, robot.memory.drift_ms),
        LEFT=LEFT,
        RIGHT=RIGHT,
        zero=Quadrature.zero,
        calm=calm,
        timed_out=_timed_out(pilot, limits),
        lost=_reaches("lost_ms", limits.lost_ms),
        frozen=_reaches("frozen_ms", limits.frozen_ms),
        stalled=_reaches("stall_ms[k]", limits.stall_ms),
    )


def _ports(pilot: Pilot) -> list[str]:
    sensors, lights = enumerate(pilot.robot.sensors), enumerate(pilot.robot.lights)
    return [
        *(f"raw[{k}] {c_text(s.name)}, 0 to {s.raw_top}: {s.raw_meaning}" for k, s in sensors),
        *(f"robot.lights[{k}] is 1 while {c_text(name)} is lit" for k, name in lights),
    ]


def _defines(pilot: Pilot) -> dict[str, int]:
    motors = pilot.robot.motors
    return {
        "SENSORS": len(pilot.robot.sensors),
        "SAMPLE_MS": SAMPLE_MS,
        **{key.upper(): getattr(motors, key) for key in ("swap", "reverse_left", "reverse_right")},
        **{f"STOP_{stop.name}": stop for stop in Stop if stop not in (Stop.NO_FAULT, Stop.HOST)},
    }


def _sensing(pilot: Pilot, limits: safety.Limits, name: str, mask: str) -> list[str]:
    robot, lines = pilot.robot, []
    for k, sensor in enumerate(robot.sensors):
        (low, high), top = sensor.span, sensor.feature.top
        value = f"{name}_calibrate(raw[{k}], {low}, {high}, {top})"
        lines += [
            f"robot->raw[{k}] = raw[{k}] < {sensor.raw_top} ? raw[{k}] : {sensor.raw_top};",
            f"values[{k}] = {f'(uint16_t)({top} - {value})' if sensor.invert else value};",
        ]
    for bit, k in enumerate(limits.switches):
        lines.append(f"if (values[{k}] >> {robot.sensors[k].bits - 1}) on |= ({mask})1 << {bit};")
    if robot.memory.side:
        seen = f"on & {(1 << len(limits.floor)) - 1:#x}"
        lines.append(f"const uint8_t memory = {name}_recall(robot, {seen}, ms);")
    for bit in range(len(robot.memory.names)):
        lines.append(f"values[{len(robot.sensors) + bit}] = memory >> {bit} & 1;")
    return lines


def _sampling(pilot: Pilot, limits: safety.Limits, name: str) -> list[str]:
    lines = []
    for number, k in enumerate(limits.rangers):
        sensor, raw = pilot.robot.sensors[k], f"robot->raw[{k}]"
        part = f"(uint8_t)({raw} >> {sensor.raw_bits - safety.ZONE_BITS})"
        lines.append(
            f"if ({raw} < {sensor.raw_top}) {name}_sample_ranger(robot, {number}, {part});"
        )
    for number, (k, encoder) in enumerate(pilot.robot.of_kind(Quadrature).items()):
        given = f"robot, {number}, robot->raw[{k}], robot->speeds[{WHEELS.index(encoder.wheel)}]"
        lines.append(f"stalled |= {name}_sample_encoder({given});")
    return lines or ["/* This robot has no rangers or encoders. */"]


def _timed_out(pilot: Pilot, limits: safety.Limits) -> str:
    at_top = {k: f"robot->raw[{k}] == {pilot.robot.sensors[k].raw_top}" for k in limits.timed}
    none_drains = f"({' && '.join(at_top.values()) or 0})"
    return f"({' || '.join([none_drains, *(at_top[k] for k in limits.always_draining)])})"


def _piloting(pilot: Pilot, name: str, tables: Tables) -> list[str]:
    lines = []
    for number, (k, table) in enumerate(zip(pilot.columns, pilot.tables, strict=True)):
        code = f"values[{k}]"
        if not np.array_equal(table, np.arange(len(table))):
            code = tables.read(f"codes{number}", table, code)
        lines.append(f"codes[{number}] = ({name}_code_t){code};")
    given = f"({'&robot->state, ' * bool(pilot.step_ms)}codes, outputs)"
    if pilot.network.pools:
        lines.append(f"if (!{name}_step{given}) return;  /* still, until the window is full */")
    else:
        lines.append(f"{name}_predict{given};")

    def scaled(k: int, f: Scaling) -> str:
        level = f"(({_wide(pilot)})outputs[{k}] * {f.multiplier} + {f.addend}) >> {f.shift}"
        return f"{name}_clip({level}, {f.least}, {f.most})"

    if pilot.scalings:
        speeds = list(map(scaled, pilot.driving, pilot.scalings, strict=True))
    else:
        action = " | ".join(f"outputs[{k}] << {bit}" for bit, k in enumerate(pilot.driving))
        wheels = zip(WHEELS, pilot.actions.T, strict=True)
        speeds = [f"(int8_t){tables.read(f'{w}_speeds', table, action)}" for w, table in wheels]
    lines += [f"robot->speeds[{wheel}] = {speed};" for wheel, speed in enumerate(speeds)]
    for number, light in enumerate(pilot.robot.lights):
        if light in pilot.lights:
            lines.append(f"robot->lights[{number}] = (uint8_t){scaled(*pilot.lights[light])};")
    return lines


def _wide(pilot: Pilot) -> str:
    """A type that holds every output while it is being scaled."""
    scalings = [*zip(pilot.driving, pilot.scalings, strict=False), *pilot.lights.values()]
    fields, most = pilot.network.fields, 2**15
    for k, scaling in scalings:
        most = max(most, (abs(scaling.multiplier) << fields[k].bits) + abs(scaling.addend))
        most = max(most, 1 << scaling.shift)
    require(most < 2**63, "the model's speeds need more than 64 bits to scale; use smaller weights")
    return c_type([-1, most])


def _percents(pilot: Pilot) -> Ints:
    """`[wheel, speed]`: the nearest whole duty that is within the cap."""
    motors, speeds = pilot.robot.motors, np.arange(FULL_SPEED + 1)[:, None]
    exact = (100 * motors.duties(speeds)).round(6)  # so that a half is exactly a half
    return np.asarray(np.minimum(exact + 0.5, motors.cap).astype(np.int64).T)


def _reaches(timer: str, limit_ms: int) -> str:
    return f"robot->{timer} >= {limit_ms}" if limit_ms else "0"
