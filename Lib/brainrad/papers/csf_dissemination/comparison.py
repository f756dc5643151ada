"""The three models side by side in each cohort: the paper's Table 2 and its Figures 4, 6 and 7."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from brainrad.charts.chart import Cell, Chart, Panels, Plot, Series, Table
from brainrad.charts.colors import class_colors
from brainrad.charts.performance import Scores, calibration_chart, decision_chart, roc_chart
from brainrad.papers.csf_dissemination.cohorts import COLORS, CohortScores
from brainrad.report.describe.performance import Scored
from brainrad.report.findings import Findings
from brainrad.report.result import Section
from brainrad.stats.calibration import hosmer_lemeshow
from brainrad.stats.roc import delong_test
from brainrad.training.estimate import fold_aucs, fold_test

_MEASURES = {
    "auc": "AUC",
    "accuracy": "Accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
}
_FIRST_REPEAT = "Cross-validated scores are those of the first repeat, with the folds pooled."


def _scores(cohort: CohortScores) -> list[Scores]:
    """A model's AUC and interval are those of its table, whichever way the cohort was scored."""
    own = cohort.models.items()
    scores = [replace(one.scores(), name=name.capitalize(), color=COLORS[name]) for name, one in own]
    return scores if cohort.cross_validated else [replace(one, auc=None, interval=None) for one in scores]


def _noted(caption: str, cohorts: Sequence[CohortScores]) -> str:
    return f"{caption} {_FIRST_REPEAT}" if any(cohort.cross_validated for cohort in cohorts) else caption


def _performance(cohorts: Sequence[CohortScores]) -> Table:
    rows = [
        (cohort.title, name.capitalize(), len(one.y), *map(one.cell, _MEASURES))
        for cohort in cohorts
        for name, one in cohort.models.items()
    ]
    return Table(
        key="models-performance",
        title="Performance of each model",
        caption="In brackets, 95% intervals. Each model's threshold maximized Youden's index in training patients.",
        columns=("Cohort", "Model", "Patients", *_MEASURES.values()),
        rows=tuple(rows),
    )


def _fold_test(a: Scored, b: Scored) -> float | None:
    """Unlike DeLong's test, this allows for the folds' sharing their training patients."""
    if a.folds is None:
        return None
    return fold_test(fold_aucs(a.y, a.probabilities, a.folds) - fold_aucs(a.y, b.probabilities, a.folds))


def _differences(cohort: CohortScores) -> list[dict[str, Any]]:
    pairs = []
    for (a, first), (b, second) in combinations(reversed(list(cohort.models.items())), 2):
        if first.auc and second.auc:
            p = delong_test(first.y, first.probabilities[0, :, 1], second.probabilities[0, :, 1])
            pair = {"a": a, "b": b, "difference": first.auc.value - second.auc.value, "delong_p": p}
            pairs.append(pair | {"corrected_t_p": _fold_test(first, second)})
    return pairs


def _tests(cohorts: Sequence[CohortScores]) -> Table:
    columns = {"difference": "Difference in AUC", "delong_p": "DeLong p"}
    caption = "Paired tests, two-sided and not adjusted for the number of pairs."
    if cohorts[0].cross_validated:
        columns["corrected_t_p"] = "Corrected t-test p"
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
            (cohort.title, f"{pair['a'].capitalize()} minus {pair['b']}", *map(pair.get, columns))
            for cohort in cohorts
            for pair in _differences(cohort)
        ),
    )


def _hosmer_lemeshow(cohort: CohortScores, one: Scored) -> dict[str, Cell]:
    test = hosmer_lemeshow(one.y, one.probabilities[0, :, 1])
    if test is None:
        return dict.fromkeys(("statistic", "df", "p"))
    freedom, p = (test.groups - 2, test.p) if cohort.in_sample else (test.groups, test.p_held_out)
    return {"statistic": test.statistic, "df": freedom, "p": p}


