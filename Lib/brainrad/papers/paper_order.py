"""How a report shows a paper's own order of steps: marked as optimistic, and beside the nested estimate."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from brainrad.charts.chart import Chart
from brainrad.report.findings import Findings
from brainrad.report.result import Section
from brainrad.training.run import TrainingRun


def paper_order_findings(
    run: TrainingRun,
    *,
    auc: float,
    flaw: str,
    method: str,
    charts: Iterable[Chart],
    metrics: Mapping[str, Any],
    paragraphs: Iterable[str] = (),
) -> Findings:
    """The section and `metrics["paper"]` of an analysis in a paper's order. `flaw` says why its `auc` is optimistic."""
    sentence = (
        f"The paper's order of steps gives an AUC of {auc:.2f}, which is optimistic: {flaw}. "
        f"The nested estimate is {run.estimate}."
    )
    # A table or figure that is copied out of the report keeps its warning, in its title and in its file's name.
    marked = (replace(chart, key=f"{chart.key}-optimistic", title=f"{chart.title} (optimistic)") for chart in charts)
    section = Section(
        title="The paper's order of steps (optimistic)",
        paragraphs=(sentence, method, *paragraphs),
        charts=tuple(marked),
    )
    return Findings(
        sections=(section,),
        metrics={"paper": {"optimistic": True, "auc": auc, "sentence": sentence, **metrics}},
        methods=(method,),
        warnings=(sentence,),
    )
