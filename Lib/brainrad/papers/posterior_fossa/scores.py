"""The tasks' results: the paper's Table 2, its tables of every classifier, and who was misclassified."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from brainrad.charts.chart import Cell, Chart, Table
from brainrad.charts.performance import confusion_chart
from brainrad.core.arrays import Floats
from brainrad.papers.posterior_fossa.tasks import SCORES, SPLITS, Outcome, Task
from brainrad.report.describe.search import classifier_title
from brainrad.studies.search import CLASSIFIERS
from brainrad.training.dataset import Dataset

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


def _every_fit(tasks: list[Task]) -> Iterator[tuple[Task, str, int, Outcome]]:
    for task in tasks:
        for name, outcomes in task.outcomes.items():
            yield from ((task, name, split, outcome) for split, outcome in enumerate(outcomes))


def _mistakes(data: Dataset, task: Task, name: str, split: int) -> list[tuple[str, str, str]]:
    """Patient, class and call, in the table's order."""
    labels, calls = list(data.classes), sorted(zip(task.tests[split], task.outcomes[name][split].called, strict=True))
    return [(str(data.patients[row]), labels[data.y[row]], labels[call]) for row, call in calls if call != data.y[row]]


def _best_mistakes(data: Dataset, task: Task) -> Table:
    rows: list[tuple[Cell, ...]] = []
    for split, test in enumerate(task.tests):
        wrong = _mistakes(data, task, task.best, split)
        named = ", ".join(f"{patient} ({label} as {call})" for patient, label, call in wrong)
        rows.append((split + 1, f"{len(wrong)} of {len(test)}", named))
    return Table(
        key="misclassified",
        title=f"Patients whom {CLASSIFIERS[task.best]} misclassified in {task.name}",
        caption="For a patient who recurs, check the outlines and the label.",
        columns=("Split", "Wrong", "Patients"),
        rows=tuple(rows),
    )


def _records(data: Dataset, tasks: list[Task]) -> tuple[Table, Table, Table]:
    """The long tables, from which every score can be worked out again."""
    labels, fits = list(data.classes), list(_every_fit(tasks))
    matrices = Table(
        key="all-confusion-matrices",
        appendix=True,
        title="Confusion matrices of every task, classifier and split",
        columns=("Task", "Classifier", "Split", "Class", *(f"Called {label}" for label in labels)),
        rows=tuple(
            (task.name, classifier_title(name), split + 1, labels[number], *outcome.matrix[number].tolist())
            for task, name, split, outcome in fits
            for number in task.classes
        ),
    )
    mistakes = Table(
        key="all-misclassified",
        appendix=True,
        title="Misclassified patients of every task, classifier and split",
        columns=("Task", "Classifier", "Split", "Patient", "Class", "Called"),
        rows=tuple(
            (task.name, classifier_title(name), split + 1, *mistake)
            for task, name, split, _ in fits
            for mistake in _mistakes(data, task, name, split)
        ),
    )
    splits = Table(
        key="splits",
        appendix=True,
        title="Who was trained on and who was tested",
        columns=("Task", "Patient", *(f"Split {number + 1}" for number in range(SPLITS))),
        rows=tuple(
            (task.name, str(data.patients[row]), *("test" if row in test else "train" for test in task.tests))
            for task in tasks
            for row in np.flatnonzero(np.isin(data.y, task.classes))
        ),
    )
    return matrices, mistakes, splits


def score_charts(data: Dataset, tasks: list[Task]) -> tuple[Chart, ...]:
    whole = tasks[-1]
    confusions = confusion_chart(
        np.sum([outcome.matrix for outcome in whole.outcomes[whole.best]], axis=0),
        list(data.classes),
        key="task-confusion",
        title=f"{classifier_title(whole.best)} on {whole.name}",
    )
    caption = f"Summed over the {SPLITS} splits, so a patient counts each time that they were tested."
    return (
        _best_table(tasks),
        *map(_task_table, tasks),
        replace(confusions, caption=caption),
        _best_mistakes(data, whole),
        *_records(data, tasks),
    )


def score_metrics(tasks: list[Task]) -> dict[str, Any]:
    def summary(scores: Floats) -> dict[str, Any]:
        return {
            key: {"mean": one.mean(), "sd": one.std(ddof=1), "splits": one.tolist()}
            for key, one in zip(SCORES, scores.T, strict=True)
        }

    return {
        task.name: {"best": task.best, "classifiers": {name: summary(one) for name, one in task.scores.items()}}
        for task in tasks
    }
