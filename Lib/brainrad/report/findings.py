"""A share of a result. The common parts of a report and each paper's own analysis all return one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from brainrad.charts.chart import Table
from brainrad.models.model import Model
from brainrad.report.result import METRICS_VERSION, Result, Section


@dataclass(frozen=True, eq=False, kw_only=True)
class Findings:
    """Parts of a `Result`, under the same names. Only a table marked `names_patients` may hold an id or a path."""

    sections: tuple[Section, ...] = ()
    metrics: Mapping[str, Any] = field(default_factory=dict)
    methods: tuple[str, ...] = ()
    # A later sentence on a topic is the more detailed, and replaces an earlier one.
    evidence: Mapping[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    answers: tuple[str, ...] = ()

    def __add__(self, other: "Findings") -> "Findings":
        if repeated := self.metrics.keys() & other.metrics.keys():
            raise ValueError(f"Two parts of the report give the metrics {sorted(repeated)}.")
        return Findings(
            sections=self.sections + other.sections,
            metrics={**self.metrics, **other.metrics},
            methods=self.methods + other.methods,
            evidence={**self.evidence, **other.evidence},
            warnings=self.warnings + other.warnings,
            answers=self.answers + other.answers,
        )

    def result(
        self, model: Model, opening: tuple[str, ...], predictions: Table, *, trained: bool, synthetic: bool
    ) -> Result:
        """The result of a run that has these findings and no others."""
        first = Findings(metrics={"format_version": METRICS_VERSION, "study": model.study})
        whole = first + self + Findings(metrics={"warnings": list(self.warnings)})
        return Result(
            model=model, opening=opening, predictions=predictions, trained=trained, synthetic=synthetic, **vars(whole)
        )
