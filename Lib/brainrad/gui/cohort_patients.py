"""The first step: where the patients and their labels come from, and the grid in which they are checked."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import qt
import slicer
from slicer.i18n import tr as _

from brainrad.cli.jobs import SampleJob
from brainrad.cohort.cohort import CohortEntry
from brainrad.core.errors import BrainradError
from brainrad.core.options import RegionOptions, SampleOptions
from brainrad.gui.cohort_grid import CohortGrid
from brainrad.gui.cohort_source import SHEETS, CohortSource
from brainrad.gui.cohort_states import COLUMNS, patients_summary
from brainrad.gui.dialogs import agree, open_file
from brainrad.gui.install import packages_ready
from brainrad.gui.patient_tab import PatientTab
from brainrad.gui.widgets import ERROR, WARNING, Notice, button, column, label, row
from brainrad.scene.cohort_check import CheckedEntry
from brainrad.scene.cohort_edits import CohortEdits
from brainrad.scene.logic import StudyLogic
from brainrad.scene.state import PanelFields
from brainrad.scene.worker import unused_path

if TYPE_CHECKING:
    from brainrad.gui.cohort_tab import CohortTab

# With these 40 phantoms, age passes the CSF study's screening.
_SAMPLE_SEED = 1


class PatientsStep:
    def __init__(self, tab: "CohortTab", logic: StudyLogic, patient: PatientTab) -> None:
        self._tab, self._patient = tab, patient
        # The text of the Patients field to which the grid and its edits belong.
        self.chosen = ""
        self.source = CohortSource(
            logic,
            patients_edited=self._patients_edited,
            labels_edited=self._sheet_chosen,
            sample=self._sample,
            open_table=self._open_table,
        )
        self.grid = CohortGrid(
            opened=self._open, selected=self._selected, changed=lambda match: tab.recheck(match=match)
        )
        self.summary, self.problem = label(), Notice(ERROR)
        self.new = button(_("Start over"), _("Clear this tab. No file is deleted."), self._start_over)
        self.new.setSizePolicy(qt.QSizePolicy.Fixed, qt.QSizePolicy.Fixed)
        self._summary_row = row(self.summary, self.new)
        study = [tab.study_form.widget] if tab.is_custom else []
        self.widget = column(*study, self.source.widget, self.problem.widget, self._summary_row, self.grid.widget)

    def show_check(self) -> None:
        self.grid.show(self._tab.check)
        self.problem.say(self._tab.check.matching.error)
        self._view(self.grid.current or next(iter(self.grid.rows), None), selected=False)

    def refresh(self, *, idle: bool) -> None:
        tab = self._tab
        self.source.widget.enabled = self.new.enabled = idle
        self.source.others.visible = not self.chosen
        self.summary.text = patients_summary(tab.check, tab.table, is_reading=bool(self.chosen) and tab.checking.busy)
        self._summary_row.visible = bool(self.chosen or tab.table)

    def restore(self, saved: PanelFields) -> None:
        self.source.patients.text = self.chosen = saved.source
        self.source.labels.text = saved.labels
        self.grid.corrections, self.grid.edits = saved.corrections, saved.edits

    def _selected(self, checked: CheckedEntry) -> None:
        self._tab.outlines.show(checked.entry.name, checked.warnings)
        self._view(checked, selected=True)

    def _view(self, checked: CheckedEntry | None, *, selected: bool) -> None:
        try:
            options = checked.entry.region_options(self._tab.extract_options()) if checked else RegionOptions()
        except BrainradError:  # The tab's notice says what is wrong with the settings.
            options = RegionOptions()
        self._tab.views.follow(checked, options, selected=selected)

    def _may_forget_edits(self) -> bool:
        question = _("Forget the labels that you typed, and which patients you accepted or rejected?")
        return not (self.grid.edits.labels or self.grid.edits.verdicts) or agree(self.widget, question)

    def _start_over(self) -> None:
        if self._may_forget_edits():
            self._tab.restore(PanelFields())

    def _patients_edited(self, table: Path | None = None) -> None:
        """Begin another cohort, with the same settings and a table of its own."""
        tab, text = self._tab, self.source.patients.text.strip()
        if text == self.chosen and not table:
            self._sheet_chosen()
        elif not self._may_forget_edits():
            self.source.patients.text = self.chosen
        else:
            if self.chosen:
                self.source.labels.text = ""
            self.chosen, self.grid.corrections, self.grid.edits = text, (), CohortEdits()
            if path := self.source.path:
                name = path.name if path.is_dir() else path.name.partition(".")[0]
                table = unused_path(path.parent / f"{name}-features.csv", suffix=".csv")
            tab.results.show_run(None)
            if self.source.has_workbook:
                packages_ready(tab.notice)
            tab.begin(str(table or ""), {})

    def _sheet_chosen(self) -> None:
        self._tab.notice.say("")
        if not self.source.has_workbook or packages_ready(self._tab.notice):
            self._tab.recheck(match=True)

    def _open_table(self) -> None:
        if path := open_file(self.widget, _("Feature table"), f"{_('Tables')} {SHEETS}"):
            self.source.patients.text = ""
            self._patients_edited(path)
            if self._tab.table == path:
                self._tab.steps.show(COLUMNS)

    def _sample(self) -> None:
        study = self._tab.study.name
        folder = Path(slicer.app.temporaryPath) / "BrainTumorRadiomics" / f"{study}-phantoms"
        choose = partial(self.source.choose, self.source.patients, folder)
        if (folder / "labels.csv").is_file():
            choose()
        else:
            options = SampleOptions(out=str(folder), overwrite=True, seed=_SAMPLE_SEED)
            self._tab.job.start(SampleJob(study=study, options=options), lambda _worker: choose())

    def _open(self, entry: CohortEntry) -> None:
        tab = self._tab

        def opened(unread: Sequence[str], unclear: Sequence[str]) -> None:
            tab.views.overlay.clear()
            text = _("{name} is in the views, and chosen on the Patient tab.").format(name=entry.name)
            tab.notice.say("\n".join([text, *unread, *unclear]), WARNING if unread or unclear else None)

        with tab.notice.catching():
            tab.notice.say(_("Opening {name}...").format(name=entry.name))
            self._patient.loader.load(tab.study, entry, tab.extract_options(), done=opened, failed=tab.notice.fail)
