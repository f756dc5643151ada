"""Put a phantom or a cohort's patient into the scene, under a subject of their own."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import slicer

from brainrad.charts.colors import REGION_COLORS
from brainrad.cohort.cohort import CohortEntry
from brainrad.core.case import PARENCHYMA, SEQUENCES, TUMOR, Scan
from brainrad.core.errors import BrainradError, MaskError
from brainrad.imaging.masks import read_segmentation
from brainrad.imaging.read import read_scan
from brainrad.samples.patients import phantom_patient
from brainrad.scene.grids import from_image
from brainrad.scene.headers import keep_header
from brainrad.scene.inputs import Inputs, match_regions, regions_of
from brainrad.scene.outputs import children, remove_node
from brainrad.scene.plots import rgb
from brainrad.scene.segments import Segments, find_segments
from brainrad.studies.study import Study

# Marks what was opened from a cohort's grid.
_OPENED = "BrainTumorRadiomics.Opened"


def add_phantom(scene: Any, study: Study, label: str | None = None, seed: int = 1) -> Inputs:
    case = phantom_patient(study, label, seed)
    examination = _add_subject(scene, "Phantom (synthetic)")
    volumes = _add_volumes(scene, examination, case.scans, "Phantom")
    node = scene.AddNewNodeByClass("vtkMRMLSegmentationNode", "Phantom segmentation")
    node.SetReferenceImageGeometryParameterFromVolumeNode(volumes.get("T1CE") or next(iter(volumes.values())))
    for role, region in ((TUMOR, case.tumor), (PARENCHYMA, case.parenchyma)):
        if region and region.shared:
            voxels, matrix = from_image(region.shared.image)
            labelmap = slicer.vtkOrientedImageData()
            labelmap.ShallowCopy(voxels)
            labelmap.SetImageToWorldMatrix(matrix)
            node.AddSegmentFromBinaryLabelmapRepresentation(labelmap, region.shared.name, rgb(REGION_COLORS[role]))
    node.CreateDefaultDisplayNodes()
    scene.GetSubjectHierarchyNode().CreateItem(examination, node)
    return Inputs(volumes=volumes, regions=match_regions(study, node), clinical=case.clinical)


def add_entry(scene: Any, study: Study, entry: CohortEntry, defaults: Mapping[str, str]) -> tuple[Inputs, list[str]]:
    """As much of a patient as can be read, since problems are a reason to look, and why the rest cannot."""
    _remove_opened(scene)
    options = {**defaults, **{name: str(value) for name, value in entry.options.items()}}
    scans, masks, problems = {}, {}, []
    for role, path in {str(role): path for role, path in entry.files.items()}.items():
        try:
            if role in SEQUENCES:
                scans[role] = read_scan(path, sequence=role)
            else:
                read_segmentation(path)  # for its plain refusal, where Slicer's reader would fill the log
                masks[role] = path
        except BrainradError as error:
            problems.append(str(error))
    examination = _add_subject(scene, entry.name)
    volumes = _add_volumes(scene, examination, scans, entry.patient)
    nodes = {path: _add_segmentation(scene, examination, path, entry.patient) for path in dict.fromkeys(masks.values())}
    for node in (*volumes.values(), *nodes.values()):
        node.SetAttribute(_OPENED, "1")
    files = {role: nodes[path] for role, path in masks.items()}
    inputs = Inputs(
        volumes=volumes,
        regions=_regions(study, files, options),
        clinical=entry.values,
        drawn_on=options.get("drawn_on", "").upper() or None,
        align="never" if options.get("align", "").lower() == "never" else "auto",
        lesion=int(lesion) if (lesion := options.get("lesion", "").removesuffix(".0")).isdecimal() else None,
    )
    return inputs, problems


def _regions(study: Study, files: Mapping[str, Any], options: Mapping[str, str]) -> dict[str, Segments]:
    if PARENCHYMA in regions_of(study) and TUMOR in files and not any(role.startswith(PARENCHYMA) for role in files):
        files = {**files, PARENCHYMA: files[TUMOR]}
    regions: dict[str, Segments] = {}
    for role, node in files.items():
        region = role.partition("_")[0]
        choice, named = options.get(f"{region}_segment"), match_regions(study, node).get(region)
        with suppress(MaskError):  # the Patient tab then asks for it
            found = named if named and not choice else find_segments(node, choice, region)
            if region == TUMOR or found != regions.get(TUMOR):
                regions[role] = found
    return regions


def _add_subject(scene: Any, name: str) -> int:
    hierarchy = scene.GetSubjectHierarchyNode()
    return hierarchy.CreateStudyItem(hierarchy.CreateSubjectItem(hierarchy.GetSceneItemID(), name), "MRI")


def _add_volumes(scene: Any, examination: int, scans: Mapping[str, Scan], patient: str) -> dict[str, Any]:
    volumes = {}
    for sequence, scan in scans.items():
        voxels, matrix = from_image(scan.image)
        node = volumes[sequence] = scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", f"{patient} {sequence}")
        node.SetIJKToRASMatrix(matrix)
        node.SetAndObserveImageData(voxels)
        node.CreateDefaultDisplayNodes()
        keep_header(node, scan)
        scene.GetSubjectHierarchyNode().CreateItem(examination, node)
    return volumes


def _add_segmentation(scene: Any, examination: int, path: Any, patient: str) -> Any:
    """Through Slicer's own reader, so that a corrected outline saves back to its file."""
    node = scene.AddNewNodeByClass("vtkMRMLSegmentationNode", f"{patient} {path.name.partition('.')[0]}")
    node.CreateDefaultDisplayNodes()
    node.AddDefaultStorageNode(str(path))
    node.GetStorageNode().ReadData(node)
    scene.GetSubjectHierarchyNode().CreateItem(examination, node)
    return node


def _remove_opened(scene: Any) -> None:
    """Close earlier patients from the grid, unless the user has drawn on them or added to them."""
    hierarchy = scene.GetSubjectHierarchyNode()
    for subject in children(hierarchy, hierarchy.GetSceneItemID()):
        nodes = list(filter(None, map(hierarchy.GetItemDataNode, children(hierarchy, subject, recursive=True))))
        if nodes and all(node.GetAttribute(_OPENED) and not _is_edited(node) for node in nodes):
            for node in nodes:
                remove_node(scene, node)
            hierarchy.RemoveItem(subject)


def _is_edited(node: Any) -> bool:
    return node.IsA("vtkMRMLSegmentationNode") and node.GetModifiedSinceRead()
