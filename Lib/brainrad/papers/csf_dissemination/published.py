"""The published rad-score on local patients: standardized, recalibrated, and validated beside the retrained model."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from brainrad.charts.cells import with_interval
from brainrad.charts.chart import Cell, Chart, Table
from brainrad.charts.performance import Scores, calibration_chart, roc_chart
from brainrad.core.arrays import Array, Floats
from brainrad.core.errors import TableError
from brainrad.core.text import listed
from brainrad.models.model import Model
from brainrad.models.prediction import Prediction
from brainrad.models.published import PublishedScore
from brainrad.papers.csf_dissemination.cohorts import CROSS_VALIDATED
from brainrad.papers.csf_dissemination.formulas import formula
from brainrad.papers.csf_dissemination.ranks import published_features, ranks_table, standardize
from brainrad.report.describe.patients import COHORT_NAMES
from brainrad.report.describe.performance import Scored
from brainrad.report.findings import Findings
from brainrad.report.result import Section
from brainrad.stats.calibration import brier
from brainrad.stats.roc import delong_test, mean_curve
from brainrad.studies.csf_dissemination import CSF_DISSEMINATION
from brainrad.studies.published_rad_score import INTERCEPT, KEY, WEIGHTS
from brainrad.training.estimate import Auc, cross_validated_auc, held_out_auc
from brainrad.training.fit import regress
from brainrad.training.run import TrainingRun

_TITLE = "The published rad-score"
_POOLED = " In cross-validation DeLong's test pools the folds of the first repeat, and ignores training's variability."


@dataclass(frozen=True, eq=False, kw_only=True)
class _Tested:
    """One cohort under both models. Arrays are repeats by patients."""

    key: str
    title: str
    y: Array
    scores: Floats
    risks: Floats
    retrained: Floats
    folds: Array | None = None

    def area(self, values: Floats) -> Auc | None:
        both = np.stack([-values, values], axis=-1)
        return held_out_auc(self.y, both[0]) if self.folds is None else cross_validated_auc(self.y, both, self.folds)

    def figures(self) -> dict[str, Any]:
        def of(scores: Floats, risks: Floats) -> dict[str, Any]:
            area = self.area(scores)
            figures = area.as_metrics() if area else {"auc": None, "auc_ci": None}
            return figures | {"brier": float(np.mean([brier(self.y, risk) for risk in risks]))}

        p = delong_test(self.y, self.scores[0], self.retrained[0]) if np.ptp(self.y) else None
        return {**of(self.scores, self.risks), "retrained": of(self.retrained, self.retrained), "delong_p": p}


def _direction(classes: Mapping[str, str]) -> int:
    """The score rises with dissemination, and the user may have made its absence the positive class."""
    absent, present = CSF_DISSEMINATION.classes
    negative, positive = classes
    return -1 if negative == present or positive == absent else 1


def _filled_scores(scale: PublishedScore, features: pd.DataFrame) -> Floats:
    """Both models must score the same patients, so a missing feature counts as average."""
    x = features.to_numpy(float)
    return scale.scores(np.where(np.isnan(x), scale.means, x))


def _recalibrated(scale: PublishedScore, features: pd.DataFrame, y: Array, direction: int) -> PublishedScore:
    """A slope against the published direction is chance or another disease, and gives no risk."""
    line = regress(_filled_scores(scale, features)[:, None], y)
    intercept, slope = float(line.intercepts[1]), float(line.weights[1, 0])
    return replace(scale, recalibration=(intercept, slope) if slope * direction > 0 else None)


def _apply(scale: PublishedScore, features: pd.DataFrame, prevalence: float, direction: int) -> Floats:
    """Scores that rise with the positive class, and risks."""
    scores = _filled_scores(scale, features)
    risks = scale.risks(scores)
    return np.array([direction * scores, np.full(len(scores), prevalence) if risks is None else risks])


def _tested(run: TrainingRun, features: pd.DataFrame, scale: PublishedScore) -> list[_Tested]:
    """The scale and the recalibration are fitted anew in each of the retrained model's outer folds."""
    y, folds, train = run.data.y, run.nested.folds, features.loc[run.data.patients]
    direction = _direction(run.data.classes)
    found = np.empty((2, *folds.shape))
    for repeat, fold in enumerate(folds):
        for test in (fold == k for k in np.unique(fold)):
            own = _recalibrated(standardize(train[~test], fewest=2), train[~test], y[~test], direction)
            found[:, repeat, test] = _apply(own, train[test], y[~test].mean(), direction)
    retrained = run.nested.probabilities[..., 1]
    cohorts = [
        _Tested(
            key="train", title=CROSS_VALIDATED, y=y, scores=found[0], risks=found[1], retrained=retrained, folds=folds
        )
    ]
    for key, data in run.cohorts.held_out.items():
        scores, risks = _apply(scale, features.loc[data.patients], y.mean(), direction)[:, None]
        retrained = run.pipeline.probabilities(run.inputs(data))[None, :, 1]
        cohorts.append(
            _Tested(key=key, title=COHORT_NAMES[key], y=data.y, scores=scores, risks=risks, retrained=retrained)
        )
    return cohorts


