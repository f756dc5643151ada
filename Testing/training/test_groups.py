import numpy as np
import pytest

import brainrad
from brainrad.core.errors import TableError
from brainrad.core.options import ValidateOptions
from brainrad.papers.posterior_fossa.features import describe_features
from brainrad.report.describe.training_run import describe_training
from brainrad.report.tables import write_csv
from brainrad.studies.catalog import STUDIES
from brainrad.tables.read import read_table
from brainrad.training import deploy, lasso
from brainrad.training.cohort_split import split_cohort
from brainrad.training.evaluate import evaluate
from brainrad.training.folds import assign_folds, split_patients
from brainrad.training.screening import screened_clinical
from brainrad.training.validation import validate_model
from Testing.training.cohorts import search
from Testing.training.simulated import lesion_frame

FRAME = lesion_frame(np.random.default_rng(0), 40, features=8)
OWNERS = FRAME["patient"].str.partition("_")[0].to_numpy()


def is_whole(folds, owners):
    return len(set(zip(folds, owners, strict=True))) == len(set(owners))


def test_no_patient_crosses_any_fold_and_intervals_count_patients(monkeypatch):
    seen, distances = [], deploy._held_out_distances

    def lasso_folds(y, count, seed, groups):
        seen.append(is_whole(folds := assign_folds(y, count, seed, groups), groups) and len(set(groups)) < len(y))
        return folds

    def range_folds(values, y, sds, folds):
        seen.append(is_whole(folds, OWNERS))
        return distances(values, y, sds, folds)

    monkeypatch.setattr(lasso, "assign_folds", lasso_folds)
    monkeypatch.setattr(deploy, "_held_out_distances", range_folds)
    # A few patients have lesions at both sites.
    run = search(read_table(FRAME.assign(site=np.where(np.arange(len(FRAME)) % 30 < 15, "A", "B"))))
    assert len(seen) > 15
    assert all(seen)
    outer = [*run.nested.outer_folds, *run.nested.sites.values()]
    assert len(outer) == 7
    for fold in outer:
        for split in (fold.split, *(inner for inner, _ in fold.inner_cv.folds)):
            assert set(OWNERS[split.train]).isdisjoint(OWNERS[split.test])
    assert run.predictions["train"].patient_count == 40
    assert f"40 patients with {len(FRAME)} lesions" in run.model.provenance
    tested = validate_model(run.model, read_table(lesion_frame(np.random.default_rng(1), 12, 8)), ValidateOptions())
    assert tested.predictions.patient_count <= 12 < len(tested.predictions)


@pytest.mark.parametrize("seed", range(5))
def test_splits_keep_patients_whole_also_where_their_lesions_differ_in_class(seed):
    y = (np.random.default_rng(seed).random(len(OWNERS)) < 0.3).astype(int)
    folds = assign_folds(y, 5, seed, OWNERS)
    assert is_whole(folds, OWNERS)
    assert len(set(zip(folds, y, strict=True))) == 10
    train, test = split_patients(y, OWNERS, test_share=0.3, seed=seed)
    assert (len(set(OWNERS[train])), len(set(OWNERS[test])), len(train) + len(test)) == (28, 12, len(y))


def test_a_patient_cannot_be_trained_on_and_held_out():
    split = np.where(FRAME["patient"].str.endswith("L4"), "external", "train")
    with pytest.raises(TableError, match="in different splits"):
        split_cohort(read_table(FRAME.assign(split=split)), STUDIES["gbm-vs-met"])


def test_copies_of_a_score_do_not_narrow_its_interval():
    once = FRAME[FRAME["patient"].str.endswith("L1")].set_axis(["patient", "label", *"abcdefgh"], axis=1)
    thrice = once.loc[once.index.repeat(3)].assign(lesion=[1, 2, 3] * 40)
    one, other = (evaluate(rows, label="label", scores="a", positive="GBM")["scores"]["a"] for rows in (once, thrice))
    assert other["auc_ci"] == pytest.approx(one["auc_ci"], abs=0.02)


def test_what_a_run_on_lesions_says_and_writes_counts_patients(tmp_path):
    frame = FRAME.assign(patient=[f"row{row}x" for row in range(len(FRAME))], who=OWNERS)
    frame = frame.assign(age=[20.0 + 7 * int(owner[1:]) % 50 for owner in OWNERS])
    frame.iloc[0, 2] = np.nan
    run = search(read_table(frame, group="who"), force=("age",))
    result = describe_training(run)
    assert result.metrics["patients"] == 40
    assert next(chart for chart in result.charts if chart.key == "performance").rows[0] == ("Patients", 40)
    assert "in 1 lesion." in result.evidence["missing"]
    error = result.metrics["logistic"]["clinical"][1]["standard_error"]
    assert error == pytest.approx(run.logistic.models["clinical"].wald.errors[1] * np.sqrt(len(frame) / 40))

    write_csv(result.predictions, tmp_path / "predictions.csv")
    found = evaluate(tmp_path / "predictions.csv", label="label", scores=["p_GBM", "log_odds"], positive="GBM")
    assert f"The rows are {len(frame)} lesions of 40 patients, and intervals count the patients." in found["notes"]
    assert found["scores"]["p_GBM"]["patients"] == found["comparisons"][0]["patients"] == 40
    assert not any("left out" in note for note in found["notes"])

    _, correlations = describe_features(run.data, frame.iloc[:, 3:5], np.zeros((2, 1))).sections[0].charts[-2:]
    assert correlations.rows[0][2] == 40

    run.model.save(tmp_path / "model.brainrad")
    further = lesion_frame(np.random.default_rng(1), 12, 8).assign(age=40.0)
    further = further.assign(who=further["patient"].str.partition("_")[0])
    assert brainrad.validate(tmp_path / "model.brainrad", further, group="who").metrics["may_hold_training_patients"]


def test_further_lesions_do_not_carry_a_variable_through_the_screening():
    once = FRAME[FRAME["patient"].str.endswith("L1")].sort_values("label")
    once = once.assign(age=np.r_[np.arange(40.0, 60), np.arange(42.0, 62)])
    many = once.loc[once.index.repeat(9)].assign(lesion=list(range(9)) * 40)
    many = many.assign(**{name: many[name] + many["lesion"] / 100 for name in FRAME.columns[2:]})
    for frame in (once, many):
        assert not screened_clinical(split_cohort(read_table(frame, clinical="age"), STUDIES["gbm-vs-met"]).train).size
