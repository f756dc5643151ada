"""From a cohort to a feature table, a model and its report. The work runs in a worker process."""

import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from brainrad.charts.store import load_charts
from brainrad.cohort.cohort import CohortEntry
from brainrad.cohort.paths import write_cohort_sheet
from brainrad.core.options import RegionOptions
from brainrad.gui.add_patient import AddPatient
from brainrad.gui.charts_tab import COHORT, RUN, WHOLE_SHEET, ChartsTab
from brainrad.gui.cohort_options import extraction_options, training_options
from brainrad.gui.cohort_source import SHEETS, CohortSource
from brainrad.gui.dialogs import agree, open_file, save_as
from brainrad.gui.fields import Fields
from brainrad.gui.install import packages_ready
from brainrad.gui.patient_tab import PatientTab
from brainrad.gui.tasks import Background, JobBar
from brainrad.gui.widgets import WARNING, Notice, button, column, reveal, row, section
from brainrad.scene.install import BOOSTING_PACKAGES
from brainrad.scene.jobs import RunFolder, command, unused
from brainrad.scene.logic import StudyLogic
from brainrad.scene.patients import add_entry
from brainrad.scene.worker import Worker, is_warning

# With these 40 phantoms, age passes the CSF study's screening, so the sample's nomogram has its scale.
_SAMPLE_SEED = 1


