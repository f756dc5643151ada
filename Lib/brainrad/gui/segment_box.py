"""A list of segments."""

from collections.abc import Callable, Sequence
from typing import Any

import qt
from slicer.i18n import tr as _

from brainrad.gui.dialogs import tick
from brainrad.gui.widgets import combo
from brainrad.scene.segments import Segments, segment_names


class SegmentBox:
    """One segment of some segmentations, or several of one."""

    def __init__(self, nothing: str, tooltip: str, chosen: Callable[[Segments | None], object]) -> None:
        self._nothing, self._chosen = nothing, chosen
        self._options: list[Segments | None] = []
        self._current: Segments | None = None
        self._shown: object = None
        self.widget = combo(tooltip)
        self.widget.connect("activated(int)", self._activated)

    def show(self, nodes: Sequence[Any], current: Segments | None) -> None:
        singles = [Segments(node, (key,)) for node in nodes for key in segment_names(node)]
        options = [*singles, *([current] if current and current not in singles else [])]
        rows = [(_name(one, with_node=len(nodes) > 1), _color(one)) for one in options]
        self._options, self._current = [None, *options], current
        # Refilling would close the list under the user's pointer.
        if rows != self._shown:
            self._shown = rows
            self.widget.clear()
            self.widget.addItem(self._nothing)
            for name, color in rows:
                swatch = qt.QPixmap(12, 12)
                swatch.fill(qt.QColor.fromRgbF(*color))
                self.widget.addItem(qt.QIcon(swatch), name)
            if len(nodes) == 1 and len(singles) > 1:
                self.widget.addItem(_("Several segments..."))
        self.widget.currentIndex = self._options.index(current)

    def _activated(self, index: int) -> None:
        self._chosen(self._options[index] if index < len(self._options) else self._several())

    def _several(self) -> Segments | None:
        node = next(filter(None, self._options)).node
        keys, before = list(segment_names(node)), self._current.ids if self._current else ()
        names = [_name(Segments(node, (key,)), with_node=False) for key in keys]
        ticked = tick(self.widget, _("Measure these segments as one region:"), names, [key in before for key in keys])
        ids = before if ticked is None else tuple(key for key, on in zip(keys, ticked, strict=True) if on)
        return Segments(node, ids) if ids else None


def _name(segments: Segments, *, with_node: bool) -> str:
    """Segments of one name are told apart by their place in the list."""
    names = segment_names(segments.node)
    twins = {key for key, name in names.items() if list(names.values()).count(name) > 1}
    text = " + ".join(
        f"{names[key]} (#{list(names).index(key) + 1})" if key in twins else names[key] for key in segments.ids
    )
    return f"{text} – {segments.node.GetName()}" if with_node else text


def _color(segments: Segments) -> tuple[float, ...]:
    return tuple(segments.node.GetSegmentation().GetSegment(segments.ids[0]).GetColor())
