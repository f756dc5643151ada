"""A patient's way into the Patient tab, and what the views show of the result. All of this runs inside Slicer."""

from pathlib import Path

import numpy as np
import qt
import slicer

import brainrad
from brainrad.core.case import Role
from brainrad.imaging.case import read_case
from brainrad.imaging.place import place
from brainrad.imaging.volume import Volume
from brainrad.samples.patients import phantom_patient, write_patient
from brainrad.scene.inputs import to_case
from brainrad.scene.segments import Segments, mask_image, segment_names
from Testing.application.inside import drive
from Testing.application.inside.drive import background, fresh, press, settle
from Testing.application.inside.patient import FOSSA, assert_close, phantom_with_result


def open_folder(panel, folder):
    with drive.naming(folder):
        panel.patient.folder.button.click()


def texts(widget):
    drive.pause(0.1)
    return "\n".join(label.text for label in widget.findChildren(qt.QLabel) if label.visible)


def in_sight(widget):
    return widget.visibleRegion().boundingRect().height() == widget.height


def choosing(text):
    def answer(dialog):
        items = dialog.findChild(qt.QListWidget)
        (item,) = items.findItems(text, qt.Qt.MatchStartsWith)
        ok = dialog.findChild(qt.QDialogButtonBox).button(qt.QDialogButtonBox.Ok)
        # No series is chosen for the user.
        if ok.enabled:
            dialog.reject()
        else:
            items.setCurrentItem(item)
            ok.click()

    return drive.answering(answer)


def test_a_dicom_export_with_two_t2_series_gives_the_prediction_of_its_files(export):
    panel = fresh(FOSSA)
    patient = panel.patient
    open_folder(panel, export)
    with drive.clicking("Cancel"):
        settle(panel)
    assert not patient.inputs.volumes and patient.folder.button.enabled
    open_folder(panel, export)
    with choosing("#9"):
        settle(panel)
    said = texts(settle(panel).patient.folder.found)
    assert all(words in said for words in ("#9 head", "#4 head (TR 9000, TE 100, TI 2500 ms)", "a localizer")), said
    press(panel, patient.apply)
    assert patient.result, patient.error.text or patient.status.text
    expected = brainrad.predict(
        "posterior-fossa", brainrad.read_patient("posterior-fossa", export, choices={"T2": "#9"})
    )
    assert_close(patient.result.prediction.probabilities, expected.probabilities)
    assert_close(patient.result.prediction.features, expected.features)


