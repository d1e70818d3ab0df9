"""Sweep conifer or da4ml over a table and write the best circuits. `peers.py` runs this.

It needs their packages and not lutwise. Each circuit gets a folder with Verilog for a module
`scores(x, y)`, the test rows as words for `x`, and `design.json`. It never sees a test label.
"""

import itertools
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

POINTS = 6
# With its pipeline registers made plain wires, conifer answers in one clock, in fewer cells.
CONIFER_TOP = """
module scores(input [{x_bits}-1:0] x, output [{y_bits}-1:0] y);
  BDTTop trees(.clk(1'b0), .X(x), .X_vld(1'b1), .y({{{y_parts}}}));
endmodule
"""
DA4ML_TOP = """
module scores(input [{x_bits}-1:0] x, output [{y_bits}-1:0] y);
  net_wrapper net(x, y);
endmodule
"""


def front(tries):
    """Of `(size, held-out accuracy, ...)`, a spread of those that beat all smaller ones."""
    best = []
    for each in sorted(tries, key=lambda each: (each[0], -each[1])):
        if each[1] > (best[-1][1] if best else 0.7):
            best.append(each)
    return [best[k] for k in np.unique(np.linspace(0, len(best) - 1, POINTS).round().astype(int))]


def describe(folder, top, codes, bits, score_bits, classes, signed, settings, held_out):
    """`codes[row]` go into `x`, the first in the low bits."""
    parts = ", ".join(f"y[{k * score_bits}+:{score_bits}]" for k in range(classes))
    sizes = {"x_bits": codes.shape[1] * bits, "y_bits": classes * score_bits}
    (folder / "scores.v").write_text(top.format(**sizes, y_parts=parts))
    words = (sum((int(c) % (1 << bits)) << k * bits for k, c in enumerate(row)) for row in codes)
    (folder / "rows.hex").write_text("".join(f"{word:x}\n" for word in words))
    facts = {"score_bits": score_bits, "signed": signed, "settings": settings, "held_out": held_out}
    (folder / "design.json").write_text(json.dumps(sizes | facts))


def conifer_designs(x, y, held, x_test, out):
    import conifer
    from conifer.backends.vhdl import writer
    from sklearn.base import clone
    from sklearn.ensemble import GradientBoostingClassifier

    class Truncating(writer.FixedPointConverter):
        """The same conversion. conifer's runs g++, and keeps the first precision that it meets."""

        def __init__(self, precision):
            self._parse(precision)

        def to_int(self, value):
            return int(np.floor(value * 2**self.fractional_bits))

    writer.FixedPointConverter = Truncating

    def coded(values, bits):
        shares = ((values - x.min(axis=0)) / np.ptp(x, axis=0)).clip(0, 1)
        return np.round(shares * (2**bits - 1)) - 2 ** (bits - 1)

    tries = []
    for bits, depth, rate in itertools.product((8, 11, 13), (1, 2, 3, 4, 5, 6), (0.4, 1)):
        rows = coded(x, bits) / 2 ** (bits - 5)
        model = GradientBoostingClassifier(
            n_estimators=8, max_depth=depth, learning_rate=rate, random_state=0
        ).fit(rows[~held], y[~held])
        for rounds, answers in enumerate(model.staged_predict(rows[held]), 1):
            size = bits * sum(tree.tree_.node_count for tree in model.estimators_[:rounds].flat)
            again = clone(model).set_params(n_estimators=rounds)
            tries.append((size, np.mean(answers == y[held]), bits, again))

    for number, (_, held_out, bits, model) in enumerate(front(tries)):
        folder = out / str(number)
        model.fit(coded(x, bits) / 2 ** (bits - 5), y)
        config = conifer.backends.vhdl.auto_config()
        config |= {"OutputDir": str(folder), "Precision": f"ap_fixed<{bits},5>"}
        conifer.converters.convert_from_sklearn(model, config).write()
        if model.n_estimators == 1:  # VHDL wants an index on an array of one
            for path in (folder / "firmware").glob("Arrays*.vhd"):
                path.write_text(path.read_text().replace(":= ((", ":= (0 => ("))
        sources = [
            p.name for p in (folder / "firmware").glob("*.vhd") if "Simulation" not in p.name
        ]
        sources = sorted(set(sources) - {"BDTTestbench.vhd", "TestUtil.vhd"})
        command = ["ghdl", "--synth", "--std=08", "--out=verilog", *sources, "-e", "BDTTop"]
        made = subprocess.run(command, cwd=folder / "firmware", check=True, stdout=subprocess.PIPE)
        (folder / "trees.v").write_bytes(made.stdout)
        settings = f"rounds {model.n_estimators}, depth {model.max_depth}, "
        settings += f"rate {model.learning_rate}, {bits} bits"
        codes = coded(x_test, bits)[:, ::-1]
        describe(
            folder, CONIFER_TOP, codes, bits, bits, y.max().item() + 1, True, settings, held_out
        )


