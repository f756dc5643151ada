"""From a cohort to a feature table, a model and its report, in five steps. The work runs in a worker process."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from brainrad.cli.jobs import ExtractJob, SampleJob
from brainrad.cohort.cohort import CohortEntry
from brainrad.core.options import ColumnOptions, ExtractOptions, SampleOptions, TrainOptions
from brainrad.core.settings import settings_of
from brainrad.core.text import listed
from brainrad.gui.add_patient import AddPatient
from brainrad.gui.charts_tab import ChartsTab
from brainrad.gui.cohort_columns import ColumnsStep
from brainrad.gui.cohort_grid import CohortGrid
from brainrad.gui.cohort_outlines import CohortOutlines, outlines_path
from brainrad.gui.cohort_regions import RegionsStep
from brainrad.gui.cohort_results import ResultsStep
from brainrad.gui.cohort_source import SHEETS, CohortSource
from brainrad.gui.cohort_states import COLUMNS, PATIENTS, RESULTS, patients_summary, step_states
from brainrad.gui.cohort_train import TrainStep
from brainrad.gui.dialogs import agree, open_file, save_as
from brainrad.gui.install import packages_ready
from brainrad.gui.options_form import OptionsForm
from brainrad.gui.patient_tab import PatientTab
from brainrad.gui.steps import Steps
from brainrad.gui.study_form import StudyForm
from brainrad.gui.tasks import Background, JobBar
from brainrad.gui.widgets import ERROR, WARNING, Notice, button, column, form, label, row, text_field
from brainrad.scene.cohort_check import CohortCheck, CohortChecker, CohortPlan, Matching
from brainrad.scene.cohort_edits import CohortEdits
from brainrad.scene.logic import StudyLogic
from brainrad.scene.patients import EntryImages, add_entry, read_images
from brainrad.scene.state import PanelFields
from brainrad.scene.worker import RunFolder, Worker, unused_path
from brainrad.studies.custom import CUSTOM
from brainrad.studies.study import Study

# With these 40 phantoms, age passes the CSF study's screening.
_SAMPLE_SEED = 1
_COLUMN_SETTINGS = {setting.name for setting in settings_of(ColumnOptions)}
# The settings after whose change the files and the labels are matched again.
_MATCHED_BY = {*_COLUMN_SETTINGS, "sequences", "drawn_on", "regions", "accept"} - {"clinical"}


class CohortTab:
    def __init__(
        self, logic: StudyLogic, patient: PatientTab, charts: ChartsTab, changed: Callable[[], object]
    ) -> None:
        self._logic, self._patient, self._changed = logic, patient, changed
        self._is_custom = logic.study.name == CUSTOM.name
        self.check, self._checker = CohortCheck(), CohortChecker()
        # The last matching, while it holds, and what to do once the running check is complete.
        self._matching: Matching | None = None
        self._then: Callable[[], object] | None = None
        self._source_text, self._measured = "", dict[str, str]()
        self.notice = Notice()
        self.job, self.checking = JobBar(self.notice, self.refresh), Background(self._check_failed)
        self._opening = Background(self.notice.fail)
        # A spreadsheet program saves in several steps.
        self._watcher, self._saved_soon = qt.QFileSystemWatcher(), qt.QTimer()
        self._saved_soon.setSingleShot(True)
        self._saved_soon.connect("timeout()", lambda: self.recheck(match=True))
        self._watcher.connect("fileChanged(QString)", lambda _path: self._saved_soon.start(400))
        self.extraction = OptionsForm(ExtractOptions, self._option_edited, without=_unneeded(logic.study))
        self.training = OptionsForm(
            TrainOptions,
            lambda _name: self._show_check(),
            without=_COLUMN_SETTINGS | ({"title"} if self._is_custom else set()),
        )
        self.study_form = StudyForm(self.extraction, self.training, self.notice, partial(self.recheck, match=True))
        self.outlines = CohortOutlines(charts, self.notice)
        self.regions, self.columns = (
            RegionsStep(self.study, self.extraction),
            ColumnsStep(self.extraction, self.training),
        )
        self.results = ResultsStep(logic.outputs, charts, patient.models, self.notice, self.refresh)
        self.use = TrainStep(self, patient.models, self._show_results)
        pages = [(_("Patients"), self._patients_page()), (_("Regions"), self._regions_page())]
        pages += [(_("Columns"), self.columns.widget), (_("Train"), self.use.widget)]
        self.steps = Steps([*pages, (_("Results"), self.results.widget)])
        for step in self.steps.buttons:
            step.connect("clicked()", partial(self.notice.say, ""))
        self.widget = column(self.steps.header, self.job.widget, self.notice.widget, self.steps.body)

    def _patients_page(self) -> Any:
        self.source = CohortSource(
            self._logic,
            patients_edited=self._patients_edited,
            labels_edited=self._sheet_chosen,
            sample=self._sample,
            open_table=self._open_table,
        )
        self.grid = CohortGrid(
            opened=self._open,
            selected=lambda checked: self.outlines.show(checked.entry.name, checked.warnings),
            changed=lambda match: self.recheck(match=match),
        )
        self.summary, self.source_problem = label(), Notice(ERROR)
        self.new = button(_("Start over"), _("Clear this tab. No file is deleted."), self._start_over)
        self.new.setSizePolicy(qt.QSizePolicy.Fixed, qt.QSizePolicy.Fixed)
        study = [self.study_form.widget] if self._is_custom else []
        self._summary_row = row(self.summary, self.new)
        return column(*study, self.source.widget, self.source_problem.widget, self._summary_row, self.grid.widget)

    def _regions_page(self) -> Any:
        self.table_field = text_field(
            _("A file to write, or one to train on"), _("One row per patient."), self._table_edited
        )
        self._output = form()
        self._output.layout().addRow(_("Feature table:"), self.table_field)
        self.extract = button(_("Extract"), _("Measure every patient into the feature table."), self._extract)
        self.review = button(_("Review outlines"), _("Go through the patients' outlines."), self._review)
        self._actions, self.table_state = row(self.extract, self.review), Notice()
        self.adder = AddPatient(self._logic.study, self._patient, self._table_to_write, self.recheck)
        return column(
            *(self.regions.widget, self._output, self._actions, self.table_state.widget),
            *(self.regions.more, self.adder.widget),
        )

    @property
    def study(self) -> Study:
        return self.study_form.definition.study if self._is_custom else self._logic.study

    @property
    def job_study(self) -> Study | str:
        return self.study if self._is_custom else self.study.name

    @property
    def table(self) -> Path | None:
        text = self.table_field.text.strip()
        return Path(text).expanduser().absolute() if text else None

    @property
    def busy(self) -> bool:
        tasks = (self.checking, self.outlines.loading, self.results.loading, self.use.working, self.adder.adding)
        waiting = self._opening.busy or self._saved_soon.active or self.grid.drawing.active
        return bool(self.job.worker or waiting or any(task.busy for task in tasks))

    def extract_options(self, **more: object) -> ExtractOptions:
        values = self.extraction.values() | more
        # Each run chooses a cohort's predictors, so the table must not record them.
        return ExtractOptions.from_keywords(values | {"clinical": ()} if self._source_text else values)

    def recheck(self, *, match: bool = False, then: Callable[[], object] | None = None) -> None:
        """Check the cohort again on a thread. With `match`, its folder and its sheets are read afresh."""
        then, self._then = then or self._then, None
        self._matching = None if match else self._matching
        self.checking.drop()
        with self.notice.catching():
            plan = CohortPlan(
                study=self.study,
                source=self.source.given(self.source.patients),
                labels=self.source.given(self.source.labels),
                options=self.extract_options(),
                corrections=self.grid.corrections,
                edits=self.grid.edits,
                table=self.table,
                measured=self._measured,
            )
            self._then = then
            self.checking.run(partial(self._checker.check, plan, self._matching), self._checked)
        self.refresh()

    def table_blocker(self) -> str:
        """Say why no model can be trained on the feature table or applied to it yet."""
        check = self.check
        if error := check.matching.error or (check.table and check.table.error):
            return error
        if not check.table:
            return _("Extract the features in step 2 first.") if check.rows else _("Choose the patients in step 1.")
        if check.outdated:
            changed = _("The files or settings of {names} are not those that were measured. Extract again in step 2.")
            return changed.format(names=listed(check.outdated, 3))
        return ""

    def show_columns(self) -> None:
        self.steps.show(COLUMNS)

    def refresh(self) -> None:
        idle = not (self.job.worker or self._then or self.use.working.busy)
        check, has_source, blocker = self.check, bool(self._source_text), self.table_blocker()
        for widget in (self.source.widget, self.new, self._output, self.adder.add, self.regions.widget):
            widget.enabled = idle
        self.source.others.visible = self.adder.widget.visible = not has_source
        self.regions.widget.visible = self.regions.more.visible = self._actions.visible = bool(check.rows)
        self.summary.text = patients_summary(check, self.table, is_reading=has_source and self.checking.busy)
        self._summary_row.visible = bool(has_source or self.table)
        can_extract = any(not (row.entry.left_out or row.segment_problem) for row in check.rows)
        self.extract.enabled, self.review.visible = idle and can_extract, bool(self._measured and check.table)
        self.table_state.say(blocker if check.table else "", WARNING)
        self.use.show(
            blocker=blocker,
            summary=self.columns.classes.text if self.columns.counts else "",
            ready=idle and bool(check.table),
        )
        has_results = bool(self.results.run or self.results.predictions)
        states = step_states(check, self.columns, is_current=not blocker, has_results=has_results)
        for index, (state, words) in enumerate(states):
            self.steps.set_state(index, state, words)
        self.adder.refresh()
        self._changed()

    def saved(self) -> PanelFields:
        return PanelFields(
            source=self._source_text,
            labels=self.source.labels.text,
            corrections=self.grid.corrections,
            edits=self.grid.edits,
            study=self.study_form.definition if self._is_custom else None,
            table=self.table_field.text,
            measured=self._measured,
            extract=self.extraction.values(),
            train=self.training.values(),
            run=str(self.results.run.folder) if self.results.run else "",
        )

    def restore(self, saved: PanelFields) -> None:
        columns = {name: value for name, value in saved.train.items() if name in _COLUMN_SETTINGS}
        self.extraction.restore({**saved.extract, **columns})
        self.training.restore(saved.train)
        self.study_form.restore(saved.study)
        self.study_form.widget.collapsed = bool(saved.source)
        self.regions.reset()
        self.source.patients.text = self._source_text = saved.source
        self.source.labels.text, self.table_field.text = saved.labels, saved.table
        self.grid.corrections, self.grid.edits = saved.corrections, saved.edits
        self.results.show_run(RunFolder(Path(saved.run)) if saved.run else None)
        self.steps.show(PATIENTS)
        self._begin(dict(saved.measured))

    def close(self) -> None:
        self._opening.close()
        self._saved_soon.stop()
        self.grid.drawing.stop()
        self._watcher.blockSignals(True)
        for task in (self.job, self.checking, self.outlines.loading, self.results.loading, self.use, self.adder.adding):
            task.close()

    def _begin(self, measured: dict[str, str]) -> None:
        """Show nothing of the last cohort or table while the new one is read."""
        self._measured, self.check, self._then = measured, CohortCheck(), None
        self.notice.say("")
        self.outlines.load(self.table if measured else None)
        self.recheck(match=True)
        self._show_check()

    def _checked(self, check: CohortCheck) -> None:
        self.check, self._matching = check, check.matching
        files = [check.matching.sheet, *(check.matching.cohort.sheets if check.matching.cohort else ())]
        if watched := self._watcher.files():
            self._watcher.removePaths(watched)
        for path in {*files, self.table if check.table and not check.rows else None} - {None}:
            self._watcher.addPath(str(path))
        then, self._then = self._then, None
        self._show_check()
        if check.unread:
            self.recheck(then=then)
        elif then:
            then()
            self.refresh()

    def _check_failed(self, error: Exception) -> None:
        self._then = None
        self.notice.fail(error)
        self.refresh()

    def _show_check(self) -> None:
        self.grid.show(self.check)
        self.source_problem.say(self.check.matching.error)
        self.regions.show(self.study, self.check)
        self.columns.show(self.study, self.check)
        self.refresh()

    def _option_edited(self, name: str) -> None:
        self.notice.say("")
        if name == "label_column":
            self.training.restore(self.training.values() | {"positive": None})
        self.recheck(match=name in _MATCHED_BY)

    def _may_forget_edits(self) -> bool:
        question = _("Forget the labels that you typed, and which patients you accepted or rejected?")
        return not (self.grid.edits.labels or self.grid.edits.verdicts) or agree(self.widget, question)

    def _start_over(self) -> None:
        if self._may_forget_edits():
            self.restore(PanelFields())

    def _patients_edited(self, table: Path | None = None) -> None:
        """Begin another cohort, with the same settings and a table of its own."""
        text = self.source.patients.text.strip()
        if text == self._source_text and not table:
            self._sheet_chosen()
        elif not self._may_forget_edits():
            self.source.patients.text = self._source_text
        else:
            if self._source_text:
                self.source.labels.text = ""
            self._source_text, self.grid.corrections, self.grid.edits = text, (), CohortEdits()
            if path := self.source.path:
                name = path.name if path.is_dir() else path.name.partition(".")[0]
                table = unused_path(path.parent / f"{name}-features.csv", suffix=".csv")
            self.table_field.text = str(table or "")
            self.study_form.widget.collapsed = bool(text)
            self.results.show_run(None)
            if self.source.has_workbook:
                packages_ready(self.notice)
            self._begin({})

    def _sheet_chosen(self) -> None:
        self.notice.say("")
        if not self.source.has_workbook or packages_ready(self.notice):
            self.recheck(match=True)

    def _table_edited(self) -> None:
        self._measured = {}
        self.outlines.load(None)
        self.recheck()

    def _open_table(self) -> None:
        if path := open_file(self.widget, _("Feature table"), f"{_('Tables')} {SHEETS}"):
            self.source.patients.text = ""
            self._patients_edited(path)
            if self.table == path:
                self.show_columns()

    def _table_to_write(self) -> Path | None:
        kinds = {".csv": _("Comma-separated table"), ".xlsx": _("Excel workbook")}
        if not self.table and (path := save_as(self.widget, _("Feature table"), "features.csv", kinds, confirm=False)):
            self.table_field.text = str(path)
        return self.table

    def _sample(self) -> None:
        folder = Path(slicer.app.temporaryPath) / "BrainTumorRadiomics" / f"{self.study.name}-phantoms"
        choose = partial(self.source.choose, self.source.patients, folder)
        if (folder / "labels.csv").is_file():
            choose()
        else:
            options = SampleOptions(out=str(folder), overwrite=True, seed=_SAMPLE_SEED)
            self.job.start(SampleJob(study=self.study.name, options=options), lambda _worker: choose())

    def _open(self, entry: CohortEntry) -> None:
        with self.notice.catching():
            self.notice.say(_("Opening {name}...").format(name=entry.name))
            self._opening.run(partial(read_images, entry, self.extract_options()), partial(self._opened, entry))

    def _opened(self, entry: CohortEntry, images: EntryImages) -> None:
        with slicer.util.WaitCursor():
            inputs, problems = add_entry(self._logic.scene, self.study, entry, self.extract_options(), images)
            self._patient.adopt(inputs)
            text = _("{name} is in the views, and chosen on the Patient tab.").format(name=entry.name)
            self.notice.say("\n".join([text, *problems]), WARNING if problems else None)

    def _extract(self) -> None:
        if not (packages_ready(self.notice) and (table := self._table_to_write())):
            return
        if not table.exists() or agree(self.widget, _("{path} exists. Replace it?").format(path=table)):
            self.recheck(match=True, then=partial(self._start_extraction, table))

    def _start_extraction(self, table: Path) -> None:
        if cohort := self.check.cohort:
            options = self.extract_options(out=table, outlines=outlines_path(table), overwrite=True)
            digests = {row.entry.name: row.digest for row in self.check.rows if not row.entry.left_out}
            job = ExtractJob(study=self.job_study, cohort=cohort, options=options)
            self.job.start(job, partial(self._extracted, table, digests, cohort.notes))

    def _extracted(self, table: Path, digests: dict[str, str], known: tuple[str, ...], worker: Worker) -> None:
        self._measured = digests
        # The grid marks each patient who has a warning or was left out.
        said = [one.text for one in worker.messages if one.level == "result"]
        said += [one.text for one in worker.messages if one.level == "note" and one.text not in known]
        warned = any(one.level == "warning" for one in worker.messages)
        said += [_("Some patients need a look. Review outlines shows which, and why.")] if warned else []
        self.notice.say(" ".join(said), WARNING if warned else None)
        self.outlines.load(table, show=True)
        self.recheck()

    def _review(self) -> None:
        self.notice.say("")
        self.steps.show(PATIENTS)
        verdicts = self.grid.edits.verdicts
        self.grid.select(next((n for n, row in enumerate(self.grid.rows) if row.entry.patient not in verdicts), 0))

    def _show_results(self) -> None:
        self.steps.show(RESULTS)
        self.refresh()


def _unneeded(study: Study) -> set[str]:
    """The extraction's settings that have no meaning for this study, or that the tab gives in another way."""
    unneeded = {"labels", "values", "engine", "radiomics" if study.recipe.radiomics else "stability"}
    if not study.recipe.ratios:
        unneeded.add("parenchyma_segment")
    if study.paper_recipe == study.recipe:
        unneeded.add("paper")
    return unneeded
