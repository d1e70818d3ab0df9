"""The decorator for loops so hot that counting references to their arrays would show."""

from typing import Any, cast

import numba

from ...pymodel.kernel import F


def lean_kernel(function: F) -> F:
    """As `kernel`, but it melts into its callers, and cannot make an array."""
    options: dict[str, Any] = {"error_model": "numpy", "forceinline": True, "_nrt": False}
    return cast(F, numba.njit(cache=True, nogil=True, **options)(function))
