"""Measurements on disk, found again by the voxels that were read, the recipe and the code that measured them."""

import gzip
import hashlib
import json
import zlib
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar

import SimpleITK as sitk

from brainrad.core.errors import OutputError
from brainrad.core.files import new_file
from brainrad.core.packed import pack, unpack
from brainrad.core.plain import from_plain, to_plain
from brainrad.core.staging import PRIVATE_FOLDER

# Beside the output, since it holds patients' data, and so belongs where the user keeps such things.
CACHE_FOLDER = ".brainrad-cache"

T = TypeVar("T")


def cache_key(*inputs: object) -> str:
    """Hash all that a result depends on: dataclasses such as a Case, their images, and JSON values.

    Files are not hashed, since they may change before they are read, or point to others that hold the voxels.
    """
    return hashlib.sha256(json.dumps([_code_digests(), inputs], default=_contents).encode()).hexdigest()


def _contents(value: Any) -> Any:
    if not isinstance(value, sitk.Image):
        return vars(value)
    voxels = hashlib.sha256(sitk.GetArrayViewFromImage(value).data).hexdigest()
    geometry = value.GetSize(), value.GetSpacing(), value.GetOrigin(), value.GetDirection()
    return [voxels, value.GetPixelIDTypeAsString(), geometry]


@cache
def _code_digests() -> list[str]:
    library = Path(__file__).parents[1]
    sources = [path for part in ("core", "imaging", "features", "cohort") for path in (library / part).rglob("*.py")]
    versions = [
        found.version
        for name in ("numpy", "scipy", "SimpleITK", "pyradiomics")
        for found in metadata.distributions(name=name)
    ]
    return [*sorted(hashlib.sha256(path.read_bytes()).hexdigest() for path in sources), *versions]


def load(folder: Path, key: str, kind: type[T]) -> T | None:
    """Return a stored result, or None where it is absent or damaged, which gzip's checksum shows."""
    with suppress(OSError, EOFError, zlib.error, ValueError, KeyError, TypeError):
        stored = json.loads(gzip.decompress((folder / f"{key}.json.gz").read_bytes()))
        return from_plain(kind, stored[key], unpack)
    return None


def store(folder: Path, key: str, result: object) -> None:
    """Keep a result where that is possible. A full or read-only disk costs only the time to measure again."""
    with suppress(OSError, OutputError):
        folder.mkdir(mode=PRIVATE_FOLDER, parents=True, exist_ok=True)
        with new_file(folder / f"{key}.json.gz", overwrite=True) as staged:
            staged.write_bytes(gzip.compress(json.dumps({key: to_plain(result, pack)}).encode(), compresslevel=1))
