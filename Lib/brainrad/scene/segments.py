"""The segments of a segmentation node, and the mask that they make."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk
import slicer
from vtkmodules.vtkCommonCore import vtkStringArray
from vtkmodules.vtkCommonMath import vtkMatrix4x4
from vtkmodules.vtkCommonTransforms import vtkGeneralTransform

from brainrad.charts.colors import region_color
from brainrad.core.arrays import Array
from brainrad.core.case import FileGrid
from brainrad.core.errors import MaskError
from brainrad.imaging.masks import whole_labels
from brainrad.imaging.names import IMAGE_SUFFIX
from brainrad.imaging.read import read_file
from brainrad.imaging.segments import Segment, SegmentChoice, choose_segments
from brainrad.imaging.volume import Volume, bounding_box, share_grid
from brainrad.scene.grids import as_array, from_image, placed, to_world, voxels
from brainrad.scene.headers import file_of, header_of
from brainrad.scene.plots import rgb
from brainrad.scene.subjects import SOURCE, reference_volume

LABELMAP = "Binary labelmap"
# With a segment's ID, the role under which a segmentation refers to the volume that it was drawn on. Scenes keep it.
_DRAWN_ON = "BrainTumorRadiomics.DrawnOn."
# By its labelmap's time of modification and its value, a segment's cropped voxels and the index of the first.
_drawn: dict[tuple[int, int], tuple[Array, list[int]] | None] = {}
_MAX_REMEMBERED = 64


@dataclass(frozen=True)
class Segments:
    """The union of some segments of one node. They are held by ID, since names need not be unique."""

    node: Any
    ids: tuple[str, ...]
    # Label values that were asked for and that the node does not hold.
    absent: tuple[str, ...] = field(default=(), compare=False)

    @property
    def names(self) -> tuple[str, ...]:
        names = segment_names(self.node)
        return tuple(names[segment] for segment in self.ids)

    @property
    def drawn_on(self) -> Any:
        """The volume that they are known to be drawn on: the one that Draw showed, or else the node's reference."""
        shown = {self.node.GetNodeReference(_DRAWN_ON + key) for key in self.ids}
        return (shown.pop() if len(shown) == 1 else None) or reference_volume(self.node)

    def set_drawn_on(self, volume: Any) -> None:
        for key in self.ids:
            self.node.SetNodeReferenceID(_DRAWN_ON + key, volume.GetID())

    def lie_on(self, volume: Any) -> bool:
        """Tell whether their voxels are those of `volume`."""
        own, theirs = vtkMatrix4x4(), vtkMatrix4x4()
        labelmaps, image = _labelmaps(self.node.GetSegmentation(), self.ids), volume.GetImageData()
        if not (labelmaps and image) or labelmaps[0].IsEmpty():
            return False
        labelmaps[0].GetImageToWorldMatrix(own)
        volume.GetIJKToRASMatrix(theirs)
        return share_grid(_lattice(labelmaps[0], own), _lattice(image, theirs))


def _lattice(image: Any, ijk_to_ras: Any) -> Volume:
    return placed(np.zeros((1, 1, 1), bool), image, as_array(ijk_to_ras)).oriented()


def segment_names(node: Any) -> dict[str, str]:
    """Map each segment's ID to its name, in the order of the segment list."""
    segmentation = node.GetSegmentation()
    return {segment: segmentation.GetSegment(segment).GetName() for segment in segmentation.GetSegmentIDs()}


def available_segments(node: Any) -> list[Segment]:
    """Describe a node's segments as those of a mask file are described."""
    if not (hasattr(node, "IsA") and node.IsA("vtkMRMLSegmentationNode")):
        raise MaskError("Give a segmentation node. Convert a labelmap by right-clicking it in the Data module.")
    drawn = _with_labelmaps(node)
    segment = drawn.GetSegmentation().GetSegment
    return [
        Segment(name, segment(key).GetLabelValue(), id=key, empty=is_empty(Segments(drawn, (key,))))
        for key, name in segment_names(node).items()
    ]


def find_segments(node: Any, choice: SegmentChoice, region: str) -> Segments:
    """Return the segments that `choice` names, by the rules that hold for mask files."""
    available = available_segments(node)
    _check_not_truncated(node)
    chosen = choose_segments(available, choice, region, source=node.GetName())
    return Segments(node, tuple(segment.id for segment in chosen.segments), chosen.absent)


def is_empty(segments: Segments) -> bool:
    """Tell whether nothing has been drawn yet."""
    segmentation = _with_labelmaps(segments.node).GetSegmentation()
    return all(drawn_voxels(segmentation.GetSegment(key)) is None for key in segments.ids)


