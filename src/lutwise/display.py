"""How results and networks appear at the Python prompt and in a notebook."""

import html
from collections.abc import Callable, Iterator
from typing import Any

_MOST_ITEMS = 4  # of a list, in a repr
_MOST_LINES = 30  # of a list, in a notebook


def displayed[Class: type](*names: str) -> Callable[[Class], Class]:
    """Give a class a short `repr` of the attributes named, and a view in notebooks.

    The view is the class's own `_repr_html_` or `__str__`, or else a table of those attributes.
    Attributes that are None or empty are left out. Write this above `@dataclass`.
    """

    def attributes(self: object) -> Iterator[tuple[str, Any]]:
        for name in names:
            value = getattr(self, name)
            value = value.tolist() if hasattr(value, "tolist") else value  # numpy's are wordy
            if value not in (None, []):
                yield name, value

    def as_repr(self: object) -> str:
        inside = ", ".join(f"{name}={_brief(value)}" for name, value in attributes(self))
        return f"{type(self).__name__}({inside})"

    def as_html(self: object) -> str:
        if type(self).__str__ is not object.__str__:
            return _preformatted(str(self))
        rows = "".join(
            f"<tr><th>{name}</th><td>{_preformatted(_lines(value))}</td></tr>"
            for name, value in attributes(self)
        )
        return f"<table><caption>{type(self).__name__}</caption>{rows}</table>"

    def decorate(cls: Any) -> Any:
        cls._displayed, cls.__repr__ = names, as_repr
        cls._repr_html_ = vars(cls).get("_repr_html_", as_html)
        return cls

    return decorate


def framed(page: str, height_px: int = 700) -> str:
    """A whole HTML page as a notebook's output. Its styles and script stay inside the frame."""
    style = f"width: 100%; height: {height_px}px; border: 0"
    frame = f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(page)}">'
    return f"<div>{frame}</iframe></div>"


def _brief(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(_first([f"{k!r}: {_brief(v)}" for k, v in value.items()])) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(_first([_brief(item) for item in value])) + "]"
    return f"{value:.6g}" if isinstance(value, float) else repr(value)


def _lines(value: object) -> str:
    if isinstance(value, list | tuple):
        return "\n".join(_first([str(item) for item in value], _MOST_LINES))
    return _brief(value) if isinstance(value, float | dict) else str(value)


def _first(items: list[str], most: int = _MOST_ITEMS) -> list[str]:
    return items if len(items) <= most + 1 else [*items[:most], f"and {len(items) - most:,} more"]


def _preformatted(text: str) -> str:
    return f'<pre style="text-align: left; margin: 0">{html.escape(text)}</pre>'
