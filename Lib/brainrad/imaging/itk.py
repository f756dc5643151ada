"""What ITK's readers need around them: a size limit, safe names and quiet."""

import locale
import math
import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from brainrad.core.errors import InputError, LimitError

# A whole head at 0.4 mm has 200 million.
MAX_VOXELS = 300_000_000
# These headers keep their voxels in other files.
DETACHED = (".nhdr", ".mhd")

# The locale and the standard error belong to the whole process.
_PROCESS = threading.RLock()


def check_image_size(size: Sequence[int], name: str) -> None:
    """Refuse an image of this size before its memory is taken."""
    if math.prod(size) > MAX_VOXELS:
        found = " x ".join(str(n) for n in size)
        raise LimitError(f"{name} has {found} voxels; the limit is {MAX_VOXELS:,}. Crop or resample it.")


@contextmanager
def safe_name(path: Path) -> Iterator[str]:
    """Yield a name under which ITK reads this very file: its own, or else that of a temporary link or copy."""
    with unicode_names(), _unambiguous_name(path) as name:
        yield name


@contextmanager
def unicode_names() -> Iterator[None]:
    """Let ITK open any path on Windows, where it hands UTF-8 to a C library that expects the system's code page."""
    if sys.platform != "win32" or locale.getencoding() == "cp65001":
        yield
        return
    with _PROCESS:
        earlier = locale.setlocale(locale.LC_CTYPE)
        locale.setlocale(locale.LC_CTYPE, ".UTF-8")
        try:
            yield
        finally:
            locale.setlocale(locale.LC_CTYPE, earlier)


@contextmanager
def _unambiguous_name(path: Path) -> Iterator[str]:
    name = os.fspath(path)
    # Given a.nii.gz, ITK takes the voxels of an a.nii that lies beside it.
    shadowed = path.suffix.lower() == ".gz" and os.path.exists(path.with_suffix(""))
    if not (shadowed or _is_foreign(name)):
        yield name
        return
    rename = InputError(
        f"{without_undecoded_bytes(name)} cannot be read where it is. Move it to an empty folder with a plain name."
    )
    if path.suffix.lower() in DETACHED or _is_foreign(tempfile.gettempdir()):
        raise rename
    with ExitStack() as cleanup:
        try:
            folder = cleanup.enter_context(tempfile.TemporaryDirectory())
            link = Path(folder, "_" + path.name.encode("ascii", "ignore").decode())
            with suppress(OSError):  # Windows allows links only by special right.
                link.symlink_to(path.absolute())
            if not link.exists():
                shutil.copyfile(path, link)
        except OSError as cause:
            raise rename from cause
        yield os.fspath(link)


def _is_foreign(name: str) -> bool:
    """A name that is not Unicode crashes SimpleITK."""
    return name != without_undecoded_bytes(name)


def without_undecoded_bytes(text: str) -> str:
    """Replace the bytes of other character sets, which ITK and the file system pass on undecoded."""
    return text.encode(errors="replace").decode()


@contextmanager
def silenced_stderr() -> Iterator[None]:
    """Hide what the C++ readers print, some of which no ITK setting turns off."""
    if hasattr(sys.modules.get("slicer"), "app"):
        # This would redirect the whole process, and in Slicer other threads write to the same log.
        yield
        return
    with _PROCESS, ExitStack() as restore:
        with suppress(OSError), open(os.devnull, "wb") as nowhere:  # A windowed program may have no stderr.
            saved = os.dup(2)
            restore.callback(os.close, saved)
            restore.callback(os.dup2, saved, 2)
            os.dup2(nowhere.fileno(), 2)
        yield
