"""What ITK lets through: it reads cut-off NIfTI and DICOM files and NIfTI's NaN as zeros, and skips checksums."""

import gzip
import re
import zlib
from contextlib import suppress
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
_MR_IMAGE_STORAGE = b"1.2.840.10008.5.1.4.1.1.4\0"
# DICOM's pixel data opens with its tag and length. Compressed data has an end mark in place of a length.
_PIXEL_DATA = re.compile(rb"\xe0\x7f\x10\x00(?:O[BW]\0\0)?(.{4})", re.DOTALL)
_NO_LENGTH, _END_MARK = 0xFFFFFFFF, b"\xfe\xff\xdd\xe0\0\0\0\0"


def verified(image: sitk.Image, path: Path, reader: str) -> sitk.Image:
    """`image` with the values that its file holds. Raises EOFError, OSError or zlib.error for a damaged file."""
    if reader == "NiftiImageIO":
        return _verified_nifti(image, path)
    if reader in _COMPRESSED:
        with path.open("rb") as file:
            header = _COMPRESSED[reader].search(file.read(_CHUNK))
        if header and not _checksum_matches(image, path, b""):
            _inflate(path, header.end())
    return image


def is_mr_image(path: Path) -> bool:
    """Whether a file opens as a DICOM MR image does, however it goes on."""
    with suppress(OSError), path.open("rb") as file:
        return _MR_IMAGE_STORAGE in file.read(220)
    return False


def slice_is_cut_off(path: Path, pixels: int) -> bool:
    data = path.read_bytes()
    for found in _PIXEL_DATA.finditer(data):
        length = int.from_bytes(found[1], "little")
        if length >= pixels:  # A shorter one is an icon.
            return _END_MARK not in data[found.end() :] if length == _NO_LENGTH else found.end() + length > len(data)
    return False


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
    """Whether the voxels in memory have the checksum that ends a gzip file, which saves inflating it again."""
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
