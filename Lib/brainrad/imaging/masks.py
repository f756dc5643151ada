"""Read a label map, a Slicer segmentation file, a DICOM SEG or an RTSTRUCT."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import SimpleITK as sitk

from brainrad.core.arrays import Array
from brainrad.core.case import FileGrid, Mask, Scan
from brainrad.core.errors import EmptyMaskError, MaskError
from brainrad.imaging.itk import without_undecoded_bytes
from brainrad.imaging.names import is_dicom
from brainrad.imaging.read import Source, as_path, grid_of, read_file, three_dimensional
from brainrad.imaging.segments import Segment, SegmentChoice, choose_segments
from brainrad.imaging.volume import Volume, bounding_box


@dataclass(frozen=True, eq=False)
class Segmentation:
    """The labeled part of a mask file, with its layers on a fourth axis."""

    name: str
    labels: Volume
    segments: tuple[Segment, ...]
    # A DICOM mask has tags, and may refer to one of the scans.
    tags: Mapping[str, str] = field(default_factory=dict, repr=False)
    reference: str | None = None
    grid: FileGrid | None = None

    def mask(self, choice: SegmentChoice = None, region: str | None = None) -> Mask:
        """Join the segments that `choose_segments` picks, and crop them to their box."""
        chosen = choose_segments(self.segments, choice, region, source=self.name)
        inside = np.logical_or.reduce([self.labels.array[..., one.layer] == one.value for one in chosen.segments])
        volume = Volume(inside, self.labels.affine)
        image = volume.cropped(bounding_box(inside) or volume.box).image()
        labels = tuple(one.value for one in self.segments if one.name.isdecimal() and not one.id)
        return Mask(image, self.name, chosen.names, self.reference, self.tags, chosen.absent, self.grid, labels)


def read_segmentation(source: Source, scans: Mapping[str, Scan] | None = None) -> Segmentation:
    """Read a mask. An RTSTRUCT holds only contours, and needs the scan that it was drawn on among `scans`."""
    tags, reference, grid = dict[str, str](), None, None
    if isinstance(source, sitk.Image):
        image, name, grid = source, "the mask", grid_of(source)
    elif is_dicom(path := as_path(source)) or os.path.isdir(path):
        from brainrad.imaging.dicom_masks import read_dicom_mask  # pydicom is slow to import, and only DICOM needs it

        (image, tags, reference), name = read_dicom_mask(path, scans or {}), os.fspath(source)
    else:
        image, name = read_file(path, MaskError), os.fspath(source)
        grid = grid_of(image, path)
    keys = [key for key in image.GetMetaDataKeys() if key.startswith("Segment") and key.isascii()]
    header = {key: without_undecoded_bytes(image.GetMetaData(key)) for key in keys}
    numbers = sorted(int(found[1]) for key in header if (found := re.fullmatch(r"Segment(\d+)_Name", key)))
    image = three_dimensional(image)
    if image.GetDimension() != 3 or (image.GetNumberOfComponentsPerPixel() > 1 and not numbers):
        raise MaskError(f"Expected a 3D label map or a .seg.nrrd, but {name} is 2D, 4D or in color.")
    stored = Volume.stored(image)
    labels = stored.cropped(bounding_box(stored.array) or (slice(0, 1),) * 3)
    array = whole_labels(labels.array.reshape(*labels.array.shape[:3], -1))
    if not array.any():
        raise EmptyMaskError(f"Nothing is drawn in {name}: it is empty.")
    segments = tuple(_named_segment(header, number, array, name) for number in numbers) or _labels(array, name)
    return Segmentation(name, Volume(array, labels.affine, image), segments, tags, reference, grid)


def whole_labels(array: Array) -> Array:
    """Undo what scaled storage does to labels, such as 1.992 for 2. Some programs write NaN for background."""
    if array.dtype.kind != "f":
        return array
    labels = np.zeros_like(array)
    drawn = (array != 0) & np.isfinite(array)
    values, whole = array[drawn], np.rint(array[drawn])
    # Scaling to 256 steps is off by up to half a step, and leaves each label a single value.
    is_near = np.abs(values - whole).max(initial=0) <= min(np.abs(whole).max(initial=0) / 250, 0.25)
    is_scaled = is_near and len(np.unique(values)) == len(np.unique(whole))
    labels[drawn] = whole if is_scaled else values.round(3)
    return labels


def _named_segment(header: dict[str, str], number: int, array: Array, name: str) -> Segment:
    # Before Slicer 4.11, each segment had a layer to itself and the header named no value.
    value = header.get(f"Segment{number}_LabelValue")
    value, layer = value or "1", header.get(f"Segment{number}_Layer", "0" if value else str(number))
    if not (value.isdecimal() and layer.isdecimal() and int(layer) < array.shape[3]):
        raise MaskError(f"The segments listed in {name} do not fit its voxels. Save it from Slicer again.")
    empty = not (array[..., int(layer)] == int(value)).any()
    return Segment(
        header[f"Segment{number}_Name"], int(value), int(layer), header.get(f"Segment{number}_ID", ""), empty
    )


def _labels(array: Array, name: str) -> tuple[Segment, ...]:
    drawn, flat = array != 0, array.ravel()
    # Each value but the first differs somewhere from the voxel before it, and few voxels do.
    values = np.unique(np.append(flat[1:][flat[1:] != flat[:-1]], flat[0]))
    values = values[values != 0]
    fractions = len(values) > 1 and bool((values % 1).any())
    # An atlas has many labels too, but most of its voxels equal their neighbor.
    grainy = len(values) > 16 and np.mean((array[:, 1:] != array[:, :-1])[drawn[:, 1:]]) > 0.5
    if fractions or grainy or len(values) > 2000:
        raise MaskError(
            f"Expected a mask, but {name} looks like an image or a probability map: it has {len(values):,} "
            "different values. Give the segmentation."
        )
    return tuple(Segment(f"{value:.10g}", value) for value in values.tolist())
