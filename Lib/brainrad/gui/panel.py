"""The panel that the modules share, and what keeps it in line with the scene."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import qt
from slicer.i18n import tr as _

from brainrad.core.errors import BrainradError
from brainrad.core.notices import RESEARCH_ONLY
from brainrad.gui.charts_tab import ChartsTab
from brainrad.gui.cohort_tab import CohortTab
from brainrad.gui.patient_tab import PatientTab
from brainrad.gui.widgets import column, label, soon
from brainrad.scene.inputs import Inputs
from brainrad.scene.logic import StudyLogic
from brainrad.scene.result import PatientResult
from brainrad.scene.state import PanelFields, PanelState


class _FullHeight(qt.QObject):
    """Slicer gives a module its minimum height, in which Qt counts wrapped text as one line and crops the rest."""

    def eventFilter(self, widget: Any, event: Any) -> bool:
        if event.type() in (qt.QEvent.LayoutRequest, qt.QEvent.Resize):
            widget.minimumHeight = max(widget.heightForWidth(widget.width), 0)
        return False


class Panel:
    def __init__(self, logic: StudyLogic) -> None:
        self._scene, self._state = logic.scene, PanelState(logic.scene, logic.study.name)
        # Nothing is saved while the tabs are being built or restored.
        self._settled = self._started = False
        self._saved: PatientResult | None = None
        self._watched: dict[Any, int] = {}
        self.charts = ChartsTab(logic.outputs, self._save)
        self.patient = PatientTab(logic, self.charts, self._patient_changed)
        self.cohort = CohortTab(logic, self.patient, self.charts, self._save)
        # A QTabWidget would make every tab as tall as the tallest.
        self.tabs, self._pages = qt.QTabBar(), (self.patient.widget, self.cohort.widget, self.charts.widget)
        for title in (_("Patient"), _("Cohort"), _("Charts")):
            self.tabs.addTab(title)
        self.tabs.connect("currentChanged(int)", self._show_tab)
        notice = label(RESEARCH_ONLY)
        notice.alignment, notice.margin = qt.Qt.AlignCenter, 4
        self.widget = column(self.tabs, *self._pages, notice)
        self.widget.layout().setContentsMargins(4, 0, 4, 0)
        self._full_height = _FullHeight()
        self.widget.installEventFilter(self._full_height)
        # Wide enough for a result, so that the views do not shift when one arrives.
        self.widget.minimumWidth = 450
        self.widget.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Preferred)
        # Events come in bursts, and in the middle of changes.
        self._soon = soon(self._refresh, 30)
        # Slicer puts the last layout back after it has closed the scene.
        self._tidy_soon = soon(self.charts.give_back_views, 0)
        self._observers = self._observe_scene()
        self._show_tab(0)
        self._restore()

    @property
    def busy(self) -> bool:
        """Whether anything is still to arrive."""
        tasks = [*self.patient.tasks, self.charts.drawing, self.charts.saving]
        return self._soon.active or self._tidy_soon.active or self.cohort.busy or any(task.busy for task in tasks)

    def close(self) -> None:
        """End every job and observer. Slicer calls this on reloading the module and on quitting."""
        self._settled = False
        self._soon.stop()
        self._tidy_soon.stop()
        for tag in self._observers:
            self._scene.RemoveObserver(tag)
        self._watch([])
        self.widget.removeEventFilter(self._full_height)
        for tab in (self.cohort, self.patient, self.charts):
            tab.close()

    def _observe_scene(self) -> list[int]:
        scene = self._scene
        actions: dict[int, Callable[[], object]] = {
            scene.NodeAddedEvent: self._soon.start,
            scene.NodeRemovedEvent: self._soon.start,
            scene.EndBatchProcessEvent: self._soon.start,
            scene.StartCloseEvent: self._closing,
            scene.EndCloseEvent: self._closed,
            scene.StartImportEvent: self._importing,
            scene.EndImportEvent: self._restore,
        }
        return [scene.AddObserver(event, partial(_call, action)) for event, action in actions.items()]

    def _watch(self, nodes: list[Any]) -> None:
        for node in set(self._watched) - set(nodes):
            node.RemoveObserver(self._watched.pop(node))
        for node in set(nodes) - set(self._watched):
            self._watched[node] = node.AddObserver("AnyEvent", partial(_call, self._soon.start))

    def _show_tab(self, index: int) -> None:
        for position, page in enumerate(self._pages):
            page.visible = position == index
        self._refresh()

    def _refresh(self) -> None:
        # Slicer's progress dialog runs the event loop while a node is only half loaded.
        dialog = qt.QApplication.activeModalWidget()
        if dialog and dialog.inherits("QProgressDialog"):
            self._soon.start()
        elif self._settled and not self._scene.IsBatchProcessing():
            self.patient.refresh()

    def _patient_changed(self) -> None:
        selection = self.patient.selection
        nodes = [*selection.inputs.volumes.values(), *selection.inputs.segmentations, selection.segmentation]
        self._watch(list(filter(None, nodes)))
        self.cohort.refresh()

    def _save(self) -> None:
        if not self._settled:
            return
        self._state.save_inputs(self.patient.selection.inputs)
        self._state.save_fields(replace(self.cohort.saved(), model=self.patient.models.key, chart=self.charts.current))
        if self.patient.result is not self._saved:
            self._saved = self.patient.result
            self._state.save_result(self._saved)

    def _closing(self) -> None:
        self._settled = False
        self.patient.loader.drop()
        self.patient.forget()
        self.cohort.views.overlay.clear()

    def _closed(self) -> None:
        self._restore()
        self._tidy_soon.start()

    def _importing(self) -> None:
        self._settled = False

    def _restore(self) -> None:
        inputs, fields, result, error = Inputs(), PanelFields(), None, ""
        try:
            inputs, fields, result = self._state.inputs(), self._state.fields(), self._state.result()
        except BrainradError as cause:
            error = str(cause)
        self.charts.current = fields.chart
        # People close the scene between patients, so only a scene with a cohort of its own replaces the present one.
        has_cohort = any((fields.source, fields.table, fields.run, fields.extract, fields.train))
        is_other = has_cohort and replace(fields, model=None, chart="") != self.cohort.saved()
        if not self._started or (is_other and not self.cohort.job.worker):
            self.cohort.restore(fields)
        self._started = True
        self.patient.restore(inputs, fields.model, result)
        self.patient.error.say(error)
        self.charts.redraw_picture()
        self.cohort.views.fill_soon.start()
        self._saved, self._settled = result, True


def _call(action: Callable[[], object], _caller: object, _event: object) -> None:
    action()
