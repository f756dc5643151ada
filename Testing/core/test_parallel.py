import os
import socket
import subprocess
import sys

import pandas as pd
import pytest

from brainrad import extract
from brainrad.core import parallel as module
from brainrad.core.errors import InputError, LimitError, MissingPackageError
from brainrad.core.parallel import run_all, workers
from Testing.cohort.toys import write_patients

LOOPBACK = {
    "host": "127.0.0.1",
    "protocol": "tcp",
    "dashboard_address": None,
    "worker_dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
}


def test_results_keep_their_order_and_progress_counts_them():
    steps = []
    with workers(1):
        assert run_all(abs, [-3, 1, -2], "Stage", lambda *step: steps.append(step)) == [3, 1, 2]
    assert steps == [("Stage", done, 3) for done in range(4)]


def test_a_worker_that_dies_once_costs_nothing(tmp_path):
    def square(number):
        if number == 2 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return number**2

    with workers(2):
        assert run_all(square, range(8)) == [number**2 for number in range(8)]
    assert (tmp_path / "died").exists()


def test_only_the_task_that_kills_its_worker_is_lost():
    def fatal_for_one(number):
        return os._exit(1) if number == 1 else number

    with workers(2):
        assert run_all(fatal_for_one, range(4), on_crash=lambda number: "lost") == [0, "lost", 2, 3]
        with pytest.raises(LimitError, match="died twice"):
            run_all(fatal_for_one, [1])


def test_a_dask_cluster_gives_the_local_table(tmp_path):
    distributed = pytest.importorskip("distributed")
    cohort = write_patients(tmp_path, 3)
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **LOOPBACK) as cluster:
        with workers(scheduler=cluster.scheduler_address):
            assert run_all(lambda _: os.getpid(), [0]) != [os.getpid()]
        table = extract("gbm-vs-met", cohort, align="never", scheduler=cluster.scheduler_address)
    pd.testing.assert_frame_equal(table.frame, extract("gbm-vs-met", cohort, align="never", jobs=1).frame)


def test_a_cluster_with_another_scikit_learn_is_refused(monkeypatch):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **LOOPBACK) as cluster:
        monkeypatch.setattr("sklearn.__version__", "0.1")
        with pytest.raises(InputError, match=r"needs scikit-learn 0\.1"), workers(scheduler=cluster.scheduler_address):
            pass


def test_a_cluster_that_loses_its_last_worker_ends_in_a_message_and_finished_work_is_kept(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(module, "WORKERLESS_SECONDS", 0.5)
    kept = []

    def keep_and_lose_the_worker(task, result):
        kept.append(result)
        cluster.scale(0)

    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **LOOPBACK) as cluster,
        pytest.raises(InputError, match="lost its last worker"),
        workers(scheduler=cluster.scheduler_address),
    ):
        run_all(lambda seconds: __import__("time").sleep(seconds), [0.2] * 200, on_result=keep_and_lose_the_worker)
    assert 0 < len(kept) < 200


def test_workers_end_with_a_killed_run_that_nobody_has_reaped():
    script = (
        "import time; from brainrad.core.parallel import run_all, workers\n"
        "with workers(2):\n"
        "    run_all(time.sleep, [0, 600], progress=lambda stage, done, total: done and print(flush=True))"
    )
    run = subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    run.stdout.readline()
    run.kill()
    # The workers hold the pipe, so it closes only when the busy one and the idle one have both ended.
    assert run.communicate(timeout=120)[0] == b""


def test_an_address_where_no_scheduler_answers_is_named(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(module, "CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"), workers(scheduler=address):
            pass


def test_missing_dask_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(MissingPackageError, match="pip install distributed"), workers(scheduler="unused"):
        pass
