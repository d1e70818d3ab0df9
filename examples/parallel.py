"""Parallel against sequential: a loop takes a step for each weight, and the circuit one clock."""

import numpy as np

from lutwise import Bits, Feature, Network, Threshold, verify

NEURONS = 3
rng = np.random.default_rng(0)


def loop(layer, row):
    """The layer as a processor would run it: its outputs, and how many steps those took."""
    outputs, steps = [], 0
    for weights, threshold in zip(layer.weights, layer.thresholds, strict=True):
        total = 0
        for weight, value in zip(weights, row, strict=True):
            total, steps = total + weight * value, steps + 1
        outputs.append(int(total > threshold))
        steps += 1
    return outputs, steps


print("Inputs   Steps of a loop   Clocks of the circuit")
for inputs in (4, 16, 64, 256, 784):
    weights = rng.choice((-1, 1), (NEURONS, inputs))
    layer = Threshold(range(inputs), weights, weights.sum(axis=1) // 2)
    head = Bits(range(inputs, inputs + NEURONS), [f"y{k}" for k in range(NEURONS)])
    network = Network([Feature(f"x{k}") for k in range(inputs)], [layer], head)

    rows = rng.integers(0, 2, (1, inputs))
    outputs, steps = loop(layer, rows[0])
    assert outputs == network.predict(rows)[0].tolist()
    assert verify(network, rows)  # fails unless every answer comes exactly one clock later
    print(f"{inputs:6} {steps:17,} {1:23}")
print("The circuits give the same answers, in one clock.")
