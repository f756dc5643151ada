"""What Zheng et al. add to the logistic models and the nomogram: their published rad-score and order of steps."""

from brainrad.core.progress import Progress
from brainrad.papers.csf_dissemination.paper_order import describe_paper_order
from brainrad.papers.csf_dissemination.published import describe_published
from brainrad.papers.stability import describe_stability
from brainrad.report.describe.selection import describe_selection
from brainrad.report.findings import Findings
from brainrad.training.classifiers import fitting
from brainrad.training.run import TrainingRun


def analyze(run: TrainingRun, *, progress: Progress) -> Findings:
    with fitting():
        found = describe_stability(run) + describe_selection(run) + describe_published(run)
        return found + describe_paper_order(run) if run.options.paper else found
