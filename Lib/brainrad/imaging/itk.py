"""What ITK's readers need around them: a size limit, safe names and quiet."""

import math
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from brainrad.core.errors import InputError, LimitError

# A whole head at 0.4 mm has 200 million.
MAX_VOXELS = 300_000_000

_STDERR = threading.RLock()


def check_size(size: Sequence[int], name: str) -> None:
    """Refuses an image of this size before its memory is taken."""
    if math.prod(size) > MAX_VOXELS:
        found = " x ".join(str(n) for n in size)
        raise LimitError(f"{name} has {found} voxels; the limit is {MAX_VOXELS:,}. Crop or resample it.")


def file_name(path: str | os.PathLike[str]) -> str:
    """The path as SimpleITK takes it. One that is not Unicode would crash the process."""
    name = os.fspath(path)
    if name != printable(name):
        raise InputError(f"The path {printable(name)} is in an old character set. Rename it.")
    return name


def printable(text: str) -> str:
    """Without the bytes of other character sets, which ITK and the file system pass on undecoded."""
    return text.encode(errors="replace").decode()


@contextmanager
def quiet() -> Iterator[None]:
    """Hides what the C++ readers print, some of which no ITK setting turns off."""
    with _STDERR, ExitStack() as restore:
        with suppress(OSError), open(os.devnull, "wb") as nowhere:  # A windowed program may have no stderr.
            saved = os.dup(2)
            restore.callback(os.close, saved)
            restore.callback(os.dup2, saved, 2)
            os.dup2(nowhere.fileno(), 2)
        yield
