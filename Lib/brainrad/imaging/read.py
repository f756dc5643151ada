"""Read a volume from a file or a DICOM folder."""

import math
import os
import zlib
from contextlib import nullcontext
from pathlib import Path
from typing import TypeAlias

import SimpleITK as sitk

from brainrad.core.case import FileGrid, Scan
from brainrad.core.errors import BrainradError, ImageError, InputError, explain_lack_of_memory
from brainrad.imaging.grids import file_grid
from brainrad.imaging.integrity import check_length, is_bzip2_nrrd, verified
from brainrad.imaging.itk import check_image_size, safe_name, silenced_stderr
from brainrad.imaging.names import is_dicom, is_series
from brainrad.imaging.nifti import NiftiHeader, with_header
from brainrad.imaging.sequence_diffusion import with_trace
from brainrad.imaging.tags import TAGS, sidecar_tags
from brainrad.imaging.volume import affine_of

Source: TypeAlias = str | os.PathLike[str] | sitk.Image

PHANTOM_MARK = "brainrad-phantom"

_READERS = {
    "NiftiImageIO": (".nii", ".nii.gz"),
    "NrrdImageIO": (".nrrd", ".nhdr"),
    "MetaImageIO": (".mha", ".mhd"),
}


def read_scan(source: Source, *, sequence: str | None = None) -> Scan:
    """Read a 3D scalar volume. As DWI, a series or a file of several b-values gives its b=1000 trace image."""
    grid = None
    if isinstance(source, sitk.Image):
        image, name, tags = source, sequence or "The image", _tags(source)
    elif is_series(path := as_path(source)) or is_dicom(path):
        from brainrad.imaging.dicom import read_series  # pydicom is slow to import, and only DICOM needs it

        (image, tags), name = read_series(path, sequence), os.fspath(source)
    else:
        image, name = read_file(path, ImageError), os.fspath(source)
        tags, grid = sidecar_tags(path) | _tags(image), grid_of(image, path)
        if sequence == "DWI":
            image, diffusion = with_trace(image, path)
            tags |= diffusion
    return Scan(scalar_volume(image, name), name, tags, is_phantom(image), grid)


def as_path(source: object) -> Path:
    if not isinstance(source, str | os.PathLike) or not os.fspath(source):
        raise InputError(f"An image or a mask is a path or a SimpleITK image, not {source!r:.40}.")
    return Path(source)


def read_header(path: str | os.PathLike[str]) -> tuple[dict[str, str], bool, FileGrid | None]:
    """Read one file's DICOM tags, whether it is a phantom, and its grid. An unreadable file has no tags or grid."""
    reader = sitk.ImageFileReader()
    try:
        if is_dicom(Path(path)):
            from brainrad.imaging.dicom_frames import read_frames

            return read_frames(Path(path))[0].tags, False, None
        with silenced_stderr(), safe_name(Path(path)) as name:
            reader.SetFileName(name)
            reader.ReadImageInformation()
        return sidecar_tags(Path(path)) | _tags(reader), is_phantom(reader), grid_of(reader, Path(path))
    except (RuntimeError, EOFError, InputError, ImageError):
        return {}, False, None


def _tags(header: sitk.Image | sitk.ImageFileReader) -> dict[str, str]:
    return {key: header.GetMetaData(key) for key in TAGS if header.HasMetaDataKey(key)}


