"""The fields that say where a cohort's patients and labels come from."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr as _

from brainrad.core.errors import TableError
from brainrad.gui.dialogs import open_file, open_folder
from brainrad.gui.widgets import button, caption, column, form, row, text_field
from brainrad.scene.logic import StudyLogic
from brainrad.scene.subjects import visible_nodes
from brainrad.scene.worker import table_source
from brainrad.tables.sheet import SHEET_SUFFIXES, Sheet

SHEETS = f"({' '.join('*' + suffix for suffix in SHEET_SUFFIXES)})"
# A table node stands in a field as this and its name.
_NODE = "node: "


class CohortSource:
    def __init__(
        self,
        logic: StudyLogic,
        *,
        patients_edited: Callable[[], object],
        labels_edited: Callable[[], object],
        sample: Callable[[], object],
        open_table: Callable[[], object],
    ) -> None:
        self._logic = logic
        # What each table node last held, which outlasts closing the scene.
        self._read: dict[str, Path | Sheet] = {}
        self.patients = text_field(
            _("A folder, or a spreadsheet of paths"),
            _("A folder for each patient, DICOM exports, BraTS or BIDS; or a table with a path for each file."),
            patients_edited,
        )
        self.labels = text_field(
            _("A spreadsheet, or type them in the grid"),
            _("A spreadsheet of patients, labels and any clinical columns. By default, labels.csv in the folder."),
            labels_edited,
        )
        self._edited = {id(self.patients): patients_edited, id(self.labels): labels_edited}
        self.sample = button(
            _("Use a sample cohort"), _("Make 40 phantom patients to practice on. Nothing is downloaded."), sample
        )
        self.table = button(_("Open a feature table..."), _("Go on from features that are measured."), open_table)
        self.others = row(self.sample, self.table)
        rows = form()
        rows.layout().addRow(_("Patients:"), row(self.patients, self._chooser(self.patients)))
        rows.layout().addRow(_("Labels:"), row(self.labels, self._chooser(self.labels)))
        self.widget = column(rows, self.others)

    @property
    def path(self) -> Path | None:
        """The cohort's folder or spreadsheet."""
        text = self.patients.text.strip()
        return Path(text).expanduser().absolute() if text and not text.startswith(_NODE) else None

    @property
    def has_workbook(self) -> bool:
        return any(field.text.strip().lower().endswith(".xlsx") for field in (self.patients, self.labels))

    def choose(self, field: Any, value: object) -> None:
        field.text = str(value)
        self._edited[id(field)]()

    def given(self, field: Any) -> Path | Sheet | None:
        text = field.text.strip()
        if not text.startswith(_NODE):
            return Path(text).expanduser().absolute() if text else None
        name = text.removeprefix(_NODE)
        nodes = [node for node in self._table_nodes() if node.GetName() == name]
        if len(nodes) == 1:
            self._read[name] = table_source(nodes[0])
        elif nodes or name not in self._read:
            raise TableError(_("The scene has {count} table nodes named {name}.").format(count=len(nodes), name=name))
        return self._read[name]

    def _chooser(self, field: Any) -> Any:
        chooser = qt.QPushButton(_("Choose"))
        menu = qt.QMenu(chooser)
        menu.connect("aboutToShow()", partial(self._fill_menu, menu, field))
        chooser.setMenu(menu)
        return chooser

    def _fill_menu(self, menu: Any, field: Any) -> None:
        menu.clear()
        asks: dict[str, Callable[[], Path | None]] = {}
        if field is self.patients:
            asks[_("Folder...")] = partial(open_folder, self.widget, _("The cohort's folder"))
        asks[_("Spreadsheet...")] = partial(open_file, self.widget, _("Spreadsheet"), f"{_('Tables')} {SHEETS}")
        for text, ask in asks.items():
            menu.addAction(text).connect("triggered()", partial(self._browse, field, ask))
        nodes = menu.addMenu(_("Table node"))
        for node in self._table_nodes():
            nodes.addAction(caption(node.GetName())).connect(
                "triggered()", partial(self.choose, field, _NODE + node.GetName())
            )
        nodes.enabled = not nodes.isEmpty()
        if field is self.patients:
            menu.addAction(self.table.text).connect("triggered()", lambda: self.table.click())

    def _table_nodes(self) -> list[Any]:
        return [
            node for node in visible_nodes(self._logic.scene, "vtkMRMLTableNode") if not self._logic.outputs.owns(node)
        ]

    def _browse(self, field: Any, ask: Callable[[], Path | None]) -> None:
        if path := ask():
            self.choose(field, path)