class CohortTab:
    def __init__(
        self, logic: StudyLogic, patient: PatientTab, charts: ChartsTab, changed: Callable[[], object]
    ) -> None:
        self._logic, self._patient, self._charts, self._changed = logic, patient, charts, changed
        self.run: RunFolder | None = None
        # The feature table that we proposed, which gives way when the cohort changes.
        self._proposed = ""
        self._scratch = tempfile.TemporaryDirectory(prefix="brainrad-", ignore_cleanup_errors=True)
        self.notice = Notice()
        self.job = JobBar(self.notice, self.refresh)
        self.loading, self.reviewing = Background(self.notice.fail), Background(self.notice.fail)
        self.source = CohortSource(logic, self.notice, opened=self._open, sample=self._sample, changed=self.refresh)
        self.output = Fields(self._edited)
        table = self.output.line(
            "table",
            _("To write, or to train on"),
            _("One row per patient. Extract writes it, and Train reads it."),
        )
        self.output.widget.layout().addRow(
            _("Features:"), row(table, button(_("Open..."), _("Use a feature table that exists."), self._open_table))
        )
        self.extraction, self.training = (
            extraction_options(logic.study, self._edited),
            training_options(logic.study, self._edited),
        )
        self.adder = AddPatient(logic.study, patient, self._table_to_write)
        self.extract = button(_("Extract"), _("Measure every patient into the feature table."), self._extract)
        self.train = button(
            _("Train"), _("Train a model on the feature table, validate it and write its report."), self._train
        )
        self.validate = button(
            _("Validate"),
            _("Test the Patient tab's model on this table, whose patients it must not have seen."),
            self._validate,
        )
        self.review = button(_("Review outlines"), _("See every measured outline on one contact sheet."), self._review)
        self.report = button(_("Open report"), _("Open the last run's report in your browser."), self._open_report)
        self.widget = column(
            *(self.source.widget, self.output.widget, row(self.extract, self.train, self.validate)),
            *(self.job.widget, self.notice.widget, row(self.review, self.report)),
            section(_("Extraction options"), self.source.options.widget, self.extraction.widget),
            section(_("Training options"), self.training.widget),
            self.adder.widget,
        )
        self._forms = {"cohort": self.source.fields, "columns": self.source.options, "output": self.output}
        self._forms |= {"extract": self.extraction, "train": self.training}

    @property
    def table(self) -> Path | None:
        return Path(self.output["table"]).expanduser().absolute() if self.output["table"] else None

    def refresh(self) -> None:
        if (path := self.source.path) and self.output["table"] == self._proposed and self.job.worker is None:
            name = path.name if path.is_dir() else path.name.partition(".")[0]
            self.output["table"] = self._proposed = str(path.parent / f"{name}-features.csv")
        idle, table = self.job.worker is None, self.table
        self.source.widget.enabled = self.output.widget.enabled = self.adder.add.enabled = idle
        self.extract.enabled = idle and self.source.grid.cohort is not None
        self.train.enabled = idle and bool(table and table.is_file())
        self.validate.enabled = self.train.enabled and bool(self._patient.models.key)
        self.review.visible = bool(table and _outlines(table).is_file())
        self.report.visible = bool(self.run and self.run.report.is_file())
        self.adder.refresh()
        self._changed()

    def saved(self) -> dict[str, str]:
        fields = {f"{group}.{name}": form[name] for group, form in self._forms.items() for name in form.widgets}
        return (
            fields | self.source.saved() | {"run": str(self.run.folder) if self.run else "", "proposed": self._proposed}
        )

    def restore(self, saved: Mapping[str, str]) -> None:
        for group, form in self._forms.items():
            for name in form.widgets:
                form[name] = saved.get(f"{group}.{name}", "")
        self.notice.say("")
        self.reviewing.drop()
        self._charts.offer(COHORT, ())
        self._proposed = saved.get("proposed", "")
        self._take(RunFolder(Path(saved["run"])) if saved.get("run") else None, show=False)
        self.source.restore(saved)

    def close(self) -> None:
        for task in (self.job, self.loading, self.reviewing, self.source.finding, self.adder.adding):
            task.close()
        self._scratch.cleanup()

    def _edited(self, _name: str) -> None:
        self.refresh()

    def _open_table(self) -> None:
        if path := open_file(self.widget, _("Feature table"), f"{_('Tables')} {SHEETS}"):
            self.output["table"] = str(path)
            self.refresh()

    def _table_to_write(self) -> Path | None:
        if not self.table:
            kinds = {".csv": _("Comma-separated table"), ".xlsx": _("Excel workbook")}
            self.output["table"] = str(
                save_as(self.widget, _("Feature table"), "features.csv", kinds, confirm=False) or ""
            )
        return self.table

    def _sample(self) -> None:
        folder = Path(slicer.app.temporaryPath) / "BrainTumorRadiomics" / f"{self._logic.study.name}-phantoms"
        if (folder / "labels.csv").is_file():
            self.source.choose("source", folder)
        else:
            arguments = command("sample", self._logic.study.name, out=folder, seed=_SAMPLE_SEED, overwrite=True)
            self.job.start(arguments, lambda _worker: self.source.choose("source", folder))

    def _open(self, entry: CohortEntry) -> None:
        options = {
            name: self.extraction[name] for name in ("tumor_segment", "drawn_on", "align") if self.extraction[name]
        }
        with slicer.util.WaitCursor():
            inputs, problems = add_entry(self._logic.scene, self._logic.study, entry, RegionOptions(**options))
            self._patient.adopt(inputs)
        text = _("{name} is in the views, and chosen on the Patient tab.").format(name=entry.name)
        self.notice.say("\n".join([text, *problems]), WARNING if problems else None)

    def _extract(self) -> None:
        cohort = self.source.grid.cohort
        if not (cohort and packages_ready(self.notice) and (table := self._table_to_write())):
            return
        if table.exists() and not agree(self.widget, _("{path} exists. Replace it?").format(path=table)):
            return
        with self.notice.catching():
            sheet = Path(self._scratch.name) / "cohort.csv"
            write_cohort_sheet(cohort, sheet, overwrite=True)
            options = self.extraction.options() | {"out": table, "outlines": _outlines(table), "overwrite": True}
            self.reviewing.drop()
            self._charts.offer(COHORT, ())
            self.job.start(command("extract", self._logic.study.name, sheet, **options), self._tell)

    def _train(self) -> None:
        options = self.training.options()
        if self.table and packages_ready(self.notice, boosting=options["classifier"] in BOOSTING_PACKAGES):
            self._start("train", self._logic.study.name, self.table, "model", options)

    def _validate(self) -> None:
        if self.table and packages_ready(self.notice):
            options = {name: self.training[name] for name in ("id", "label", "positive")}
            self._start("validate", self._patient.models.key, self.table, "validation", options)

    def _start(self, name: str, subject: str, table: Path, suffix: str, options: Mapping[str, object]) -> None:
        """Each run has a folder of its own, beside its table."""
        run = RunFolder(unused(table.with_name(f"{table.name.partition('.')[0]}-{suffix}")))
        self.job.start(
            command(name, subject, table, out=run.folder, **options), partial(self._finished, run, name == "train")
        )

    def _finished(self, run: RunFolder, trained: bool, worker: Worker) -> None:
        self._tell(worker)
        self._take(run, show=True)
        if trained:
            self._patient.models.add(run.model)

    def _tell(self, worker: Worker) -> None:
        warned = any(map(is_warning, worker.messages))
        lines = [line for line in worker.messages if not line.startswith(("Model: ", "Report: "))]
        # The Features field has the folder.
        folder = f"{self.table.parent}{os.sep}" if self.table else ""
        lines = [line.replace(f"Wrote {folder}", "Wrote ", 1) for line in lines]
        self.notice.say("\n".join(lines), WARNING if warned else None)
        reveal(self.notice.widget)

    def _take(self, run: RunFolder | None, *, show: bool) -> None:
        self.run = run
        self.loading.drop()
        self._charts.offer(RUN, ())
        if show:
            self._logic.outputs.remove(RUN)
        if run and run.report.is_file():
            self.loading.run(lambda: run.charts, partial(self._charts.offer, RUN))

    def _review(self) -> None:
        if table := self.table:
            self.reviewing.run(lambda: load_charts(_outlines(table)), self._show_outlines)

    def _show_outlines(self, pages: Sequence[Any]) -> None:
        """One sheet to review. Its pages follow it in the chooser, for print."""
        whole = replace(
            pages[0],
            key=WHOLE_SHEET,
            title=_("Outlines of all patients"),
            outlines=tuple(outline for page in pages for outline in page.outlines),
            labels=tuple(text for page in pages for text in page.labels),
        )
        charts = [whole, *pages] if len(pages) > 1 else pages
        self._charts.offer(COHORT, charts)
        self._charts.show(COHORT + charts[0].key)

    def _open_report(self) -> None:
        if self.run:
            qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(self.run.report)))


def _outlines(table: Path) -> Path:
    return table.with_name(f"{table.name}.outlines.json")
