"""Tests of the Patient tab, which run inside Slicer."""

import csv
import importlib.util
from pathlib import Path

import numpy as np
import qt
import slicer

from brainrad.core.case import Role
from brainrad.features.row import measure
from brainrad.imaging.case import read_case
from brainrad.samples.patients import phantom_patient, write_patient
from brainrad.scene import layouts
from brainrad.scene.outputs import children
from brainrad.studies.patient import predict
from CSFDissemination import CSFDisseminationLogic
from GBMvsMET import GBMvsMETLogic
from Testing.application.inside import drive
from Testing.application.inside.drive import fresh, press, settle

FOSSA = "PosteriorFossaClassifier"


def phantom_with_result(module=FOSSA):
    panel = fresh(module)
    press(panel, panel.patient.sample)
    press(panel, panel.patient.apply)
    assert panel.patient.result, panel.patient.error.text
    return panel


def assert_close(found, expected):
    assert list(found) == list(expected)
    np.testing.assert_allclose(list(found.values()), list(expected.values()), rtol=1e-6)


def sample_and_self_test(module):
    drive.close_scene()
    samples = slicer.util.getModuleWidget("SampleData").parent
    name = {FOSSA: "PosteriorFossa"}.get(module, module)
    slicer.util.findChild(samples, f"{name}PhantomPushButton").click()
    assert drive.open_module(module).patient.apply.enabled
    drive.close_scene()
    slicer.selfTests[module]()


def start_apply():
    panel = fresh(FOSSA)
    press(panel, panel.patient.sample)
    panel.patient.apply.click()


def test_the_shipped_model_predicts_and_plots_with_no_package_added():
    assert not any(map(importlib.util.find_spec, ("pandas", "matplotlib", "sklearn")))
    patient = phantom_with_result().patient
    prediction = patient.result.prediction
    assert patient.result_view.verdict.text.startswith("Most likely medulloblastoma")
    assert patient.result_view.synthetic.text
    assert all(low <= prediction.probabilities[name] <= high for name, (low, high) in prediction.ranges.items())
    assert len(prediction.ranges) == 4
    facts = " ".join(label.text for label in patient.result_view.facts.findChildren(qt.QLabel))
    assert all(words in facts for words in ("one hospital", "leaving out one child", "ATRT", "solid tumor"))
    chart = drive.plotted()
    names = [chart.GetNthPlotSeriesNode(i).GetName() for i in range(chart.GetNumberOfPlotSeriesNodes())]
    assert names == ["MB", "EP", "PA", "BG", "This patient"]
    assert "synthetic" in chart.GetTitle()
    measured = next(one for one in prediction.outlines if (one.sequence, one.region) == ("T1CE", "tumor"))
    assert abs(slicer.app.layoutManager().sliceWidget("Red").sliceLogic().GetSliceOffset() - measured.center[2]) < 0.01


def test_every_chart_of_a_patient_shows_and_applying_again_replaces_the_nodes():
    panel = phantom_with_result()
    count = slicer.mrmlScene.GetNumberOfNodesByClass("vtkMRMLPlotSeriesNode")
    for key in list(panel.charts.charts):
        drive.choose_chart(panel, key)
        assert panel.charts.on_screen(), key
    press(panel, panel.patient.apply)
    assert slicer.mrmlScene.GetNumberOfNodesByClass("vtkMRMLPlotSeriesNode") == count
    hierarchy = slicer.mrmlScene.GetSubjectHierarchyNode()
    top = [
        hierarchy.GetItemName(item)
        for item in children(hierarchy, hierarchy.GetSceneItemID())
        if hierarchy.GetItemLevel(item)
        or "Plot" in (hierarchy.GetItemOwnerPluginName(item) or "")
        or hierarchy.GetItemOwnerPluginName(item) == "Tables"
    ]
    assert top == ["Phantom (synthetic)", "Posterior fossa tumor type: results"], top


