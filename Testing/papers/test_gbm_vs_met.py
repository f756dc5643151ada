import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict, cross_validate

from brainrad.api import train
from brainrad.core.parallel import workers
from brainrad.papers.gbm_vs_met import replication
from brainrad.papers.gbm_vs_met.charts import grid_charts
from brainrad.papers.gbm_vs_met.grid import WaveletGrid, nested_grid, paper_cells
from brainrad.papers.gbm_vs_met.verdict import wavelet_verdict
from brainrad.stats.predictions import Predictions
from brainrad.studies.gbm_vs_met import GBM_VS_MET, PAPER_CLASSIFIERS
from brainrad.studies.search import LASSO, WAVELET_BANKS, Candidate, Search, grid
from brainrad.training.candidates import fit_candidate
from brainrad.training.folds import assign_folds
from Testing.models.bundled_only import run_bundled
from Testing.training.cohorts import changed, search, study, table
from Testing.training.simulated import as_table


def small(quick=("selected", "db5"), full=("selected", "db5", "coif1", "bior2.2"), of=("logistic", "naive-bayes")):
    return replace(GBM_VS_MET, quick=Search(candidates=grid(quick, of)), full=Search(candidates=grid(full, of)))


def trained(source, which=None, /, **options):
    return train(which or small(), source, **({"repeats": 1, "jobs": 1} | options))


def charts(result):
    return {chart.key: chart for section in result.sections for chart in section.charts}


def spread_apart():
    """The classes differ in spread alone, which a linear model sees only in the wavelet's energies."""
    rng, y = np.random.default_rng(0), np.arange(80) % 2
    return as_table(rng.normal(size=(80, 16)) * (1 + 2 * y[:, None]), y)


def test_quick_has_db5_and_full_all_31_banks_by_the_eight_classifiers():
    assert len(set(PAPER_CLASSIFIERS)) == 8
    assert set(paper_cells(GBM_VS_MET.quick.candidates)) == set(grid(("selected", "db5"), PAPER_CLASSIFIERS))
    assert len(set(paper_cells(GBM_VS_MET.full.candidates))) == 32 * 8


def test_the_default_search_gives_the_papers_tables_and_figures():
    result = trained(table(patients=30), GBM_VS_MET)
    found = charts(result)
    assert {"lasso-path", "selection-frequency", "roc-without-wavelets", "roc-with-wavelets"} <= set(found)
    assert [len(found[f"table-{number}"].rows) for number in range(2, 9)] == [8, 1, 1, 1, 8, 8, 8]
    assert len(found["roc-tests"].rows) == 28
    areas = {(one["features"], one["classifier"]): one["auc"] for one in result.metrics["candidates"]}
    expected = [[areas[features, name] for name in PAPER_CLASSIFIERS] for features in ("selected", "db5")]
    np.testing.assert_allclose(found["wavelet-grid"].values, expected)
    assert result.metrics["wavelets"]["auc_with"] == pytest.approx(result.metrics["estimate"]["auc"])
    assert result.answers == (result.metrics["wavelets"]["sentence"],)
    assert "paper" not in result.metrics


def test_a_cell_that_was_dropped_early_stays_empty(monkeypatch):
    monkeypatch.setattr("brainrad.training.inner_cv.SLOW", ("naive-bayes",))
    found = charts(trained(table(), search="full"))
    assert np.isnan(found["wavelet-grid"].values).sum(axis=0).tolist() == [0, 1]
    assert "dropped early" in found["table-5"].caption


def test_the_best_banks_p_value_allows_for_the_number_of_banks():
    rng, y, folds = np.random.default_rng(0), np.arange(100) % 2, np.arange(100)[None] // 20
    cells = {
        cell: Predictions.from_scores(y, rng.normal(size=100) + y * (4 if cell.features == "db7" else 0.3), folds=folds)
        for cell in grid(("selected", *WAVELET_BANKS), ("logistic",))
    }
    best, plain = cells[Candidate("db7", "logistic")], cells[Candidate("selected", "logistic")]
    (row,) = next(chart for chart in grid_charts(WaveletGrid(cells)) if chart.key == "table-6").rows
    after, before = best.auc().value, plain.auc().value
    assert row[1] == "db7"
    assert row[2:5] == pytest.approx((after, before, round(100 * (after / before - 1))))
    assert row[5] == pytest.approx(31 * best.compare(plain).corrected_t_p)


