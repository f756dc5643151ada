"""Which nodes belong to one examination. With two patients in a scene, nothing is matched across them."""

import itertools
from collections.abc import Collection, Iterable, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

from brainrad.core.errors import InputError
from brainrad.imaging import names, tags
from brainrad.imaging.identity import identity_digest
from brainrad.scene.dicom import sequence_of_node
from brainrad.scene.headers import file_of, header_of

_BIDS_FOLDERS = ("anat", "dwi")
# The role under which a segmentation refers to the labelmap that it was made from. Saved scenes keep it.
SOURCE = "BrainTumorRadiomics.Source"


@dataclass(frozen=True)
class NodeOrigin:
    """Where a node comes from, as far as anything tells. An empty field is unknown."""

    # Items of the subject hierarchy.
    subject: int = 0
    study: int = 0
    folder: int = 0
    # For nodes at its top: the DICOM study, or else the file's directory and an id that leads the name.
    uid: str = ""
    directory: str = ""
    prefix: str = ""

    @property
    def has_no_study(self) -> bool:
        return not (self.subject or self.study or self.uid)

    def allows(self, other: "NodeOrigin") -> bool:
        return all(a == b for a, b in zip(astuple(self), astuple(other), strict=True) if a and b)


def reference_volume(segmentation: Any) -> Any:
    return segmentation.GetNodeReference(segmentation.GetReferenceImageGeometryReferenceRole())


def origin_of(node: Any) -> NodeOrigin:
    hierarchy = node.GetScene().GetSubjectHierarchyNode()
    item = hierarchy.GetItemByDataNode(node)
    subject, study, folder = (
        item and hierarchy.GetItemAncestorAtLevel(item, level) for level in ("Patient", "Study", "Folder")
    )
    if subject or study or folder:
        return NodeOrigin(subject, study, 0 if subject or study else folder)
    is_segmentation = node.IsA("vtkMRMLSegmentationNode")
    if is_segmentation and (reference := reference_volume(node) or node.GetNodeReference(SOURCE)):
        return origin_of(reference)
    if not is_segmentation and (uid := identity_digest(header_of(node).tags, tags.STUDY)):
        return NodeOrigin(uid=uid)
    directory = Path(file_of(node)).parent
    directory = directory.parent if directory.name in _BIDS_FOLDERS else directory
    return NodeOrigin(directory=str(directory) if file_of(node) else "", prefix=_prefix(node.GetName()))


def place_beside(node: Any, other: Any) -> None:
    hierarchy = node.GetScene().GetSubjectHierarchyNode()
    hierarchy.CreateItem(hierarchy.GetItemParent(hierarchy.GetItemByDataNode(other)), node)


def _prefix(name: str) -> str:
    """Return the "case 12" of Case_12_T2 or Case_12_seg."""
    lead = itertools.takewhile(lambda w: not (names.sequences_in(w) or names.is_mask(w)), names.words(name).split())
    prefix = " ".join(lead)
    return prefix if any(map(str.isdigit, prefix)) else ""


def visible_nodes(scene: Any, kind: str) -> list[Any]:
    """Return the nodes that a selector would list: of this very class, and not hidden."""
    nodes = (scene.GetNthNodeByClass(index, kind) for index in range(scene.GetNumberOfNodesByClass(kind)))
    return [node for node in nodes if node.GetClassName() == kind and not node.GetHideFromEditors()]


def named_volumes(scene: Any) -> list[tuple[str, Any]]:
    """Return the gray-scale volumes whose tags or names say which sequence they are."""
    nodes = visible_nodes(scene, "vtkMRMLScalarVolumeNode")
    return [(sequence, node) for node in nodes if (sequence := sequence_of_node(node))]


def match_volumes(scene: Any, sequences: Sequence[str], anchor: Any = None) -> dict[str, Any]:
    """Return the volumes, by sequence, that certainly belong with `anchor`, a segmentation or a volume."""
    groups: dict[NodeOrigin, list[tuple[str, Any]]] = {}
    for sequence, node in named_volumes(scene):
        groups.setdefault(origin_of(node), []).append((sequence, node))
    own = origin_of(anchor) if anchor else NodeOrigin()
    origins = (
        [own]
        if anchor and own in groups and own != NodeOrigin()
        else [origin for origin in groups if own.allows(origin)]
    )
    if len(origins) != 1:
        return {}
    found = [sequence for sequence, _ in groups[origins[0]]]
    # One DICOM study may well have two T2s. Among loose files, they are the sign of a second patient.
    if origins[0].has_no_study and len(set(found)) < len(found):
        return {}
    return {name: node for name, node in groups[origins[0]] if name in sequences and found.count(name) == 1}


def may_belong(segmentation: Any, volume: Any) -> bool:
    """Tell whether nothing speaks against it, and the segmentation has no volumes of its own instead."""
    own, other = origin_of(segmentation), origin_of(volume)
    taken = own != NodeOrigin() and any(origin_of(node) == own for _, node in named_volumes(volume.GetScene()))
    return own == other or (own.allows(other) and not taken)


def match_segmentation(scene: Any, volumes: Collection[Any]) -> Any:
    """Return the one segmentation that belongs with `volumes`, if there is just one."""
    nodes = visible_nodes(scene, "vtkMRMLSegmentationNode")
    nodes = [node for node in nodes if all(may_belong(node, volume) for volume in volumes)]
    return nodes[0] if len(nodes) == 1 else None


def check_nodes_belong_together(volumes: Iterable[Any], segmentations: Iterable[Any]) -> None:
    """Refuse nodes of different subjects or studies, and a mask on a volume when its own is loaded beside it."""
    volumes, segmentations = list(volumes), list(segmentations)
    if gone := next((node for node in (*volumes, *segmentations) if not node.GetScene()), None):
        raise InputError(f"{gone.GetName()} is no longer in the scene.")
    references = filter(None, map(reference_volume, segmentations))
    origins = {node: origin_of(node) for node in (*volumes, *segmentations, *references)}
    remedy = "If they do belong together, put them under one study in the Data module."
    for (a, first), (b, second) in itertools.combinations(origins.items(), 2):
        for field, kind in (("subject", "subjects"), ("study", "studies"), ("uid", "DICOM studies")):
            if len({getattr(first, field), getattr(second, field)} - {0, ""}) == 2:
                raise InputError(f"{a.GetName()} and {b.GetName()} belong to different {kind}. {remedy}")
    for mask, volume in itertools.product(segmentations, volumes):
        if origins[mask] not in (NodeOrigin(), origins[volume]):
            named = named_volumes(volume.GetScene())
            for sequence, other in named:
                if (sequence, volume) in named and origin_of(other) == origins[mask]:
                    raise InputError(
                        f"{mask.GetName()} came with {other.GetName()}, so {volume.GetName()} may be another "
                        f"patient's. Choose that patient's segmentation, or None to draw one. {remedy}"
                    )
