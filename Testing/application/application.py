"""The real Slicer, with settings, extensions and a screen of its own, running functions that we name.

with Application(folder) as slicer:
    slicer.call("Testing.application.inside.patient:some_function", argument=1)
"""

import ast
import json
import os
import re
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from brainrad.core.packages import TRAINING_PACKAGES
from Testing.real_data import ROOT

MODULES = ("PosteriorFossaClassifier", "GBMvsMET", "CSFDissemination", "CustomStudy")
CHECKOUT = tuple(ROOT / module for module in MODULES)
SLICER = os.environ.get("SLICER") or shutil.which("Slicer")
# Why the application cannot be run here, if it cannot.
NO_SLICER = (
    "3D Slicer is not on PATH; set SLICER to its launcher"
    if not SLICER
    else ""
    if shutil.which("xvfb-run")
    else "Slicer needs a screen of its own: install xvfb-run (Linux)"
)


def training_packages():
    """A folder with the packages that Slicer lacks: $SLICER_PACKAGES, or one that pip fills once."""
    if given := os.environ.get("SLICER_PACKAGES"):
        return Path(given)
    prefix = ROOT / ".slicer_cache"
    if not (prefix / "complete").exists():
        # With --prefix, pip leaves Slicer's own NumPy and SciPy in use.
        pip = ["PythonSlicer", "-m", "pip", "install", "--quiet", "--only-binary=:all:", f"--prefix={prefix}"]
        subprocess.run([SLICER, "--launch", *pip, *TRAINING_PACKAGES.values()], check=True)
        (prefix / "complete").touch()
    return next(prefix.rglob("site-packages"))


def scenarios(name):
    """The tests of inside/NAME.py, which only Slicer can import, with the fixtures that each takes."""
    tree = ast.parse((Path(__file__).with_name("inside") / f"{name}.py").read_text(encoding="utf-8"))
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name.startswith("test_")]
    return {f.name.removeprefix("test_"): [argument.arg for argument in f.args.args] for f in functions}


@cache
def installation():
    """The folder that the launcher calls SLICER_HOME."""
    said = subprocess.run([SLICER, "--launcher-dump-environment"], capture_output=True, text=True, check=True).stdout
    return Path(re.search(r"^SLICER_HOME=(.+)$", said, re.MULTILINE)[1]).resolve()


def private_installation(home):
    """Return the launcher's arguments for a Slicer that keeps its settings and extensions in `home`.

    Slicer keeps them in the folder slicer.org of its installation, whatever HOME is. So it is told that it is installed
    in `home`, where there are links to everything but that folder.
    """
    folder, settings = home / "Slicer", home / "launcher.ini"
    if not folder.exists():
        folder.mkdir()
        for entry in installation().iterdir():
            if entry.name != "slicer.org":
                (folder / entry.name).symlink_to(entry)
        settings.write_text(f"[EnvironmentVariables]\nSLICER_HOME={folder}\n")
    return ["--launcher-ignore-user-additional-settings", "--launcher-additional-settings", str(settings)]


class Application:
    """One start. Starting again with the same `home` is a restart."""

    def __init__(self, home, *, modules=CHECKOUT, packages=None, arguments=(), environment=None):
        self.home = Path(home)
        self._mail = self.home / f"mail-{time.time_ns()}"
        self._temporary = self.home / "tmp"
        for folder in (self._mail, self._temporary):
            folder.mkdir(parents=True, exist_ok=True)
        self._seen = 0
        settings = self.home / ".config" / "slicer.org" / "Slicer.ini"
        if not settings.exists():
            settings.parent.mkdir(parents=True, exist_ok=True)
            settings.write_text("[MainWindow]\nDontShowDisclaimerMessage=1024\n")
        self.output = self._mail / "output.txt"
        # Not --testing: it hides settings, and so behaves unlike a user's Slicer.
        command = [SLICER, *private_installation(self.home), "--no-splash", "--ignore-slicerrc", *arguments]
        command += ["--python-script", str(Path(__file__).with_name("inside") / "serve.py")]
        command += ["--additional-module-paths", *map(str, modules)] if modules else []
        command = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1920x1200x24", *command]
        clean = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "XDG_"))}
        clean |= {"HOME": str(self.home), "TMPDIR": str(self._temporary), "SLICER_MAIL": str(self._mail)}
        # Slicer otherwise gives itself the lowest priority, and any other work on the computer starves the tests.
        clean |= {"SLICER_BACKGROUND_THREAD_PRIORITY": "0"}
        clean |= {"PYTHONPATH": str(packages)} if packages else {}
        with self.output.open("ab") as output:
            self._process = subprocess.Popen(
                command, env=clean | (environment or {}), stdout=output, stderr=output, start_new_session=True
            )

    def call(self, function, /, *, timeout=900, **arguments):
        """The JSON result of "module:function". An exception, or an error in Slicer's log, is an AssertionError."""
        draft, answer = self._mail / "draft", self._mail / "answer"
        draft.write_text(json.dumps({"function": function, "arguments": arguments}, default=str))
        draft.replace(self._mail / "question")
        deadline = time.monotonic() + timeout
        while not answer.exists():
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise AssertionError(f"Slicer ended or hung in {function}:\n{self.said()[-4000:]}")
            time.sleep(0.05)
        reply = json.loads(answer.read_text())
        answer.unlink()
        errors = [*filter(None, [reply["error"]]), *self.new_errors()]
        assert not errors, "\n".join(errors)
        return reply["result"]

    def new_errors(self):
        """The errors that Slicer's log has gained. Python's uncaught exceptions arrive there too."""
        log = max(self._temporary.glob("*/Slicer_*.log"))
        entries = re.split(r"^(?=\[[A-Z]+\]\[)", log.read_text(errors="replace"), flags=re.MULTILINE)
        entries, self._seen = entries[self._seen :], len(entries)
        errors = [entry.strip() for entry in entries if entry.startswith(("[ERROR]", "[CRITICAL]", "[FATAL]"))]
        # Slicer itself sometimes logs an empty one as it starts.
        return [error for error in errors if not error.endswith(" -")]

    def said(self):
        return self.output.read_text(errors="replace")

    def quit(self):
        """Close the application as its user would, and return its exit status."""
        if self._process.poll() is None:
            (self._mail / "quit").touch()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(60)
        self.kill()
        return self._process.returncode

    def kill(self):
        if self._process.poll() is None:
            os.killpg(self._process.pid, signal.SIGTERM)
            self._process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.quit()
