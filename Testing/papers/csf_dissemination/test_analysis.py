import json
import re

import numpy as np
import pytest
from scipy.special import expit

from brainrad.core.errors import TableError
from brainrad.studies.patient import predict_values
from Testing.papers.csf_dissemination.children import NINE, charts, children, train, values, words

MODELS = ("clinical", "radiomic", "combined")


def test_each_cohort_has_the_three_models_and_the_papers_figures(result):
    found = charts(result)
    cohorts = ("Training, cross-validated", "Internal test", "External test")
    assert [row[:2] for row in found["models-performance"].rows] == [(c, m.title()) for c in cohorts for m in MODELS]
    assert len(found["models-delong"].rows) == len(found["models-hosmer-lemeshow"].rows) == 9
    for key in ("calibration", "decision", "waterfall"):
        assert tuple(plot.title for plot in found[f"models-{key}"].plots) == cohorts
    assert {"baseline", "coefficients", "odds-ratios", "models-roc-external"} <= set(found)


def test_the_combined_models_figures_are_the_deployed_models(result):
    for cohort, key in (("train", "estimate"), ("internal", "internal"), ("external", "external")):
        ours = result.metrics["models"][cohort]["combined"]
        assert all(ours[name] == value for name, value in result.metrics[key].items() if name != "patients")


def test_a_compared_models_figures_are_those_that_it_would_have_if_deployed(result, frame):
    deployed = train(frame, classifier="radiomic").metrics
    for name in ("auc", "sensitivity", "specificity"):
        assert result.metrics["models"]["train"]["radiomic"][name] == deployed["estimate"][name]
        assert result.metrics["models"]["external"]["radiomic"][name] == deployed["external"][name]


def test_the_written_formulas_give_the_models_probability(result, frame):
    def evaluated(start, terms):
        written = re.search(rf"{start} = (.*?)\. ", words(result))[1].replace("− ", "+ -").replace("−", "-")
        intercept, *products = (part.split(" × ") for part in written.split(" + "))
        return float(intercept[0]) + sum(float(weight) * terms[name] for weight, name in products)

    child = values(frame, 4, enhancement="minimal")
    z = {f"z({name})": (child[name] - mean) / sd for name, _, mean, sd in charts(result)["rad-score"].rows}
    terms = {"rad-score": evaluated("Rad-score", z), "[enhancement = minimal]": 1, "[enhancement = incomplete]": 0}
    risk = expit(evaluated("Combined model: log odds", child | terms))
    assert risk == pytest.approx(predict_values(result.model, child).probabilities["disseminated"], abs=1e-3)


def test_each_interval_is_centered_on_its_models_coefficient(result):
    for term in result.metrics["logistic"]["combined"][1:]:
        assert np.log(term["odds_ratio_ci"]).mean() == pytest.approx(term["coefficient"])


def test_the_waterfall_has_each_patients_rad_score_in_order(result, frame):
    localized, disseminated = charts(result)["models-waterfall"].plots[1].series
    expected = [predict_values(result.model, values(frame, row)).nomogram.values["rad-score"] for row in range(90, 130)]
    x, y = np.concatenate([[localized.x, localized.y], [disseminated.x, disseminated.y]], axis=1)
    assert y[np.argsort(x)] == pytest.approx(sorted(expected))
    assert len(disseminated.x) == 16


def test_held_out_patients_change_nothing_that_is_fitted(result, frame):
    changed = frame.copy()
    changed.loc[90:, [*NINE, "age"]] *= 1.01
    changed.loc[90:, "label"] = changed["label"][90:].to_numpy()[::-1]
    other = train(changed, paper=True)
    assert all(other.metrics[key] == result.metrics[key] for key in ("rad_score", "logistic"))
    assert other.metrics["paper"]["logistic"] == result.metrics["paper"]["logistic"]
    assert other.metrics["published"]["recalibration"] == result.metrics["published"]["recalibration"]
    assert other.model.nomogram == result.model.nomogram
    assert (
        other.model.extras["published_rad_score"].quantiles == result.model.extras["published_rad_score"].quantiles
    ).all()


