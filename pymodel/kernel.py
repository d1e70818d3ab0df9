"""The decorator for hot loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile on first use and keep the result on disk. Threads can run kernels side by side."""
    return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
