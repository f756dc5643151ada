"""From a cohort to a feature table, a model and its report, in five steps. The work runs in a worker process."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import qt
from slicer.i18n import tr as _

from brainrad.core.options import ColumnOptions, ExtractOptions, TrainOptions
from brainrad.core.settings import settings_of
from brainrad.core.text import listed
from brainrad.gui.add_patient import AddPatient
from brainrad.gui.charts_tab import ChartsTab
from brainrad.gui.cohort_columns import ColumnsStep
from brainrad.gui.cohort_extract import ExtractStep
from brainrad.gui.cohort_outlines import CohortOutlines
from brainrad.gui.cohort_patients import PatientsStep
from brainrad.gui.cohort_regions import RegionsStep
from brainrad.gui.cohort_results import ResultsStep
from brainrad.gui.cohort_states import PATIENTS, RESULTS, step_states
from brainrad.gui.cohort_train import TrainStep
from brainrad.gui.cohort_views import CohortViews
from brainrad.gui.options_form import OptionsForm
from brainrad.gui.patient_tab import PatientTab
from brainrad.gui.steps import Steps
from brainrad.gui.study_form import StudyForm
from brainrad.gui.tasks import Background, JobBar
from brainrad.gui.widgets import Notice, column, soon
from brainrad.scene.cohort_check import CohortCheck, CohortChecker, CohortPlan, Matching
from brainrad.scene.logic import StudyLogic
from brainrad.scene.state import PanelFields
from brainrad.scene.worker import RunFolder
from brainrad.studies.custom import CUSTOM
from brainrad.studies.study import Study

_COLUMN_SETTINGS = {setting.name for setting in settings_of(ColumnOptions)}
# The settings after whose change the files and the labels are matched again.
_MATCHED_BY = {*_COLUMN_SETTINGS, "sequences", "drawn_on", "regions", "accept"} - {"clinical"}


class CohortTab:
    def __init__(
        self, logic: StudyLogic, patient: PatientTab, charts: ChartsTab, changed: Callable[[], object]
    ) -> None:
        self._logic, self._changed = logic, changed
        self.is_custom = logic.study.name == CUSTOM.name
        self.check, self._checker = CohortCheck(), CohortChecker()
        # The last matching, while it holds, and what to do once the running check is complete.
        self._matching: Matching | None = None
        self._then: Callable[[], object] | None = None
        self.notice = Notice()
        self.job, self.checking = JobBar(self.notice, self.refresh), Background(self._check_failed)
        # A spreadsheet program saves in several steps.
        self._watcher, self._saved_soon = qt.QFileSystemWatcher(), soon(lambda: self.recheck(match=True), 400)
        self._watcher.connect("fileChanged(QString)", lambda _path: self._saved_soon.start())
        self.extraction = OptionsForm(ExtractOptions, self._option_edited, without=_unneeded(logic.study))
        self.training = OptionsForm(
            TrainOptions,
            lambda _name: self._show_check(),
            without=_COLUMN_SETTINGS | ({"title"} if self.is_custom else set()),
        )
        self.study_form = StudyForm(self.extraction, self.training, self.notice, partial(self.recheck, match=True))
        self.outlines = CohortOutlines(charts, self.notice)
        self.patients, self.measure = PatientsStep(self, logic, patient), ExtractStep(self)
        self.regions = RegionsStep(self.study, self.extraction)
        self.adder = AddPatient(logic.study, patient, self.measure.table_to_write, self.recheck)
        self.columns = ColumnsStep(self.extraction, self.training)
        self.results = ResultsStep(logic.outputs, charts, patient.models, self.notice, self.refresh)
        self.use = TrainStep(self, patient.models, self._show_results)
        pages = {
            _("Patients"): self.patients.widget,
            _("Regions"): column(self.regions.widget, self.measure.widget, self.regions.more, self.adder.widget),
            _("Columns"): self.columns.widget,
            _("Train"): self.use.widget,
            _("Results"): self.results.widget,
        }
        self.steps = Steps(list(pages.items()))
        for step in self.steps.buttons:
            step.connect("clicked()", partial(self.notice.say, ""))
        self.widget = column(self.steps.header, self.job.widget, self.notice.widget, self.steps.body)
        self.views = CohortViews(logic.scene, self.widget, self.notice)
        self._tasks = (self.checking, self.outlines.loading, self.results.loading, self.adder.adding)

    @property
    def study(self) -> Study:
        return self.study_form.definition.study if self.is_custom else self._logic.study

    @property
    def job_study(self) -> Study | str:
        return self.study if self.is_custom else self.study.name

    @property
    def table(self) -> Path | None:
        text = self.measure.table_field.text.strip()
        return Path(text).expanduser().absolute() if text else None

    @property
    def busy(self) -> bool:
        tasks = (*self._tasks, self.use.working, self.patients.grid.drawing, self.views)
        return bool(self.job.worker or self._saved_soon.active or any(task.busy for task in tasks))

    def extract_options(self, **more: object) -> ExtractOptions:
        values = self.extraction.values() | more
        # Each run chooses a cohort's predictors, so the table must not record them.
        return ExtractOptions.from_keywords(values | {"clinical": ()} if self.patients.chosen else values)

    def recheck(self, *, match: bool = False, then: Callable[[], object] | None = None) -> None:
        """Check the cohort again on a thread. With `match`, its folder and its sheets are read afresh."""
        then, self._then = then or self._then, None
        self._matching = None if match else self._matching
        self.checking.drop()
        source, grid = self.patients.source, self.patients.grid
        with self.notice.catching():
            plan = CohortPlan(
                study=self.study,
                source=source.given(source.patients),
                labels=source.given(source.labels),
                options=self.extract_options(),
                corrections=grid.corrections,
                edits=grid.edits,
                table=self.table,
                measured=self.measure.measured,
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

    def refresh(self) -> None:
        idle = not (self.job.worker or self._then or self.use.working.busy)
        check, blocker = self.check, self.table_blocker()
        self.patients.refresh(idle=idle)
        self.measure.refresh(idle=idle, blocker=blocker)
        self.adder.add.enabled = self.regions.widget.enabled = idle
        self.adder.widget.visible = not self.patients.chosen
        self.regions.widget.visible = self.regions.more.visible = bool(check.rows)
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
        grid = self.patients.grid
        return PanelFields(
            source=self.patients.chosen,
            labels=self.patients.source.labels.text,
            corrections=grid.corrections,
            edits=grid.edits,
            study=self.study_form.definition if self.is_custom else None,
            table=self.measure.table_field.text,
            measured=self.measure.measured,
            extract=self.extraction.values(),
            train=self.training.values(),
            run=str(self.results.run.folder) if self.results.run else "",
        )

    def restore(self, saved: PanelFields) -> None:
        columns = {name: value for name, value in saved.train.items() if name in _COLUMN_SETTINGS}
        self.extraction.restore({**saved.extract, **columns})
        self.training.restore(saved.train)
        self.study_form.restore(saved.study)
        self.regions.reset()
        self.patients.restore(saved)
        self.results.show_run(RunFolder(Path(saved.run)) if saved.run else None)
        self.steps.show(PATIENTS)
        self.begin(saved.table, dict(saved.measured))

    def close(self) -> None:
        self._saved_soon.stop()
        self._watcher.blockSignals(True)
        for task in (self.job, *self._tasks, self.use, self.patients.grid.drawing, self.views):
            task.close()

    def begin(self, table: str, measured: dict[str, str]) -> None:
        """Show nothing of the last cohort or table while the new one is read."""
        self.measure.table_field.text, self.measure.measured = table, measured
        self.check, self._then = CohortCheck(), None
        self.study_form.widget.collapsed = bool(self.patients.chosen)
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
        self.patients.show_check()
        self.regions.show(self.study, self.check)
        self.columns.show(self.study, self.check)
        self.refresh()

    def _option_edited(self, name: str) -> None:
        self.notice.say("")
        if name == "label_column":
            self.training.restore(self.training.values() | {"positive": None})
        self.recheck(match=name in _MATCHED_BY)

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
