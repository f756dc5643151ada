import html
import json
import os
import re
import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, roc_auc_score

import brainrad
from brainrad.cli.main import main
from brainrad.core.errors import BrainradError
from brainrad.core.options import ValidateOptions
from brainrad.models.file import save_model
from brainrad.models.steps import Harmonize
from brainrad.report.describe.validation_run import describe_validation
from brainrad.report.findings import Findings
from brainrad.samples.tables import posterior_fossa_table
from brainrad.tables.write import write_table
from brainrad.training.validation import validate_model
from Testing.training.cohorts import LASSO_ONLY, changed, labels, study, table, with_clinical
from Testing.training.simulated import as_table

SOURCE = table(patients=90)


def rows(start, stop):
    return replace(SOURCE, frame=SOURCE.frame[start:stop].reset_index(drop=True))


def charts(result):
    return {chart.key: chart for chart in result.charts}


def train(source, which=LASSO_ONLY, **options):
    return brainrad.train(which, source, **{"jobs": 1, "repeats": 1, **options})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A run of the command on the first 60 patients, with 30 held out."""
    folder = tmp_path_factory.mktemp("run")
    write_table(changed(SOURCE, split=["train"] * 60 + ["external"] * 30), folder / "table.csv")
    command = ["train", "csf-dissemination", str(folder / "table.csv"), "--out", str(folder / "out")]
    assert main([*command, "--repeats", "2", "--jobs", "1"]) == 0
    return folder


@pytest.fixture(scope="module")
def model(folder):
    return brainrad.load_model(folder / "out" / "model.brainrad")


def test_the_metrics_follow_from_the_written_predictions(folder, model):
    metrics = json.loads((folder / "out" / "metrics.json").read_text())
    written = pd.read_csv(folder / "out" / "predictions.csv")
    inner, external = (written[written["split"] == split] for split in ("train", "external"))
    folds = [(fold, name) for name in ("", "_repeat2") for _, fold in inner.groupby(f"fold{name}")]
    areas = [roc_auc_score(fold["label"], fold[f"p_1{name}"]) for fold, name in folds]
    f1 = f1_score([*inner["label"]] * 2, [*inner["call"], *inner["call_repeat2"]], average="macro")
    assert metrics["patients"] == 60
    assert metrics["estimate"]["auc"] == pytest.approx(np.mean(areas))
    assert metrics["estimate"]["macro_f1"] == pytest.approx(f1)
    assert metrics["external"]["auc"] == pytest.approx(roc_auc_score(external["label"], external["p_1"]))
    assert metrics["synthetic"]
    assert model.synthetic


def test_the_saved_model_gives_the_held_out_predictions_and_holds_no_ids(folder, model):
    written = pd.read_csv(folder / "out" / "predictions.csv")[60:]
    predictions = brainrad.predict_table(model, rows(60, 90))
    scored = [(one, p) for one, p in zip(predictions, written["p_1"], strict=True) if one.probabilities]
    assert len(scored) >= 28
    assert all(one.probabilities["1"] == pytest.approx(p) for one, p in scored)
    assert "p17" not in repr(model)


def test_an_earlier_run_is_not_replaced_unasked(folder, capsys):
    assert main(["train", "csf-dissemination", str(folder / "table.csv"), "--out", str(folder / "out")]) == 2
    assert "already exists" in capsys.readouterr().err


def test_validation_leaves_out_the_training_cohort_where_it_recognizes_it(folder, tmp_path):
    command = ["validate", str(folder / "out" / "model.brainrad"), str(folder / "table.csv")]
    assert main([*command, "--out", str(tmp_path)]) == 0
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert metrics["patients"] == 30
    reasons = pd.read_csv(tmp_path / "patients" / "left-out.csv", index_col="Patient")["Reason"]
    assert reasons["p0"] == "The model was trained on this patient."
    assert metrics["left_out"] == len(reasons)
    assert not metrics["may_hold_training_patients"]
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "60 that the model was trained on" in page and ">p59<" not in page


def test_validation_on_training_patients_says_so_first(folder, model):
    shuffled = replace(SOURCE, frame=SOURCE.frame[:60][::-1].assign(patient=[f"new{i}" for i in range(60)]))
    assert "very patients that it was trained on" in brainrad.validate(model, shuffled).opening[2]
    some = brainrad.validate(folder / "out" / "model.brainrad", rows(50, 90))
    assert some.warnings[0].startswith("10 of the patients have the id of a training patient")
    assert some.metrics["may_hold_training_patients"]
    assert "optimistic" not in brainrad.validate(folder / "out" / "model.brainrad", rows(60, 90)).opening[2]


def test_validation_matches_other_labels_only_when_told(model):
    source = rows(60, 90)
    other = changed(source, label=np.where(labels(source), "M+", "M0"))
    with pytest.raises(BrainradError, match="`positive`"):
        brainrad.validate(model, other)
    assert brainrad.validate(model, other, positive="M+").metrics == brainrad.validate(model, source).metrics


def test_the_shipped_model_is_validated_on_fewer_classes_and_sequences():
    source = posterior_fossa_table(1)
    frame = source.frame.drop(columns="T1CE_Ratio").replace({"label": {"EP": "ATRT", "MB": "medulloblastoma"}})
    frame.loc[0, "ADC_Ratio"] = 50.0
    result = brainrad.validate("posterior-fossa", frame)
    assert result.metrics["patients"] == result.metrics["in_range"]["patients"] + result.metrics["no_diagnosis"] == 101
    assert result.predictions.rows[0][-2] == "no" and "range" in result.predictions.rows[0][-1]
    assert "would give no diagnosis" in result.opening[1]
    assert result.metrics["estimate"]["auc"] > 0.8
    assert "T1CE" not in result.opening[2]


def only_site(share):
    rng = np.random.default_rng(0)
    y = np.arange(90) % 2
    north = np.where(rng.random(90) < share, y, 1 - y)
    x = rng.normal(size=(90, 24)) + 2 * np.outer(north, rng.normal(size=24))
    return as_table(x, y, site=np.where(north, "North", "South"))


def test_a_cohort_whose_only_signal_is_its_site_is_exposed_in_the_opening():
    result = train(only_site(0.85))
    assert result.metrics["estimate"]["auc"] > 0.75
    assert result.metrics["sites"]["within_site_auc"] < 0.65
    assert result.opening[2].startswith("Site alone predicts the label")
    low, high = result.metrics["sites"]["within_site_auc_ci"]
    assert low < 0.5 < high and f"{low:.2f} to {high:.2f}" in result.opening[2]
    assert result.opening[2] in result.model.limits
    assert "nothing shows that the model knows more than the site" in train(only_site(1.0)).opening[2]


def test_combat_removes_that_signal_and_is_stored_in_the_model():
    result = train(only_site(0.85), combat=True)
    assert result.metrics["estimate"]["auc"] < 0.65
    assert any(isinstance(step, Harmonize) for step in result.model.pipeline.steps)


def test_a_real_signal_holds_at_each_site_and_stands_beside_the_baselines():
    rng = np.random.default_rng(0)
    volume = np.exp(labels(SOURCE) + rng.normal(size=90))
    source = changed(SOURCE, site=["a", "b", "c"] * 30, diagnostics_tumor_volume_ml=volume)
    result = train(with_clinical(source, age=rng.uniform(1, 15, 90)))
    assert result.metrics["sites"]["leave_one_out_auc"] > 0.75
    assert "at a site that was left out" in result.opening[1]
    assert result.metrics["baselines"]["volume"]["auc"] == pytest.approx(
        roc_auc_score(labels(SOURCE), volume), abs=0.04
    )
    assert result.metrics["baselines"]["clinical"]["auc"] < 0.65
    assert "for tumor volume alone" in result.opening[1]


def test_a_real_table_trains(data):
    result = train(data / "tables" / "Li2020.csv.gz", study(name="csf-dissemination"))
    assert result.metrics["patients"] == 51
    assert result.model.recipe is None


@pytest.mark.skipif(os.name == "nt", reason="there the command is quoted for PowerShell")
@pytest.mark.parametrize(("no", "yes", "positive"), [("+ve", "-ve", "-ve"), ("True", "False", False)])
def test_the_reports_command_runs_with_the_users_paths_and_gives_the_same_files(
    no, yes, positive, tmp_path, monkeypatch
):
    monkeypatch.setattr("brainrad.report.study._draw", lambda chart: {"svg": b"<svg/>"})
    source, out = tmp_path / "my table.csv", tmp_path / "run"
    write_table(changed(rows(0, 30), label=np.where(labels(SOURCE)[:30], yes, no)), source)
    train(source, "csf-dissemination", out=out, positive=positive, seed=3)
    command = re.search("<pre>(.*)</pre>", (out / "report.html").read_text(encoding="utf-8"))[1]
    paths = {"TABLE": str(source), "FOLDER": str(tmp_path / "run-again")}
    assert main([*(paths.get(word, word) for word in shlex.split(html.unescape(command))[1:]), "--jobs", "1"]) == 0
    assert (out / "predictions.csv").read_bytes() == (tmp_path / "run-again" / "predictions.csv").read_bytes()


def test_held_out_patients_leave_no_trace_in_the_model_or_its_nomogram(tmp_path):
    rng, held_out = np.random.default_rng(0), np.arange(90) >= 60
    split, age = np.where(held_out, "external", "train"), rng.uniform(1, 9, 90) + 4 * labels(SOURCE)
    source = with_clinical(changed(SOURCE, split=split, site=["a", "b", "c"] * 30), age=age, sex=["f", "m"] * 45)
    other = source.frame.copy()
    other.loc[held_out, list(SOURCE.imaging)] += 30
    other.loc[held_out, ["age", "sex", "site"]] = 90.0, "x", "d"
    other.loc[held_out, "label"] = ["0", "1"] * 15
    for name, frame in (("near", source.frame), ("far", other)):
        result = train(replace(source, frame=frame), "csf-dissemination", combat=True)
        # The model's words tell of the held-out AUC.
        validation = replace(result.model.validation, summary="")
        save_model(replace(result.model, limits=(), validation=validation), tmp_path / name)
    assert result.model.nomogram
    assert (tmp_path / "near").read_bytes() == (tmp_path / "far").read_bytes()
    assert any("30 of the 30 external patients lie outside the model's range" in one for one in result.warnings)


def test_ids_and_paths_are_only_in_tables_that_are_marked_for_it(tmp_path):
    frame = SOURCE.frame.assign(patient=[f"MRN{i}" for i in range(90)], split=["train"] * 70 + ["external"] * 20)
    frame.loc[0, "label"] = None
    frame.loc[89, list(SOURCE.imaging)] += 30
    source = replace(SOURCE, frame=frame, left_out=dict.fromkeys(("MRN90", "MRN91"), "Cannot read /MRN/t1.nii."))
    trained = train(source, "csf-dissemination", paper=True)
    options = ValidateOptions()
    validated = describe_validation(validate_model(trained.model, source, options, trained_on=["MRN80"]))
    for result, keys in ((trained, {"left-out", "out-of-range"}), (validated, {"left-out", "training-ids"})):
        marked = {key for key, chart in charts(result).items() if getattr(chart, "names_patients", False)}
        assert marked == keys
        assert all(f"patients/{key}.csv" in " ".join(result.warnings) for key in keys)
        shared = [chart for key, chart in charts(result).items() if key not in marked]
        words = [section.paragraphs for section in result.sections], result.opening, result.methods, result.evidence
        assert "MRN" not in repr((shared, words, result.metrics, [charts(result)[key].caption for key in marked]))
    save_model(trained.model, tmp_path / "model")
    assert b"MRN" not in (tmp_path / "model").read_bytes()


def test_a_result_prints_briefly_and_its_metrics_have_a_version():
    result = train(SOURCE)
    assert result.opening[1] in repr(result) and len(repr(result)) < 800
    assert result.metrics["format_version"] == 2


def test_two_parts_of_a_report_cannot_give_the_same_metric():
    with pytest.raises(ValueError, match="estimate"):
        Findings(metrics={"estimate": 1}) + Findings(metrics={"estimate": 2})


def test_the_methods_say_whether_clinical_variables_could_enter_the_model():
    source = with_clinical(SOURCE, age=np.linspace(1, 15, 90))
    assert "(age) served only for comparison" in train(source, classifier="lasso").methods[0]
    assert "(age) were candidate predictors" in train(source).methods[0]
