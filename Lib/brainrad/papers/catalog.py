"""What each study's paper adds to the common model and reports."""

from collections.abc import Callable
from dataclasses import dataclass

from brainrad.core.parallel import workers
from brainrad.core.progress import Progress, no_progress
from brainrad.papers import csf_dissemination, gbm_vs_met, posterior_fossa
from brainrad.papers.csf_dissemination.published import fit_published, validate_published
from brainrad.papers.stability import describe_stability
from brainrad.report.describe.selection import describe_selection
from brainrad.report.findings import Findings
from brainrad.training.run import ModelExtras, TrainingRun
from brainrad.training.validation import ValidationRun


@dataclass(frozen=True, kw_only=True)
class Paper:
    """One paper's additions. Its analysis may fit models of its own, and never changes the run's."""

    model_extras: ModelExtras | None = None
    analyze: Callable[..., Findings] = lambda run, progress: Findings()
    describe_validation: Callable[[ValidationRun], Findings] = lambda run: Findings()

    def describe_training(self, run: TrainingRun, progress: Progress = no_progress) -> Findings:
        with workers(run.options.jobs, run.options.scheduler):
            return self.analyze(run, progress=progress)


PAPERS = {
    "posterior-fossa": Paper(analyze=posterior_fossa.analyze),
    "gbm-vs-met": Paper(analyze=gbm_vs_met.analyze),
    "csf-dissemination": Paper(
        model_extras=fit_published, analyze=csf_dissemination.analyze, describe_validation=validate_published
    ),
    "custom": Paper(analyze=lambda run, progress: describe_stability(run) + describe_selection(run)),
}


def paper_for(study: str) -> Paper:
    """The paper of the study of this name. A study that is not known adds nothing."""
    return PAPERS.get(study, Paper())
