"""Add the training packages to Slicer's Python, from wheels, and change nothing that it bundles."""

import re
import sys
import time
from collections.abc import Callable, Collection
from functools import partial
from importlib import invalidate_caches, metadata
from importlib.util import find_spec
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from brainrad.core.errors import MissingPackageError
from brainrad.core.files import PathLike
from brainrad.core.packages import TRAINING_PACKAGES
from brainrad.scene.import_check import broken_packages
from brainrad.scene.process import Process

# By import name, as in pyproject.toml, which an installed extension does not have.
OLDEST = {
    "pandas": "2.2",
    "openpyxl": "3.1",
    "jinja2": "3.1",
    "matplotlib": "3.9",
    "sklearn": "1.8",
    "pywt": "1.7",
    "yaml": "6.0",
    "joblib": "1.5",
}
# Plain xgboost brings a large NVIDIA library, and xgboost-cpu is not built for macOS.
BOOSTING_PACKAGES = {"xgboost": "xgboost" if sys.platform == "darwin" else "xgboost-cpu", "catboost": "catboost"}
# Slicer bundles none of these, and updating a training package may need newer ones.
_THEIR_PARTS = "cloudpickle contourpy cycler fonttools kiwisolver markupsafe narwhals threadpoolctl tzdata"
# What pip says, and what it means. The first that fits is given. The system's own words depend on its language.
_CAUSES = {
    r"Errno 28\b|WinError 112\b": "The disk is full.",
    r"Errno (13|30)\b|WinError 5\b": "You may not write to Slicer's folder. Ask whoever installed it.",
    r"WinError 32\b": "A package is in use. Close other Slicer windows, restart this one and try again.",
    r"ResolutionImpossible": "No available version fits the packages that Slicer has, and those are never changed.",
    r"No matching distribution|Connection|timed out": "{unreachable}",
}

# Called many times a second with pip's latest line, and whether it is still safe to stop it by raising.
Watch = Callable[[str, bool], None]

_replaced_in_use: set[str] = set()


def missing_packages(*, boosting: bool = False) -> dict[str, str | None]:
    """Return each package that is needed, with the version that is too old, or None where it is absent."""
    versions = _versions()
    missing = {name: versions[name] for module, name in TRAINING_PACKAGES.items() if _too_old(module, versions[name])}
    if boosting:
        # By import name, since another extension may have brought the other build of XGBoost.
        missing |= {name: None for module, name in BOOSTING_PACKAGES.items() if find_spec(module) is None}
    return missing


def awaiting_restart() -> list[str]:
    """Return the packages that this process imported, or tried to, before they were replaced."""
    return sorted(_replaced_in_use)


def install_training_packages(
    *, boosting: bool = False, wheels: PathLike | None = None, watch: Watch | None = None
) -> None:
    """Install what is missing and repair what does not load, without asking.

    With `wheels`, a folder of them, the network is not used.
    """

    def not_loading() -> dict[str, str]:
        return broken_packages(partial(watch, "", True) if watch else None)

    def install(*arguments: str) -> None:
        source = [] if wheels is None else ["--no-index", f"--find-links={Path(wheels).resolve().as_uri()}"]
        before = _versions()
        try:
            _pip(["install", "--no-warn-script-location", *source, *arguments], watch, wheels)
        finally:
            invalidate_caches()
            _note_replaced([name for name, version in _versions().items() if version != before[name]])

    missing = missing_packages(boosting=boosting)
    if not (missing or not_loading()):
        return
    # Given the pins, pip also replaces a package that needs another NumPy than Slicer has.
    install(*requirements(), *(name for name in BOOSTING_PACKAGES.values() if name in missing))
    if missing := missing_packages(boosting=boosting):
        raise MissingPackageError(f"pip put {', '.join(missing)} where Slicer does not look. Check pip's settings.")
    if broken := not_loading():
        # Without --no-deps, pip would also write NumPy again, under the running application.
        install("--force-reinstall", "--no-deps", *broken)
        _note_replaced(broken)
        install(*requirements())
        if broken := not_loading():
            causes = " ".join(f"{name} does not load: {cause}" for name, cause in broken.items())
            raise MissingPackageError(f"Installing again did not help. {causes}")


def _versions() -> dict[str, str | None]:
    return {
        name: next((found.version for found in metadata.distributions(name=name)), None)
        for name in TRAINING_PACKAGES.values()
    }


def _note_replaced(names: Collection[str]) -> None:
    # A failed import leaves the package's parts behind.
    in_use = {module.partition(".")[0] for module in list(sys.modules)}
    _replaced_in_use.update(name for module, name in TRAINING_PACKAGES.items() if name in names and module in in_use)


def download_training_packages(folder: PathLike, *, boosting: bool = False) -> None:
    """Save the wheels for a computer with no network that has this operating system and this version of Slicer."""
    extras = BOOSTING_PACKAGES.values() if boosting else ()
    _pip(["download", f"--dest={Path(folder).resolve()}", *requirements(), *extras], None, None)


def requirements() -> list[str]:
    return [f"{name}>={OLDEST[module]}" for module, name in TRAINING_PACKAGES.items()]


def pins() -> list[str]:
    """Pin every other installed package at its present version: Slicer's own, and those of other extensions."""
    free = {canonicalize_name(name) for name in (*TRAINING_PACKAGES.values(), *_THEIR_PARTS.split())}
    versions: dict[str, str] = {}
    for found in metadata.distributions():
        # An interrupted pip leaves folders without metadata. Of two copies, the first is the one imported.
        if (about := found.metadata) and about["Name"] and _parsed(about["Version"]):
            versions.setdefault(canonicalize_name(about["Name"]), about["Version"])
    return [f"{name}=={version}" for name, version in versions.items() if name not in free]


def _parsed(version: str | None) -> Version | None:
    try:
        return Version(version or "")
    except InvalidVersion:
        return None


def _too_old(module: str, version: str | None) -> bool:
    return (_parsed(version) or Version("0")) < Version(OLDEST[module])


def _pip(arguments: list[str], watch: Watch | None, wheels: PathLike | None) -> None:
    pip = Process()
    constraints = pip.folder / "constraints.txt"
    constraints.write_text("\n".join(pins()), encoding="utf-8")
    options = ["--only-binary=:all:", "--no-input", "--disable-pip-version-check", "--retries=1"]
    pip.start("pip", [*arguments, *options, f"--constraint={constraints}"])
    try:
        while not pip.poll():
            if watch:
                writing = any(line.startswith("Installing collected") for line in pip.lines)
                watch(pip.lines[-1] if pip.lines else "", not writing)
            time.sleep(0.02)
    finally:
        pip.kill()
    if pip.status:
        said = "\n".join([*pip.lines, pip.errors])
        error = MissingPackageError(_cause(said, wheels))
        error.add_note(said)
        raise error


def _cause(said: str, wheels: PathLike | None) -> str:
    unreachable = (
        "The packages could not be downloaded: there is no network, or a firewall or proxy blocks it."
        if wheels is None
        else f"{wheels} does not hold all the wheels for this operating system and this version of Slicer."
    )
    causes = (cause for pattern, cause in _CAUSES.items() if re.search(pattern, said))
    return next(causes, "pip could not install the packages.").format(unreachable=unreachable)
