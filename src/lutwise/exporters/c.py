"""A network as one C99 header, for a robot that has a microcontroller and no FPGA.

The code is a short loop for each layer over constant tables, which stay in flash on an AVR.
"""

import re
from collections.abc import Mapping
from itertools import groupby, pairwise
from pathlib import Path
from string import Template

import numpy as np

from lutwise.errors import require
from lutwise.files import PathLike, write_files
from lutwise.pymodel.arrays import Ints
from lutwise.pymodel.features import Feature
from lutwise.pymodel.heads import Levels, Vote
from lutwise.pymodel.network import Network
from lutwise.pymodel.scanning import Pools, Window

from .c_layers import Statements
from .c_scanning import c_step
from .c_source import FLASH_MACROS, UNDEFINE_MACROS, Tables, c_text, c_type, indented, loop

_MANY_FEATURES = 64  # beyond this, 32 bits for each would fill a small chip's memory

_HEADER = Template("""\
/* $name.h, written by lutwise. C99, with no heap. Only ${name}_encode uses floating point.
 *
 *     double readings[${NAME}_FEATURES] = {...};  (in the units of the training data)
 *     ${name}_code_t codes[${NAME}_FEATURES];
 *     ${name}_output_t outputs[${NAME}_OUTPUTS];
 *     ${name}_encode(readings, codes);
$usage
 *
$ports
 */
#ifndef ${NAME}_H
#define ${NAME}_H

#include <stdint.h>

#define ${NAME}_FEATURES $features
#define ${NAME}_OUTPUTS $outputs
$declarations

$macros

$tables

static inline void ${name}_set(uint8_t *bits, $wire bit, int value)
{
    if (value) bits[bit >> 3] |= (uint8_t)(1 << (bit & 7));
}

$functions

static inline ${name}_code_t ${name}_round(double exact, ${name}_code_t highest)
{
    return exact < 0.5 ? 0 : exact >= highest ? highest : (${name}_code_t)(exact + 0.5);
}

/* Turns readings into codes. A category is its number, and a missing reading is NAN.
 * Returns how many were missing that the network has no code for; then do not trust its answer. */
static inline int ${name}_encode(const double *readings, ${name}_code_t *codes)
{
    int lacking = 0;
$encode
    return lacking;
}

$undefine
#endif
""")

_PREDICT = Template("""\
/* The features are the first signals. The rest are single bits, eight to a byte. */
static inline $value ${name}_signal(const ${name}_code_t *codes, const uint8_t *bits, $wire wire)
{
    if (wire < ${NAME}_FEATURES) {
        const ${name}_code_t code = codes[wire], top = $top;
        return ($value)(code > top ? $highest : code > 0 ? code : 0);
    }
    wire -= ${NAME}_FEATURES;
    return ($value)(bits[wire >> 3] >> (wire & 7) & 1);
}

static inline void ${name}_predict(
    ${state}const ${name}_code_t *codes, ${name}_output_t *outputs)
{
    uint8_t bits[$bytes] = {0};
$body
}""")

_TEST = Template("""\
/* Checks $name.h against lutwise's own answers: cc ${name}_test.c && ./a.out */
#include <stdio.h>
#include "$name.h"

static const ${name}_code_t codes[][${NAME}_FEATURES] = {
$codes
};
static const ${name}_output_t expected[][${NAME}_OUTPUTS] = {
$expected
};

int main(void)
{
    long wrong = 0, answer = 0;
    ${name}_output_t outputs[${NAME}_OUTPUTS];$declare
    for (long row = 0; row < $rows && answer < $answers; row++) {
        $call;
        for (int k = 0; k < ${NAME}_OUTPUTS; k++) wrong += outputs[k] != expected[answer][k];
        answer++;
    }
    wrong += $answers - answer;
    printf("%s: $rows rows, %ld wrong outputs\\n", wrong ? "FAIL" : "PASS", wrong);
    return wrong != 0;
}
""")


def export_c(
    network: Network,
    out: PathLike,
    name: str = "network",
    codes: Ints | None = None,
    controller: str = "",
) -> list[Path]:
    """Write `NAME.h` and, given rows of codes, a program `NAME_test.c` that checks it.

    A robot's `controller` follows the network in the header.
    """
    files = {Path(out, f"{name}.h"): c_header(network, name) + controller}
    test = Path(out, f"{name}_test.c")
    if codes is not None:
        files[test] = _test(network, name, codes)
    write_files(files)
    if codes is None and test.is_file() and test.read_bytes().startswith(b"/* Checks "):
        test.unlink()  # it holds an earlier network's answers
    return list(files)


