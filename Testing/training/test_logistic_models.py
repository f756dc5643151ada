"""Clinical variables in any study of two classes, the threshold, the written model and the learning curve."""

import numpy as np
import pytest
from scipy.special import expit, softmax

from brainrad.core.errors import BrainradError
from brainrad.report.describe.training_run import describe_training
from brainrad.studies.search import COMBINED_MODEL, LASSO, RIDGE
from brainrad.training.calibration import choose_threshold
from Testing.training.cohorts import changed, labels, search, study, table, with_clinical


def with_age(source, effect, seed=1):
    noise = np.random.default_rng(seed).normal(size=(2, len(source.frame)))
    return with_clinical(source, age=50 + 10 * (noise[0] + effect * labels(source)), weight=70 + 9 * noise[1])


def keys(result):
    return [chart.key for chart in result.charts]


@pytest.fixture(scope="module")
def forced():
    return search(with_age(table(auc=0.95), 0.0), force="Age", sensitivity=0.9)


def test_a_forced_variable_is_in_the_deployed_model_and_the_others_are_screened(forced):
    assert forced.nested.choice.candidate == COMBINED_MODEL
    assert forced.fit.terms == ("rad-score", "age")
    assert [axis.name for axis in forced.model.nomogram] == ["rad-score", "age"]


def test_added_value_is_over_the_unscreened_clinical_model_which_is_also_the_baseline(forced):
    result = describe_training(forced)
    models = result.metrics["models"]["train"]
    assert forced.logistic.models["clinical"].terms == ("age", "weight")
    assert models["clinical"]["auc"] == result.metrics["baselines"]["clinical"]["auc"]
    added = models["comparisons"][0]
    assert (added["a"], added["b"]) == ("combined", "clinical")
    assert 0 < added["interval"][0] < added["difference"] < added["interval"][1]
    assert "did better than the clinical variables alone" in result.answers[1]
    rows = [dict(zip(result.predictions.columns, row, strict=True)) for row in result.predictions.rows]
    for row in rows:
        assert row["p_1"] == pytest.approx(row["risk_combined"]) == pytest.approx(expit(row["log_odds"]))
        assert row["risk_radiomic"] == pytest.approx(expit(row["rad_score"]))


def test_the_combined_model_has_a_nomogram_where_another_is_deployed_unless_it_is_chance():
    result = describe_training(search(with_age(table(auc=0.95), 1.0), study(RIDGE), classifier="ridge"))
    assert "nomogram" in keys(result)
    assert not result.model.nomogram
    noise = describe_training(search(with_age(table(auc=0.5), 0.0), force="age"))
    assert "nomogram" not in keys(noise)
    assert not noise.model.nomogram


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"force": "height"}, "no clinical column height.*age and weight"),
        ({"force": "age", "classifier": "svm"}, "`classifier` cannot be svm"),
        ({"sensitivity": 90}, "`sensitivity` must be above 0 and below 1"),
    ],
)
def test_what_cannot_be_done_is_refused(options, message):
    with pytest.raises(BrainradError, match=message):
        search(with_age(table(), 0.0), **options)


def test_the_threshold_for_a_sensitivity_is_that_of_proc():
    # max(subset(coords(roc(y, p), "all"), sensitivity >= target)$threshold), in pROC 1.18.
    y = np.array([0, 0, 1, 0, 1, 0, 1, 1, 0, 1, 1, 0])
    p = np.array([0.05, 0.1, 0.2, 0.3, 0.35, 0.35, 0.5, 0.6, 0.65, 0.8, 0.9, 0.15])
    found = [choose_threshold(np.column_stack([1 - p, p]), y, target) for target in (0.5, 0.8, 0.95)]
    assert found == pytest.approx([0.55, 0.325, 0.175])


def test_each_outer_fold_sets_its_threshold_without_its_test_patients(forced):
    y = forced.data.y
    for outer in forced.nested.outer_folds:
        rows = np.concatenate([split.test[kept] for split, kept in outer.inner_cv.folds])
        risks = np.concatenate([split.scores[COMBINED_MODEL][kept, 1] for split, kept in outer.inner_cv.folds])
        assert set(rows).isdisjoint(outer.split.test)
        assert np.mean(risks[y[rows] == 1] >= outer.choice.threshold) == pytest.approx(22 / 24)


@pytest.mark.parametrize(
    ("classifier", "classes"), [("lasso", 2), ("ridge", 2), ("linear-svm", 2), ("combined", 2), ("lda", 3)]
)
def test_the_written_equation_gives_the_probabilities_of_the_model(classifier, classes):
    source = with_age(table(patients=45, features=6), 1.0)
    if classes == 3:
        source = changed(source, label=np.where(np.arange(45) % 3, source.frame["label"], "2"))
    run = search(source, classifier=classifier)
    equation, frame = describe_training(run).metrics["equation"], run.cohorts.frame
    scores = np.zeros((len(frame), classes))
    for k, label in enumerate(run.model.classes):
        if label in equation["intercepts"]:
            terms = (t["coefficients"][label] * (frame[t["term"]] - t["mean"]) / t["sd"] for t in equation["terms"])
            scores[:, k] = equation["intercepts"][label] + sum(terms)
    assert softmax(scores, axis=1) == pytest.approx(run.pipeline.probabilities(run.inputs(run.data)), abs=1e-4)


def test_the_learning_curve_rises_to_the_estimate_and_stays_at_chance_on_noise():
    run = search(table(patients=100, features=40, auc=0.93), study(RIDGE), repeats=2)
    assert [point.patients for point in run.learning] == [20, 40, 60, 80]
    assert run.learning[0].auc.value < run.learning[-1].auc.value == run.estimate.value
    runs = [search(table(seed, patients=60, features=60, auc=0.5), study(RIDGE)) for seed in range(8)]
    assert np.mean([[point.auc.value for point in one.learning] for one in runs], axis=0) == pytest.approx(
        0.5, abs=0.08
    )


def test_a_good_external_result_is_no_limit_and_a_poor_one_is():
    source = table(patients=120, auc=0.95, split=["train", "train", "external", "external"] * 30)
    good = search(source, study(LASSO)).model
    assert "in the external test of 60 patients" in good.validation.summary
    assert not any("external test" in limit for limit in good.limits)
    flipped = np.where(source.frame["split"] == "external", 1 - labels(source), labels(source)).astype(str)
    assert "clearly worse in the external test" in search(changed(source, label=flipped)).model.limits[0]
