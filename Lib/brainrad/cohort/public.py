"""The layouts of nnU-Net and of public collections: BraTS, UPENN-GBM and UCSF-PDGM."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from brainrad.cohort.cohort import CohortEntry, FileMatch, patient_entries
from brainrad.core.case import TUMOR, Role
from brainrad.core.errors import TableError
from brainrad.imaging import names

# These collections name each file for its examination. The group is the person.
_EXAMINATION = re.compile(r"(UPENN-GBM-\d{5})_\d\d|(UCSF-PDGM-\d{3,4})(?:_FU\d+d)?|(BraTS-[A-Z]+-\d{5})-\d{3}")
# A file that a collection hands out in two versions, the name of the one that is used, and why the other is not.
_VERSIONS = (
    (r"(UCSF-PDGM-.*)_bias", r"\1", "the bias-corrected copy of a scan"),
    (r"(UPENN-GBM-.*)_unstripped", r"\1", "the copy of a scan with its skull"),
    (r"(UPENN-GBM-.*)_automated_approx_segm", r"\1_segm", "an automatic mask, beside a corrected one"),
    (r"(.*_GlistrBoost)", r"\1_ManuallyCorrected", "an automatic mask, beside a corrected one"),
)


def examination_in(name: str) -> str | None:
    """Return the id of a public collection's examination that a file's or folder's name starts with."""
    found = _EXAMINATION.match(name)
    return found[0] if found else None


def superseded(paths: Iterable[Path]) -> dict[Path, str]:
    """Return the files of which another version is used, with the reason."""
    stems = {path: names.IMAGE_SUFFIX.sub("", path.name) for path in paths}
    return {
        path: reason
        for path, stem in stems.items()
        for pattern, better, reason in _VERSIONS
        if (found := re.fullmatch(pattern, stem)) and found.expand(better) in stems.values()
    }


def without_later_scans(entries: Sequence[CohortEntry]) -> list[CohortEntry]:
    """Leave out all but a person's first examination, since two would sit on both sides of a validation."""
    first: dict[str, str] = {}
    later = {}
    for patient in sorted({entry.patient for entry in entries}):
        if found := _EXAMINATION.fullmatch(patient.rpartition("/")[2]):
            earliest = first.setdefault(next(filter(None, found.groups())), patient)
            if earliest != patient:
                later[patient] = f"This is a later scan of the same person as {earliest}."
    return [replace(entry, left_out=later.get(entry.patient, entry.left_out)) for entry in entries]


def is_nnunet(root: Path) -> bool:
    return (root / "imagesTr").is_dir()


def nnunet_entries(root: Path, images: Sequence[Path], wanted: tuple[Role, ...]) -> list[CohortEntry]:
    """Match imagesTr/CASE_0000 and labelsTr/CASE, and the same of the test set. dataset.json names the channels."""
    try:
        dataset = json.loads((root / "dataset.json").read_bytes())
        channels = {int(key): str(name) for key, name in (dataset.get("channel_names") or dataset["modality"]).items()}
    except (OSError, ValueError, KeyError, AttributeError) as cause:
        raise TableError(f"{root} is laid out for nnU-Net, but has no dataset.json that names its channels.") from cause
    cases: dict[str, dict[Path, tuple[Role, str]]] = {}
    for path in images:
        stem = names.IMAGE_SUFFIX.sub("", path.name)
        if path.parent in (root / "labelsTr", root / "labelsTs"):
            cases.setdefault(stem, {})[path] = Role(TUMOR), f"in {path.parent.name}"
        elif path.parent in (root / "imagesTr", root / "imagesTs") and (found := re.fullmatch(r"(.+)_(\d{4})", stem)):
            channel = channels.get(int(found[2]), "unnamed")
            role = Role(sequence=names.sequence_of(channel) or channel.upper())
            cases.setdefault(found[1], {})[path] = role, f"{channel} in dataset.json"
    return [
        replace(entry, reasons={str(path): reason for path, (_, reason) in files.items()})
        for case, files in cases.items()
        for entry in patient_entries(case, [FileMatch(role, path) for path, (role, _) in files.items()], wanted, files)
    ]