def test_the_papers_order_splits_seven_to_three_and_leaves_the_model_alone():
    frame = children(60)
    plain, paper = train(frame), train(frame, paper=True)
    found = paper.metrics["paper"]
    assert "paper" not in plain.metrics
    assert [cohort["patients"] for cohort in found["models"].values()] == [42, 18]
    internal = [patient for patient, split in charts(paper)["split-optimistic"].rows if split == "internal"]
    assert (frame.set_index("patient")["label"][internal] == "disseminated").sum() == 7
    assert paper.metrics["logistic"] == plain.metrics["logistic"]
    added = [chart for key, chart in charts(paper).items() if key not in charts(plain)]
    assert added and all("optimistic" in chart.title and "optimistic" in chart.key for chart in added)


def test_noise_gives_chance_where_the_papers_order_finds_a_model():
    honest, optimistic = [], []
    for seed in range(6):
        frame = children(60, seed, signal=0, others=150)
        frame["label"] = np.random.default_rng(seed).permutation(frame["label"])
        metrics = train(frame, paper=True).metrics
        areas = [metrics["models"]["train"][name]["auc"] for name in MODELS]
        honest.append([*areas, metrics["published"]["train"]["auc"]])
        optimistic.append(metrics["paper"]["auc"])
    assert np.mean(honest, axis=0) == pytest.approx(0.5, abs=0.1)
    assert np.mean(optimistic) > 0.75


def test_a_table_without_clinical_columns_gives_the_radiomic_model_and_says_so():
    result = train(children(50, signal=1.5, clinical=False), paper=True)
    assert "radiomic model alone" in " ".join(result.warnings)
    assert "no clinical or combined model" in words(result)
    assert [axis.name for axis in result.model.nomogram] == ["rad-score"]
    assert "models-delong" not in charts(result)


def test_a_combined_model_that_no_clinical_variable_entered_says_so_and_no_constant_is_tested():
    result = train(children(50, clinical=False).assign(sex=["female"] * 25 + ["male"] * 25), paper=True)
    assert "No clinical variable passed the screening" in " ".join(result.warnings)
    assert [term["term"] for term in result.metrics["logistic"]["clinical"]] == ["intercept", "sex = male"]
    # In the paper's order the clinical model is screened too.
    assert "gives everybody the same risk" in words(result)
    assert [pair["b"] for pair in result.metrics["paper"]["models"]["train"]["comparisons"]] == ["radiomic"]


def test_a_level_without_events_gives_no_interval_and_says_why():
    frame = children(60, clinical=False)
    frame["subtype"] = np.where((frame["label"] == "localized") & (frame.index % 2 == 0), "desmoplastic", "classic")
    result = train(frame, clinical="subtype")
    assert result.metrics["logistic"]["combined"][-1]["odds_ratio_ci"] is None
    assert "ridge fit without intervals" in " ".join(result.warnings)


def test_the_papers_labels_and_changs_stages_are_understood():
    frame = children(50)
    spelled = {"localized": ["M0", "Non-metastasis"], "disseminated": ["M3", "Metastasis"]}
    frame["label"] = [spelled[label][i % 2] for i, label in enumerate(frame["label"])]
    assert train(frame).metrics["classes"] == {"localized": 30, "disseminated": 20}


def test_an_age_in_months_is_refused():
    frame = children(50)
    with pytest.raises(TableError, match="must be a number of years"):
        train(frame.assign(age=frame["age"] * 12))


def test_a_tiny_cohort_with_one_class_held_out_still_gets_its_report(tmp_path):
    frame = children(16).assign(split=["train"] * 13 + ["external"] * 2 + ["internal"])
    train(frame, paper=True, out=tmp_path / "run")
    metrics = json.loads((tmp_path / "run" / "metrics.json").read_text())
    assert metrics["models"]["external"]["combined"]["auc"] is None
    assert "p007" not in (tmp_path / "run" / "report.html").read_text(encoding="utf-8")


def test_two_processes_give_the_same_result(result, frame):
    assert train(frame, paper=True, jobs=2).metrics == result.metrics
