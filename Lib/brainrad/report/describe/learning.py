"""The learning curve, and what it says of recruiting more patients."""

import numpy as np

from brainrad.charts.chart import Plot, Series
from brainrad.charts.colors import PALETTE
from brainrad.report.findings import Findings
from brainrad.report.result import Section
from brainrad.stats.intervals import auc_metrics
from brainrad.training.run import TrainingRun


def describe_learning(run: TrainingRun) -> Findings:
    points = run.learning
    metrics = {"learning_curve": [{"patients": one.patients, **auc_metrics(one.auc)} for one in points]}
    if len(points) < 2:
        return Findings(metrics=metrics)
    first, last = points[0], points[-1]
    x = np.array([one.patients for one in points])
    value, low, high = np.array([(one.auc.value, *one.auc.interval) for one in points]).T
    chart = Plot(
        key="learning-curve",
        title="Learning curve",
        caption=(
            "The pipeline that each outer fold chose was refitted on a part of that fold's training patients, and"
            " scored on the same test patients. The band is the 95% interval. A curve that still rises speaks for"
            " more patients."
        ),
        x_title="Training patients",
        y_title="Cross-validated AUC",
        series=(
            Series(name="AUC", x=x, y=value, y_interval=(low, high), color=PALETTE[0]),
            Series(name="", x=x, y=value, style="points", color=PALETTE[0]),
            Series(name="Chance", x=x[[0, -1]], y=np.full(2, 0.5), style="dashed"),
        ),
        y_range=(min(0.4, float(low.min())), 1.0),
    )
    words = (
        f"The AUC was {first.auc.value:.2f} with {first.patients:.0f} training patients, and {last.auc.value:.2f} with"
        f" {last.patients:.0f}."
    )
    return Findings(sections=(Section(title="Learning curve", paragraphs=(words,), charts=(chart,)),), metrics=metrics)
