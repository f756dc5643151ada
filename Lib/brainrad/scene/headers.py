"""What the file behind a node says, and its node does not: DICOM tags, the phantom mark and its grid.

Slicer loads this at start-up, so the functions import what they need.
"""

import json
import os
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from typing import Any

import slicer

from brainrad.core.case import FileGrid

# Node attributes, for phantoms and for volumes that we load ourselves. Saved scenes keep them.
_TAGS, _PHANTOM = "BrainTumorRadiomics.Tags", "BrainTumorRadiomics.Phantom"
_GRID = "BrainTumorRadiomics.Grid"


@dataclass(frozen=True)
class Header:
    tags: dict[str, str] = field(default_factory=dict)
    synthetic: bool = False
    grid: FileGrid | None = None


def file_of(node: Any) -> str:
    """Return where the node was loaded from or saved to, if anywhere."""
    storage = node.GetStorageNode()
    return (storage and storage.GetFileName() and storage.GetFullNameFromFileName()) or ""


def dicom_files(node: Any, most: int | None = None) -> list[str]:
    """Return the files of a volume from the DICOM browser, where the database still has them all."""
    # These volumes name their slices, also after they are saved in another format.
    database, slices = getattr(slicer, "dicomDatabase", None), (node.GetAttribute("DICOM.instanceUIDs") or "").split()
    files = [database.fileForInstance(uid) for uid in slices[:most]] if database and database.isOpen else []
    return files if all(map(os.path.isfile, files)) else []


def header_of(node: Any) -> Header:
    if kept := node.GetAttribute(_TAGS):
        grid = node.GetAttribute(_GRID)
        return Header(
            json.loads(kept), node.GetAttribute(_PHANTOM) == "1", FileGrid(**json.loads(grid)) if grid else None
        )
    path = next(iter(dicom_files(node, most=1)), file_of(node))
    return _read(path, os.path.getmtime(path)) if os.path.isfile(path) else Header()


def keep_header(node: Any, header: Header) -> None:
    """Put a header into the node's attributes, without the tags that identify the patient."""
    from brainrad.imaging.identity import without_identity

    node.SetAttribute(_TAGS, json.dumps(without_identity(header.tags)))
    node.SetAttribute(_PHANTOM, str(int(header.synthetic)))
    if header.grid:
        node.SetAttribute(_GRID, json.dumps(asdict(header.grid)))


def remove_identities_on_loading(scene: Any) -> None:
    """Scenes of format 1 hold patients' names, IDs and birth dates. Remove those as soon as one is loaded."""

    def remove(*_event: object) -> None:
        for node in scene.GetNodes():
            if node.GetAttribute(_TAGS):
                keep_header(node, header_of(node))

    remove()
    scene.AddObserver(scene.EndImportEvent, remove)


@lru_cache(maxsize=256)
def _read(path: str, modified: float) -> Header:
    from brainrad.imaging.read import read_header

    return Header(*read_header(path))
