"""Rectangle or triangle on a 3x3 grid, with 9 inputs, 5 hidden neurons and 2 outputs."""

from itertools import product

import numpy as np

from lutwise import ThresholdMLPClassifier, show, verify


def placed(shape):
    """The shape in each of its four turns, everywhere that it fits on the grid."""
    for turned in (np.rot90(shape, turns) for turns in range(4)):
        height, width = turned.shape
        for top, left in product(range(4 - height), range(4 - width)):
            grid = np.zeros((3, 3), int)
            grid[top : top + height, left : left + width] = turned
            yield tuple(grid.flat)


shapes = {
    "rectangle": [np.ones((2, 2)), np.ones((2, 3)), np.ones((3, 3))],
    "triangle": [np.tri(2), np.tri(3), np.array([[0, 1, 0], [1, 1, 1]])],
}
named = {grid: name for name, each in shapes.items() for shape in each for grid in placed(shape)}
grids, names = list(named), list(named.values())

model = ThresholdMLPClassifier(hidden=5, steps=3000, random_state=0).fit(grids, names)
network = model.network_
print(show(network, values=grids[-1]))
size = len(network.features), network.layers[0].outputs, len(network.head.classes)
print("A {}-{}-{} network gets".format(*size), f"{model.score(grids, names):.0%} of {len(grids)}")

assert verify(network)
print("The circuit gives the same answers, in one clock.")
