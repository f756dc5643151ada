"""Read a folder of DICOM slices as one regular volume, or say why it is not one."""

import itertools
import warnings
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pydicom
import SimpleITK as sitk

from brainrad.core.arrays import Floats
from brainrad.core.errors import ImageError, LimitError, explain_lack_of_memory
from brainrad.imaging import tags
from brainrad.imaging.itk import check_image_size, safe_name, silenced_stderr, without_undecoded_bytes

MAX_FILES = 10_000

_SERIES, _SERIES_NUMBER, _POSITION, _INSTANCE = "0020|000e", "0020|0011", "0020|0032", "0008|0018"
_PHOTOMETRIC = "0028|0004"
_UNDEFINED_LENGTH = 0xFFFFFFFF
_DAMAGED = "{} has a damaged or incomplete slice. Copy or export it again."
_CONVERT = "Convert it with dcm2niix, or load it through Slicer's DICOM browser."


@dataclass(frozen=True, eq=False)
class _Slice:
    path: Path
    tags: dict[str, str]
    size: tuple[int, ...]
    pixel_type: int
    position: Floats
    # The steps in mm along a row and down a column.
    axes: Floats


def read_series(folder: Path, *, diffusion: bool) -> tuple[sitk.Image, dict[str, str]]:
    """Return the one series under `folder`, and its tags. With `diffusion`, b=1000 is picked from several b-values."""
    with silenced_stderr(), warnings.catch_warnings(action="ignore"), ExitStack() as names:
        slices = _one_series(folder)
        if diffusion and len({tags.b_value(one.tags) for one in slices}) > 1:
            slices = [one for one in slices if _is_trace_at_1000(one)] or slices
        slices = _stacked(slices, folder)
        check_image_size((*slices[0].size[:2], len(slices)), str(folder))
        if any(_is_cut_off(one.path) for one in slices):
            raise ImageError(_DAMAGED.format(folder))
        reader = sitk.ImageSeriesReader()
        reader.SetImageIO("GDCMImageIO")
        reader.SetFileNames([names.enter_context(safe_name(one.path)) for one in slices])
        if len({one.pixel_type for one in slices}) > 1:
            # Slices have their own rescale slopes, and the first one's type may not hold the others.
            reader.SetOutputPixelType(sitk.sitkFloat64)
        try:
            with explain_lack_of_memory():
                image = reader.Execute()
        except RuntimeError as cause:
            raise ImageError(_DAMAGED.format(folder)) from cause
    # ITK would turn the stack over for a negative Spacing Between Slices, which some scanners write.
    steps = np.array([*slices[0].axes, np.cross(*slices[0].axes)])
    image.SetDirection((steps.T / np.linalg.norm(steps, axis=1)).ravel().tolist())
    return image, {key: value for key, value in slices[0].tags.items() if key in tags.TAGS}


def _is_trace_at_1000(one: _Slice) -> bool:
    return tags.b_value(one.tags) == 1000 and not {"ADC", "EADC"} & tags.tag_words(one.tags, tags.IMAGE_TYPE)


def _header(path: Path) -> _Slice | None:
    """Read one slice's header. Return None for what else lies there: DICOMDIR, reports, screenshots, viewers."""
    reader = sitk.ImageFileReader()
    reader.SetImageIO("GDCMImageIO")
    reader.LoadPrivateTagsOn()
    try:
        with safe_name(path) as name:
            reader.SetFileName(name)
            reader.ReadImageInformation()
    except RuntimeError as cause:
        if _is_mr_image(path):
            raise ImageError(_DAMAGED.format(path.parent)) from cause
        return None
    wanted = (*tags.TAGS, _SERIES, _SERIES_NUMBER, _POSITION, _INSTANCE, _PHOTOMETRIC)
    found = {key: reader.GetMetaData(key) for key in wanted if reader.HasMetaDataKey(key)}
    if _POSITION not in found and reader.GetSize()[2] == 1:
        return None
    axes = (np.reshape(reader.GetDirection(), (3, 3)) * reader.GetSpacing()).T[:2]
    return _Slice(path, found, reader.GetSize(), reader.GetPixelID(), np.array(reader.GetOrigin()), axes)


