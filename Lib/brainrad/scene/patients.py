"""Put a phantom or a cohort's patient into the scene, under a subject of their own."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import slicer

from brainrad.cohort.cohort import CohortEntry
from brainrad.core.case import PARENCHYMA, TUMOR, Case, Region, Role, Scan
from brainrad.core.errors import BrainradError, MaskError
from brainrad.core.options import RegionOptions
from brainrad.imaging.drawing_scan import with_drawing_scan
from brainrad.imaging.masks import Segmentation, read_segmentation
from brainrad.imaging.names import region_of
from brainrad.imaging.read import read_scan
from brainrad.imaging.segments import holds_region, lacks_region, region_file
from brainrad.imaging.volume import Volume
from brainrad.scene.grids import from_image
from brainrad.scene.headers import Header, keep_header
from brainrad.scene.inputs import Inputs, match_regions
from brainrad.scene.outputs import children, remove_node
from brainrad.scene.segments import add_segment, available_segments, find_segments, is_truncated
from brainrad.scene.turns import Turns
from brainrad.studies.study import Study

# Marks what was opened from a folder or from a cohort's grid.
_OPENED = "BrainTumorRadiomics.Opened"


@dataclass(frozen=True)
class ScanVoxels:
    """A scan as VTK holds it, with the range of gray levels to show."""

    voxels: Any
    ijk_to_ras: Any
    window: tuple[float, float]
    header: Header


def scan_voxels(scan: Scan) -> ScanVoxels:
    """Do the slow part of showing a scan. This touches no node, so any thread may run it."""
    sample = Volume.stored(scan.image).array[:, ::3, ::3]
    finite = sample[np.isfinite(sample)]
    # These are the percentiles of Slicer's automatic window.
    low, high = np.percentile(finite, [0.1, 99.9]) if finite.size else (0, 1)
    return ScanVoxels(*from_image(scan.image), (low, high), Header(dict(scan.tags), scan.synthetic, scan.grid))


def add_volume(scene: Any, scan: ScanVoxels, name: str, *, hidden: bool = False) -> Any:
    """A hidden volume is neither listed nor saved."""
    node = slicer.vtkMRMLScalarVolumeNode()
    node.SetName(name)
    node.SetHideFromEditors(hidden)
    node.SetSaveWithScene(not hidden)
    node.SetIJKToRASMatrix(scan.ijk_to_ras)
    keep_header(node, scan.header)
    scene.AddNode(node)
    node.CreateDefaultDisplayNodes()
    display = node.GetDisplayNode()
    display.SetSaveWithScene(not hidden)
    display.AutoWindowLevelOff()
    display.SetWindowLevelMinMax(*scan.window)
    node.SetAndObserveImageData(scan.voxels)
    return node


def add_phantom(scene: Any, study: Study, case: Case) -> Turns[Inputs]:
    examination, volumes = _add_subject(scene, "Phantom (synthetic)"), {}
    for sequence, scan in case.scans.items():
        volumes[sequence] = add_volume(scene, scan_voxels(scan), f"Phantom {sequence}")
        scene.GetSubjectHierarchyNode().CreateItem(examination, volumes[sequence])
        yield
    node = scene.AddNewNodeByClass("vtkMRMLSegmentationNode", "Phantom segmentation")
    node.SetReferenceImageGeometryParameterFromVolumeNode(volumes.get("T1CE") or next(iter(volumes.values())))
    for name, region in case.regions.items():
        if region.shared:
            add_segment(node, region.shared.image, region.shared.name, name)
    node.CreateDefaultDisplayNodes()
    scene.GetSubjectHierarchyNode().CreateItem(examination, node)
    yield
    return Inputs(volumes=volumes, regions=match_regions(study, node), clinical=case.clinical)


@dataclass(frozen=True)
class EntryImages:
    """What could be read of an entry's files, and why the rest could not."""

    scans: Mapping[str, ScanVoxels]
    masks: Mapping[Role, Path]
    segmentations: Mapping[Path, Segmentation]
    problems: tuple[str, ...]


def read_images(entry: CohortEntry, defaults: RegionOptions) -> EntryImages:
    """Read as much as can be, since a problem is a reason to look. This touches no node, so any thread may run it."""
    scans, masks, problems = dict[str, Scan](), {}, []
    segmentations = {}
    for role, path in sorted(entry.files.items(), key=lambda file: bool(file[0].region)):
        try:
            if role.region:
                # This refuses plainly, where Slicer's reader would fill the log.
                segmentations[path] = read_segmentation(path, scans)
                masks[role] = path
                # This reads the file, which choosing the segments then need not.
                is_truncated(str(path))
            else:
                scans[str(role)] = read_scan(path, sequence=role.sequence)
        except BrainradError as error:
            problems.append(str(error))
    if (tumor := masks.get(Role(TUMOR))) and entry.spare_scans:
        with suppress(BrainradError):  # Apply asks for the scan that the mask was drawn on, if it is still missing.
            scans = _with_drawing_scan(scans, segmentations[tumor], entry, entry.region_options(defaults))
    shown = {sequence: scan_voxels(scan) for sequence, scan in scans.items()}
    return EntryImages(shown, masks, segmentations, tuple(problems))


