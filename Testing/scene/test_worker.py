from Testing.scene.nodes import logic_of  # isort: skip

import logging
import os
import re
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from brainrad.cli.jobs import ExtractJob, SampleJob
from brainrad.cohort.find import find_cohort
from brainrad.core.errors import InputError, TableError
from brainrad.core.options import ExtractOptions, SampleOptions
from brainrad.core.packages import TRAINING_PACKAGES
from brainrad.core.staging import PARTIAL
from brainrad.samples.cohorts import write_cohort
from brainrad.scene.process import Process
from brainrad.scene.worker import Worker, WorkerError, unused_path
from brainrad.tables.read import read_table
from Testing.cohort.toys import write_patients

# A worker that ignores the request to stop, in the middle of writing its output.
STUBBORN = """
import signal, subprocess, sys, time
from brainrad.cli.jobs import MessageEvent, job_from_json, to_json
from brainrad.core.files import new_file
signal.signal(signal.SIGINT, signal.SIG_IGN)
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
with new_file(job_from_json(open(sys.argv[1]).read()).options.out) as staged:
    staged.write_text("half")
    print("no event", to_json(MessageEvent("note", str(child.pid))), sep="\\n", flush=True)
    time.sleep(60)
"""


def has_ended(process):
    deadline = time.monotonic() + 5
    with suppress(psutil.NoSuchProcess):
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.02)
    return True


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


def test_the_workers_refusal_is_raised_as_the_librarys_own_error(scene, tmp_path):
    with pytest.raises(TableError, match=r"^Cannot read .*nowhere"):
        logic_of(scene, "gbm-vs-met").train(tmp_path / "nowhere.csv", out=tmp_path / "run", jobs=1)


@pytest.mark.parametrize(
    ("keywords", "advice"),
    [
        ({"no_cache": True}, "Did you mean 'cache'"),
        ({"set": {"label": "GBM"}}, "Did you mean 'values'"),
        ({"id": "MRN"}, "Did you mean 'id_column'"),
        ({"stabillity": False}, "Did you mean 'stability'"),
        ({"lesion": "largest"}, "must be a whole number"),
    ],
)
def test_an_unknown_keyword_or_a_wrong_value_is_refused_before_any_work(scene, tmp_path, keywords, advice):
    with pytest.raises(InputError, match=advice):
        logic_of(scene, "gbm-vs-met").extract(tmp_path, out=tmp_path / "out.csv", **keywords)


def test_the_librarys_keywords_and_a_clinical_column_named_adc_reach_the_worker(scene, tmp_path):
    logic = logic_of(scene, "csf-dissemination")
    cohort = write_cohort(logic.study, tmp_path / "cohort", patients=1)
    (cohort / "labels.csv").write_text("who,ADC\nphantom-001,0.71\n")
    keywords = {"cache": False, "values": {"label": "localized"}, "id_column": "who", "jobs": 1}
    table = read_table(logic.extract(cohort, out=tmp_path / "out.csv", **keywords))
    assert table.frame[["label", "ADC"]].to_numpy().tolist() == [["localized", 0.71]]
    assert "ADC" in table.roles.variables
    assert sorted(os.listdir(tmp_path)) == ["cohort", "out.csv"]


def test_help_names_every_argument_without_the_training_packages():
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({list(TRAINING_PACKAGES)}))\n"
        "from brainrad.scene.logic import StudyLogic\n"
        "help(StudyLogic.predict), help(StudyLogic.features), help(StudyLogic.extract)"
    )
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    for name in ("volumes", "segmentation", "tumor", "clinical", "model", "ranges", "drawn_on", "lesion", "cache"):
        assert re.search(rf"\b{name}: ", said) and re.search(rf"^ +{name}\b", said, re.MULTILINE)
    assert "**" not in said.replace("(**logic.sample())", "")


def test_a_run_never_takes_an_earlier_runs_folder(tmp_path):
    for name in ("run", "run-2"):
        (tmp_path / name).mkdir()
    assert unused_path(tmp_path / "run") == tmp_path / "run-3"


def test_cancel_ends_an_extraction_with_its_workers_and_writes_no_table(tmp_path):
    cohort, out = find_cohort("gbm-vs-met", write_patients(tmp_path / "cohort", 60)), tmp_path / "out" / "table.csv"
    options = ExtractOptions(out=out, align="never", stability=True, jobs=2)
    worker = Worker(ExtractJob(study="gbm-vs-met", cohort=cohort, options=options))
    while not (worker.poll() or (worker.progress and worker.progress.done)):
        time.sleep(0.02)
    family = psutil.Process(worker.pid).children(recursive=True)
    worker.cancel()
    worker.wait()
    assert len(family) >= 2 and all(map(has_ended, family))
    assert not out.exists() and not worker.folder.exists()
    assert not list(out.parent.rglob(f"*{PARTIAL}/*.*z"))


@pytest.mark.parametrize("end", ["cancel", "crash"])
def test_no_process_or_half_written_file_outlives_a_job_even_if_it_ignores_the_request(tmp_path, monkeypatch, end):
    (tmp_path / "stubborn.py").write_text(STUBBORN)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(Worker, "start", lambda self, _module, job: Process.start(self, "stubborn", job))
    worker = Worker(SampleJob(study="gbm-vs-met", options=SampleOptions(out=tmp_path / "out" / "cohort")))
    while not (worker.poll() or worker.messages):
        time.sleep(0.02)
    child = psutil.Process(int(worker.messages[0].text))
    assert os.name == "nt" or worker.folder.stat().st_mode & 0o077 == 0
    assert len(os.listdir(tmp_path / "out")) == 1
    if end == "cancel":
        worker.cancel()
    else:
        psutil.Process(worker.pid).kill()
    worker.wait()
    assert has_ended(child)
    assert not worker.folder.exists()
    assert os.listdir(tmp_path / "out") == []
    with pytest.raises(WorkerError, match=r"stopped with status -?[1-9]"):
        worker.check()
