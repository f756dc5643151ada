import csv
import json
import sys
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from scipy.integrate import trapezoid
from sklearn.ensemble import RandomForestClassifier
from sklearn.inspection import permutation_importance as sklearn_importance
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from brainrad.api import train, validate
from brainrad.cli.main import main
from brainrad.papers import posterior_fossa
from brainrad.papers.posterior_fossa import permutation
from brainrad.samples.ratios import statistics
from brainrad.samples.tables import posterior_fossa_table
from brainrad.studies.posterior_fossa import PAPER_CLASSIFIERS, POSTERIOR_FOSSA
from brainrad.studies.search import LASSO, Search, grid
from brainrad.tables.read import read_table
from brainrad.training.classifiers import installed
from Testing.papers.plain_loop import largest_difference, plain_loop

TABLE = posterior_fossa_table()
RATIOS = [name for name in TABLE.imaging if name.endswith("_Ratio")]
# The search has its own tests.
STUDY = replace(POSTERIOR_FOSSA, quick=Search(candidates=(*grid(("ratios",), ("lda",)), LASSO), repeats=1))


def trained(table=TABLE, *, classifiers=("logistic", "decision-tree"), jobs=1, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(posterior_fossa, "PAPER_CLASSIFIERS", classifiers)
        return train(STUDY, table, jobs=jobs, **options)


def cohort(*labels, each=112, columns=TABLE.imaging, **changes):
    frame = TABLE.frame[TABLE.frame["label"].isin(labels)] if labels else TABLE.frame
    frame = frame.groupby("label").head(each)[["patient", "label", *columns]].reset_index(drop=True)
    return replace(TABLE, frame=frame.assign(**changes), roles=replace(TABLE.roles, imaging=tuple(columns)))


def charts(result):
    return {chart.key: chart for section in result.sections for chart in section.charts}


def f1(metrics, task, classifier):
    return metrics["tasks"][task]["classifiers"][classifier]["f1"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("paper") / "run"


@pytest.fixture(scope="module")
def paper(folder):
    return trained(classifiers=PAPER_CLASSIFIERS[:-1], paper=True, out=folder)


def test_the_papers_scores_equal_a_plain_scikit_learn_loop(paper, folder):
    written = json.loads((folder / "metrics.json").read_text())["paper"]
    assert len(written["tasks"]) == 7 and written["features"] == list(TABLE.imaging)
    assert largest_difference(written, plain_loop(TABLE.frame, left_out=["catboost"])) < 1e-12


def test_catboost_joins_under_paper_and_equals_the_plain_loop():
    pytest.importorskip("catboost")
    table = cohort("MB", "EP", each=11, columns=("ADC_Tumor", "ADC_Ratio", "T2_Ratio"))
    result = trained(table, classifiers=PAPER_CLASSIFIERS, paper=True)
    assert len(result.metrics["paper"]["tasks"]["MB-EP"]["classifiers"]) == 7 + installed("xgboost")
    assert largest_difference(result.metrics["paper"], plain_loop(table.frame)) < 1e-12


def test_the_papers_tables_and_figures_are_written_and_marked(paper, folder):
    figures = ("densities", "overlap", "scatter-ratio", "correlation", "importance-random-forest", "importance-overlap")
    assert all((folder / "figures" / f"{name}.png").stat().st_size for name in figures)
    tables = sorted((folder / "tables").glob("classifiers-*.csv"))
    assert len(tables) == len(charts(paper)["best-classifiers-optimistic"].rows) == 7
    assert "optimistic" in charts(paper)["classifiers-MB-EP-optimistic"].title and paper.metrics["paper"]["optimistic"]


def test_table_2_holds_each_tasks_highest_f1(paper):
    for (task, _, _, _, shown), found in zip(
        charts(paper)["best-classifiers-optimistic"].rows, paper.metrics["paper"]["tasks"].values(), strict=True
    ):
        assert f1(paper.metrics["paper"], task, found["best"])["mean"] == pytest.approx(
            max(one["f1"]["mean"] for one in found["classifiers"].values())
        )
        splits = 100 * np.array(f1(paper.metrics["paper"], task, found["best"])["splits"])
        assert shown == f"{splits.mean():.2f} ± {splits.std(ddof=1):.2f}"


def test_the_written_splits_and_mistakes_give_back_the_scores_and_matrices(paper, folder):
    def rows(name, **wanted):
        place = "tables" if name == "all-confusion-matrices" else "patients"
        with open(folder / place / f"{name}-optimistic.csv", encoding="utf-8-sig") as file:
            return [row for row in csv.DictReader(file) if wanted.items() <= row.items()]

    labels, task = TABLE.frame.set_index("patient")["label"], "MB-EP-PA-BG"
    for split in range(1, 6):
        tested = [row["Patient"] for row in rows("splits", Task=task) if row[f"Split {split}"] == "test"]
        fit = {"Task": task, "Classifier": "SVM", "Split": str(split)}
        wrong = {row["Patient"]: row["Called"] for row in rows("all-misclassified", **fit)}
        truth, called = labels[tested].to_numpy(), np.array([wrong.get(one, labels[one]) for one in tested])
        assert len(tested) == 51 and set(wrong) <= set(tested)
        score = f1(paper.metrics["paper"], task, "svm")["splits"][split - 1]
        assert f1_score(truth, called, average="macro") == pytest.approx(score)
        (ependymomas,) = rows("all-confusion-matrices", **fit, Class="EP")
        assert int(ependymomas["Called MB"]) == ((truth == "EP") & (called == "MB")).sum()


def test_no_file_that_is_meant_for_sharing_names_a_patient(paper, folder):
    patient = charts(paper)["misclassified-optimistic"].rows[0][1].encode()
    naming = {file.relative_to(folder).parts[0] for file in folder.rglob("*.*") if patient in file.read_bytes()}
    assert naming == {"predictions.csv", "patients"}


def test_the_papers_auc_is_the_best_classifiers_mean_over_the_splits():
    result = trained(classifiers=("logistic",), paper=True)
    z, y, areas = StandardScaler().fit_transform(TABLE.frame[list(TABLE.imaging)]), TABLE.frame["label"], []
    for state in range(1, 6):
        z_train, z_test, y_train, y_test = train_test_split(z, y, test_size=0.45, stratify=y, random_state=state)
        probabilities = LogisticRegression().fit(z_train, y_train).predict_proba(z_test)
        areas.append(roc_auc_score(y_test, probabilities, multi_class="ovo"))
    assert result.metrics["paper"]["auc"] == pytest.approx(np.mean(areas))


def test_overlap_and_correlation_equal_scipys(paper):
    frame, found = TABLE.frame, charts(paper)
    x = np.linspace(-5, 12, 20001)
    curves = [stats.gaussian_kde(frame["ADC_Ratio"][frame["label"] == label])(x) for label in ("EP", "BG")]
    expected = trapezoid(np.minimum(*curves), x)
    assert paper.metrics["overlap"]["EP-BG"]["ADC_Ratio"] == pytest.approx(expected, abs=1e-3)
    for a, b, patients, r, p in found["correlations"].rows:
        assert (patients, r, p) == pytest.approx((112, *stats.pearsonr(frame[a], frame[b])))
    assert len(found["correlations"].rows) == len(list(combinations(TABLE.imaging, 2)))
    heatmap = found["correlation"]
    cell = heatmap.values[heatmap.rows.index("ADC_Ratio"), heatmap.columns.index("T2_Tumor")]
    assert cell == pytest.approx(frame["ADC_Ratio"].corr(frame["T2_Tumor"]))


def test_forest_importance_is_the_mean_over_the_splits_and_falls_with_overlap(paper):
    z = StandardScaler().fit_transform(TABLE.frame[list(TABLE.imaging)].to_numpy())
    chosen = TABLE.frame["label"].isin(["PA", "BG"]).to_numpy()
    x, y, expected = z[chosen], TABLE.frame["label"][chosen], []
    for state in range(1, 6):
        x_train, _, y_train, _ = train_test_split(x, y, test_size=0.45, stratify=y, random_state=state)
        expected.append(RandomForestClassifier(random_state=0).fit(x_train, y_train).feature_importances_)
    forest, shared = charts(paper)["importance-random-forest"], charts(paper)["overlap"]
    assert forest.values[:, forest.columns.index("PA-BG")] == pytest.approx(np.mean(expected, axis=0))
    rho = stats.spearmanr(shared.values.ravel(), forest.values[:, :6].ravel()).statistic
    assert paper.metrics["importance_overlap_spearman"]["random-forest"] == pytest.approx(rho) and rho < -0.5


def test_by_default_the_tasks_scale_log_ratios_inside_each_split(paper):
    result = trained(classifiers=("logistic", "catboost"))
    found = result.metrics["comparison"]
    x, y = np.log(TABLE.frame[RATIOS]), TABLE.frame["label"]
    for state, score in zip(found["random_states"], f1(found, "MB-EP-PA-BG", "logistic")["splits"], strict=True):
        x_train, x_test, y_train, y_test = train_test_split(x, y, test_size=0.45, stratify=y, random_state=state)
        called = make_pipeline(StandardScaler(), LogisticRegression()).fit(x_train, y_train).predict(x_test)
        assert score == pytest.approx(f1_score(y_test, called, average="macro"))
    assert "paper" not in result.metrics and list(found["tasks"]["MB-EP"]["classifiers"]) == ["logistic"]
    assert result.metrics["estimate"] == paper.metrics["estimate"]


def test_permutation_importance_agrees_with_scikit_learns(monkeypatch):
    monkeypatch.setattr(permutation, "SHUFFLES", 200)
    x = np.random.default_rng(0).normal(size=(200, 3))
    y = (x @ [2, 1, 0] > 0).astype(int)
    model = LogisticRegression().fit(x[:100], y[:100])
    ours = permutation.permutation_importance(model.predict, lambda a, b: (a == b).mean(), x[100:], y[100:], seed=0)
    theirs = sklearn_importance(model, x[100:], y[100:], n_repeats=200, random_state=0).importances_mean
    assert ours == pytest.approx(theirs, abs=0.015)


def test_noise_scores_at_chance_and_a_tree_that_learned_it_by_heart_leans_on_nothing():
    areas, scores, falls = [], [], []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        table = cohort("MB", "BG", each=34, **{name: rng.lognormal(size=68) for name in RATIOS})
        result = trained(table, classifier="decision-tree", seed=seed)
        areas.append(result.metrics["estimate"]["auc"])
        scores.append(f1(result.metrics["comparison"], "MB-BG", "decision-tree")["mean"])
        falls += [*result.metrics["permutation_importance"].values()]
        falls += [*charts(result)["importance-permutation"].values.ravel()]
    assert (np.mean(areas), np.mean(scores)) == pytest.approx((0.5, 0.5), abs=0.07)
    assert abs(np.mean(falls)) < 0.02


def test_the_result_is_the_same_at_any_number_of_jobs():
    table, classifiers = cohort("MB", "EP", each=11), ("linear-svm", "random-forest", "xgboost")
    one, two = (trained(table, classifiers=classifiers, jobs=jobs, seed=3) for jobs in (1, 2))
    assert one.metrics == two.metrics


@pytest.mark.parametrize("failure", ["raise ModuleNotFoundError", "raise RuntimeError('built for another NumPy')"])
def test_a_booster_that_does_not_load_is_named_and_the_rest_run(failure, tmp_path, monkeypatch):
    for name in ("xgboost", "catboost"):
        (tmp_path / f"{name}.py").write_text(failure)
        monkeypatch.delitem(sys.modules, name, raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    result = trained(cohort("MB", "PA", each=10), classifiers=("svm", "xgboost", "catboost"), paper=True)
    assert result.metrics["paper"]["not_installed"] == ["xgboost", "catboost"]
    assert list(result.metrics["paper"]["tasks"]["MB-PA"]["classifiers"]) == ["svm"]
    assert all(any(name in warning for warning in result.warnings) for name in ("XGBoost", "CatBoost"))


def test_held_out_patients_take_no_part():
    held = np.arange(112) % 4 == 0
    split = trained(cohort(split=np.where(held, "external", "train")), paper=True)
    alone = trained(replace(TABLE, frame=TABLE.frame[~held]), paper=True)
    assert all(split.metrics[key] == alone.metrics[key] for key in ("paper", "overlap", "permutation_importance"))


@pytest.mark.parametrize("paper", [False, True])
def test_other_tumor_types_fewer_sequences_and_gaps_train_too(paper):
    table = cohort("MB", "EP", "PA", columns=("ADC_Ratio", "T2_Tumor", "T2_Ratio"))
    table.frame["label"] = table.frame["label"].replace({"EP": "ATRT", "PA": "JPA"})
    table.frame.loc[::9, ["T2_Tumor", "T2_Ratio"]] = np.nan
    result = trained(table, paper=paper)
    found = result.metrics["paper" if paper else "comparison"]
    assert list(found["tasks"]) == ["MB-PA", "MB-ATRT", "PA-ATRT", "MB-PA-ATRT"] and len(found["features"]) == 2 + paper
    assert f1(found, "MB-PA", "logistic")["mean"] > 0.8 and set(result.model.needed_sequences) == {"T2", "ADC"}


def test_one_sequence_and_two_types_make_one_task(tmp_path):
    table = cohort("MB", "PA", each=5, columns=("ADC_Ratio",), label=["MB"] * 5 + ["ATRT"] * 5)
    result = trained(table, classifiers=PAPER_CLASSIFIERS[:-1], out=tmp_path / "run")
    assert list(result.metrics["comparison"]["tasks"]) == ["MB-ATRT"] and "correlation" not in charts(result)
    assert "nan" not in " ".join(text for section in result.sections for text in section.paragraphs).split()


def test_a_texture_that_holds_the_signal_is_deployed_and_found_important():
    rng, texture = np.random.default_rng(0), "T2_original_glcm_Contrast"
    table = cohort("MB", "BG", each=30, columns=RATIOS, **{name: rng.lognormal(size=60) for name in RATIOS})
    frame = table.frame.assign(**{texture: rng.normal(size=60) + 3 * (table.frame["label"] == "BG")})
    result = trained(replace(table, frame=frame, roles=replace(table.roles, imaging=(*RATIOS, texture))))
    assert next(iter(result.metrics["permutation_importance"])) == texture
    assert result.metrics["comparison"]["features"] == RATIOS
    without = trained(replace(table, frame=frame.drop(columns=RATIOS), roles=replace(table.roles, imaging=(texture,))))
    assert "comparison" not in without.metrics and any("needs ratio columns" in one for one in without.warnings)


def test_the_sample_table_has_the_group_statistics():
    frames = [posterior_fossa_table(seed).frame for seed in range(20)]
    means = np.mean([np.log(one[RATIOS]).groupby(one["label"], sort=False).mean() for one in frames], axis=0)
    assert TABLE.frame["label"].value_counts(sort=False).to_dict() == {"MB": 42, "EP": 11, "PA": 25, "BG": 34}
    assert means == pytest.approx(np.array(statistics()["log_ratio_mean"]), abs=0.06)


def test_the_sample_command_writes_a_table_that_the_shipped_model_validates_on(tmp_path, capsys):
    path = str(tmp_path / "cohort.csv")
    assert main(["sample", "posterior-fossa", "--table", "--out", path]) == 0
    assert read_table(path).frame[RATIOS].equals(TABLE.frame[RATIOS])
    result = validate("posterior-fossa", path)
    assert result.synthetic and result.metrics["estimate"]["auc"] > 0.85
    assert main(["sample", "posterior-fossa", "--table", "--out", path]) == 2
    assert main(["sample", "gbm-vs-met", "--table", "--out", str(tmp_path / "other.csv")]) == 2
    assert "Only posterior-fossa" in capsys.readouterr().err