def test_wavelets_are_credited_where_only_they_can_see_the_difference():
    verdict = wavelet_verdict(search(spread_apart(), small(of=("logistic",)), repeats=2))
    assert verdict["helped"]
    assert verdict["sentence"].startswith("Wavelets helped")


def test_on_noise_the_best_of_many_banks_earns_wavelets_no_credit():
    which = study(*grid(("selected", *WAVELET_BANKS[::3]), ("naive-bayes",)))
    runs = [search(table(seed, auc=0.5), which) for seed in range(4)]
    assert sum(found.best(found.cells).features != "selected" for found in map(nested_grid, runs)) >= 2
    verdicts = list(map(wavelet_verdict, runs))
    assert [one["helped"] for one in verdicts] == [False] * 4
    assert all(("AUC was" in one["sentence"]) == (one["folds_that_chose_a_wavelet"] > 0) for one in verdicts)


def test_the_figure_without_wavelets_is_that_of_a_search_that_never_had_them():
    with_them, without = (search(table(), small(quick=features)) for features in (("selected", "db5"), ("selected",)))
    assert wavelet_verdict(with_them)["auc_without"] == pytest.approx(without.estimate.value)


def test_a_named_classifier_that_takes_no_wavelets_gives_no_verdict():
    verdict = wavelet_verdict(search(table(), small(), classifier=LASSO.classifier))
    assert verdict["helped"] is None
    assert "named classifier" in verdict["sentence"]


def test_a_table_without_sequence_prefixes_trains_without_wavelets_and_says_so():
    source = table()
    result = trained(source.frame.rename(columns={name: f"f{i}" for i, name in enumerate(source.imaging)}), paper=True)
    assert "prefix" in result.metrics["wavelets"]["sentence"]
    assert any("wavelets of features were left out" in warning for warning in result.warnings)
    assert result.metrics["paper"]["cells"] == 2
    assert "table-2" in charts(result)
    assert "wavelet-grid" not in charts(result)


def test_two_sequences_are_enough_for_wavelets():
    source = table()
    assert "wavelet-grid" in charts(trained(source.frame.drop(columns=list(source.imaging[12:]))))


def test_a_third_class_trains_too():
    found = charts(trained(changed(table(), label=["GBM", "MET", "lymphoma"] * 20), paper=True))
    assert sum(key.startswith("lasso-path") for key in found) == 3
    assert np.isfinite(found["wavelet-grid-optimistic"].values).all()


def test_on_noise_the_papers_figure_is_inflated_beside_an_estimate_near_chance():
    noise = as_table(np.random.default_rng(0).normal(size=(91, 428)), np.arange(91) % 2)
    result, plain = trained(noise, paper=True), trained(noise)
    paper, estimate = result.metrics["paper"], result.metrics["estimate"]
    assert paper["optimistic"]
    assert paper["auc"] > estimate["auc_ci"][1] > 0.5 > estimate["auc_ci"][0]
    assert paper["split"]["test_patients"] == 28
    assert f"{paper['auc']:.2f}, which is optimistic" in result.warnings[-1]
    assert f"nested estimate is {estimate['auc']:.2f}" in result.warnings[-1]
    assert all(chart.title.endswith("(optimistic)") for chart in result.sections[-1].charts)
    assert (estimate, result.model.validation) == (plain.metrics["estimate"], plain.model.validation)


def replicated(run, checkpoints=None, progress=lambda *_: None):
    with workers(1):
        return replication.replicate(run, checkpoints=checkpoints, progress=progress)[0]


