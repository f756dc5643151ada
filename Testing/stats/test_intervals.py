"""Intervals and sample sizes equal R's, cover as they should, and count patients. r_intervals.R made the values."""

import json
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest

from brainrad.stats import roc
from brainrad.stats.intervals import score_interval
from brainrad.stats.predictions import Predictions
from brainrad.stats.sample_size import cox_snell_r2, riley_sample_size
from Testing.stats.simulated import held_out_coverage
from Testing.stats.test_against_r import R, close

EXPECTED = json.loads(Path(__file__).with_name("r_intervals.json").read_text())
cohorts = pytest.mark.parametrize(("data", "r"), list(zip(R["binary"], EXPECTED["binary"], strict=True)))


@cohorts
def test_the_interval_of_an_auc_is_newcombes_widened_by_delongs_variance(data, r):
    predictions, sizes = Predictions.from_scores(data["y"], data["a"]), np.bincount(data["y"]).tolist()
    area, parts = predictions.auc().value, roc.placements(predictions.y, predictions.probabilities[0])
    newcombe = score_interval(area, lambda true: roc.newcombe_variance(true, sizes))
    assert [area, *newcombe] == pytest.approx(r["newcombe"], abs=1e-4)  # the tolerance of R's root finder
    assert roc.delong_variance(predictions.y, parts, predictions.groups) == close(r["delong_variance"])
    widening = max(r["delong_variance"] / roc.newcombe_variance(area, sizes), 1)
    for limit in predictions.auc().interval:
        assert abs(limit - area) == close(1.959964 * np.sqrt(widening * roc.newcombe_variance(limit, sizes)))


@cohorts
def test_the_other_intervals_equal_proc_and_glm(data, r):
    a, b = (Predictions.from_scores(data["y"], data[name]) for name in "ab")
    metrics = a.metrics()
    assert list(a.compare(b).interval) == close(r["difference"])
    assert metrics["calibration_slope_ci"] == close(r["slope"])
    assert metrics["calibration_in_the_large_ci"] == close(r["in_the_large"])
    assert metrics["brier_ci"] == close(r["brier"])


def test_sample_sizes_equal_pmsampsize():
    for r in EXPECTED["sizes"]:
        assert list(astuple(riley_sample_size(r["parameters"], r["prevalence"], r["r2"]))) == r["patients"]
    for r in EXPECTED["from_auc"]:  # It simulates a million patients, and we integrate.
        assert cox_snell_r2(r["auc"], r["prevalence"]) == pytest.approx(r["r2"], abs=2e-3)


@pytest.mark.parametrize("folds", [None, np.arange(91)[None] % 5])
def test_the_interval_does_not_jump_at_a_perfect_auc(folds):
    y, scores = np.arange(91) >= 45, np.arange(91.0)
    perfect = Predictions.from_scores(y, scores, folds=folds).auc()
    scores[[40, 45]] = 44.6, 44.4
    nearly = Predictions.from_scores(y, scores, folds=folds).auc()
    assert perfect.value == 1 > nearly.value
    assert 0 < perfect.low - nearly.low < 0.01


def test_a_second_lesion_that_repeats_the_first_narrows_no_interval_and_nor_does_a_repeat():
    data = R["binary"][0]
    once, other = (Predictions.from_scores(data["y"], data[name]) for name in "ab")
    twice = np.tile(np.arange(len(once)), 2)
    repeated = Predictions.from_scores(data["y"], [data["a"]] * 3)
    for same in (once.subset(twice), repeated):
        assert same.patient_count == len(once)
        for name, estimate in once.estimates().items():
            assert astuple(same.estimates()[name]) == pytest.approx(astuple(estimate)), name
    assert once.subset(twice).compare(other.subset(twice)).interval == pytest.approx(once.compare(other).interval)


def test_the_interval_of_a_cross_validated_difference_goes_with_its_test():
    data, folds = R["binary"][0], np.arange(91)[None] % 5
    a, b = (Predictions.from_scores(data["y"], data[name], folds=folds) for name in "ab")
    limit = a.compare(b).interval[0]
    assert a.fold_test(a.fold_aucs() - b.fold_aucs() - limit) == pytest.approx(0.05)


def test_held_out_intervals_cover_at_the_size_of_the_csf_papers_test():
    assert held_out_coverage((15, 9), 0.95, cohorts=300)[0] >= 0.94
