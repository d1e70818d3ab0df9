"""Tables for a terminal."""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len

_NUMBER_WIDTH = 16  # anything longer is words


def columns(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """The first column and any long one are set left, and the rest right."""
    lines = [[str(cell) for cell in row] for row in (header, *rows)]
    for number, column in enumerate(zip(*lines, strict=True)):
        width = max(map(cell_len, column))
        left = not number or max(map(cell_len, column[1:]), default=0) > _NUMBER_WIDTH
        for line, cell in zip(lines, column, strict=True):
            gap = " " * (width - cell_len(cell))
            line[number] = cell + gap if left else gap + cell
    return "\n".join("  ".join(line).rstrip() for line in lines)
