"""Outputs are written whole or not at all, and never replace earlier ones unasked."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from brainrad.core.errors import OutputError

PathLike = str | os.PathLike[str]


def check_free(path: PathLike, *, overwrite: bool = False) -> None:
    """Refuse a file, or a folder with anything in it, unless `overwrite`."""
    path = Path(path)
    if not overwrite and (any(path.iterdir()) if path.is_dir() else path.exists()):
        raise OutputError(f"{path} already exists. Choose another name, or replace it with --overwrite.")


@contextmanager
def _staged(path: Path) -> Iterator[Path]:
    """A hidden folder beside `path`, on the same disk so that moving out of it is atomic."""
    stage = path.parent / f".brainrad-{uuid.uuid4().hex[:12]}.partial"
    try:
        stage.mkdir(parents=True)
        yield stage
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror or error}.") from error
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
        for entry in sorted(fresh.iterdir()):
            if (path / entry.name).exists():
                (path / entry.name).rename(old / entry.name)
            entry.rename(path / entry.name)
