"""The `brainrad` command in a process of its own. Process pools break inside the application."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import brainrad
from brainrad.core.errors import BrainradError
from brainrad.core.progress import Progress, no_progress

SOME_LEFT_OUT = 3
_PROGRESS = re.compile(r"(?P<stage>.+): (?P<done>\d+)/(?P<total>\d+)(, about .+ left)?")
_SECONDS_TO_CLEAN_UP = 0.8


def is_warning(line: str) -> bool:
    return line.startswith(("Left out", "Check", "Warning"))


class WorkerError(BrainradError):
    """The worker refused its input or broke down."""


class Worker:
    """One running command. Call `poll` until it is true; no method waits except `wait` and `kill`."""

    def __init__(self, arguments: Sequence[str], *, module: str = "brainrad") -> None:
        # The stage, the steps done, the steps in all, and the whole line with the time left.
        self.progress = ("", 0, 0, "")
        self.messages: list[str] = []
        self.canceled = False
        self._deadline = 0.0
        self._partial = ""
        # A file and not a pipe: it cannot fill up, and reads without blocking on every platform.
        self._folder = tempfile.TemporaryDirectory(prefix="brainrad-", ignore_cleanup_errors=True)
        log = Path(self._folder.name) / "log.txt"
        library = str(Path(brainrad.__file__).parents[1])
        path = os.pathsep.join(filter(None, [library, os.environ.get("PYTHONPATH")]))
        with log.open("ab") as output:
            # In the application, sys.executable is PythonSlicer.
            self._process = subprocess.Popen(
                [sys.executable, "-m", module, *arguments],
                env=os.environ | {"PYTHONPATH": path, "PYTHONUTF8": "1", "PYTHONSAFEPATH": "1"},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        self._log = log.open(encoding="utf-8", errors="replace")

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def status(self) -> int | None:
        return self._process.returncode

    def poll(self) -> bool:
        """Read what the command has said, and return whether it has ended."""
        if self._log.closed:
            return True
        ended = self._process.poll() is not None
        *lines, self._partial = (self._partial + self._log.read() + "\n" * ended).split("\n")
        for line in filter(None, lines):
            if found := _PROGRESS.fullmatch(line):
                self.progress = (found["stage"], int(found["done"]), int(found["total"]), line)
            else:
                self.messages.append(line)
        if self.canceled:
            ended = time.monotonic() > self._deadline or (ended and not self._signal(0))
        if ended:
            self.kill()
        return ended

    def check(self) -> None:
        """Raise the command's own message if it failed."""
        if self.status in (0, SOME_LEFT_OUT):
            return
        said = "\n".join(self.messages)
        if refusal := re.search(r"^brainrad(?: \w+)?: (?:error: )?(.*)", said, re.MULTILINE | re.DOTALL):
            raise WorkerError(refusal[1])
        last = "\n".join(self.messages[-12:])
        raise WorkerError(
            f"The worker stopped with status {self.status}. It may have run out of memory.\n{last}".strip()
        )

    def wait(self, progress: Progress = no_progress) -> None:
        """Block until the end. An interruption, or an error in `progress`, ends the command."""
        try:
            while not self.poll():
                if self.progress[2]:
                    progress(*self.progress[:3])
                time.sleep(0.05)
        finally:
            self.kill()

    def cancel(self) -> None:
        """Ask every process to stop. `poll` ends those that do not."""
        if not (self.canceled or self._log.closed):
            self.canceled = True
            self._deadline = time.monotonic() + _SECONDS_TO_CLEAN_UP
            self._signal(signal.SIGINT)

    def kill(self) -> None:
        """End every process now."""
        if not self._log.closed:
            self._signal(getattr(signal, "SIGKILL", signal.SIGTERM))
            self._process.wait()
            self._log.close()
            self._folder.cleanup()

    def _signal(self, number: int) -> bool:
        """Reach the whole tree, since PythonSlicer is only a launcher. Return whether any of it was there."""
        if sys.platform == "win32":
            running = self._process.poll() is None
            if running and number:
                command = ["taskkill", "/T", "/F", "/PID", str(self._process.pid)]
                # A windowed application may have no valid standard handle to pass on.
                subprocess.run(command, input=b"", capture_output=True, creationflags=subprocess.CREATE_NO_WINDOW)
            return running
        # macOS answers PermissionError for a group of processes that have already ended.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, number)
            return True
        return False
