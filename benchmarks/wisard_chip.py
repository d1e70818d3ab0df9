"""An iCEBreaker bitstream learns scikit-learn's digits from empty tables, in simulation.

    python benchmarks/wisard_chip.py

The bitstream is read back to Verilog and touched only at its serial pins, by the calls that drive
a real board. It needs Verilator and IceStorm, and takes some minutes.
"""

import tempfile

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from lutwise.boards.build import build
from lutwise.boards.catalog import find_board
from lutwise.boards.design import uart_pins
from lutwise.boards.learning_remote import LearningBoard
from lutwise.hdl.learning_tops import LearningProtocol
from lutwise.hdl.uart import BAUD
from lutwise.pymodel.trainers.wisard import WisardClassifier
from lutwise.pymodel.weightless.learner import Learner
from lutwise.sim_tests.readback import read_back
from lutwise.sim_tests.terminal import simulated_port


def main():
    x, test, y, answers = train_test_split(*load_digits(return_X_y=True), random_state=0)
    # Tuples dealt at random over quantile cuts: the labels play no part in the wiring.
    learner = Learner(WisardClassifier(8, rams=30, levels=4, random_state=0).fit(x, y).network_)
    learner.clear()
    board, empty = find_board("icebreaker"), learner.network
    with tempfile.TemporaryDirectory() as folder:
        built = build(empty, board, folder, learn=True)
        circuit = read_back(built.bitstream, board, uart_pins(board, None, None))
    print(f"{built.cells} cells, {built.brams} block RAMs, {built.fmax_mhz} MHz", flush=True)

    bench, clock_hz = "lutwise.sim_tests.learning_bench", built.clock_mhz * 1e6
    with simulated_port(bench, circuit, clock_hz, "verilator") as port:
        chip = LearningBoard(empty, port.path, timeout_s=600)
        chip.teach(x, y)
        learner.teach(x, y)
        given = chip.predict(test)
        print(f"Held-out accuracy after {len(x)} rows: {(given == answers).mean():.2%}")
        print("Answers equal numpy's:", np.array_equal(given, learner.network.predict(test)))
        print("Tables read back equal numpy's:", chip.read() == learner.network, flush=True)
        learner.counts[:] = learner.counts[..., ::-1]
        chip.load(learner.network)
        same = np.array_equal(chip.predict(test[:50]), learner.network.predict(test[:50]))
        print("Answers from other tables, loaded, equal numpy's:", same)
    protocol = LearningProtocol(empty)
    characters = 256 * max(protocol.order.characters, protocol.entry.characters + 1)
    print(f"A load is {characters} characters: {characters * 10 / BAUD:.2f} s on the line")


if __name__ == "__main__":
    main()
