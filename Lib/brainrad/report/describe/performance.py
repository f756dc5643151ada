"""The table and charts of predictions for patients whom the model had not seen.

Each function takes the cohorts' predictions by their keys in COHORT_TITLES, the main cohort first.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from brainrad.charts.cells import with_interval
from brainrad.charts.chart import Cell, Chart, Table
from brainrad.charts.colors import class_colors
from brainrad.charts.performance import calibration_chart, confusion_chart, decision_chart, roc_chart
from brainrad.core.text import capitalized, listed
from brainrad.stats.predictions import Predictions
from brainrad.tables.columns import GROUP
from brainrad.tables.table import FeatureTable

COHORT_TITLES = {
    "train": "Cross-validation",
    "internal": "Internal test",
    "external": "External test",
    "validation": "Validation",
    "in-range": "In range",
    "after": "Recalibrated",
    "before": "Before",
}
# The charts of performance that the main text shows.
MAIN_CHARTS = ("performance", "roc", "calibration", "decision", "confusion")
_MEASURE_TITLES = {"ppv": "PPV", "npv": "NPV", "macro_f1": "Macro F1", "brier": "Brier score"}


def performance_cells(predictions: Predictions) -> dict[str, str]:
    """Each figure of `Predictions.metrics` as a table's cell, with its interval where it has one."""
    metrics = predictions.metrics()
    # The line's own intercept is easily taken for calibration in the large.
    shown = [name for name in metrics if not name.endswith("_ci") and name != "calibration_intercept"]
    return {name: with_interval(metrics[name], metrics.get(f"{name}_ci")) for name in shown}


def _performance_table(cohorts: Mapping[str, Predictions]) -> Table:
    main, cells = next(iter(cohorts.values())), [performance_cells(cohort) for cohort in cohorts.values()]
    titles = _MEASURE_TITLES | {"auc": "AUC" if len(main.classes) == 2 else "AUC, mean over pairs of classes"}
    caption = "In brackets, 95% intervals."
    if main.folds is not None:
        caption += " Those of cross-validation allow for the variability of training."
    rows = [
        (titles.get(name, capitalized(name.replace("_", " "))), *(column[name] for column in cells))
        for name in cells[0]
        if len(main.classes) > 2 or not name.startswith("macro_")
    ]
    if any(cohort.unit == "lesion" for cohort in cohorts.values()):
        rows.insert(0, ("Lesions", *(str(len(cohort)) for cohort in cohorts.values())))
    return Table(
        key="performance",
        title="Performance",
        caption=caption,
        columns=("Measure", *(COHORT_TITLES[key] for key in cohorts)),
        rows=(("Patients", *(cohort.patient_count for cohort in cohorts.values())), *rows),
    )


def _class_curves(cohort: Predictions, title: str, suffix: str) -> Iterator[Chart]:
    """The curves of each class that is present against the rest."""
    present = sorted(set(cohort.y))
    if len(present) > 1:
        curves = {cohort.classes[number]: cohort.against_rest(number) for number in present}
        colors = [class_colors(cohort.classes)[label] for label in curves]
        yield roc_chart(
            curves, colors=colors, key=f"roc{suffix}", title=f"ROC curves of each class, {title}", calls=True
        )
        yield calibration_chart(
            curves, colors=colors, key=f"calibration{suffix}", title=f"Calibration of each class, {title}"
        )


def performance_charts(cohorts: Mapping[str, Predictions]) -> tuple[Chart, ...]:
    """The table of performance, the curves, and a confusion matrix for each cohort."""
    main, curves, matrices = next(iter(cohorts)), list[Chart](), []
    if len(cohorts[main].classes) == 2:
        titled = {COHORT_TITLES[key]: cohort for key, cohort in cohorts.items()}
        curves += [roc_chart(titled, calls=True), calibration_chart(titled), decision_chart(titled)]
    for key, cohort in cohorts.items():
        title, suffix, repeats = COHORT_TITLES[key].lower(), "" if key == main else f"-{key}", len(cohort.calls)
        if len(cohort.classes) > 2:
            curves += _class_curves(cohort, title, suffix)
        matrix = confusion_chart(
            cohort.confusion_matrix(), cohort.classes, key=f"confusion{suffix}", title=f"Confusion matrix, {title}"
        )
        averaged = f", averaged over {repeats} repeats and rounded" if repeats > 1 else ""
        matrices.append(replace(matrix, caption=f"Numbers of {cohort.unit}s{averaged}."))
    return (_performance_table(cohorts), *curves, *matrices)


def with_missed_classes(headline: str, predictions: Predictions, names: Mapping[str, str]) -> str:
    """Add each class to a report's headline of which the model finds under half, which a good AUC can hide."""
    matrix = predictions.confusion_matrix()
    missed = [
        f"{round(row[number])} of {round(row.sum())} with {names[label]}"
        if names[label] != label
        else f"{round(row[number])} of {round(row.sum())} labeled {label}"
        for number, (label, row) in enumerate(zip(predictions.classes, matrix, strict=True))
        if row[number] < row.sum() / 2
    ]
    return f"{headline} The model found only {listed(missed)}." if missed else headline


def performance_evidence(main: Predictions, headline: str) -> dict[str, str]:
    """What those charts give the reporting checklists."""
    evidence = {"performance": headline, "calibration": "Performance has calibration curves and the Brier score."}
    if len(main.classes) == 2:
        evidence["utility"] = "Performance has decision curves."
    return evidence


def predictions_table(cohorts: Mapping[str, Predictions]) -> Table:
    """One row per patient. Later repeats of the cross-validation follow in further columns."""
    main = next(iter(cohorts.values()))
    names = ["call", *(f"p_{label}" for label in main.classes)]
    if main.folds is not None:
        names.append("fold")
    later = (f"{name}_repeat{repeat}" for repeat in range(2, len(main.calls) + 1) for name in names)
    columns = ("patient", "label", "split", *names, *later)
    rows = []
    for key, cohort in cohorts.items():
        for i, patient in enumerate(cohort.patients):
            row: list[Cell] = [str(patient), cohort.classes[cohort.y[i]], key]
            for repeat, calls in enumerate(cohort.calls):
                row += [cohort.classes[calls[i]], *cohort.probabilities[repeat, i].tolist()]
                if cohort.folds is not None:
                    row.append(int(cohort.folds[repeat, i]) + 1)
            rows.append((*row, *[None] * (len(columns) - len(row))))
    return Table(key="predictions", title="Predictions", columns=columns, rows=tuple(rows), names_patients=True)


def with_columns(table: Table, columns: Mapping[str, Mapping[str, Cell]]) -> Table:
    """Add columns to a table whose first holds the patient. Each gives its cells by patient."""
    rows = tuple((*row, *(cells.get(str(row[0])) for cells in columns.values())) for row in table.rows)
    return replace(table, columns=(*table.columns, *columns), rows=rows)


def with_patient_groups(predictions: Table, table: FeatureTable) -> Table:
    """Say whose each lesion is, so that whoever reads the predictions can count patients too."""
    if GROUP not in table.frame:
        return predictions
    return with_columns(predictions, {GROUP: dict(zip(table.frame["patient"], table.frame[GROUP], strict=True))})
