"""Workers: one that fails or dies loses only its own call, and none outlives its parent."""

import os
import signal
import subprocess
import sys
import time
from functools import partial

import dask
import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster
from joblib import cpu_count, parallel_config

from lutwise.errors import require
from lutwise.workflows.workers import Failure, run_all


@pytest.mark.parametrize("jobs", [1, 2])
def test_workers_share_the_cores_out(jobs):
    assert run_all("Counting", [cpu_count] * 2, jobs) == [max(1, cpu_count() // jobs)] * 2


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_call_that_raises_or_kills_its_process_loses_only_itself(jobs):
    calls = [partial(pow, 2, k) for k in range(6)]
    calls[1] = partial(signal.raise_signal, signal.SIGKILL)
    calls[3] = partial(divmod, 1, 0)
    calls[4] = partial(require, False, "too few cells")
    outcomes = run_all("Trying", calls, jobs)
    assert [outcomes[k] for k in (0, 2, 4, 5)] == [1, 4, Failure("too few cells"), 32]
    assert "process died" in outcomes[1].reason
    assert "ZeroDivisionError" in outcomes[3].reason


def test_a_call_that_keeps_killing_dask_workers_loses_only_itself():
    calls = [partial(pow, 2, k) for k in range(4)]
    calls[1] = partial(signal.raise_signal, signal.SIGKILL)
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),  # restarts are slow
        LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        Client(cluster),
        parallel_config(backend="dask"),
    ):
        outcomes = run_all("Trying", calls, -1)
    assert outcomes == [1, Failure("its process died; memory may have run out"), 4, 8]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_compare_leaves_no_worker_and_no_tool(tmp_path, stop):
    x = np.random.default_rng(0).integers(0, 64, (100, 3))
    np.savetxt(tmp_path / "a.csv", np.c_[x, x[:, 0] > x[:, 1]], "%d", ",")
    arguments = "compare a.csv --family hebb --cells 200 --seeds 1 --jobs 2 -o out"
    with subprocess.Popen(
        [sys.executable, "-m", "lutwise.cli", *arguments.split()],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        preexec_fn=partial(signal.signal, signal.SIGINT, signal.SIG_DFL),
    ) as command:
        parent, family = psutil.Process(command.pid), []
        while len(family) <= len(parent.children()):  # until a worker has started a tool
            assert command.poll() is None
            time.sleep(0.02)
            family = parent.children(recursive=True) if [*tmp_path.glob("*/yosys.log")] else []
        command.send_signal(stop)  # to the parent alone
    deadline = time.monotonic() + 120  # left alone, an idle worker stays for 300 s
    while any(map(is_alive, family)):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert not (tmp_path / "out").exists()
