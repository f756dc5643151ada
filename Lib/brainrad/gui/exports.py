"""Save one patient's features or report."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import qt
from slicer.i18n import tr as _

from brainrad.core.case import Case
from brainrad.gui.dialogs import save_as
from brainrad.gui.install import packages_ready
from brainrad.gui.tasks import Background
from brainrad.gui.widgets import Notice, button, column, form, reveal, row, tip
from brainrad.models.prediction import Prediction
from brainrad.scene.result import PatientResult


class Exports:
    def __init__(self, case: Callable[[], Case]) -> None:
        """`case` copies the inputs, which are those of the result for as long as it can be exported."""
        self._case = case
        self._result: PatientResult | None = None
        self._patient_number = 0
        self.notice = Notice()
        self.writing = Background(self.notice.fail, draws=True)
        self.features = button(
            _("Export features..."),
            _("Save a table of one row. Without an id above, the row takes the name that you give the file."),
            self._features,
        )
        self.report = button(
            _("Export report..."), _("Save a printable page with the result and the outlines."), self._report
        )
        # It is never filled in from the scene, where a subject from the DICOM browser bears the patient's name.
        self.patient_id = qt.QLineEdit()
        self.patient_id.placeholderText = _("None")
        self.patient_id.toolTip = tip(_("What the report and the table call this patient, such as a study number."))
        rows = form()
        rows.layout().addRow(_("Id in exports:"), self.patient_id)
        self.widget = column(rows, row(self.features, self.report), self.notice.widget)

    def show(self, result: PatientResult | None, patient_number: int, *, stale: bool) -> None:
        if result is not self._result:
            self.notice.say("")
        if patient_number != self._patient_number:
            self.patient_id.text = ""
        self._result, self._patient_number = result, patient_number
        self.widget.visible, self.widget.enabled = result is not None, not stale
        self.report.visible = bool(result and result.prediction)

    def _features(self) -> None:
        result, kinds = self._result, {".csv": _("Comma-separated table")}
        if result and (path := save_as(self.widget, _("Export features"), "features.csv", kinds)):
            with self.notice.catching():
                patient, case = self.patient_id.text.strip() or path.stem, self._case() if result.lacks_images else None
                self.notice.say(_("Measuring the filtered images that the model does not use...") if case else "")
                self.writing.run(lambda: result.export(path, patient, case), lambda _none: self._saved(path))

    def _report(self) -> None:
        if self._result and self._result.prediction and packages_ready(self.notice):
            prediction = replace(self._result.prediction, patient=self.patient_id.text.strip() or None)
            if path := save_as(self.widget, _("Export report"), "report.html", {".html": _("Web page")}):
                self.writing.run(lambda: _write_report(prediction, path), lambda _none: self._saved(path))

    def _saved(self, path: Path) -> None:
        self.notice.say(_("Saved {path}.").format(path=path))
        reveal(self.notice.widget)


def _write_report(prediction: Prediction, path: Path) -> None:
    from brainrad.report.patient import write_patient_report

    write_patient_report(prediction, path, overwrite=True)
