"""The `.brainrad` file: a zip of model.json and the .npy arrays that it names. Nothing in it is ever run."""

import io
import json
import math
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from brainrad.core.arrays import Array
from brainrad.core.errors import LimitError, ModelError
from brainrad.core.files import PathLike, new_file
from brainrad.core.formats import StoredFormat
from brainrad.core.packed import array_from_bytes, array_to_bytes
from brainrad.core.plain import from_plain, to_plain
from brainrad.models.migrations import from_format_1
from brainrad.models.model import Model
from brainrad.models.shapes import require

MODEL_FORMAT = StoredFormat(name="model", error=ModelError, migrations=(from_format_1,))
MAX_FILE_MB = 64
MAX_UNPACKED_MB = 256
MAX_INDEX_MB = 16

_INDEX = "model.json"
# Every array is stored as one of these, by the kind of its dtype.
_DTYPES = {"f": "<f8", "i": "<i8", "u": "<i8", "b": "|b1"}
# How zipfile, json and NumPy say that their input is broken.
_BROKEN = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(ValueError, LookupError, TypeError, OverflowError),
)


def save_model(model: Model, path: PathLike, *, overwrite: bool = False) -> None:
    """Write a model's file, whole or not at all."""
    content = model_to_bytes(model)
    with new_file(path, overwrite=overwrite) as staged:
        staged.write_bytes(content)


def read_model(path: PathLike) -> Model:
    """Read the model in a file. A refusal says whether the file is damaged, foreign or too new."""
    path = Path(path)
    try:
        _check_size(path, path.stat().st_size, MAX_FILE_MB)
        content = path.read_bytes()
    except OSError as error:
        raise ModelError(f"Cannot read the model {path}: {error.strerror or error}.") from error
    return model_from_bytes(content, path)


def model_to_bytes(model: Model) -> bytes:
    """Give the contents of a model's file. The same model gives the same bytes."""
    try:
        model.check()
    except ValueError as error:
        raise ModelError(f"The model cannot be saved: {error}.") from error
    arrays: dict[str, bytes] = {}

    def store(array: Array) -> str:
        name = f"arrays/{len(arrays)}.npy"
        arrays[name] = array_to_bytes(array.astype(_DTYPES[array.dtype.kind], order="C"))
        return name

    index, stream = json.dumps(MODEL_FORMAT.wrap(to_plain(model, store)), indent=1), io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in {_INDEX: index.encode(), **arrays}.items():
            # No date and no system, which would differ from one run to the next.
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
        _check_contents("the model", archive)
    _check_size("The model", stream.tell(), MAX_FILE_MB)
    return stream.getvalue()


def model_from_bytes(content: bytes, source: object) -> Model:
    """Read a model from the contents of its file. `source` is what messages call it."""
    if not content.startswith(b"PK\x03\x04"):
        raise _foreign(source)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return _read_archive(archive, source)
    except _BROKEN as error:
        raise ModelError(f"The model {source} is damaged ({error}). Copy it again from its source.") from error


def model_from_format_1(plain: Any, load_array: Callable[[Any], Array]) -> Model:
    """Read the JSON of a model that a scene of format 1 holds. Raises ValueError where it is damaged."""
    return _checked_model(MODEL_FORMAT.migrate(plain, 1, "The model"), load_array)


def _checked_model(plain: Any, load_array: Callable[[Any], Array]) -> Model:
    model: Model = from_plain(Model, plain, load_array)
    model.check()
    return model


def _read_archive(archive: zipfile.ZipFile, source: object) -> Model:
    unread = {entry.filename: entry for entry in archive.infolist()}
    if _INDEX not in unread:
        raise _foreign(source)
    _check_contents(source, archive)

    def read(name: Any) -> bytes:
        # Each entry is read once and only up to its stated size, so the limits hold whatever the file claims.
        require(name in unread, f"it lacks {str(name)[:60]}")
        entry = unread.pop(name)
        require(entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), "its compression is unknown")
        with archive.open(entry) as stream:
            return stream.read(entry.file_size)

    def load_array(name: Any) -> Array:
        array = array_from_bytes(read(name))
        require(array.dtype.str in _DTYPES.values(), "an array is not of plain numbers")
        return array

    envelope = json.loads(read(_INDEX))
    if not isinstance(envelope, dict) or envelope.get("format") != "brainrad-model":
        raise _foreign(source)
    json.dumps(envelope, ensure_ascii=False).encode()  # JSON allows half a character, which cannot be printed.
    return _checked_model(MODEL_FORMAT.unwrap(envelope, source), load_array)


def _foreign(source: object) -> ModelError:
    return ModelError(f"{source} is not a brainrad model. Training writes one as model.brainrad.")


def _check_size(name: object, size: int, megabytes: int) -> None:
    if size > megabytes * 2**20:
        # Rounded up, so that it never reads as the limit itself.
        raise LimitError(f"{name} takes {math.ceil(size / 2**20)} MB, and a model's limit for that is {megabytes} MB.")


def _check_contents(name: object, archive: zipfile.ZipFile) -> None:
    _check_size(f"Unpacked, {name}", sum(entry.file_size for entry in archive.infolist()), MAX_UNPACKED_MB)
    _check_size(f"The {_INDEX} of {name}", archive.getinfo(_INDEX).file_size, MAX_INDEX_MB)
