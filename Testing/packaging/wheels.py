"""Empty wheels under the real packages' names, so that pip has something quick to resolve and install."""

import zipfile

from brainrad.core.packages import TRAINING_PACKAGES
from brainrad.scene.install import BOOSTING_PACKAGES

IMPORT_NAMES = {name: module for module, name in (TRAINING_PACKAGES | BOOSTING_PACKAGES).items()}


def write_wheel(folder, name, version, requires=(), code=""):
    folder.mkdir(exist_ok=True)
    stem = f"{name.replace('-', '_')}-{version}"
    about = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {other}" for other in requires)]
    files = {
        f"{IMPORT_NAMES.get(name, name)}/__init__.py": f"__version__ = '{version}'\n{code}",
        f"{stem}.dist-info/METADATA": "\n".join(["Metadata-Version: 2.1", *about]),
        f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any",
    }
    path = folder / f"{stem}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for inside, text in files.items():
            wheel.writestr(inside, text)
        wheel.writestr(f"{stem}.dist-info/RECORD", "".join(f"{n},,\n" for n in [*files, f"{stem}.dist-info/RECORD"]))
    return path


def write_wheels(folder):
    """Version 90.0 of every package that may be asked for."""
    for name in IMPORT_NAMES:
        write_wheel(folder, name, "90.0")
    return folder


def unpack(wheel, site):
    with zipfile.ZipFile(wheel) as opened:
        opened.extractall(site)


def installed(site):
    return {path.stem for path in site.glob("*.dist-info")}
