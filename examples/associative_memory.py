"""A feedback network restores a damaged letter, a step on each clock, and says when it is done."""

import numpy as np

from lutwise import AssociativeMemory, verify

LETTERS = """
#....  #...#  #####
#....  #...#  ..#..
#....  #...#  ..#..
#....  #...#  ..#..
#####  .###.  ..#..
"""
lines = [line.split() for line in LETTERS.strip().splitlines()]
letters = np.array([[[dot == "#" for dot in part] for part in line] for line in lines])
letters = letters.transpose(1, 0, 2).astype(int)

memory = AssociativeMemory(letters)
damaged = letters[2].copy()
damaged.flat[[0, 7, 11, 19, 24]] ^= 1

rows = memory.rows(damaged, clocks=4)
outputs = memory.network.predict(rows)
pictures = [damaged, *outputs[:, :-1].reshape(-1, 5, 5)]
print("given    " + "".join("settled  " if done else "moving   " for done in outputs[:, -1]))
for line in zip(*pictures, strict=True):
    print("    ".join("".join(".#"[dot] for dot in part) for part in line))

recall = memory.recall(damaged)
print(f"Restored: {(recall.pattern == letters[2]).all()}, and settled in {recall.clocks} clocks")

assert verify(memory.network, rows)
print("The circuit gives the same answers, one step on each clock.")
