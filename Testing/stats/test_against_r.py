"""The statistics equal R's on data with ties. r_values.R made the values."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from brainrad.papers.posterior_fossa.features import correlation_charts
from brainrad.stats import compare, roc
from brainrad.stats.agreement import icc
from brainrad.stats.calibration import hosmer_lemeshow
from brainrad.stats.intervals import wilson
from brainrad.stats.logistic import fit_logistic
from brainrad.stats.predictions import Predictions

R = json.loads(Path(__file__).with_name("r_values.json").read_text())
binary = pytest.mark.parametrize("r", R["binary"], ids=lambda r: f"{len(r['y'])} patients")


def close(expected):
    return pytest.approx(expected, abs=1e-6, rel=0)


@binary
def test_curve_area_and_paired_test_equal_proc(r):
    curve = roc.roc_curve(r["y"], r["a"])
    assert len(set(r["a"])) < len(r["a"])
    assert curve.sensitivity == close(r["sensitivities"])
    assert curve.specificity == close(r["specificities"])
    assert roc.auc(r["y"], r["a"]) == close(r["auc"])
    a, b = (Predictions.from_scores(r["y"], r[name]) for name in "ab")
    assert a.auc().value == close(r["auc"])
    assert a.compare(b).delong_p == close(r["delong_p"])


@binary
def test_youdens_threshold_and_its_rates_are_among_procs_best(r):
    threshold = roc.youden_threshold(r["y"], r["a"])
    rates = Predictions.from_scores(r["y"], r["a"], threshold=threshold).rates()
    found = {name: rate.value for name, rate in rates.items()}
    assert {"threshold": threshold, **found} in [close(best) for best in r["youden"]]


@binary
def test_calibration_equals_rms(r):
    predictions = Predictions.from_scores(r["y"], r["a"])
    line, test = predictions.metrics(), asdict(hosmer_lemeshow(r["y"], r["a"]))
    assert predictions.brier().value == close(r["brier"])
    assert [line["calibration_intercept"], line["calibration_slope"]] == close([r["intercept"], r["slope"]])
    assert {name: test[name] for name in r["hosmer_lemeshow"]} == close(r["hosmer_lemeshow"])
    assert (predictions.hosmer_lemeshow() is None) == (len(predictions) < 50)


@binary
def test_logistic_fit_equals_lrm(r):
    fit = fit_logistic(np.column_stack([r["a"], r["age"]]), r["y"])
    assert fit.coefficients == close(r["coefficients"])
    assert fit.errors == close(r["errors"])


def test_multiclass_auc_equals_proc():
    votes = np.array(R["multiclass"]["votes"])
    predictions = Predictions(y=R["multiclass"]["y"], probabilities=votes / votes.sum(1, keepdims=True))
    assert predictions.auc().value == close(R["multiclass"]["auc"])


def test_icc_equals_psych():
    assert icc(np.moveaxis(R["icc"]["readings"], 0, -1)) == close(R["icc"]["values"])


def test_t_test_and_anova_equal_base_r():
    groups = R["means"]["groups"]
    assert compare.compare_means(groups[:2]) == compare.GroupTest("Welch t", close(R["means"]["welch"]))
    assert compare.compare_means(groups) == compare.GroupTest("ANOVA", close(R["means"]["anova"]))


@pytest.mark.parametrize("r", R["counts"], ids=lambda r: str(r["table"]))
def test_chi_squared_and_fisher_equal_base_r(r):
    assert compare.compare_counts(r["table"]) == compare.GroupTest(r["test"], close(r["p"]))


def test_a_simulated_fisher_test_says_so_and_is_near_the_exact_one(monkeypatch):
    monkeypatch.setattr(compare, "_MAX_FILLINGS", 10)
    r = R["counts"][4]
    assert compare.compare_counts(r["table"]) == compare.GroupTest("Fisher, simulated", pytest.approx(r["p"], abs=2e-3))


def test_pearson_with_missing_values_equals_psych():
    _, table = correlation_charts(pd.DataFrame(R["pearson"]["x"], dtype=float))
    assert len(table.rows) > 1
    for a, b, _, r, p in table.rows:
        assert [r, p] == close([R["pearson"]["r"][a][b], R["pearson"]["p"][a][b]])


def test_wilsons_interval_equals_base_r():
    assert list(wilson(4 / 11, 11)) == close(R["wilson"])


def test_corrected_t_test_equals_the_rescaled_t_test_of_base_r():
    five_folds = Predictions.from_scores([0] * 5, [0] * 5, folds=np.arange(5)[None])
    assert five_folds.fold_test(np.array(R["corrected_t"]["differences"])) == close(R["corrected_t"]["p"])
