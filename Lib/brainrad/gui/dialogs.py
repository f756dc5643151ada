"""Questions to the user."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr as _

from brainrad.gui.widgets import label


def _run(dialog: Any) -> Path | None:
    chosen = dialog.selectedFiles() if dialog.exec_() else ()
    dialog.deleteLater()
    return Path(chosen[0]) if chosen else None


def open_file(parent: Any, title: str, kinds: str = "", *, near: str = "") -> Path | None:
    dialog = qt.QFileDialog(parent, title, near, kinds)
    dialog.fileMode = qt.QFileDialog.ExistingFile
    return _run(dialog)


def open_folder(parent: Any, title: str, *, near: str = "") -> Path | None:
    dialog = qt.QFileDialog(parent, title, near)
    dialog.fileMode = qt.QFileDialog.Directory
    dialog.setOption(qt.QFileDialog.ShowDirsOnly)
    return _run(dialog)


def save_as(parent: Any, title: str, name: str, kinds: Mapping[str, str], *, confirm: bool = True) -> Path | None:
    """Ask for a file of one of the `kinds`, by suffix. The dialog adds the suffix before it asks about replacing."""
    suffixes = {f"{kind} (*{suffix})": suffix for suffix, kind in kinds.items()}
    dialog = qt.QFileDialog(parent, title, "", ";;".join(suffixes))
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
    dialog = qt.QDialog(parent)
    dialog.setWindowTitle(_("Brain Tumor Radiomics"))
    items, layout = qt.QListWidget(), qt.QVBoxLayout(dialog)
    for name, on in zip(names, ticked, strict=True):
        qt.QListWidgetItem(name, items).setCheckState(qt.Qt.Checked if on else qt.Qt.Unchecked)
    buttons = qt.QDialogButtonBox()
    buttons.standardButtons = qt.QDialogButtonBox.Ok | qt.QDialogButtonBox.Cancel
    buttons.connect("accepted()", dialog, "accept()")
    buttons.connect("rejected()", dialog, "reject()")
    for widget in (label(question), items, buttons):
        layout.addWidget(widget)
    accepted = dialog.exec_()
    answer = [items.item(row).checkState() == qt.Qt.Checked for row in range(len(names))]
    dialog.deleteLater()
    return answer if accepted else None
