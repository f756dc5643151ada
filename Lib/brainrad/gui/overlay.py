"""Outlines that the slice views show for a while in place of the user's segments."""

from collections.abc import Callable, Sequence
from typing import Any

import qt
import SimpleITK as sitk
import slicer

from brainrad.gui.tasks import Background
from brainrad.gui.views import look_at, slice_logics
from brainrad.scene.outputs import remove_node
from brainrad.scene.segments import add_segment
from brainrad.scene.turns import Turns

# These mark our segmentation and the display nodes that it hides, so that a scene that a script saved so is put right.
_OURS, _HIDDEN = "BrainTumorRadiomics.Measured", "BrainTumorRadiomics.Hidden"


class _Presence(qt.QObject):
    """Tells when a widget is hidden or behind a dialog, and when it is back."""

    def __init__(self, left: Callable[[], object], returned: Callable[[], object]) -> None:
        super().__init__()
        self._left, self._returned = left, returned

    def eventFilter(self, _widget: Any, event: Any) -> bool:
        if event.type() in (qt.QEvent.Hide, qt.QEvent.WindowBlocked):
            self._left()
        elif event.type() in (qt.QEvent.Show, qt.QEvent.WindowUnblocked):
            self._returned()
        return False


class Overlay:
    """The user's segments come back as soon as the tab is left, a dialog opens or another volume is viewed."""

    def __init__(
        self,
        scene: Any,
        tab: Any,
        *,
        failed: Callable[[Exception], object],
        cleared: Callable[[], object],
        returned: Callable[[], object] = lambda: None,
    ) -> None:
        self._scene, self._tab, self._cleared = scene, tab, cleared
        self.node: Any = None
        self.showing = Background(failed)
        self._observer: tuple[Any, int] | None = None
        self._is_hiding = False
        self._presence = _Presence(self.clear, returned)
        tab.installEventFilter(self._presence)

    def show(
        self, volume: Any, ras: tuple[float, float, float] | None, regions: Sequence[tuple[str, sitk.Image]]
    ) -> None:
        """Go to a point of a volume, and outline each of the regions in its color. The first lies on top."""
        self._take_down()
        self.showing.in_turns(self._show(volume, ras, regions))

    def clear(self) -> None:
        self.showing.drop()
        self._take_down()
        if self._is_hiding and not self._scene.IsClosing():
            _show_hidden_segments(self._scene)
        self._is_hiding = False
        self._cleared()

    def close(self) -> None:
        self.clear()
        self._tab.removeEventFilter(self._presence)

    def _show(
        self, volume: Any, ras: tuple[float, float, float] | None, regions: Sequence[tuple[str, sitk.Image]]
    ) -> Turns[None]:
        self._is_hiding = True
        for display in slicer.util.getNodesByClass("vtkMRMLSegmentationDisplayNode", self._scene):
            if display.GetVisibility():
                display.SetAttribute(_HIDDEN, "1")
                display.SetVisibility(False)
        yield
        yield from look_at(volume, ras)
        if not (slice_logics() and volume.GetScene()):
            self.clear()
            return
        view = slice_logics()[0].GetSliceCompositeNode()

        def follow(*_event: object) -> None:
            if view.GetBackgroundVolumeID() != volume.GetID():
                self.clear()

        self._observer = view, view.AddObserver("ModifiedEvent", follow)
        self.node = self._add(regions)

    def _take_down(self) -> None:
        node, self.node = self.node, None
        if self._observer:
            (view, tag), self._observer = self._observer, None
            view.RemoveObserver(tag)
        if node and node.GetScene() and not self._scene.IsClosing():
            remove_node(self._scene, node)

    def _add(self, regions: Sequence[tuple[str, sitk.Image]]) -> Any:
        """Add a segmentation that neither the selectors nor the Data module list."""
        node, display = slicer.vtkMRMLSegmentationNode(), slicer.vtkMRMLSegmentationDisplayNode()
        node.SetName("Outlines")
        node.SetAttribute(_OURS, "1")
        node.SetAttribute(
            slicer.vtkMRMLSubjectHierarchyConstants.GetSubjectHierarchyExcludeFromTreeAttributeName(), "1"
        )
        for region, image in reversed(regions):
            add_segment(node, image, region, region)
        display.SetVisibility2DFill(False)
        display.SetVisibility3D(False)
        display.SetSliceIntersectionThickness(2)
        # Slicer logs an error for each segment that is added to a hidden node in the scene, so this comes last.
        for one in (display, node):
            one.SetHideFromEditors(True)
            self._scene.AddNode(one)
        # It also logs one for each change of the display, unless the node has an item.
        hierarchy = self._scene.GetSubjectHierarchyNode()
        hierarchy.CreateItem(hierarchy.GetSceneItemID(), node)
        node.SetAndObserveDisplayNodeID(display.GetID())
        return node


def remove_saved_overlay(scene: Any) -> None:
    _show_hidden_segments(scene)
    for node in slicer.util.getNodesByClass("vtkMRMLSegmentationNode", scene):
        if node.GetAttribute(_OURS):
            remove_node(scene, node)


def _show_hidden_segments(scene: Any) -> None:
    for display in slicer.util.getNodesByClass("vtkMRMLSegmentationDisplayNode", scene):
        if display.GetAttribute(_HIDDEN):
            display.RemoveAttribute(_HIDDEN)
            display.SetVisibility(True)
