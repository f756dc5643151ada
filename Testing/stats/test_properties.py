"""The statistics against scikit-learn, SciPy and their own definitions, on generated data."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.integrate import trapezoid
from sklearn import metrics

from brainrad.stats import calibration, roc
from brainrad.stats.agreement import icc
from brainrad.stats.classification import confusion_matrix, macro_scores
from brainrad.stats.compare import compare_counts
from brainrad.stats.density import density_grid, kde, overlap
from brainrad.stats.predictions import Predictions

generators = st.integers(0, 10_000).map(np.random.default_rng)


@given(generators)
def test_the_mean_curve_has_the_mean_area_of_the_folds(rng):
    y, folds = np.arange(42) % 2, np.array([rng.permutation(21).repeat(2) % 5 for _ in range(3)])
    scores = (rng.normal(size=folds.shape) + y).round(rng.integers(2))
    areas = [roc.auc(y[fold == k], s[fold == k]) for s, fold in zip(scores, folds, strict=True) for k in range(5)]
    predictions = Predictions.from_scores(y, scores, folds=folds)
    x, height = predictions.roc_curve()
    assert predictions.auc().value == pytest.approx(np.mean(areas))
    assert trapezoid(height, x) == pytest.approx(np.mean(areas), abs=1e-6)
    assert (x[0], height[0], x[-1], height[-1]) == (0, 0, 1, 1)


@given(generators)
def test_auc_equals_scikit_learn_and_reverses_with_the_score(rng):
    y, score = np.arange(30) % 3 == 0, rng.integers(0, 6, 30)
    assert roc.auc(y, score) == pytest.approx(metrics.roc_auc_score(y, score))
    assert roc.auc(y, -score) == pytest.approx(1 - roc.auc(y, score))


@given(generators)
def test_each_threshold_of_the_curve_gives_its_rates_even_between_neighboring_floats(rng):
    y, score = np.arange(12) % 2, 1 + rng.integers(0, 5, 12) * np.finfo(float).eps
    curve = roc.roc_curve(y, score)
    assert len(set(zip(curve.sensitivity, curve.specificity, strict=True))) == len(set(score)) + 1
    rates = [Predictions.from_scores(y, score, threshold=cut).rates() for cut in curve.thresholds]
    assert [one["sensitivity"].value for one in rates] == pytest.approx(curve.sensitivity)


def test_the_variance_of_more_classes_is_near_the_bootstraps():
    rng, y = np.random.default_rng(0), np.arange(90) % 3
    p = (rng.random((90, 3)) + 0.3 * np.eye(3)[y]).round(1)
    areas = [roc.multiclass_auc(y, p[y + 3 * rng.integers(30, size=90)]) for _ in range(400)]
    assert roc.delong_variance(y, roc.placements(y, p), np.arange(len(y))) == pytest.approx(np.var(areas), rel=0.2)


@given(generators)
def test_a_subset_keeps_its_folds_and_skips_those_of_one_class(rng):
    y, folds = np.arange(20) % 2, np.arange(20)[None] // 4
    scores = rng.random(20)
    rows = (folds[0] < 2) | (y == 1)
    part = Predictions.from_scores(y, scores, folds=folds).subset(rows)
    assert part.patients.tolist() == np.flatnonzero(rows).tolist()
    assert part.fold_aucs() == pytest.approx([metrics.roc_auc_score(y[k : k + 4], scores[k : k + 4]) for k in (0, 4)])


def test_a_score_that_knows_only_the_group_is_at_chance_within_groups():
    group, y = np.arange(40) // 20, np.array([0] * 16 + [1] * 4 + [0] * 4 + [1] * 16)
    predictions = Predictions.from_scores(y, group)
    assert (predictions.auc().value, predictions.auc_within(group).value) == pytest.approx((0.8, 0.5))
    assert predictions.auc_within(y) is None


@given(generators)
def test_macro_scores_equal_scikit_learn_where_classes_are_absent(rng):
    y, called = rng.integers(0, 4, (2, 6))
    macro = macro_scores(confusion_matrix(y, called, 5))
    expected = metrics.precision_recall_fscore_support(y, called, average="macro", zero_division=0)[:3]
    assert (macro.precision, macro.recall, macro.f1) == pytest.approx(expected)


@given(generators)
def test_fisher_equals_scipy_on_two_by_two_tables(rng):
    table = rng.integers(1, 5, (2, 2))
    assert compare_counts(table).p == pytest.approx(stats.fisher_exact(table).pvalue)


@given(generators)
def test_icc_ignores_units_and_leaves_a_patient_out_of_one_feature_only(rng):
    readings = rng.normal(size=(10, 1, 2)) + rng.normal(size=(10, 2, 2))
    holed = readings * 1e-3 + 1e4
    holed[0, 1, 0] = np.nan
    assert icc(holed) == pytest.approx([icc(readings[1:])[0], icc(readings)[1]], abs=1e-6)


@given(generators)
def test_density_equals_scipy(rng):
    values = rng.lognormal(size=15).round(1)
    grid = density_grid([values], 20)
    assert kde([*values, np.nan], grid) == pytest.approx(stats.gaussian_kde(values)(grid))


@pytest.mark.parametrize(("shift", "spread"), [(0, 1), (1, 2), (0.3, 0.005), (30, 1)])
def test_overlap_is_the_area_under_both_densities(shift, spread):
    a = np.random.default_rng(0).normal(size=20)
    b, grid = shift + spread * a, np.linspace(-10, 40, 200_000)
    area = trapezoid(np.minimum(stats.gaussian_kde(a)(grid), stats.gaussian_kde(b)(grid)), grid)
    assert overlap(a, b) == pytest.approx(area, abs=1e-4)


def test_net_benefit_counts_a_false_alarm_at_the_thresholds_odds():
    benefit = calibration.net_benefit([1, 1, 0, 0, 0], [0.9, 0.2, 0.5, 0.2, 0.1], [0.2, 0.5, 0.95])
    assert benefit == pytest.approx([(2 - 2 / 4) / 5, (1 - 1) / 5, 0])


def test_hosmer_lemeshow_keeps_its_level_on_held_out_patients_only_with_all_degrees_of_freedom():
    rng = np.random.default_rng(0)
    tests = [calibration.hosmer_lemeshow(rng.random(200) < risk, risk) for risk in rng.uniform(0.1, 0.9, (1000, 200))]
    assert 0.03 < np.mean([test.p_held_out < 0.05 for test in tests]) < 0.07
    assert np.mean([test.p < 0.05 for test in tests]) > 0.08