def c_header(network: Network, name: str = "network") -> str:
    require(
        re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,99}", name),
        f"{name!r} cannot be a name in C; use a letter and then letters, digits or _",
    )
    return _Writer(network, name).header()


class _Writer:
    """Collects the constant tables while it writes the statements that read them."""

    def __init__(self, network: Network, name: str) -> None:
        self.network, self.name = network, name
        self.tables = Tables(name)
        pool_taps = 2 * network.pools.neurons if network.pools else 0  # both ends of each span
        self.wire = c_type([network.starts[-1] + pool_taps])

    def header(self) -> str:
        network, name = self.network, self.name
        count = len(network.features)
        top = self.tables.read("tops", network.tops[:count], "wire")
        highest = "top"  # but a reading that is too large must not pass for a missing one
        if any(feature.nullable for feature in network.features):
            highest = self.tables.read(
                "highest", np.array([f.highest for f in network.features]), "wire"
            )
            highest = f"({name}_code_t){highest}"
        common = {
            "name": name,
            "NAME": name.upper(),
            "top": top,
            "highest": highest,
            "wire": self.wire,
        }
        declarations = self.declarations()
        if pools := network.pools:
            functions, state = c_step(network, pools, self.tables, common)
            declarations += [f"#define {name.upper()}_SAMPLES {pools.samples}", *state]
        else:
            functions = self.predict(common)
        return _HEADER.substitute(
            common,
            usage="\n".join(f" *     {line}" for line in _usage(network, name)),
            ports="\n".join(f" * {line}".rstrip() for line in _ports(network)),
            features=count,
            outputs=len(network.fields),
            declarations="\n".join(declarations),
            macros=FLASH_MACROS,
            undefine=UNDEFINE_MACROS,
            tables=self.tables.text,
            functions=functions,
            encode=indented(self.encode()),
        )

    def predict(self, common: Mapping[str, str]) -> str:
        network, name = self.network, self.name
        count, memory = len(network.features), len(network.feedback)
        reader = f"{name}_signal(codes, bits, {{}})"
        write = Statements(network, self.tables, reader, np.arange(network.starts[-1]))
        body = loop(memory, f"{name}_set(bits, k, state->bits[k]);") if memory else []
        for number, layer in enumerate(network.layers):
            assert not isinstance(layer, Window | Pools)
            body += [f"/* layer {number}: {type(layer).__name__} */"]
            body += write.layer(layer, f"layer{number}", network.starts[number] - count)
        body += [f"/* head: {type(network.head).__name__} */", *write.head()]
        if memory:
            kept = write.signal("feedback", network.feedback, "k")
            body += loop(memory, f"state->bits[k] = (uint8_t){kept};")
        return _PREDICT.substitute(
            common,
            value=c_type(network.tops[:count]),
            state=f"{name}_state_t *state, " * bool(memory),
            bytes=(network.starts[-1] - count) // 8 + 1,
            body=indented(body),
        )

    def declarations(self) -> list[str]:
        network, name = self.network, self.name
        # A wide signed type lets a reading that is out of range saturate, and not wrap.
        roomy = [-(2**31)] * (len(network.features) <= _MANY_FEATURES)
        reach = max(1 << field.bits - field.signed for field in network.fields) - 1
        lines = [
            f"typedef {c_type([*roomy, int(network.tops.max())])} {name}_code_t;",
            f"typedef {c_type([-(2**15), reach])} {name}_output_t;",
        ]
        if memory := len(network.feedback):
            lines += [f"typedef struct {{ uint8_t bits[{memory}]; }} {name}_state_t;"]
        if isinstance(network.head, Vote):
            words = [re.sub("[ -]", "_", str(label).upper()) for label in network.head.classes]
            if len(set(words)) == len(words) and re.fullmatch("[A-Z0-9_]+", "".join(words)):
                lines += [f"#define {name.upper()}_IS_{w} {k}" for k, w in enumerate(words)]
        return lines

    def encode(self) -> list[str]:
        """A loop for each run of features that are coded alike, as a picture's pixels are."""
        lines, first, name = [], 0, self.name
        for (exact, highest, missing), run in groupby(self.network.features, _coding):
            last, gap = first + len([*run]), "(lacking++, 0)" if missing is None else missing
            lines += [
                f"for ({self.wire} k = {first}; k < {last}; k++) {{",
                "    const double x = readings[k];",
                *f"    const double exact = {exact};".split("\n"),
                f"    codes[k] = x != x ? ({name}_code_t){gap} : {name}_round(exact, {highest});",
                "}",
            ]
            first = last
        return lines


