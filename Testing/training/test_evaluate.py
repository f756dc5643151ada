import json

import numpy as np
import pandas as pd
import pytest

import brainrad
from brainrad.cli.main import main
from brainrad.core.notices import SYNTHETIC
from Testing.stats.test_against_r import R, close
from Testing.stats.test_intervals import EXPECTED
from Testing.training.cohorts import LASSO_ONLY, table

REFERENCE = R["binary"][0]


@pytest.fixture
def frame():
    return pd.DataFrame({"Outcome": REFERENCE["y"], "model": REFERENCE["a"], "report score": REFERENCE["b"]})


@pytest.fixture
def command(tmp_path, capsys):
    def run(frame, *options, **saving):
        frame.to_csv(tmp_path / "scores.csv", index=False, **saving)
        status = main(["evaluate", str(tmp_path / "scores.csv"), "--label", "outcome", "--score", "model", *options])
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize("saving", [{}, {"sep": ";", "decimal": ","}])
def test_the_command_prints_rs_values(frame, command, saving):
    status, out, _ = command(frame, "--score", "report score", "--json", **saving)
    result = json.loads(out)
    model = result["scores"]["model"]
    assert (status, result["positive"], result["notes"]) == (0, "1", [])
    assert [model["auc"], *model["auc_ci"], model["brier"], model["calibration_slope"]] == close(
        [REFERENCE["auc"], *EXPECTED["binary"][0]["newcombe"][1:], REFERENCE["brier"], REFERENCE["slope"]]
    )
    (pair,) = result["comparisons"]
    assert (pair["a"], pair["b"], pair["patients"]) == ("model", "report score", 91)
    assert [pair["delong_p"], *pair["difference_ci"]] == close(
        [REFERENCE["delong_p"], *EXPECTED["binary"][0]["difference"]]
    )


@pytest.mark.parametrize("separated", [False, True])
def test_evaluate_gives_the_interval_that_train_and_validate_give_for_held_out_patients(tmp_path, separated):
    source = table(auc=0.9999 if separated else 0.8)
    held_out = source.frame.index >= 40
    frame = source.frame.assign(split=np.where(held_out, "external", "train"))
    run = brainrad.train(LASSO_ONLY, frame, out=tmp_path / "run", repeats=1, jobs=1)
    validation = brainrad.validate(run.model, source.frame[held_out])
    rows = pd.read_csv(tmp_path / "run/predictions.csv").query("split == 'external'")
    positive = list(run.model.classes)[1]
    (found,) = brainrad.evaluate(rows, label="label", scores=f"p_{positive}", positive=positive)["scores"].values()
    assert (found["auc"] == 1) == separated
    assert found["auc_ci"] == close(run.metrics["external"]["auc_ci"])
    assert found["auc_ci"] == close(validation.metrics["estimate"]["auc_ci"])


def test_named_classes_need_positive_and_a_low_auc_is_not_flipped(frame, command):
    frame["Outcome"] = frame["Outcome"].map({0: "MET", 1: "GBM"})
    status, _, error = command(frame)
    assert status == 2
    assert "--positive" in error
    _, out, _ = command(frame, "--positive", "met")
    assert f"{1 - REFERENCE['auc']:.3f}" in out
    assert "not flipped" in out


def test_scores_that_are_not_probabilities_have_an_auc_and_no_calibration(frame):
    result = brainrad.evaluate(frame.assign(model=100 * frame["model"]), label="Outcome", scores="model")
    model = result["scores"]["model"]
    assert (model["auc"], model["brier"], model["calibration_slope"]) == (close(REFERENCE["auc"]), None, None)
    assert "not probabilities" in result["notes"][0]


def test_a_missing_label_or_score_leaves_that_row_out_and_says_so(frame):
    extra = pd.DataFrame({"Outcome": [None, 1], "model": [0.99, None], "report score": [0.5, 0.5]})
    result = brainrad.evaluate(pd.concat([extra, frame]), label="Outcome", scores=["model", "report score"])
    assert [score["patients"] for score in result["scores"].values()] == [91, 92]
    assert result["comparisons"][0]["delong_p"] == close(REFERENCE["delong_p"])
    assert "left out 2 of 93" in result["notes"][0]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"Outcome": 1}, "found 1"),
        ({"patient": ["007", *map(str, range(89)), "007"]}, "patient 007 is a duplicate"),
        ({"model": ["high", *[0.5] * 90]}, "line 2"),
        ({"model": [float("inf"), *[0.5] * 90]}, "infinite"),
        ({"model": None}, "model"),
    ],
)
def test_a_table_that_cannot_be_scored_is_refused_with_the_cause(frame, command, columns, cause):
    status, out, error = command(frame.assign(**columns))
    assert (status, out) == (2, "")
    assert cause in error


def test_pooled_folds_and_cohorts_are_pointed_out(frame):
    pooled = frame.assign(fold=1, split=["train"] * 60 + ["external"] * 31)
    cohorts, folds = brainrad.evaluate(pooled, label="Outcome", scores="model")["notes"]
    assert "split column" in cohorts
    assert "too narrow" in folds


def test_predictions_of_a_synthetic_run_stay_marked(frame, command):
    assert command(frame.assign(synthetic="yes"))[1].startswith(SYNTHETIC)
