"""What every benchmark shares. Each module has `rows()`, which yields the lines of the one table."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass

from Testing.real_data import ROOT

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"), "1")


@dataclass(frozen=True)
class Row:
    """One job: our seconds and, from the same run, a peer's."""

    job: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    note: str = ""


def best_of(function, repeats=5):
    """The shortest of several wall-clock times, which is the least disturbed by other work."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


@dataclass(frozen=True)
class Process:
    """A finished process: its seconds, the peak memory of it or its largest worker, and what it printed."""

    seconds: float
    megabytes: float
    output: str


def run(*command, one_thread=False):
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        environment = os.environ | (ONE_THREAD if one_thread else {})
        process = subprocess.Popen([*map(str, command)], cwd=ROOT, env=environment, stdout=output, stderr=errors)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise RuntimeError(errors.read())
        return Process(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), output.read())


def command(*words, one_thread=False):
    """Run a whole `brainrad` command."""
    return run(sys.executable, "-m", "brainrad", *words, one_thread=one_thread)


def python_with(module):
    """The first of this Python and those in BRAINRAD_PEER_PYTHONS that has a module, or None."""
    probe = f"import importlib.util, sys; sys.exit(importlib.util.find_spec({module!r}) is None)"
    pythons = [sys.executable, *os.environ.get("BRAINRAD_PEER_PYTHONS", "").split(os.pathsep)]
    return next((p for p in pythons if os.path.exists(p) and subprocess.run([p, "-c", probe]).returncode == 0), None)
