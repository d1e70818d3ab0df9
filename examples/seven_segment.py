"""From a seven-segment display to its 4-bit digit, and what a dead segment does to that."""

import numpy as np

from lutwise import ThresholdMLPClassifier, verify

SEGMENTS = "abcdefg"
LIT = ["abcdef", "bc", "abdeg", "abcdg", "bcfg", "acdfg", "acdefg", "abc", "abcdefg", "abcdfg"]

displays = np.array([[segment in lit for segment in SEGMENTS] for lit in LIT], int)
digits = np.arange(10)[:, None] >> np.array([3, 2, 1, 0]) & 1
dead = {segment: displays * (np.arange(7) != k) for k, segment in enumerate(SEGMENTS)}

plain = ThresholdMLPClassifier(random_state=0).fit(displays, digits)

# Shown the faults too, it copes with all but those that turn one digit into another, as 8 into 0.
rows = np.vstack([displays, displays, *dead.values()])
hardy = ThresholdMLPClassifier(hidden=24, steps=2000, random_state=0)
hardy.fit(rows, np.tile(digits, (9, 1)))

print("Dead segment   Trained on whole digits   Trained on faults too")
for segment, shown in {"none": displays, **dead}.items():
    print(f"{segment:12} {plain.score(shown, digits):25.0%} {hardy.score(shown, digits):23.0%}")

assert verify(plain.network_) and verify(hardy.network_)
print("The circuits give the same answers, in one clock.")
