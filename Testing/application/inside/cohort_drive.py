"""Use the Cohort tab as a person would. All of this runs inside Slicer."""

import qt
import slicer

from brainrad.scene.state import PanelFields
from Testing.application.inside import drive
from Testing.application.inside.drive import press, settle


def fresh(module, tab=drive.PATIENT):
    """The panel with an empty scene and no cohort, which closing the scene would keep."""
    slicer.util.getModuleWidget(module).panel.cohort.restore(PanelFields())
    return drive.fresh(module, tab)


def type_label(panel, line, text):
    """Edit the cell through its own editor."""
    table = panel.cohort.grid.table
    table.setCurrentCell(line, 1)
    table.editItem(table.item(line, 1))
    editor = table.viewport().findChildren(qt.QLineEdit)[-1]
    editor.setText(text)
    qt.QApplication.sendEvent(editor, qt.QKeyEvent(qt.QEvent.KeyPress, qt.Qt.Key_Return, qt.Qt.NoModifier))
    drive.pause(0.1)
    settle(panel)


def _with_telling_ages(cohort):
    """Write a label sheet in which age goes with the label. Only a model that beats chance has a nomogram."""
    lines, path = ["patient,label,age"], cohort.table.with_name("telling-ages.csv")
    for number, row in enumerate(cohort.check.rows):
        label = row.entry.values["label"]
        lines.append(f"{row.entry.patient},{label},{(2 if label == 'disseminated' else 6) + number % 13 / 2}")
    path.write_text("\n".join(lines))
    return path


def sample_to_model(panel):
    cohort = panel.cohort
    # Phantoms never move, and looking for motion takes most of the time.
    drive.pick(cohort.extraction.fields["align"], "Trust the headers")
    drive.type_in(cohort.training.fields["repeats"], 1)
    for button in (cohort.source.sample, cohort.extract):
        press(settle(panel), button)
    if cohort.study.name == "csf-dissemination":
        drive.type_in(cohort.source.labels, _with_telling_ages(cohort))
    press(settle(panel), cohort.use.train)
    assert cohort.results.run, cohort.notice.text
    return panel
