import os
import subprocess
import sys

from brainrad.cli import jobs
from brainrad.cohort.find import find_cohort
from brainrad.core.options import ExtractOptions, ValidateOptions
from Testing.cohort.toys import write_patients
from Testing.real_data import ROOT


def events_of(job, folder):
    (folder / "job.json").write_text(jobs.to_json(job))
    command = [sys.executable, "-m", "brainrad.cli.worker", folder / "job.json"]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONPATH": str(ROOT / "Lib")})
    return [jobs.event_from_json(line) for line in done.stdout.splitlines()]


def test_the_worker_reports_progress_warnings_and_its_end_as_events(tmp_path):
    cohort = write_patients(tmp_path / "cohort", 3).rename(tmp_path / "患者")
    (cohort / "001" / "seg.nii.gz").unlink()
    options = ExtractOptions(out=tmp_path / "t.csv", cache=False, jobs=1)
    events = events_of(
        jobs.ExtractJob(study="gbm-vs-met", cohort=find_cohort("gbm-vs-met", cohort), options=options), tmp_path
    )
    assert jobs.ProgressEvent("Extracting", 2, 2) in events
    assert jobs.MessageEvent("warning", "Left out 001: No tumor mask was recognized.") in events
    assert events[-1] == jobs.DoneEvent(left_out=1)
    assert {path.name for path in tmp_path.iterdir()} == {"患者", "job.json", "t.csv"}


def test_a_refusal_arrives_with_its_class(tmp_path):
    job = jobs.ValidateJob(model="posterior-fossa", table=tmp_path / "gone.csv", options=ValidateOptions())
    (event,) = events_of(job, tmp_path)
    assert event.error == "TableError"
    assert "gone.csv" in event.text
