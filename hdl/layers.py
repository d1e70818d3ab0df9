"""What stands before and after the neurons: the encoder and the heads. None has a clock.

`pymodel/layers.py` and `pymodel/heads.py` say the same in numpy.
"""

from collections.abc import Sequence
from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal
from amaranth.lib.wiring import Out

from lutwise.pymodel.arrays import Ints

from .neurons import Unit, sum_shape, weighted_sum


class Comparators(Unit):
    """The encoder: `outputs[k]` is `inputs[k] > cuts[k]`. Input `k` has `bits[k]` bits."""

    outputs: list[Signal]

    def __init__(self, cuts: Ints, bits: Sequence[int]) -> None:
        self.cuts = cuts.tolist()
        super().__init__(bits, outputs=Out(1).array(len(cuts)))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        for output, x, cut in zip(self.outputs, self.inputs, self.cuts, strict=True):
            m.d.comb += output.eq(x > cut)
        return m


class _Scores(Unit):
    """A head whose `scores[k]` is `weights[k] @ inputs + bias[k]`."""

    output: Signal

    def __init__(self, weights: Ints, bias: Ints, bits: Sequence[int], output_bits: int) -> None:
        self._sums = list(zip(weights.tolist(), bias.tolist(), strict=True))
        self.scores = [
            Signal(sum_shape(row, bits, own_bias), name=f"score{k}")
            for k, (row, own_bias) in enumerate(self._sums)
        ]
        super().__init__(bits, output=Out(output_bits))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        for score, (weights, bias) in zip(self.scores, self._sums, strict=True):
            m.d.comb += score.eq(weighted_sum(weights, self.inputs, bias))
        return m


class LevelsHead(_Scores):
    """`output` holds the scores, the first lowest. Score `k` takes `level_bits[k]` of its bits."""

    def __init__(
        self, weights: Ints, bias: Ints, bits: Sequence[int], level_bits: Sequence[int]
    ) -> None:
        self._level_bits = level_bits
        super().__init__(weights, bias, bits, sum(level_bits))

    def elaborate(self, platform: Any) -> Module:
        m = super().elaborate(platform)
        levels = zip(self.scores, self._level_bits, strict=True)
        m.d.comb += self.output.eq(Cat(score[:bits] for score, bits in levels))
        return m


class VoteHead(_Scores):
    """`output` is the index of the highest score. A tie goes to the lowest index.

    Given `margin_bits`, they follow the index: the highest score less the next highest.
    """

    def __init__(
        self, weights: Ints, bias: Ints, bits: Sequence[int], index_bits: int, margin_bits: int = 0
    ) -> None:
        self._index_bits, self._margin_bits = index_bits, margin_bits
        super().__init__(weights, bias, bits, index_bits + margin_bits)

    def elaborate(self, platform: Any) -> Module:
        m = super().elaborate(platform)
        winner, best, runner_up = self._knockout(m, range(len(self.scores)))
        if self._margin_bits:
            margin = Signal(self._margin_bits)
            m.d.comb += [margin.eq(best - runner_up), self.output.eq(Cat(winner, margin))]
        else:
            m.d.comb += self.output.eq(winner)
        return m

    def _knockout(self, m: Module, classes: range) -> tuple[Any, Any, Any]:
        """The better of each half's winner, its score and, for a margin, the next best score."""
        if len(classes) == 1:
            return Const(classes[0]), self.scores[classes[0]], None
        first, first_score, first_next = self._knockout(m, classes[: len(classes) // 2])
        second, second_score, second_next = self._knockout(m, classes[len(classes) // 2 :])
        second_wins = second_score > first_score
        higher = Mux(second_wins, second_score, first_score)
        span = f"{classes[0]}_to_{classes[-1]}"
        winner = Signal(self._index_bits, name=f"winner_{span}")
        best = Signal.like(higher, name=f"best_{span}")
        m.d.comb += [winner.eq(Mux(second_wins, second, first)), best.eq(higher)]
        if not self._margin_bits:
            return winner, best, None
        runner_up = Signal.like(best, name=f"runner_up_{span}")
        candidates = _larger(first_score, second_next), _larger(second_score, first_next)
        m.d.comb += runner_up.eq(Mux(second_wins, *candidates))
        return winner, best, runner_up


def _larger(score: Any, other: Any) -> Any:
    return score if other is None else Mux(other > score, other, score)
