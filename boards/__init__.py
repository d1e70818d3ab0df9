"""Boards: pins, top levels, the toolchain, fitting and flashing."""
