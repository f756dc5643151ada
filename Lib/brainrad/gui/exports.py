"""Save one patient's features or report."""

from dataclasses import replace
from pathlib import Path

from slicer.i18n import tr as _

from brainrad.gui.dialogs import packages_ready, save_as
from brainrad.gui.tasks import Background
from brainrad.gui.widgets import Notice, button, column, reveal, row
from brainrad.models.prediction import Prediction
from brainrad.scene.applied import PatientResult
from brainrad.scene.inputs import Inputs
from brainrad.scene.subjects import patient_name


class Exports:
    def __init__(self) -> None:
        self._applied: PatientResult | None = None
        self._inputs = Inputs()
        self.notice = Notice()
        self.writing = Background(self.notice.fail, draws=True)
        self.features = button(
            _("Export features..."), _("Save a table of one row. The file's name is its patient id."), self._features
        )
        self.report = button(
            _("Export report..."), _("Save a printable page with the result and the outlines."), self._report
        )
        self.widget = column(row(self.features, self.report), self.notice.widget)

    def show(self, applied: PatientResult | None, inputs: Inputs, *, stale: bool) -> None:
        if applied is not self._applied:
            self.notice.say("")
        self._applied, self._inputs = applied, inputs
        self.widget.visible, self.widget.enabled = applied is not None, not stale
        self.report.visible = bool(applied and applied.prediction)

    def _features(self) -> None:
        applied, kinds = self._applied, {".csv": _("Comma-separated table")}
        if applied and (path := save_as(self.widget, _("Export features"), "features.csv", kinds)):
            with self.notice.catching():
                # Tables get passed around, and a subject from the DICOM browser bears the patient's name.
                applied.export(path, path.stem)
                self._saved(path)

    def _report(self) -> None:
        if self._applied and self._applied.prediction and packages_ready(self.notice):
            name = patient_name(next(iter(self._inputs.volumes.values())))
            prediction = replace(self._applied.prediction, patient=name or None)
            if path := save_as(self.widget, _("Export report"), "report.html", {".html": _("Web page")}):
                self.writing.run(lambda: _write_report(prediction, path), lambda _none: self._saved(path))

    def _saved(self, path: Path) -> None:
        self.notice.say(_("Saved {path}.").format(path=path))
        reveal(self.notice.widget)


def _write_report(prediction: Prediction, path: Path) -> None:
    from brainrad.report.patient import write_patient_report

    write_patient_report(prediction, path, overwrite=True)
