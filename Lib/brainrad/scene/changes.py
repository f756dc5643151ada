"""Whether a result still belongs to its inputs."""

import zlib
from typing import Any

import numpy as np
from vtkmodules.vtkCommonMath import vtkMatrix4x4

from brainrad.core.case import PARENCHYMA, TUMOR, Case, Region
from brainrad.imaging.volume import Volume, bounding_box, round_header_values
from brainrad.scene.grids import as_array, placed, voxels
from brainrad.scene.inputs import Inputs


def stamp(inputs: Inputs) -> tuple[object, ...]:
    """Changes whenever anything that is measured may have. It is quick, and holds within one session."""
    matrix = vtkMatrix4x4()
    parts: list[object] = [inputs.drawn_on, inputs.align, inputs.lesion]
    for sequence, node in sorted(inputs.volumes.items()):
        node.GetIJKToRASMatrix(matrix)
        image = node.GetImageData()
        parts += [sequence, node.GetID(), image and image.GetMTime(), matrix.GetData(), _transforms(node)]
    for role, segments in sorted(inputs.regions.items()):
        segmentation = segments.node.GetSegmentation()
        shapes = [
            _shape(segmentation.GetSegment(key), segmentation.GetSourceRepresentationName()) for key in segments.ids
        ]
        parts += [role, segments, shapes, _transforms(segments.node)]
    return tuple(parts)


def _shape(segment: Any, source: str) -> object:
    """By content, since saving a segmentation, or editing another segment of the layer, touches the labelmap."""
    shape = segment.GetRepresentation(source)
    if not (shape and shape.IsA("vtkOrientedImageData")):
        return shape and shape.GetMTime()
    if shape.IsEmpty():
        return None
    matrix = vtkMatrix4x4()
    shape.GetImageToWorldMatrix(matrix)
    return _checksum(placed(voxels(shape) == segment.GetLabelValue(), shape, as_array(matrix)), 0, crop=True)


def _transforms(node: Any) -> int:
    parent = node.GetParentTransformNode()
    return parent and parent.GetTransformToWorldMTime()


def fingerprint(case: Case) -> int:
    """A checksum of what is measured, which saving and reopening a scene leave as it is."""
    images = {sequence: scan.image for sequence, scan in case.scans.items()}
    for name, region in ((TUMOR, case.tumor), (PARENCHYMA, case.parenchyma or Region())):
        images |= {f"{name}_{key}": mask.image for key, mask in {"": region.shared, **region.own}.items() if mask}
    checksum = zlib.crc32(repr((case.options.drawn_on, case.options.align, case.options.lesion)).encode())
    for role, image in sorted(images.items()):
        checksum = _checksum(Volume.stored(image), zlib.crc32(role.encode(), checksum), crop="_" in role)
    return checksum


def _checksum(volume: Volume, start: int, *, crop: bool) -> int:
    volume = (volume.cropped(bounding_box(volume.array) or volume.box) if crop else volume).oriented()
    return zlib.crc32(
        np.ascontiguousarray(volume.array).data, zlib.crc32(round_header_values(volume.affine, 2).tobytes(), start)
    )
