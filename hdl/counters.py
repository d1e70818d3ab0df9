"""Small counters on the fewest cells."""

from typing import Any

from amaranth import Cat, Signal


def counted(counter: Signal, down: bool = False) -> Any:
    """A small counter's next value in plain logic. A carry chain would add cells at each end."""
    carries = ~counter if down else counter
    return Cat(counter[k] ^ carries[:k].all() for k in range(len(counter)))


def reaches(counter: Signal, top: int) -> Any:
    """`counter == top` for a counter that never passes it, from the 1 bits of `top` alone."""
    return counter & top == top
