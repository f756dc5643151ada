"""The grid of patients, with their labels, their files and what was found in checking them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr as _

from brainrad.cohort.cohort import CohortEntry
from brainrad.core.case import PARENCHYMA, Role
from brainrad.core.checks import CHECKS
from brainrad.gui.dialogs import open_file, open_folder
from brainrad.gui.steps import DONE
from brainrad.gui.tasks import Background
from brainrad.gui.widgets import (
    ERROR,
    WARNING,
    Notice,
    Tint,
    button,
    caption,
    column,
    reveal,
    row,
    scroll_area,
    soon,
    tip,
    with_field_labels,
)
from brainrad.imaging.names import IMAGE_SUFFIX
from brainrad.scene.cohort_check import CheckedEntry, CohortCheck
from brainrad.scene.cohort_edits import CohortEdits
from brainrad.scene.turns import Turns
from brainrad.tables.sheet import cell_text

# The columns before those of the files.
STATE, LABEL, FILES = range(3)
_WIDEST = 84
# So many rows are drawn at once, and decide the widths of the columns.
_FIRST_ROWS = 30
_LINES_BELOW, _MIN_LINES = 6, 11
_GRAY = (128, 128, 128)
# A cell's text, tooltip and tint.
_Cell = tuple[str, str, Tint | None]


class _FillPanel(qt.QObject):
    """Makes a table reach to the foot of the module panel, but for a few lines below it."""

    def __init__(self, table: Any) -> None:
        super().__init__(table)
        self._table, self._viewport = table, None
        self._soon = soon(self._fill, 0, self)
        table.installEventFilter(self)

    def eventFilter(self, _watched: Any, event: Any) -> bool:
        if event.type() in (qt.QEvent.Show, qt.QEvent.Resize, qt.QEvent.Move):
            self._soon.start()
        return False

    def _fill(self) -> None:
        area = scroll_area(self._table)
        if area and self._table.visible:
            if not self._viewport:
                self._viewport = area.viewport()
                area.viewport().installEventFilter(self)
            line, top = self._table.fontMetrics().height(), self._table.mapTo(area.widget(), qt.QPoint()).y()
            self._table.setFixedHeight(max(area.viewport().height - top - _LINES_BELOW * line, _MIN_LINES * line))


class CohortGrid:
    def __init__(
        self,
        *,
        opened: Callable[[CohortEntry], object],
        selected: Callable[[CheckedEntry], object],
        changed: Callable[[bool], object],
    ) -> None:
        """`changed` is told whether the files have to be matched again."""
        self._opened, self._selected, self._changed = opened, selected, changed
        self.edits = CohortEdits()
        self.corrections: tuple[tuple[str, str, str], ...] = ()
        self.rows: Sequence[CheckedEntry] = ()
        self.roles: tuple[Role, ...] = ()
        self._drawn: dict[int, list[_Cell]] = {}
        self.table, self.detail = qt.QTableWidget(), Notice()
        self.drawing = Background(self.detail.fail)
        self._filling = _FillPanel(self.table)
        view = qt.QAbstractItemView
        self.table.editTriggers = view.AnyKeyPressed | view.DoubleClicked | view.EditKeyPressed
        self.table.selectionMode, self.table.horizontalScrollMode = view.SingleSelection, view.ScrollPerPixel
        self.table.textElideMode, self.table.wordWrap = qt.Qt.ElideLeft, False
        self.table.verticalHeader().defaultSectionSize = self.table.fontMetrics().height() + 4
        self.table.verticalHeader().maximumWidth = 160
        self.table.horizontalHeader().setResizeContentsPrecision(_FIRST_ROWS)
        self.table.contextMenuPolicy = qt.Qt.CustomContextMenu
        self.table.connect("cellDoubleClicked(int,int)", self._double_clicked)
        self.table.connect("cellChanged(int,int)", self._typed)
        self.table.connect("currentCellChanged(int,int,int,int)", self._moved)
        self.table.connect("customContextMenuRequested(QPoint)", lambda _point: self._offer())
        self.accept = button(_("Accept"), _("Keep this patient, and go to the next."), partial(self._judge, True))
        self.reject = button(_("Reject"), _("Leave this patient out, and go to the next."), partial(self._judge, False))
        self.open = button(_("Open"), _("Load this patient into the views. A double click does too."), self._open)
        self.change = button(
            _("Correct..."),
            _("Choose another file for this cell, another lesion, or a check to overrule. A right click does too."),
            self._offer,
        )
        self.widget = column(self.table, row(self.accept, self.reject, self.open, self.change), self.detail.widget)
        self.show(CohortCheck())

    @property
    def current(self) -> CheckedEntry | None:
        line = self.table.currentRow()
        return self.rows[line] if 0 <= line < len(self.rows) else None

    def show(self, check: CohortCheck) -> None:
        """Redraw the cells that have changed. A sequence that nobody has gets no column."""
        names = [one.entry.name for one in check.rows]
        present = {role for one in check.rows for role in one.entry.candidates}
        lacks_scans = any(all(role.region for role in one.entry.candidates) for one in check.rows)
        wanted = check.matching.cohort.roles if check.matching.cohort else ()
        roles = tuple(role for role in wanted if role in present or role.region or lacks_scans)
        is_new = (names, roles) != ([one.entry.name for one in self.rows], self.roles)
        self.rows, self.roles = check.rows, roles
        if is_new:
            self._drawn = {}
            self.table.clear()
            self.table.rowCount, self.table.columnCount = len(names), FILES + len(roles)
            titles = [(str(role).capitalize() if role.region else str(role)).split("_")[0] for role in roles]
            titles = [f"{t} {r.sequence}" if r.region and r.sequence else t for t, r in zip(titles, roles, strict=True)]
            self.table.setHorizontalHeaderLabels([_("State"), _("Label"), *titles])
            self.table.setVerticalHeaderLabels(names)
        self.widget.visible = bool(names)
        self.drawing.in_turns(self._draw_rows(), now=True)
        if is_new:
            self.table.resizeColumnsToContents()
            for place in range(self.table.columnCount):
                self.table.setColumnWidth(place, min(self.table.columnWidth(place), _WIDEST) if place >= FILES else 80)
        self._describe()

    def select(self, line: int) -> None:
        if line == self.table.currentRow():
            self._selected(self.rows[line])
        self.table.setCurrentCell(line, STATE)

    def _menu(self) -> Any:
        """Make a menu of what can be corrected in the current cell and for its patient."""
        menu = qt.QMenu(self.table)
        if not (checked := self.current):
            return menu
        entry, place = checked.entry, self.table.currentColumn() - FILES
        if place >= 0:
            self._add_files(menu, entry, self.roles[place])
        if checked.lesions > 1:
            lesions = menu.addMenu(_("Lesion"))
            titles: dict[int | None, str] = {None: _("As for all patients"), 0: _("All as one")}
            for rank in range(1, checked.lesions + 1):
                titles[rank] = _("Lesion {number}, by size").format(number=rank)
            for number, text in titles.items():
                is_chosen = entry.options.get("lesion") == number
                _add_action(lesions, text, partial(self._set, entry, "lesion", number), checked=is_chosen)
        checks = menu.addMenu(_("Overrule"))
        given: Any = entry.options.get("accept", ())
        accepted = set(given.split(",") if isinstance(given, str) else given)
        for name, vouched in CHECKS.items():
            toggled = ",".join(sorted(accepted ^ {name})) or None
            toggle = partial(self._set, entry, "accept", toggled)
            _add_action(checks, f"{name}: {_(vouched)}", toggle, checked=name in accepted)
        return menu

    def _add_files(self, menu: Any, entry: CohortEntry, role: Role) -> None:
        correct = partial(self._correct, entry, role)
        for path in dict.fromkeys([*entry.candidates.get(role, ()), *entry.others]):
            _add_action(
                menu, str(Path(*path.parts[-2:])), partial(correct, path), checked=path == entry.files.get(role)
            )
        near = str(entry.others[0].parent) if entry.others else ""

        def browse(ask: Callable[..., Path | None]) -> None:
            if path := ask(self.widget, str(role), near=near):
                correct(path)

        menu.addAction(_("Another file...")).connect("triggered()", partial(browse, open_file))
        if not role.region:
            menu.addAction(_("A DICOM folder...")).connect("triggered()", partial(browse, open_folder))
        menu.addAction(_("None")).connect("triggered()", partial(correct, None))
        menu.addSeparator()

    def _draw_rows(self) -> Turns[None]:
        for line, checked in enumerate(self.rows):
            cells = [self._state_cell(checked), self._label_cell(checked.entry)]
            cells += [_file_cell(checked.entry, role) for role in self.roles]
            self.table.blockSignals(True)
            for place, cell in enumerate(cells):
                if line not in self._drawn or self._drawn[line][place] != cell:
                    self._draw(line, place, cell)
            self.table.blockSignals(False)
            self._drawn[line] = cells
            if line >= _FIRST_ROWS:
                yield

    def _draw(self, line: int, place: int, cell: _Cell) -> None:
        text, tooltip, tint = cell
        if not (item := self.table.item(line, place)):
            self.table.setItem(line, place, item := qt.QTableWidgetItem())
        item.setText(text)
        item.setToolTip(tip(with_field_labels(tooltip)) if tooltip else "")
        item.setBackground(qt.QBrush(qt.QColor(*tint, 80)) if tint else qt.QBrush())
        if place != LABEL:
            item.setFlags(qt.Qt.ItemIsEnabled | qt.Qt.ItemIsSelectable)

    def _state_cell(self, checked: CheckedEntry) -> _Cell:
        verdict = self.edits.verdicts.get(checked.entry.patient)
        if checked.entry.left_out:
            return _("Rejected") if verdict is False else _("Left out"), checked.entry.left_out, _GRAY
        if checked.problems:
            # The field of that name would overrule the check for everyone.
            how = _("choose Correct > Overrule > {check}").format(check=r"\1")
            return _("Problem"), re.sub(r"set `accept` to (\w+)", how, "\n".join(checked.problems)), ERROR
        if checked.segment_problem:
            return _("See step 2"), checked.segment_problem, WARNING
        if verdict:
            return _("Accepted"), "\n".join(checked.warnings), DONE
        if checked.warnings:
            return _("Warning"), "\n".join(checked.warnings), WARNING
        return _("Measured") if checked.is_current else _("Found"), "", None

    def _label_cell(self, entry: CohortEntry) -> _Cell:
        text = cell_text(entry.values.get("label"))
        if entry.patient in self.edits.labels:
            return text, _("Typed here, in place of the label sheet's. Empty the cell to go back to that."), DONE
        return text, _("Type a label here."), None if text else WARNING

    def _typed(self, line: int, place: int) -> None:
        if place == LABEL:
            text = self.table.item(line, place).text()
            self.edits = self.edits.with_label(self.rows[line].entry.patient, text)
            self._drawn.pop(line, None)
            self._changed(False)

    def _judge(self, accepted: bool) -> None:
        if checked := self.current:
            self.edits = self.edits.with_verdict(checked.entry.patient, accepted=accepted)
            self.table.setCurrentCell(min(self.table.currentRow() + 1, len(self.rows) - 1), STATE)
            self._changed(False)

    def _set(self, entry: CohortEntry, name: str, value: str | int | None) -> None:
        self.edits = self.edits.with_option(entry.patient, name, value)
        self._changed(False)

    def _correct(self, entry: CohortEntry, role: Role, path: Path | None) -> None:
        self.corrections += ((entry.name, str(role), str(path or "")),)
        # An outline that was accepted is not the one that the new file gives.
        verdicts = {name: verdict for name, verdict in self.edits.verdicts.items() if name != entry.patient}
        self.edits = replace(self.edits, verdicts=verdicts)
        self._changed(True)

    def _offer(self) -> None:
        menu = self._menu()
        menu.exec_(qt.QCursor.pos())
        menu.deleteLater()

    def _double_clicked(self, _line: int, place: int) -> None:
        if place != LABEL:
            self._open()

    def _open(self) -> None:
        if checked := self.current:
            self._opened(checked.entry)

    def _moved(self, line: int, _place: int, before: int, _place_before: int) -> None:
        self._describe()
        if line != before and (checked := self.current):
            self._selected(checked)
            if checked.problems and not checked.entry.left_out:
                reveal(self.detail.widget)

    def _describe(self) -> None:
        checked = self.current
        for one in (self.accept, self.reject, self.open, self.change):
            one.enabled = checked is not None
        _text, said, tint = self._state_cell(checked) if checked else ("", "", None)
        self.detail.say(f"{checked.entry.name}: {said}" if checked and said else "", tint)


def _add_action(menu: Any, text: str, triggered: Callable[[], object], *, checked: bool) -> None:
    action = menu.addAction(caption(text))
    action.checkable = True
    action.checked = checked
    action.connect("triggered()", triggered)


def _file_cell(entry: CohortEntry, role: Role) -> _Cell:
    paths = entry.candidates.get(role, ())
    told = "\n".join(f"{path} ({why})" if (why := entry.reasons.get(str(path))) else str(path) for path in paths)
    if len(paths) == 1:
        name = IMAGE_SUFFIX.sub("", paths[0].name).removesuffix(".seg")
        return name.removeprefix(entry.patient).lstrip("_-. ") or name, told, None
    if paths:
        return _("which of {count}?").format(count=len(paths)), told, ERROR
    if role == Role(PARENCHYMA):
        return "–", _("With no file of its own, it is a segment of the tumor's file."), None
    return "–", _("No file was recognized."), WARNING