def _row(title: str, figures: dict[str, Any]) -> tuple[Cell, ...]:
    both = (figures, figures["retrained"])
    areas = (with_interval(one["auc"], one["auc_ci"]) for one in both)
    return (title, *areas, figures["delong_p"], *(one["brier"] for one in both))


def _table(cohorts: list[_Tested]) -> Table:
    return Table(
        key="published-performance",
        title="The published rad-score beside the retrained model",
        caption=(
            "On the same patients. The published score's Brier score is that of its local recalibration or, where it"
            " has none, of the training prevalence."
        )
        + _POOLED * (cohorts[0].folds is not None),
        columns=("Cohort", "AUC: published", "AUC: retrained", "AUC: DeLong p", "Brier: published", "Brier: retrained"),
        rows=tuple(_row(cohort.title, cohort.figures()) for cohort in cohorts),
    )


def _charts(cohorts: list[_Tested], scale: PublishedScore) -> tuple[Chart, ...]:
    curves = [Scores(name=one.title, y=one.y, score=one.scores[0]) for one in cohorts]
    first = cohorts[0]
    if area := first.area(first.scores):
        curve = None if first.folds is None else mean_curve(first.y, first.scores, first.folds)
        curves[0] = replace(curves[0], auc=area.value, interval=(area.low, area.high), curve=curve)
    charts = (_table(cohorts), roc_chart(curves, key="published-roc", title="ROC curves of the published rad-score"))
    if scale.recalibration is None:
        return charts
    risks = [Scores(name=one.title, y=one.y, score=one.risks[0]) for one in cohorts]
    return (*charts, calibration_chart(risks, key="published-calibration", title="The published score, recalibrated"))


def _paragraphs(run: TrainingRun, scale: PublishedScore, features: pd.DataFrame) -> list[str]:
    written = formula(INTERCEPT, ((f"z({name})", weight) for name, weight in WEIGHTS.items()))
    method = (
        "The rad-score of Zheng et al. kept its published weights. The paper gives no means or SDs, so the features"
        f" were standardized on the training patients{', without ComBat' * run.settings.combat}. That, and a logistic"
        " recalibration on their outcomes, were repeated within each fold."
    )
    if gaps := int(features.isna().any(axis=1).sum()):
        method += f" A feature was missing in {gaps} of the patients, and counted as average."
    if run.cohorts.table.recipe:
        method += " The features follow the definitions of GE's Analysis Kit, and are not claimed to equal its values."
    risk = "In these patients a higher score did not go with dissemination, so it gives a rank and no risk."
    if scale.recalibration:
        intercept, slope = scale.recalibration
        risk = f"Recalibrated here: log odds = {formula(intercept, [('published rad-score', slope)])}."
    return [method, f"Published rad-score = {written}.", risk]


def describe_published(run: TrainingRun, model: Model) -> Findings:
    try:
        features = published_features(run.cohorts.frame, run.cohorts.table.imaging)
        train = features.loc[run.data.patients]
        scale = _recalibrated(standardize(train), train, run.data.y, _direction(run.data.classes))
        cohorts = _tested(run, features, scale)
    except TableError as error:
        return Findings(sections=(Section(title=_TITLE, paragraphs=(str(error),)),), metrics={"published": None})
    figures = {cohort.key: cohort.figures() for cohort in cohorts}
    scale = replace(scale, auc=figures["train"]["auc"], auc_ci=tuple(figures["train"]["auc_ci"]))
    ranks = ranks_table(features, scale, scale.scores(train.to_numpy(float)))
    paragraphs = _paragraphs(run, scale, features)
    answer = (
        f"In cross-validation the published rad-score's AUC was {cohorts[0].area(cohorts[0].scores)}, against"
        f" {run.estimate.value:.2f} for the retrained model."
    )
    recalibration = scale.recalibration and dict(zip(("intercept", "slope"), scale.recalibration, strict=True))
    return Findings(
        sections=(Section(title=_TITLE, paragraphs=(*paragraphs, answer), charts=(*_charts(cohorts, scale), ranks)),),
        metrics={"published": {**figures, "recalibration": recalibration}},
        methods=(paragraphs[0],),
        answers=(answer,),
        evidence={"updating": f"{paragraphs[0]} {paragraphs[2]}"},
        model=replace(model, extras={KEY: scale}),
    )


def validate_published(model: Model, predictions: list[Prediction], scored: Scored) -> Findings:
    """On the new patients that `scored` holds, with the scale and recalibration that the model stored."""
    if (scale := model.extras.get(KEY)) is None:
        return Findings()
    features = pd.DataFrame([one.features for one in predictions]).reindex(columns=list(scale.columns))
    if lacking := list(features.columns[features.isna().any()]):
        words = f"It was not tested, since {listed(lacking, 3)} is missing for some or all of these patients."
        return Findings(sections=(Section(title=_TITLE, paragraphs=(words,)),), metrics={"published": None})
    scores, risks = _apply(scale, features, model.counts[1] / sum(model.counts), _direction(model.classes))[:, None]
    retrained = scored.probabilities[..., 1]
    cohort = _Tested(key=scored.key, title=scored.title, y=scored.y, scores=scores, risks=risks, retrained=retrained)
    return Findings(
        sections=(Section(title=_TITLE, charts=(_table([cohort]),)),), metrics={"published": cohort.figures()}
    )
