"""Where a cohort comes from, and the matching of its files."""

import json
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr as _

from brainrad.cohort.cohort import Cohort, CohortEntry
from brainrad.cohort.find import find_cohort
from brainrad.core.case import Role
from brainrad.core.errors import TableError
from brainrad.core.options import ExtractOptions
from brainrad.gui.cohort_grid import CohortGrid
from brainrad.gui.cohort_options import matching_options
from brainrad.gui.dialogs import open_file, open_folder
from brainrad.gui.fields import Fields
from brainrad.gui.install import packages_ready
from brainrad.gui.tasks import Background
from brainrad.gui.widgets import Notice, button, caption, column, row
from brainrad.scene.jobs import table_source
from brainrad.scene.logic import StudyLogic
from brainrad.scene.subjects import visible_nodes
from brainrad.tables.sheet import SHEET_SUFFIXES, Sheet

SHEETS = f"({' '.join('*' + suffix for suffix in SHEET_SUFFIXES)})"
# A table node stands in a field as this and its name.
_NODE = "node: "


class CohortSource:
    def __init__(
        self,
        logic: StudyLogic,
        notice: Notice,
        *,
        opened: Callable[[CohortEntry], object],
        sample: Callable[[], object],
        changed: Callable[[], object],
    ) -> None:
        self._logic, self._notice, self._changed = logic, notice, changed
        # The user's corrections: the entry's name, the role, and the path or "".
        self._fixes: list[list[str]] = []
        self.finding = Background(self._failed)
        self.fields, self.options = Fields(self._edited), matching_options(self._edited)
        self.grid = CohortGrid(opened, self._fix)
        source = self.fields.line(
            "source",
            _("A folder, or a spreadsheet of paths"),
            _("A folder for each patient, BraTS or BIDS; or a table with a path for each sequence and mask."),
        )
        labels = self.fields.line(
            "labels", _("labels.csv in the folder"), _("A spreadsheet with patient, label and any clinical columns.")
        )
        self.sample = button(
            _("Use a sample cohort"), _("Make 40 phantom patients to practice on. Nothing is downloaded."), sample
        )
        self.fields.widget.layout().addRow(_("Patients:"), row(source, self._chooser("source")))
        self.fields.widget.layout().addRow(_("Labels:"), row(labels, self._chooser("labels")))
        self.widget = column(self.fields.widget, self.sample, self.grid.widget)

    @property
    def path(self) -> Path | None:
        """The cohort's folder or spreadsheet."""
        text = self.fields["source"]
        return Path(text).expanduser().absolute() if text and not text.startswith(_NODE) else None

    def choose(self, name: str, value: object) -> None:
        self.fields[name] = str(value)
        self._edited(name)

    def saved(self) -> dict[str, str]:
        return {"fixes": json.dumps(self._fixes)}

    def restore(self, saved: Mapping[str, str]) -> None:
        self._fixes = json.loads(saved.get("fixes", "[]"))
        self._find(ask=False)

    def _chooser(self, name: str) -> Any:
        chooser = qt.QPushButton(_("Choose"))
        menu = qt.QMenu(chooser)
        menu.connect("aboutToShow()", partial(self._fill_menu, menu, name))
        chooser.setMenu(menu)
        return chooser

    def _fill_menu(self, menu: Any, name: str) -> None:
        menu.clear()
        asks = {_("Folder..."): partial(open_folder, self.widget, _("The cohort's folder"))} if name == "source" else {}
        asks[_("Spreadsheet...")] = partial(open_file, self.widget, _("Spreadsheet"), f"{_('Tables')} {SHEETS}")
        for text, ask in asks.items():
            menu.addAction(text).connect("triggered()", partial(self._browse, name, ask))
        nodes = menu.addMenu(_("Table node"))
        for node in self._table_nodes():
            nodes.addAction(caption(node.GetName())).connect(
                "triggered()", partial(self.choose, name, _NODE + node.GetName())
            )
        nodes.enabled = not nodes.isEmpty()

    def _table_nodes(self) -> list[Any]:
        return [
            node for node in visible_nodes(self._logic.scene, "vtkMRMLTableNode") if not self._logic.outputs.owns(node)
        ]

    def _browse(self, name: str, ask: Callable[[], Path | None]) -> None:
        if path := ask():
            self.choose(name, path)

    def _edited(self, name: str) -> None:
        if name == "source":
            self._fixes = []
        self._notice.say("")
        self._find(ask=True)
        self._changed()

    def _given(self, name: str) -> Path | Sheet | None:
        text = self.fields[name]
        if not text.startswith(_NODE):
            return Path(text).expanduser() if text else None
        nodes = [node for node in self._table_nodes() if node.GetName() == text.removeprefix(_NODE)]
        if len(nodes) != 1:
            raise TableError(
                _("The scene has {count} table nodes named {name}.").format(
                    count=len(nodes), name=text.removeprefix(_NODE)
                )
            )
        return table_source(nodes[0])

    def _find(self, *, ask: bool) -> None:
        self.finding.drop()
        self.grid.show(None, ())
        self.sample.visible = not self.fields["source"]
        with self._notice.catching():
            source, labels = self._given("source"), self._given("labels")
            workbook = any(str(one).lower().endswith(".xlsx") for one in (source, labels) if isinstance(one, Path))
            if source and (not (ask and workbook) or packages_ready(self._notice)):
                patient, label = self.options["id"] or None, self.options["label"] or None
                sheet, path = (labels, None) if isinstance(labels, Sheet) else (None, str(labels or "") or None)
                options = ExtractOptions(labels=path, id_column=patient, label_column=label)
                find = partial(find_cohort, self._logic.study, source, options, labels=sheet)
                self.finding.run(partial(_checked, find, list(self._fixes)), self._found)

    def _found(self, found: tuple[Cohort, list[tuple[str, ...]]]) -> None:
        self.grid.show(*found)
        self._changed()

    def _failed(self, error: Exception) -> None:
        self._notice.fail(error)
        self._changed()

    def _fix(self, line: int, role: Role, path: Path | None) -> None:
        if cohort := self.grid.cohort:
            self._fixes.append([cohort.entries[line].name, str(role), str(path or "")])
            place = self.grid.table.currentColumn()
            self._found(_checked(lambda: cohort, self._fixes[-1:]))
            self.grid.table.setCurrentCell(line, place)


def _checked(find: Callable[[], Cohort], fixes: list[list[str]]) -> tuple[Cohort, list[tuple[str, ...]]]:
    """The corrected cohort and each entry's problems, which take a look at the disk."""
    cohort = find()
    lines = {entry.name: line for line, entry in enumerate(cohort.entries)}
    for name, role, path in fixes:
        cohort = cohort.with_file(lines[name], Role.parse(role), path or None) if name in lines else cohort
    return cohort, [entry.problems for entry in cohort.entries]
