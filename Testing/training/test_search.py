import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from brainrad.core.errors import BrainradError
from brainrad.models.steps import LinearProjection
from brainrad.report.describe.training_run import describe_training
from brainrad.samples.tables import posterior_fossa_table
from brainrad.stats import roc
from brainrad.stats.logistic import fit_logistic
from brainrad.studies.search import LASSO, LOGISTIC_MODELS, RIDGE, Candidate, grid
from brainrad.training import candidates, nested
from brainrad.training.calibration import fit_calibration
from brainrad.training.candidates import fit_candidate
from brainrad.training.cohort_split import split_cohort
from Testing.training.cohorts import changed, labels, search, study, table, with_clinical
from Testing.training.simulated import draw

FAST = study(LASSO, RIDGE, *grid(("selected", "db5"), ("naive-bayes", "decision-tree", "knn")))
CSF = study(name="csf-dissemination")


def with_age(source, gap=3.0):
    return with_clinical(source, age=4 + gap * labels(source) + 6 * np.random.default_rng(1).random(len(source.frame)))


def test_noise_gives_an_auc_near_one_half():
    estimates = [search(table(seed, features=200, auc=0.5), FAST, seed=seed).estimate for seed in range(8)]
    assert np.mean([one.value for one in estimates]) == pytest.approx(0.5, abs=0.07)
    assert sum(one.low <= 0.5 <= one.high for one in estimates) >= 7


@pytest.mark.parametrize("which", [FAST, CSF])
def test_nothing_that_scores_a_patient_has_seen_their_fold(which, monkeypatch):
    source = with_age(table(auc=0.8, site=["a", "b"] * 30))
    monkeypatch.setattr(nested, "_by_site", lambda *_: {})
    before = search(source, which, combat=True).nested
    fold = before.folds[0]
    monkeypatch.setattr(nested, "assign_folds", lambda *_: fold)
    # Everything changes in the fold, but for the features of one patient.
    watched, *others = np.flatnonzero(fold == 0)
    frame = source.frame.copy()
    frame.loc[fold == 0, "label"] = [str(1 - label) for label in labels(source)[fold == 0]]
    frame.loc[others, [*source.imaging, "age"]] *= 3
    after = search(replace(source, frame=frame), which, combat=True).nested
    assert np.array_equal(after.probabilities[0, watched], before.probabilities[0, watched])
    assert after.outer_folds[0].choice.threshold == before.outer_folds[0].choice.threshold
    assert not np.allclose(after.probabilities[0, fold == 1], before.probabilities[0, fold == 1])


def test_held_out_cohorts_change_nothing_that_is_trained():
    source = with_age(table(patients=80, split=["train"] * 60 + ["internal", "external"] * 10))
    source = with_clinical(source, sex=["f", "m"] * 30 + ["other"] * 20)
    whole, alone = search(source, CSF), search(replace(source, frame=source.frame[:60]), CSF)
    assert np.array_equal(whole.nested.probabilities, alone.nested.probabilities)
    assert whole.nested.choice.threshold == alone.nested.choice.threshold
    assert np.array_equal(*(run.pipeline.probabilities(run.inputs(run.data)) for run in (whole, alone)))


def test_the_same_seed_gives_the_same_result_on_any_number_of_processes():
    one, two, other = (search(table(), FAST, jobs=jobs, seed=seed) for jobs, seed in ((1, 0), (2, 0), (1, 1)))
    assert np.array_equal(one.nested.probabilities, two.nested.probabilities)
    assert not np.array_equal(one.nested.probabilities, other.nested.probabilities)


def test_a_dask_cluster_gives_the_same_result():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        remote = search(table(), FAST, jobs=None, scheduler=cluster.scheduler_address)
    assert np.array_equal(remote.nested.probabilities, search(table(), FAST).nested.probabilities)


def test_the_best_candidate_that_keeps_no_rows_is_deployed_unless_another_is_named():
    source, which = table(), study(*grid(("selected",), ("knn", "svm", "decision-tree", "naive-bayes")))
    run = search(source, which)
    areas = {c.classifier: run.candidate_predictions(c).auc().value for c in run.candidates.compared}
    assert run.nested.choice.candidate.classifier == max(("decision-tree", "naive-bayes"), key=areas.get)
    assert not {outer.choice.candidate.classifier for outer in run.nested.outer_folds} & {"knn", "svm"}
    named = search(source, which, classifier="SVM")
    assert named.nested.choice.candidate.classifier == "svm"
    assert named.estimate.value == pytest.approx(areas["svm"])


def test_every_stored_pipeline_gives_the_probabilities_of_its_fit():
    source = with_clinical(with_age(table(site=["a", "b"] * 30)), sex=["f", "m", "m"] * 20)
    source.frame.iloc[::7, 5] = np.nan
    run = search(source, CSF, combat=True)
    for candidate in (*CSF.quick.candidates, *FAST.quick.candidates, *candidates.BASELINES[1:]):
        fit = fit_candidate(run.fitter, candidate)
        stored = replace(run, pipeline=run.fitter.pipeline(fit))
        probabilities = stored.pipeline.probabilities(stored.inputs(run.data))
        np.testing.assert_allclose(probabilities, fit.probabilities(run.fitter.z), atol=1e-9)


