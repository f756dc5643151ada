"""The frames of a DICOM file, classic or enhanced: where each lies, its tags and its pixels."""

import struct
import tempfile
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
import SimpleITK as sitk
from pydicom.dataelem import RawDataElement

from brainrad.core.arrays import Array
from brainrad.core.errors import ImageError
from brainrad.imaging import tags
from brainrad.imaging.itk import safe_name, silenced_stderr

MASK_MODALITIES = ("SEG", "RTSTRUCT")
DAMAGED = "{} has a damaged or incomplete slice. Copy or export it again."

SERIES_NUMBER, INSTANCE, SEGMENT = "0020|0011", "0008|0018", "0062|000b"
POSITION, ORIENTATION, SPACING, ROWS, COLUMNS = "0020|0032", "0020|0037", "0028|0030", "0028|0010", "0028|0011"
THICKNESS, SLICE_SPACING, INTERCEPT, SLOPE = "0018|0050", "0018|0088", "0028|1052", "0028|1053"
_OWN = (SERIES_NUMBER, INSTANCE, SEGMENT, POSITION, ORIENTATION, SPACING, ROWS, COLUMNS, THICKNESS, SLICE_SPACING)
_KEYS = {int(key.replace("|", ""), 16): key for key in (*tags.TAGS, *_OWN, INTERCEPT, SLOPE)}
# Enhanced files have tags of their own for the frame's type, echo time and inversion time.
_KEYS |= {0x00089007: tags.IMAGE_TYPE, 0x00189082: tags.ECHO_TIME, 0x00189079: tags.INVERSION_TIME}
# The functional groups that we read: MR timing, echo, modifier, diffusion, gradient direction and frame type; plane
# position and orientation; pixel measures and value transformation; and segment identification.
_GROUPS = {0x189112, 0x189114, 0x189115, 0x189117, 0x189076, 0x189226, 0x209113, 0x209116, 0x289110, 0x289145, 0x62000A}
_PHILIPS_B_VALUE = 0x20011003
_PIXEL_FORMAT = ("SamplesPerPixel", "PhotometricInterpretation", "Rows", "Columns", "BitsAllocated", "BitsStored")


@dataclass(frozen=True, eq=False)
class Frame:
    """One slice: a file, or one of a file's frames. `header` holds a Scan's tags and those of the geometry."""

    path: Path
    index: int
    header: dict[str, str]

    @property
    def tags(self) -> dict[str, str]:
        return {key: self.header[key] for key in tags.TAGS if key in self.header}


def read_frames(path: Path) -> list[Frame]:
    """Read a file's header. What is no image, such as a report, has one frame without a position."""
    try:
        with warnings.catch_warnings(action="ignore"):
            dataset = pydicom.dcmread(path, stop_before_pixels=True, force=True)
            header = _values(dataset)
            if ROWS not in header and dataset.file_meta.get("MediaStorageSOPClassUID") == pydicom.uid.MRImageStorage:
                raise EOFError
            if header.get(tags.MODALITY) in MASK_MODALITIES:
                header |= _drawn_on(dataset)
            if "PerFrameFunctionalGroupsSequence" not in dataset:
                return [Frame(path, 0, header)]
            header |= _enhanced(dataset) | _values(*dataset.get("SharedFunctionalGroupsSequence", []))
            groups = dataset.PerFrameFunctionalGroupsSequence
            return [Frame(path, index, header | _values(group)) for index, group in enumerate(groups)]
    except Exception as cause:  # pydicom's errors on a damaged file have no narrower class in common.
        raise ImageError(DAMAGED.format(path.parent)) from cause


def _values(*datasets: Any) -> dict[str, str]:
    found: dict[str, str] = {}
    for dataset in datasets:
        for tag, element in list(dataset.items()):
            if (number := int(tag)) in _GROUPS:
                found |= _values(*dataset[tag].value)
            elif number in _KEYS and (text := _text(dataset, element)):
                found[_KEYS[number]] = text
    return found


def _text(dataset: Any, element: Any) -> str:
    """Return an element's value as text. Most are stored as that, and an export has too many to convert them all."""
    if isinstance(element, RawDataElement) and element.value and element.VR in ("DS", "IS", "CS", "UI", "DA"):
        return element.value.decode("latin-1").strip(" \0")
    try:
        value = dataset[element.tag].value
    except ValueError:  # One malformed number need not cost the series.
        return ""
    if isinstance(value, bytes):  # A private tag whose creator an anonymizer removed.
        is_float = element.tag == _PHILIPS_B_VALUE and len(value) == 4
        return str(struct.unpack("<f", value)[0]) if is_float else value.decode("latin-1").strip(" \0")
    if isinstance(value, list | pydicom.multival.MultiValue):
        return "\\".join(map(str, value))
    return "" if value is None else str(value)


