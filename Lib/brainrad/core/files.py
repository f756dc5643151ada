"""Outputs are written whole or not at all, and never replace earlier ones unasked."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from brainrad.core.errors import OutputError

PathLike = str | os.PathLike[str]

_PARTIAL = ".brainrad-partial"


def check_free(path: PathLike, *, overwrite: bool = False) -> None:
    """Refuse a file, or a folder with anything in it, unless `overwrite`."""
    with _writing(path):
        taken = (
            any(not name.endswith(_PARTIAL) for name in os.listdir(path))
            if os.path.isdir(path)
            else os.path.exists(path)
        )
    if taken and not overwrite:
        raise OutputError(f"{path} already exists. Choose another name, or replace it with --overwrite.")


@contextmanager
def _writing(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        # Windows denies access to a file that Excel has open.
        advice = " If it is open in another program, close it." * (
            os.name == "nt" and isinstance(error, PermissionError)
        )
        raise OutputError(f"Cannot write {path}: {error.strerror or error}.{advice}") from error


@contextmanager
def _staged(path: Path) -> Iterator[Path]:
    """A hidden folder on the disk of `path`, so that moving out of it is atomic. A folder may be a disk of its own."""
    stage = (path if os.path.isdir(path) else path.parent) / f".{uuid.uuid4().hex[:12]}{_PARTIAL}"
    try:
        with _writing(path):
            stage.mkdir(parents=True)
            yield stage
    finally:
        shutil.rmtree(stage, ignore_errors=True)


@contextmanager
def new_file(path: PathLike, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a path to write to, which becomes `path` when the block ends without an error."""
    path = Path(path).absolute()
    with _staged(path) as stage:
        check_free(path, overwrite=overwrite)
        yield stage / path.name
        check_free(path, overwrite=overwrite)
        with suppress(OSError):  # A private table stays private.
            shutil.copymode(path, stage / path.name)
        os.replace(stage / path.name, path)


@contextmanager
def new_folder(path: PathLike, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a folder to fill, whose contents move to `path` when the block ends without an error.

    With `overwrite`, entries of the same name are replaced and the user's other files stay.
    """
    path = Path(path).resolve()
    with _staged(path) as stage:
        check_free(path, overwrite=overwrite)
        fresh, old = stage / "new", stage / "old"
        fresh.mkdir()
        old.mkdir()
        yield fresh
        check_free(path, overwrite=overwrite)
        if not path.exists():
            fresh.rename(path)
            return
        names = sorted(os.listdir(fresh))
        moves = [(path / name, old / name) for name in names if os.path.lexists(path / name)]
        with ExitStack() as undo:
            for source, target in moves + [(fresh / name, path / name) for name in names]:
                source.rename(target)
                undo.callback(target.rename, source)
            undo.pop_all()