def da4ml_designs(x, y, held, x_test, out):
    """Its makers' own flow: HGQ learns the width of every weight under a rising price on bits."""
    os.environ["KERAS_BACKEND"] = "jax"
    import keras
    from da4ml.codegen import RTLModel
    from da4ml.codegen.rtl.rtl_model import get_io_kifs
    from da4ml.converter import trace_model
    from da4ml.trace import comb_trace
    from hgq.config import LayerConfigScope, QuantizerConfigScope
    from hgq.layers import QDense
    from hgq.utils import trace_minmax
    from hgq.utils.sugar import BetaScheduler

    x, x_test = (((v - x.mean(axis=0)) / x.std(axis=0)).astype(np.float32) for v in (x, x_test))
    classes, epochs, tries = y.max().item() + 1, 200, []
    for hidden in ((16,), (32, 16)):
        keras.utils.set_random_seed(0)
        with (
            QuantizerConfigScope(
                place="all", default_q_type="kbi", overflow_mode="SAT_SYM", b0=9, i0=4
            ),
            QuantizerConfigScope(
                place="datalane", default_q_type="kif", overflow_mode="WRAP", round_mode="TRN", f0=8
            ),
            LayerConfigScope(enable_ebops=True),
        ):
            signal = start = keras.Input(x.shape[1:])
            for width in hidden:
                signal = QDense(width, activation="relu")(signal)
            model = keras.Model(start, QDense(classes)(signal))
        loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
        rate = keras.optimizers.schedules.CosineDecayRestarts(0.01, 1000, t_mul=1, alpha=0.02)
        model.compile(keras.optimizers.Adam(rate), loss, steps_per_execution=100, jit_compile=True)

        def note(epoch, logs, model=model, hidden=hidden):
            size = sum(float(layer.ebops) for layer in model.layers[1:])
            right = np.mean(model.predict_on_batch(x[held]).argmax(axis=1) == y[held])
            tries.append(
                (size, right, model, model.get_weights(), f"hidden {hidden}, epoch {epoch}")
            )

        price = BetaScheduler(lambda epoch: 1e-6 * 1e4 ** (epoch / epochs))
        rows = np.resize(np.flatnonzero(~held), 200 * 128)
        callbacks = [price, keras.callbacks.LambdaCallback(on_epoch_end=note)]
        model.fit(x[rows], y[rows], 128, epochs, verbose=0, callbacks=callbacks)

    for number, (_, held_out, model, weights, settings) in enumerate(front(tries)):
        folder = out / str(number)
        model.set_weights(weights)
        trace_minmax(model, x)
        logic = comb_trace(*trace_model(model))
        RTLModel(logic, "net", folder).write()
        for source in (folder / "src").rglob("*.v"):
            shutil.copy(source, folder)
        inputs, outputs = (kif.max(axis=1).tolist() for kif in get_io_kifs(logic))
        codes = np.floor(x_test * 2.0 ** inputs[2])
        signed = bool(outputs[0])
        describe(
            folder, DA4ML_TOP, codes, sum(inputs), sum(outputs), classes, signed, settings, held_out
        )


if __name__ == "__main__":
    designs = {"conifer": conifer_designs, "da4ml": da4ml_designs}[sys.argv[1]]
    designs(**np.load("table.npz"), out=Path(sys.argv[1]).resolve())
