"""Outside programs, run so that each ends in bounded time and none outlives its caller."""

import errno
import os
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from lutwise.errors import CheckError, InputError

_POLL_S = 0.2
_FULL_BYTES = 1 << 18


class ToolError(CheckError):
    """A program failed."""


class TimedOut(ToolError):
    """A program ran out of time."""


@contextmanager
def workspace() -> Iterator[Path]:
    """A folder of one job's own, so that jobs can run side by side."""
    with TemporaryDirectory(prefix="lutwise-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)


class Process:
    """A running program, which is ended on leaving `with`. It prints into `folder/NAME.log`."""

    def __init__(
        self,
        name: str,
        command: Sequence[str | Path],
        folder: Path,
        timeout_s: float,
        env: Mapping[str, str] = {},
        pass_fds: Sequence[int] = (),
    ) -> None:
        self.name, self._timeout_s = name, timeout_s
        self._log = folder / f"{name}.log"
        self._deadline = time.monotonic() + timeout_s
        with self._log.open("wb") as log:
            try:
                self._child = subprocess.Popen(
                    command,
                    cwd=folder,
                    env={**os.environ, "TMPDIR": str(folder), **env},
                    stdin=subprocess.PIPE,  # closes if we are killed, which a child can watch for
                    stdout=log,
                    stderr=log,
                    pass_fds=pass_fds,
                )
            except FileNotFoundError:
                raise InputError(f"{command[0]} is not installed; see `lutwise doctor`") from None

    def __enter__(self) -> Process:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        with self._child:
            self._child.kill()

    @property
    def output(self) -> str:
        return self._log.read_text("utf-8", "replace")

    def finished(self, wait_s: float = _POLL_S) -> bool:
        """Whether it has ended well. Raises `ToolError` if it ended badly or is out of time."""
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(wait_s)
        if self._child.returncode is None and time.monotonic() > self._deadline:
            raise TimedOut(f"{self.name} did not finish in {self._timeout_s:.0f} s")
        # The tools do not check their writes, so one can end well and leave its output cut short.
        if shutil.disk_usage(self._log.parent).free < _FULL_BYTES:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), gettempdir())
        if self._child.returncode:
            tail = "\n".join(self.output.splitlines()[-12:])
            raise ToolError(f"{self.name} failed with code {self._child.returncode}:\n{tail}")
        return self._child.returncode == 0

    def wait(self, meanwhile: Callable[[], object] = lambda: None) -> str:
        """Run to the end, and return what it printed."""
        with self:
            while not self.finished():
                meanwhile()
            meanwhile()
        return self.output
