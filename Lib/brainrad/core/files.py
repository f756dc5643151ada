"""Outputs are written whole or not at all. They never replace an input, nor an earlier output unasked."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from brainrad.core.errors import OutputError
from brainrad.core.staging import PARTIAL, clear_abandoned, copy_permissions, move, staging_folder
from brainrad.core.text import listed

PathLike = str | os.PathLike[str]

# In an output folder: the files that brainrad wrote there, with their checksums.
MANIFEST = ".brainrad-files.json"
# A folder that holds only these looks empty to its owner.
_INVISIBLE = (MANIFEST, ".DS_Store", "Thumbs.db", "desktop.ini")


def check_output(path: PathLike, *, overwrite: bool = False, inputs: Iterable[object] = ()) -> None:
    """Refuse, before the work, a file that could not be written after it. `inputs` that are not paths are ignored."""
    path = Path(path)
    with _writing(path):
        if path.is_dir():
            raise OutputError(f"{path} is a folder. Give the name of a file.")
        _check_not_inputs([path], inputs)
        _check_free(path, overwrite)
        _check_not_open(path)
        _probe(path.absolute().parent)


@contextmanager
def new_file(path: PathLike, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a path to write to, which becomes `path` when the block ends without an error."""
    path = Path(path).absolute()
    with _writing(path):
        _check_free(path, overwrite)
        path.parent.mkdir(parents=True, exist_ok=True)
        with staging_folder(path.parent) as stage:
            yield stage / path.name
            _check_free(path, overwrite)
            copy_permissions(path, stage / path.name)
            move(stage / path.name, path)


@dataclass(frozen=True)
class OutputFolder:
    """A folder for a command's files. With `overwrite`, they replace only files that brainrad wrote there before."""

    path: Path
    overwrite: bool = False
    inputs: tuple[object, ...] = ()

    def check(self, names: Iterable[str] = ()) -> None:
        """Refuse, before the work, a folder that could not take the files of these names after it."""
        names = list(names)
        with _writing(self.path):
            self._check(names)
            for name in names:
                _check_not_open(self.path / name)
            _probe(self.path.absolute())

    @contextmanager
    def filling(self) -> Iterator[Path]:
        """Yield an empty folder, whose files move here when the block ends without an error."""
        path = self.path.resolve()
        with _writing(path):
            self._check(())
            path.parent.mkdir(parents=True, exist_ok=True)
            clear_abandoned(path.parent)
            # An existing folder may be a disk of its own, and a move is atomic only within a disk.
            with staging_folder(path if path.is_dir() else path.parent) as stage:
                fresh = stage / "new"
                fresh.mkdir()
                yield fresh
                files = [file for file in fresh.rglob("*") if file.is_file()]
                written = {file.relative_to(fresh).as_posix(): checksum(file) for file in files}
                self._check(written)
                if path.exists():
                    self._merge(fresh, written, stage / "old")
                else:
                    _write_manifest(fresh, written)
                    move(fresh, path)

    def earlier_files(self) -> dict[str, str]:
        """The checksum of each file that brainrad wrote here, by its relative path."""
        try:
            files = dict(json.loads((self.path / MANIFEST).read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}
        return {name: files[name] for name in files if not Path(name).anchor and ".." not in Path(name).parts}

    def _check(self, names: Iterable[str]) -> None:
        if self.path.is_file():
            raise OutputError(f"{self.path} is a file. Give the name of a folder.")
        earlier = self.earlier_files()
        _check_not_inputs([self.path / name for name in earlier.keys() & set(names)], self.inputs)
        if foreign := [name for name in names if name not in earlier and os.path.lexists(self.path / name)]:
            raise OutputError(
                f"This would replace {listed(foreign, 4)} in {self.path}, which no earlier run is known to have "
                "written. Choose another folder, or move those files."
            )
        _check_free(self.path, self.overwrite)

    def _merge(self, fresh: Path, written: Mapping[str, str], old: Path) -> None:
        """Move the fresh files in among what is here, and undo every move if one fails."""
        earlier = {name: digest for name, digest in self.earlier_files().items() if (self.path / name).is_file()}
        # Last run's figures must not pass for this one's. What the user has edited or is reading from stays.
        outdated = [
            name
            for name in earlier.keys() - written.keys()
            if "/" in name and checksum(self.path / name) == earlier[name]
            if not _is_among(self.path / name, self.inputs)
        ]
        _write_manifest(fresh, {name: earlier[name] for name in earlier if name not in outdated} | dict(written))
        incoming = [MANIFEST, *sorted(written)]
        for name in incoming:
            copy_permissions(self.path / name, fresh / name)
        moves = [(self.path / name, old / name) for name in incoming + outdated if os.path.lexists(self.path / name)]
        with ExitStack() as undo:
            for source, target in moves + [(fresh / name, self.path / name) for name in incoming]:
                target.parent.mkdir(parents=True, exist_ok=True)
                with _writing(source if target.is_relative_to(old) else target):
                    move(source, target)
                undo.callback(move, target, source)
            undo.pop_all()
        for name in outdated:
            with suppress(OSError):  # It goes only once it is empty.
                (self.path / name).parent.rmdir()


@contextmanager
def _writing(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"Cannot write {path}: {error.strerror or error}."
        if os.name == "nt" and isinstance(error, PermissionError):  # Windows denies a file that Excel has open.
            message += " If it is open in another program, close it."
        raise OutputError(message) from error


def _check_free(path: Path, overwrite: bool) -> None:
    """Refuse a file, or a folder with anything in it, unless `overwrite`."""
    if path.is_dir():
        taken = any(name not in _INVISIBLE and not name.endswith(PARTIAL) for name in os.listdir(path))
    else:
        taken = path.exists()
    if taken and not overwrite:
        raise OutputError(f"{path} already exists. Choose another name, or replace it with `overwrite`.")


def _check_not_open(file: Path) -> None:
    """Windows cannot replace a file that another program has open, and then refuses this move too."""
    if os.name == "nt" and file.is_file():
        with _writing(file):
            move(file, file)


def _check_not_inputs(outputs: Iterable[Path], inputs: Iterable[object]) -> None:
    inputs = list(inputs)
    for output in outputs:
        if output.exists() and _is_among(output, inputs):
            raise OutputError(f"{output} is one of the inputs, and would be replaced. Write the result elsewhere.")


def _is_among(file: Path, inputs: Iterable[object]) -> bool:
    """Whether one of the inputs is this file, under any name or link."""
    return any(isinstance(one, str | os.PathLike) and os.path.exists(one) and file.samefile(one) for one in inputs)


def _probe(folder: Path) -> None:
    """Write in the folder or, where it has yet to be made, in the nearest one above it."""
    with staging_folder(next((one for one in (folder, *folder.parents) if one.exists()), folder)):
        pass


def checksum(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _write_manifest(folder: Path, checksums: Mapping[str, str]) -> None:
    (folder / MANIFEST).write_text(json.dumps(checksums, indent=0, sort_keys=True), encoding="utf-8")
