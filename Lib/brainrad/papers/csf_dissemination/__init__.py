"""The tables and figures of Zheng et al.: three logistic models, a nomogram and the published rad-score."""

from brainrad.core.progress import Progress
from brainrad.models.model import Model
from brainrad.papers.csf_dissemination.cohorts import validated_cohorts
from brainrad.papers.csf_dissemination.comparison import describe_comparison
from brainrad.papers.csf_dissemination.formulas import describe_formulas
from brainrad.papers.csf_dissemination.nomogram import describe_nomogram
from brainrad.papers.csf_dissemination.paper_order import describe_paper_order
from brainrad.papers.csf_dissemination.published import describe_published
from brainrad.papers.stability import describe_stability
from brainrad.report.findings import Findings
from brainrad.training.classifiers import fitting
from brainrad.training.run import TrainingRun


def analyze(run: TrainingRun, model: Model, *, progress: Progress) -> Findings:
    with fitting():
        found = describe_stability(run) + describe_formulas(run) + describe_nomogram(run, model)
        found += describe_comparison(validated_cohorts(run))
        found += describe_published(run, found.model or model)
        if run.options.paper:
            found += describe_paper_order(run)
    return found
