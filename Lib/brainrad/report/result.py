"""What training or validating on a cohort gives, for the report to write."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from brainrad.charts.chart import Chart, Table
from brainrad.models.model import Model


@dataclass(frozen=True, eq=False, kw_only=True)
class Section:
    """A part of the report: a heading, plain paragraphs, then charts."""

    title: str
    paragraphs: tuple[str, ...] = ()
    charts: tuple[Chart, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Result:
    """One run. Its text is plain, never markup."""

    model: Model
    # False where an existing model was only validated.
    trained: bool
    # The result in three plain sentences.
    opening: tuple[str, ...]
    # Patient flow and the baseline table come first.
    sections: tuple[Section, ...]
    # The exact settings, versions and seed, as paragraphs for a paper.
    methods: tuple[str, ...]
    # The contents of metrics.json.
    metrics: Mapping[str, Any]
    # A row a patient, each from a model that had not seen them.
    predictions: Table
    # Sentences by topic, which the reporting checklists cite. See report/checklists for the topics.
    evidence: Mapping[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    # A sentence on each question that the study's paper asks, for a terminal or a panel.
    answers: tuple[str, ...] = ()
    synthetic: bool = False
