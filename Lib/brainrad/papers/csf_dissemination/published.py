"""The published rad-score on local patients: standardized, recalibrated, and validated beside the retrained model."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from brainrad.charts.cells import with_interval
from brainrad.charts.chart import Chart, Heading, Table
from brainrad.charts.performance import calibration_chart, roc_chart
from brainrad.core.arrays import Array, Floats
from brainrad.core.errors import TableError
from brainrad.core.text import listed
from brainrad.models.published import PublishedScore
from brainrad.papers.csf_dissemination.ranks import published_features, ranks_table, squared_columns, standardize
from brainrad.report.describe.formulas import formula
from brainrad.report.describe.performance import COHORT_TITLES
from brainrad.report.findings import Findings
from brainrad.report.result import Section
from brainrad.stats.intervals import auc_metrics
from brainrad.stats.predictions import Predictions
from brainrad.studies.csf_dissemination import CSF_DISSEMINATION
from brainrad.studies.published_rad_score import INTERCEPT, KEY, WEIGHTS
from brainrad.training.logistic_models import regress
from brainrad.training.run import TrainingRun
from brainrad.training.search import SearchResult
from brainrad.training.validation import ValidationRun

_TITLE = "The published rad-score"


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
    line, _ = regress(_filled_scores(scale, features)[:, None], y)
    intercept, slope = float(line.intercepts[1]), float(line.weights[1, 0])
    return replace(scale, recalibration=(intercept, slope) if slope * direction > 0 else None)


def _apply(scale: PublishedScore, features: pd.DataFrame, prevalence: float, direction: int) -> Floats:
    """Give two rows: scores that rise with the positive class, and risks."""
    scores = _filled_scores(scale, features)
    risks = scale.risks(scores)
    return np.array([direction * scores, np.full(len(scores), prevalence) if risks is None else risks])


def _features(search: SearchResult) -> pd.DataFrame:
    return published_features(search.cohorts.frame, search.cohorts.table)


def _fit(search: SearchResult) -> tuple[PublishedScore, Floats]:
    """The scale of all training patients, and their scores and risks as two arrays of repeats by patients.

    For those, the scale and the recalibration are fitted anew in each of the retrained model's outer folds.
    """
    y, folds, train = search.data.y, search.nested.folds, _features(search).loc[search.data.patients]
    direction, found = _direction(search.data.classes), np.empty((2, *folds.shape))
    scale = _recalibrated(standardize(train), train, y, direction)
    for repeat, fold in enumerate(folds):
        for test in fold == np.unique(fold)[:, None]:
            own = _recalibrated(standardize(train[~test], min_patients=2), train[~test], y[~test], direction)
            found[:, repeat, test] = _apply(own, train[test], y[~test].mean(), direction)
    return scale, found


def _like(retrained: Predictions, values: Floats) -> Predictions:
    """The predictions that these scores or risks make for the retrained model's patients and folds."""
    return replace(Predictions.from_scores(retrained.y, values, folds=retrained.folds), groups=retrained.groups)


def fit_published(search: SearchResult) -> dict[str, PublishedScore]:
    """The published rad-score on the training patients' scale, for the model to store, where the table allows it."""
    try:
        scale, (scores, _) = _fit(search)
    except TableError:
        # The report gives the reason.
        return {}
    scale = replace(scale, squared=squared_columns(search.cohorts.table))
    auc = _like(search.predictions["train"], scores).auc()
    return {KEY: replace(scale, auc=auc.value, auc_ci=auc.interval) if auc else scale}


def _figures(retrained: Predictions, scores: Floats, risks: Floats) -> dict[str, Any]:
    published = _like(retrained, scores)
    comparison = published.compare(retrained)
    return {
        **auc_metrics(published.auc()),
        "brier": _like(retrained, risks).metrics()["brier"],
        "retrained": {**auc_metrics(retrained.auc()), "brier": retrained.metrics()["brier"]},
        "delong_p": comparison.delong_p if comparison else None,
    }


