"""A hard case of every kind of chart."""

import numpy as np
from scipy.special import expit

from brainrad.charts import performance
from brainrad.charts.baseline import baseline_table
from brainrad.charts.chart import Bars, Flow, Heatmap, Nomogram, Panels, Plot, Ruler, Series, Slices
from brainrad.charts.colors import PALETTE, class_colors
from brainrad.core.measurement import Outline
from brainrad.stats.density import density_grid, kde
from brainrad.stats.predictions import Predictions

LONG = "T1CE_ShortRunHighGreyLevelEmphasis_AllDirection_offset7_SD"
CLASSES = ("MB", "EP", "PA", "BG")


def predictions(seed=0, patients=90, strength=1.5):
    rng = np.random.default_rng(seed)
    y = np.arange(patients) % 3 == 0
    risk = expit(strength * rng.normal(strength * (y - 0.5)) - 0.7)
    return Predictions.from_scores(y, risk)


def scatter_matrix(size=6):
    rng = np.random.default_rng(0)
    names = [f"{sequence}_Ratio" for sequence in ("T1", "T2", "FLAIR", "T1CE", "DWI", "ADC")[:size]]
    groups = {name: rng.lognormal(rng.normal(0, 0.3, size), 0.2, (28, size)) for name in CLASSES}
    colors = class_colors(CLASSES)

    def cell(row, column):
        grid = density_grid([values[:, column] for values in groups.values()])
        series = [
            Series(name=name, x=grid, y=kde(values[:, row], grid), color=colors[name])
            if row == column
            else Series(name=name, x=values[:, column], y=values[:, row], color=colors[name], style="points")
            for name, values in groups.items()
        ]
        y_title = "Density" if row == column else names[row]
        return Plot(key="", title="", x_title=names[column], y_title=y_title, series=tuple(series))

    plots = tuple(cell(row, column) for row in range(size) for column in range(size))
    return Panels(key="pairs", title="Pairs of features", plots=plots, columns=size, scatter_matrix=True)


def ruler(name, values, positions, mark=None, mark_label=""):
    labels = tuple(value if isinstance(value, str) else f"{value:g}" for value in values)
    return Ruler(name=name, positions=tuple(map(float, positions)), labels=labels, mark=mark, mark_label=mark_label)


def nomogram():
    risks = np.array([0.001, 0.01, 0.05, *np.arange(1, 10) / 10, 0.95, 0.99, 0.999])
    subtypes = ("Classic", "Desmoplastic-nodular", "Large cell/anaplastic", "Unknown")
    rulers = (
        ruler("Points", range(0, 101, 10), np.linspace(0, 1, 11)),
        ruler("Age (years)", range(18, -1, -1), np.linspace(0, 0.2, 19), 0.15, "4.5: 15 points"),
        ruler("Subtype", subtypes, (0, 0.02, 0.05, 0.3), 0.02, "Desmoplastic-nodular: 2 points"),
        ruler(LONG, range(-6, 5), np.linspace(0, 1, 11), 0.62, "0.2: 62 points"),
        ruler("Total points", range(0, 151, 10), np.linspace(0, 1, 16), 79 / 150, "79"),
        ruler("Risk", risks, 0.5 + np.log(risks / (1 - risks)) / 22, 79 / 150, "64%"),
    )
    return Nomogram(key="nomogram", title="Nomogram", rulers=rulers)


def contact_sheet(patients=100):
    rng = np.random.default_rng(0)
    rows, columns = np.mgrid[:120, :100]
    head = np.hypot((rows - 60) / 55, (columns - 50) / 45) < 1
    outlines = []
    for _ in range(patients):
        mask = np.hypot(rows - rng.uniform(25, 45), columns - rng.uniform(28, 45)) < rng.uniform(5, 14)
        gray = (head * rng.normal(100, 8, head.shape) + 90 * mask).astype(np.uint8)
        outlines.append(Outline(sequence="T1CE", region="tumor", gray=gray, mask=mask, center=(0.0, 0.0, 0.0)))
    labels = tuple(f"BraTS-MET-{index:05}-000 T1CE" for index in range(patients))
    return Slices(key="outlines", title="Outlines", outlines=tuple(outlines), labels=labels, columns=8)


