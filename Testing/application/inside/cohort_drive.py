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


def tick(panel, ticks, *values):
    for value in values:
        press(panel, ticks.boxes[value])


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


def sample_to_model(panel):
    cohort = panel.cohort
    # Phantoms never move, and looking for motion takes most of the time.
    drive.pick(cohort.extraction.fields["align"], "Trust the headers")
    drive.type_in(cohort.training.fields["repeats"], 1)
    for button in (cohort.source.sample, cohort.extract, cohort.use.train):
        press(settle(panel), button)
    assert cohort.results.run, cohort.notice.text
    return panel