def test_the_papers_folds_equal_scikit_learns_on_features_selected_beforehand():
    run = search(table(auc=0.75), small(), repeats=2)
    found, cell = replicated(run), Candidate("coif1", "logistic")
    x, y = run.fitter.view("coif1").apply(run.fitter.z), run.data.y
    folds, scoring = [PredefinedSplit(assign_folds(y, 5, (0, r))) for r in range(2)], ("accuracy", "roc_auc", "f1")
    results = [cross_validate(LogisticRegression(), x, y, cv=cv, scoring=scoring) for cv in folds]
    expected = [np.concatenate([result[f"test_{name}"] for result in results]) for name in scoring]
    np.testing.assert_allclose(found.measures[cell].T, expected)
    first = cross_val_predict(LogisticRegression(), x, y, cv=folds[0], method="predict_proba")
    np.testing.assert_allclose(found.cells[cell].probabilities[0], first, atol=1e-6)


def test_the_papers_100_repeats_are_timed_before_they_start_and_resume_after_a_stop(tmp_path):
    folder, run, steps = tmp_path / "cache" / "folds", search(table(), small(), repeats=None), []

    def stop_in_the_third_repeat(*step):
        steps.append(step)
        if step[1] > 2 * 5 * 8:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        replicated(run, folder, stop_in_the_third_repeat)
    assert next(step for step in steps if "about" in step[0])[1:] == (0, 100 * 5 * 8)
    _, damaged = sorted(folder.iterdir())
    damaged.write_bytes(damaged.read_bytes()[:-40])
    run = replace(run, options=replace(run.options, repeats=3))
    resumed, whole = replicated(run, folder, lambda *step: steps.append(step)), replicated(run)
    assert "1 of 3 repeats resumed" in steps[-1][0]
    assert steps[-1][1:] == (2 * 5 * 8, 2 * 5 * 8)
    np.testing.assert_equal(resumed.measures, whole.measures)


@pytest.mark.parametrize("other", [{"source": table(1)}, {"seed": 1}])
def test_another_table_or_seed_never_resumes_a_stopped_run_and_clears_what_it_left(tmp_path, other):
    def run(source=None, seed=0):
        return search(source or table(), small(), seed=seed, repeats=2)

    def stop_in_the_second_repeat(stage, done, total):
        if done > 5 * 8:
            raise KeyboardInterrupt

    folder, second = tmp_path / "cache" / "folds", run(**other)
    with pytest.raises(KeyboardInterrupt):
        replicated(run(), folder, stop_in_the_second_repeat)
    assert any(folder.iterdir())
    np.testing.assert_equal(replicated(second, folder).measures, replicated(second).measures)
    assert not any(tmp_path.iterdir())


def test_the_same_seed_gives_the_same_result_on_any_number_of_processes():
    which = small(full=("selected", "coif1"), of=("logistic", "decision-tree"))
    one, two = (trained(table(), which, paper=True, jobs=jobs) for jobs in (1, 2))
    assert one.metrics == two.metrics
    assert charts(one)["table-5-optimistic"].rows == charts(two)["table-5-optimistic"].rows


_PREDICT = """
import json, sys
from brainrad.models.file import read_model
import numpy as np
print(json.dumps(read_model(sys.argv[1]).pipeline.probabilities(np.load(sys.argv[2])).tolist()))
"""


def test_a_saved_wavelet_model_gives_its_fits_probabilities_without_pywavelets(tmp_path):
    which = small(of=("logistic",))
    trained(spread_apart(), which, out=tmp_path / "run", paper=True)
    run = search(spread_apart(), which)
    choice = run.nested.choice
    assert choice.candidate.features == "db5"
    np.save(tmp_path / "x.npy", run.inputs(run.data))
    done = run_bundled(_PREDICT, tmp_path / "run/model.brainrad", tmp_path / "x.npy", packages=("numpy", "scipy"))
    assert not done.stderr
    fitted = choice.probabilities(fit_candidate(run.fitter, choice.candidate).probabilities(run.fitter.z))
    np.testing.assert_allclose(json.loads(done.stdout), fitted, atol=1e-6)
    assert json.loads((tmp_path / "run/metrics.json").read_text())["paper"]["repeats"] == 1
    assert not (tmp_path / ".brainrad-cache").exists()