def intervals():
    x, blue, orange = np.geomspace(0.001, 1, 7), *PALETTE[:2]
    y = expit(np.log10(x) + 1.5)
    labels = ("first", "", "a close pair", "its neighbor", "", "", "at the edge")
    points = {"x": x * [1, 1, 3, 1, 1, 1, 1], "y": y[[0, 1, 3, 3, 4, 5, 6]] / 2, "color": orange, "style": "points"}
    series = (
        Series(name="Curve", x=x, y=y, y_interval=(y - 0.1, y + 0.1), color=blue),
        Series(name="Points", **points, y_interval=(points["y"] - 0.05, points["y"] + 0.05), labels=labels),
        Series(name="", x=x[4:5], y=y[:1], x_interval=(x[3:4], x[5:6]), style="points"),
        Series(name="Patients", x=np.geomspace(0.002, 0.9, 30), y=np.arange(30.0) % 2, style="rug"),
    )
    return Plot(key="intervals", title="Intervals", x_title="Penalty", y_title="Share", series=series, x_log=True)


def gallery(patients=100):
    rng = np.random.default_rng(0)
    models = {
        "Clinical": predictions(1, strength=0.6),
        "Radiomic": predictions(2),
        "Combined": predictions(3, strength=2),
    }
    classifiers = ("SVM", "Naive Bayes", "MLP", "Decision tree", "AdaBoost", "kNN", "Logistic regression", "Forest")
    features = (LONG, "FLAIR_original_gldm_LargeDependenceHighGrayLevelEmphasis", "age", "$x_$ <b>", "Kurtosis")
    ranked = np.sort(rng.normal(size=124))
    outcome = rng.random(124) < expit(2 * ranked)
    matrix = scatter_matrix()
    age = np.where(rng.random(124) < 0.05, np.nan, rng.uniform(1, 14, 124))
    return [
        performance.roc_chart(models),
        performance.calibration_chart(models),
        performance.decision_chart(models),
        performance.confusion_chart(np.array([[20, 3, 0, 1], [4, 4, 2, 1], [0, 1, 22, 2], [1, 0, 3, 30]]), CLASSES),
        Bars(
            key="weights",
            title="Coefficients",
            value_title="Log odds per SD",
            names=features,
            values=rng.normal(size=5),
            errors=rng.random(5) / 3,
        ),
        Plot(
            key="waterfall",
            title="Rad-score of each patient",
            x_title="Patient, by rank",
            y_title="Rad-score",
            series=tuple(
                Series(name=name, x=np.flatnonzero(has) + 1.0, y=ranked[has], style="bars", color=color)
                for name, has, color in (("No", ~outcome, PALETTE[0]), ("Yes", outcome, PALETTE[1]))
            ),
        ),
        Heatmap(
            key="banks",
            title="AUC by filter bank and classifier",
            row_title="Filter bank",
            column_title="Classifier",
            value_title="AUC",
            rows=("none", *(f"db{order}" for order in range(1, 32))),
            columns=classifiers,
            values=np.where(rng.random((32, 8)) < 0.1, np.nan, rng.uniform(0.55, 0.9, (32, 8))),
        ),
        Heatmap(
            key="correlations",
            title="Correlations",
            row_title="",
            column_title="",
            value_title="Pearson's r",
            rows=features,
            columns=features,
            values=np.corrcoef(rng.normal(size=(5, 6))),
            diverging=True,
        ),
        matrix,
        Panels(key="densities", title="Densities", plots=matrix.plots[::7], columns=3),
        nomogram(),
        contact_sheet(patients),
        intervals(),
        Flow(key="flow", title="Flow", steps=("124 patients", "Training: 100 patients"), asides=("Held out: 24", "")),
        baseline_table(
            {"Age": age, "Sex": rng.choice(["F", "M"], 124), "Subtype": rng.choice(["Classic", "Large cell"], 124)},
            np.where(outcome, "Dissemination", "None"),
            classes={"None": "None", "Dissemination": "Dissemination"},
            cohorts=rng.choice(["train", "internal", "external"], 124),
        ),
    ]
