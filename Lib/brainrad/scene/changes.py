"""Whether a result still belongs to its inputs."""

import zlib
from typing import Any

import numpy as np
from vtkmodules.vtkCommonMath import vtkMatrix4x4

from brainrad.cohort.names import PARENCHYMA, TUMOR
from brainrad.core.case import Case, Region
from brainrad.imaging.volume import Volume, bounding_box, rounded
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
        source = segmentation.GetSourceRepresentationName()
        shapes = (segmentation.GetSegment(key).GetRepresentation(source) for key in segments.ids)
        parts += [role, segments, [shape and shape.GetMTime() for shape in shapes], _transforms(segments.node)]
    return tuple(parts)


def _transforms(node: Any) -> int:
    parent = node.GetParentTransformNode()
    return parent and parent.GetTransformToWorldMTime()


def fingerprint(case: Case) -> int:
    """A checksum of what is measured, which saving and reopening a scene leave as it is."""
    images = {sequence: scan.image for sequence, scan in case.scans.items()}
    for name, region in ((TUMOR, case.tumor), (PARENCHYMA, case.parenchyma or Region())):
        images |= {f"{name}_{key}": mask.image for key, mask in {"": region.shared, **region.own}.items() if mask}
    checksum = zlib.crc32(repr((case.drawn_on, case.align, case.lesion)).encode())
    for role, image in sorted(images.items()):
        volume = Volume.stored(image).oriented()
        volume = volume.cropped(bounding_box(volume.array) or volume.box) if "_" in role else volume
        for part in (role.encode(), rounded(volume.affine, 2).tobytes(), np.ascontiguousarray(volume.array).data):
            checksum = zlib.crc32(part, checksum)
    return checksum
