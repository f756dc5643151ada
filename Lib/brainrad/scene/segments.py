"""Segments of a segmentation node as a mask."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import SimpleITK as sitk
import slicer
from vtkmodules.vtkCommonCore import vtkStringArray
from vtkmodules.vtkCommonMath import vtkMatrix4x4

from brainrad.core.errors import MaskError
from brainrad.scene.grids import to_world, voxels

LABELMAP = "Binary labelmap"

# A name, ID or label value; several joined by commas or in a list; or None for the only segment.
SegmentChoice = str | int | Sequence[str | int] | None


@dataclass(frozen=True)
class Segments:
    """The union of some segments of one node. They are held by ID, since names need not be unique."""

    node: Any
    ids: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        names = segment_names(self.node)
        return tuple(names[segment] for segment in self.ids)


def segment_names(node: Any) -> dict[str, str]:
    """ID to name, in the order of the segment list."""
    segmentation = node.GetSegmentation()
    return {segment: segmentation.GetSegment(segment).GetName() for segment in segmentation.GetSegmentIDs()}


def find_segments(node: Any, choice: SegmentChoice, role: str) -> Segments:
    """The segments that `choice` names. Raises MaskError where that is not certain."""
    if not (hasattr(node, "IsA") and node.IsA("vtkMRMLSegmentationNode")):
        raise MaskError(
            f"The {role} must be in a segmentation node. Convert a labelmap by right-clicking it in the Data module."
        )
    names = segment_names(node)
    if choice is None:
        if len(names) != 1:
            raise MaskError(f"Say which segment is the {role}. {_contents(node)}")
        return Segments(node, tuple(names))
    if isinstance(choice, str) and choice not in (*names, *names.values()):
        choice = choice.split(",")
    words = [choice] if isinstance(choice, str | int) else choice
    if not words:
        raise MaskError(f"Say which segment is the {role}. {_contents(node)}")
    return Segments(node, tuple(dict.fromkeys(_find_one(node, str(word)) for word in words)))


def _find_one(node: Any, word: str) -> str:
    names, wanted = segment_names(node), word.strip().casefold()
    segment = node.GetSegmentation().GetSegment
    found = (
        [key for key, name in names.items() if name.strip().casefold() == wanted]
        or [key for key in names if key == word]
        or [key for key in names if str(segment(key).GetLabelValue()) == wanted]
    )
    if len(found) > 1:
        raise MaskError(
            f"{node.GetName()} has {len(found)} segments that answer to {word!r}. "
            f"Rename one, or give its ID: {', '.join(found)}."
        )
    if not found:
        raise MaskError(f"There is no segment {word!r}. {_contents(node)}")
    return found[0]


def _contents(node: Any) -> str:
    return f"{node.GetName()} holds {', '.join(segment_names(node).values()) or 'no segments'}."


def is_empty(segments: Segments) -> bool:
    """Whether nothing has been drawn yet."""
    segmentation = _with_labelmaps(segments.node).GetSegmentation()
    for segment in map(segmentation.GetSegment, segments.ids):
        labelmap = segment.GetRepresentation(LABELMAP)
        if labelmap and not labelmap.IsEmpty() and (voxels(labelmap) == segment.GetLabelValue()).any():
            return False
    return True


def mask_image(segments: Segments) -> sitk.Image:
    """All of the segments, on the lattice that they were drawn on, wherever they reach."""
    if is_empty(segments):
        raise MaskError(f"Nothing is drawn in {' and '.join(segments.names)} of {segments.node.GetName()}.")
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


def _labelmaps(segmentation: Any, ids: Sequence[str]) -> list[Any]:
    return list(filter(None, (segmentation.GetSegment(key).GetRepresentation(LABELMAP) for key in ids)))


def _with_labelmaps(node: Any) -> Any:
    """The node or, where it holds only surfaces or contours, a converted copy outside the scene."""
    if node.GetSegmentation().ContainsRepresentation(LABELMAP):
        return node
    copy = slicer.vtkMRMLSegmentationNode()
    copy.GetSegmentation().DeepCopy(node.GetSegmentation())
    if not copy.GetSegmentation().CreateRepresentation(LABELMAP):
        raise MaskError(f"Slicer cannot turn {node.GetName()} into voxels.")
    return copy
