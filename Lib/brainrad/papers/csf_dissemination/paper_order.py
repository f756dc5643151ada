"""The paper's own order of steps, in which the training figures come from the patients that chose everything."""

from functools import cached_property

import numpy as np
from sklearn.model_selection import train_test_split

from brainrad.core.arrays import Array, Floats
from brainrad.papers.csf_dissemination.cohorts import applied, candidates
from brainrad.papers.csf_dissemination.comparison import areas_in_words, comparison_charts, comparison_metrics
from brainrad.papers.csf_dissemination.formulas import formulas
from brainrad.papers.optimistic import optimistic
from brainrad.report.findings import Findings
from brainrad.report.result import Section
from brainrad.stats.roc import youden_threshold
from brainrad.studies.search import Candidate
from brainrad.training.candidates import fit_candidate
from brainrad.training.dataset import Dataset
from brainrad.training.fit import Fitter
from brainrad.training.lasso import Lasso, cross_validated_lasso
from brainrad.training.run import TrainingRun
from brainrad.training.screening import mrmr

_INTERNAL_SHARE = 0.3
_METHOD = (
    "In the paper's own order, mRMR ran once before the LASSO's cross-validation, the in-sample rad-score entered the"
    " second regression, and thresholds and training figures came from the patients that were fitted."
)
_OPTIMISTIC = "Its training figures, odds ratios and p-values are optimistic. The deployed model is not this one."


class InSampleFitter(Fitter):
    """It differs from ours in two steps."""

    @cached_property
    def lassos(self) -> tuple[Lasso, ...]:
        z, y = self.z[:, self.stable], self.data.y
        ranked = mrmr(z, y, count=self.settings.search.mrmr or z.shape[1])
        return (cross_validated_lasso(z, y, seed=self.settings.seed, screen=lambda _z, _y: ranked),)

    @property
    def out_of_fold_rad_score(self) -> Floats:
        return self.z[:, self.stable] @ self.lassos[0].weights + self.lassos[0].intercept


def _cohorts(run: TrainingRun) -> dict[str, Dataset]:
    """The table's own, or else its patients at random in the ratio 7:3, within each outcome."""
    if run.cohorts.held_out:
        return {"train": run.data, **run.cohorts.held_out}
    parts: list[Array] = train_test_split(
        np.arange(len(run.data.y)), test_size=_INTERNAL_SHARE, stratify=run.data.y, random_state=run.settings.seed
    )
    return {key: run.data.take(np.sort(rows)) for key, rows in zip(("train", "internal"), parts, strict=True)}


def _threshold(fitter: Fitter, candidate: Candidate) -> float:
    y = fitter.data.y
    return youden_threshold(y, fit_candidate(fitter, candidate).probabilities(fitter.z)[:, 1]) or float(y.mean())


def describe_paper_order(run: TrainingRun) -> Findings:
    patients, three = _cohorts(run), candidates(run)
    fitter = InSampleFitter(patients["train"], run.settings)
    thresholds = {candidate: _threshold(fitter, candidate) for candidate in three}
    cohorts = [applied(fitter, thresholds, data, key) for key, data in patients.items()]
    written, figures = formulas(fitter, three)
    method, metrics = _METHOD, comparison_metrics(cohorts)
    if not run.cohorts.held_out:
        sizes = [len(data.y) for data in patients.values()]
        method += f" For this alone, the patients were split 7:3 within each outcome ({sizes[0]} and {sizes[1]})."
        figures["internal_patients"] = patients["internal"].patients.tolist()
    charts = tuple(map(optimistic, (*written.charts, *comparison_charts(cohorts))))
    words = (f"{method} {_OPTIMISTIC}", " ".join(map(areas_in_words, cohorts)), *written.paragraphs)
    fullest = metrics["train"][three[-1].classifier]
    headline = {name: fullest[name] for name in ("auc", "auc_ci", "macro_f1")}
    return Findings(
        sections=(Section(title="The paper's own order (optimistic)", paragraphs=words, charts=charts),),
        metrics={"paper": {"optimistic": True, **headline, "models": metrics, **figures}},
        answers=(f"In the paper's own order the training AUC is {headline['auc']:.2f}, which is optimistic.",),
        methods=(f"{method} {_OPTIMISTIC}",),
    )
