"""Volumes from Slicer's DICOM browser: which sequence each is, and the checks that a DICOM folder would meet."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from vtkmodules.vtkCommonMath import vtkMatrix4x4

from brainrad.core.case import Scan
from brainrad.imaging import names, tags
from brainrad.imaging.sequence_diffusion import trace_image, trace_tags, trace_volumes
from brainrad.imaging.sequence_tags import identify
from brainrad.imaging.slice_grid import check_gaps
from brainrad.imaging.volume import Volume
from brainrad.scene.grids import slice_displacements, to_world
from brainrad.scene.headers import dicom_files, header_of


def sequence_of_node(node: Any) -> str | None:
    """Tell which sequence a volume is, by its tags and then by its name."""
    if names.says_mask(node.GetName()):
        return None
    if _diffusion_volumes(node):
        return "DWI"
    return identify(header_of(node).tags, node.GetName()).sequence


def scan_of(node: Any, sequence: str) -> Scan:
    """Copy a volume. As DWI, a Slicer sequence of several b-values gives its trace image, whichever frame is shown."""
    if sequence != "DWI" or not (volumes := _diffusion_volumes(node)):
        return _scan(node, node)
    chosen = trace_volumes([header_of(volume).tags for volume in volumes], node.GetName())
    scans = [_scan(volumes[position], node) for position in chosen]
    stored = [Volume.stored(scan.image) for scan in scans]
    image = replace(stored[0], array=trace_image([volume.array for volume in stored])).image()
    return replace(scans[0], image=image, tags=trace_tags([scan.tags for scan in scans]))


def _diffusion_volumes(node: Any) -> list[Any]:
    """Return the volumes of the diffusion sequence that `node` shows one frame of, if it does."""
    for browser in node.GetScene().GetNodesByClass("vtkMRMLSequenceBrowserNode") if node.GetScene() else ():
        if sequence := browser.GetSequenceNode(node):
            volumes = [sequence.GetNthDataNode(index) for index in range(sequence.GetNumberOfDataNodes())]
            if len({tags.b_value(header_of(volume).tags) or 0 for volume in volumes}) > 1:
                return volumes
    return []


def _scan(volume: Any, shown: Any) -> Scan:
    """Copy `volume` to where the node `shown` lies."""
    matrix, header = vtkMatrix4x4(), header_of(volume)
    volume.GetIJKToRASMatrix(matrix)
    _check_slices(volume, shown.GetName())
    return Scan(
        to_world(volume.GetImageData(), matrix, shown), shown.GetName(), header.tags, header.synthetic, header.grid
    )


def _check_slices(node: Any, name: str) -> None:
    """The browser loads a series with slices missing, and fills the gap with tissue that was never scanned."""
    if files := dicom_files(node):
        from brainrad.imaging.dicom import check_loaded_series  # pydicom is slow to import, and only DICOM needs it

        check_loaded_series(list(map(Path, files)), name)
    elif (displacements := slice_displacements(node.GetParentTransformNode())) is not None:
        normal = [0.0] * 3
        node.GetKToRASDirection(normal)
        check_gaps(np.arange(len(displacements)) * node.GetSpacing()[2] + displacements[:, 0, 0] @ normal, name)
