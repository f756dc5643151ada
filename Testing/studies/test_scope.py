import json
import warnings
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import brainrad
from brainrad.charts.patient import contribution_bars, feature_table, probability_bars
from brainrad.cli.predict_output import patient_text
from brainrad.core.errors import InputError
from brainrad.core.measurement import Measurement
from brainrad.models.prior import with_prior
from brainrad.models.published import PERCENTILES, PublishedScore
from brainrad.models.scope import Scope
from brainrad.report.patient import patient_page
from brainrad.studies.patient import predict_measured, predict_values
from brainrad.training.scope import with_scope
from Testing.models.estimators import cohort, estimator, fit_model
from Testing.released.stored import HERE

SHIPPED = brainrad.load_model("posterior-fossa")
TYPICAL = {"T2_Ratio": 1.45, "T1CE_Ratio": 1.2, "ADC_Ratio": 1.2}
SURE = {"T2_Ratio": 1.7, "T1CE_Ratio": 0.6, "ADC_Ratio": 2.0}


def checks(prediction):
    assert (prediction.probabilities is None) == bool(prediction.objections)
    return [objection.check for objection in prediction.objections]


def applied(clinical=None, **diagnostics):
    return predict_measured(SHIPPED, Measurement(features=TYPICAL, diagnostics=diagnostics), clinical)


def test_only_a_lesion_that_is_clearly_elsewhere_is_turned_away():
    above = {"location": "supratentorial", "location_possible": "supratentorial"}
    assert checks(applied(**above)) == ["location"]
    assert applied(**above).features == TYPICAL
    assert checks(applied(location="outside", location_possible="outside")) == ["location"]
    assert checks(applied(location="not checked")) == []
    bordering = applied(location="supratentorial", location_possible="cerebellum supratentorial")
    assert bordering.call
    assert "Check where it arises" in bordering.warnings[0]
    overruled = applied(**above, accepted="fluid, location")
    assert overruled.call
    assert "location check was overruled" in overruled.warnings[0]


def test_an_adult_gets_no_diagnosis_and_an_infants_names_atrt():
    assert checks(applied({"Age": 18})) == checks(applied(age_years=45.0)) == ["age"]
    assert checks(applied({"age": 17.9})) == checks(applied({"age": "5"}, age_years=45.0)) == []
    assert "ATRT" in applied({"age": 2.9}).verdict
    assert "ATRT" not in applied({"age": 3}).verdict + applied().verdict
    assert not applied({"age": 3}).notes
    with pytest.raises(InputError, match="in years"):
        applied({"age": 150})


def test_a_table_and_a_frame_are_judged_as_images_are():
    frame = pd.DataFrame([TYPICAL] * 4).assign(
        patient=list("abcd"),
        age=[5, 40, None, 5],
        diagnostics_age_years=[None, None, 50, None],
        diagnostics_location_possible=["cerebellum", None, None, "supratentorial"],
    )
    assert list(map(checks, brainrad.predict_table(SHIPPED, frame))) == [[], ["age"], ["age"], ["location"]]
    with warnings.catch_warnings(action="ignore"):
        assert np.isnan(SHIPPED.predict_proba(frame)[:, 0]).tolist() == [False, True, True, True]


def test_what_was_accepted_when_a_row_was_measured_holds_in_a_table_and_a_frame(tmp_path):
    frame = pd.DataFrame([TYPICAL, TYPICAL, TYPICAL, dict.fromkeys(TYPICAL, 1.0)]).assign(
        patient=list("abcd"), age=[40, 40, 40, 5], diagnostics_accepted=["fluid, age", "location", None, "normal"]
    )
    frame.to_csv(tmp_path / "table.csv", index=False)
    assert list(map(checks, brainrad.predict_table(SHIPPED, tmp_path / "table.csv"))) == [[], ["age"], ["age"], []]
    with pytest.warns(UserWarning, match="(?i)row") as said:
        assert np.isnan(SHIPPED.predict_proba(frame)[:, 0]).tolist() == [False, True, True, False]
    assert str(said[0].message).startswith("Row 0: The age check was overruled.")


