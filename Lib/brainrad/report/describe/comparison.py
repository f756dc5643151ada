"""The clinical, radiomic and combined models side by side in each cohort."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from brainrad.charts.chart import Cell, Chart, Heading, Panels, Plot, Series, Table
from brainrad.charts.colors import PALETTE, class_colors
from brainrad.charts.performance import calibration_chart, decision_chart, pooling_note, roc_chart
from brainrad.report.describe.patients import COHORT_NAMES
from brainrad.report.describe.performance import performance_cells
from brainrad.report.findings import Findings
from brainrad.report.result import Section
from brainrad.stats.predictions import Predictions
from brainrad.training.logistic_models import LogisticComparison

# One cohort's predictions, by the name of the model.
ByModel = Mapping[str, Predictions]

_COLORS = {"clinical": PALETTE[2], "radiomic": PALETTE[4], "combined": PALETTE[5]}
_MEASURES = {
    "auc": "AUC",
    "accuracy": "Accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
}


def _cross_validated(models: ByModel) -> bool:
    return any(one.folds is not None for one in models.values())


def cohort_title(key: str, models: ByModel) -> str:
    if key != "train":
        return COHORT_NAMES[key]
    return "Training, cross-validated" if _cross_validated(models) else "Training, in sample"


def _rows(
    comparison: LogisticComparison, cells: Callable[[str, Predictions], list[Cell]]
) -> tuple[tuple[Cell, ...], ...]:
    """One row per cohort and model."""
    return tuple(
        (cohort_title(key, models), name.capitalize(), *cells(key, one))
        for key, models in comparison.cohorts.items()
        for name, one in models.items()
    )


def _performance(comparison: LogisticComparison) -> Table:
    return Table(
        key="models-performance",
        title="Performance of each model",
        caption="In brackets, 95% intervals. Each model's threshold maximized Youden's index in training patients.",
        columns=("Cohort", "Model", "Patients", *_MEASURES.values()),
        rows=_rows(comparison, lambda _, one: [len(one), *map(performance_cells(one).get, _MEASURES)]),
    )


def _differences(models: ByModel) -> list[dict[str, Any]]:
    pairs = combinations(reversed(list(models)), 2)
    return [{"a": a, "b": b, **asdict(found)} for a, b in pairs if (found := models[a].compare(models[b]))]


def _tests(comparison: LogisticComparison) -> Table:
    columns = {"difference": "Difference in AUC", "delong_p": Heading("DeLong p", "p-value")}
    caption = "Paired tests, two-sided and not adjusted for the number of pairs."
    if _cross_validated(comparison.cohorts["train"]):
        columns["corrected_t_p"] = Heading("Corrected t-test p", "p-value")
        caption += (
            " In cross-validation DeLong's test pools the folds of the first repeat and ignores the variability of"
            " training, so there quote the corrected resampled t-test (Nadeau and Bengio), which uses every fold."
        )
    return Table(
        key="models-delong",
        title="Differences between the models",
        caption=caption,
        columns=("Cohort", "Models", *columns.values()),
        rows=tuple(
            (cohort_title(key, models), f"{pair['a'].capitalize()} minus {pair['b']}", *map(pair.get, columns))
            for key, models in comparison.cohorts.items()
            for pair in _differences(models)
        ),
    )


def _hosmer_lemeshow(key: str, predictions: Predictions) -> dict[str, Cell]:
    test = predictions.hosmer_lemeshow()
    if test is None:
        return dict.fromkeys(("statistic", "df", "p"))
    in_sample = key == "train" and predictions.folds is None
    freedom, p = (test.groups - 2, test.p) if in_sample else (test.groups, test.p_held_out)
    return {"statistic": test.statistic, "df": freedom, "p": p}


def _calibration(comparison: LogisticComparison) -> Table:
    figures = {"brier": "Brier score", "calibration_slope": "Slope", "calibration_in_the_large": "In the large"}
    caption = (
        "The ideal slope is 1, and the ideal in the large 0. Hosmer-Lemeshow's test uses deciles of risk, and loses two"
        " degrees of freedom only in the patients that a model was fitted on. It needs 50 patients, and a"
        " large p-value does not show a good fit."
    )
    if _cross_validated(comparison.cohorts["train"]):
        caption += " In cross-validation it takes the median repeat, and the other figures pool the repeats."
    heading = partial(Heading, group="Hosmer-Lemeshow")
    return Table(
        key="models-hosmer-lemeshow",
        title="Calibration of each model",
        caption=caption,
        columns=("Cohort", "Model", *figures.values(), heading("χ²"), heading("df"), heading("p", "p-value")),
        rows=_rows(
            comparison, lambda key, one: [*map(one.metrics().get, figures), *_hosmer_lemeshow(key, one).values()]
        ),
    )


def _waterfall(models: ByModel, classes: Mapping[str, str]) -> Plot:
    # The radiomic model's log odds are the rad-score.
    logs = np.log(np.maximum(models["radiomic"].probabilities[0], np.finfo(float).tiny))
    score = logs[:, 1] - logs[:, 0]
    place, colors = np.argsort(np.argsort(score, kind="stable")) + 1.0, class_colors(list(classes))
    members = {label: models["radiomic"].y == k for k, label in enumerate(classes)}
    return Plot(
        key="waterfall",
        title="Rad-score of each patient",
        x_title="Patients, by rad-score",
        y_title="Rad-score",
        series=tuple(
            Series(name=classes[label], x=place[rows], y=score[rows], style="bars", color=colors[label])
            for label, rows in members.items()
            if rows.any()
        ),
    )


def _curves(build: Callable[..., Plot], models: ByModel, **details: str) -> Plot:
    titled = {name.capitalize(): one for name, one in models.items()}
    return build(titled, colors=[_COLORS[name] for name in models], **details)


def _side_by_side(comparison: LogisticComparison, build: Callable[[ByModel], Plot], caption: str) -> Chart:
    plots = {cohort_title(key, models): build(models) for key, models in comparison.cohorts.items()}
    cohort, first = next(iter(plots.items()))
    key, caption = f"models-{first.key}", caption + pooling_note(comparison.cohorts["train"].values())
    if len(plots) == 1:
        return replace(first, key=key, title=f"{first.title}: {cohort.lower()}", caption=caption)
    titled = tuple(replace(plot, title=title) for title, plot in plots.items())
    return Panels(key=key, title=first.title, caption=caption, plots=titled, columns=2)


def comparison_charts(comparison: LogisticComparison) -> tuple[Chart, ...]:
    """The tables of performance, tests and calibration, with the curves of each cohort."""
    charts: list[Chart] = [_performance(comparison)]
    for key, models in comparison.cohorts.items():
        if all(np.ptp(one.y) for one in models.values()):
            title = f"ROC curves: {cohort_title(key, models).lower()}"
            charts.append(_curves(roc_chart, models, key=f"models-roc-{key}", title=title))
    if len(comparison.models) > 1:
        charts.append(_tests(comparison))
    caption = "Each point is a group of patients of similar risk."
    charts += [_side_by_side(comparison, partial(_curves, calibration_chart), caption), _calibration(comparison)]
    caption = "A model helps at the thresholds where its curve lies above both treating all and treating none."
    charts.append(_side_by_side(comparison, partial(_curves, decision_chart), caption))
    if "radiomic" in comparison.models:
        waterfall = partial(_waterfall, classes=comparison.fitter.data.classes)
        charts.append(_side_by_side(comparison, waterfall, "A bar is a patient, in the color of their outcome."))
    return tuple(charts)


def comparison_metrics(comparison: LogisticComparison) -> dict[str, Any]:
    return {
        key: {
            "patients": len(next(iter(models.values()))),
            **{name: one.metrics() | {"hosmer_lemeshow": _hosmer_lemeshow(key, one)} for name, one in models.items()},
            "comparisons": _differences(models),
        }
        for key, models in comparison.cohorts.items()
    }


def auc_sentences(comparison: LogisticComparison) -> list[str]:
    """One sentence per cohort, with each model's AUC."""
    sentences = []
    for key, models in comparison.cohorts.items():
        areas = "; ".join(f"{name} {auc}" for name, one in models.items() if (auc := one.auc()))
        sentences.append(f"{cohort_title(key, models)}, AUC: {areas or 'none, since all are of one class'}.")
    return sentences


def describe_comparison(comparison: LogisticComparison) -> Findings:
    sentences = auc_sentences(comparison)
    words, title, tests = " ".join(sentences), "The radiomic model in each cohort", {}
    if len(comparison.models) > 1:
        title = "Clinical, radiomic and combined models in each cohort"
        words += (
            " The clinical model has only the variables that passed the screening in each fold, unlike the one under"
            " Simpler models."
        )
        tests["comparison"] = (
            "The clinical, radiomic and combined models were compared by DeLong's test and, in cross-validation, by a"
            " corrected resampled t-test."
        )
    return Findings(
        sections=(Section(title=title, paragraphs=(words,), charts=comparison_charts(comparison)),),
        metrics={"models": comparison_metrics(comparison)},
        methods=(" ".join([*tests.values(), "Fit was tested by Hosmer and Lemeshow's method on deciles of risk."]),),
        answers=(sentences[0],) if tests else (),
        evidence=tests,
    )
