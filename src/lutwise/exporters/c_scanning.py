"""A scanning network in C: a function that takes one sample a call, and the state that it keeps.

Bits are packed eight to a byte, and only wider signals take a whole number each. Each delayed
signal has a ring buffer, whose length is a power of two so that one clock serves them all.
"""

from collections.abc import Mapping
from string import Template

import numpy as np

from lutwise.pymodel.arrays import Ints
from lutwise.pymodel.network import Network
from lutwise.pymodel.scanning import Pools, Window

from .c_layers import Statements
from .c_source import Tables, c_type, indented, loop

_STEP = Template("""\
/* The first `count` signals are numbers. The rest are single bits, eight to a byte. */
static inline $value ${name}_signal(
    const $value *numbers, $wire count, const uint8_t *bits, $wire wire)
{
    if (wire < count) return numbers[wire];
    wire -= count;
    return ($value)(bits[wire >> 3] >> (wire & 7) & 1);
}

static inline void ${name}_answer(const $value *numbers, ${name}_output_t *outputs)
{
    uint8_t bits[$answer_bytes] = {0};
$answer
}

static inline int ${name}_step(
    ${name}_state_t *state, const ${name}_code_t *codes, ${name}_output_t *outputs)
{
    $value numbers[$numbers] = {0};
    uint8_t bits[$bytes] = {0};
    for ($wire wire = 0; wire < ${NAME}_FEATURES; wire++) {
        const ${name}_code_t code = codes[wire], top = $top;
        numbers[wire] = ($value)(code > top ? $highest : code > 0 ? code : 0);
    }
$step
    return 1;
}""")


def c_step(
    network: Network, pools: Pools, tables: Tables, common: Mapping[str, str]
) -> tuple[str, list[str]]:
    """The functions, and the lines that declare their state."""
    scanner = _Scanner(network, pools, tables)
    step, answer = scanner.step(), scanner.answer()
    functions = _STEP.substitute(
        common,
        value=scanner.value,
        numbers=scanner.numbers,
        bytes=scanner.bits // 8 + 1,
        answer_bytes=(network.starts[-1] - scanner.after_pools) // 8 + 1,
        step=indented(step),
        answer=indented(answer),
    )
    return functions, ["typedef struct {", indented(scanner.state()), f"}} {tables.name}_state_t;"]