@pytest.mark.parametrize("spelled", [str, str.upper, str.lower, lambda text: text.replace("_", " ").title()])
@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ",")])
def test_a_tables_facts_count_in_any_letter_case_and_with_a_decimal_comma(spelled, separator, mark, tmp_path):
    cortex = {"T1_Ratio": 0.86, "T2_Ratio": 1.38, "FLAIR_Ratio": 1.13, "T1CE_Ratio": 0.95}
    around = {f"diagnostics_{name.replace('Ratio', 'surroundings')}": ratio for name, ratio in cortex.items()}
    above = {"diagnostics_location_possible": spelled("supratentorial")}
    adult = {"diagnostics_age_years": 40.5}
    facts = [{}, around, above, adult, {**adult, "diagnostics_accepted": spelled("age")}]
    frame = pd.DataFrame([{"patient": f"p{row}", **cortex, **one} for row, one in enumerate(facts)])
    frame = frame.rename(columns=lambda name: spelled(name) if name.startswith("diagnostics") else name)
    frame.to_csv(tmp_path / "table.csv", index=False, sep=separator, decimal=mark)
    found = list(map(checks, brainrad.predict_table(SHIPPED, tmp_path / "table.csv")))
    assert found == [[], ["normal"], ["location"], ["age"], []]
    with warnings.catch_warnings(action="ignore"):
        assert np.isnan(SHIPPED.predict_proba(frame)[:, 0]).tolist() == list(map(bool, found))


@pytest.mark.parametrize(
    ("classes", "found"),
    [(["BG", "EP", "MB", "PA"], ["location"]), (["MB", "EP", "PA", "DNET"], []), (["a", "b", "c", "d"], [])],
)
def test_a_model_of_format_1_gains_the_check_of_location_only_with_the_papers_classes(classes, found, tmp_path):
    released = HERE / "posterior-fossa" / "model.brainrad"
    with zipfile.ZipFile(released) as old, zipfile.ZipFile(tmp_path / "own.brainrad", "w") as own:
        index = json.loads(old.read("model.json"))
        index["model"]["classes"] = dict(zip(classes, classes, strict=True))
        for name in old.namelist():
            own.writestr(name, json.dumps(index) if name == "model.json" else old.read(name))
    model = brainrad.load_model(tmp_path / "own.brainrad")
    values = dict(zip(model.pipeline.names, model.reference.typical([0]), strict=True))
    above = {"location": "supratentorial", "location_possible": "supratentorial", "age_years": 50.0}
    prediction = predict_values(model, values, diagnostics=above)
    assert checks(prediction) == found
    if not found:
        before = predict_values(brainrad.load_model(released), values)
        assert list(prediction.probabilities.values()) == list(before.probabilities.values())
        assert prediction.warnings == before.warnings


def test_no_more_certainty_is_shown_than_validation_supports():
    prediction = predict_measured(SHIPPED, Measurement(features=SURE), perturbed=[{"T2_Ratio": 1.75}])
    assert prediction.probabilities["BG"] > 0.97
    assert prediction.shown["BG"] == pytest.approx(63 / 70)
    assert sum(prediction.shown.values()) == pytest.approx(1)
    assert probability_bars(prediction).values.max() == pytest.approx(0.9)
    for text in (repr(prediction), patient_text(prediction), patient_page(prediction)):
        assert "90%" in text
        assert not any(f"{figure}%" in text.split("</style>")[-1] for figure in (97, 98, 99))


@pytest.mark.parametrize(
    "prior",
    [
        {"MB": 4, "EP": 3, "PA": 3, "BG": 0},
        "MB=0.4,EP=0.3,PA=0.3",
        "mb=40%; ependymoma=30% PA=30%",
        "MB=0,4, EP=0,3,pilocytic astrocytoma=0,3",
    ],
)
def test_a_prior_follows_bayes_rule(prior):
    before = np.array(list(predict_values(SHIPPED, TYPICAL).probabilities.values()))
    wanted = before / SHIPPED.counts * (4, 3, 3, 0)
    after = predict_values(with_prior(SHIPPED, prior), TYPICAL)
    assert list(after.probabilities.values()) == pytest.approx(wanted / wanted.sum())
    assert after.percent_of("BG") == "ruled out"
    assert "MB 40%" in after.notes[0]


def test_a_class_that_is_ruled_out_is_never_called():
    prediction = predict_values(with_prior(SHIPPED, {"BG": 0}), SURE)
    assert prediction.probabilities["BG"] == prediction.shown["BG"] == 0
    assert "BG" not in (prediction.call, prediction.explanation.second)
    assert prediction.model.prior["MB"] == pytest.approx(42 / 78)


@pytest.mark.parametrize(
    ("prior", "cause"),
    [
        ("ATRT=0", "classes MB"),
        ("MB=40", "more than 1"),
        ("MB=1", "two classes"),
        ("MB=-1", "number"),
        ("MB", "number"),
    ],
)
def test_a_faulty_prior_is_refused(prior, cause):
    with pytest.raises(InputError, match=cause):
        with_prior(SHIPPED, prior)