def _is_mr_image(path: Path) -> bool:
    """Tell whether a file opens as a DICOM MR image does, however it goes on."""
    try:
        return bool(pydicom.filereader.read_file_meta_info(path).MediaStorageSOPClassUID == pydicom.uid.MRImageStorage)
    except Exception:  # pydicom's errors on other files have no narrower class in common.
        return False


def _is_cut_off(path: Path) -> bool:
    """ITK would read the missing pixels as zeros. pydicom leaves out compressed ones that do not end."""
    try:
        pixels = pydicom.dcmread(path, force=True, specific_tags=["PixelData"]).get_item("PixelData")
    except Exception:
        return True
    return not (
        isinstance(pixels, pydicom.dataelem.RawDataElement)
        and pixels.length in (_UNDEFINED_LENGTH, len(pixels.value or b""))
    )


def _one_series(folder: Path) -> list[_Slice]:
    paths = sorted(itertools.islice(filter(Path.is_file, folder.rglob("*")), MAX_FILES + 1))
    if len(paths) > MAX_FILES:
        raise LimitError(f"{folder} holds over {MAX_FILES:,} files. Give the folder of one series.")
    # A slice that was copied twice counts once.
    slices = {
        tuple(one.tags.values()) if _INSTANCE in one.tags else one.path: one for one in map(_header, paths) if one
    }
    series = {one.tags.get(_SERIES): one.tags for one in slices.values()}
    if not series:
        raise ImageError(f"{folder} holds no DICOM images. Give an image file, or the folder of one series.")
    if len(series) > 1:
        names = (f"{tags.text(one, _SERIES_NUMBER)} {tags.text(one, tags.DESCRIPTION)}" for one in series.values())
        listed = ", ".join(sorted(name.strip() or "unnamed" for name in names)[:12])
        raise ImageError(
            f"{folder} holds {len(series)} DICOM series ({without_undecoded_bytes(listed)}). Give a folder with one."
        )
    return list(slices.values())


def _stacked(slices: list[_Slice], folder: Path) -> list[_Slice]:
    """Return the slices in order, once they are known to form a regular grid."""
    first = slices[0]
    if any(one.size[2] > 1 for one in slices) or "MOSAIC" in tags.tag_words(first.tags, tags.IMAGE_TYPE):
        raise ImageError(f"{folder} is multi-frame or mosaic DICOM. {_CONVERT}")
    if tags.text(first.tags, _PHOTOMETRIC) == "MONOCHROME1":  # ITK would invert its values.
        raise ImageError(f"{folder} is stored as a negative (MONOCHROME1). Convert it with dcm2niix.")
    if len(slices) == 1:
        raise ImageError(f"{folder} holds a single slice. Give the whole series.")
    if any(one.size != first.size or not np.allclose(one.axes, first.axes, atol=1e-3) for one in slices):
        raise ImageError(f"The slices in {folder} differ in size or angle, as with a localizer. {_CONVERT}")
    normal = np.cross(*first.axes)
    normal /= np.linalg.norm(normal)
    slices = sorted(slices, key=lambda one: float(one.position @ normal))
    positions = np.array([one.position for one in slices])
    gaps = np.diff(positions @ normal)
    if gaps.min() < 0.01:
        values = sorted({b for one in slices if (b := tags.b_value(one.tags)) is not None})
        which = f"b-values {', '.join(map(str, values))}" if values else "echoes, phases or b-values"
        raise ImageError(
            f"{folder} holds several volumes ({which}). Give one: the b=1000 trace image as DWI, the ADC map as ADC."
        )
    regular = positions[0] + np.arange(len(slices))[:, None] * gaps.mean() * normal
    if np.abs(positions - regular).max() > 0.05 * gaps.mean():
        cause = f"are {gaps.min():.3g} to {gaps.max():.3g} mm apart; is one missing or damaged?"
        if np.ptp(gaps) < 0.01 * gaps.mean():
            cause = "are sheared against each other."
        raise ImageError(f"The slices in {folder} {cause} Export the series again, or resample it to a regular grid.")
    return slices
