"""From a cohort to a feature table, a model and its report. The work runs in a worker process."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from brainrad.charts.store import load_charts
from brainrad.cli.jobs import ExtractJob, SampleJob, TrainJob, ValidateJob
from brainrad.cohort.cohort import CohortEntry
from brainrad.core.options import CohortOptions, ExtractOptions, SampleOptions, TrainOptions, ValidateOptions
from brainrad.core.settings import settings_of
from brainrad.gui.add_patient import AddPatient
from brainrad.gui.charts_tab import COHORT, RUN, WHOLE_SHEET, ChartsTab
from brainrad.gui.cohort_source import SHEETS, CohortSource
from brainrad.gui.dialogs import agree, open_file, save_as
from brainrad.gui.install import packages_ready
from brainrad.gui.options_form import extraction_form, training_form
from brainrad.gui.patient_tab import PatientTab
from brainrad.gui.tasks import Background, JobBar
from brainrad.gui.widgets import WARNING, Notice, button, column, form, reveal, row, section, text_field
from brainrad.scene.install import BOOSTING_PACKAGES
from brainrad.scene.logic import StudyLogic
from brainrad.scene.patients import add_entry
from brainrad.scene.state import PanelFields
from brainrad.scene.worker import RunFolder, Worker, unused_path

# With these 40 phantoms, age passes the CSF study's screening, so the sample's nomogram has its scale.
_SAMPLE_SEED = 1


class CohortTab:
    def __init__(
        self, logic: StudyLogic, patient: PatientTab, charts: ChartsTab, changed: Callable[[], object]
    ) -> None:
        self._logic, self._patient, self._charts, self._changed = logic, patient, charts, changed
        self.run: RunFolder | None = None
        # The feature table that we proposed, which gives way when the cohort changes.
        self._proposed_table = ""
        self.notice = Notice()
        self.job = JobBar(self.notice, self.refresh)
        self.loading, self.reviewing = Background(self.notice.fail), Background(self.notice.fail)
        self.extraction = extraction_form(logic.study, self._extraction_edited)
        self.training = training_form(logic.study, lambda _name: self.refresh())
        self.source = CohortSource(
            logic,
            self.notice,
            options=self._extract_options,
            opened=self._open,
            sample=self._sample,
            changed=self.refresh,
        )
        self.table_field = text_field(
            _("To write, or to train on"),
            _("One row per patient. Extract writes it; Train and Validate read it."),
            self.refresh,
        )
        self._output, browse = form(), button(_("Open..."), _("Use a feature table that exists."), self._open_table)
        self._output.layout().addRow(_("Features:"), row(self.table_field, browse))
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
            *(self.source.widget, self._output, row(self.extract, self.train, self.validate)),
            *(self.job.widget, self.notice.widget, row(self.review, self.report)),
            section(_("Extraction options"), self.extraction.widget),
            section(_("Training options"), self.training.widget),
            self.adder.widget,
        )

    @property
    def table(self) -> Path | None:
        text = self.table_field.text.strip()
        return Path(text).expanduser().absolute() if text else None

    def refresh(self) -> None:
        if (path := self.source.path) and self.table_field.text == self._proposed_table and self.job.worker is None:
            name = path.name if path.is_dir() else path.name.partition(".")[0]
            self.table_field.text = self._proposed_table = str(path.parent / f"{name}-features.csv")
        idle, table = self.job.worker is None, self.table
        self.source.widget.enabled = self._output.enabled = self.adder.add.enabled = idle
        self.extract.enabled = idle and self.source.grid.cohort is not None
        self.train.enabled = idle and bool(table and table.is_file())
        self.validate.enabled = self.train.enabled and bool(self._patient.models.key)
        self.review.visible = bool(table and _outlines(table).is_file())
        self.report.visible = bool(self.run and self.run.report.is_file())
        self.adder.refresh()
        self._changed()

    def saved(self) -> PanelFields:
        return replace(
            self.source.saved(),
            table=self.table_field.text,
            proposed_table=self._proposed_table,
            extract=self.extraction.values(),
            train=self.training.values(),
            run=str(self.run.folder) if self.run else "",
        )

    def restore(self, saved: PanelFields) -> None:
        self.extraction.restore(saved.extract)
        self.training.restore(saved.train)
        self.table_field.text, self._proposed_table = saved.table, saved.proposed_table
        self.notice.say("")
        self.reviewing.drop()
        self._charts.offer(COHORT, ())
        self._set_run(RunFolder(Path(saved.run)) if saved.run else None, show=False)
        self.source.restore(saved)

    def close(self) -> None:
        for task in (self.job, self.loading, self.reviewing, self.source.finding, self.adder.adding):
            task.close()

    def _extract_options(self, **more: object) -> ExtractOptions:
        return ExtractOptions.from_keywords(self.extraction.values() | more)

    def _extraction_edited(self, name: str) -> None:
        if any(setting.name == name for setting in settings_of(CohortOptions)) or not self.source.grid.cohort:
            self.source.match()
        self.refresh()

    def _open_table(self) -> None:
        if path := open_file(self.widget, _("Feature table"), f"{_('Tables')} {SHEETS}"):
            self.table_field.text = str(path)
            self.refresh()

    def _table_to_write(self) -> Path | None:
        kinds = {".csv": _("Comma-separated table"), ".xlsx": _("Excel workbook")}
        if not self.table and (path := save_as(self.widget, _("Feature table"), "features.csv", kinds, confirm=False)):
            self.table_field.text = str(path)
        return self.table

    def _sample(self) -> None:
        folder = Path(slicer.app.temporaryPath) / "BrainTumorRadiomics" / f"{self._logic.study.name}-phantoms"
        choose = partial(self.source.choose, self.source.patients, folder)
        if (folder / "labels.csv").is_file():
            choose()
        else:
            options = SampleOptions(out=str(folder), overwrite=True, seed=_SAMPLE_SEED)
            self.job.start(SampleJob(study=self._logic.study.name, options=options), lambda _worker: choose())

    def _open(self, entry: CohortEntry) -> None:
        with self.notice.catching(), slicer.util.WaitCursor():
            inputs, problems = add_entry(self._logic.scene, self._logic.study, entry, self._extract_options())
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
            options = self._extract_options(out=table, outlines=_outlines(table), overwrite=True)
            self.reviewing.drop()
            self._charts.offer(COHORT, ())
            self.job.start(
                ExtractJob(study=self._logic.study.name, cohort=cohort, options=options), self._show_messages
            )

    def _train(self) -> None:
        values, table = self.training.values(), self.table
        if table and packages_ready(self.notice, boosting=values.get("classifier") in BOOSTING_PACKAGES):
            with self.notice.catching():
                run = _run_beside(table, "model")
                options = TrainOptions.from_keywords(values | {"out": run.folder})
                job = TrainJob(study=self._logic.study.name, tables=(table,), options=options)
                self.job.start(job, partial(self._finished, run))

    def _validate(self) -> None:
        if (table := self.table) and packages_ready(self.notice):
            with self.notice.catching():
                run = _run_beside(table, "validation")
                options = TrainOptions.from_keywords(self.training.values() | {"out": run.folder}).part(ValidateOptions)
                job = ValidateJob(model=self._patient.models.key, table=table, options=options)
                self.job.start(job, partial(self._finished, run))

    def _finished(self, run: RunFolder, worker: Worker) -> None:
        self._show_messages(worker)
        self._set_run(run, show=True)
        if run.model.is_file():
            self._patient.models.add(run.model)

    def _show_messages(self, worker: Worker) -> None:
        warned = any(message.level == "warning" for message in worker.messages)
        self.notice.say("\n".join(message.text for message in worker.messages), WARNING if warned else None)
        reveal(self.notice.widget)

    def _set_run(self, run: RunFolder | None, *, show: bool) -> None:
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
        """Show one sheet to review. Its pages follow it in the chooser, for print."""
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


def _run_beside(table: Path, suffix: str) -> RunFolder:
    """Give each run a folder of its own, beside its table."""
    return RunFolder(unused_path(table.with_name(f"{table.name.partition('.')[0]}-{suffix}")))


def _outlines(table: Path) -> Path:
    return table.with_name(f"{table.name}.outlines.json")
