"""Calls run side by side in worker processes. One that fails costs only its own result.

The workers are those of joblib's back end: this machine's, unless the caller chose a cluster.
"""

import multiprocessing
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, as_completed
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from multiprocessing.connection import Connection
from threading import Thread
from typing import Any

from joblib import Parallel, cpu_count, delayed, effective_n_jobs
from joblib.parallel import get_active_backend

from lutwise.errors import CheckError, InputError
from lutwise.progress import console, log, progress


@dataclass(frozen=True)
class Failure:
    """Why a call gave no result."""

    reason: str


def run_all[T](title: str, calls: Sequence[Callable[[], T]], jobs: int) -> list[T | Failure]:
    """The outcome of each call, in order. `jobs` is as for joblib."""
    outcomes: dict[int, T | Failure] = {}
    workers, crashed = effective_n_jobs(jobs), False
    with progress(title, len(calls)) as advance, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "A worker stopped")  # joblib replaces one that has grown
        while waiting := [number for number in range(len(calls)) if number not in outcomes]:
            # A worker that dies takes the whole pool with it, so only a call run alone is blamed.
            batch = waiting[:1] if crashed or workers == 1 else waiting
            attempts = [partial(_attempt, number, calls[number], os.getpid()) for number in batch]
            try:
                for number, outcome in _results(attempts, workers):
                    outcomes[number] = outcome
                    advance(1)
                crashed = False
            except BrokenExecutor:
                crashed = len(batch) > 1
                if not crashed:
                    outcomes[batch[0]] = Failure("its process died; memory may have run out")
                    advance(1)
    return [outcomes[number] for number in range(len(calls))]


def _results[T](calls: Sequence[Callable[[], T]], workers: int) -> Iterator[T]:
    """The results as they come. Raises `BrokenExecutor` if a worker's death has cost one."""
    backend, _ = get_active_backend()
    if hasattr(backend, "client"):
        yield from _dask_results(backend, calls)
        return
    pool = Parallel(
        max(2, workers),  # given 1, joblib would run the call in this process
        return_as="generator_unordered",
        batch_size=1,
        initializer=_start_worker,
        initargs=(_lifeline()[0], max(1, cpu_count() // workers)),
    )
    yield from pool(delayed(call)() for call in calls)


def _dask_results[T](backend: Any, calls: Sequence[Callable[[], T]]) -> Iterator[T]:
    """Straight from Dask's client, because joblib waits for ever for a task that Dask gives up."""
    executor = backend.client.get_executor(pure=False)
    is_broken = False
    try:
        futures = [executor.submit(call, **backend.submit_kwargs) for call in calls]
        for future in as_completed(futures):
            if type(future.exception()).__name__ == "KilledWorker":  # Dask is no dependency
                is_broken = True
            else:
                yield future.result()
    finally:
        executor.shutdown(wait=False)  # cancels what is left
    if is_broken:
        raise BrokenExecutor


def _attempt[T](number: int, call: Callable[[], T], parent: int) -> tuple[int, T | Failure]:
    if os.getpid() != parent:  # many trainings would bury the one bar that counts them
        console.quiet = log.disabled = True
    try:
        return number, call()
    except (InputError, CheckError) as error:
        return number, Failure(str(error))
    except Exception as error:
        return number, Failure(f"it failed with {error!r}")


@cache
def _lifeline() -> tuple[Connection, Connection]:
    """A pipe whose writing end only this process holds, so that it closes however this one ends."""
    return multiprocessing.Pipe(duplex=False)


def _start_worker(lifeline: Connection, cores: int) -> None:
    os.environ["LOKY_MAX_CPU_COUNT"] = str(cores)  # its share, which trainers' threads keep to

    def end_with_parent() -> None:
        with suppress(EOFError):
            lifeline.recv()
        os._exit(1)  # the tools that this worker started watch it in the same way

    Thread(target=end_with_parent, daemon=True).start()
