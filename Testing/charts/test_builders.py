from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import trapezoid
from scipy.special import ndtr, ndtri

from brainrad.charts import performance
from brainrad.charts.baseline import baseline_table
from brainrad.charts.cells import number, shown_rows
from brainrad.charts.chart import Heading, Table
from brainrad.stats.predictions import Predictions
from Testing.charts.gallery import predictions

FOLDS = np.arange(90) // 18


@pytest.mark.parametrize("folds", [None, FOLDS[None]], ids=["held out", "cross-validated"])
def test_the_area_under_the_drawn_curve_is_the_auc_in_its_legend(folds):
    one = replace(predictions(), folds=folds)
    curve, auc = performance.roc_chart({"Model": one}).series[0], one.auc()
    assert trapezoid(curve.y, curve.x) == pytest.approx(auc.value)
    assert curve.name == f"Model: AUC {auc.value:.2f} ({auc.low:.2f}–{auc.high:.2f})"


def test_the_calibration_caption_gives_the_slope_of_the_table():
    first, second = predictions(0), predictions(1, strength=0.6)
    both = Predictions.from_scores(first.y, [first.pooled[1], second.pooled[1]], folds=np.array([FOLDS, FOLDS]))
    caption = performance.calibration_chart({"Model": both}).caption
    assert f"slope {both.metrics()['calibration_slope']:.2f}" in caption
    assert "all 2 repeats" in caption


def test_a_cohort_of_one_class_has_no_curve_and_says_so():
    one = replace(predictions(), y=np.zeros(90))
    assert "External has patients of one class" in performance.roc_chart({"External": one}).caption


def test_cohorts_of_different_prevalence_each_have_a_line_for_treating_all():
    chart = performance.decision_chart({"A": predictions(), "B": replace(predictions(), y=np.arange(90) % 2)})
    at_half = {series.name: np.interp(0.5, series.x, series.y) for series in chart.series}
    assert (at_half["Treat all, A"], at_half["Treat all, B"]) == pytest.approx((-1 / 3, 0))


def test_the_baseline_table_gives_the_p_values_that_zheng_et_al_print_for_sex():
    counts = {"train": (26, 15, 12, 7), "external": (13, 9, 14, 4)}
    kinds = [("Male", "no"), ("Male", "yes"), ("Female", "no"), ("Female", "yes")]
    rows = [
        (cohort, *kind) for cohort in counts for kind, n in zip(kinds, counts[cohort], strict=True) for _ in range(n)
    ]
    cohorts, sex, labels = zip(*rows, strict=True)
    table = baseline_table({"Sex": sex}, labels, cohorts=cohorts)
    assert table.columns[1:4] == ("Train: no", "Train: yes", "Train: p")
    assert shown_rows(table)[1][:7] == ["Sex", "", "", "1.000", "", "", "0.360"]
    assert shown_rows(table)[3][1:6] == ["26 (68%)", "15 (68%)", "", "13 (48%)", "9 (69%)"]


def test_the_baseline_table_counts_missing_values_apart():
    variables = {"age": [2, 4, np.nan, 6, 8, 10], "sex": ["F", np.nan, "M", "F", "F", "F"]}
    rows = [[cell.strip() for cell in row[:3]] for row in shown_rows(baseline_table(variables, list("aaabbb")))]
    assert rows[1:3] == [["Age", "3.0 ± 1.4", "8.0 ± 2.0"], ["missing", "1 (33%)", "0 (0%)"]]
    assert rows[4:] == [["F", "1 (50%)", "3 (100%)"], ["M", "1 (50%)", "0 (0%)"], ["missing", "1 (33%)", "0 (0%)"]]


def test_the_baseline_table_counts_a_column_of_two_codes():
    rows = shown_rows(baseline_table({"necrosis": np.array([0.0, 1, 1, 1])}, list("aabb")))
    assert [[cell.strip() for cell in row[:3]] for row in rows[2:]] == [
        ["0", "1 (50%)", "0 (0%)"],
        ["1", "1 (50%)", "2 (100%)"],
    ]


def test_skewed_values_get_quartiles_and_a_rank_test_as_in_r():
    a, b = [1, 2, 2.5, 3, 4, 40], [3.5, 5, 6, 8, 9, 90]
    table = baseline_table({"volume": a + b}, list("aaaaaabbbbbb"), classes={"a": "alive", "b": "dead"})
    assert table.columns == ("Characteristic", "alive", "dead", "p", "SMD", "Test")
    name, first, second, p, smd, test = table.rows[1]
    assert (name, first, second, test) == ("Volume", "2.75 (2.12–3.75)", "7 (5.25–8.75)", "Mann-Whitney")
    assert (p, smd) == (
        pytest.approx(0.0649350649),
        "0.43",
    )  # wilcox.test(a, b), and the means' distance over the mean SD


def test_a_confusion_matrix_counts_whole_patients_and_keeps_each_class_size():
    chart = performance.confusion_chart(
        np.array([[29.33, 20.67, 0], [0.5, 0.5, 3], [1 / 3, 1 / 3, 1 / 3]]), list("abc")
    )
    assert chart.values[0].tolist() == [29, 21, 0]
    assert chart.values.sum(axis=1).tolist() == [50, 4, 1]


def test_the_roc_band_holds_the_true_curve_about_95_times_in_100():
    rng, y, held = np.random.default_rng(0), np.repeat([0, 1], 40), []
    for _ in range(200):
        curve = performance.roc_chart({"": Predictions.from_scores(y, rng.normal(1.2 * y))}).series[0]
        low, high = (np.interp(0.31, curve.x, limit) for limit in curve.y_interval)
        held.append(low <= ndtr(1.2 + ndtri(0.31)) <= high)
    assert 0.92 <= np.mean(held) <= 0.995


def test_numbers_are_rounded_for_display_and_small_ones_never_read_as_zero():
    values = (7, np.int64(7), 0.81234, 123.456, -0.0, 2e-5, None, np.nan)
    assert list(map(number, values)) == ["7", "7", "0.812", "123.5", "0.000", "2.00e-05", "–", "–"]
    table = Table(key="", title="", columns=(Heading("p", "p-value"), "step"), rows=((2e-5, 2e-5),))
    assert shown_rows(table) == [["<0.001", "2.00e-05"]]
