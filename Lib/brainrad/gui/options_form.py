"""The folded options of the Cohort tab, generated from the options classes."""

import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import qt
from slicer.i18n import tr as _

from brainrad.core.options import ExtractOptions, OutputOptions, TrainOptions
from brainrad.core.settings import Setting, settings_of
from brainrad.gui.widgets import combo, form, text_field, tip
from brainrad.studies.search import CLASSIFIERS, KEEP_ROWS
from brainrad.studies.study import Study

# The panel chooses where results go, and works on this computer.
_NEVER_SHOWN = {*(setting.name for setting in settings_of(OutputOptions)), "outlines", "scheduler"}


class OptionsForm:
    """A field for each setting of an options class. `choices` has the titles of a setting's values."""

    def __init__(
        self,
        options: type,
        changed: Callable[[str], object],
        *,
        without: Collection[str] = (),
        hints: Mapping[str, str],
        choices: Mapping[str, Mapping[str | None, str]],
    ) -> None:
        self._settings = [one for one in settings_of(options) if one.name not in {*without, *_NEVER_SHOWN}]
        # A check box has no label before it, so those go last.
        self._settings.sort(key=lambda setting: bool in setting.types)
        self._choices: dict[str, Mapping[str | None, str]] = {
            one.name: {value: value.capitalize() for value in one.choices} for one in self._settings if one.choices
        }
        self._choices |= choices
        self.widget, self.fields = form(), {}
        for setting in self._settings:
            self.fields[setting.name] = self._add(setting, hints, partial(changed, setting.name))
        self.restore({})

    def values(self) -> dict[str, Any]:
        """Return the values that differ from their defaults, by keyword. The options class checks them."""
        values = {setting: self._value(setting) for setting in self._settings}
        return {setting.name: value for setting, value in values.items() if value != setting.default}

    def restore(self, values: Mapping[str, Any]) -> None:
        for setting in self._settings:
            field, value = self.fields[setting.name], values.get(setting.name, setting.default)
            if choices := list(self._choices.get(setting.name, ())):
                field.currentIndex = choices.index(value) if value in choices else 0
            elif bool in setting.types:
                field.checked = bool(value)
            elif isinstance(value, Mapping):
                field.text = "; ".join(f"{name}={given}" for name, given in value.items())
            else:
                field.text = "" if value == setting.default else str(value)

    def _add(self, setting: Setting, hints: Mapping[str, str], changed: Callable[[], object]) -> Any:
        if bool in setting.types:
            field = qt.QCheckBox(_(setting.label))
            field.toolTip = tip(_(setting.help))
            field.connect("clicked()", changed)
            self.widget.layout().addRow(field)
            return field
        if setting.name in self._choices:
            field = combo(_(setting.help))
            field.addItems(list(self._choices[setting.name].values()))
            field.connect("activated(int)", lambda _index: changed())
        else:
            default = _("Automatic") if setting.default in (None, ()) else str(setting.default)
            field = text_field(hints.get(setting.name, default), _(setting.help), changed)
        self.widget.layout().addRow(f"{_(setting.label)}:", field)
        return field

    def _value(self, setting: Setting) -> Any:
        field = self.fields[setting.name]
        if setting.name in self._choices:
            return list(self._choices[setting.name])[field.currentIndex]
        if bool in setting.types:
            return bool(field.checked)
        text = field.text.strip()
        if Mapping in setting.types:
            pairs = (part.partition("=") for part in re.split(r";|[, ]+(?=[\w-]+ *=)", text) if part.strip())
            return {name.strip(): given.strip() for name, _equals, given in pairs} or None
        if float in setting.types:
            with suppress(ValueError):
                return float(text.replace(",", "."))
        return int(text) if int in setting.types and text.isdecimal() else text or setting.default


def extraction_form(study: Study, changed: Callable[[str], object]) -> OptionsForm:
    recipe, by_name = study.recipe, _("Found by its name")
    without = {"labels", "values", "engine", "radiomics" if recipe.radiomics else "stability"}
    if not recipe.ratios:
        without.add("parenchyma_segment")
    if study.paper_recipe == recipe:
        without.add("paper")
    hints = {"tumor_segment": by_name, "parenchyma_segment": by_name, "tumor_includes": recipe.tumor_includes}
    hints |= {"params": _("None"), "lesion": _("The largest"), "regions": _("Such as edema=2; enhancing=4")}
    choices: dict[str, Mapping[str | None, str]] = {
        "drawn_on": {None: _("Automatic"), **{sequence: sequence for sequence in recipe.sequences}},
        "align": {"auto": _("Correct for motion"), "never": _("Trust the headers")},
    }
    return OptionsForm(ExtractOptions, changed, without=without, hints=hints, choices=choices)


def training_form(study: Study, changed: Callable[[str], object]) -> OptionsForm:
    titles: dict[str | None, str] = {None: _("Automatic")}
    for name in dict.fromkeys(candidate.classifier for candidate in study.full.candidates):
        title = _("{name} (its file holds patients' features)") if name in KEEP_ROWS else "{name}"
        titles[name] = title.format(name=CLASSIFIERS[name])
    return OptionsForm(TrainOptions, changed, hints={}, choices={"classifier": titles})
