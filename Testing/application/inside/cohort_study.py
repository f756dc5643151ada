"""A whole study of real gliomas through the widgets of the Cohort tab. This runs inside Slicer."""

from pathlib import Path

import qt

from brainrad.gui.cohort_grid import LABEL, STATE
from brainrad.gui.cohort_states import COLUMNS, PATIENTS, REGIONS, RESULTS, TRAIN
from brainrad.gui.views import picture_view
from brainrad.scene.segments import segment_names
from brainrad.studies.custom import read_study
from Testing.application.inside import drive
from Testing.application.inside.cohort_drive import User, fresh, rows_of, type_label
from Testing.application.inside.drive import COHORT


def glioma_study(folder, look=None):
    """Returns the clicks on the shortest way to the report, and all of them."""
    panel, folder = fresh("CustomStudy", COHORT), Path(folder)
    user = User(panel, look)
    _extract(user, folder)
    _train(user, folder)
    clicks = {"to the report": user.clicks}
    _correct_and_train_again(user, folder)
    _held_back(user, folder)
    return clicks | {"in all": user.clicks}


def _outlined(tab):
    return sorted(segment_names(tab.views.overlay.node).values())


def _extract(user, folder):
    tab = user.panel.cohort
    user.look("empty")
    user.type_in(tab.study_form.title, "Made-up readings")
    user.type_in(tab.patients.source.patients, folder / "gliomas")
    user.type_in(tab.patients.source.labels, folder / "readings.csv")
    assert tab.steps.states == ["done", "problem", "problem", "waiting", "waiting"]
    assert "12 with segments to choose" in tab.patients.summary.text
    assert (drive.background().GetName(), _outlined(tab)) == ("G01 T1CE", ["unchosen"] * 3)
    user.look("patients")
    user.go_to(REGIONS)
    assert tab.regions.problem.text.count("Tick those that make up the tumor") == 1
    assert not tab.measure.extract.enabled
    user.look("segments")
    for segment in ("1", "4"):
        user.click(tab.regions.ticks["tumor"].boxes[segment])
    assert (tab.regions.problem.text, _outlined(tab)) == ("", ["tumor", "unchosen"])
    # Closing the scene ends no job and loses no setting.
    closing = qt.QTimer()
    closing.connect("timeout()", lambda: tab.job.worker and (closing.stop(), drive.close_scene()))
    closing.start(50)
    user.click(tab.measure.extract)
    assert not closing.active
    assert tab.extraction.values() == {"tumor_segment": "1,4"}
    assert len(rows_of(tab.table)) == 12, tab.notice.text
    assert picture_view().title.text == "Outlines of G01"
    user.look("extracted")


def _train(user, folder):
    tab = user.panel.cohort
    user.go_to(COLUMNS)
    user.look("no-labels")
    user.pick(tab.extraction.fields["label_column"], "Reading")
    assert "Positive class" in tab.columns.problem.text
    user.pick(tab.training.fields["positive"], "high")
    assert list(tab.extraction.fields["clinical"].boxes) == ["age"]
    assert (dict(tab.columns.counts), tab.columns.problem.text) == ({"high": 5, "low": 6}, "")
    user.look("columns")
    user.go_to(TRAIN)
    user.look("train")
    tab.training.set("repeats", 1)
    user.click(tab.use.train)
    assert tab.steps.current == RESULTS, tab.notice.text
    assert tab.results.report.visible and "Made-up readings" in tab.results.run.report.read_text(encoding="utf-8")
    assert "ROC" in drive.plotted().GetTitle()
    user.clicks += 1  # Open report would start a browser.
    user.look("results")


def _correct_and_train_again(user, folder):
    tab, grid, sheet = user.panel.cohort, user.panel.cohort.patients.grid, folder / "readings.csv"
    first, extracted = tab.results.run.folder, tab.table.read_bytes()
    user.go_to(REGIONS)
    user.click(tab.measure.review)
    user.click(grid.accept)
    assert picture_view().title.text == "Outlines of G02"
    assert drive.background().GetName() == "G02 T1CE"
    user.click(grid.reject)
    assert [grid.table.item(line, STATE).text() for line in (0, 1)] == ["Accepted", "Rejected"]
    type_label(user.panel, 11, "high")
    user.look("review")
    sheet.write_text(sheet.read_text().replace("G01;low", "G01;high").replace("G07;high", "G07;low"))
    user.go_to(TRAIN)
    user.click(tab.use.train)
    shown = {row.entry.patient: grid.table.item(line, LABEL).text() for line, row in enumerate(grid.rows)}
    assert (shown["G01"], shown["G07"], shown["G12"], shown.pop("G02")) == ("high", "low", "high", "low")
    used = rows_of(tab.results.run.folder / "predictions.csv")
    assert {name: row["label"] for name, row in used.items() if row["split"] == "train"} == shown
    assert tab.table.read_bytes() == extracted

    user.go_to(REGIONS)
    user.click(tab.regions.ticks["tumor"].boxes["2"])
    second = tab.results.run.folder
    user.go_to(TRAIN)
    user.click(tab.use.train)
    assert "Extract again" in tab.notice.text and tab.results.run.folder == second
    user.go_to(REGIONS)
    user.click(tab.regions.ticks["tumor"].boxes["2"])
    assert tab.steps.states[REGIONS] == "done"

    user.go_to(RESULTS)
    with drive.naming(first):
        user.click(tab.results.earlier)
    assert user.panel.patient.models.key == str(first / "model.brainrad")
    user.go_to(PATIENTS)
    user.click(tab.study_form.widget)
    with drive.naming(folder / "study.json"):
        user.click(tab.study_form.save)
    assert read_study(folder / "study.json").title == "Made-up readings"
    drive.type_in(tab.study_form.title, "Another")
    with drive.naming(folder / "study.json"):
        user.click(tab.study_form.open)
    assert (tab.study_form.title.text, tab.steps.states[REGIONS]) == ("Made-up readings", "done")


def _held_back(user, folder):
    tab, patient, last_table = user.panel.cohort, user.panel.patient, user.panel.cohort.table
    with drive.clicking("Yes"):
        user.type_in(tab.patients.source.patients, folder / "held-back")
    assert tab.table != last_table and not tab.table.exists()
    user.go_to(REGIONS)
    user.click(tab.measure.extract)
    user.go_to(TRAIN)
    user.click(tab.use.predict)
    assert tab.results.predictions, tab.notice.text
    [(name, row)] = rows_of(tab.results.predictions).items()
    assert (name, drive.tabled().GetNumberOfRows()) == ("H01", 1)
    user.look("predictions")
    user.go_to(PATIENTS)
    tab.patients.grid.table.setCurrentCell(0, STATE)
    user.click(tab.patients.grid.open)
    drive.press(drive.open_module("CustomStudy"), patient.apply)
    prediction = patient.result.prediction
    assert prediction.verdict == row["verdict"]
    assert row["p_high"] == "" or abs(prediction.probabilities["high"] - float(row["p_high"])) < 1e-6
