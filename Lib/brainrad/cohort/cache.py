"""Measurements on disk, found again by the content of the files, the recipe and the code that measured them."""

import gzip
import hashlib
import json
import zlib
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

from brainrad.core.errors import OutputError
from brainrad.core.files import new_file
from brainrad.core.measurement import Measurement
from brainrad.core.packed import pack, unpack
from brainrad.core.plain import from_plain, to_plain
from brainrad.imaging.itk import DETACHED

# Beside the output, since it holds patients' data, and so belongs where the user keeps such things.
CACHE_FOLDER = ".brainrad-cache"


def cache_key(files: Mapping[str, Path], settings: object) -> str | None:
    """None where the files cannot be cached. `settings` is everything else that the result depends on."""
    if any(path.suffix.lower() in DETACHED for path in files.values()):  # the key would miss their voxels
        return None
    try:
        contents = {role: [*map(_digest, _parts(path))] for role, path in files.items()}
    except OSError:  # the reader will say what is wrong
        return None
    return hashlib.sha256(json.dumps([_code(), contents, to_plain(settings)], sort_keys=True).encode()).hexdigest()


def _parts(path: Path) -> list[Path]:
    return sorted(part for part in path.rglob("*") if part.is_file()) if path.is_dir() else [path]


def _digest(path: Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _code() -> list[str]:
    library = Path(__file__).parents[1]
    sources = [path for part in ("core", "imaging", "features", "cohort") for path in (library / part).rglob("*.py")]
    versions = [
        found.version
        for name in ("numpy", "scipy", "SimpleITK", "pyradiomics")
        for found in metadata.distributions(name=name)
    ]
    return [*sorted(map(_digest, sources)), *versions]


def load(folder: Path, key: str) -> tuple[Measurement, ...] | None:
    """None where the entry is absent or damaged, which gzip's checksum shows."""
    with suppress(OSError, EOFError, zlib.error, ValueError, KeyError, TypeError):
        stored = json.loads(gzip.decompress((folder / f"{key}.json.gz").read_bytes()))
        return from_plain(tuple[Measurement, ...], stored[key], unpack)
    return None


def store(folder: Path, key: str, measurements: tuple[Measurement, ...]) -> None:
    """A full or read-only disk costs only the time to measure again."""
    with suppress(OutputError), new_file(folder / f"{key}.json.gz", overwrite=True) as staged:
        staged.write_bytes(gzip.compress(json.dumps({key: to_plain(measurements, pack)}).encode(), compresslevel=1))
