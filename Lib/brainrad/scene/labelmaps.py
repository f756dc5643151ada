"""An outline that was loaded as a volume, which is what Add Data makes of a NIfTI mask."""

from collections.abc import Collection
from itertools import cycle
from typing import Any

import numpy as np
import slicer
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonMath import vtkMatrix4x4

from brainrad.charts.colors import PALETTE
from brainrad.core.errors import MaskError
from brainrad.imaging.masks import whole_labels
from brainrad.imaging.names import is_mask
from brainrad.scene.grids import voxels
from brainrad.scene.plots import rgb
from brainrad.scene.segments import LABELMAP
from brainrad.scene.subjects import SOURCE, may_belong, place_beside, visible_nodes

_MAX_LABELS = 64


def newer_labelmap(scene: Any, segmentation: Any) -> Any:
    """Return the last mask loaded after `segmentation`, or at all without one. It may be the next patient's."""
    nodes = list(scene.GetNodes())
    later = nodes[nodes.index(segmentation) :] if segmentation in nodes else nodes
    return max((node for node in _unused_masks(scene) if node in later), key=nodes.index, default=None)


def match_labelmap(scene: Any, volumes: Collection[Any]) -> Any:
    """Return the last mask loaded that may belong with `volumes` and has not been made a segmentation."""
    nodes = [node for node in _unused_masks(scene) if node not in volumes]
    return next((node for node in reversed(nodes) if volumes and all(may_belong(node, v) for v in volumes)), None)


def _unused_masks(scene: Any) -> list[Any]:
    nodes = [node for node in visible_nodes(scene, "vtkMRMLScalarVolumeNode") if is_mask(node.GetName())]
    nodes += visible_nodes(scene, "vtkMRMLLabelMapVolumeNode")
    taken = [node.GetNodeReference(SOURCE) for node in visible_nodes(scene, "vtkMRMLSegmentationNode")]
    return [node for node in nodes if node not in taken and node.GetImageData()]


def as_segmentation(source: Any) -> Any:
    """Add a segmentation beside `source`, with the segments that Slicer would read from its file."""
    array = whole_labels(voxels(source.GetImageData()))
    labels = np.unique(array[array != 0])
    if not 0 < len(labels) <= _MAX_LABELS or (labels != labels.astype(np.uint16)).any():
        raise MaskError(f"{source.GetName()} is no outline, which holds a few whole numbers above 0.")
    labelmap, matrix = slicer.vtkOrientedImageData(), vtkMatrix4x4()
    labelmap.SetExtent(source.GetImageData().GetExtent())
    labelmap.GetPointData().SetScalars(numpy_to_vtk(array.astype(np.uint16).ravel(), deep=True))
    source.GetIJKToRASMatrix(matrix)
    labelmap.SetImageToWorldMatrix(matrix)
    scene = source.GetScene()
    node = scene.AddNewNodeByClass("vtkMRMLSegmentationNode", f"{source.GetName()} segments")
    node.SetNodeReferenceID(SOURCE, source.GetID())
    node.SetAndObserveTransformNodeID(source.GetTransformNodeID())
    geometry = slicer.vtkSegmentationConverter.SerializeImageGeometry(labelmap)
    node.GetSegmentation().SetConversionParameter("Reference image geometry", geometry)
    for label, color in zip(map(int, labels), cycle(PALETTE)):
        segment = slicer.vtkSegment()
        segment.SetName(f"Segment_{label}")
        segment.SetLabelValue(label)
        segment.SetColor(*rgb(color))
        segment.AddRepresentation(LABELMAP, labelmap)
        node.GetSegmentation().AddSegment(segment, segment.GetName())
    node.CreateDefaultDisplayNodes()
    place_beside(node, source)
    return node
