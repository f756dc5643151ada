"""Run a long job and report it as events, for the commands and for Slicer.

Process pools break inside Slicer, so it starts `python -m brainrad.cli.worker JOB.json` and reads JSON lines.
"""

import os
import sys
import time
import traceback
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from brainrad import api
from brainrad.cli import jobs
from brainrad.cli.jobs import DoneEvent, ErrorEvent, Event, Job, MessageEvent, ProgressEvent
from brainrad.cli.main import BAD_INPUT, INTERRUPTED, as_a_process
from brainrad.core.errors import BrainradError
from brainrad.core.notices import SYNTHETIC
from brainrad.core.options import ColumnOptions
from brainrad.core.progress import Progress
from brainrad.core.text import counted
from brainrad.studies.catalog import find_study

Emit = Callable[[Event], None]

_SECONDS_BETWEEN_EVENTS = 0.5
_MAX_WARNINGS = 10


def run_job(job: Job, emit: Emit) -> DoneEvent:
    """Do the job, and emit its progress and its messages. No message holds the output's path."""
    progress = _progress_events(emit)
    if isinstance(job, jobs.ExtractJob):
        return _extract(job, emit, progress)
    if isinstance(job, jobs.SampleJob):
        from brainrad.samples.cohorts import write_cohort

        options = job.options.given()
        write_cohort(job.study, options.pop("out"), progress=progress, **options)
        emit(MessageEvent("result", SYNTHETIC))
        return DoneEvent()
    emit(MessageEvent("note", _column_roles(job)))
    if isinstance(job, jobs.TrainJob):
        result = api.train(job.study, *job.tables, progress=progress, **job.options.given())
    elif isinstance(job, jobs.RecalibrateJob):
        result = api.recalibrate(job.model, job.table, progress=progress, **job.options.given())
    else:
        result = api.validate(job.model, job.table, progress=progress, **job.options.given())
    for warning in result.warnings:
        emit(MessageEvent("warning", f"Warning: {warning}"))
    if result.synthetic:
        emit(MessageEvent("result", SYNTHETIC))
    for sentence in (*result.opening, *result.answers):
        emit(MessageEvent("result", sentence))
    return DoneEvent()


def _column_roles(job: jobs.TrainJob | jobs.ValidateJob | jobs.RecalibrateJob) -> str:
    """Say how the tables are read, before the work, so that a wrong role can be corrected at once."""
    options = job.options.part(ColumnOptions).given()
    if isinstance(job, jobs.TrainJob):
        table = api.read_table(*job.tables, **options)
        predictors = (*find_study(job.study).predictors, *job.options.force)
    else:
        table = api.read_table(job.table, **options)
        predictors = tuple(one.name for one in api.load_model(job.model).needed)
    return " ".join([replace(table, roles=table.roles.with_predictors(predictors)).summary, *table.notes])


def _extract(job: jobs.ExtractJob, emit: Emit, progress: Progress) -> DoneEvent:
    from brainrad.cohort.extract import extract_cohort
    from brainrad.tables.columns import GROUP
    from brainrad.tables.save import WARNINGS

    table = extract_cohort(job.study, job.cohort, job.options, progress=progress)
    for note in (*table.cohort_notes, *table.notes):
        emit(MessageEvent("note", note))
    warned = table.frame[["patient", WARNINGS]].dropna().to_numpy()
    for patient, warning in warned[:_MAX_WARNINGS]:
        emit(MessageEvent("warning", f"Check {patient}: {warning}"))
    if len(warned) > _MAX_WARNINGS:
        emit(MessageEvent("warning", f"{len(warned) - _MAX_WARNINGS} more have warnings, in the column {WARNINGS}."))
    for patient, reason in table.left_out.items():
        emit(MessageEvent("warning", f"Left out {patient}: {reason}"))
    size = counted(table.frame["patient"].nunique(), "lesion" if GROUP in table.frame else "patient")
    if GROUP in table.frame:
        size += f" of {counted(table.frame[GROUP].nunique(), 'patient')}"
    left_out = f", leaving out {len(table.left_out)}" if table.left_out else ""
    emit(MessageEvent("result", f"Measured {size}, {len(table.imaging)} features{left_out}."))
    if table.synthetic:
        emit(MessageEvent("result", SYNTHETIC))
    return DoneEvent(left_out=len(table.left_out))


def _progress_events(emit: Emit) -> Progress:
    """A progress callback that estimates the time left, and emits at most two events a second within a stage."""
    started: dict[str, float] = {}
    emitted = 0.0

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal emitted
        now = time.monotonic()
        if done == 0 or stage not in started:
            started[stage] = now
        elif done < total and now - emitted < _SECONDS_BETWEEN_EVENTS:
            return
        emitted = now
        seconds_left = (now - started[stage]) / done * (total - done) if 0 < done < total else None
        emit(ProgressEvent(stage, done, total, seconds_left))

    return progress


def main(job_file: str) -> int:
    """Run the job in a file. The last event is always a DoneEvent or an ErrorEvent, unless the job is stopped."""
    # Only events reach the real stdout, whatever a library prints.
    with os.fdopen(os.dup(1), "w", encoding="ascii") as events:
        os.dup2(2, 1)

        def emit(event: Event) -> None:
            print(jobs.to_json(event), file=events, flush=True)

        try:
            with as_a_process():
                emit(run_job(jobs.job_from_json(Path(job_file).read_bytes()), emit))
        except BrainradError as error:
            emit(ErrorEvent(type(error).__name__, str(error)))
            return BAD_INPUT
        except KeyboardInterrupt:
            return INTERRUPTED
        except Exception:
            emit(ErrorEvent(None, traceback.format_exc()))
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
