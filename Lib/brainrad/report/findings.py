"""A share of a result. The common parts of a report and each paper's own analysis all return one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from brainrad.models.model import Model
from brainrad.report.result import Section


@dataclass(frozen=True, eq=False, kw_only=True)
class Findings:
    """The fields are those of `Result`."""

    sections: tuple[Section, ...] = ()
    metrics: Mapping[str, Any] = field(default_factory=dict)
    methods: tuple[str, ...] = ()
    evidence: Mapping[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    answers: tuple[str, ...] = ()
    # The model with additions, which must leave its probabilities as they are.
    model: Model | None = None

    def __add__(self, other: "Findings") -> "Findings":
        return Findings(
            sections=self.sections + other.sections,
            metrics={**self.metrics, **other.metrics},
            methods=self.methods + other.methods,
            evidence={**self.evidence, **other.evidence},
            warnings=self.warnings + other.warnings,
            answers=self.answers + other.answers,
            model=other.model or self.model,
        )
