"""Build the archive that Slicer's "Install from file" takes. It needs only the standard library."""

import argparse
import io
import re
import tarfile
import time
from collections.abc import Iterator
from pathlib import Path

NAME = "BrainTumorRadiomics"
ROOT = Path(__file__).resolve().parents[1]
# Slicer looks only in the folders of its own version, so one archive serves them all.
SLICER_VERSIONS = ("5.10", "5.12")


def build_archive(folder: Path, *, macos_revision: int | None = None) -> Path:
    """Write the archive for Windows and Linux or, given a revision of Slicer, the one for that revision on macOS."""
    name = top = f"{NAME}-{_version()}"
    if macos_revision is not None:
        top = f"{name}/Slicer.app/Contents/Extensions-{macos_revision}/{NAME}"
        name = f"{name}-macos-{macos_revision}"
    files = dict(_contents())
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{name}.tar.gz"
    with tarfile.open(path, "w:gz") as archive:
        for inside, content in sorted(files.items()):
            # Made afresh, so that it does not carry the builder's user name.
            entry = tarfile.TarInfo(f"{top}/{inside}")
            entry.size, entry.mtime = len(content), int(time.time())
            archive.addfile(entry, io.BytesIO(content))
    return path


def _contents() -> Iterator[tuple[str, bytes]]:
    cmake = (ROOT / "CMakeLists.txt").read_text(encoding="utf-8")
    scripted = dict(_tree(ROOT / "Lib" / "brainrad"))
    for module in re.findall(r"^add_subdirectory\((\w+)\)", cmake, re.MULTILINE):
        scripted[f"{module}.py"] = (ROOT / module / f"{module}.py").read_bytes()
        scripted.update(_tree(ROOT / module / "Resources"))
    for version in SLICER_VERSIONS:
        yield f"share/Slicer-{version}/{NAME}.s4ext", _description(cmake).encode()
        yield f"share/Slicer-{version}/LICENSE", (ROOT / "LICENSE").read_bytes()
        for name, content in scripted.items():
            yield f"lib/Slicer-{version}/qt-scripted-modules/{name}", content


def _tree(folder: Path) -> Iterator[tuple[str, bytes]]:
    for path in folder.rglob("*"):
        name = path.relative_to(folder.parent).as_posix()
        if path.is_file() and not re.search(r"/(__pycache__|\.)", name):
            yield name, path.read_bytes()


def _description(cmake: str) -> str:
    """What the Extensions Manager shows. It gives `scmrevision` as the version."""
    settings = re.findall(r'^set\(EXTENSION_([A-Z]+) "(.*)"\)', cmake, re.MULTILINE)
    return "".join(f"{key.lower()} {value}\n" for key, value in [*settings, ("scmrevision", _version())])


def _version() -> str:
    source = (ROOT / "Lib" / "brainrad" / "__init__.py").read_text(encoding="utf-8")
    return re.findall(r'^__version__ = "(.+)"', source, re.MULTILINE)[0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="the folder to write into")
    parser.add_argument("--macos-revision", type=int, help="Slicer's revision, as in Help > About: 34627 for 5.12.3")
    arguments = parser.parse_args()
    print(build_archive(arguments.out, macos_revision=arguments.macos_revision))
