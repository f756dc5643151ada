"""Validating a model where the patients have shifted, and recalibrating it there."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit

import brainrad
from brainrad.cli.jobs import RecalibrateJob, job_from_json, to_json
from brainrad.core.errors import TableError
from brainrad.core.options import FitOptions
from brainrad.samples.tables import posterior_fossa_table
from brainrad.training.calibration import fit_calibration
from brainrad.training.recalibration import recalibrate_model
from brainrad.training.validation import validate_model
from Testing.training.cohorts import changed, labels, search, table, with_clinical

TRAINING = table(patients=80, features=8, auc=0.95)


@pytest.fixture(scope="module")
def model():
    return search(TRAINING).model


def elsewhere(shift=0.0, patients=100, **columns):
    source = table(5, patients=patients, features=8, auc=0.95, **columns)
    moved = {name: source.frame[name] + shift for name in source.imaging}
    return changed(source, patient=[f"new{i}" for i in range(patients)], **moved)


def rows_of(result):
    return [dict(zip(result.predictions.columns, row, strict=True)) for row in result.predictions.rows]


@pytest.mark.parametrize("shift", [1.5, 30])
def test_a_change_of_scanner_keeps_everyone_in_the_figures_and_is_named(model, shift):
    plain, moved = (brainrad.validate(model, elsewhere(one)) for one in (0.0, shift))
    assert moved.metrics["patients"] == len(rows_of(moved)) == 100
    inside = sum(row["in_range"] == "yes" for row in rows_of(moved))
    assert 100 - moved.metrics["no_diagnosis"] == inside < 100
    assert (moved.metrics["in_range"] or {"patients": 0})["patients"] == inside
    assert any("shifted" in warning for warning in moved.warnings)
    assert not any("shifted" in warning for warning in plain.warnings)
    if inside:
        assert moved.metrics["estimate"]["auc"] == pytest.approx(plain.metrics["estimate"]["auc"])


def test_the_shift_is_in_training_sds_by_site_and_another_mix_of_classes_is_none(model):
    source = elsewhere(patients=300, site=["A", "B"] * 150)
    name = model.used[0].name
    sd = np.sqrt(TRAINING.frame.groupby("label")[name].var().mean())
    source = changed(source, **{name: source.frame[name] + 2 * sd * (source.frame["site"] == "B")})
    few_events = replace(source, frame=source.frame[(labels(source) == 0) | (np.arange(300) % 5 == 0)])
    first = brainrad.validate(model, few_events).metrics["shift"][0]
    assert first["input"] == name
    assert first["by_site"] == pytest.approx({"A": 0, "B": 2}, abs=0.4)


def test_a_patient_who_cannot_be_scored_has_a_row_with_the_reason(model):
    source = elsewhere(patients=20)
    source.frame.loc[3, list(source.imaging)] = np.nan
    last = rows_of(brainrad.validate(model, source))[-1]
    assert (last["patient"], last["p_1"]) == ("new3", None)
    assert "Not scored" in last["no_diagnosis"]


def fitted(probabilities, counts):
    rows, y = np.repeat(np.indices(counts.shape).reshape(2, -1), counts.ravel(), axis=1)
    found = fit_calibration(probabilities[rows], y)
    return [*(found.intercepts[1:] - found.intercepts[0]), found.slope]


def test_the_fit_is_that_of_r():
    # glm(cbind(yes, no) ~ qlogis(p), binomial)
    p, counts = np.array([0.05, 0.2, 0.4, 0.6, 0.8, 0.95]), [[290, 200, 120, 110, 60, 40], [10, 25, 40, 70, 90, 150]]
    assert fitted(np.column_stack([1 - p, p]), np.transpose(counts)) == pytest.approx([-0.846020, 0.800314], abs=0.003)
    # The multinomial model as glm(n ~ row + class + log(p), poisson).
    p = np.array([[0.7, 0.1, 0.1, 0.1], [0.1, 0.6, 0.2, 0.1], [0.2, 0.2, 0.5, 0.1], [0.05, 0.15, 0.2, 0.6]])
    counts = np.array([[200, 20, 60, 20], [70, 90, 110, 30], [80, 30, 170, 20], [40, 30, 130, 100]])
    assert fitted(p, counts) == pytest.approx([-0.983665, 0.106814, -0.873163, 0.701524], abs=0.003)


@pytest.fixture(scope="module")
def adapted(model):
    return recalibrate_model(validate_model(model, elsewhere(2.5), FitOptions()), FitOptions(sensitivity=0.9))


def test_recalibrating_mends_a_change_of_scanner_for_new_patients(model, adapted, tmp_path):
    adapted.model.save(tmp_path / "local.brainrad")
    source = table(9, patients=200, features=8, auc=0.95)
    fresh = changed(source, **{name: source.frame[name] + 2.5 for name in source.imaging})
    before, after = (brainrad.validate(one, fresh).metrics for one in (model, tmp_path / "local.brainrad"))
    assert adapted.has_local_range
    assert after["no_diagnosis"] < 10 < before["no_diagnosis"]
    assert after["estimate"]["brier"] < before["estimate"]["brier"] / 2
    assert after["estimate"]["brier"] == pytest.approx(adapted.after.brier().value, abs=0.04)
    assert after["estimate"]["sensitivity"] == pytest.approx(0.9, abs=0.1)


def test_nobody_is_scored_by_a_calibration_that_was_fitted_on_them(adapted):
    given, test = adapted.before.probabilities[0], adapted.after.folds[3] == 2
    expected = fit_calibration(given[~test], adapted.before.y[~test]).apply(given[test])
    assert adapted.after.probabilities[3, test] == pytest.approx(expected)


def test_patients_that_the_model_was_fitted_on_take_no_part(model, adapted):
    for one, cohort in ((model, TRAINING), (adapted.model, TRAINING), (adapted.model, elsewhere(2.5))):
        with pytest.raises(TableError, match="these very patients"):
            brainrad.recalibrate(one, cohort)
    run = validate_model(model, elsewhere(patients=40), FitOptions(), trained_on=["new0", "new1"])
    assert {"new0", "new1"}.isdisjoint(recalibrate_model(run, FitOptions()).after.patients)


def test_a_nomogram_follows_the_new_probabilities():
    def aged(source):
        return with_clinical(source, age=np.random.default_rng(0).normal(50 + 8 * labels(source), 10))

    old, local = search(aged(TRAINING), force="age").model, aged(elsewhere(0.5, patients=40))
    result = brainrad.recalibrate(old, local)
    result.model.check()
    fit, (before, after) = (
        result.metrics["recalibration"],
        (brainrad.predict_table(m, local)[0] for m in (old, result.model)),
    )
    expected = fit["slope"] * logit(before.probabilities["1"]) + fit["intercepts"]["1"]
    assert logit(after.probabilities["1"]) == pytest.approx(expected)
    assert after.nomogram.points == pytest.approx(before.nomogram.points)


def test_the_shipped_model_of_four_classes_is_recalibrated_and_needs_each_class():
    source = posterior_fossa_table()
    source = replace(source, frame=source.frame.groupby("label").head(11))
    result = brainrad.recalibrate("posterior-fossa", source)
    result.model.check()
    # Ependymoma is a quarter of these patients, and was a tenth of the model's.
    assert result.metrics["estimate"]["recall of EP"] > result.metrics["before"]["recall of EP"]
    assert result.model.synthetic
    with pytest.raises(TableError, match=r"too few of BG \(0\)"):
        brainrad.recalibrate("posterior-fossa", source.frame.query("label != 'BG'"))


def test_the_job_survives_its_json(tmp_path):
    job = RecalibrateJob(model="posterior-fossa", table=tmp_path / "a.csv", options=FitOptions(sensitivity=0.9))
    assert job_from_json(to_json(job)) == job
