"""The `.brainrad` file: a zip of model.json and the .npy arrays that it names. Nothing in it is ever run."""

import io
import json
import math
import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from brainrad.core.arrays import Array
from brainrad.core.errors import LimitError, ModelError
from brainrad.core.files import PathLike, new_file
from brainrad.core.plain import from_plain, to_plain
from brainrad.models.consistency import check_model
from brainrad.models.model import Model
from brainrad.models.shapes import require

FORMAT = "brainrad-model"
VERSION = 1
MAX_FILE_MB = 64
MAX_UNPACKED_MB = 256
MAX_INDEX_MB = 16

_INDEX = "model.json"
# Every array is stored as one of these, by the kind of its dtype.
_DTYPES = {"f": "<f8", "i": "<i8", "u": "<i8", "b": "|b1"}
# How zipfile, json and NumPy say that their input is broken.
_BROKEN = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, TokenError, SyntaxError),
    *(ValueError, LookupError, TypeError, OverflowError),
)


def save_model(model: Model, path: PathLike, *, overwrite: bool = False) -> None:
    """Write `model`. The same model gives the same bytes."""
    try:
        check_model(model)
    except ValueError as error:
        raise ModelError(f"The model cannot be saved: {error}.") from error
    arrays: dict[str, bytes] = {}

    def store(array: Array) -> str:
        name, buffer = f"arrays/{len(arrays)}.npy", io.BytesIO()
        np.lib.format.write_array(buffer, array.astype(_DTYPES[array.dtype.kind], order="C"), version=(1, 0))
        arrays[name] = buffer.getvalue()
        return name

    index = json.dumps({"format": FORMAT, "version": VERSION, "model": to_plain(model, store)}, indent=1)
    with new_file(path, overwrite=overwrite) as staged, zipfile.ZipFile(staged, "w") as archive:
        for name, content in {_INDEX: index.encode(), **arrays}.items():
            # No date and no system, which would differ from one run to the next.
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
        _check_size(staged.name, sum(entry.compress_size for entry in archive.infolist()), MAX_FILE_MB)
        _check_contents(staged.name, archive)


def read_model(path: PathLike) -> Model:
    """The model in a file, or an error that says whether the file is damaged, foreign or too new."""
    path = Path(path)
    try:
        _check_size(path, path.stat().st_size, MAX_FILE_MB)
        content = path.read_bytes()
    except OSError as error:
        raise ModelError(f"Cannot read the model {path}: {error.strerror or error}.") from error
    if not content.startswith(b"PK\x03\x04"):
        raise _foreign(path)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return _unpack(path, archive)
    except _BROKEN as error:
        raise ModelError(f"The model {path} is damaged ({error}). Copy it again from its source.") from error


def _foreign(path: Path) -> ModelError:
    return ModelError(f"{path} is not a brainrad model. Training writes one as model.brainrad.")


def _check_size(name: object, size: int, megabytes: int) -> None:
    if size > megabytes * 2**20:
        raise LimitError(f"{name} takes {size / 2**20:.0f} MB, and a model's limit for that is {megabytes} MB.")


def _check_contents(name: object, archive: zipfile.ZipFile) -> None:
    _check_size(f"Unpacked, {name}", sum(entry.file_size for entry in archive.infolist()), MAX_UNPACKED_MB)
    _check_size(f"The {_INDEX} of {name}", archive.getinfo(_INDEX).file_size, MAX_INDEX_MB)


def _unpack(path: Path, archive: zipfile.ZipFile) -> Model:
    unread = {entry.filename: entry for entry in archive.infolist()}
    if _INDEX not in unread:
        raise _foreign(path)
    _check_contents(path, archive)

    def read(name: Any) -> bytes:
        # Each entry is read once and only up to its stated size, so the limits hold whatever the file claims.
        require(name in unread, f"it lacks {str(name)[:60]}")
        entry = unread.pop(name)
        require(entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), "its compression is unknown")
        with archive.open(entry) as stream:
            return stream.read(entry.file_size)

    index = json.loads(read(_INDEX))
    if not isinstance(index, dict) or index.get("format") != FORMAT:
        raise _foreign(path)
    version = index.get("version")
    require(type(version) is int and version >= 1, "it has no format version")
    if version != VERSION:
        raise ModelError(f"{path} has model format {version}, newer than this release's {VERSION}. Update brainrad.")
    model: Model = from_plain(Model, index.get("model"), lambda name: _array(read(name)))
    check_model(model)
    return model


def _array(content: bytes) -> Array:
    """Unlike numpy.load, this takes no memory on the word of the header."""
    stream = io.BytesIO(content)
    require(np.lib.format.read_magic(stream) == (1, 0), "an array has an unknown version")
    shape, fortran, dtype = np.lib.format.read_array_header_1_0(stream)
    require(dtype.str in _DTYPES.values() and not fortran, "an array is not of plain numbers")
    require(math.prod(shape) * dtype.itemsize == len(content) - stream.tell(), "an array has the wrong length")
    return np.frombuffer(content, dtype, offset=stream.tell()).reshape(shape)
