"""What Slicer and its worker process say to each other: one job as JSON, and events as JSON lines.

A job's study is a name, a file or a custom Study. This needs only what Slicer bundles.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from brainrad.cohort.cohort import Cohort
from brainrad.core.options import ExtractOptions, FitOptions, SampleOptions, TrainOptions, ValidateOptions
from brainrad.core.plain import from_plain, to_plain
from brainrad.core.text import duration
from brainrad.studies.study import Study
from brainrad.tables.sheet import Sheet


@dataclass(frozen=True, kw_only=True)
class SampleJob:
    """Write a cohort of phantoms."""

    study: str | Study
    options: SampleOptions


@dataclass(frozen=True, kw_only=True)
class ExtractJob:
    """Measure a cohort whose files are already matched."""

    study: str | Study
    cohort: Cohort
    options: ExtractOptions


@dataclass(frozen=True, kw_only=True)
class TrainJob:
    """Train on tables, each a path or the cells of a table node."""

    study: str | Study
    tables: tuple[Path | Sheet, ...]
    options: TrainOptions


@dataclass(frozen=True, kw_only=True)
class ValidateJob:
    """Test a model, given by its path or shipped name, on a table."""

    model: str
    table: Path | Sheet
    options: ValidateOptions


@dataclass(frozen=True, kw_only=True)
class RecalibrateJob:
    """Adapt a model, given by its path or shipped name, to a table's patients."""

    model: str
    table: Path | Sheet
    options: FitOptions


@dataclass(frozen=True)
class ProgressEvent:
    """How far one stage of the job has come."""

    stage: str
    done: int
    total: int
    seconds_left: float | None = None

    def __str__(self) -> str:
        count = f"{self.stage}: {self.done}/{self.total}"
        return count if self.seconds_left is None else f"{count}, about {duration(self.seconds_left)} left"


@dataclass(frozen=True)
class MessageEvent:
    """A result is a sentence of the outcome, a note says what was done, and a warning asks for a second look."""

    level: Literal["result", "note", "warning"]
    text: str


@dataclass(frozen=True)
class ErrorEvent:
    """The job failed. `error` is the name of the BrainradError, or None for a fault of ours."""

    error: str | None
    text: str


@dataclass(frozen=True)
class DoneEvent:
    """The output is written. `left_out` counts the patients whom an extraction could not measure."""

    left_out: int = 0


Job = SampleJob | ExtractJob | TrainJob | ValidateJob | RecalibrateJob
Event = ProgressEvent | MessageEvent | ErrorEvent | DoneEvent


def to_json(value: Job | Event) -> str:
    """One line of ASCII, which any console encoding passes."""
    return json.dumps(to_plain(value))


def job_from_json(text: str | bytes) -> Job:
    return from_plain(Job, json.loads(text))


def event_from_json(line: str | bytes) -> Event:
    """Raises ValueError where the line is not an event."""
    return from_plain(Event, json.loads(line))