class _Scanner:
    """Writes the statements, and sets aside the memory that they use."""

    def __init__(self, network: Network, pools: Pools, tables: Tables) -> None:
        self._network, self._pools, self._tables, self._name = network, pools, tables, tables.name
        self._depth = network.layers.index(pools)
        self._first_pool, self.after_pools = network.starts[self._depth : self._depth + 2]
        self._is_number = network.tops[: self._first_pool] > 1
        self._is_number[: len(network.features)] = True
        self._slots = np.argsort(np.argsort(~self._is_number, kind="stable"))  # numbers come first
        self.numbers, self.bits = int(self._is_number.sum()), int((~self._is_number).sum())
        self.value = c_type([int(network.tops.max()), pools.samples * pools.sliding])
        self._past = {"numbers": 0, "bits": 0}  # how much of each history is in use
        self._write = self._statements(self.numbers, self._slots)

    def state(self) -> list[str]:
        numbers, bits = self._past.values()
        return [
            "uint16_t clock;",
            f"{c_type([max(self._pools.frame)])} place[{len(self._pools.frame)}];",
            f"{self.value} counts[{self._pools.neurons}];",
            *[f"{self.value} past_numbers[{numbers}];"] * bool(numbers),
            *[f"uint8_t past_bits[{-(-bits // 8)}];"] * bool(bits),
        ]

    def step(self) -> list[str]:
        network, lines = self._network, []
        for number, layer in enumerate(network.layers[: self._depth + 1]):
            what, outputs = f"layer{number}", network.starts[number] + np.arange(layer.outputs)
            lines.append(f"/* layer {number}: {type(layer).__name__} */")
            if isinstance(layer, Pools):
                lines += self._slide(layer) if layer.sliding else self._count(layer)
            elif not isinstance(layer, Window):
                lines += self._write.layer(layer, what, self._slots[outputs[0]] - self.numbers)
            else:
                wide = self._is_number[outputs]
                for kind, taps in (("numbers", wide), ("bits", ~wide)):
                    if taps.any():
                        first = self._slots[outputs[taps][0]] - self.numbers * (kind == "bits")
                        some = Window(layer.wires[taps], layer.delays[taps])
                        lines += self._window(some, f"{what}_{kind}", kind, first)
        return lines

    def answer(self) -> list[str]:
        """What follows the pools, whose counts are its `numbers`."""
        network, lines = self._network, []
        slots = np.arange(network.starts[-1]) - self._first_pool
        write = self._statements(self._pools.neurons, slots)
        for number, layer in enumerate(network.layers[self._depth + 1 :], self._depth + 1):
            assert not isinstance(layer, Window | Pools)
            lines.append(f"/* layer {number}: {type(layer).__name__} */")
            lines += write.layer(layer, f"layer{number}", network.starts[number] - self.after_pools)
        return [*lines, f"/* head: {type(network.head).__name__} */", *write.head()]

    def _statements(self, numbers: int, slots: Ints) -> Statements:
        reader = f"{self._name}_signal(numbers, {numbers}, bits, {{}})"
        return Statements(self._network, self._tables, reader, slots)

    def _window(self, window: Window, what: str, kind: str, first: int) -> list[str]:
        """Read every tap into `kind[first]` on, and then store each source in its ring."""
        sources, ring = np.unique(window.wires, return_inverse=True)
        longest = np.array([window.delays[ring == k].max() for k in range(len(sources))])
        sizes = 1 << np.frexp(np.maximum(longest, 1) - 1)[1].astype(np.int64)
        starts = self._past[kind] + sizes.cumsum() - sizes
        self._past[kind] += int(sizes.sum())

        def at(table: str, rings: Ints, clock: str) -> str:
            start = self._tables.read(f"{what}_{table}_starts", starts[rings], "k")
            mask = self._tables.read(f"{what}_{table}_masks", sizes[rings] - 1, "k")
            index = c_type([self._past[kind], 2**16 - 1])
            return f"const {index} at = ({index}){start} + ({clock} & {mask});"

        now = self._write.signal(f"{what}_wires", window.wires, "k")
        source = self._write.signal(f"{what}_sources", sources, "k")
        if kind == "numbers":
            fetch = f"numbers[{first} + k] = delay ? state->past_numbers[at] : {now};"
            store = [f"state->past_numbers[at] = {source};"]
        else:
            past = "state->past_bits[at >> 3]"
            fetch = f"{self._name}_set(bits, {first} + k, delay ? {past} >> (at & 7) & 1 : {now});"
            store = ["const uint8_t bit = (uint8_t)(1 << (at & 7));"]
            store += [f"{past} = (uint8_t)({source} ? {past} | bit : {past} & ~bit);"]
        delay = f"const uint16_t delay = {self._tables.read(f'{what}_delays', window.delays, 'k')};"
        return [
            *loop(
                window.outputs, delay, at("tap", ring, "(uint16_t)(state->clock - delay)"), fetch
            ),
            *loop(len(sources), at("ring", np.arange(len(sources)), "state->clock"), *store),
        ]

    def _count(self, pools: Pools) -> list[str]:
        read, conditions = self._tables.read, []
        for axis, (starts, stops) in enumerate(pools.spans.transpose(1, 2, 0)):
            start = read(f"span_starts{axis}", starts, "k")
            length = read(f"span_lengths{axis}", stops - starts - 1, "k")
            conditions.append(f"(uint16_t)(state->place[{axis}] - {start}) <= {length}")
        conditions += [f"state->counts[k] < {read('pool_tops', pools.tops, 'k')}"]
        conditions += [self._write.signal("pool_wires", pools.wires, "k")]
        is_first = " && ".join(f"!state->place[{axis}]" for axis in range(len(pools.frame)))
        hit = "\n            && ".join(conditions)
        lines = loop(
            pools.neurons,
            f"if ({is_first}) state->counts[k] = 0;",
            f"else if ({hit})",
            "    state->counts[k]++;",
        )
        lines.append("state->clock++;")
        for axis, size in reversed([*enumerate(pools.frame)]):
            lines += [
                f"if (++state->place[{axis}] < {size}) return 0;",
                f"state->place[{axis}] = 0;",
            ]
        return [*lines, f"{self._name}_answer(state->counts, outputs);"]

    def _slide(self, pools: Pools) -> list[str]:
        """As the circuit does: one up as a 1 enters a span, and one down as it leaves."""
        read, samples, (starts, stops) = self._tables.read, pools.samples, pools.spans[:, 0].T
        first, self.bits = self.bits, self.bits + 2 * pools.neurons
        ends = Window(pools.wires.repeat(2), samples - np.stack([stops, starts], axis=1).ravel())
        enters, leaves = (
            f"{self._name}_signal(numbers, 0, bits, {first + end} + 2 * k)" for end in (0, 1)
        )
        begins = read("pool_begins", samples - (stops - starts), "k")
        top = read("pool_tops", pools.tops, "k")
        return [
            *self._window(ends, "pool", "bits", first),
            f"{self.value} counts[{pools.neurons}];",
            *loop(
                pools.neurons,
                f"if (state->place[0] >= {begins} && {enters}) state->counts[k]++;",
                f"if (state->place[0] == {samples} && {leaves}) state->counts[k]--;",
                f"counts[k] = state->counts[k] < {top} ? state->counts[k] : {top};",
            ),
            "state->clock++;",
            f"if (state->place[0] < {samples} && ++state->place[0] < {samples}) return 0;",
            f"{self._name}_answer(counts, outputs);",
        ]
