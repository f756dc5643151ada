"""The foot of the second step: the feature table, its extraction, and the way to the outlines that it saved."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from slicer.i18n import tr as _

from brainrad.cli.jobs import ExtractJob
from brainrad.gui.cohort_outlines import outlines_path
from brainrad.gui.cohort_states import PATIENTS
from brainrad.gui.dialogs import agree, save_as
from brainrad.gui.install import packages_ready
from brainrad.gui.widgets import WARNING, Notice, button, column, form, row, text_field
from brainrad.scene.worker import Worker

if TYPE_CHECKING:
    from brainrad.gui.cohort_tab import CohortTab


class ExtractStep:
    def __init__(self, tab: "CohortTab") -> None:
        self._tab = tab
        # By entry, the digest of the files and settings from which the table was extracted.
        self.measured: dict[str, str] = {}
        self.table_field = text_field(
            _("A file to write, or one to train on"), _("One row per patient."), self._table_edited
        )
        self._output = form()
        self._output.layout().addRow(_("Feature table:"), self.table_field)
        self.extract = button(_("Extract"), _("Measure every patient into the feature table."), self._extract)
        self.review = button(_("Review outlines"), _("Go through the patients' outlines."), self._review)
        self._actions, self.state = row(self.extract, self.review), Notice(WARNING)
        self.widget = column(self._output, self._actions, self.state.widget)

    def refresh(self, *, idle: bool, blocker: str) -> None:
        check = self._tab.check
        self._output.enabled, self._actions.visible = idle, bool(check.rows)
        self.extract.enabled = idle and any(not (one.entry.left_out or one.segment_problem) for one in check.rows)
        self.review.visible = bool(self.measured and check.table)
        self.state.say(blocker if check.table else "")

    def table_to_write(self) -> Path | None:
        kinds = {".csv": _("Comma-separated table"), ".xlsx": _("Excel workbook")}
        if not self._tab.table:
            self.table_field.text = str(
                save_as(self.widget, _("Feature table"), "features.csv", kinds, confirm=False) or ""
            )
        return self._tab.table

    def _table_edited(self) -> None:
        self.measured = {}
        self._tab.outlines.load(None)
        self._tab.recheck()

    def _extract(self) -> None:
        if not (packages_ready(self._tab.notice) and (table := self.table_to_write())):
            return
        if not table.exists() or agree(self.widget, _("{path} exists. Replace it?").format(path=table)):
            self._tab.recheck(match=True, then=partial(self._start, table))

    def _start(self, table: Path) -> None:
        tab = self._tab
        if cohort := tab.check.cohort:
            options = tab.extract_options(out=table, outlines=outlines_path(table), overwrite=True)
            digests = {one.entry.name: one.digest for one in tab.check.rows if not one.entry.left_out}
            job = ExtractJob(study=tab.job_study, cohort=cohort, options=options)
            tab.job.start(job, partial(self._done, table, digests, cohort.notes))

    def _done(self, table: Path, digests: dict[str, str], known: tuple[str, ...], worker: Worker) -> None:
        self.measured = digests
        # The grid marks each patient who has a warning or was left out.
        said = [one.text for one in worker.messages if one.level == "result"]
        said += [one.text for one in worker.messages if one.level == "note" and one.text not in known]
        warned = any(one.level == "warning" for one in worker.messages)
        said += [_("Some patients need a look. Review outlines shows which, and why.")] if warned else []
        self._tab.notice.say(" ".join(said), WARNING if warned else None)
        current = self._tab.patients.grid.current
        self._tab.outlines.load(table, show=current.entry.name if current else next(iter(digests), ""))
        self._tab.recheck()

    def _review(self) -> None:
        grid = self._tab.patients.grid
        self._tab.notice.say("")
        self._tab.steps.show(PATIENTS)
        grid.select(next((n for n, one in enumerate(grid.rows) if one.entry.patient not in grid.edits.verdicts), 0))
