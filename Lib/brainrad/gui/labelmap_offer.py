"""The offer to make a segmentation of a mask that was loaded as a volume."""

from collections.abc import Callable
from typing import Any

import slicer
from slicer.i18n import tr as _

from brainrad.gui.widgets import Notice, button, caption
from brainrad.scene.labelmaps import as_segmentation


class LabelmapOffer:
    def __init__(self, notice: Notice, made: Callable[[Any], object]) -> None:
        self._notice, self._made = notice, made
        self._labelmap: Any = None
        self.button = button("", _("It was loaded as a volume. This makes a segmentation of it."), self._convert)

    def show(self, labelmap: Any) -> None:
        self._labelmap, self.button.visible = labelmap, labelmap is not None
        if labelmap:
            self.button.text = caption(_("Use the outlines in {name}").format(name=labelmap.GetName()))

    def _convert(self) -> None:
        with self._notice.catching():
            self._made(as_segmentation(self._labelmap))
            # A labelmap is opaque, and would hide the segments and any edit of them.
            slicer.util.setSliceViewerLayers(label=None)
