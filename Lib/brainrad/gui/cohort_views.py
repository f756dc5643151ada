"""The slice views while the Cohort tab is open: a patient of the grid, of whom nothing stays in the scene."""

from functools import partial
from typing import Any

import qt
import slicer
from vtkmodules.vtkCommonMath import vtkMatrix4x4

from brainrad.core.options import RegionOptions
from brainrad.gui.overlay import Overlay
from brainrad.gui.tasks import Background
from brainrad.gui.views import slice_logics
from brainrad.gui.widgets import Notice, soon
from brainrad.scene.cohort_check import CheckedEntry
from brainrad.scene.cohort_preview import Preview, read_preview
from brainrad.scene.outputs import remove_node
from brainrad.scene.patients import add_volume

_LAYERS = ("Background", "Foreground", "Label")


class CohortViews:
    """Only a row that the user selects takes the views from their own volume, which comes back afterward."""

    def __init__(self, scene: Any, tab: Any, notice: Notice) -> None:
        self._scene, self._tab = scene, tab
        self._row: CheckedEntry | None = None
        self._options = RegionOptions()
        # The row's name and digest, from the start of its reading for as long as it is in the views.
        self._shown: tuple[str, str] | None = None
        self.volume: Any = None
        self._before: list[_ViewState] = []
        self._reading, self.fill_soon = Background(notice.fail), soon(self._show, 50)
        self.overlay = Overlay(scene, tab, failed=notice.fail, cleared=self._leave, returned=self.fill_soon.start)

    @property
    def busy(self) -> bool:
        return bool(self.fill_soon.active or self._reading.busy or self.overlay.showing.busy)

    def follow(self, row: CheckedEntry | None, options: RegionOptions, *, selected: bool = False) -> None:
        self._row, self._options = row, options
        self._show(selected=selected)

    def close(self) -> None:
        self.fill_soon.stop()
        self.overlay.close()
        self._reading.close()

    def _show(self, *, selected: bool = False) -> None:
        row = self._row
        is_free = all(not logic.GetSliceCompositeNode().GetBackgroundVolumeID() for logic in slice_logics())
        is_wanted = self._tab.visible and (selected or is_free or self._shown)
        is_blocked = qt.QApplication.activeModalWidget() or self._scene.IsBatchProcessing()
        if not row:
            self.overlay.clear()
        elif is_wanted and not is_blocked and self._shown != (row.entry.name, row.digest):
            self._shown = row.entry.name, row.digest
            self._reading.run(partial(read_preview, row.entry, self._options), partial(self._put_up, selected))

    def _put_up(self, selected: bool, preview: Preview | None) -> None:
        states = [_ViewState(logic) for logic in slice_logics()]
        # The user may have loaded a volume meanwhile.
        if not preview or not (selected or self.volume or not any(state.layers[0] for state in states)):
            self.overlay.clear()
            return
        last, self._before = self.volume, self._before or states
        self.volume = add_volume(self._scene, preview.scan, preview.name, hidden=True)
        self.overlay.show(self.volume, preview.center, preview.regions)
        for logic in slice_logics():
            logic.GetSliceCompositeNode().SetLabelVolumeID(None)
        if last:
            remove_node(self._scene, last)

    def _leave(self) -> None:
        self._reading.drop()
        volume, before, self.volume, self._before, self._shown = self.volume, self._before, None, [], None
        if volume and not self._scene.IsClosing():
            for state in before:
                state.restore(in_place_of=volume)
            remove_node(self._scene, volume)


class _ViewState:
    """What a slice view shows, and where."""

    def __init__(self, logic: Any) -> None:
        self._view, self._plane, self._slice_to_ras = (
            logic.GetSliceCompositeNode(),
            logic.GetSliceNode(),
            vtkMatrix4x4(),
        )
        self.layers = [getattr(self._view, f"Get{layer}VolumeID")() for layer in _LAYERS]
        self._slice_to_ras.DeepCopy(self._plane.GetSliceToRAS())
        self._field_of_view = self._plane.GetFieldOfView()

    def restore(self, *, in_place_of: Any) -> None:
        """Leave alone a view that has been given another volume since."""
        if self._view.GetBackgroundVolumeID() not in (None, in_place_of.GetID()):
            return
        with slicer.util.NodeModify(self._view):
            for layer, key in zip(_LAYERS, self.layers, strict=True):
                is_present = key and self._view.GetScene().GetNodeByID(key)
                getattr(self._view, f"Set{layer}VolumeID")(key if is_present else None)
        if self.layers[0]:
            width, height, _depth = self._plane.GetDimensions()
            self._plane.GetSliceToRAS().DeepCopy(self._slice_to_ras)
            # The layout may have changed the view's shape.
            self._plane.SetFieldOfView(self._field_of_view[1] * width / height, *self._field_of_view[1:])
            self._plane.UpdateMatrices()