def test_a_result_is_stale_as_soon_as_an_input_or_the_segment_changes():
    panel = phantom_with_result()
    patient, box = panel.patient, panel.patient.form.volumes["T1"]
    t1 = box.currentNode()
    t1.GetDisplayNode().SetWindowLevel(100, 50)
    t1.SetName("Renamed T1")
    assert not settle(panel).patient.stale
    drive.pick_node(box, None)
    assert patient.result_view.stale.text
    assert drive.plotted().GetTitle().startswith("Out of date")
    assert not patient.exports.features.enabled
    drive.pick_node(box, t1)
    assert not patient.result_view.stale.text
    assert not drive.plotted().GetTitle().startswith("Out of date")
    press(panel, patient.form.draw["tumor"])
    editor = slicer.util.getModuleWidget("SegmentEditor").editor
    editor.setActiveEffectByName("Margin")
    assert not settle(panel).patient.stale
    editor.activeEffect().self().onApply()
    assert settle(panel).patient.stale


def test_without_a_model_apply_gives_the_features_and_says_how_to_get_one(tmp_path):
    panel = fresh("GBMvsMET")
    press(panel, panel.patient.sample)
    drive.pick(panel.patient.models.box, "None")
    press(panel, panel.patient.apply)
    assert not panel.patient.form.draw["edema"].visible
    features, table = panel.patient.result.measurement.features, drive.tabled().GetTable()
    assert "Train one on the Cohort tab" in panel.patient.result_view.sure.text
    assert {table.GetValue(i, 0).ToString(): table.GetValue(i, 1).ToDouble() for i in range(428)} == features
    with drive.naming(Path(tmp_path) / "患者 é"):
        press(panel, panel.patient.exports.features)
    with open(Path(tmp_path) / "患者 é.csv", encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert {name: float(row[name]) for name in features} == features
    assert row["diagnostics_brainrad_synthetic"] == "yes"


def test_declining_the_packages_leaves_the_result_and_says_why():
    panel = phantom_with_result()
    with drive.clicking("Not now"):
        press(panel, panel.patient.exports.report)
    assert "Prediction works without them" in panel.patient.exports.notice.text
    assert panel.patient.result.prediction


def test_a_refusal_shows_in_the_panel_and_names_stay_text():
    panel = phantom_with_result()
    form = panel.patient.form
    form.volumes["T1"].currentNode().SetName("<b>T1</b>")
    drive.pick_node(form.volumes["T1CE"], form.volumes["T1"].currentNode())
    press(panel, panel.patient.apply)
    assert "same image" in panel.patient.error.text
    assert panel.patient.stale
    labels = [label for label in panel.widget.findChildren(qt.QLabel) if label.wordWrap]
    assert {label.textFormat for label in labels} == {qt.Qt.PlainText}


def test_with_two_patients_in_the_scene_one_is_never_measured_on_the_other(tmp_path):
    panel = fresh(FOSSA)
    loaded = []
    for name in ("MB", "PA"):
        write_patient(phantom_patient("posterior-fossa", name), Path(tmp_path) / name)
        loaded.append(drive.load_folder(Path(tmp_path) / name))
    patient = settle(panel).patient
    assert not patient.apply.enabled
    drive.pick_node(patient.form.segmentation, loaded[1][1])
    assert patient.inputs.volumes == loaded[1][0]
    assert patient.apply.enabled
    drive.pick_node(patient.form.volumes["ADC"], loaded[0][0]["ADC"])
    assert not patient.apply.enabled
    assert "another patient" in patient.status.text


def test_a_mask_loaded_as_a_volume_is_offered_and_gives_the_features_of_its_file(data):
    folder = Path(data) / "mri" / "clinical-geometry"
    case = read_case({"T1CE": folder / "t1ce.nii.gz"}, folder / "seg.nii.gz", tumor_segment="1,4")
    expected = measure(case, CSFDisseminationLogic().study.recipe)
    for load in (slicer.util.loadLabelVolume, slicer.util.loadVolume):
        panel = fresh("CSFDissemination")
        slicer.util.loadVolume(str(folder / "t1ce.nii.gz"))
        load(str(folder / "seg.nii.gz"))
        assert settle(panel).patient.form.labelmap.button.visible
        press(panel, panel.patient.form.labelmap.button)
        drive.tick_segments(panel, "Segment_1", "Segment_4")
        press(panel, panel.patient.apply)
        assert_close(panel.patient.result.measurement.features, expected.features)
        assert not panel.patient.form.labelmap.button.visible
        assert not slicer.app.layoutManager().sliceWidget("Red").mrmlSliceCompositeNode().GetLabelVolumeID()


def test_the_plot_view_follows_the_theme_and_the_patient_stays_visible():
    phantom_with_result()
    for style, dark in (("Dark Slicer", True), ("Light Slicer", False)):
        drive.dress(1366, 768, style)
        view, chart = slicer.app.layoutManager().plotWidget(0).plotView(), drive.plotted()
        patient = chart.GetNthPlotSeriesNode(chart.GetNumberOfPlotSeriesNodes() - 1)
        assert (view.scene().GetRenderer().GetBackground()[0] < 0.5, patient.GetColor()[0] > 0.5) == (dark, dark)


def test_a_long_result_scrolls_and_crops_no_caption():
    drive.dress(1366, 768)
    result = phantom_with_result().patient.result_view
    drive.pause(0.3)
    assert result.thumbnails.height >= result.thumbnails.sizeHint.height()
    assert result.facts.height >= result.facts.heightForWidth(result.facts.width)


def test_of_several_lesions_the_user_chooses_one():
    panel = phantom_with_result("CSFDissemination")
    patient, inputs = panel.patient, panel.patient.inputs
    assert not patient.form.lesion.visible
    tumor, volume = inputs.regions[Role("tumor")], inputs.volumes["T1CE"]
    inside = slicer.util.arrayFromSegmentBinaryLabelmap(tumor.node, tumor.ids[0], volume)
    z, y, x = np.array(inside.shape) // 2
    inside[z + 4 : z + 7, y - 4 : y + 4, x + 20 : x + 28] = 1
    slicer.util.updateSegmentBinaryLabelmapFromArray(inside, tumor.node, tumor.ids[0], volume)
    press(settle(panel), patient.apply)
    assert "2 separate lesions" in patient.result_view.warnings.text
    drive.pick(patient.form.lesion, "Lesion 2")
    press(panel, patient.apply)
    expected = 3 * 8 * 8 * np.prod(volume.GetSpacing()) / 1000
    assert abs(patient.result.measurement.diagnostics["tumor_volume_ml"] - expected) < 1e-3


def test_settings_and_results_survive_saving_and_reopening(tmp_path):
    panel, path = fresh(FOSSA), str(Path(tmp_path) / "scene.mrb")
    patient = panel.patient
    press(panel, patient.sample)
    drive.pick_node(patient.form.volumes["DWI"], None)
    drive.pick(patient.form.drawn_on, "T2")
    drive.pick(panel.cohort.extraction.fields["align"], "Trust the headers")
    press(panel, patient.apply)
    before, title = patient.result.prediction, drive.plotted().GetTitle()
    assert slicer.util.saveScene(path)
    assert not settle(panel).patient.stale
    fresh(FOSSA)
    assert slicer.app.layoutManager().layout == slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView
    assert (patient.result, panel.cohort.extraction.values()) == (None, {"align": "never"})
    drive.pick(panel.cohort.extraction.fields["align"], "Correct for motion")
    slicer.util.loadScene(path)
    settle(panel)
    after = patient.result.prediction
    assert (after.probabilities, after.ranges, after.warnings) == (before.probabilities, before.ranges, before.warnings)
    assert not patient.stale
    assert ("DWI" in patient.inputs.volumes, patient.inputs.options.drawn_on, patient.inputs.synthetic) == (
        False,
        "T2",
        True,
    )
    assert panel.cohort.extraction.values() == {"align": "never"}
    assert (slicer.app.layoutManager().layout, drive.plotted().GetTitle()) == (layouts.PLOT, title)
    # An edit while no panel is watching is noticed too.
    tumor = patient.inputs.regions[Role("tumor")]
    panel.close()
    drive.erase_a_voxel(tumor)
    slicer.util.reloadScriptedModule(FOSSA)
    assert drive.open_module(FOSSA).patient.stale


def test_closing_deleting_or_reloading_during_apply_raises_nothing():
    for interrupt in (
        lambda patient: drive.close_scene(),
        lambda patient: slicer.util.reloadScriptedModule(FOSSA),
        lambda patient: [
            slicer.mrmlScene.RemoveNode(node)
            for node in (*patient.inputs.segmentations, *patient.inputs.volumes.values())
        ],
    ):
        start_apply()
        interrupt(slicer.util.getModuleWidget(FOSSA).panel.patient)
        patient = drive.open_module(FOSSA).patient
        assert patient.result is None or patient.stale
    assert not patient.apply.enabled


def test_a_left_handed_scan_gives_the_features_of_its_file(data):
    drive.close_scene()
    folder, logic = Path(data) / "mri" / "brain1", CSFDisseminationLogic()
    volume, mask = (
        slicer.util.loadVolume(str(folder / "image.nrrd")),
        slicer.util.loadSegmentation(str(folder / "label.nrrd")),
    )
    expected = measure(read_case({"T1CE": folder / "image.nrrd"}, folder / "label.nrrd"), logic.study.recipe)
    assert_close(logic.features(volumes={"T1CE": volume}, segmentation=mask), expected.features)


def test_the_shipped_gbm_model_answers_for_the_phantom_in_two_clicks():
    assert not importlib.util.find_spec("sklearn")
    panel = phantom_with_result("GBMvsMET")
    assert panel.patient.result.prediction.call == "MET"
    tiles = [tile.text for tile in panel.patient.result_view.thumbnails.findChildren(qt.QToolButton) if tile.visible]
    assert {"T1CE tumor", "T1CE edema", "T1CE enhancing"} < set(tiles), tiles
    for key in list(panel.charts.charts):
        drive.choose_chart(panel, key)
        assert panel.charts.on_screen(), key
    logic, shown = GBMvsMETLogic(), panel.patient.result.prediction.probabilities
    drive.close_scene()
    assert logic.predict(**logic.sample()).probabilities == shown


def test_the_shipped_gbm_model_gives_the_same_from_nodes_and_files(data):
    for name, core, edema in (("clinical-geometry", "14", "2"), ("glioma-5", "14", "2"), ("metastasis", "2", "1")):
        panel, folder = fresh("GBMvsMET"), Path(data) / "mri" / name
        volumes, segmentation = drive.load_folder(folder)
        drive.tick_segments(settle(panel), *(f"Segment_{label}" for label in core))
        assert settle(panel).patient.status.text == "Choose the edema segment, or draw it."
        drive.pick(panel.patient.form.segments[Role("edema")].widget, f"Segment_{edema}")
        press(panel, panel.patient.apply)
        files = {sequence: folder / f"{sequence.lower()}.nii.gz" for sequence in ("T1CE", "T2")}
        choices = {"tumor_segment": ",".join(core), "regions": {"edema": edema}}
        expected = predict("gbm-vs-met", read_case(files, folder / "seg.nii.gz", **choices), ranges=False)
        console = GBMvsMETLogic().predict(volumes=volumes, segmentation=segmentation, ranges=False, **choices)
        for found in (panel.patient.result.prediction, console):
            assert_close(found.features, expected.features)
            assert_close(found.probabilities, expected.probabilities)


def test_a_patient_who_moved_gives_the_features_of_the_files_and_says_how_far(data):
    panel, folder = fresh("GBMvsMET"), Path(data) / "mri" / "clinical-geometry"
    volumes, _ = drive.load_folder(folder)
    settle(panel)
    drive.tick_segments(panel, "Segment_1", "Segment_4")
    drive.pick(panel.patient.models.box, "None")
    press(panel, panel.patient.apply)
    files = {name: folder / f"{name.lower()}.nii.gz" for name in volumes}
    expected = measure(read_case(files, folder / "seg.nii.gz", tumor_segment="1,4"), GBMvsMETLogic().study.recipe)
    assert_close(panel.patient.result.measurement.features, expected.features)
    tiles = [tile.text for tile in panel.patient.result_view.thumbnails.findChildren(qt.QToolButton) if tile.visible]
    assert ["moved" in text for text in tiles] == [True, False, True, True], tiles
    assert "taken to be drawn on T1CE" in panel.patient.result_view.notes.text


def test_a_diffusion_case_with_a_drawn_parenchyma_goes_through_apply_to_its_ratios(data):
    panel = fresh(FOSSA)
    volumes, _ = drive.load_folder(Path(data) / "mri" / "diffusion")
    patient = settle(panel).patient
    assert patient.inputs.volumes == volumes
    assert patient.apply.enabled
    assert patient.form.placement.visible
    drive.pick(patient.form.drawn_on, "DWI")
    press(panel, patient.form.draw["parenchyma"])
    editor = slicer.util.getModuleWidget("SegmentEditor").editor
    assert slicer.util.selectedModule() == "SegmentEditor"
    assert (editor.sourceVolumeNode(), editor.activeEffect().name) == (volumes["DWI"], "Paint")
    node, key = editor.segmentationNode(), editor.currentSegmentID()
    assert node.GetSegmentation().GetSegment(key).GetName() == "Parenchyma"
    tumor = patient.inputs.regions[Role("tumor")]
    slicer.util.updateSegmentBinaryLabelmapFromArray(_mirrored_disk(tumor, volumes["DWI"]), node, key, volumes["DWI"])
    press(drive.open_module(FOSSA), patient.apply)
    assert patient.result, patient.error.text
    assert patient.result.measurement.features["DWI_Ratio"] > 1.2 > 1 > patient.result.measurement.features["ADC_Ratio"]
    # A stroke gets no diagnosis, and so no place among the tumors.
    assert "ratios" in drive.tabled().GetName()
    assert not [key for key in panel.charts.charts if "density" in key]


def test_apply_places_the_parenchyma_as_a_segment_and_a_stroke_gets_no_diagnosis(data):
    panel, folder = fresh(FOSSA), Path(data) / "mri" / "diffusion"
    volumes, _ = drive.load_folder(folder)
    patient = settle(panel).patient
    press(panel, patient.apply)
    assert patient.result, patient.error.text
    assert "above the tentorium" in patient.result_view.verdict.text
    placed = patient.inputs.regions[Role("parenchyma")]
    assert placed.names == ("Parenchyma (placed)",)
    case = read_case({name: folder / f"{name.lower()}.nii.gz" for name in volumes}, folder / "seg.nii.gz")
    wanted = predict("posterior-fossa", case, ranges=False).features
    found = patient.result.measurement.features
    np.testing.assert_allclose([found[name] for name in wanted], list(wanted.values()), rtol=1e-6)
    assert not patient.stale
    drive.erase_a_voxel(placed)
    patient.refresh()
    assert patient.stale


def test_the_result_follows_the_age_and_the_local_mix():
    panel = phantom_with_result()
    patient, first = panel.patient, panel.patient.result.prediction.call
    drive.type_in(patient.clinical.fields["age"], 2)
    drive.type_in(patient.prior, f"{first}=0")
    assert settle(panel).patient.result.prediction.probabilities[first] == 0
    assert "ATRT" in patient.result_view.verdict.text
    drive.type_in(patient.clinical.fields["age"], 40)
    assert settle(panel).patient.result_view.verdict.text.startswith("No diagnosis.")
    drive.type_in(patient.prior, "")


def _mirrored_disk(tumor, volume):
    """On the other side of the head from the lesion."""
    lesion = slicer.util.arrayFromSegmentBinaryLabelmap(tumor.node, tumor.ids[0], volume)
    z = lesion.sum(axis=(1, 2)).argmax()
    y, x = np.argwhere(lesion[z]).mean(axis=0)
    rows, columns = np.indices(lesion.shape[1:])
    disk = np.zeros_like(lesion)
    disk[z] = np.hypot(rows - y, columns - (lesion.shape[2] - 1 - x)) * volume.GetSpacing()[0] < 6
    return disk