def test_slow_classifiers_run_only_on_the_best_wavelet_banks(monkeypatch):
    monkeypatch.setattr("brainrad.training.inner_cv.SLOW", ("decision-tree",))
    banks = ("db2", "db5", "coif1", "bior2.2", "sym6")
    run = search(table(), study(*grid(banks, ("naive-bayes", "decision-tree"))))
    merit = {bank: run.candidate_predictions(Candidate(bank, "naive-bayes")).auc().value for bank in banks}
    complete = {bank for bank in banks if run.nested.scores(Candidate(bank, "decision-tree")) is not None}
    assert complete == set(sorted(banks, key=merit.get, reverse=True)[:2])


def test_the_combined_model_is_a_regression_on_out_of_fold_rad_scores_and_age_in_years():
    source = with_age(table(auc=0.95))
    run = search(source, CSF)
    assert run.nested.choice.candidate.classifier == "combined"
    step = run.pipeline.steps[-1]
    assert isinstance(step, LinearProjection)
    assert step.names == ("rad-score", "age")
    terms = run.pipeline.transform(run.inputs(run.data))
    assert terms[:, 1] == pytest.approx(source.frame["age"].to_numpy())
    fitted = fit_logistic(np.column_stack([run.fitter.training_rad_scores, terms[:, 1]]), run.data.y).coefficients
    assert run.pipeline.probabilities(run.inputs(run.data))[:, 1] == pytest.approx(
        expit(fitted[0] + terms @ fitted[1:])
    )
    assert fitted[1] < fit_logistic(terms, run.data.y).coefficients[1]


def test_any_two_class_study_may_list_the_logistic_models_and_gets_their_nomogram():
    run = search(with_age(table(auc=0.95)), study(*LOGISTIC_MODELS), classifier="combined")
    assert [axis.name for axis in run.model.nomogram] == ["rad-score", "age"]
    assert {"nomogram", "odds-ratios", "models-delong"} <= {chart.key for chart in describe_training(run).charts}


def test_the_smallest_cohort_trains():
    run = search(table(patients=10), FAST)
    assert np.isfinite(run.nested.probabilities).all()
    assert run.estimate.high - run.estimate.low > 0.5


def chosen(source, name, classifier=None):
    which = study(name=name)
    return candidates.choose_candidates(split_cohort(source, which).train, which.quick, classifier)


def test_a_table_without_sequences_or_clinical_columns_says_what_was_left_out():
    source = table()
    bare = replace(source, roles=replace(source.roles, imaging=source.imaging[:6]))
    assert "wavelets of features were left out" in chosen(bare, "gbm-vs-met").notes[0]
    assert {c.features for c in chosen(bare, "gbm-vs-met").compared} == {"selected", "all"}
    assert "radiomic model alone" in chosen(source, "csf-dissemination").notes[0]
    assert [c.classifier for c in chosen(source, "csf-dissemination").eligible] == ["radiomic"]


def test_pyradiomics_features_join_the_ratios_as_further_candidates():
    source = posterior_fossa_table()
    assert {c.features for c in chosen(source, "posterior-fossa").compared} == {"ratios"}
    name = "T2_original_glcm_Contrast"
    more = replace(
        changed(source, **{name: np.sin(np.arange(112))}), roles=replace(source.roles, imaging=(*source.imaging, name))
    )
    assert {c.features for c in chosen(more, "posterior-fossa").compared} == {"ratios", "selected"}
    run = search(more, study(LASSO, name="posterior-fossa"))
    assert run.estimate.value > 0.8


def test_a_missing_package_is_said_and_the_rest_run(monkeypatch):
    for name in ("xgboost", "catboost"):
        monkeypatch.setitem(sys.modules, name, None)
    found = chosen(posterior_fossa_table(), "posterior-fossa")
    assert "XGBoost is not installed" in found.notes[0]
    assert len(found.compared) == 7
    with pytest.raises(BrainradError, match="pip install catboost"):
        chosen(posterior_fossa_table(), "posterior-fossa", "catboost")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classifier": "forest"}, "no classifier 'forest'.*random-forest"),
        ({"classifier": "combined"}, "needs clinical variables"),
        ({"combat": True}, "needs a site column"),
        ({"repeats": 0}, "`repeats` must be"),
        ({"search": "all"}, "quick or full"),
    ],
)
def test_a_wrong_option_is_refused(options, message):
    with pytest.raises(BrainradError, match=message):
        search(table(), CSF, **options)


def test_calibration_undoes_overconfidence_and_never_reverses_a_ranking():
    rng = np.random.default_rng(0)
    odds = rng.normal(size=4000)
    y = (rng.random(4000) < expit(odds)).astype(int)
    sure = np.column_stack([expit(-3 * odds - 1), expit(3 * odds + 1)])
    assert fit_calibration(sure, y).apply(sure)[:, 1] == pytest.approx(expit(odds), abs=0.03)
    assert 0 < fit_calibration(sure, 1 - y).slope < 0.05


def test_simulated_cohorts_have_the_stated_best_auc():
    x, y = draw(np.random.default_rng(0), 20000, 120, 0.8)
    assert roc.auc(y, x[:, np.arange(120) % 40 < 2].sum(axis=1)) == pytest.approx(0.8, abs=0.01)
