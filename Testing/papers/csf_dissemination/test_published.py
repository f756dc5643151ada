import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import brainrad
from brainrad.cli.main import main
from brainrad.core.errors import TableError
from brainrad.models.wording import published_line
from brainrad.papers.csf_dissemination.ranks import rank_table
from brainrad.stats.logistic import fit_logistic
from brainrad.studies.patient import predict_values
from brainrad.studies.published_rad_score import KEY, find_columns
from Testing.papers.csf_dissemination.children import NINE, charts, children, train, values, words


def as_printed(z):
    """The formula under the paper's Figure 3."""
    return (
        -0.557 * z["kurtosis"]
        - 0.502 * z["ShortRunHighGreyLevelEmphasis_AllDirection_offset7_SD"]
        - 0.538 * z["ClusterShade_AllDirection_offset7_SD"]
        - 0.444 * z["RunLengthNonuniformity_angle0_offset1"]
        - 0.909 * z["Inertia_angle45_offset1"]
        - 0.248 * z["Inertia_angle0_offset4"]
        - 0.026 * z["RunLengthNonuniformity_AllDirection_offset1"]
        - 0.204 * z["GLCMEntropy_angle135_offset7"]
        - 0.17 * z["IntensityVariability"]
        - 0.735
    )


def scores(table):
    return np.array([row[1] for row in table.rows], dtype=float)


def test_a_real_export_trains_and_gives_the_printed_formula_whatever_its_units(data):
    export = pd.read_csv(data / "tables" / "Li2020.csv.gz")
    features, rng = export.drop(columns=["ID", "Target"]), np.random.default_rng(0)
    rescaled = features * 10 ** rng.uniform(-3, 3, features.shape[1]) + rng.normal(size=features.shape[1])
    plain, other = (
        train(data / "tables" / "Li2020.csv.gz"),
        train(pd.concat([rescaled, export[["ID", "Target"]]], axis=1)),
    )
    expected = as_printed((features - features.mean()) / features.std()).to_numpy()
    for result in (plain, other):
        assert scores(charts(result)["published-scores"]) == pytest.approx(expected, abs=1e-8)
    assert other.metrics["published"]["train"]["auc"] == pytest.approx(plain.metrics["published"]["train"]["auc"])
    assert other.metrics["estimate"]["auc"] == pytest.approx(plain.metrics["estimate"]["auc"])


def test_the_features_are_found_under_the_papers_spelling_and_ours_come_first():
    names = ["Kurtosis", "t1ce_kurtosis", "T2_Inertia_angle0_offset4", "Inertia _ angle45 _ offset1"]
    assert find_columns([*names, "Intensity/Variability"]) == {
        "Kurtosis": "t1ce_kurtosis",
        "Inertia_angle45_offset1": "Inertia _ angle45 _ offset1",
        "Intensity/Variability": "Intensity/Variability",
    }


def test_a_patient_gets_the_rank_and_the_recalibrated_risk_of_the_training_cohort(result, frame):
    table = charts(result)["published-scores"]
    fit = fit_logistic(scores(table)[:90], frame["label"][:90] == "disseminated")
    for row in range(90, 110):
        standing = predict_values(result.model, values(frame, row)).published
        assert standing.score == pytest.approx(table.rows[row][1])
        assert standing.percentile == pytest.approx(table.rows[row][2], abs=4)
        assert standing.risk == pytest.approx(expit(fit.coefficients @ [1, standing.score]))


def test_the_model_holds_no_patients_score_and_the_report_only_links_to_them(result):
    table = charts(result)["published-scores"]
    assert np.abs(result.model.extras[KEY].quantiles[:, None] - scores(table)).min() > 1e-6
    assert table.names_patients


def test_a_score_that_runs_against_the_local_outcomes_gives_a_rank_and_no_risk():
    frame = children(60, signal=-1)
    result = train(frame)
    prediction = predict_values(result.model, values(frame))
    assert result.metrics["published"]["train"]["auc"] < 0.3
    assert prediction.published.risk is None
    assert "higher than about" in published_line(prediction)
    assert "gives no risk" in published_line(prediction)


def test_naming_the_other_class_positive_keeps_the_scores_meaning():
    frame = children(60, clinical=False)
    usual, turned = (train(frame, positive=label) for label in ("disseminated", "localized"))
    risks = [predict_values(result.model, values(frame)).published.risk for result in (usual, turned)]
    assert sum(risks) == pytest.approx(1)
    assert turned.metrics["published"]["train"]["auc"] > 0.65


def test_a_table_without_one_of_the_nine_trains_and_names_it():
    result = train(children(50).drop(columns=NINE[4]))
    assert not result.model.extras
    assert "needs Inertia_angle45_offset1, which the table lacks" in words(result)


def test_a_patient_with_a_gap_has_no_score_of_their_own():
    frame = children(50)
    frame.loc[3, NINE[6]] = np.nan
    result = train(frame)
    assert charts(result)["published-scores"].rows[3] == ("p003", None, None)
    assert "missing in 1 of the patients" in words(result)


def test_validation_puts_it_beside_the_model_on_new_patients(result, frame):
    found = brainrad.validate(result.model, frame[frame["split"] == "internal"]).metrics
    assert found["no_diagnosis"] == 0
    assert found["published"]["auc"] == result.metrics["published"]["internal"]["auc"]
    assert found["published"]["brier"] == pytest.approx(result.metrics["published"]["internal"]["brier"])


def test_a_cohort_without_outcomes_is_ranked(result, frame, tmp_path, capsys):
    frame[:90].drop(columns=["label", "split"]).to_csv(tmp_path / "t.csv", index=False)
    assert main(["rank", str(tmp_path / "t.csv"), "--json", "--out", str(tmp_path / "ranks.csv")]) == 0
    found = json.loads(capsys.readouterr().out)
    assert [one["score"] for one in found] == pytest.approx(scores(charts(result)["published-scores"])[:90])
    assert sorted(one["percentile"] for one in found) == pytest.approx((np.arange(90) + 0.5) / 0.9)
    assert len(pd.read_csv(tmp_path / "ranks.csv")) == 90


@pytest.mark.parametrize(
    ("table", "cause"), [(children(6), "needs 10 patients"), (children(20).assign(**{NINE[0]: 3.5}), "never varies")]
)
def test_a_cohort_that_gives_no_scale_is_refused(table, cause):
    with pytest.raises(TableError, match=cause):
        rank_table(table)