def _calibration(cohorts: Sequence[CohortScores]) -> Table:
    figures = {"brier": "Brier score", "calibration_slope": "Slope", "calibration_intercept": "Intercept"}
    caption = (
        "The ideal slope is 1 and the ideal intercept 0. Hosmer-Lemeshow's test uses deciles of risk, and loses two"
        " degrees of freedom only in the patients that a model was fitted on. It is rough below 50 patients, and a"
        " large p-value does not show a good fit."
    )
    if cohorts[0].cross_validated:
        caption += " In cross-validation it takes the first repeat, and the other figures are means of the repeats."
    return Table(
        key="models-hosmer-lemeshow",
        title="Calibration of each model",
        caption=caption,
        columns=("Cohort", "Model", *figures.values(), *(f"Hosmer-Lemeshow: {name}" for name in ("χ²", "df", "p"))),
        rows=tuple(
            (cohort.title, name.capitalize(), *map(one.figures.get, figures), *_hosmer_lemeshow(cohort, one).values())
            for cohort in cohorts
            for name, one in cohort.models.items()
        ),
    )


def _waterfall(cohort: CohortScores) -> Plot:
    # The radiomic model's log odds are the rad-score.
    logs = np.log(np.maximum(cohort.models["radiomic"].probabilities[0], np.finfo(float).tiny))
    score, classes = logs[:, 1] - logs[:, 0], cohort.data.classes
    place, colors = np.argsort(np.argsort(score, kind="stable")) + 1.0, class_colors(list(classes))
    members = {label: cohort.data.y == k for k, label in enumerate(classes)}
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


def _side_by_side(cohorts: Sequence[CohortScores], build: Callable[[CohortScores], Plot], caption: str) -> Chart:
    plots = [build(cohort) for cohort in cohorts]
    key, title, caption = f"models-{plots[0].key}", plots[0].title, _noted(caption, cohorts)
    if len(plots) == 1:
        return replace(plots[0], key=key, title=f"{title}: {cohorts[0].title.lower()}", caption=caption)
    titled = tuple(replace(plot, title=cohort.title) for plot, cohort in zip(plots, cohorts, strict=True))
    return Panels(key=key, title=title, caption=caption, plots=titled, columns=2)


def _roc(cohort: CohortScores) -> Plot:
    return roc_chart(_scores(cohort), key=f"models-roc-{cohort.key}", title=f"ROC curves: {cohort.title.lower()}")


def comparison_charts(cohorts: Sequence[CohortScores]) -> tuple[Chart, ...]:
    """With the radiomic model alone there is nothing to test it against."""
    return (
        _performance(cohorts),
        *(_roc(cohort) for cohort in cohorts if cohort.data.counts.all()),
        *([_tests(cohorts)] if len(cohorts[0].models) > 1 else []),
        _side_by_side(
            cohorts, lambda one: calibration_chart(_scores(one)), "Each point is a group of patients of similar risk."
        ),
        _calibration(cohorts),
        _side_by_side(
            cohorts,
            lambda one: decision_chart(_scores(one)),
            "A model helps at the thresholds where its curve lies above both treating all and treating none.",
        ),
        _side_by_side(cohorts, _waterfall, "A bar is a patient, in the color of their outcome."),
    )


def comparison_metrics(cohorts: Sequence[CohortScores]) -> dict[str, Any]:
    return {
        cohort.key: {
            "patients": len(cohort.data.y),
            **{
                name: one.figures | {"hosmer_lemeshow": _hosmer_lemeshow(cohort, one)}
                for name, one in cohort.models.items()
            },
            "comparisons": _differences(cohort),
        }
        for cohort in cohorts
    }


def areas_in_words(cohort: CohortScores) -> str:
    areas = [f"{name} {one.auc}" for name, one in cohort.models.items() if one.auc]
    return f"{cohort.title}, AUC: {'; '.join(areas) or 'none, since all are of one class'}."


def describe_comparison(cohorts: Sequence[CohortScores]) -> Findings:
    words = " ".join(map(areas_in_words, cohorts))
    title, tests = "The radiomic model in each cohort", {}
    if len(cohorts[0].models) > 1:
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
        sections=(Section(title=title, paragraphs=(words,), charts=comparison_charts(cohorts)),),
        metrics={"models": comparison_metrics(cohorts)},
        methods=(" ".join([*tests.values(), "Fit was tested by Hosmer and Lemeshow's method on deciles of risk."]),),
        answers=(areas_in_words(cohorts[0]),) if tests else (),
        evidence=tests,
    )