def drawn_voxels(segment: Any) -> Volume | None:
    """Return a segment's voxels, cropped to their box, unless it has none. Its node's transform is not applied."""
    labelmap = segment.GetRepresentation(LABELMAP)
    if not labelmap or labelmap.IsEmpty():
        return None
    # The panel asks at every event. No two VTK objects have the same time of modification.
    key = labelmap.GetMTime(), segment.GetLabelValue()
    if key not in _drawn:
        if len(_drawn) >= _MAX_REMEMBERED:
            del _drawn[next(iter(_drawn))]
        inside = voxels(labelmap) == segment.GetLabelValue()
        box = bounding_box(inside)
        _drawn[key] = (inside[box].copy(), [side.start for side in box]) if box else None
    if not (found := _drawn[key]):
        return None
    labelmap.GetImageToWorldMatrix(matrix := vtkMatrix4x4())
    whole = placed(found[0], labelmap, as_array(matrix))
    return Volume(found[0], np.column_stack([whole.affine[:, :3], whole.affine @ [*found[1], 1]]))


def mask_image(segments: Segments) -> sitk.Image:
    """Join the segments, on the lattice that they were drawn on, wherever they reach."""
    _check_not_truncated(segments.node)
    if is_empty(segments):
        raise MaskError(f"Nothing is drawn in {', '.join(segments.names)} of {segments.node.GetName()}: it is empty.")
    node = _with_labelmaps(segments.node)
    segmentation = node.GetSegmentation()
    drawn = [labelmap for labelmap in _labelmaps(segmentation, segments.ids) if not labelmap.IsEmpty()]
    # Left to itself, Slicer would resample onto the reference volume's grid.
    geometry, merged = slicer.vtkOrientedImageData(), slicer.vtkOrientedImageData()
    matrix, extent, ids = vtkMatrix4x4(), [0] * 6, vtkStringArray()
    for key in segments.ids:
        ids.InsertNextValue(key)
    min(drawn, key=lambda labelmap: math.prod(labelmap.GetSpacing())).GetImageToWorldMatrix(matrix)
    geometry.SetImageToWorldMatrix(matrix)
    segmentation.DetermineCommonLabelmapExtent(extent, geometry, ids, True, True)  # what is drawn, and a margin
    geometry.SetExtent(extent)
    node.GenerateMergedLabelmapForAllSegments(merged, segmentation.EXTENT_UNION_OF_SEGMENTS, geometry, ids)
    return to_world(merged, matrix, segments.node, labels=True)


def label_map_of(node: Any) -> tuple[FileGrid | None, tuple[float, ...]]:
    """Return the grid and the label values of the plain label map that a segmentation was made from, if any."""
    source = node.GetNodeReference(SOURCE) or (node if _is_label_map(file_of(node)) else None)
    numbers = [name.removeprefix("Segment_") for name in segment_names(node).values()]
    return (header_of(source).grid, tuple(float(n) for n in numbers if n.isdecimal())) if source else (None, ())


def _is_label_map(path: str) -> bool:
    return bool(IMAGE_SUFFIX.search(path)) and ".seg." not in os.path.basename(path).lower() and os.path.isfile(path)


def _check_not_truncated(node: Any) -> None:
    """Slicer's reader cuts the fraction off a label, so a 2 that was stored as 1.99 joins label 1."""
    if is_truncated(file_of(node)):
        raise MaskError(
            f"The labels in the file of {node.GetName()} lie just under whole numbers, and Slicer rounds them down "
            "when it loads a segmentation. Load the file as a volume, and choose that as the outline."
        )


def is_truncated(path: str) -> bool:
    """The answer is remembered, so another thread may ask ahead."""
    return _is_label_map(path) and _is_truncated(path, os.path.getmtime(path))


@lru_cache(maxsize=64)
def _is_truncated(path: str, modified: float) -> bool:
    stored = sitk.GetArrayFromImage(read_file(Path(path), MaskError))
    return stored.dtype.kind == "f" and bool((np.abs(whole_labels(stored) - np.trunc(stored)) > 0.75).any())


def add_segment(node: Any, image: sitk.Image, name: str, region: str) -> Segments:
    """Add a segment with a region's color, where the views would show `image`."""
    data, matrix = from_image(image)
    labelmap = slicer.vtkOrientedImageData()
    labelmap.ShallowCopy(data)
    labelmap.SetImageToWorldMatrix(matrix)
    if parent := node.GetParentTransformNode():
        from_world = vtkGeneralTransform()
        parent.GetTransformFromWorld(from_world)
        slicer.vtkOrientedImageDataResample.TransformOrientedImage(labelmap, from_world)
    return Segments(node, (node.AddSegmentFromBinaryLabelmapRepresentation(labelmap, name, rgb(region_color(region))),))


def _labelmaps(segmentation: Any, ids: Sequence[str]) -> list[Any]:
    return list(filter(None, (segmentation.GetSegment(key).GetRepresentation(LABELMAP) for key in ids)))


def _with_labelmaps(node: Any) -> Any:
    """Return the node or, where it holds only surfaces or contours, a converted copy outside the scene."""
    if node.GetSegmentation().ContainsRepresentation(LABELMAP) or not segment_names(node):
        return node
    copy = slicer.vtkMRMLSegmentationNode()
    copy.GetSegmentation().DeepCopy(node.GetSegmentation())
    if not copy.GetSegmentation().CreateRepresentation(LABELMAP):
        raise MaskError(f"Slicer cannot turn {node.GetName()} into voxels.")
    return copy
