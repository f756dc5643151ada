"""Where a cohort comes from, and the matching of its files."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr as _

from brainrad.cohort.cohort import Cohort, CohortEntry
from brainrad.core.case import Role
from brainrad.core.errors import TableError
from brainrad.core.options import ExtractOptions
from brainrad.gui.cohort_grid import CohortGrid
from brainrad.gui.dialogs import open_file, open_folder
from brainrad.gui.install import packages_ready
from brainrad.gui.tasks import Background
from brainrad.gui.widgets import Notice, button, caption, column, form, row, text_field
from brainrad.scene.logic import StudyLogic
from brainrad.scene.state import Correction, PanelFields
from brainrad.scene.subjects import visible_nodes
from brainrad.scene.worker import find_cohort_in_scene, table_source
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
        options: Callable[[], ExtractOptions],
        opened: Callable[[CohortEntry], object],
        sample: Callable[[], object],
        changed: Callable[[], object],
    ) -> None:
        self._logic, self._notice, self._options, self._changed = logic, notice, options, changed
        self._corrections: tuple[Correction, ...] = ()
        self.finding = Background(self._failed)
        self.grid = CohortGrid(opened, self._correct)
        self.patients = text_field(
            _("A folder, or a spreadsheet of paths"),
            _("A folder for each patient, BraTS or BIDS; or a table with a path for each sequence and mask."),
            lambda: self._edited(self.patients),
        )
        self.labels = text_field(
            _("labels.csv in the folder"), _("A spreadsheet with patient, label and any clinical columns."), self.match
        )
        self.sample = button(
            _("Use a sample cohort"), _("Make 40 phantom patients to practice on. Nothing is downloaded."), sample
        )
        rows = form()
        rows.layout().addRow(_("Patients:"), row(self.patients, self._chooser(self.patients)))
        rows.layout().addRow(_("Labels:"), row(self.labels, self._chooser(self.labels)))
        self.widget = column(rows, self.sample, self.grid.widget)

    @property
    def path(self) -> Path | None:
        """The cohort's folder or spreadsheet."""
        text = self.patients.text.strip()
        return Path(text).expanduser().absolute() if text and not text.startswith(_NODE) else None

    def choose(self, field: Any, value: object) -> None:
        field.text = str(value)
        self._edited(field)

    def match(self) -> None:
        """Match the files and the labels afresh."""
        self._notice.say("")
        self._find(ask=True)
        self._changed()

    def saved(self) -> PanelFields:
        return PanelFields(source=self.patients.text, labels=self.labels.text, corrections=self._corrections)

    def restore(self, saved: PanelFields) -> None:
        self.patients.text, self.labels.text, self._corrections = saved.source, saved.labels, saved.corrections
        self._find(ask=False)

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

    def _table_nodes(self) -> list[Any]:
        return [
            node for node in visible_nodes(self._logic.scene, "vtkMRMLTableNode") if not self._logic.outputs.owns(node)
        ]

    def _browse(self, field: Any, ask: Callable[[], Path | None]) -> None:
        if path := ask():
            self.choose(field, path)

    def _edited(self, field: Any) -> None:
        if field is self.patients:
            self._corrections = ()
        self.match()

    def _given(self, field: Any) -> Path | Sheet | None:
        text = field.text.strip()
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
        self.sample.visible = not self.patients.text.strip()
        with self._notice.catching():
            source, labels = self._given(self.patients), self._given(self.labels)
            workbook = any(str(one).lower().endswith(".xlsx") for one in (source, labels) if isinstance(one, Path))
            if source and (not (ask and workbook) or packages_ready(self._notice)):
                find = partial(find_cohort_in_scene, self._logic.study, source, labels, self._options())
                self.finding.run(partial(_corrected, find, self._corrections), self._found)

    def _found(self, found: tuple[Cohort, list[tuple[str, ...]]]) -> None:
        self.grid.show(*found)
        self._changed()

    def _failed(self, error: Exception) -> None:
        self._notice.fail(error)
        self._changed()

    def _correct(self, line: int, role: Role, path: Path | None) -> None:
        if cohort := self.grid.cohort:
            self._corrections += ((cohort.entries[line].name, str(role), str(path or "")),)
            place = self.grid.table.currentColumn()
            self._found(_corrected(lambda: cohort, self._corrections[-1:]))
            self.grid.table.setCurrentCell(line, place)


def _corrected(find: Callable[[], Cohort], corrections: Sequence[Correction]) -> tuple[Cohort, list[tuple[str, ...]]]:
    """Return the corrected cohort and each entry's problems, which take a look at the disk."""
    cohort = find()
    lines = {entry.name: line for line, entry in enumerate(cohort.entries)}
    for name, role, path in corrections:
        if name in lines:
            cohort = cohort.with_file(lines[name], Role.parse(role), path or None)
    return cohort, [entry.problems for entry in cohort.entries]
