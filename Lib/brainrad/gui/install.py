"""Asking for the training packages on first need, and installing them while the window stays alive."""

import sys
from collections.abc import Collection

import qt
import slicer
from slicer.i18n import tr as _

from brainrad.core.errors import MissingPackageError
from brainrad.gui.widgets import WARNING, Notice, reveal
from brainrad.scene.import_check import broken_packages, installed_digest
from brainrad.scene.install import awaiting_restart, install_training_packages, missing_packages

# In Slicer's settings: what was installed when the packages last loaded.
_CHECKED = "BrainTumorRadiomics/CheckedPackages"


class _Canceled(Exception):
    """The user pressed Cancel."""


def ensure_training_packages(parent: qt.QWidget | None = None, *, boosting: bool = False) -> bool:
    """Return whether the packages are ready. If any is missing, too old or broken, ask, and install it.

    With `boosting`, XGBoost and CatBoost are needed too. Otherwise they are offered along with the rest.
    """
    parent = parent or slicer.util.mainWindow()
    # Nobody is there to answer in Slicer's testing mode.
    if slicer.app.testingEnabled():
        return not (missing_packages(boosting=boosting) or awaiting_restart())
    try:
        broken = _broken_since_last_check()
        if broken or missing_packages(boosting=boosting):
            _install(parent, *_ask(parent, boosting, broken))
            slicer.app.userSettings().setValue(_CHECKED, installed_digest())
    except _Canceled:
        slicer.util.showStatusMessage(_declined(), 10_000)
        return False
    except MissingPackageError as error:
        _tell(parent, f"{error}\n\n{_declined()}", "\n".join(getattr(error, "__notes__", ())))
        return False
    if stale := awaiting_restart():
        _tell(parent, _("Restart Slicer to use the new version of {packages}.").format(packages=", ".join(stale)))
    return not stale


def packages_ready(notice: Notice, *, boosting: bool = False) -> bool:
    """Ensure the training packages, and say in `notice` if they are not ready."""
    ready = ensure_training_packages(boosting=boosting)
    if not ready:
        notice.say(_declined(), WARNING)
        reveal(notice.widget)
    return ready


def _broken_since_last_check() -> list[str]:
    """Trying the packages takes seconds, so it is done only after pip has changed something."""
    settings, digest = slicer.app.userSettings(), installed_digest()
    if settings.value(_CHECKED) == digest:
        return []
    with slicer.util.WaitCursor():
        broken = broken_packages(lambda: slicer.app.processEvents(qt.QEventLoop.ExcludeUserInputEvents))
    if not broken:
        settings.setValue(_CHECKED, digest)
    return list(broken)


def _declined() -> str:
    return _("The packages that this needs are not ready. Prediction works without them.")


def _box(parent: qt.QWidget | None, icon: int, text: str) -> qt.QMessageBox:
    box = qt.QMessageBox(parent)
    box.objectName = "TrainingPackages"
    box.setWindowTitle(_("Training packages"))
    box.setIcon(icon)
    box.setTextFormat(qt.Qt.PlainText)
    box.setText(text)
    return box


def _tell(parent: qt.QWidget | None, text: str, details: str = "") -> None:
    box = _box(parent, qt.QMessageBox.Warning, text)
    box.setDetailedText(details)
    box.addButton(qt.QMessageBox.Ok)
    box.exec_()
    box.deleteLater()


def _question(missing: dict[str, str | None], broken: Collection[str]) -> str:
    absent = ", ".join(name for name, version in missing.items() if version is None)
    old = ", ".join(f"{name} {version}" for name, version in missing.items() if version)
    repair = ", ".join(broken)
    paragraphs = (
        _("This needs Python packages that Slicer does not include. Prediction works without them."),
        absent and _("To install: {packages}.").format(packages=absent),
        old and _("Too old, to update: {packages}.").format(packages=old),
        repair and _("Installed but not loading, to repair: {packages}.").format(packages=repair),
        _(
            "They are downloaded once from the Python Package Index or, with no network, read from a folder of wheels."
            " Slicer's own packages stay as they are, and no patient data is sent."
        ),
    )
    return "\n\n".join(filter(None, paragraphs))


def _ask(parent: qt.QWidget | None, boosting: bool, broken: Collection[str]) -> tuple[bool, str | None]:
    """Ask, and return whether to add XGBoost and CatBoost, and the folder of wheels if the user chose one."""
    missing = missing_packages(boosting=boosting)
    box = _box(parent, qt.QMessageBox.Question, _question(missing, broken))
    extras = qt.QCheckBox(_("Also XGBoost and CatBoost, two more classifiers (about 110 MB more)"), box)
    if sys.platform == "darwin":
        extras.toolTip = _("On macOS, XGBoost also needs the OpenMP library, libomp, in its build for Intel.")
    box.setCheckBox(extras)
    extras.setVisible(missing_packages(boosting=True) != missing)
    download = box.addButton(_("Download and install"), qt.QMessageBox.AcceptRole)
    folder = box.addButton(_("Install from a folder..."), qt.QMessageBox.ActionRole)
    box.addButton(_("Not now"), qt.QMessageBox.RejectRole)
    box.setDefaultButton(download)
    box.exec_()
    clicked, boosting = box.clickedButton(), boosting or extras.checked
    box.deleteLater()
    if clicked == download:
        return boosting, None
    if clicked == folder and (wheels := qt.QFileDialog.getExistingDirectory(parent, _("Folder of wheels"))):
        return boosting, wheels
    raise _Canceled


def _install(parent: qt.QWidget | None, boosting: bool, wheels: str | None) -> None:
    dialog = qt.QProgressDialog(parent)
    dialog.objectName = "TrainingPackagesProgress"
    dialog.setWindowTitle(_("Training packages"))
    dialog.setWindowModality(qt.Qt.ApplicationModal)
    dialog.setRange(0, 0)
    dialog.setMinimumWidth(480)
    label = dialog.findChild(qt.QLabel)
    label.setTextFormat(qt.Qt.PlainText)
    getting, writing = _("Getting the packages. This may take a few minutes."), _("Installing the packages...")

    def watch(line: str, may_stop: bool) -> None:
        if may_stop and dialog.wasCanceled:
            raise _Canceled
        # Stopping pip while it writes would leave half a package.
        dialog.findChild(qt.QPushButton).setEnabled(may_stop)
        line = label.fontMetrics().elidedText(line.strip(), qt.Qt.ElideRight, 440)
        label.setText(f"{getting}\n{line}" if may_stop else writing)
        dialog.show()
        slicer.app.processEvents()

    try:
        install_training_packages(boosting=boosting, wheels=wheels, watch=watch)
    finally:
        dialog.close()
        dialog.deleteLater()
