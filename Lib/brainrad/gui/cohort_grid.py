"""The grid of patients by sequence, with its problems."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr as _

from brainrad.cohort.cohort import Cohort, CohortEntry
from brainrad.core.case import PARENCHYMA, Role
from brainrad.gui.dialogs import open_file, open_folder
from brainrad.gui.widgets import ERROR, WARNING, Tint, button, caption, column, label, row, tip, with_field_labels
from brainrad.imaging.names import IMAGE_SUFFIX
from brainrad.tables.sheet import cell_text

# The columns before those of the files.
_LEAD = 2
_WIDEST = 110


class CohortGrid:
    def __init__(
        self, opened: Callable[[CohortEntry], object], corrected: Callable[[int, Role, Path | None], object]
    ) -> None:
        self._opened, self._corrected = opened, corrected
        self.cohort: Cohort | None = None
        self._problems: Sequence[Sequence[str]] = ()
        self.table, self.summary, self.detail = qt.QTableWidget(), label(), label()
        self.table.editTriggers = qt.QAbstractItemView.NoEditTriggers
        self.table.selectionMode = qt.QAbstractItemView.SingleSelection
        self.table.horizontalScrollMode = qt.QAbstractItemView.ScrollPerPixel
        self.table.textElideMode, self.table.wordWrap = qt.Qt.ElideLeft, False
        self.table.verticalHeader().defaultSectionSize = self.table.fontMetrics().height() + 6
        self.table.setFixedHeight(170)
        self.table.contextMenuPolicy = qt.Qt.CustomContextMenu
        self.table.connect("cellDoubleClicked(int,int)", lambda _row, _column: self._open())
        self.table.connect("itemSelectionChanged()", self._describe)
        self.table.connect("customContextMenuRequested(QPoint)", lambda _point: self._offer(qt.QCursor.pos()))
        self.open = button(
            _("Open patient"), _("Load this patient into the views. A double click does too."), self._open
        )
        self.change = button(
            _("Change file"),
            _("Correct the match in this cell. A right click does too."),
            lambda: self._offer(qt.QCursor.pos()),
        )
        self._actions = row(self.open, self.change)
        self.widget = column(self.table, self.summary, self.detail, self._actions)
        self.show(None, ())

    def show(self, cohort: Cohort | None, problems: Sequence[Sequence[str]]) -> None:
        """Show a cohort with the problems of each of its entries."""
        self.cohort, self._problems = cohort, problems
        self.widget.visible = cohort is not None
        self.table.clear()
        if cohort is None:
            return
        roles = cohort.roles
        self.table.rowCount, self.table.columnCount = len(cohort.entries), _LEAD + len(roles)
        self.table.setHorizontalHeaderLabels(["", _("Label"), *(str(role).replace("_", " ") for role in roles)])
        self.table.setVerticalHeaderLabels([entry.name for entry in cohort.entries])
        self.table.verticalHeader().maximumWidth = 160
        for line, (entry, own) in enumerate(zip(cohort.entries, problems, strict=True)):
            cells = [_cell("!" if own else "✓", with_field_labels("\n".join(own)), ERROR if own else None)]
            name = cell_text(entry.values.get("label"))
            cells.append(_cell(name or "–", "", None if name else WARNING))
            for place, cell in enumerate((*cells, *(_file_cell(entry, role) for role in roles))):
                self.table.setItem(line, place, cell)
        self.table.horizontalHeader().setResizeContentsPrecision(30)
        self.table.resizeColumnsToContents()
        for place in range(self.table.columnCount):
            self.table.setColumnWidth(place, min(self.table.columnWidth(place), _WIDEST))
        counts = _("{count} patients, {bad} with problems, {unlabeled} without a label.").format(
            count=len({entry.patient for entry in cohort.entries}),
            bad=len({entry.patient for entry, own in zip(cohort.entries, problems, strict=True) if own}),
            unlabeled=len({entry.patient for entry in cohort.entries if not cell_text(entry.values.get("label"))}),
        )
        self.summary.text = with_field_labels(" ".join([counts, *cohort.notes]))
        if (first := next((line for line, own in enumerate(problems) if own), None)) is not None:
            self.table.setCurrentCell(first, 0)
        self._describe()

    def menu(self) -> Any:
        """Make a menu of the files that could fill the current cell."""
        menu = qt.QMenu(self.table)
        if not (self.cohort and (role := self._role())):
            return menu
        line = self.table.currentRow()
        entry = self.cohort.entries[line]
        for path in dict.fromkeys([*entry.candidates.get(role, ()), *entry.others]):
            action = menu.addAction(caption(str(Path(*path.parts[-2:]))))
            action.checkable = True
            action.checked = path == entry.files.get(role)
            action.connect("triggered()", partial(self._corrected, line, role, path))
        menu.addSeparator()
        near = str(entry.others[0].parent) if entry.others else ""
        asks: dict[str, Callable[..., Path | None]] = {_("Another file..."): open_file}
        if not role.region:
            asks[_("A DICOM folder...")] = open_folder
        for text, ask in asks.items():
            menu.addAction(text).connect(
                "triggered()", partial(self._browse, partial(ask, self.widget, str(role), near=near), line, role)
            )
        menu.addAction(_("None")).connect("triggered()", partial(self._corrected, line, role, None))
        return menu

    def _browse(self, ask: Callable[[], Path | None], line: int, role: Role) -> None:
        if path := ask():
            self._corrected(line, role, path)

    def _offer(self, point: Any) -> None:
        menu = self.menu()
        menu.exec_(point)
        menu.deleteLater()

    def _role(self) -> Role | None:
        place = self.table.currentColumn() - _LEAD
        return self.cohort.roles[place] if self.cohort and place >= 0 and self.table.currentRow() >= 0 else None

    def _open(self) -> None:
        if self.cohort and self.table.currentRow() >= 0:
            self._opened(self.cohort.entries[self.table.currentRow()])

    def _describe(self) -> None:
        line = self.table.currentRow()
        own = self._problems[line] if 0 <= line < len(self._problems) else ()
        name = self.cohort.entries[line].name if own and self.cohort else ""
        self.detail.text = f"{name}: {with_field_labels(' '.join(own))}"
        self.detail.visible, self._actions.visible = bool(own), line >= 0
        self.change.enabled = self._role() is not None


def _cell(text: str, tooltip: str, tint: Tint | None) -> Any:
    cell = qt.QTableWidgetItem(text)
    if tooltip:
        cell.setToolTip(tip(tooltip))
    if tint:
        cell.setBackground(qt.QBrush(qt.QColor(*tint, 80)))
    return cell


def _file_cell(entry: CohortEntry, role: Role) -> Any:
    paths = entry.candidates.get(role, ())
    if len(paths) == 1:
        return _cell(IMAGE_SUFFIX.sub("", paths[0].name).removesuffix(".seg"), str(paths[0]), None)
    if paths:
        return _cell(_("which of {count}?").format(count=len(paths)), "\n".join(map(str, paths)), ERROR)
    if role == Role(PARENCHYMA):
        return _cell("–", _("With no file of its own, it is a segment of the tumor's file."), None)
    return _cell("–", _("No file was recognized."), WARNING)
