"""A Python module run in a process of its own, since process pools break inside the application."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import brainrad
from brainrad.scene.process_tree import ProcessTree

_SECONDS_TO_CLEAN_UP = 0.8


class Process:
    """Start it, and call `poll` until that is true. No method waits except `kill`."""

    def __init__(self) -> None:
        # It is private, holds all of the process's temporary files, and is removed however the process ends.
        self._folder = tempfile.TemporaryDirectory(prefix="brainrad-", ignore_cleanup_errors=True)
        self.folder = Path(self._folder.name)
        # The lines of its standard output so far and, once it has ended, its standard error.
        self.lines: list[str] = []
        self.errors = ""
        self.canceled = False
        self._deadline = 0.0
        self._partial_line = ""

    def start(self, module: str, arguments: Sequence[str]) -> None:
        library = str(Path(brainrad.__file__).parents[1])
        path = os.pathsep.join(filter(None, [library, os.environ.get("PYTHONPATH")]))
        environment = {"PYTHONPATH": path, "PYTHONUTF8": "1", "PYTHONSAFEPATH": "1", "TMPDIR": str(self.folder)}
        # Files and not pipes: they cannot fill up, and read without blocking on every platform.
        with open(self.folder / "output.txt", "ab") as output, open(self.folder / "errors.txt", "ab") as errors:
            # In the application, sys.executable is PythonSlicer.
            self._process = ProcessTree(
                [sys.executable, "-m", module, *arguments],
                env=os.environ | environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
            )
        self._output = (self.folder / "output.txt").open(encoding="utf-8", errors="replace")

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def status(self) -> int | None:
        return self._process.returncode

    def poll(self) -> bool:
        """Read the lines that have been finished, and return whether the process has ended."""
        if self._output.closed:
            return True
        ended = self._process.poll() is not None
        *lines, self._partial_line = (self._partial_line + self._output.read()).split("\n")
        self.lines += filter(None, lines)
        if self.canceled:
            ended = time.monotonic() > self._deadline or (ended and not self._process.any_running())
        if ended:
            self.kill()
        return ended

    def cancel(self) -> None:
        """Ask every process to stop. `poll` ends those that do not."""
        if not (self.canceled or self._output.closed):
            self.canceled = True
            self._deadline = time.monotonic() + _SECONDS_TO_CLEAN_UP
            self._process.interrupt_all()

    def kill(self) -> None:
        """End every process now."""
        if not self._output.closed:
            self._process.kill_all()
            self._process.wait()
            # Its children take a moment longer to let go of their files.
            deadline = time.monotonic() + self._process.SECONDS_TO_DIE
            while self.status and self._process.any_running() and time.monotonic() < deadline:
                time.sleep(0.005)
            self._output.close()
            self.errors = (self.folder / "errors.txt").read_text(encoding="utf-8", errors="replace")
            self._folder.cleanup()
