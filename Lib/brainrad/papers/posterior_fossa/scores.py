"""The tasks' results: the paper's Table 2, its tables of every classifier, and who was misclassified."""

from dataclasses import replace
from typing import Any

import numpy as np

from brainrad.charts.chart import Cell, Chart, Table
from brainrad.charts.performance import confusion_chart
from brainrad.core.arrays import Floats
from brainrad.core.text import listed
from brainrad.papers.posterior_fossa.tasks import SPLITS, Task
from brainrad.report.describe.search import classifier_title
from brainrad.stats.classification import MacroScores
from brainrad.stats.predictions import Predictions
from brainrad.studies.search import CLASSIFIERS

_HEADINGS = ("Precision, %", "Recall, %", "F1, %")
_MEAN_AND_SD = f"Macro scores on the test patients, as mean ± SD over the {SPLITS} splits."


def _cells(scores: Floats) -> list[str]:
    return [f"{one.mean():.2f} ± {one.std(ddof=1):.2f}" for one in 100 * scores.T]


def _best_table(tasks: list[Task]) -> Table:
    return Table(
        key="best-classifiers",
        title="The best classifier for each task, as in the paper's Table 2",
        caption=f"{_MEAN_AND_SD} Optimistic: the best was picked on the patients that score it.",
        columns=("Task", "Classifier", *_HEADINGS),
        rows=tuple((task.name, classifier_title(task.best), *_cells(task.scores[task.best])) for task in tasks),
    )


def _task_table(task: Task) -> Table:
    return Table(
        key=f"classifiers-{task.name}",
        title=f"Every classifier on {task.name}",
        caption=_MEAN_AND_SD,
        columns=("Classifier", *_HEADINGS),
        rows=tuple((classifier_title(name), *_cells(scores)) for name, scores in task.scores.items()),
    )


def _mistakes(predictions: Predictions) -> list[tuple[str, str, str]]:
    """The id, class and call of each misclassified patient."""
    labels, rows = predictions.classes, zip(predictions.patients, predictions.y, predictions.calls[0], strict=True)
    return [(str(patient), labels[true], labels[call]) for patient, true, call in rows if call != true]


def _best_mistakes(task: Task) -> Table:
    splits = task.predictions(task.best)
    wrong = [_mistakes(predictions) for predictions in splits]
    return Table(
        key="misclassified",
        names_patients=True,
        title=f"Patients whom {CLASSIFIERS[task.best]} misclassified in {task.name}",
        caption=(
            f"Of {len(splits[0])} test patients, the splits had {listed(str(len(one)) for one in wrong)} wrong. "
            "For a patient who recurs, check the outlines and the label."
        ),
        columns=("Split", "Patient", "Class", "Called"),
        rows=tuple((number, *mistake) for number, mistakes in enumerate(wrong, start=1) for mistake in mistakes),
    )


def _records(tasks: list[Task]) -> tuple[Table, Table, Table]:
    """The long tables, from which every score can be worked out again."""
    labels = tasks[-1].classes
    fits = {
        (task.name, classifier_title(name), number): predictions
        for task in tasks
        for name in task.fits
        for number, predictions in enumerate(task.predictions(name), start=1)
    }
    matrix_rows: list[tuple[Cell, ...]] = []
    for fit, predictions in fits.items():
        for label, counts in zip(predictions.classes, predictions.confusion_matrix().tolist(), strict=True):
            called = dict(zip(predictions.classes, counts, strict=True))
            matrix_rows.append((*fit, label, *(int(called.get(call, 0)) for call in labels)))
    matrices = Table(
        key="all-confusion-matrices",
        appendix=True,
        title="Confusion matrices of every task, classifier and split",
        columns=("Task", "Classifier", "Split", "Class", *(f"Called {label}" for label in labels)),
        rows=tuple(matrix_rows),
    )
    mistakes = Table(
        key="all-misclassified",
        names_patients=True,
        title="Misclassified patients of every task, classifier and split",
        columns=("Task", "Classifier", "Split", "Patient", "Class", "Called"),
        rows=tuple((*fit, *mistake) for fit, predictions in fits.items() for mistake in _mistakes(predictions)),
    )
    tested = {task.name: [set(one.patients) for one in task.predictions(task.best)] for task in tasks}
    splits = Table(
        key="splits",
        names_patients=True,
        title="Who was trained on and who was tested",
        columns=("Task", "Patient", *(f"Split {number + 1}" for number in range(SPLITS))),
        rows=tuple(
            (task.name, str(patient), *("test" if patient in test else "train" for test in tested[task.name]))
            for task in tasks
            for patient in task.patients
        ),
    )
    return matrices, mistakes, splits


def score_charts(tasks: list[Task]) -> tuple[Chart, ...]:
    """The tables of scores, the best classifier's confusion matrix, and the records behind them."""
    whole = tasks[-1]
    confusions = confusion_chart(
        np.sum([predictions.confusion_matrix() for predictions in whole.predictions(whole.best)], axis=0),
        whole.classes,
        key="task-confusion",
        title=f"{classifier_title(whole.best)} on {whole.name}",
    )
    caption = f"Summed over the {SPLITS} splits, so a patient counts each time that they were tested."
    tables = (_best_table(tasks), *map(_task_table, tasks))
    return (*tables, replace(confusions, caption=caption), _best_mistakes(whole), *_records(tasks))


def score_metrics(tasks: list[Task]) -> dict[str, Any]:
    """Each task's scores as metrics.json holds them."""

    def summary(scores: Floats) -> dict[str, Any]:
        return {
            key: {"mean": one.mean(), "sd": one.std(ddof=1), "splits": one.tolist()}
            for key, one in zip(MacroScores._fields, scores.T, strict=True)
        }

    return {
        task.name: {"best": task.best, "classifiers": {name: summary(one) for name, one in task.scores.items()}}
        for task in tasks
    }
