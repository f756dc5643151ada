"""Tests of the Cohort and Charts tabs, which run inside Slicer."""

import tempfile
from pathlib import Path

import slicer

import brainrad
from brainrad.core.case import Role
from brainrad.gui.cohort_grid import FILES
from brainrad.gui.views import picture_view
from brainrad.samples.cohorts import write_cohort
from Testing.application.inside import drive
from Testing.application.inside.cohort_drive import fresh, rows_of, sample_to_model, type_label
from Testing.application.inside.drive import COHORT, press, settle
from Testing.cohort.toys import write_patients

FOSSA, CSF = "PosteriorFossaClassifier", "CSFDissemination"


def whole_job(module):
    panel = sample_to_model(fresh(module, COHORT))
    cohort, patient = panel.cohort, panel.patient
    assert len(rows_of(cohort.table)) == cohort.patients.grid.table.rowCount == 40
    assert "Synthetic" in cohort.results.summary.text
    assert cohort.results.report.visible
    assert panel.charts.current.startswith("run/roc") and panel.charts.on_screen()
    assert patient.models.key == str(cohort.results.run.model)
    press(panel, cohort.measure.review)
    assert picture_view().title.text.startswith("Outlines")
    sheet = next(chart for key, chart in panel.charts.charts.items() if key.endswith(("all-outlines", "outlines-1")))
    assert len({text.partition("\n")[0] for text in sheet.labels}) == 40
    assert cohort.patients.grid.table.item(0, FILES + cohort.patients.grid.roles.index(Role("tumor"))).text() == "seg"
    drive.open_module(module)
    press(panel, patient.sample)
    press(panel, patient.apply)
    assert patient.result.prediction.model.synthetic, patient.error.text
    assert abs(sum(patient.result.prediction.probabilities.values()) - 1) < 1e-9
    assert patient.result.prediction.ranges
    assert panel.charts.on_screen()
    # One of each kind, of each group.
    for key in {(key.partition("/")[0], type(chart)): key for key, chart in panel.charts.charts.items()}.values():
        slicer.app.layoutManager().setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutOneUpRedSliceView)
        drive.choose_chart(panel, key)
        assert panel.charts.on_screen(), (key, panel.charts.notice.text)


def test_the_grid_shows_problems_and_a_match_is_fixed_there(tmp_path):
    panel, folder = fresh(CSF, COHORT), write_cohort("csf-dissemination", Path(tmp_path) / "患者 é", patients=3)
    (folder / "phantom-002" / "t1 post.nii.gz").write_bytes(b"another series")
    (folder / "phantom-003" / "seg.seg.nrrd").unlink()
    (folder / "phantom-001").rename(folder / "=1+1")
    cohort, grid = panel.cohort, panel.cohort.patients.grid
    drive.type_in(cohort.patients.source.patients, folder)
    assert "2 with a problem" in settle(panel).cohort.patients.summary.text, cohort.patients.summary.text
    line = [row.entry.patient for row in grid.rows].index("phantom-002")
    grid.table.setCurrentCell(line, 2)
    assert "Choose one" in grid.detail.text
    with drive.from_menu("phantom-002/t1ce.nii.gz"):
        press(panel, grid.change)
    assert "1 with a problem" in settle(panel).cohort.patients.summary.text
    press(panel, cohort.measure.extract)
    assert "leaving out 1" in cohort.notice.text
    rows = rows_of(cohort.table)
    assert set(rows) == {"'=1+1", "phantom-002"}
    with drive.clicking("No"):
        cohort.measure.extract.click()
    assert cohort.job.worker is None
    press(panel, cohort.use.train)
    assert cohort.results.run is None
    assert cohort.columns.problem.widget.visible and "5 or more patients" in cohort.columns.problem.text

    for row in (0, line):
        grid.table.setCurrentCell(row, 0)
        grid.table.cellDoubleClicked(row, 0)
        settle(panel)
    assert len(slicer.util.getNodesByClass("vtkMRMLSegmentationNode")) == 1
    patient = settle(panel).patient
    press(panel, patient.apply)
    assert all(float(rows["phantom-002"][name]) == value for name, value in patient.result.measurement.features.items())
    with drive.naming(cohort.table):
        press(panel, cohort.patients.source.table)
    drive.type_in(cohort.adder.name, "007")
    cohort.adder.label.currentText = "disseminated"
    press(panel, cohort.adder.add)
    added = list(rows_of(cohort.table).values())[-1]
    assert (added["patient"], added["label"], added["age"]) == ("007", "disseminated", rows["phantom-002"]["age"]), (
        cohort.adder.notice.text
    )


