"""Runs inside Slicer, and answers `Application.call`."""

import importlib
import json
import os
import sys
import traceback
from pathlib import Path

import qt
import slicer

MAIL = Path(os.environ["SLICER_MAIL"])
sys.path.append(str(Path(__file__).parents[3]))


def check_private():
    """No test runs in a Slicer that would write to the developer's own settings or extensions."""
    app = slicer.app
    for path in (app.slicerUserSettingsFilePath, app.slicerRevisionUserSettingsFilePath, app.extensionsInstallPath):
        assert not path or Path(path).resolve().is_relative_to(MAIL.parent.resolve()), f"{path} is not the test's own"


def answer(question):
    module, function = question["function"].split(":")
    try:
        check_private()
        return getattr(importlib.import_module(module), function)(**question["arguments"]), None
    except BaseException:
        return None, traceback.format_exc()


def serve():
    if (MAIL / "quit").exists():
        slicer.util.exit()
        return
    if (MAIL / "question").exists():
        question = json.loads((MAIL / "question").read_text())
        (MAIL / "question").unlink()
        result, error = answer(question)
        slicer.app.processEvents()
        (MAIL / "reply").write_text(json.dumps({"result": result, "error": error}, default=str))
        (MAIL / "reply").replace(MAIL / "answer")
    qt.QTimer.singleShot(50, serve)


qt.QTimer.singleShot(0, serve)
