"""The paper's own order of steps, in which the training figures come from the patients that chose everything."""

from functools import cached_property

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.papers.paper_order import paper_order_findings
from brainrad.report.describe.comparison import auc_sentences, comparison_charts, comparison_metrics
from brainrad.report.describe.formulas import formulas
from brainrad.report.describe.patients import patient_list
from brainrad.report.findings import Findings
from brainrad.training.calibration import choose_threshold
from brainrad.training.dataset import Dataset
from brainrad.training.fit import Fitter
from brainrad.training.folds import split_patients
from brainrad.training.lasso import Lasso, cross_validated_lasso
from brainrad.training.logistic_models import LogisticLearner, compare_logistic_models
from brainrad.training.run import TrainingRun
from brainrad.training.screening import mrmr

_INTERNAL_SHARE = 0.3
_METHOD = (
    "In the paper's own order, mRMR ran once before the LASSO's cross-validation, the in-sample rad-score entered the"
    " second regression, the clinical model had only the screened variables, and thresholds and training figures came"
    " from the patients that were fitted."
)
_OPTIMISTIC = "Its training figures, odds ratios and p-values are optimistic. The deployed model is not this one."


class InSampleFitter(Fitter):
    """Runs mRMR once, outside the LASSO's folds, and gives the second regression the in-sample rad-score."""

    @property
    def clinical_model_columns(self) -> Array:
        return self.screened

    @cached_property
    def lassos(self) -> tuple[Lasso, ...]:
        z, y = self.z[:, self.stable], self.data.y
        ranked = mrmr(z, y, count=self.settings.search.mrmr or z.shape[1])
        return (
            cross_validated_lasso(z, y, seed=self.settings.seed, screen=lambda _z, _y: ranked, groups=self.data.groups),
        )

    @property
    def training_rad_scores(self) -> Floats:
        return self.z[:, self.stable] @ self.lassos[0].weights + self.lassos[0].intercept


def _cohorts(run: TrainingRun) -> dict[str, Dataset]:
    """The table's own cohorts, or else its patients at random in the ratio 7:3, within each outcome."""
    if run.cohorts.held_out:
        return {"train": run.data, **run.cohorts.held_out}
    parts = split_patients(run.data.y, run.data.groups, test_share=_INTERNAL_SHARE, seed=run.settings.seed)
    return {key: run.data.take(np.sort(rows)) for key, rows in zip(("train", "internal"), parts, strict=True)}


def _threshold(fitter: Fitter, learner: LogisticLearner) -> float | None:
    return choose_threshold(learner.fit(fitter).probabilities(fitter.z), fitter.data.y, fitter.settings.sensitivity)


def describe_paper_order(run: TrainingRun) -> Findings:
    if not (learners := list(run.candidates.logistic_models.values())):
        return Findings()
    cohorts = _cohorts(run)
    fitter = InSampleFitter(cohorts["train"], run.settings)
    thresholds = {learner: _threshold(fitter, learner) for learner in learners}
    comparison = compare_logistic_models(fitter, thresholds, cohorts)
    (written, figures), metrics = formulas(comparison), comparison_metrics(comparison)
    method, charts = _METHOD, [*written.charts, *comparison_charts(comparison)]
    if not run.cohorts.held_out:
        sizes = [len(set(data.groups)) for data in cohorts.values()]
        method += f" For this alone, the patients were split 7:3 within each outcome ({sizes[0]} and {sizes[1]})."
        splits = {str(patient): key for key, data in cohorts.items() for patient in data.patients}
        charts.append(patient_list("split", "The patients of the 7:3 split", "Split", splits))
    fullest = metrics["train"][learners[-1].name]
    return paper_order_findings(
        run,
        auc=fullest["auc"],
        flaw="it scores the patients that chose its features and fitted its models",
        method=f"{method} {_OPTIMISTIC}",
        charts=charts,
        paragraphs=(" ".join(auc_sentences(comparison)), *written.paragraphs),
        metrics={"auc_ci": fullest["auc_ci"], "macro_f1": fullest["macro_f1"], "models": metrics, **figures},
    )
