"""The outlines that were measured, shown in the slice views in place of the segments as they were drawn."""

from collections.abc import Callable, Sequence
from typing import Any

import qt
import slicer

from brainrad.core.measurement import Outline
from brainrad.gui.views import look_at
from brainrad.imaging.volume import Volume
from brainrad.scene.grids import to_ras
from brainrad.scene.inputs import Inputs
from brainrad.scene.outputs import remove_node
from brainrad.scene.segments import add_segment

# These mark our segmentation and the display nodes that it hides, so that a scene that a script saved so is put right.
_MEASURED, _HIDDEN = "BrainTumorRadiomics.Measured", "BrainTumorRadiomics.Hidden"


class _OnLeaving(qt.QObject):
    def __init__(self, action: Callable[[], object]) -> None:
        super().__init__()
        self._action = action

    def eventFilter(self, _widget: Any, event: Any) -> bool:
        if event.type() in (qt.QEvent.Hide, qt.QEvent.WindowBlocked):
            self._action()
        return False


class MeasuredView:
    """The user's segments come back as soon as the tab is left, a dialog opens or another volume is viewed."""

    def __init__(self, scene: Any, tab: Any, changed: Callable[[Outline | None], object]) -> None:
        self._scene, self._tab, self._changed = scene, tab, changed
        self.outline: Outline | None = None
        self.node: Any = None
        self._observer: tuple[Any, int] | None = None
        self._on_leaving = _OnLeaving(self.clear)
        tab.installEventFilter(self._on_leaving)

    def show(self, outline: Outline, outlines: Sequence[Outline], inputs: Inputs) -> None:
        """Go to an outline's slice, and show every region that was measured on its sequence."""
        self.clear()
        volume, manager = inputs.volumes.get(outline.sequence), slicer.app.layoutManager()
        look_at(volume, to_ras(outline.center))
        # A result in a scene of format 1 has only its thumbnails.
        if not (volume and manager and self._tab.visible) or outline.inside is None:
            return
        self.outline, self.node = outline, self._add([one for one in outlines if one.sequence == outline.sequence])
        for display in (node.GetDisplayNode() for node in inputs.segmentations):
            if display and display.GetVisibility():
                display.SetAttribute(_HIDDEN, "1")
                display.SetVisibility(False)
        view = manager.sliceWidget("Red").mrmlSliceCompositeNode()

        def follow(*_event: object) -> None:
            if view.GetBackgroundVolumeID() != volume.GetID():
                self.clear()

        self._observer = view, view.AddObserver("ModifiedEvent", follow)
        self._changed(outline)

    def clear(self) -> None:
        self.node = self.outline = None
        if self._observer:
            (view, tag), self._observer = self._observer, None
            view.RemoveObserver(tag)
        for hidden in slicer.util.getNodesByClass("vtkMRMLSegmentationDisplayNode", self._scene):
            if hidden.GetAttribute(_HIDDEN) and not self._scene.IsClosing():
                hidden.RemoveAttribute(_HIDDEN)
                hidden.SetVisibility(True)
        for node in slicer.util.getNodesByClass("vtkMRMLSegmentationNode", self._scene):
            if node.GetAttribute(_MEASURED) and not self._scene.IsClosing():
                display = node.GetDisplayNode()
                remove_node(self._scene, node)
                if display and display.GetScene():
                    self._scene.RemoveNode(display)
        self._changed(None)

    def close(self) -> None:
        self.clear()
        self._tab.removeEventFilter(self._on_leaving)

    def _add(self, outlines: Sequence[Outline]) -> Any:
        """Add a segmentation that neither the selectors nor the Data module list."""
        node, display = slicer.vtkMRMLSegmentationNode(), slicer.vtkMRMLSegmentationDisplayNode()
        node.SetName("Measured")
        node.SetAttribute(_MEASURED, "1")
        node.SetAttribute(
            slicer.vtkMRMLSubjectHierarchyConstants.GetSubjectHierarchyExcludeFromTreeAttributeName(), "1"
        )
        # The tumor goes last, so that its line lies on top.
        for outline in reversed(outlines):
            if outline.inside is not None and outline.affine is not None:
                add_segment(node, Volume(outline.inside, outline.affine).image(), outline.region, outline.region)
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
