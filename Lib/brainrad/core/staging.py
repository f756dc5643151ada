"""The hidden folders in which outputs are prepared, and clearing those that a killed run left."""

import os
import shutil
import stat
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

PARTIAL = ".brainrad-partial"
_LOCK = ".lock"
_SECONDS_TO_LOCK = 60
_SECONDS_TO_LET_GO = 2
# On Windows, a private folder would pass its access list on to the files that are moved out of it.
PRIVATE_FOLDER = 0o777 if sys.platform == "win32" else 0o700


@contextmanager
def staging_folder(parent: Path) -> Iterator[Path]:
    """Yield a new hidden folder in `parent`, and remove it afterward. It is locked while its process lives."""
    clear_abandoned(parent)
    # Not tempfile: on Windows it retries a denied folder two billion times.
    stage = parent / f".{uuid.uuid4().hex[:12]}{PARTIAL}"
    stage.mkdir(mode=PRIVATE_FOLDER)
    try:
        with open(stage / _LOCK, "wb", buffering=0) as lock:
            with suppress(OSError):  # Some network disks have no locks. Nothing is ever cleared there.
                _lock(lock)
            lock.write(b"locked")
            yield stage
    finally:
        with suppress(OSError):
            _remove(stage)


def move(source: Path, target: Path) -> None:
    """Rename, replacing `target`. On Windows, wait for a virus scanner or an indexer to let go of either."""
    deadline = time.monotonic() + _SECONDS_TO_LET_GO
    while os.name == "nt" and time.monotonic() < deadline:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(0.05)
    source.replace(target)


def clear_abandoned(parent: Path) -> None:
    """Remove the staging folders in `parent` whose process has ended."""
    with suppress(OSError):
        for stage in parent.glob(f".*{PARTIAL}"):
            with suppress(OSError):
                if _is_abandoned(stage):
                    _remove(stage)


def _remove(stage: Path) -> None:
    if os.name == "nt":  # There a read-only file cannot be deleted.
        for path in stage.rglob("*"):
            path.chmod(stat.S_IWRITE)
    shutil.rmtree(stage, ignore_errors=True)


def _is_abandoned(stage: Path) -> bool:
    """Raises OSError while its process holds the lock."""
    lock = stage / _LOCK
    if not lock.exists() or lock.stat().st_size == 0:  # Its process may be about to lock it.
        return time.time() - stage.stat().st_mtime > _SECONDS_TO_LOCK
    with open(lock, "r+b") as file:
        _lock(file)
    return True


def _lock(file: IO[bytes]) -> None:
    """Take a lock that the system releases when the file is closed or the process ends."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def copy_permissions(earlier: Path, staged: Path) -> None:
    """Give a staged file the group, mode and access list of the one that it replaces, if there is one."""
    with suppress(OSError, LookupError):
        if sys.platform != "win32":
            shutil.chown(staged, group=earlier.stat().st_gid)
    with suppress(OSError):
        shutil.copystat(earlier, staged)
        os.utime(staged)
