"""Runs inside Slicer: installing the extension and its packages as a user would."""

import importlib
from importlib.util import find_spec

import qt
import slicer


def install_archive(path):
    manager = slicer.app.extensionsManagerModel()
    manager.interactive = False
    return manager.installExtension(path)


def revision():
    return slicer.app.revision


def install_as_macos(path, name):
    """The module folders that the Extensions Manager finds when it takes itself to be on macOS."""
    manager = slicer.app.extensionsManagerModel()
    manager.slicerOs = "macosx"
    return install_archive(path) and manager.extensionModulePaths(name)


def describe_extension(name, modules):
    """What the Extensions Manager says of it, and the files that its modules, icons and library come from."""
    import brainrad

    for module in modules:
        slicer.util.selectModule(module)
    loaded = [slicer.util.getModule(module) for module in modules]
    return {
        "metadata": slicer.app.extensionsManagerModel().extensionMetadata(name),
        "files": [brainrad.__file__, *(module.path for module in loaded)],
        "icons": [module.icon.pixmap(128).width() for module in loaded],
    }


def predict_phantom(folder):
    """The shipped model's answer for a phantom medulloblastoma, and which training packages are there."""
    from brainrad.core.packages import TRAINING_PACKAGES
    from PosteriorFossaClassifier import PosteriorFossaClassifierLogic

    volumes = {s: slicer.util.loadVolume(f"{folder}/{s.lower()}.nii.gz") for s in ("T2", "T1CE", "ADC")}
    segmentation = slicer.util.loadSegmentation(f"{folder}/seg.seg.nrrd")
    logic = PosteriorFossaClassifierLogic()
    prediction = logic.predict(volumes=volumes, segmentation=segmentation, tumor="Tumor", parenchyma="Parenchyma")
    logic.show(prediction)
    return {"probabilities": prediction.probabilities, "packages": [m for m in TRAINING_PACKAGES if find_spec(m)]}


def train(table, out):
    """Train through a module's logic, and return where the library is."""
    import brainrad
    from CustomStudy import CustomStudyLogic

    CustomStudyLogic().train(table, out=out, jobs=1)
    return brainrad.__file__


def versions(modules):
    return [importlib.import_module(module).__version__ for module in modules]


def ensure(press=None, *, tick=False, folder=None, cancel_at=None, boosting=False):
    """Call `ensure_training_packages`, and answer its dialogs. `cancel_at` is a text in the progress dialog."""
    from brainrad.gui.install import ensure_training_packages

    said, turns, cancelled = [], 0, False

    def answer():
        nonlocal turns, cancelled
        dialog = slicer.app.activeModalWidget()
        if dialog is None:
            return
        buttons = {button.text.replace("&", ""): button for button in dialog.findChildren(qt.QPushButton)}
        if dialog.inherits("QMessageBox"):
            said.append(dialog.text)
            if tick and press in buttons:
                dialog.checkBox().click()
            buttons[press if press in buttons else "OK"].click()
        elif dialog.inherits("QFileDialog"):
            dialog.findChild(qt.QLineEdit, "fileNameEdit").text = folder
            dialog.accept()
        else:
            turns += 1
            if cancel_at and cancel_at in dialog.labelText:
                cancelled = True
                buttons["Cancel"].click()

    timer = qt.QTimer()
    timer.timeout.connect(answer)
    timer.start(20)
    try:
        ready = ensure_training_packages(boosting=boosting)
    finally:
        timer.stop()
    return {
        "ready": ready,
        "said": said,
        "status": slicer.util.mainWindow().statusBar().currentMessage(),
        "turns": turns,
        "cancelled": cancelled,
    }