def test_the_grid_follows_its_sheet_and_a_saved_scene_has_the_labels_and_verdicts(tmp_path):
    panel, folder = fresh("GBMvsMET", COHORT), write_patients(Path(tmp_path) / "cohort", 3)
    tab, scene = panel.cohort, str(Path(tmp_path) / "scene.mrb")
    (folder / "labels.csv").write_text("patient,label\n000,GBM\n")
    drive.type_in(tab.patients.source.patients, folder)
    settle(panel)
    (folder / "labels.csv").write_text("patient,label\n000,MET\n")
    drive.wait_for(lambda: tab.patients.grid.table.item(0, 1).text() == "MET", seconds=60)
    type_label(panel, 1, "GBM")
    press(panel, tab.patients.grid.reject)
    before = tab.saved()
    assert (before.edits.labels, before.edits.verdicts) == ({"001": "GBM"}, {"001": False})
    assert slicer.util.saveScene(scene)
    with drive.clicking("Yes"):
        press(panel, tab.patients.new)
    assert not tab.patients.grid.rows
    drive.close_scene()
    slicer.util.loadScene(scene)
    assert settle(panel).cohort.saved() == before
    assert tab.patients.grid.table.item(1, 0).text() == "Rejected"


def test_a_row_takes_the_views_only_when_selected_and_leaves_nothing_in_the_scene(tmp_path):
    panel, scene = fresh(CSF), str(Path(tmp_path) / "scene.mrb")
    press(panel, panel.patient.sample)
    own, segmentation = drive.background(), panel.patient.selection.segmentation
    plane = slicer.app.layoutManager().sliceWidget("Red").mrmlSliceNode()
    offset, count = plane.GetSliceOffset(), slicer.mrmlScene.GetNumberOfNodes()
    step = drive.open_module(CSF, COHORT).cohort.patients
    drive.type_in(step.source.patients, write_cohort("csf-dissemination", Path(tmp_path) / "cohort", patients=2))
    assert settle(panel).cohort.check.rows and drive.background() is own
    step.grid.table.setCurrentCell(1, 0)
    assert settle(panel).patient.inputs.volumes == {"T1CE": own}
    assert (drive.background().GetName(), segmentation.GetDisplayVisibility()) == ("phantom-002 T1CE", 0)
    drive.open_module(CSF)
    assert (drive.background(), plane.GetSliceOffset(), segmentation.GetDisplayVisibility()) == (own, offset, 1)
    assert slicer.mrmlScene.GetNumberOfNodes() == count
    drive.open_module(CSF, COHORT)
    step.grid.table.setCurrentCell(0, 0)
    settle(panel)
    assert slicer.util.saveScene(scene)
    fresh(CSF)
    slicer.util.loadScene(scene)
    settle(panel)
    assert [node.GetName() for node in slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode")] == ["Phantom T1CE"]
    assert [node.GetDisplayVisibility() for node in slicer.util.getNodesByClass("vtkMRMLSegmentationNode")] == [1]


def test_a_feature_table_offers_its_columns_and_is_predicted(tmp_path):
    panel, table = fresh(FOSSA, COHORT), Path(tmp_path) / "ratios.csv"
    table.write_text("patient,Finding,ADC_Ratio\nA,a,0.9\nB,b,2.2\n")
    tab = panel.cohort
    with drive.naming(table):
        press(panel, tab.patients.source.table)
    drive.pick(tab.extraction.fields["label_column"], "Finding")
    assert settle(panel).cohort.columns.counts == {"a": 1, "b": 1}
    drive.pick(tab.use.model, "Shipped")
    press(panel, tab.use.predict)
    expected = [(one.patient, one.verdict) for one in brainrad.predict_table("posterior-fossa", table)]
    assert [(name, row["verdict"]) for name, row in rows_of(tab.results.predictions).items()] == expected


def test_a_clinical_column_named_adc_is_kept_and_messages_name_the_panels_fields(tmp_path):
    panel, folder = fresh(CSF, COHORT), write_cohort("csf-dissemination", Path(tmp_path) / "cohort", patients=1)
    cohort = panel.cohort
    (folder / "labels.csv").write_text("patient,label,ADC\nphantom-001,localized,0.71\n")
    drive.type_in(cohort.patients.source.patients, folder)
    drive.type_in(settle(panel).cohort.extraction.fields["jobs"], "all")
    assert cohort.notice.text.startswith("“Processes” must be a whole number"), cohort.notice.text
    drive.type_in(cohort.extraction.fields["jobs"], 1)
    cohort.extraction.fields["cache"].click()
    assert cohort.extraction.values() == {"jobs": 1, "cache": False}
    press(settle(panel), cohort.measure.extract)
    assert rows_of(cohort.table)["phantom-001"]["ADC"] == "0.71"
    assert not (Path(tmp_path) / ".brainrad-cache").exists()


def marked_cohort_to_files(cohort, folder):
    """Write a run, a validation, a patient's report and features, and a scene. Returns the runs' folders."""
    panel, folder, runs = fresh(FOSSA, COHORT), Path(folder), []
    tab, exports = panel.cohort, panel.patient.exports
    drive.type_in(tab.patients.source.patients, cohort)
    for field in (tab.extraction.fields["jobs"], tab.training.fields["jobs"], tab.training.fields["repeats"]):
        drive.type_in(field, 1)
    # Slicer does not read the names in these masks, whose segments have no ids.
    tab.extraction.set("tumor_segment", "1")
    tab.extraction.set("parenchyma_segment", "2")
    press(settle(panel), tab.measure.extract)
    for button in (tab.use.train, tab.use.validate):
        press(panel, button)
        runs.append(tab.results.run.folder)
    tab.patients.grid.table.setCurrentCell(2, 0)
    press(panel, tab.patients.grid.open)
    press(drive.open_module(FOSSA), panel.patient.apply)
    proposed = []

    def accept(dialog):
        proposed.append(Path(dialog.selectedFiles()[0]).name)
        drive.give_name(dialog, folder / proposed[-1])

    for button in (exports.report, exports.features):
        with drive.answering(accept):
            press(panel, button)
    assert proposed == ["report.html", "features.csv"]
    drive.type_in(exports.patient_id, "Study 007")
    with drive.naming(folder / "named.html"):
        press(panel, exports.report)
    assert slicer.util.saveScene(str(folder / "scene.mrml"))
    tab.patients.grid.table.setCurrentCell(3, 0)
    press(panel, tab.patients.grid.open)
    assert exports.patient_id.text == ""
    return runs


def test_a_table_node_of_paths_is_a_cohort_and_deleting_it_does_not_stop_its_job(tmp_path):
    panel, folder = fresh(CSF, COHORT), write_cohort("csf-dissemination", Path(tmp_path) / "cohort", patients=1)
    node, files = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLTableNode", "Mine"), folder / "phantom-001"
    for name, cell in {"patient": "007", "T1CE": files / "t1ce.nii.gz", "tumor": files / "seg.seg.nrrd"}.items():
        column = node.AddColumn()
        column.SetName(name)
        column.SetNumberOfValues(1)
        column.SetValue(0, str(cell))
    panel.cohort.patients.source.choose(panel.cohort.patients.source.patients, "node: Mine")
    settle(panel)
    with drive.naming(Path(tmp_path) / "out.csv"):
        panel.cohort.measure.extract.click()
    slicer.mrmlScene.RemoveNode(node)
    assert list(rows_of(settle(panel).cohort.table)) == ["007"]


def test_the_shipped_model_is_validated_on_a_local_cohort():
    panel = fresh(FOSSA, COHORT)
    press(panel, panel.cohort.patients.source.sample)
    drive.pick(panel.cohort.extraction.fields["align"], "Trust the headers")
    press(settle(panel), panel.cohort.measure.extract)
    assert panel.patient.models.key == "posterior-fossa"
    press(panel, panel.cohort.use.validate)
    assert panel.cohort.results.run.metrics["patients"] > 35, panel.cohort.notice.text
    assert panel.charts.current.startswith("run/roc") and panel.charts.on_screen()
    press(panel, panel.cohort.use.recalibrate)
    assert "recalibration" in panel.cohort.results.run.metrics, panel.cohort.notice.text
    assert panel.patient.models.key == str(panel.cohort.results.run.model)


def start_job():
    """Returns the launcher's process id once patients are being measured."""
    panel = fresh(FOSSA, COHORT)
    press(panel, panel.cohort.patients.source.sample)
    drive.type_in(panel.cohort.measure.table_field, Path(tempfile.mkdtemp()) / "features.csv")
    settle(panel).cohort.measure.extract.click()
    drive.wait_for(lambda: panel.cohort.job.worker)
    worker = panel.cohort.job.worker
    drive.wait_for(lambda: worker.progress and worker.progress.done > 0)
    assert "left" in panel.cohort.job.line.text
    return worker.pid


def interrupt(how):
    panel = slicer.util.getModuleWidget(FOSSA).panel
    table = panel.cohort.table
    if how == "cancel":
        panel.cohort.job.cancel.click()
    else:
        slicer.util.reloadScriptedModule(FOSSA)
    panel = drive.open_module(FOSSA, COHORT)
    assert how != "cancel" or panel.cohort.notice.text == "Canceled."
    assert not table.exists()
    assert not list(table.parent.rglob("*.brainrad-partial"))
