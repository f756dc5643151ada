"""Run many tasks on local processes or on an existing Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import joblib

from brainrad.core.progress import Progress, quiet

Task = TypeVar("Task")
Result = TypeVar("Result")


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Where `run_all` runs inside this block: `jobs` processes (default: every core), or the cluster."""
    if scheduler is None:
        with joblib.parallel_config("loky", n_jobs=jobs or -1, inner_max_num_threads=1):
            yield
        return
    from distributed import Client

    with Client(scheduler), joblib.parallel_config("dask", n_jobs=-1):
        yield


def run_all(
    function: Callable[[Task], Result], tasks: Sequence[Task], stage: str = "", progress: Progress = quiet
) -> list[Result]:
    """`function` of each task, in order."""
    results: list[Result] = []
    progress(stage, 0, len(tasks))
    for result in joblib.Parallel(return_as="generator")(joblib.delayed(function)(task) for task in tasks):
        results.append(result)
        progress(stage, len(results), len(tasks))
    return results
