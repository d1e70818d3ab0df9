"""Running jobs on every core. Kernels release the interpreter's lock, so threads suffice."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

from joblib import cpu_count

CORES: int = cpu_count()
_WORKERS = ThreadPoolExecutor(CORES)  # one spare, for when the caller waits


def in_threads[T](jobs: Iterable[Callable[[], T]]) -> list[T]:
    """Each job's result. The caller runs those that no worker has begun, so calls can nest."""
    waiting = list(jobs)
    futures = [_WORKERS.submit(lambda k: waiting[k](), k) for k in range(1, len(waiting))]
    try:
        own = {k: job() for k, job in enumerate(waiting) if k == 0 or futures[k - 1].cancel()}
        return [own[k] if k in own else futures[k - 1].result() for k in range(len(waiting))]
    finally:
        for future in futures:
            future.cancel()
        waiting.clear()  # cancelled jobs stay in the queue, and must not keep their arrays alive
