"""Use the Cohort tab as a person would. All of this runs inside Slicer."""

import csv

import qt
import slicer

from brainrad.scene.state import PanelFields
from Testing.application.inside import drive
from Testing.application.inside.drive import press, settle


def fresh(module, tab=drive.PATIENT):
    """The panel with an empty scene and no cohort, which closing the scene would keep."""
    slicer.util.getModuleWidget(module).panel.cohort.restore(PanelFields())
    return drive.fresh(module, tab)


class User:
    """Can reach only what is on the screen, and counts their clicks."""

    def __init__(self, panel, look=None):
        self.panel, self.clicks, self._look = panel, 0, look

    def click(self, widget):
        assert widget.visible, widget.text
        self.clicks += 1
        press(self.panel, widget)

    def go_to(self, step):
        self.click(self.panel.cohort.steps.buttons[step])

    def pick(self, box, text):
        assert box.visible
        self.clicks += 2
        drive.pick(box, text)
        settle(self.panel)

    def type_in(self, field, text):
        assert field.visible
        drive.type_in(field, text)
        settle(self.panel)

    def look(self, name):
        """No message on the screen names a flag or a keyword."""
        texts = [one.text for one in self.panel.widget.findChildren(qt.QLabel) if one.visible]
        assert not [text for text in texts if " --" in text or "`" in text]
        if self._look:
            self._look(name)


def rows_of(path):
    with open(path, encoding="utf-8-sig") as file:
        return {row["patient"]: row for row in csv.DictReader(file)}


def type_label(panel, line, text):
    """Edit the cell through its own editor."""
    table = panel.cohort.patients.grid.table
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
    for button in (cohort.patients.source.sample, cohort.measure.extract):
        press(settle(panel), button)
    press(settle(panel), cohort.use.train)
    assert cohort.results.run, cohort.notice.text
    return panel