def read_file(path: Path, error: type[BrainradError]) -> sitk.Image:
    """Read the image in a NIfTI, NRRD or MetaImage file, of any dimension."""
    kind = next((kind for kind, endings in _READERS.items() if path.name.lower().endswith(endings)), None)
    try:
        # Windows tells whether a file may be read only when it is opened.
        if os.path.isfile(path) or not os.path.exists(path):
            path.open("rb").close()
    except FileNotFoundError as cause:
        raise error(f"{path}: no such file.") from cause
    except PermissionError as cause:
        raise error(f"{path}: permission denied. Ask for the right to read it, or close what holds it.") from cause
    except OSError as cause:
        raise error(f"{path} cannot be opened: {cause.strerror}.") from cause
    if kind is None or not os.path.isfile(path):
        advice = "For DICOM, give the series' folder." if error is ImageError else "Save it from Slicer as .seg.nrrd."
        raise error(f"{path} is not a NIfTI, NRRD or MHA file. {advice}")
    try:
        nifti = NiftiHeader.of(path) if kind == "NiftiImageIO" else None
        if nifti and nifti.is_nifti_2:
            raise error(f"{path} is NIfTI-2, which Slicer and ITK cannot read. Save it as NIfTI-1, as nibabel can.")
        squared = nifti and nifti.squared()
        with with_header(path, squared) if squared else nullcontext(path) as readable:
            return _read_voxels(readable, kind, nifti, str(path))
    except (RuntimeError, EOFError, OSError, zlib.error) as cause:
        if "orthonormal" in str(cause):
            raise error(f"{path} has sheared axes. Resample it onto a rectangular grid.") from cause
        if is_bzip2_nrrd(path):
            raise error(f"{path} is compressed with bzip2, which Slicer and ITK cannot read. Use gzip.") from cause
        raise error(f"{path} is damaged or incomplete. Copy or export it again.") from cause


def _read_voxels(path: Path, kind: str, nifti: NiftiHeader | None, called: str) -> sitk.Image:
    reader = sitk.ImageFileReader()
    reader.SetImageIO(kind)
    with explain_lack_of_memory(), silenced_stderr(), safe_name(path) as name:
        reader.SetFileName(name)
        reader.ReadImageInformation()
        layers = reader.GetNumberOfComponents()
        size = reader.GetSize() + ((layers,) if layers > 1 else ())
        check_image_size(size, called)
        check_length(path, math.prod(size), nifti)
        image = reader.Execute()
    return verified(image, path, kind)


def grid_of(header: sitk.Image | sitk.ImageFileReader, path: Path | None = None) -> FileGrid | None:
    """Describe the grid of an image, with what the NIfTI file that it was read from says otherwise."""
    if header.GetDimension() < 3:
        return None
    is_nifti = path is not None and path.name.lower().endswith(_READERS["NiftiImageIO"])
    forms = NiftiHeader.of(path).affines if path and is_nifti else []
    return file_grid(header.GetSize()[2::-1], affine_of(header), forms)


def is_phantom(image: sitk.Image | sitk.ImageFileReader) -> bool:
    return any(PHANTOM_MARK in image.GetMetaData(key) for key in image.GetMetaDataKeys() if key.isascii())


def three_dimensional(image: sitk.Image) -> sitk.Image:
    """Return `image` without any further axes of length one."""
    extra = image.GetSize()[3:]
    return image[(slice(None),) * 3 + (0,) * len(extra)] if extra and max(extra) == 1 else image


def scalar_volume(image: sitk.Image, name: str) -> sitk.Image:
    """Return `image` with one number per voxel in three dimensions, or refuse it and say what to give."""
    image = three_dimensional(image)
    advice = "Give one gray-scale 3D volume: for diffusion, the b=1000 trace image as DWI and the ADC map as ADC."
    if image.GetDimension() < 3:
        raise ImageError(f"{name} is a 2D picture. Give the whole 3D volume.")
    if image.GetDimension() > 3:
        raise ImageError(f"{name} is 4D, with {max(image.GetSize()[3:])} volumes. {advice}")
    values = image.GetNumberOfComponentsPerPixel()
    if values > 1 or "complex" in image.GetPixelIDTypeAsString():
        raise ImageError(f"{name} has {max(values, 2)} values per voxel (RGB, or several volumes). {advice}")
    check_image_size(image.GetSize(), name)
    return sitk.VectorIndexSelectionCast(image, 0) if "vector" in image.GetPixelIDTypeAsString() else image
