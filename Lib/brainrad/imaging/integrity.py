"""Catch what ITK lets through: it reads a cut-off NIfTI file and NIfTI's NaN as zeros, and skips checksums."""

import gzip
import re
import zlib
from pathlib import Path

import numpy as np
import SimpleITK as sitk

_NIFTI_FLOATS = {"16": "f4", "64": "f8"}
_NIFTI_HEADER = 352
_CHUNK = 1 << 20
# Where compressed voxels follow a text header, by ITK's name for the reader.
_COMPRESSED = {
    "NrrdImageIO": re.compile(rb"\n\r?\n(?=\x1f\x8b)"),
    "MetaImageIO": re.compile(rb"CompressedData = True.*?ElementDataFile = LOCAL\r?\n", re.DOTALL),
}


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
    if start < _NIFTI_HEADER:  # ITK then starts four bytes early, which shifts the image.
        raise EOFError
    length = voxels.size // image.GetNumberOfComponentsPerPixel() * int(image.GetMetaData("bitpix")) // 8
    with path.open("rb") as file:
        compressed = file.read(2) == b"\x1f\x8b"
    with gzip.open(path) if compressed else path.open("rb") as file:
        header = file.read(start)
        if compressed and _checksum_matches(image, path, header):
            return image
        data = file.read(length)
        file.read(_CHUNK)  # gzip checks its sum on reaching the end.
    if len(data) < length:
        raise EOFError
    kind = _NIFTI_FLOATS.get(image.GetMetaData("datatype"))
    if kind is None or image.GetNumberOfComponentsPerPixel() > 1:
        return image
    # The header opens with its own length, a small number, which shows the byte order.
    finite = np.isfinite(np.frombuffer(data, ("<" if header[0] else ">") + kind)).reshape(voxels.shape)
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
