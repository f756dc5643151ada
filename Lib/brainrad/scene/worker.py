"""Run a cohort job in the worker process, and read what it leaves behind."""

import json
import os
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from brainrad.charts.chart import Chart
from brainrad.charts.store import load_charts
from brainrad.cli.jobs import (
    DoneEvent,
    ErrorEvent,
    Job,
    MessageEvent,
    ProgressEvent,
    event_from_json,
    to_json,
)
from brainrad.cohort.cache import CACHE_FOLDER
from brainrad.cohort.cohort import Cohort
from brainrad.cohort.find import find_cohort
from brainrad.core import errors
from brainrad.core.options import ExtractOptions
from brainrad.core.packages import explain_missing_packages
from brainrad.core.progress import Progress, no_progress
from brainrad.core.staging import clear_abandoned
from brainrad.scene.headers import file_of
from brainrad.scene.process import Process
from brainrad.studies.study import Study
from brainrad.tables.sheet import Sheet, cell_text, make_sheet


class WorkerError(errors.BrainradError):
    """The worker broke down."""


class Worker(Process):
    """One running job, with the events that it has sent so far."""

    def __init__(self, job: Job) -> None:
        super().__init__()
        self.progress: ProgressEvent | None = None
        self.messages: list[MessageEvent] = []
        self._end: DoneEvent | ErrorEvent | None = None
        self._out = Path(job.options.out or "")
        (self.folder / "job.json").write_text(to_json(job), encoding="ascii")
        self.start("brainrad.cli.worker", [str(self.folder / "job.json")])

    def poll(self) -> bool:
        ended = super().poll()
        lines, self.lines = self.lines, []
        for line in lines:
            with suppress(ValueError):  # Slicer's launcher may print too.
                event = event_from_json(line)
                if isinstance(event, ProgressEvent):
                    self.progress = event
                elif isinstance(event, MessageEvent):
                    self.messages.append(event)
                else:
                    self._end = event
        return ended

    def wait(self, progress: Progress = no_progress) -> None:
        """Block until the end. An interruption, or an error in `progress`, ends the job."""
        try:
            while not self.poll():
                if self.progress:
                    progress(self.progress.stage, self.progress.done, self.progress.total)
                time.sleep(0.05)
        finally:
            self.kill()

    def check(self) -> None:
        """Raise the error that the job raised, if it failed."""
        if isinstance(self._end, ErrorEvent):
            raise getattr(errors, self._end.error or "", WorkerError)(self._end.text)
        if self._end is None:
            cause = f"The worker stopped with status {self.status}. It may have run out of memory."
            raise WorkerError("\n".join([cause, *self.errors.splitlines()[-12:]]))

    def kill(self) -> None:
        """End every process now, and remove what they had half written."""
        super().kill()
        if self.status:
            for folder in (self._out, self._out.parent, self._out.parent / CACHE_FOLDER):
                clear_abandoned(folder)


@dataclass(frozen=True)
class RunFolder:
    """The folder that training or validating wrote."""

    folder: Path

    @property
    def model(self) -> Path:
        return self.folder / "model.brainrad"

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    @property
    def metrics(self) -> dict[str, Any]:
        return json.loads((self.folder / "metrics.json").read_bytes())

    @property
    def charts(self) -> tuple[Chart, ...]:
        return load_charts(self.folder / "charts.json")


def table_source(node: Any) -> Path | Sheet:
    """Take a path as it is. Of a table node, take the file that relative paths start from, or else its cells."""
    if not hasattr(node, "GetTable"):
        return Path(node).absolute()
    if file_of(node) and os.path.isfile(file_of(node)) and not node.GetModifiedSinceRead():
        return Path(file_of(node))
    table = node.GetTable()
    columns = [table.GetColumn(index) for index in range(table.GetNumberOfColumns())]
    rows = [[column.GetName() or "" for column in columns]]
    rows += [[cell_text(column.GetValue(row)) for column in columns] for row in range(table.GetNumberOfRows())]
    return make_sheet(node.GetName(), list(enumerate(rows, 1)))


def find_cohort_in_scene(
    study: Study, source: Path | Sheet, labels: Path | Sheet | None, options: ExtractOptions
) -> Cohort:
    """Match a cohort whose patients and labels `table_source` gave. This touches no node."""
    with explain_missing_packages():
        if isinstance(labels, Path):
            return find_cohort(study, source, replace(options, labels=str(labels)))
        return find_cohort(study, source, options, labels=labels)


def unused_path(path: Path, *, suffix: str = "") -> Path:
    """Return `path`, or the first of path-2, path-3 ... that does not exist. The number goes before `suffix`."""
    candidate, number = path, 1
    while candidate.exists():
        number += 1
        candidate = path.with_name(f"{path.name.removesuffix(suffix)}-{number}{suffix}")
    return candidate
