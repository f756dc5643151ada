import json
import re

import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk

import brainrad
from brainrad.cli.main import main
from brainrad.core.errors import ModelError
from brainrad.samples.patients import phantom_patient, write_patient
from brainrad.studies.patient import predict_values
from Packaging.gbm_vs_met_model import POOL, features_of, is_broken, shipped, train
from Testing.real_data import ROOT

MODEL = brainrad.load_model("gbm-vs-met")
CARD = (ROOT / "docs" / "gbm-model-card.md").read_text(encoding="utf-8")
TYPICAL = dict(zip(POOL, MODEL.reference.typical([0, 1]).tolist(), strict=True))


def test_the_script_gives_the_shipped_model(data):
    path = data / "tables" / "An2021.csv.gz"
    rebuilt, source = shipped(train(path).model), pd.read_csv(path)
    assert (rebuilt.counts, rebuilt.recipe, rebuilt.limits) == (MODEL.counts, MODEL.recipe, MODEL.limits)
    np.testing.assert_allclose(rebuilt.pipeline.predictor.weights, MODEL.pipeline.predictor.weights, atol=1e-5)
    rows = pd.DataFrame([features_of(row) for _, row in source[~is_broken(source)].iterrows()])
    np.testing.assert_allclose(rebuilt.predict_proba(rows), MODEL.predict_proba(rows), atol=1e-5)
    assert rebuilt.threshold == pytest.approx(MODEL.threshold, abs=1e-5)
    assert rebuilt.validation.figures["auc"] == pytest.approx(MODEL.validation.figures["auc"], abs=1e-3)


def test_the_cards_formula_and_figures_are_the_models():
    weights = {name: float(weight) for name, weight in re.findall(r"^\| `(\w+)` \| (\S+) \|", CARD, re.MULTILINE)}
    log_odds = float(re.search(r"log odds of glioblastoma are (\S+)", CARD)[1])
    row = {name: value + 0.05 * i for i, (name, value) in enumerate(TYPICAL.items())}
    log_odds += sum(weights[name] * row[name] for name in POOL)
    found = predict_values(MODEL, row).probabilities
    assert np.log(found["GBM"] / found["MET"]) == pytest.approx(log_odds, abs=1e-3)
    assert f"from a probability of {MODEL.threshold:.3f}" in CARD
    assert "| AUC | {auc:.2f} | {auc_low:.2f} to {auc_high:.2f} |".format(**MODEL.validation.figures) in CARD
    assert not MODEL.holds_rows


def test_a_patient_unlike_the_cohort_or_without_a_region_gets_no_answer():
    assert predict_values(MODEL, {name: 8 * value for name, value in TYPICAL.items()}).probabilities is None
    with pytest.raises(ModelError, match="needs the enhancing region"):
        predict_values(MODEL, {name: value for name, value in TYPICAL.items() if "enhancing" not in name})


def test_a_real_glioma_and_the_missed_metastasis_are_as_the_card_says(data, capsys):
    for name, title, core, edema in (("glioma-1", "Glioma 1", "1,4", 2), ("metastasis", "Metastasis", "2", 1)):
        folder = data / "mri" / name
        files = [f"--t1ce={folder / 't1ce.nii.gz'}", f"--t2={folder / 't2.nii.gz'}", f"--tumor={folder / 'seg.nii.gz'}"]
        choices = [f"--tumor-segment={core}", f"--region=edema={edema}", "--align=never"]
        assert main(["predict", "gbm-vs-met", *files, *choices, "--json"]) == 0
        risk = json.loads(capsys.readouterr().out)["probabilities"]["GBM"]
        assert re.search(rf"^\| {title} \| [^|]+ \| {risk:.2f} \|", CARD, re.MULTILINE)


def test_without_edema_the_command_says_what_to_draw(tmp_path, capsys):
    files = write_patient(phantom_patient("gbm-vs-met"), tmp_path)
    words = ["predict", "gbm-vs-met", f"--t1ce={files['T1CE']}", f"--t2={files['T2']}", f"--tumor={files['seg']}"]
    core = sitk.ReadImage(files["seg"]) == 1
    sitk.WriteImage(core, tmp_path / "core.nii.gz")
    assert main([*words[:-1], f"--tumor={tmp_path / 'core.nii.gz'}", "--align=never"]) == 2
    assert "Outline all that is bright on T2 or FLAIR" in capsys.readouterr().err
    assert main([*words, "--region=edema=none", "--align=never"]) == 2
    assert "needs the edema region" in capsys.readouterr().err
