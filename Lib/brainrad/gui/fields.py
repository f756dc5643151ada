"""Named settings in a form, as text for a command and for the scene."""

from collections.abc import Callable, Mapping
from typing import Any

import qt

from brainrad.gui.widgets import combo, form, tip


class Fields:
    """An empty value means the default. A ticked box is "yes"."""

    def __init__(self, changed: Callable[[str], object]) -> None:
        self._changed = changed
        self.widgets: dict[str, Any] = {}
        self.widget = form()

    def line(self, name: str, hint: str, tooltip: str) -> Any:
        """A line of text, which the caller places."""
        field = self.widgets[name] = qt.QLineEdit()
        field.placeholderText, field.toolTip = hint, tip(tooltip)
        field.connect("editingFinished()", lambda: self._edited(name))
        return field

    def text(self, name: str, title: str, hint: str, tooltip: str) -> None:
        self.widget.layout().addRow(title, self.line(name, hint, tooltip))

    def choice(self, name: str, title: str, options: Mapping[str, str], tooltip: str) -> None:
        field = self.widgets[name] = combo(tooltip)
        for value, text in options.items():
            field.addItem(text, value)
        field.connect("activated(int)", lambda _index: self._changed(name))
        self.widget.layout().addRow(title, field)

    def check(self, name: str, title: str, tooltip: str) -> None:
        field = self.widgets[name] = qt.QCheckBox(title)
        field.toolTip = tip(tooltip)
        field.connect("clicked()", lambda: self._changed(name))
        self.widget.layout().addRow(field)

    def __getitem__(self, name: str) -> str:
        field = self.widgets[name]
        if field.inherits("QCheckBox"):
            return "yes" * field.checked
        return str(field.itemData(field.currentIndex) or "") if field.inherits("QComboBox") else field.text.strip()

    def __setitem__(self, name: str, value: str) -> None:
        field = self.widgets[name]
        if field.inherits("QCheckBox"):
            field.checked = bool(value)
        elif field.inherits("QComboBox"):
            field.currentIndex = max(field.findData(value), 0)
        else:
            field.text = value

    def options(self) -> dict[str, object]:
        """For `scene.jobs.command`."""
        return {name: bool(self[name]) if w.inherits("QCheckBox") else self[name] for name, w in self.widgets.items()}

    def _edited(self, name: str) -> None:
        # Qt also reports a field that merely lost the focus.
        if self.widgets[name].modified:
            self.widgets[name].modified = False
            self._changed(name)