def _with_drawing_scan(
    scans: Mapping[str, Scan], read: Segmentation, entry: CohortEntry, options: RegionOptions
) -> dict[str, Scan]:
    """All segments of a file lie on one grid, so any of them tells which scan that is."""
    mask = replace(read, segments=tuple(one for one in read.segments if not one.empty)[:1]).mask()
    case = Case(scans=scans, regions={TUMOR: Region(mask)}, options=options)
    return dict(with_drawing_scan(case, [(str(match.role), match.path) for match in entry.spare_scans]).scans)


def add_entry(
    scene: Any, study: Study, entry: CohortEntry, defaults: RegionOptions, images: EntryImages
) -> Turns[tuple[Inputs, list[str]]]:
    """Load a patient from the `images` that were read of them, and say which segments could not be chosen."""
    options, masks, problems = entry.region_options(defaults), dict(images.masks), []
    yield from _remove_opened(scene)
    examination, volumes, nodes = _add_subject(scene, entry.name), {}, {}

    def opened(node: Any) -> Any:
        node.SetAttribute(_OPENED, "1")
        scene.GetSubjectHierarchyNode().CreateItem(examination, node)
        return node

    for sequence, scan in images.scans.items():
        volumes[sequence] = opened(add_volume(scene, scan, f"{entry.patient} {sequence}"))
        yield
    for path, read in images.segmentations.items():
        name = f"{entry.patient} {path.name.partition('.')[0]}"
        nodes[path] = opened(scene.AddNewNodeByClass("vtkMRMLSegmentationNode", name))
        nodes[path].CreateDefaultDisplayNodes()
        yield
        _fill_segmentation(nodes[path], path, read, volumes)
        yield
    choices, regions = {TUMOR: options.tumor_segment, PARENCHYMA: options.parenchyma_segment}, {}
    if PARENCHYMA in study.recipe.drawn_regions and all(role.region == TUMOR for role in masks):
        masks |= {
            Role(PARENCHYMA, role.sequence): path
            for role, path in masks.items()
            if holds_region(available_segments(nodes[path]), choices[PARENCHYMA], PARENCHYMA)
        }
    for name, given in (options.regions or {}).items():
        file, choices[name] = region_file(given)
        if file is None and Role(name) not in masks and Role(TUMOR) in masks:
            masks[Role(name)] = masks[Role(TUMOR)]
        if Role(name) in masks and lacks_region(available_segments(nodes[masks[Role(name)]]), choices[name]):
            del masks[Role(name)]
    for role, path in masks.items():
        yield
        try:
            regions[role] = find_segments(nodes[path], choices.get(str(role.region)), str(role.region))
        except MaskError as error:
            problems.append(str(error))
    return Inputs(volumes=volumes, regions=regions, clinical=entry.values, options=options), problems


def _add_subject(scene: Any, name: str) -> int:
    hierarchy = scene.GetSubjectHierarchyNode()
    return hierarchy.CreateStudyItem(hierarchy.CreateSubjectItem(hierarchy.GetSceneItemID(), name), "MRI")


def _fill_segmentation(node: Any, path: Path, read: Segmentation, volumes: Mapping[str, Any]) -> None:
    """Load a mask through Slicer's own reader, so that a corrected outline saves back to its file."""
    if not read.tags:
        node.AddDefaultStorageNode(str(path))
        node.GetStorageNode().ReadData(node)
        return
    # Slicer reads DICOM masks only through its database, and RTSTRUCT only with an extension.
    if read.reference:
        node.SetReferenceImageGeometryParameterFromVolumeNode(volumes[read.reference])
    for segment in read.segments:
        inside = read.labels.array[..., segment.layer] == segment.value
        add_segment(node, Volume(inside, read.labels.affine).image(), segment.name, region_of(segment.name) or TUMOR)


def _remove_opened(scene: Any) -> Turns[None]:
    """Close the patients who were opened earlier, unless the user has drawn on them or added to them."""
    hierarchy = scene.GetSubjectHierarchyNode()
    subjects = {
        subject: list(filter(None, map(hierarchy.GetItemDataNode, children(hierarchy, subject, recursive=True))))
        for subject in children(hierarchy, hierarchy.GetSceneItemID())
    }
    for subject, nodes in subjects.items():
        if nodes and all(node.GetAttribute(_OPENED) and not _is_edited(node) for node in nodes):
            for node in nodes:
                remove_node(scene, node)
                yield
            hierarchy.RemoveItem(subject)


def _is_edited(node: Any) -> bool:
    return node.IsA("vtkMRMLSegmentationNode") and node.GetModifiedSinceRead()
