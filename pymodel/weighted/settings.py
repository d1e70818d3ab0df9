"""The check on a setting that counts something."""

from numbers import Integral

from ..errors import require


def require_count(name: str, value: object, least: int, most: int = 10**8) -> None:
    require(
        isinstance(value, Integral) and least <= int(value) <= most,
        f"{name} must be a whole number from {least} to {most:,}, not {value!r}",
    )
