"""Questions to the user."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr as _

from brainrad.gui.widgets import label

_FOLDERS = "BrainTumorRadiomics/Folders/"
_LATEST = "latest"


def _last_folder(title: str) -> str:
    """Return where this dialog was last used or, the first time, where any was."""
    folders = (qt.QSettings().value(_FOLDERS + key) for key in (title, _LATEST))
    return next((str(folder) for folder in folders if folder and os.path.isdir(folder)), "")


def _run(dialog: Any) -> Path | None:
    chosen = dialog.selectedFiles() if dialog.exec_() else ()
    if chosen:
        for key in (dialog.windowTitle, _LATEST):
            qt.QSettings().setValue(_FOLDERS + key, str(Path(chosen[0]).parent))
    dialog.deleteLater()
    return Path(chosen[0]) if chosen else None


def open_file(parent: Any, title: str, kinds: str = "", *, near: str = "") -> Path | None:
    dialog = qt.QFileDialog(parent, title, near or _last_folder(title), kinds)
    dialog.fileMode = qt.QFileDialog.ExistingFile
    return _run(dialog)


def open_folder(parent: Any, title: str, *, near: str = "") -> Path | None:
    dialog = qt.QFileDialog(parent, title, near or _last_folder(title))
    dialog.fileMode = qt.QFileDialog.Directory
    dialog.setOption(qt.QFileDialog.ShowDirsOnly)
    return _run(dialog)


def save_as(parent: Any, title: str, name: str, kinds: Mapping[str, str], *, confirm: bool = True) -> Path | None:
    """Ask for a file of one of the `kinds`, by suffix. The dialog adds the suffix before it asks about replacing."""
    suffixes = {f"{kind} (*{suffix})": suffix for suffix, kind in kinds.items()}
    dialog = qt.QFileDialog(parent, title, _last_folder(title), ";;".join(suffixes))
    dialog.acceptMode, dialog.defaultSuffix = qt.QFileDialog.AcceptSave, next(iter(kinds))
    dialog.setOption(qt.QFileDialog.DontConfirmOverwrite, not confirm)
    dialog.connect("filterSelected(QString)", lambda kind: dialog.setDefaultSuffix(suffixes[kind]))
    dialog.selectFile(name)
    return _run(dialog)


def agree(parent: Any, question: str) -> bool:
    box = qt.QMessageBox(
        qt.QMessageBox.Question, _("Brain Tumor Radiomics"), "", qt.QMessageBox.Yes | qt.QMessageBox.No, parent
    )
    box.setTextFormat(qt.Qt.PlainText)
    box.setText(question)
    box.setDefaultButton(qt.QMessageBox.No)
    answer = box.exec_()
    box.deleteLater()
    return bool(answer == qt.QMessageBox.Yes)


def tick(parent: Any, question: str, names: Sequence[str], ticked: Sequence[bool]) -> list[bool] | None:
    """Return which of `names` the user ticks, unless they cancel."""
    items = qt.QListWidget()
    for name, on in zip(names, ticked, strict=True):
        qt.QListWidgetItem(name, items).setCheckState(qt.Qt.Checked if on else qt.Qt.Unchecked)
    dialog, _ok = _list_dialog(parent, question, items)
    accepted = dialog.exec_()
    answer = [items.item(row).checkState() == qt.Qt.Checked for row in range(len(names))]
    dialog.deleteLater()
    return answer if accepted else None


def choose(parent: Any, question: str, names: Sequence[str]) -> int | None:
    """Return the position of the name that the user picks, unless they cancel. None is picked for them."""
    items = qt.QListWidget()
    items.addItems(list(names))
    items.minimumWidth = min(items.sizeHintForColumn(0) + 30, 900)
    dialog, ok = _list_dialog(parent, question, items)
    ok.enabled = False
    items.connect("itemSelectionChanged()", lambda: ok.setEnabled(bool(items.selectedItems())))
    items.connect("itemDoubleClicked(QListWidgetItem*)", dialog, "accept()")
    answer = items.currentRow if dialog.exec_() else None
    dialog.deleteLater()
    return answer


def _list_dialog(parent: Any, question: str, items: Any) -> tuple[Any, Any]:
    """Return a dialog around a list, and its OK button."""
    dialog = qt.QDialog(parent)
    dialog.setWindowTitle(_("Brain Tumor Radiomics"))
    layout = qt.QVBoxLayout(dialog)
    buttons = qt.QDialogButtonBox()
    buttons.standardButtons = qt.QDialogButtonBox.Ok | qt.QDialogButtonBox.Cancel
    buttons.connect("accepted()", dialog, "accept()")
    buttons.connect("rejected()", dialog, "reject()")
    for widget in (label(question), items, buttons):
        layout.addWidget(widget)
    return dialog, buttons.button(qt.QDialogButtonBox.Ok)