def _coding(feature: Feature) -> tuple[str, int, int | None]:
    """C for the unrounded code of the reading `x`, the highest code, and that of a missing one."""
    exact = f"(x - {float(feature.offset)!r}) * {float(feature.scale)!r}"
    if knots := feature.knots:
        pieces = [f"x < {knots[0][0]!r} ? {knots[0][1]}"] + [
            f"x < {x1!r} ? {(y1 - y0) / (x1 - x0)!r} * (x - {x0!r}) + {y0}"
            for (x0, y0), (x1, y1) in pairwise(knots)
        ]
        exact = "\n        : ".join([*pieces, str(knots[-1][1])])
    return exact.replace("- -", "+ "), feature.highest, feature.missing


def _ports(network: Network) -> list[str]:
    lines = ["Codes beyond their range saturate."]
    for k, feature in enumerate(network.features):
        if feature.categories:
            rule = ", ".join(f"{n} for {c_text(c)}" for n, c in enumerate(feature.categories))
        elif feature.knots:
            rule = "along the curve in the encode function"
        elif (feature.scale, feature.offset) == (1, 0):
            rule = "the value itself"
        else:
            rule = f"value {'+' if feature.offset < 0 else '-'} {abs(feature.offset)!r}"
            rule = rule if feature.scale == 1 else f"round(({rule}) * {feature.scale!r})"
        rule += f"; {feature.top} if it is missing" * feature.nullable
        lines.append(f"codes[{k}] {c_text(feature.name)}, 0 to {feature.highest}: {rule}")
    head = network.head
    lines.append("")
    for k, name in enumerate(head.names):
        if isinstance(head, Levels):
            rule = f"the value is output * {head.steps[k].item()!r} + {head.offsets[k].item()!r}"
        else:
            rule = "the number of a class" if isinstance(head, Vote) else "0 or 1"
        lines.append(f"outputs[{k}] {c_text(name)}: {rule}")
    if isinstance(head, Vote):
        lines += [f"    {k} is {c_text(label)}" for k, label in enumerate(head.classes)]
        lines += ["outputs[1] margin: the winner's score less the next best"] * head.margin
    return lines


def _usage(network: Network, name: str) -> list[str]:
    if not (pools := network.pools):
        if not len(network.feedback):
            return [f"{name}_predict(codes, outputs);"]
        declare = f"{name}_state_t state = {{{{0}}}};  (keep it between calls)"
        return [declare, f"{name}_predict(&state, codes, outputs);"]
    order = " x ".join(map(str, pools.frame)) + (
        " pixels, row by row" if len(pools.frame) == 2 else " samples"
    )
    return [
        f"static {name}_state_t state;  (keep it between calls; zero it to start afresh)",
        f"if ({name}_step(&state, codes, outputs)) {{...}}  (one sample a call)",
        f"It returns 1, and writes the outputs, after {order},",
        "and then on every call." if pools.sliding else "and then after as many again.",
    ]


def _test(network: Network, name: str, codes: Ints) -> str:
    def rows(values: Ints) -> str:
        return "\n".join(f"    {{{', '.join(map(str, row))}}}," for row in values.tolist())

    codes, has_state = network.stream(codes), bool(len(network.feedback) or network.pools)
    expected = network.evaluate(codes)
    require(len(expected), "there are no rows to use as vectors")
    given = f"({'&state, ' * has_state}codes[row], outputs)"
    return _TEST.substitute(
        name=name,
        NAME=name.upper(),
        codes=rows(codes),
        expected=rows(expected),
        rows=len(codes),
        answers=len(expected),
        declare=f"\n    static {name}_state_t state;" * has_state,
        call=f"if (!{name}_step{given}) continue" if network.pools else f"{name}_predict{given}",
    )
