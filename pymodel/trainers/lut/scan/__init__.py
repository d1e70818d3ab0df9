"""The trainer of scanning networks, for series and pictures alike. docs/training.md has the method.

A *detector* is a small tree of tables on the *taps* of a window, and the pool that counts it. The
head is a sparse linear model of those counts, or for a large picture network, `lut`'s own voters.
"""
