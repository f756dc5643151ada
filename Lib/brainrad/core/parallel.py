"""Run many tasks on local processes or on an existing Dask cluster."""

import os
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from importlib import import_module
from typing import Any, TypeVar

import joblib
from joblib.externals.loky.process_executor import TerminatedWorkerError

from brainrad.core.errors import InputError, LimitError, MissingPackageError
from brainrad.core.memory import reuse_memory
from brainrad.core.progress import Progress, no_progress

Task = TypeVar("Task")
Result = TypeVar("Result")

CONNECT_SECONDS = 10
# Long enough for a cluster to restart a worker that ran out of memory.
WORKERLESS_SECONDS = 30
# Their objects travel between the workers and this process.
_SAME_ON_A_CLUSTER = {"brainrad": "brainrad", "scikit-learn": "sklearn"}
_client: ContextVar[Any] = ContextVar("client", default=None)


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Where `run_all` runs inside this block: `jobs` processes (default: every core), or the cluster."""
    if jobs is not None and scheduler is not None:
        raise InputError("Give `jobs` or `scheduler`, not both.")
    with _cluster(scheduler) if scheduler else _local_processes(jobs):
        yield


def _local_processes(jobs: int | None) -> Any:
    options: dict[str, Any] = {"initializer": _become_worker, "initargs": (os.getpid(),)}
    if not tempfile.gettempdir().isascii():
        # joblib fails on such a name, which on Windows is the user's. Without memory maps it never uses the folder.
        options |= {"max_nbytes": None, "temp_folder": os.environ.get("SYSTEMROOT", os.sep)}
    return joblib.parallel_config("loky", n_jobs=jobs or -1, inner_max_num_threads=1, **options)


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError as error:
        raise MissingPackageError("`scheduler` needs Dask, which is not installed: pip install distributed") from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}. Give its address as tcp://HOST:PORT.") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(f"The Dask cluster at {address} has no workers.") from None
        # A lambda travels by value, so it also runs where we are not installed.
        for name, module in _SAME_ON_A_CLUSTER.items():
            ours = import_module(module).__version__
            theirs = client.run(lambda module: __import__(module).__version__, module, on_error="return")
            if any(version != ours for version in theirs.values()):
                raise InputError(f"Every worker of the Dask cluster needs {name} {ours} installed.")
        token = _client.set(client)
        try:
            yield
        finally:
            _client.reset(token)


def run_all(
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    stage: str = "",
    progress: Progress = no_progress,
    *,
    on_crash: Callable[[Task], Result] | None = None,
    on_result: Callable[[Task, Result], object] | None = None,
) -> list[Result]:
    """Return `function` of each task, in order.

    A task that kills its worker twice gets `on_crash` of it, or is an error. `on_result` is called in this process as
    each task finishes, to keep its work.
    """
    results: dict[int, Result] = {}
    suspects = 0  # after a crash, the tasks that were under way run one at a time, to find the one to blame
    progress(stage, 0, len(tasks))
    while pending := [position for position in range(len(tasks)) if position not in results]:
        try:
            for position, result in _run(function, {at: tasks[at] for at in (pending[:1] if suspects else pending)}):
                results[position] = result
                if on_result:
                    on_result(tasks[position], result)
                progress(stage, len(results), len(tasks))
        except _WorkerDiedError as error:
            if not suspects:
                suspects = 2 * joblib.effective_n_jobs(None)
                continue
            if on_crash is None:
                raise LimitError("A worker died twice, most likely for lack of memory. Try fewer `jobs`.") from error
            results[pending[0]] = on_crash(tasks[pending[0]])
            progress(stage, len(results), len(tasks))
        suspects = max(suspects - 1, 0)
    return [results[position] for position in range(len(tasks))]


class _WorkerDiedError(Exception):
    pass


def _run(function: Callable[[Task], Result], tasks: dict[int, Task]) -> Iterator[tuple[int, Result]]:
    """Positions and results, as they come in."""
    if (client := _client.get()) is not None:
        yield from _run_on_cluster(client, [partial(_call, function, at, task) for at, task in tasks.items()])
        return
    calls = (joblib.delayed(_call)(function, at, task) for at, task in tasks.items())
    try:
        yield from joblib.Parallel(return_as="generator_unordered")(calls)
    except TerminatedWorkerError as error:
        raise _WorkerDiedError from error


def _run_on_cluster(client: Any, calls: list[Callable[[], Result]]) -> Iterator[Result]:
    """Not through joblib, which would run here, and not there, where the cluster has one thread."""
    from distributed import KilledWorker

    futures = [client.submit(call, pure=False) for call in calls]
    try:
        for result in _as_completed(client, futures):
            if isinstance(result, CancelledError):
                raise result
            yield result
    except KilledWorker as error:
        raise _WorkerDiedError from error
    except (CancelledError, ConnectionError) as error:
        raise InputError("The Dask cluster went away. Start it and run again.") from error
    finally:
        for future in futures:
            future.release()


def _as_completed(client: Any, futures: list[Any]) -> Iterator[Any]:
    """Yield the results as they arrive. Dask alone would wait forever for a cluster that has lost its workers."""
    from distributed import as_completed

    # Results are fetched in the background, since fetching one that was lost with its worker never returns.
    finished = as_completed(futures, loop=client.loop, with_results=True)
    last_seen = last_asked = time.monotonic()
    while not finished.is_empty():
        if finished.has_ready():
            yield next(finished)[1]
            continue
        time.sleep(0.01)
        if (now := time.monotonic()) - last_asked < 1:
            continue
        last_asked = now
        if client.nthreads():
            last_seen = now
        elif now - last_seen > WORKERLESS_SECONDS:
            raise InputError("The Dask cluster has lost its last worker. Add workers, and run this again.")


def _call(function: Callable[[Task], Result], position: int, task: Task) -> tuple[int, Result]:
    return position, function(task)


def _become_worker(parent: int) -> None:
    os.environ["ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"] = "1"  # joblib limits the other thread pools
    reuse_memory()
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """End this worker as soon as the run that started it has ended, however that came about."""
    if sys.platform == "win32":
        import _winapi

        _winapi.WaitForSingleObject(_winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent), _winapi.INFINITE)
    else:
        while os.getppid() == parent:
            time.sleep(0.5)
    os._exit(1)
