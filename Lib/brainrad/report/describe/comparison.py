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
from brainrad.core.text import listed
from brainrad.report.describe.patients import COHORT_NAMES
from brainrad.report.describe.performance import performance_cells
from brainrad.report.findings import Findings
from brainrad.report.result import Section
from brainrad.stats.predictions import AucComparison, Predictions
from brainrad.training.calibration import threshold_rule
from brainrad.training.logistic_models import LogisticComparison, log_odds

# One cohort's predictions, by the name of the model.
ByModel = Mapping[str, Predictions]

_COLORS = {"clinical": PALETTE[2], "radiomic": PALETTE[4], "combined": PALETTE[5]}
_ADDED_VALUE = ("combined", "clinical")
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
    rule = threshold_rule(comparison.fitter.settings.sensitivity)
    return Table(
        key="models-performance",
        title="Performance of each model",
        caption=f"In brackets, 95% intervals. Each model's threshold {rule} in training patients.",
        columns=("Cohort", "Model", "Patients", *_MEASURES.values()),
        rows=_rows(comparison, lambda _, one: [one.patient_count, *map(performance_cells(one).get, _MEASURES)]),
    )


def _is_constant(predictions: Predictions) -> bool:
    return all(np.ptp(probabilities[:, 1]) == 0 for _, probabilities, _ in predictions.by_fold())


def _differences(models: ByModel) -> dict[tuple[str, str], AucComparison]:
    """The fuller model minus the simpler, with added value first. Anything beats a constant, so that is not tested."""
    names = [name for name, one in models.items() if not _is_constant(one)]
    found = {(a, b): models[a].compare(models[b]) for b, a in combinations(names, 2)}
    return {pair: one for pair, one in sorted(found.items(), key=lambda item: item[0] != _ADDED_VALUE) if one}


def _p(models: ByModel, difference: AucComparison) -> float | None:
    return difference.corrected_t_p if _cross_validated(models) else difference.delong_p


def _difference_words(found: AucComparison) -> str:
    interval = " ({:z.2f} to {:z.2f})".format(*found.interval) if found.interval else ""
    return f"{found.difference:z.2f}{interval}".replace("-", "−")


def _tests(comparison: LogisticComparison) -> Table:
    caption = "Paired tests, two-sided and not adjusted for the number of pairs: DeLong's"
    if _cross_validated(comparison.cohorts["train"]):
        caption += (
            " or, in cross-validation, the corrected resampled t-test (Nadeau and Bengio), which allows for training"
        )
    return Table(
        key="models-delong",
        title="Differences between the models",
        caption=f"{caption}. A model that gives everybody the same risk is not compared.",
        columns=("Cohort", "Models", "Difference in AUC (95% CI)", Heading("p", "p-value")),
        rows=tuple(
            (
                cohort_title(key, models),
                f"{a.capitalize()} minus {b}",
                _difference_words(one),
                _p(models, one),
            )
            for key, models in comparison.cohorts.items()
            for (a, b), one in _differences(models).items()
        ),
    )


def _added_value(key: str, models: ByModel) -> str:
    """Say whether the rad-score adds to the clinical variables in one cohort."""
    if (found := _differences(models).get(_ADDED_VALUE)) is None:
        return ""
    low, high = found.interval or (0.0, 0.0)
    verdict = "The rad-score was not shown to add to the clinical variables"
    if low > 0 or high < 0:
        verdict = "The combined model did " + ("better" if low > 0 else "worse") + " than the clinical variables alone"
    where = "in cross-validation" if key == "train" else f"in the {COHORT_NAMES[key].lower()}"
    return f"{verdict} {where}: the difference in AUC was {_difference_words(found).replace('(', '(95% CI ')}."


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
            comparison,
            lambda key, one: [*map(performance_cells(one).get, figures), *_hosmer_lemeshow(key, one).values()],
        ),
    )


def _waterfall(models: ByModel, classes: Mapping[str, str]) -> Plot:
    score = log_odds(models["radiomic"])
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
    key = f"models-{first.key}"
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
    pooled = pooling_note(comparison.cohorts["train"].values())
    caption = f"Each point is a group of patients of similar risk.{pooled}"
    charts += [_side_by_side(comparison, partial(_curves, calibration_chart), caption), _calibration(comparison)]
    caption = f"A model helps at the thresholds where its curve lies above both treating all and treating none.{pooled}"
    charts.append(_side_by_side(comparison, partial(_curves, decision_chart), caption))
    if "radiomic" in comparison.models:
        waterfall = partial(_waterfall, classes=comparison.fitter.data.classes)
        repeat = " Cross-validated scores are those of the first repeat." if pooled else ""
        charts.append(
            _side_by_side(comparison, waterfall, f"A bar is a patient, in the color of their outcome.{repeat}")
        )
    return tuple(charts)


def comparison_metrics(comparison: LogisticComparison) -> dict[str, Any]:
    return {
        key: {
            "patients": next(iter(models.values())).patient_count,
            **{name: one.metrics() | {"hosmer_lemeshow": _hosmer_lemeshow(key, one)} for name, one in models.items()},
            "comparisons": [{"a": a, "b": b, **asdict(one)} for (a, b), one in _differences(models).items()],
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
    sentences, title, methods = auc_sentences(comparison), "The radiomic model in each cohort", {}
    added = [words for key, models in comparison.cohorts.items() if (words := _added_value(key, models))]
    if len(comparison.models) > 1:
        title = "Clinical, radiomic and combined models"
        forced = comparison.fitter.settings.forced
        methods["comparison"] = (
            "The clinical model had every clinical variable, without screening. The combined model was compared with it"
            " by DeLong's test or, in cross-validation, by a corrected resampled t-test."
            + (f" The combined model always kept {listed(forced, len(forced))}." if forced else "")
        )
    return Findings(
        sections=(
            Section(
                title=title, paragraphs=(" ".join([*sentences, *added]),), charts=comparison_charts(comparison), main=()
            ),
        ),
        metrics={"models": comparison_metrics(comparison)},
        methods=tuple(methods.values()),
        answers=(sentences[0], *added) if methods else (),
        evidence=methods,
    )
