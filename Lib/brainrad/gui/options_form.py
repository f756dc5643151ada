"""Fields for the settings of an options class, which the steps of the Cohort tab share out among themselves."""

import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import qt
from slicer.i18n import tr as _

from brainrad.core.options import OutputOptions
from brainrad.core.settings import Setting, settings_of
from brainrad.gui.widgets import caption, clear, combo, form, grid, text_field, tip

# The panel chooses where results go, and works on this computer.
_NEVER_SHOWN = {*(setting.name for setting in settings_of(OutputOptions)), "outlines", "scheduler"}


class Ticks:
    """A check box for each value on offer. A value that is ticked stays listed."""

    def __init__(self, tooltip: str, ticked: Callable[[tuple[str, ...]], object], *, across: int = 3) -> None:
        self._ticked, self._across = ticked, across
        self._titles: dict[str, str] = {}
        self.boxes: dict[str, Any] = {}
        self.widget = grid()
        self.widget.toolTip = tip(tooltip)
        for place in range(across):
            self.widget.layout().setColumnStretch(place, 1)

    def show(self, offered: Mapping[str, str], chosen: Collection[str]) -> None:
        titles = {**offered, **{value: value for value in chosen if value not in offered}}
        if titles != self._titles:
            clear(self.widget)
            self._titles, self.boxes = titles, {value: qt.QCheckBox(caption(titles[value])) for value in titles}
            across = self._across if max(map(len, titles.values()), default=0) * self._across <= 42 else 2
            for index, box in enumerate(self.boxes.values()):
                box.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Fixed)
                box.connect("clicked()", self._clicked)
                self.widget.layout().addWidget(box, index // across, index % across)
            for place in range(self._across):
                self.widget.layout().setColumnStretch(place, int(place < across))
        for value, box in self.boxes.items():
            box.checked = value in chosen

    def _clicked(self) -> None:
        self._ticked(tuple(value for value, box in self.boxes.items() if box.checked))


class OptionsForm:
    """Holds the values of an options class. `changed` is called with the name of one that the user has changed."""

    def __init__(self, options: type, changed: Callable[[str], object], *, without: Collection[str] = ()) -> None:
        self._settings = {one.name: one for one in settings_of(options) if one.name not in {*without, *_NEVER_SHOWN}}
        self._changed, self._values = changed, dict[str, Any]()
        self._offers: dict[str, Mapping[Any, str]] = {}
        self._headings: dict[str, Any] = {}
        self.fields: dict[str, Any] = {}

    def values(self) -> dict[str, Any]:
        """Return the values that differ from their defaults, by keyword. The options class checks them."""
        return dict(self._values)

    def get(self, name: str) -> Any:
        return self._values.get(name, self._settings[name].default if name in self._settings else None)

    def set(self, name: str, value: Any) -> None:
        """Change a value as the user would."""
        self.restore({**self._values, name: value})
        self._changed(name)

    def restore(self, values: Mapping[str, Any]) -> None:
        self._values = {}
        for name, value in values.items():
            if (setting := self._settings.get(name)) and value not in (setting.default, None, "", [], {}):
                self._values[name] = setting.checked(value) if setting.default == () else value
        for name in self.fields:
            self._show(name)

    def offer(self, name: str, titles: Mapping[Any, str]) -> None:
        """Make a setting a choice among these values. Its field hides while there is nothing to choose."""
        if self._offers.get(name) != titles:
            self._offers[name] = titles
            if name in self.fields:
                self._show(name)

    def rows(self, *names: str, hints: Mapping[str, str] | None = None, into: Any = None) -> Any:
        """Add the fields of these settings to a form, by default a new one, and return it."""
        widget = into or form()
        for name in names:
            if setting := self._settings.get(name):
                self._add(widget.layout(), setting, hints or {})
                self._show(name)
        return widget

    def rest(self, *, but: Collection[str] = (), hints: Mapping[str, str] | None = None) -> Any:
        """Make a form of the settings that have no field yet, so that a new option appears by itself."""
        settings = [one for name, one in self._settings.items() if name not in {*self.fields, *but}]
        # A check box has no label before it, so those go last.
        return self.rows(*(one.name for one in sorted(settings, key=lambda one: bool in one.types)), hints=hints)

    def _add(self, layout: Any, setting: Setting, hints: Mapping[str, str]) -> None:
        name, help = setting.name, _(setting.help)
        if setting.choices:
            self._offers.setdefault(name, {value: value.capitalize() for value in setting.choices})
        if bool in setting.types:
            field = self.fields[name] = qt.QCheckBox(_(setting.label))
            field.toolTip = tip(help)
            field.connect("clicked()", lambda: self.set(name, bool(field.checked)))
            layout.addRow(field)
            return
        if name in self._offers and setting.default == ():
            self.fields[name] = Ticks(help, partial(self.set, name))
            field = self.fields[name].widget
        elif name in self._offers:
            field = self.fields[name] = combo(help)
            field.connect("activated(int)", lambda index: self.set(name, list(self._listed(name))[index]))
        else:
            default = _("Automatic") if setting.default in (None, ()) else str(setting.default)
            field = text_field(hints.get(name, default), help, lambda: self.set(name, _parsed(setting, field.text)))
            self.fields[name] = field
        self._headings[name] = qt.QLabel(f"{_(setting.label)}:")
        layout.addRow(self._headings[name], field)

    def _listed(self, name: str) -> dict[Any, str]:
        titles, value = self._offers[name], self.get(name)
        return dict(titles) if value in titles or (value is None and not titles) else {**titles, value: str(value)}

    def _show(self, name: str) -> None:
        field, value = self.fields[name], self.get(name)
        if isinstance(field, Ticks):
            field.show(self._offers[name], value)
            field.widget.visible = self._headings[name].visible = bool(field.boxes)
        elif name in self._offers:
            titles = self._listed(name)
            field.clear()
            field.addItems(list(titles.values()))
            field.currentIndex = list(titles).index(value) if titles else -1
            field.visible = self._headings[name].visible = len(titles) > 1
        elif bool in self._settings[name].types:
            field.checked = bool(value)
        elif not field.modified:
            field.text = _as_text(self._values.get(name, ""))


def _as_text(value: Any) -> str:
    if isinstance(value, Mapping):
        return "; ".join(f"{name}={given}" for name, given in value.items())
    return ", ".join(map(str, value)) if isinstance(value, tuple) else str(value)


def _parsed(setting: Setting, text: str) -> Any:
    text = text.strip()
    if Mapping in setting.types:
        pairs = (part.partition("=") for part in re.split(r";|[, ]+(?=[\w-]+ *=)", text) if part.strip())
        return {name.strip(): given.strip() for name, _equals, given in pairs}
    if float in setting.types:
        with suppress(ValueError):
            return float(text.replace(",", "."))
    return int(text) if int in setting.types and text.isdecimal() else text
