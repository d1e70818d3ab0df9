"""Annealing escapes a local optimum where hill climbing sticks.

A neuron fires when a number is above its threshold, and a move shifts that by one. The two stray
ones among the small numbers make a dip in the errors, from which every move is uphill.
"""

import numpy as np

from lutwise import Bits, Feature, Network, Schedule, Threshold, anneal, verify

numbers = np.arange(16)
wanted = np.array([0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1])


def errors(threshold):
    return int(np.sum((numbers > threshold) != wanted))


def neighbour(threshold, rng):
    return int(np.clip(threshold + rng.choice((-1, 1)), 0, 15))


print("Errors at each threshold:", *map(errors, numbers))
for name, schedule in {
    "Hill climbing": Schedule(steps=500, hot=0),
    "Annealing": Schedule(steps=500, hot=3, cold=0.2),
}.items():
    found = anneal(0, errors, neighbour, schedule, np.random.default_rng(0))
    print(f"{name} from 0 finds threshold {found.best}, with {found.cost} errors")

neuron = Threshold([0], [[1]], [found.best])
assert verify(Network([Feature("number", bits=4)], [neuron], Bits([1], ["fires"])))
print("The circuit gives the same answers, in one clock.")
