"""Slicer's nodes as the image and the mask of `brainrad.extract_features`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from brainrad.core.case import Mask
from brainrad.core.errors import MaskError
from brainrad.features.single import Outlines
from brainrad.imaging.read import Source
from brainrad.imaging.segments import Segment, SegmentChoice, choose_segments
from brainrad.scene.dicom import scan_of
from brainrad.scene.inputs import check_volume
from brainrad.scene.segments import Segments, available_segments, mask_image, segment_names
from brainrad.scene.subjects import check_nodes_belong_together
from brainrad.scene.turns import Turns


@dataclass(frozen=True)
class _NodeOutlines:
    node: Any
    segments: tuple[Segment, ...]

    def mask(self, choice: SegmentChoice = None) -> Mask:
        chosen = choose_segments(self.segments, choice, None, source=self.node.GetName())
        image = mask_image(Segments(self.node, tuple(segment.id for segment in chosen.segments)))
        return Mask(image, self.node.GetName(), chosen.names, absent=chosen.absent)


@dataclass(frozen=True)
class _CopiedOutlines:
    name: str
    segments: tuple[Segment, ...]
    # By segment ID. An empty segment has none.
    masks: Mapping[str, Mask]

    def mask(self, choice: SegmentChoice = None) -> Mask:
        (segment,) = choose_segments(self.segments, choice, None, source=self.name).segments
        return self.masks[segment.id]


def copy_segments(volume: Any, segmentation: Any) -> Turns[tuple[Source, Outlines]]:
    """Copy a volume and each segment, so that another thread may measure them one by one."""
    check_volume(volume, "the image")
    segments, name = tuple(available_segments(segmentation)), segmentation.GetName()
    check_nodes_belong_together([volume], [segmentation])
    image, masks = scan_of(volume, "").image, {}
    for one in segments:
        yield
        if one.id not in segment_names(segmentation):
            raise MaskError(f"{one.name} was removed from {name} meanwhile.")
        if not one.empty:
            masks[one.id] = Mask(mask_image(Segments(segmentation, (one.id,))), name, (one.name,))
    return image, _CopiedOutlines(name, segments, masks)


def from_nodes(image: Any, mask: Any) -> tuple[Source, Source | Outlines]:
    """Read whichever of the two are nodes, where the views show them. The nodes are not changed."""
    volumes, segmentations = ([each] if hasattr(each, "IsA") else [] for each in (image, mask))
    if volumes:
        check_volume(image, "the image")
    if segmentations:
        outlines = _NodeOutlines(mask, tuple(available_segments(mask)))
        check_nodes_belong_together(volumes, segmentations)
        mask = outlines
    return scan_of(image, "").image if volumes else image, mask
