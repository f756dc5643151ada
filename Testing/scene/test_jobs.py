from Testing.scene.nodes import logic_of  # isort: skip

import logging
import sys
import time

import psutil
import pytest

from brainrad.samples.cohorts import write_cohort
from brainrad.scene.jobs import command, unused
from brainrad.scene.worker import Worker, WorkerError
from brainrad.tables.read import read_table

STUBBORN = """
import os, signal, subprocess, sys, time
signal.signal(signal.SIGINT, signal.SIG_IGN)
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
print("Working: 1/4, about 3 s left", child.pid, sep="\\n", file=sys.stderr, flush=True)
time.sleep(60)
"""


def test_a_table_node_is_extracted_in_a_worker_and_who_is_left_out_is_logged(scene, tmp_path, caplog):
    logic, seen = logic_of(scene, "csf-dissemination"), []
    files = write_cohort(logic.study, tmp_path / "患者 é", patients=1) / "phantom-001"
    node = scene.AddNewNodeByClass("vtkMRMLTableNode")
    cells = {
        "patient": ("007", "008"),
        "T1CE": (files / "t1ce.nii.gz", tmp_path / "gone.nii.gz"),
        "tumor": (files / "seg.seg.nrrd",) * 2,
    }
    for name, values in cells.items():
        column = node.AddColumn()
        column.SetName(name)
        column.SetNumberOfValues(2)
        for row, value in enumerate(values):
            column.SetValue(row, str(value))
    with caplog.at_level(logging.WARNING):
        out = logic.extract(node, out=tmp_path / "-out.csv", jobs=1, progress=lambda *step: seen.append(step))
    assert read_table(out).frame["patient"].tolist() == ["007"]
    assert "Left out 008" in caplog.text
    assert seen[0][0] == "Extracting"


def test_the_workers_refusal_is_raised_in_its_own_words(scene, tmp_path):
    logic = logic_of(scene, "gbm-vs-met")
    with pytest.raises(WorkerError, match=r"^Cannot read .*nowhere"):
        logic.extract(tmp_path / "nowhere", out=tmp_path / "out.csv")
    with pytest.raises(WorkerError, match=r"^unrecognized arguments: --sead"):
        logic.train(tmp_path / "table.csv", out=tmp_path / "run", sead=1)


def test_no_value_can_be_taken_for_an_option():
    words = command("extract", "gbm-vs-met", "--help", tumor_segment="--overwrite", paper=True, seed=0, align="")
    assert words == ["extract", "--tumor-segment=--overwrite", "--paper", "--seed=0", "--", "gbm-vs-met", "--help"]


def test_a_run_never_takes_an_earlier_runs_folder(tmp_path):
    for name in ("run", "run-2"):
        (tmp_path / name).mkdir()
    assert unused(tmp_path / "run") == tmp_path / "run-3"


@pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")
@pytest.mark.parametrize("end", ["cancel", "crash"])
def test_no_process_outlives_a_job_even_if_it_ignores_the_request(tmp_path, monkeypatch, end):
    (tmp_path / "stubborn.py").write_text(STUBBORN)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    worker = Worker([], module="stubborn")
    while not (worker.poll() or worker.messages):
        time.sleep(0.02)
    child = psutil.Process(int(worker.messages[0]))
    assert worker.progress == ("Working", 1, 4, "Working: 1/4, about 3 s left")
    worker.cancel() if end == "cancel" else psutil.Process(worker.pid).kill()
    worker.wait()
    time.sleep(0.2)
    assert not child.is_running() or child.status() == psutil.STATUS_ZOMBIE
    with pytest.raises(WorkerError, match="stopped with status -9"):
        worker.check()