def _enhanced(dataset: Any) -> dict[str, str]:
    """Return the contrast agent and the technique of an enhanced file, as a classic one states them."""
    technique = {
        "SE": dataset.get("EchoPulseSequence") == "SPIN",
        "GR": dataset.get("EchoPulseSequence") == "GRADIENT",
        "EP": dataset.get("EchoPlanarPulseSequence") == "YES",
    }
    found = {tags.SCANNING_SEQUENCE: "\\".join(word for word, is_used in technique.items() if is_used)}
    if agents := dataset.get("ContrastBolusAgentSequence"):
        groups = [*dataset.get("SharedFunctionalGroupsSequence", []), dataset.PerFrameFunctionalGroupsSequence[0]]
        usages = [usage for group in groups for usage in group.get("ContrastBolusUsageSequence", [])]
        is_given = not usages or any(usage.get("ContrastBolusAgentAdministered") != "NO" for usage in usages)
        found[tags.CONTRAST_AGENT] = str(agents[0].get("CodeMeaning") or "AGENT") if is_given else "NONE"
    return {key: value for key, value in found.items() if value}


def _drawn_on(dataset: Any) -> dict[str, str]:
    """Return the series and the coordinate system that a SEG or an RTSTRUCT refers to."""
    series, found = list(dataset.get("ReferencedSeriesSequence", [])), {}
    for system in dataset.get("ReferencedFrameOfReferenceSequence", [])[:1]:
        found[tags.FRAME_OF_REFERENCE] = str(system.get("FrameOfReferenceUID", ""))
        for study in system.get("RTReferencedStudySequence", []):
            series += study.get("RTReferencedSeriesSequence", [])
    return found | {tags.SERIES: str(series[0].get("SeriesInstanceUID", "")) if len(series) == 1 else ""}


def frame_pixels(frames: Iterable[Frame], name: str) -> list[Array]:
    """Return each frame's values, after its own rescale slope and intercept."""
    files: dict[Path, Array] = {}
    planes = []
    for frame in frames:
        try:
            if frame.path not in files:
                files[frame.path] = _stored_pixels(frame.path)
            plane = files[frame.path][frame.index]
        except MemoryError:
            raise
        except Exception as cause:
            raise ImageError(DAMAGED.format(name)) from cause
        slope, intercept = tags.number(frame.header, SLOPE) or 1.0, tags.number(frame.header, INTERCEPT) or 0.0
        if (slope, intercept) != (1, 0):
            plane = plane * np.float64(slope) + intercept
            # Whole numbers stay whole, as in ITK: PyRadiomics rounds what it resamples from them.
            if slope.is_integer() and intercept.is_integer() and np.abs(plane).max() < 2**31:
                plane = plane.astype(np.int32)
        planes.append(plane)
    return planes


def _stored_pixels(path: Path) -> Array:
    with warnings.catch_warnings(action="ignore"):
        dataset = pydicom.dcmread(path, force=True)
        syntax = dataset.file_meta.setdefault("TransferSyntaxUID", pydicom.uid.ImplicitVRLittleEndian).value
        is_compressed = syntax.is_compressed and syntax != pydicom.uid.RLELossless
        pixels = _decompressed(dataset) if is_compressed else dataset.pixel_array
    shape = int(dataset.get("NumberOfFrames") or 1), dataset.Rows, dataset.Columns
    return np.asarray(pixels, pixels.dtype.newbyteorder("=")).reshape(shape)


def _decompressed(dataset: Any) -> Array:
    """Slicer's pydicom has no JPEG codecs. ITK has, but rescales all frames alike, so it is given the pixels alone."""
    bare = pydicom.Dataset()
    for keyword in (*_PIXEL_FORMAT, "HighBit", "PixelRepresentation", "PixelData"):
        bare.add(dataset[keyword])
    bare.NumberOfFrames = dataset.get("NumberOfFrames") or 1
    bare.SOPClassUID, bare.SOPInstanceUID = pydicom.uid.MultiFrameGrayscaleWordSecondaryCaptureImageStorage, "2.25.1"
    bare.preamble, bare.file_meta = bytes(128), pydicom.dataset.FileMetaDataset(dataset.file_meta)
    bare.file_meta.MediaStorageSOPClassUID = bare.SOPClassUID
    with tempfile.TemporaryDirectory() as folder:
        pydicom.dcmwrite(Path(folder, "pixels.dcm"), bare)
        with silenced_stderr(), safe_name(Path(folder, "pixels.dcm")) as name:
            return sitk.GetArrayFromImage(sitk.ReadImage(name, imageIO="GDCMImageIO"))