def _table(figures: Mapping[str, Mapping[str, Any]]) -> Table:
    rows = []
    for key, published in figures.items():
        both = (published, published["retrained"])
        areas = (with_interval(one["auc"], one["auc_ci"]) for one in both)
        rows.append((COHORT_TITLES[key], *areas, published["delong_p"], *(one["brier"] for one in both)))
    caption = (
        "Both scored the same patients. The published score's Brier score is that of its local recalibration or, where"
        " it has none, of the training prevalence."
    )
    if "train" in figures:
        caption += (
            " In cross-validation DeLong's test pools the folds of the first repeat, and ignores training's"
            " variability."
        )
    return Table(
        key="published-performance",
        title="The published rad-score beside the retrained model",
        caption=caption,
        columns=(
            "Cohort",
            *(Heading(name, group="AUC") for name in ("published", "retrained")),
            Heading("DeLong p", "p-value", group="AUC"),
            *(Heading(name, group="Brier") for name in ("published", "retrained")),
        ),
        rows=tuple(rows),
    )


def _paragraphs(run: TrainingRun, scale: PublishedScore, features: pd.DataFrame) -> list[str]:
    written = formula(INTERCEPT, ((f"z({name})", weight) for name, weight in WEIGHTS.items()))
    combat = ", without ComBat" if run.settings.combat else ""
    method = (
        "The rad-score of Zheng et al. kept its published weights. The paper gives no means or SDs, so the features"
        f" were standardized on the training patients{combat}. That, and a logistic"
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


def _untested(reason: str) -> Findings:
    return Findings(sections=(Section(title=_TITLE, paragraphs=(reason,)),), metrics={"published": None})


def describe_published(run: TrainingRun) -> Findings:
    try:
        scale, cross_validated = _fit(run)
    except TableError as error:
        return _untested(str(error))
    features, applied = _features(run), {"train": cross_validated}
    for key, data in run.cohorts.held_out.items():
        applied[key] = _apply(scale, features.loc[data.patients], run.data.y.mean(), _direction(data.classes))
    figures = {key: _figures(run.predictions[key], *both) for key, both in applied.items()}
    scores, risks = (
        {COHORT_TITLES[key]: _like(run.predictions[key], both[i]) for key, both in applied.items()} for i in (0, 1)
    )
    charts: list[Chart] = [
        _table(figures),
        roc_chart(scores, key="published-roc", title="ROC curves of the published rad-score"),
    ]
    if scale.recalibration:
        charts.append(calibration_chart(risks, key="published-calibration", title="The published score, recalibrated"))
    charts.append(ranks_table(features, scale, scale.scores(features.loc[run.data.patients].to_numpy(float))))
    paragraphs = _paragraphs(run, scale, features)
    answer = (
        f"In cross-validation the published rad-score's AUC was {scores[COHORT_TITLES['train']].auc()}, against"
        f" {run.estimate.value:.2f} for the retrained model."
    )
    recalibration = scale.recalibration and dict(zip(("intercept", "slope"), scale.recalibration, strict=True))
    return Findings(
        sections=(Section(title=_TITLE, paragraphs=(*paragraphs, answer), charts=tuple(charts)),),
        metrics={"published": {**figures, "recalibration": recalibration}},
        methods=(paragraphs[0],),
        answers=(answer,),
        evidence={"updating": f"{paragraphs[0]} {paragraphs[2]}"},
    )


def validate_published(run: ValidationRun) -> Findings:
    """Test the score on new patients, with the scale and the recalibration that the model stored."""
    model = run.model
    if (scale := model.extras.get(KEY)) is None:
        return Findings()
    features = pd.DataFrame([one.features for one in run.patients]).reindex(columns=list(scale.columns))
    if lacking := list(features.columns[features.isna().any()]):
        return _untested(f"It was not tested, since {listed(lacking, 3)} is missing for some or all of these patients.")
    features = pd.DataFrame(scale.from_measured(features.to_numpy(float)))
    prevalence = model.counts[1] / sum(model.counts)
    figures = _figures(run.predictions, *_apply(scale, features, prevalence, _direction(model.classes)))
    section = Section(title=_TITLE, charts=(_table({"validation": figures}),))
    return Findings(sections=(section,), metrics={"published": figures})
