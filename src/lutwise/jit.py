"""The decorators that compile hot loops with numba."""

from collections.abc import Callable
from typing import Any, cast

import numba
from numba.core import event

from .cache import temporary_cache
from .progress import log


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile on first use and keep the result on disk. Threads can run kernels side by side."""
    return _compiled(function)


def inline_kernel[F: Callable[..., Any]](function: F) -> F:
    """A `kernel` that is inlined into its callers, and skips reference counting of arrays.

    Without numba's runtime, it cannot allocate an array.
    """
    return _compiled(function, forceinline=True, _nrt=False)


def _compiled[F: Callable[..., Any]](function: F, **options: Any) -> F:
    decorate = numba.njit(cache=True, nogil=True, error_model="numpy", **options)
    try:
        return cast(F, decorate(function))
    except RuntimeError:  # numba can write neither beside the source nor in the user's home
        numba.config.CACHE_DIR = str(temporary_cache() / "numba")  # type: ignore[attr-defined]
        return cast(F, decorate(function))


class _FirstUse(event.Listener):
    """Says why a first run is slow. Kernels that load from disk raise no event."""

    told = False

    def on_start(self, event: Any) -> None:
        if not self.told:
            self.told = True
            log.info("Compiling for this computer. It can take half a minute, but only once.")

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _FirstUse())
