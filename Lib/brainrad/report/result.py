"""What training or validating on a cohort gives, for the report to write."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from brainrad.charts.chart import Chart, Table
from brainrad.core.notices import SYNTHETIC
from brainrad.models.model import Model

# It rises when a key of metrics.json changes its meaning. A file without one is of version 1.
METRICS_VERSION = 2


@dataclass(frozen=True, eq=False, kw_only=True)
class Section:
    """A part of the report: a heading, plain paragraphs, then charts."""

    title: str
    paragraphs: tuple[str, ...] = ()
    charts: tuple[Chart, ...] = ()
    # The keys of the charts that go into the main text with the paragraphs. The other charts go into the supplement,
    # and without this the whole section does.
    main: tuple[str, ...] | None = None


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Result:
    """What `train`, `validate` or `recalibrate` found. Its text is plain, never markup.

    Patient ids are only in `predictions` and in the tables whose `names_patients` is true.

    Attributes
    ----------
    model : Model
        The model that was trained, or the one that was validated.
    trained : bool
        False where an existing model was only validated.
    opening : tuple of str
        The result in three sentences: what was done, how well the model does, and how far that carries.
    metrics : dict
        The contents of metrics.json, such as ``metrics["estimate"]["auc"]``.
    charts : tuple of Chart
        Every figure and table of the report, each with a `key` such as "roc". `brainrad.draw` draws one.
    predictions : Table
        The contents of predictions.csv, with one row per patient.
    sections : tuple of Section
        The report's headings, paragraphs and charts, in order.
    methods : tuple of str
        The exact settings, versions and seed, as paragraphs for a paper.
    evidence : dict
        The sentences that the reporting checklists cite, by topic.
    warnings : tuple of str
        What to check before trusting the figures.
    answers : tuple of str
        A sentence on each question that the study asks.
    synthetic : bool
        Whether the patients or the model come from phantoms, so that the figures say nothing about real patients.
    """

    model: Model
    trained: bool
    opening: tuple[str, ...]
    sections: tuple[Section, ...]
    methods: tuple[str, ...]
    metrics: Mapping[str, Any]
    predictions: Table
    evidence: Mapping[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    answers: tuple[str, ...] = ()
    synthetic: bool = False

    @property
    def charts(self) -> tuple[Chart, ...]:
        """Every figure and table of the report, in order."""
        return tuple(chart for section in self.sections for chart in section.charts)

    @property
    def kind(self) -> str:
        """What was done: "training", "validation" or "recalibration"."""
        if "recalibration" in self.metrics:
            return "recalibration"
        return "training" if self.trained else "validation"

    def __repr__(self) -> str:
        lines = [
            f"<Result of {self.kind}: {self.model.title}; charts: {len(self.charts)}; warnings: {len(self.warnings)}>"
        ]
        if self.synthetic:
            lines.append(SYNTHETIC)
        return "\n".join([*lines, *self.opening])