@pytest.fixture(scope="module")
def texture():
    x, y = cohort(2, patients=60, width=30)
    model = replace(fit_model(estimator("logistic"), x, y), threshold=0.4)
    return model, [dict(zip(model.pipeline.names, row, strict=True)) for row in x], y


def test_a_prior_moves_a_threshold_with_the_probabilities(texture):
    model, rows, _ = texture
    rare = with_prior(model, {list(model.classes)[1]: 0.05})
    assert rare.threshold < 0.1
    assert [predict_values(rare, row).call for row in rows] == [predict_values(model, row).call for row in rows]


@pytest.mark.parametrize("share", [0.02, 0.3, 0.97])
def test_under_a_prior_what_is_shown_stays_on_the_side_of_the_call(texture, share):
    model, rows, _ = texture
    positive = list(model.classes)[1]
    local = with_prior(replace(model, max_shown=0.8), {positive: share})
    for prediction in (predict_values(local, row) for row in rows):
        assert (prediction.shown[positive] >= local.threshold) == (prediction.call == positive)


def test_a_prior_moves_the_risk_of_a_published_score(texture):
    model, rows, _ = texture
    one, quantiles = np.ones(1), np.zeros(len(PERCENTILES))
    parts = {"weights": one, "intercept": 0, "means": one, "sds": one, "quantiles": quantiles}
    score = PublishedScore(title="Score", columns=model.pipeline.names[:1], recalibration=(0, 0), **parts)
    local = with_prior(replace(model, counts=(30, 30), extras={"score": score}), {list(model.classes)[1]: 0.1})
    assert predict_values(local, rows[0]).published.risk == pytest.approx(0.1)


def test_log_odds_of_two_classes_are_shown_for_the_positive_one(texture):
    model, rows, y = texture
    prediction = predict_values(model, rows[y.argmin()])
    negative, positive = prediction.probabilities.values()
    assert prediction.call == next(iter(model.classes))
    added = np.log(positive / negative) - prediction.shown_explanation.start.log_odds
    assert sum(row[-1] for row in feature_table(prediction).rows) == pytest.approx(added)
    assert contribution_bars(prediction).values.tolist() == pytest.approx([added])


def test_a_texture_model_gives_no_call_well_outside_its_training_scans(texture):
    model, rows, y = texture
    slices = np.r_[1.23, 7.77, np.resize([3.9, 4.0, 4.0, 4.4], 58)]
    frame = pd.DataFrame({"diagnostics_T2_slice_mm": slices, "diagnostics_T2_skull": 1, "diagnostics_T2_field_t": 1.5})
    model = with_scope(model, Scope(), frame, y, np.eye(2)[y])
    assert model.scope.scans == {"T2_slice_mm": (3.5, 4.5), "T2_field_t": (1.5, 1.5), "T2_skull": (1, 1)}
    assert not any("learned the scanner" in limit for limit in model.limits)
    assert predict_values(model, rows[0], diagnostics={"T2_slice_mm": 5.5, "T1_slice_mm": 9.0}).call
    for name, value, reason in [("slice_mm", 8, "is 8 mm"), ("field_t", 3, "is 3 T"), ("skull", 0, "shows no skull")]:
        prediction = predict_values(model, rows[0], diagnostics={f"T2_{name}": value})
        assert checks(prediction) == ["acquisition"]
        assert reason in prediction.verdict


def test_training_says_where_the_scans_predict_the_label(texture):
    model, _, y = texture
    frame = pd.DataFrame({"diagnostics_T2_slice_mm": 1 + 4 * y, "diagnostics_T2_pixel_mm": 1})
    assert "differ in slice spacing (T2), so" in with_scope(model, Scope(), frame, y, np.eye(2)[y]).limits[0]
    # The lesions of two patients are two scans.
    assert with_scope(model, Scope(), frame.assign(patient_group=y), y, np.eye(2)[y]).limits == model.limits


def test_a_trained_model_requires_what_its_patients_meet(texture):
    model, _, y = texture
    model, sure = replace(model, threshold=None), np.eye(2)[np.r_[1 - y[:8], y[8:]]]
    children = pd.DataFrame({"age": [6.0] * 60, "diagnostics_location_possible": "brainstem supratentorial"})
    kept = with_scope(model, SHIPPED.scope, children, y, sure)
    assert (kept.scope, kept.max_shown) == (SHIPPED.scope, 0.85)
    adults = children.assign(age=np.arange(60), diagnostics_location_possible="supratentorial")
    widened = with_scope(replace(model, classes={"MB": "MB", "AT/RT": "AT/RT"}), SHIPPED.scope, adults, y, sure)
    assert widened.scope == Scope(abnormal_ratios=True)