def test_closing_the_scene_while_a_patient_is_being_added_leaves_none_of_them(data):
    panel = fresh("GBMvsMET")
    open_folder(panel, Path(data) / "mri" / "glioma-1")
    drive.wait_for(lambda: slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode"))
    assert panel.patient.loader.busy and not panel.patient.apply.enabled
    drive.close_scene()
    assert not settle(panel).patient.inputs.volumes
    assert not slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode")
    assert panel.patient.folder.button.enabled


def test_a_dialog_opens_where_it_was_last_used_and_an_empty_folder_says_so(tmp_path):
    panel, seen = fresh(FOSSA), []
    (Path(tmp_path) / "empty").mkdir()
    open_folder(panel, Path(tmp_path) / "empty")
    assert "None of the study's sequences" in settle(panel).patient.folder.notice.text
    with drive.answering(lambda dialog: (seen.append(dialog.directory().absolutePath()), dialog.reject())):
        press(panel, panel.patient.folder.button)
    assert seen == [str(tmp_path)]


def test_a_refusal_is_overruled_for_one_patient_only(tmp_path):
    folder = Path(tmp_path) / "swapped"
    write_patient(phantom_patient("posterior-fossa", "MB"), folder)
    panel = fresh(FOSSA)
    patient = panel.patient
    open_folder(panel, folder)
    volumes = dict(settle(panel).patient.inputs.volumes)
    drive.pick_node(patient.form.volumes["T2"], volumes["FLAIR"])
    drive.pick_node(patient.form.volumes["FLAIR"], volumes["T2"])
    press(panel, patient.apply)
    assert (patient.result, patient.refusal.button.visible) == (None, True), patient.error.text
    assert "Overrule" not in patient.error.text
    press(panel, patient.refusal.button)
    assert "fluid check was overruled" in patient.result_view.warnings.text, patient.error.text
    assert (patient.refusal.button.visible, patient.undo.visible) == (False, True)
    open_folder(panel, folder)
    assert (settle(panel).patient.inputs.options.accept, patient.undo.visible) == ((), False)


def test_a_refusal_to_diagnose_is_overruled_with_a_button():
    panel = phantom_with_result()
    patient = panel.patient
    drive.type_in(patient.clinical.fields["age"], 40)
    assert settle(panel).patient.result.prediction.probabilities is None
    press(panel, patient.objection.button)
    assert patient.result.prediction.probabilities
    assert "age check was overruled" in patient.result_view.warnings.text
    press(panel, patient.undo)
    assert patient.stale


def test_warnings_come_first_and_a_thumbnail_shows_the_moved_outline(data):
    drive.dress(1366, 768)
    panel, folder = fresh("GBMvsMET"), Path(data) / "mri" / "clinical-geometry"
    patient, view = panel.patient, panel.patient.result_view
    open_folder(panel, folder)
    drive.tick_segments(settle(panel), "Segment_1", "Segment_4")
    drive.pick(patient.form.segments[Role("edema")].widget, "Segment_2")
    press(panel, patient.apply)
    drive.pause(0.3)
    assert "The patient moved" in view.warnings.text, patient.error.text
    assert in_sight(view.warnings.widget)
    assert view.warnings.widget.y < view.verdict.parent().y
    outline = next(one for one in view.tiles if (one.sequence, one.region) == ("T2", "tumor"))
    press(panel, view.tiles[outline])
    own, node = patient.selection.segmentation, patient.measured.node
    assert (background(), own.GetDisplayVisibility()) == (patient.inputs.volumes["T2"], 0)
    files = {name: folder / f"{name.lower()}.nii.gz" for name in ("T1CE", "T2")}
    (scan,), _ = place(read_case(files, folder / "seg.nii.gz", tumor_segment="1,4"), ["T2"])
    key = next(key for key, name in segment_names(node).items() if name == "tumor")
    shown, patch = Volume.stored(mask_image(Segments(node, (key,)))), scan.rois["tumor"].patch
    assert np.count_nonzero(shown.array) == patch.count
    center = scan.volume.point(np.argwhere(patch.inside).mean(axis=0) + patch.start)
    np.testing.assert_allclose(shown.point(np.argwhere(shown.array).mean(axis=0)), center, atol=0.01)
    assert not patient.stale
    for leave in (view.tiles[outline].click, lambda: slicer.util.selectModule("Data")):
        leave()
        assert (own.GetDisplayVisibility(), slicer.util.getNodesByClass("vtkMRMLSegmentationNode")) == (1, [own])
        press(panel, view.tiles[outline])


def test_a_drawn_region_counts_as_drawn_on_the_volume_that_draw_showed(data):
    panel, folder = fresh(FOSSA), Path(data) / "mri" / "clinical-geometry"
    volumes, _ = drive.load_folder(folder)
    drive.tick_segments(settle(panel), "Segment_1", "Segment_4")
    patient = panel.patient
    drive.pick(patient.form.drawn_on, "T2")
    press(panel, patient.form.draw["parenchyma"])
    editor = slicer.util.getModuleWidget("SegmentEditor").editor
    assert (background(), editor.activeEffect().doubleParameter("BrushAbsoluteDiameter")) == (volumes["T2"], 12)
    disk = np.zeros_like(slicer.util.arrayFromVolume(volumes["T2"]), np.uint8)
    disk[10, 100:110, 100:110] = 1
    slicer.util.updateSegmentBinaryLabelmapFromArray(
        disk, editor.segmentationNode(), editor.currentSegmentID(), volumes["T2"]
    )
    drive.pick(drive.open_module(FOSSA).patient.form.drawn_on, "Automatic")
    assert to_case(patient.selection.study, patient.inputs).regions["parenchyma"].shared.reference == "T2"
    assert patient.selection.drawing_volume("tumor") is volumes["T1CE"]


def test_the_second_patients_mask_takes_one_click_as_the_first_did(data):
    panel, nodes = fresh("CSFDissemination"), []
    for name in ("glioma-1", "glioma-2"):
        volume = slicer.util.loadVolume(str(Path(data) / "mri" / name / "t1ce.nii.gz"))
        slicer.util.loadLabelVolume(str(Path(data) / "mri" / name / "seg.nii.gz"))
        assert settle(panel).patient.form.labelmap.button.visible
        press(panel, panel.patient.form.labelmap.button)
        assert panel.patient.inputs.volumes == {"T1CE": volume}
        drive.tick_segments(panel, "Segment_1", "Segment_4")
        press(panel, panel.patient.apply)
        assert not panel.patient.stale
        nodes.append(panel.patient.selection.segmentation)
    panel.patient.measured.clear()
    assert [node.GetDisplayVisibility() for node in nodes] == [0, 1]


def test_a_scene_that_is_reopened_keeps_every_curve(tmp_path):
    panel, path = phantom_with_result(), str(Path(tmp_path) / "scene.mrb")

    def curves():
        drive.pause(0.3)
        chart = slicer.app.layoutManager().plotWidget(0).plotView().chart()
        plots = map(chart.GetPlot, range(chart.GetNumberOfPlots()))
        return [(plot.GetLabel(), plot.GetVisible(), plot.GetInput().GetNumberOfRows() > 1) for plot in plots]

    before = curves()
    assert ("MB", True, True) in before
    assert slicer.util.saveScene(path)
    drive.close_scene()
    slicer.util.loadScene(path)
    settle(panel)
    assert sorted(curves()) == sorted(before), curves()
    assert [node.GetDisplayVisibility() for node in slicer.util.getNodesByClass("vtkMRMLSegmentationNode")] == [1]


def test_every_segment_with_filters_goes_into_a_table(data, tmp_path):
    panel, folder = fresh("CustomStudy"), Path(data) / "mri" / "glioma-1"
    extractor = panel.patient.extractor
    slicer.util.loadVolume(str(folder / "t2.nii.gz")).SetName("Anything")
    slicer.util.loadSegmentation(str(folder / "seg.nii.gz"))
    assert settle(panel).patient.extractor.extract.visible

    def check(**options):
        press(panel, extractor.extract)
        rows = brainrad.extract_all_segments(folder / "t2.nii.gz", folder / "seg.nii.gz", **options)
        table = drive.tabled().GetTable()
        assert table.GetNumberOfColumns() == 1 + len(rows) == 4, panel.patient.error.text
        for column, row in enumerate(rows, 1):
            assert table.GetColumnName(column) == f"Segment_{row.pop('segment')}"
            lines = range(table.GetNumberOfRows())
            assert_close({table.GetValue(i, 0).ToString(): table.GetValue(i, column).ToDouble() for i in lines}, row)
        return table.GetNumberOfRows()

    for name in ("wavelet", "square"):
        assert extractor.filters[name].visible
        extractor.filters[name].click()
    drive.pick(extractor.binning, "count")
    assert check(filters="wavelet,square", bin_count=32) == 107 + 9 * 93
    params = Path(tmp_path) / "params.json"
    params.write_text('{"featureClass": {"firstorder": ["Mean", "Entropy"]}, "setting": {"binWidth": 10}}')
    with drive.naming(params):
        press(panel, extractor.params)
    assert check(params=params) == 2
    press(panel, extractor.params)
