"""The choices that the shortest way through a study passes by, made through the widgets. This runs inside Slicer."""

from pathlib import Path

from brainrad.core.case import Role
from brainrad.features.row import measure
from brainrad.gui.cohort_grid import STATE
from brainrad.gui.cohort_states import COLUMNS, PATIENTS, REGIONS, TRAIN
from brainrad.imaging.case import read_case
from Testing.application.inside import drive
from Testing.application.inside.cohort_drive import User, fresh, rows_of
from Testing.application.inside.drive import COHORT
from Testing.application.inside.patient import assert_close


def further_choices(folder, look=None):
    user, folder = User(fresh("CustomStudy", COHORT), look), Path(folder)
    _regions_and_features(user, folder)
    _corrections(user)
    _clinical_predictor(user)
    _patient(user, folder)


def _regions_and_features(user, folder):
    tab = user.panel.cohort
    regions, fields = tab.regions, tab.extraction.fields
    user.type_in(tab.patients.source.patients, folder / "gliomas")
    user.type_in(tab.patients.source.labels, folder / "readings.csv")
    user.go_to(REGIONS)
    with drive.from_menu("Edema"):
        user.click(regions.add)
    for region, label in (("tumor", "1"), ("tumor", "4"), ("edema", "2")):
        user.click(regions.ticks[region].boxes[label])
    user.click(fields["rings"].boxes["5"])
    user.click(regions.more)
    user.click(fields["filters"].boxes["square"])
    user.pick(fields["align"], "Trust the headers")
    user.type_in(fields["sequences"], "T1CE, T2, swi")
    user.click(regions.sequences.boxes["T1CE"])
    assert [name for name, box in regions.sequences.boxes.items() if box.checked] == ["T2", "SWI"]
    user.look("more-options")
    user.click(tab.measure.extract)
    means = [name for name in rows_of(tab.table)["G01"] if name.endswith("_firstorder_Mean")]
    assert sorted(means) == sorted(
        f"{sequence}_{region}{image}_firstorder_Mean"
        for sequence in ("T2", "SWI")
        for region in ("", "edema_", "ring5_")
        for image in ("original", "square")
    ), means


def _corrections(user):
    tab = user.panel.cohort
    grid, before = tab.patients.grid, rows_of(tab.table)
    user.go_to(PATIENTS)
    assert "G02" not in before and grid.table.item(1, STATE).text() == "Problem"
    grid.table.setCurrentCell(1, STATE)
    assert grid.detail.text.endswith("choose Correct > Overrule > fluid."), grid.detail.text
    drive.settle(user.panel)
    user.look("problem")
    for line, entry in ((1, ("Overrule", "fluid")), (0, ("Lesion", "Lesion 2"))):
        grid.table.setCurrentCell(line, STATE)
        with drive.from_menu(*entry):
            user.click(grid.change)
    assert tab.check.outdated == ["G01", "G02"]
    user.go_to(REGIONS)
    with drive.clicking("Yes"):
        user.click(tab.measure.extract)
    rows, volume = rows_of(tab.table), "diagnostics_tumor_volume_ml"
    assert abs(float(rows["G01"][volume]) - 1.728) < 1e-3 < 50 < float(before["G01"][volume])
    assert rows["G03"] == before["G03"] | {name: "" for name in rows["G03"] if name not in before["G03"]}
    assert "fluid check was overruled" in " ".join(tab.check.rows[1].warnings)
    user.go_to(PATIENTS)
    # The menu shows the choice, and making it again changes nothing.
    with drive.from_menu("Lesion", "Lesion 2") as ticked:
        user.click(grid.change)
    assert (ticked, tab.check.outdated) == ([True], [])


def _clinical_predictor(user):
    tab = user.panel.cohort
    user.go_to(COLUMNS)
    user.pick(tab.extraction.fields["label_column"], "Reading")
    user.pick(tab.training.fields["positive"], "high")
    user.click(tab.extraction.fields["clinical"].boxes["age"])
    user.go_to(TRAIN)
    user.click(tab.use.options)
    user.click(tab.training.fields["force"].boxes["age"])
    user.type_in(tab.training.fields["repeats"], 1)
    user.look("training-options")
    user.click(tab.use.train)
    assert tab.results.run, tab.notice.text
    assert [column.name for column in user.panel.patient.models.model.needed_clinical] == ["age"]


def _patient(user, folder):
    patient, files = drive.open_module("CustomStudy").patient, folder / "held-back" / "H01"
    with drive.naming(files):
        user.click(patient.folder.button)
    drive.tick_segments(user.panel, "Segment_1", "Segment_4")
    user.pick(patient.form.segments[Role("edema")].widget, "Segment_2")
    user.type_in(patient.clinical.fields["age"], 50)
    selector = patient.form.volumes["SWI"]
    swi = selector.currentNode()
    assert selector.visible and swi.GetName() == "H01 SWI"
    drive.pick_node(selector, None)
    assert "SWI" not in patient.inputs.volumes
    drive.pick_node(selector, swi)
    user.look("further-inputs")
    user.click(patient.apply)
    assert patient.result, patient.error.text or patient.status.text
    user.look("further-result")
    with drive.naming(folder / "H01.csv"):
        user.click(patient.exports.features)
    scans = {name: files / f"{name.lower()}.nii.gz" for name in patient.inputs.volumes}
    case = read_case(scans, files / "seg.nii.gz", tumor_segment="1,4", regions={"edema": "2"})
    expected, row = measure(case, patient.result.recipe).features, rows_of(folder / "H01.csv")["H01"]
    # Apply leaves out the filtered images that the model does not use, and the export has them.
    assert len(patient.result.measurement.features) < len(expected)
    assert_close({name: float(row[name]) for name in expected}, expected)
