"""A line tracer by Hebb's rule: four sensors in, and five lines out to the motors and an LED."""

from lutwise import HebbClassifier, verify

sensors = [[0, 1, 1, 0], [0, 0, 1, 1]]
commands = [[1, 0, 1, 0, 1], [0, 0, 1, 0, 1]]

tracer = HebbClassifier().fit(sensors, commands)
print("Weights, a row for each output:")
print(tracer.weights_)

# The sums count a dark sensor as -1. The last input is new, and a sum of exactly 0 does not fire.
rows = [*sensors, [1, 1, 1, 1]]
for row, sums, fired in zip(rows, tracer.sums(rows), tracer.predict(rows), strict=True):
    print(f"{row} gives sums {sums.tolist()} and outputs {fired.tolist()}")

assert verify(tracer.network_)
print("The circuit gives the same answers, in one clock.")
