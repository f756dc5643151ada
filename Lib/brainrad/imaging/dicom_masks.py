"""Read a DICOM SEG or RTSTRUCT as the layered label map that a .seg.nrrd is."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
import SimpleITK as sitk

from brainrad.core.arrays import Array, Floats
from brainrad.core.case import Scan
from brainrad.core.errors import ImageError, MaskError
from brainrad.imaging import tags
from brainrad.imaging.dicom import plane_geometry, plane_shape
from brainrad.imaging.dicom_frames import (
    MASK_MODALITIES,
    SEGMENT,
    SLICE_SPACING,
    THICKNESS,
    Frame,
    frame_pixels,
    read_frames,
)
from brainrad.imaging.dicom_series import mask_file
from brainrad.imaging.itk import check_image_size
from brainrad.imaging.volume import Volume

# How far from a slice's center its outline may lie, in slices.
_ON_SLICE = 0.15
# A segment's number, its name, and its pixels on each slice that has any.
_Drawn = tuple[int, str, dict[int, Array]]


def read_dicom_mask(path: Path, scans: Mapping[str, Scan]) -> tuple[sitk.Image, dict[str, str], str | None]:
    """Return a mask, its tags, and which of `scans` it refers to. Contours are filled on the grid of one of these."""
    path = mask_file(path)
    try:
        frames = read_frames(path)
        known = frames[0].tags
        if known.get(tags.MODALITY) not in MASK_MODALITIES:
            raise MaskError(f"{path} is DICOM, but neither SEG nor RTSTRUCT. Give the segmentation.")
        series = known.get(tags.SERIES)
        reference = next(
            (name for name, scan in scans.items() if series and scan.tags.get(tags.SERIES) == series), None
        )
        if not reference:
            _check_coordinates(known, scans.values(), path)
        with warnings.catch_warnings(action="ignore"):
            dataset = pydicom.dcmread(path, force=True, stop_before_pixels=True)
            if known[tags.MODALITY] == "SEG":
                return _segmentation(dataset, frames, scans.get(reference or ""), path), known, reference
            return _structures(dataset, [scans[reference]] if reference else scans.values(), path), known, reference
    except (ImageError, AttributeError, KeyError, IndexError, TypeError, ValueError, EOFError, OSError) as cause:
        raise MaskError(f"{path} is damaged, or its slices are not parallel. Export it again.") from cause


def _check_coordinates(mask: tags.Tags, scans: Iterable[Scan], path: Path) -> None:
    own, theirs = mask.get(tags.FRAME_OF_REFERENCE), [scan.tags.get(tags.FRAME_OF_REFERENCE) for scan in scans]
    if own and theirs and all(theirs) and own not in theirs:
        raise MaskError(
            f"{path} was drawn in another frame of reference than these scans, as on a planning CT. "
            "Give the series that it was drawn on, or register it to these in Slicer."
        )


def _segmentation(dataset: Any, frames: list[Frame], source: Scan | None, path: Path) -> sitk.Image:
    axes, positions = plane_geometry(frames, str(path))
    origin = positions[np.argmin(positions @ axes[0])]
    heights = (positions - origin) @ axes[0]
    # Empty slices are left out of the file, so its frames alone may not show the spacing.
    gaps = np.diff(np.unique(heights.round(2)))
    stated = [abs(tags.number(frames[0].header, key) or 0) for key in (SLICE_SPACING, THICKNESS)]
    of_source = source.image.GetSpacing()[2] if source else 0.0
    for step in filter(None, (stated[0], of_source, min(gaps[gaps > 0.05], default=0), stated[1])):
        slices = np.rint(heights / step).astype(int)
        step = heights.max() / slices.max() if slices.max() else step
        if np.abs(positions - origin - slices[:, None] * step * axes[0]).max() < _ON_SLICE * step:
            break
    else:
        raise MaskError(f"The slices of {path} do not lie on a regular grid. Export it again.")
    axes[0] *= step
    shape = (int(slices.max()) + 1, *plane_shape(frames[0]))
    check_image_size(shape, str(path))
    planes, kind = frame_pixels(frames, str(path)), dataset.get("SegmentationType")
    if kind == "FRACTIONAL" and len({value for plane in planes for value in np.unique(plane)} - {0}) > 1:
        raise MaskError(f"Expected a mask, but {path} is a probability map. Give the segmentation.")

    def drawn() -> Iterator[_Drawn]:
        for segment in dataset.SegmentSequence:
            number, inside = int(segment.SegmentNumber), dict[int, Array]()
            for frame, index, plane in zip(frames, slices, planes, strict=True):
                if kind == "LABELMAP" or tags.number(frame.header, SEGMENT) == number:
                    inside[index] = (plane == number if kind == "LABELMAP" else plane > 0) | inside.get(index, False)
            if number:  # A label map calls its background segment 0.
                yield number, str(segment.get("SegmentLabel") or number), inside

    return _layered(drawn(), shape, np.vstack([np.column_stack([*axes, origin]), [0, 0, 0, 1]]), path)


def _structures(dataset: Any, scans: Iterable[Scan], path: Path) -> sitk.Image:
    contours = {
        int(roi.ReferencedROINumber): [
            np.array(contour.ContourData, float).reshape(-1, 3)
            for contour in roi.get("ContourSequence", [])
            if contour.ContourGeometricType.startswith("CLOSED")
        ]
        for roi in dataset.ROIContourSequence
    }
    every = [points for own in contours.values() for points in own]
    grids = (_grid_of(every, Volume.stored(scan.image)) for scan in scans)
    if (grid := next(filter(None, grids), None)) is None:
        raise MaskError(f"The contours of {path} lie on no given scan's slices. Give the scan they were drawn on.")
    shape = grid.array.shape

    def drawn() -> Iterator[_Drawn]:
        for position, roi in enumerate(dataset.StructureSetROISequence, 1):
            inside: dict[int, Array] = {}
            for points in (_indices(points, grid) for points in contours.get(int(roi.ROINumber), [])):
                index = round(points[:, 0].mean())
                if not 0 <= index < shape[0]:
                    raise MaskError(f"{path} has contours beyond the first or last slice. Give the whole series.")
                # A contour within another is a hole.
                inside[index] = _filled(points[:, 1:], shape[1:]) ^ inside.get(index, False)
            # ROI numbers may start at 0, which no label can be.
            yield int(roi.ROINumber) + (0 in contours), str(roi.get("ROIName") or position), inside

    return _layered(drawn(), shape, grid.affine, path)


def _indices(points: Floats, grid: Volume) -> Floats:
    return np.asarray(np.linalg.solve(grid.affine[:3, :3], (points - grid.affine[:3, 3]).T).T, float)


def _grid_of(contours: list[Floats], volume: Volume) -> Volume | None:
    """Return `volume` with its slices on the first axis, if all contours lie on them."""
    points = _indices(np.concatenate([np.zeros((0, 3)), *contours]), volume)
    flat = np.all([np.ptp(_indices(own, volume), axis=0) < 2 * _ON_SLICE for own in contours] or [[True] * 3], axis=0)
    for axis in np.flatnonzero(flat & (np.abs(points - np.rint(points)).max(axis=0, initial=0) < _ON_SLICE)):
        order = [int(axis), *(other for other in range(3) if other != axis)]
        return Volume(volume.array.transpose(order), volume.affine[:, [*order, 3]], volume.owner)
    return None


def _filled(corners: Floats, shape: tuple[int, ...]) -> Array:
    """Return the pixels whose centers lie in a polygon: those with an odd number of its edges to their left."""
    # A center on the outline is in on one side and out on the other, whatever the rounding, which keeps the area.
    start = corners.round(3) - (2e-4, 1e-4)
    end = np.roll(start, -1, axis=0)
    lines = np.arange(shape[0])[:, None]
    rows, edges = np.nonzero((start[:, 0] < lines) != (end[:, 0] < lines))
    (y0, x0), (y1, x1) = start[edges].T, end[edges].T
    columns = np.ceil(x0 + (rows - y0) * (x1 - x0) / (y1 - y0)).clip(0, shape[1]).astype(int)
    crossings = np.zeros((shape[0], shape[1] + 1), bool)
    np.logical_xor.at(crossings, (rows, columns), True)
    return np.logical_xor.accumulate(crossings, axis=1)[:, :-1]


def _layered(segments: Iterable[_Drawn], shape: tuple[int, ...], affine: Floats, path: Path) -> sitk.Image:
    """Put each segment in the first layer where it overlaps no other."""
    layers, header = [np.zeros(shape, np.uint16)], dict[str, str]()
    for position, (number, name, planes) in enumerate(segments):
        is_free = [not any(layer[index][inside].any() for index, inside in planes.items()) for layer in layers]
        if not any(is_free):
            check_image_size((*shape, len(layers) + 1), str(path))
            layers.append(np.zeros(shape, np.uint16))
        layer = [*is_free, True].index(True)
        for index, inside in planes.items():
            layers[layer][index][inside] = number
        fields = {"Name": name, "LabelValue": number, "Layer": layer}
        header |= {f"Segment{position}_{field}": str(value) for field, value in fields.items()}
    image = Volume(np.stack(layers, axis=-1), affine).image()
    for key, value in header.items():
        image.SetMetaData(key, value)
    return image
