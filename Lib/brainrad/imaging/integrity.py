"""Catch what ITK lets through: it reads a cut-off NIfTI file and NIfTI's NaN as zeros, and skips checksums."""

import re
import zlib
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from brainrad.imaging.itk import DETACHED
from brainrad.imaging.nifti import HEADER_BYTES, NiftiHeader, is_compressed, open_nifti

_NIFTI_FLOATS = {"16": "f4", "64": "f8"}
_CHUNK = 1 << 20
# Deflate, the only compression that ITK reads, cannot do better.
_MOST_PACKING = 1032
# Where compressed voxels follow a text header, by ITK's name for the reader.
_COMPRESSED = {
    "NrrdImageIO": re.compile(rb"\n\r?\n(?=\x1f\x8b)"),
    "MetaImageIO": re.compile(rb"CompressedData = True.*?ElementDataFile = LOCAL\r?\n", re.DOTALL),
}


def check_length(path: Path, voxels: int, nifti: NiftiHeader | None) -> None:
    """Raise EOFError, before ITK takes the memory, for a file that cannot hold what its header claims."""
    claimed = nifti.voxel_bytes if nifti else voxels
    packing = 1 if nifti and not is_compressed(path) else _MOST_PACKING
    if path.suffix.lower() not in DETACHED and claimed > packing * path.stat().st_size:
        raise EOFError


def is_bzip2_nrrd(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(re.search(rb"\ANRRD.*?\nencoding: *bz", file.read(_CHUNK), re.DOTALL))


def verified(image: sitk.Image, path: Path, reader: str) -> sitk.Image:
    """Return `image` with the values that its file holds. Raises EOFError, OSError or zlib.error for a damaged file."""
    if reader == "NiftiImageIO":
        return _verified_nifti(image, path)
    if reader in _COMPRESSED:
        with path.open("rb") as file:
            header = _COMPRESSED[reader].search(file.read(_CHUNK))
        if header and not _checksum_matches(image, path, b""):
            _inflate(path, header.end())
    return image


def _verified_nifti(image: sitk.Image, path: Path) -> sitk.Image:
    voxels = sitk.GetArrayViewFromImage(image)
    start = int(float(image.GetMetaData("vox_offset")))
    if start < HEADER_BYTES:  # ITK then starts four bytes early, which shifts the image.
        raise EOFError
    with open_nifti(path) as file:
        header = file.read(start)
        if is_compressed(path) and _checksum_matches(image, path, header):
            return image
        length = NiftiHeader(header).voxel_bytes
        data = file.read(length)
        file.read(_CHUNK)  # gzip checks its sum on reaching the end.
    if len(data) < length:
        raise EOFError
    kind = _NIFTI_FLOATS.get(image.GetMetaData("datatype"))
    if kind is None or image.GetNumberOfComponentsPerPixel() > 1:
        return image
    finite = np.isfinite(np.frombuffer(data, NiftiHeader(header).order + kind)).reshape(voxels.shape)
    if finite.all():
        return image
    restored = sitk.GetImageFromArray(np.where(finite, voxels, np.nan), isVector=False)
    restored.CopyInformation(image)
    for key in image.GetMetaDataKeys():
        restored.SetMetaData(key, image.GetMetaData(key))
    return restored


def _checksum_matches(image: sitk.Image, path: Path, header: bytes) -> bool:
    """Tell whether the voxels in memory have the checksum that ends a gzip file, which saves inflating it again."""
    with path.open("rb") as file:
        file.seek(-8, 2)
        stored = int.from_bytes(file.read(4), "little")
    return zlib.crc32(sitk.GetArrayViewFromImage(image), zlib.crc32(header)) == stored


def _inflate(path: Path, start: int) -> None:
    inflater = zlib.decompressobj(32 + zlib.MAX_WBITS)  # Either a gzip or a zlib stream.
    with path.open("rb") as file:
        file.seek(start)
        while not inflater.eof:
            # Zeros inflate a thousandfold, so the pieces are small.
            if not (piece := file.read(_CHUNK // 64)):
                raise EOFError
            inflater.decompress(piece)
