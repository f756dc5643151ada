"""The clinical values that the study knows or the model needs."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import qt
from slicer.i18n import tr as _

from brainrad.core.case import Value
from brainrad.gui.widgets import clear, combo, grid, tip
from brainrad.models.inputs import SITE, Input
from brainrad.models.model import Model
from brainrad.studies.study import Study
from brainrad.tables.sheet import cell_text
from brainrad.tables.values import parse_value


class ClinicalForm:
    """Numbers are typed as text: a spin box would turn an implausible 150 into 15 without a word."""

    def __init__(self, study: Study, entered: Callable[[str, str], object]) -> None:
        self._study, self._entered = study, entered
        self._columns: tuple[Input, ...] = ()
        self.fields: dict[str, Any] = {}
        self.widget = grid()

    def show(self, model: Model | None, values: Mapping[str, Value]) -> None:
        columns = {known.name: Input(known.name, clinical=True) for known in self._study.clinical}
        if model and model.scope.takes_age:
            columns.setdefault("age", Input("age", clinical=True))
        if model:
            sites = [column for column in model.pipeline.inputs if column.name == SITE]
            columns |= {column.name: column for column in (*model.needed_clinical, *sites)}
        if tuple(columns.values()) != self._columns:
            self._build(tuple(columns.values()))
        for name, field in self.fields.items():
            text = cell_text(values.get(name))
            if columns[name].levels:
                field.currentIndex = max(field.findText(text, qt.Qt.MatchFixedString), 0)
            elif field.text.strip() != text:
                field.text = text
        self.widget.visible = bool(self.fields)

    def values(self) -> dict[str, Value]:
        """Return the values that are filled in."""
        fields = [(column, self.fields[column.name]) for column in self._columns]
        values = {c.name: field.currentText if c.levels else parse_value(field.text) for c, field in fields}
        return {name: value for name, value in values.items() if value not in (None, "")}

    def _build(self, columns: tuple[Input, ...]) -> None:
        clear(self.widget)
        self._columns, self.fields = columns, {}
        units = {"age": _("years")} | {known.name: known.unit for known in self._study.clinical}
        tooltip = _("The prediction follows a change at once.")
        for line, column in enumerate(columns):
            if column.levels:
                field = combo(tooltip)
                field.addItems(["", *column.levels])
                field.connect("textActivated(QString)", partial(self._entered, column.name))
            else:
                field = qt.QLineEdit()
                field.toolTip = tip(tooltip)
                field.connect("textEdited(QString)", partial(self._entered, column.name))
            name = column.name[:1].upper() + column.name[1:].replace("_", " ")
            heading = qt.QLabel(f"{name} ({units[column.name]}):" if column.name in units else f"{name}:")
            heading.setTextFormat(qt.Qt.PlainText)
            self.widget.layout().addWidget(heading, line, 0)
            self.widget.layout().addWidget(field, line, 1)
            self.fields[column.name] = field
