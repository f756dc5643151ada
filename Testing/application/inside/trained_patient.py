"""Tests of the Patient tab with a trained model, which run inside Slicer."""

import contextlib
import io
import json
from dataclasses import replace
from pathlib import Path

import slicer

from brainrad.charts.chart import Nomogram
from brainrad.cli.main import main
from brainrad.gui.views import picture_view
from brainrad.models.file import save_model
from brainrad.scene import layouts
from Testing.application.inside import drive
from Testing.application.inside.cohort_drive import fresh, sample_to_model
from Testing.application.inside.drive import COHORT, press, settle
from Testing.application.inside.patient import assert_close

CSF = "CSFDissemination"


def trained(module):
    """The panel with a phantom patient, and a model that was trained on the sample cohort."""
    panel = fresh(module)
    if panel.patient.models.box.findText("Synthetic", 1) < 0:
        sample_to_model(fresh(module, COHORT))
    press(drive.open_module(module), panel.patient.sample)
    drive.pick(panel.patient.models.box, "Synthetic")
    return panel


def test_the_nomogram_follows_a_change_of_age_without_measuring_again(tmp_path):
    panel = trained(CSF)
    patient = panel.patient
    press(panel, patient.apply)
    assert "rad-score" in patient.result_view.published.text and "rad-score" not in patient.result_view.sure.text
    assert patient.result_view.aside.collapsed
    measurement, marks = patient.result.measurement, []
    for age in ("2", "14,5"):
        drive.type_in(patient.clinical.fields["age"], age)
        assert not (patient.measuring.busy or patient.ranging.busy or patient.stale)
        chart = settle(panel).charts.charts[panel.charts.current]
        assert isinstance(chart, Nomogram)
        assert slicer.app.layoutManager().layout == layouts.PICTURE
        marks.append((chart.rulers[-1].mark_label, patient.result_view.verdict.text, picture_view().picture.cacheKey()))
    assert all(young != old for young, old in zip(*marks, strict=True)), marks
    assert patient.result.measurement is measurement
    assert patient.result.prediction.features["age"] == 14.5
    with drive.naming(Path(tmp_path) / "report"):
        press(panel, patient.exports.report)
    assert "Synthetic" in (Path(tmp_path) / "report.html").read_text(encoding="utf-8")
    with drive.naming(Path(tmp_path) / "nomogram.svg"):
        press(panel, panel.charts.save)
    assert "<svg" in (Path(tmp_path) / "nomogram.svg").read_text(encoding="utf-8")
    drive.type_in(patient.clinical.fields["age"], 150)
    assert "cannot be 150" in patient.error.text
    assert patient.stale


def test_a_scene_reopens_with_its_result_where_the_model_file_is_gone(tmp_path):
    panel, path = trained(CSF), str(Path(tmp_path) / "scene.mrb")
    patient, copy = panel.patient, Path(tmp_path) / "borrowed.brainrad"
    copy.write_bytes(Path(patient.models.key).read_bytes())
    with drive.naming(copy):
        press(panel, patient.models.open)
    drive.type_in(patient.clinical.fields["age"], 12)
    press(panel, patient.apply)
    verdict = patient.result_view.verdict.text
    assert slicer.util.saveScene(path)
    copy.unlink()
    fresh(CSF)
    slicer.util.loadScene(path)
    assert (settle(panel).patient.result_view.verdict.text, patient.stale) == (verdict, False)
    assert picture_view().picture
    drive.type_in(patient.clinical.fields["age"], 1)
    assert settle(panel).patient.result_view.verdict.text != verdict


def test_a_result_is_stale_once_its_model_file_holds_another_model(tmp_path):
    panel, path = trained(CSF), Path(tmp_path) / "mine.brainrad"
    patient, model = panel.patient, panel.patient.models.model
    save_model(model, path)
    with drive.naming(path):
        press(panel, patient.models.open)
    press(panel, patient.apply)
    for threshold, stale in ((model.threshold, False), (0.9, True)):
        path.unlink()
        save_model(replace(model, threshold=threshold), path)
        patient.refresh()
        assert patient.stale == stale
    path.unlink()


def test_a_synthetic_model_is_never_preselected_for_a_real_patient(data):
    panel = trained("GBMvsMET")
    patient = panel.patient
    _, segmentation = drive.load_folder(Path(data) / "mri" / "glioma-1")
    drive.pick_node(settle(panel).patient.form.segmentation, segmentation)
    assert not patient.inputs.synthetic
    assert patient.models.key == "gbm-vs-met"
    drive.tick_segments(panel, "Segment_1", "Segment_4")
    drive.pick(patient.models.box, "Synthetic")
    press(panel, patient.apply)
    assert "trained on phantoms" in patient.result_view.warnings.text
    assert patient.result.prediction.probabilities is None
    assert "No diagnosis" in patient.result_view.verdict.text


def test_apply_gives_the_features_and_verdict_of_the_command_on_real_cases(data):
    panel = trained("GBMvsMET")
    patient, model = panel.patient, panel.patient.models.key
    for name, labels in {"glioma-1": "14", "metastasis": "2", "clinical-geometry": "14"}.items():
        drive.close_scene()
        folder = Path(data) / "mri" / name
        volumes, _ = drive.load_folder(folder)
        drive.tick_segments(settle(panel), *(f"Segment_{label}" for label in labels))
        drive.pick(patient.models.box, "Synthetic")
        press(panel, patient.apply)
        words = ["predict", model, f"--tumor={folder / 'seg.nii.gz'}", f"--tumor-segment={','.join(labels)}", "--json"]
        words += [f"--{sequence.lower()}={folder / sequence.lower()}.nii.gz" for sequence in volumes]
        with contextlib.redirect_stdout(io.StringIO()) as output, contextlib.redirect_stderr(io.StringIO()):
            assert main(words) == 0
        expected = json.loads(output.getvalue())
        assert_close(patient.result.prediction.features, expected["features"])
        assert patient.result_view.verdict.text == expected["verdict"]


def test_the_next_patient_starts_without_the_last_ones_age_id_and_label(data):
    panel = fresh(CSF)
    slicer.util.loadVolume(str(Path(data) / "mri" / "glioma-1" / "t1ce.nii.gz"))
    age, adder = settle(panel).patient.clinical.fields["age"], panel.cohort.adder
    for field in (age, adder.name, adder.label.lineEdit()):
        drive.type_in(field, "7")
    second = slicer.util.loadVolume(str(Path(data) / "mri" / "glioma-2" / "t1ce.nii.gz"))
    drive.pick_node(settle(panel).patient.form.volumes["T1CE"], second)
    assert (age.text, adder.name.text, adder.label.currentText) == ("", "", "")
