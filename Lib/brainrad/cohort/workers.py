"""Run many tasks on local processes or on an existing Dask cluster."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import TypeVar

import joblib
from joblib.externals.loky.process_executor import TerminatedWorkerError

from brainrad import __version__
from brainrad.core.errors import InputError, LimitError, MissingPackageError
from brainrad.core.progress import Progress, quiet

Task = TypeVar("Task")
Result = TypeVar("Result")

CONNECT_SECONDS = 10
CRASHED = "A worker process died twice on the same task, most likely for lack of memory. Try fewer --jobs."


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Where `run_all` runs inside this block: `jobs` processes (default: every core), or the cluster."""
    if jobs is not None and scheduler is not None:
        raise InputError("Give a number of jobs or a scheduler, not both.")
    with (
        _cluster(scheduler) if scheduler else joblib.parallel_config("loky", n_jobs=jobs or -1, inner_max_num_threads=1)
    ):
        yield


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError as error:
        raise MissingPackageError("--scheduler needs Dask, which is not installed: pip install distributed") from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}. Give its address as tcp://HOST:PORT.") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(f"The Dask cluster at {address} has no workers.") from None
        # A lambda travels by value, so it also runs where we are not installed.
        versions = client.run(lambda: __import__("brainrad").__version__, on_error="return")
        if any(version != __version__ for version in versions.values()):
            raise InputError(f"Every worker of the Dask cluster needs brainrad {__version__} installed.")
        with joblib.parallel_config("dask", n_jobs=-1):
            yield


def run_all(
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    stage: str = "",
    progress: Progress = quiet,
    *,
    on_crash: Callable[[Task], Result] | None = None,
) -> list[Result]:
    """`function` of each task, in order. A task that kills its worker twice gets `on_crash` of it, or is an error."""
    results: dict[int, Result] = {}
    suspects = 0  # after a crash, the tasks that were under way run one at a time, to find the one to blame
    progress(stage, 0, len(tasks))
    while pending := [position for position in range(len(tasks)) if position not in results]:
        try:
            for position, result in _run(function, {at: tasks[at] for at in (pending[:1] if suspects else pending)}):
                results[position] = result
                progress(stage, len(results), len(tasks))
        except _WorkerDiedError as error:
            if not suspects:
                suspects = 2 * joblib.effective_n_jobs(None)
                continue
            if on_crash is None:
                raise LimitError(CRASHED) from error
            results[pending[0]] = on_crash(tasks[pending[0]])
            progress(stage, len(results), len(tasks))
        suspects = max(suspects - 1, 0)
    return [results[position] for position in range(len(tasks))]


class _WorkerDiedError(Exception):
    pass


def _run(function: Callable[[Task], Result], tasks: dict[int, Task]) -> Iterator[tuple[int, Result]]:
    parallel = joblib.Parallel(return_as="generator_unordered")
    is_local = isinstance(joblib.parallel.get_active_backend()[0], joblib.parallel.LokyBackend)
    parent = os.getpid() if is_local else None
    try:
        yield from parallel(joblib.delayed(_call)(function, position, task, parent) for position, task in tasks.items())
    except Exception as error:
        # Dask's is known by name, as Dask may not be installed.
        if isinstance(error, TerminatedWorkerError) or type(error).__name__ == "KilledWorker":
            raise _WorkerDiedError from error
        raise


def _call(function: Callable[[Task], Result], position: int, task: Task, parent: int | None) -> tuple[int, Result]:
    if parent not in (None, os.getpid()):
        _become_worker(parent)
    return position, function(task)


@cache
def _become_worker(parent: int) -> None:
    os.environ["ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"] = "1"  # joblib limits the other thread pools
    if os.name == "posix":  # on Windows, signal 0 is Ctrl+C
        threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """A killed run leaves no workers behind."""
    with suppress(OSError):
        while True:
            os.kill(parent, 0)
            time.sleep(0.5)
    os._exit(1)
