import numpy as np
import pytest

from brainrad.core.errors import TableError
from brainrad.core.options import ValidateOptions
from brainrad.studies.catalog import STUDIES
from brainrad.tables.read import read_table
from brainrad.training import deploy, lasso
from brainrad.training.cohort_split import split_cohort
from brainrad.training.evaluate import evaluate
from brainrad.training.folds import assign_folds, split_patients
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
