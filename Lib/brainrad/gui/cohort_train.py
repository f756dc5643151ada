"""The step that trains a model on the feature table, or applies one to it."""

import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from slicer.i18n import tr as _

from brainrad.charts.chart import Table
from brainrad.cli.jobs import Job, RecalibrateJob, TrainJob, ValidateJob
from brainrad.core.errors import InputError
from brainrad.core.options import ColumnOptions, FitOptions, TrainOptions, ValidateOptions
from brainrad.gui.cohort_states import COLUMNS
from brainrad.gui.install import packages_ready
from brainrad.gui.model_list import ModelList
from brainrad.gui.tasks import Background
from brainrad.gui.widgets import WARNING, Notice, button, column, combo, form, label, row, section
from brainrad.scene.cohort_predictions import predict_to_file
from brainrad.scene.cohort_table import save_as_shown
from brainrad.scene.install import BOOSTING_PACKAGES
from brainrad.scene.worker import RunFolder, Worker, unused_path
from brainrad.studies.search import CLASSIFIERS, KEEP_ROWS

if TYPE_CHECKING:
    from brainrad.gui.cohort_tab import CohortTab


class TrainStep:
    def __init__(self, tab: "CohortTab", models: ModelList, finished: Callable[[], object]) -> None:
        self._tab, self._models, self._finished = tab, models, finished
        self.working = Background(self._failed)
        # Holds the table as the grid shows it, while a job reads that.
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        titles: dict[str | None, str] = {None: _("The best of the search")}
        for name in dict.fromkeys(candidate.classifier for candidate in tab.study.full.candidates):
            title = _("{name} (its file holds patients' features)") if name in KEEP_ROWS else "{name}"
            titles[name] = title.format(name=CLASSIFIERS[name])
        tab.training.offer("classifier", titles)
        self.blocker, self.summary = Notice(WARNING), label()
        self.train = button(_("Train"), _("Train a model, cross-validate it and write its report."), self._train)
        self.validate = button(
            _("Validate"),
            _("Test the model on these patients, whom it must not have seen."),
            partial(self._when_ready, self._validate),
        )
        self.recalibrate = button(
            _("Recalibrate"),
            _("Adapt the model's probabilities and threshold to these patients, whom it must not have seen."),
            partial(self._when_ready, self._recalibrate),
        )
        self.predict = button(
            _("Predict"),
            _("Apply the model to each of these patients. They need no labels."),
            partial(self._when_ready, self._predict),
        )
        self.model = combo(_("The model to apply. It is the one that the Patient tab has."))
        self.model.setModel(models.box.model())
        self.model.connect("activated(int)", self._pick)
        chooser = form()
        browse = button(_("Open..."), _("Open a .brainrad model file."), lambda: models.open.click())
        chooser.layout().addRow(_("Model:"), row(self.model, browse))
        self.options = section(_("Training options"), tab.training.rest())
        self.widget = column(
            *(self.blocker.widget, label(_("Train a new model"), bold=True), self.summary, self.train),
            self.options,
            *(label(_("Or use a model on these patients"), bold=True), chooser),
            row(self.validate, self.recalibrate, self.predict),
        )

    def show(self, *, blocker: str, summary: str, ready: bool) -> None:
        self.blocker.say(blocker)
        self.summary.text, self.summary.visible = summary, bool(summary)
        self.model.currentIndex = self._models.box.currentIndex
        self.train.enabled = ready
        for one in (self.validate, self.recalibrate, self.predict):
            one.enabled = ready and bool(self._models.key)

    def close(self) -> None:
        self.working.close()
        if self._scratch:
            self._scratch.cleanup()

    def _pick(self, index: int) -> None:
        self._models.box.currentIndex = index
        self._models.box.activated(index)

    def _failed(self, error: Exception) -> None:
        self._tab.notice.fail(error)
        self._tab.refresh()

    def _when_ready(self, start: Callable[[Path], object], *, boosting: bool = False) -> None:
        """Read the sheets and look at the files once more, and then start on what the grid shows."""
        self._tab.notice.say("")
        if packages_ready(self._tab.notice, boosting=boosting):
            self._tab.recheck(match=True, then=partial(self._prepare, start))

    def _prepare(self, start: Callable[[Path], object]) -> None:
        tab = self._tab
        if blocker := tab.table_blocker():
            raise InputError(blocker)
        if tab.check.rows and start == self._start_training and tab.columns.blocker:
            tab.steps.show(COLUMNS)
        elif tab.check.rows and tab.table:
            self._scratch = self._scratch or tempfile.TemporaryDirectory(prefix="brainrad-")
            used, rows = Path(self._scratch.name) / f"{_stem(tab.table)}.csv", tab.check.rows
            entries = [one.entry for one in rows if one.is_usable]
            left_out = {one.entry.name: " ".join(one.problems) or one.segment_problem for one in rows}
            left_out = {name: reason for name, reason in left_out.items() if reason}
            self.working.run(partial(save_as_shown, tab.table, entries, left_out, used), lambda _none: start(used))
        elif tab.table:
            start(tab.table)

    def _columns(self) -> ColumnOptions:
        columns = self._tab.extract_options().part(ColumnOptions)
        # A cohort's other roles were settled in reading its label sheet.
        return ColumnOptions(clinical=self._tab.extraction.get("clinical")) if self._tab.check.rows else columns

    def _beside_table(self, name: str) -> Path:
        table = self._tab.table or Path()
        return table.with_name(f"{_stem(table)}-{name}")

    def _options(self, name: str) -> TrainOptions:
        """Give each run a folder of its own, beside its table."""
        own = self._tab.training.values() | {"out": unused_path(self._beside_table(name))}
        return TrainOptions.from_keywords(own | self._columns().given())

    def _train(self) -> None:
        self._when_ready(self._start_training, boosting=self._tab.training.get("classifier") in BOOSTING_PACKAGES)

    def _start_training(self, table: Path) -> None:
        self._start(TrainJob(study=self._tab.job_study, tables=(table,), options=self._options("model")), table)

    def _validate(self, table: Path) -> None:
        options = self._options("validation").part(ValidateOptions)
        self._start(ValidateJob(model=self._models.key, table=table, options=options), table)

    def _recalibrate(self, table: Path) -> None:
        options = self._options("recalibrated").part(FitOptions)
        self._start(RecalibrateJob(model=self._models.key, table=table, options=options), table)

    def _start(self, job: Job, table: Path) -> None:
        self._tab.job.start(job, partial(self._done, RunFolder(Path(str(job.options.out))), table))

    def _done(self, run: RunFolder, table: Path, worker: Worker) -> None:
        if self._scratch and table.parent == Path(self._scratch.name):
            with suppress(OSError):  # The run is whole without this record.
                (run.folder / "patients").mkdir(exist_ok=True)
                shutil.move(table, run.folder / "patients" / "features-as-used.csv")
        self._tab.results.show_run(run, worker.messages, draw=True)
        self._finished()

    def _predict(self, table: Path) -> None:
        if not (model := self._models.model):
            return
        out = unused_path(self._beside_table("predictions.csv"), suffix=".csv")

        def show(chart: Table) -> None:
            self._tab.results.show_predictions(chart, out)
            self._finished()

        self.working.run(partial(predict_to_file, model, table, replace(self._columns(), clinical=()), out), show)
        self._tab.refresh()


def _stem(table: Path) -> str:
    return table.name.partition(".")[0]
