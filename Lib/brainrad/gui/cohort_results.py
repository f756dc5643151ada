"""The last step: what a run found, its ROC curve and its report."""

from collections.abc import Callable, Sequence
from pathlib import Path

import qt
from slicer.i18n import tr as _

from brainrad.charts.chart import Chart, Table
from brainrad.cli.jobs import MessageEvent
from brainrad.core.errors import InputError
from brainrad.core.notices import SYNTHETIC
from brainrad.core.text import listed
from brainrad.gui.charts_tab import RUN, ChartsTab
from brainrad.gui.dialogs import open_folder
from brainrad.gui.model_list import ModelList
from brainrad.gui.tasks import Background
from brainrad.gui.widgets import WARNING, Notice, bullets, button, column, label, row, section, with_field_labels
from brainrad.scene.outputs import Outputs
from brainrad.scene.worker import RunFolder


class ResultsStep:
    def __init__(
        self, outputs: Outputs, charts: ChartsTab, models: ModelList, notice: Notice, changed: Callable[[], object]
    ) -> None:
        self._outputs, self._charts, self._models = outputs, charts, models
        self._notice, self._changed = notice, changed
        self.run: RunFolder | None = None
        self.predictions: Path | None = None
        self.loading = Background(notice.fail)
        self.title, self.summary, self.notes, self.warnings = label(bold=True), label(), label(), Notice(WARNING)
        self.report = button(_("Open report"), _("Open the report in your browser."), self._open_report)
        self.folder = button(_("Show files"), _("Open the folder that holds this result."), self._open_folder)
        self.earlier = button(
            _("Open an earlier run..."), _("Choose the folder that a training or validation wrote."), self._reopen
        )
        self._details = section(_("How the table was read"), self.notes)
        buttons = row(self.report, self.folder, self.earlier)
        self.widget = column(buttons, self.title, self.warnings.widget, self.summary, self._details)
        self.show_run(None)

    def show_run(self, run: RunFolder | None, messages: Sequence[MessageEvent] = (), *, draw: bool = False) -> None:
        """Offer a run's charts. `draw` also shows its ROC curve, and puts its model on the Patient tab."""
        self._begin(run, None, run.folder.name if run else _("There are no results yet."))
        levels = {level: [one.text for one in messages if one.level == level] for level in ("result", "note")}
        self._say(levels["result"], [one.text for one in messages if one.level == "warning"], levels["note"])
        if draw:
            self._outputs.remove(RUN)
        if run and run.report.is_file():
            self.loading.run(
                lambda: (run.charts, run.metrics.get("warnings", ())),
                lambda read: self._loaded(run, *read, draw=draw, is_new=bool(messages)),
            )

    def show_predictions(self, chart: Table, path: Path) -> None:
        self._begin(None, path, path.name)
        warned = [str(cells[0]) for cells in chart.rows if cells[-1]]
        warnings = (
            [_("The table's last column has warnings for {names}.").format(names=listed(warned))] if warned else []
        )
        self._say([_("The predictions are in the table view, and saved as {path}.").format(path=path)], warnings, ())
        self._outputs.remove(RUN)
        self._charts.offer(RUN, [chart])
        self._charts.show(RUN + chart.key)

    def _begin(self, run: RunFolder | None, predictions: Path | None, title: str) -> None:
        self.run, self.predictions, self.title.text = run, predictions, title
        self.loading.drop()
        self._charts.offer(RUN, ())
        self.report.visible, self.folder.visible = run is not None, bool(run or predictions)

    def _say(self, results: Sequence[str], warnings: Sequence[str], notes: Sequence[str]) -> None:
        self.summary.text, self.summary.visible = with_field_labels("\n\n".join(results)), bool(results)
        self.warnings.say(bullets(warning.removeprefix("Warning: ") for warning in warnings))
        self.notes.text, self._details.visible = with_field_labels("\n".join(notes)), bool(notes)

    def _loaded(
        self, run: RunFolder, charts: Sequence[Chart], warnings: Sequence[str], *, draw: bool, is_new: bool
    ) -> None:
        self._charts.offer(RUN, charts)
        roc = next((chart for chart in charts if chart.key.startswith("roc")), None)
        if not is_new:
            synthetic = [SYNTHETIC] if any(chart.synthetic for chart in charts) else []
            self._say([*synthetic, _("The report has the findings of this run.")], warnings, ())
        if draw and roc:
            self._charts.show(RUN + roc.key)
        if draw and run.model.is_file():
            self._models.add(run.model)

    def _reopen(self) -> None:
        near = str(self.run.folder.parent) if self.run else ""
        if folder := open_folder(self.widget, _("The folder of a training or validation"), near=near):
            self._notice.say("")
            with self._notice.catching():
                if not all((folder / name).is_file() for name in ("report.html", "charts.json", "metrics.json")):
                    raise InputError(_("{folder} is not the whole folder of a run.").format(folder=folder))
                self.show_run(RunFolder(folder), draw=True)
                self._changed()

    def _open_report(self) -> None:
        if self.run:
            _open(self.run.report)

    def _open_folder(self) -> None:
        if self.run:
            _open(self.run.folder)
        elif self.predictions:
            _open(self.predictions.parent)


def _open(path: Path) -> None:
    qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(path)))
