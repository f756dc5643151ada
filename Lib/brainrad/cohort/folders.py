"""Cohorts kept in folders: one per patient, BIDS, a public collection, or all files side by side."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from brainrad.cohort.cohort import CohortEntry
from brainrad.cohort.matching import match_patient
from brainrad.cohort.public import examination_in, is_nnunet, nnunet_entries, without_later_scans
from brainrad.core.case import Role
from brainrad.core.errors import LimitError, TableError
from brainrad.imaging import names
from brainrad.studies.study import Study

MAX_FOLDERS = 100_000

_GROUPS = re.compile(r"hgg|lgg|data(set)?|patients|subjects|cases|nifti|.*(training|validation)_?data.*")
_SPLITS = {"train": "train", "training": "train", "external": "external"} | dict.fromkeys(
    ("internal", "test", "testing", "val", "validation"), "internal"
)
_ROLE = re.compile(r"(image|scan|mask|label|seg|segmentation|roi)s?", re.IGNORECASE)
_TEMPLATE_SPACE = re.compile(r"_space-(mni|icbm|sri|tal|fs|ixi|oasis|unc)", re.IGNORECASE)


def folder_entries(study: Study, root: Path, wanted: tuple[Role, ...]) -> list[CohortEntry]:
    images = [image for image in images_under(root) if image != root]
    if not images:
        raise TableError(f"{root} holds no NIfTI, NRRD or MHA files and no DICOM series.")
    folders = _subfolders(root)
    if is_nnunet(root):
        return nnunet_entries(root, images, wanted)
    if any(folder.name.startswith("sub-") for folder in folders):
        patients = _bids_patients(root, images)
    elif any(folder.name.startswith("images_structural") for folder in folders):  # UPENN-GBM
        patients = {}
        for image in images:
            if examination := examination_in(image.name):
                patients.setdefault(examination, []).append(image)
    elif _is_flat(root, images, folders):
        patients = {}
        for image in images:
            unnamed = root.name if image.parent == root else names.IMAGE_SUFFIX.sub("", image.name)
            patients.setdefault(_flat_patient(image) or unnamed, []).append(image)
    else:
        return without_later_scans(_patient_folders(study, root, images, wanted))
    entries = [entry for name, own in patients.items() for entry in match_patient(name, root, own, wanted)]
    return without_later_scans(entries)


def _is_flat(root: Path, images: list[Path], folders: list[Path]) -> bool:
    """Whether the files of all patients lie side by side, or in a folder for each role such as T2 and masks."""
    files = [image for image in images if image.is_file()]
    if len({_flat_patient(file) for file in files if file.parent == root}) > len(folders):
        return True
    roles = [folder for folder in folders if names.sequence_of(folder.name) or _ROLE.fullmatch(folder.name)]
    return len(roles) > 1 and len(files) == len(images) and all(file.parent in roles for file in files)


def _subfolders(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_dir() and names.is_visible(path.name))


def images_under(root: Path) -> Iterator[Path]:
    """Yield the image files and the folders that hold DICOM files, at any depth."""
    for count, (folder, paths) in enumerate(names.visible_files(root)):
        if count > MAX_FOLDERS:
            raise LimitError(f"{root} holds over {MAX_FOLDERS:,} folders. Choose the folder that holds the patients.")
        yield from (path for path in paths if names.IMAGE_SUFFIX.search(path.name))
        if any(names.is_dicom(path) for path in paths if path.name != "DICOMDIR"):
            yield folder


def _flat_patient(image: Path) -> str:
    """Return the patient that a file's name starts with: p01, for p01_t1.nii.gz and p01_seg.nii.gz."""
    parts = re.split(r"(?=[-_ .])", names.IMAGE_SUFFIX.sub("", image.name))
    if names.sequences_in(parts[0]) or names.is_mask(parts[0]):
        return ""
    said = [bool(names.sequences_in(part) or names.is_mask(part) or names.reader_in(part)) for part in parts[1:]]
    return "".join(parts[: 1 + said.index(True)]) if any(said) else ""


def _bids_patients(root: Path, images: list[Path]) -> dict[str, list[Path]]:
    patients: dict[str, list[Path]] = {f.name: [] for f in _subfolders(root) if f.name.startswith("sub-")}
    for image in images:
        parts = image.relative_to(root).parts
        subject = next((part.partition("_")[0] for part in parts if part.startswith("sub-")), None)
        if subject and parts[0] != "sourcedata" and not _TEMPLATE_SPACE.search(image.name):
            patients.setdefault(subject, []).append(image)
    return {subject: _outlined_session(root, own) for subject, own in patients.items()}


def _outlined_session(root: Path, images: list[Path]) -> list[Path]:
    """Return the masks, and the scans that go with them: of their session, and of their pipeline where it has any."""
    places = {image: image.relative_to(root).parts for image in images}
    sessions = {image: next((part for part in places[image] if part.startswith("ses-")), "") for image in images}
    masks = [image for image in images if names.mask_region(image.name)]
    if len(outlined := {sessions[mask].partition("_")[0] for mask in masks}) == 1 and outlined != {""}:
        images = [image for image in images if sessions[image].partition("_")[0] in outlined]
    scans = [image for image in images if image not in masks and not names.is_mask(image.name)]
    pipelines = {places[mask][:2] for mask in masks if places[mask][0] == "derivatives"}
    processed = [scan for scan in scans if places[scan][:2] in pipelines and names.sequence_of(scan.name)]
    raw = [scan for scan in scans if places[scan][0] != "derivatives"]
    replaced = {names.sequence_of(scan.name) for scan in processed}
    return [*masks, *processed, *(scan for scan in raw if names.sequence_of(scan.name) not in replaced)]


def _patient_folders(study: Study, root: Path, images: list[Path], wanted: tuple[Role, ...]) -> list[CohortEntry]:
    labels = {name.casefold(): label for label, full in study.classes.items() for name in (label, full)}
    groups = {name: {"label": label} for name, label in {**labels, **study.aliases}.items()}
    groups |= {name: {"split": split} for name, split in _SPLITS.items()}
    inside: dict[Path, list[Path]] = {}
    for image in images:
        for folder in (image, *image.parents):
            inside.setdefault(folder, []).append(image)
    folders = list(_folders_of_patients(root, groups, inside))
    counts = Counter(folder.name.casefold() for folder in folders)
    entries = []
    for folder in folders:
        name = folder.name if counts[folder.name.casefold()] == 1 else folder.relative_to(root).as_posix()
        if name == f"{examination_in(name)}_nifti":  # UCSF-PDGM
            name = name.removesuffix("_nifti")
        above = folder.parent.relative_to(root).parts
        values = {key: value for group in above for key, value in groups.get(group.casefold(), {}).items()}
        entries += [replace(one, values=values) for one in match_patient(name, folder, inside.get(folder, []), wanted)]
    return entries


def _folders_of_patients(parent: Path, groups: Collection[str], inside: dict[Path, list[Path]]) -> Iterator[Path]:
    """Folders such as GBM or HGG group patients. Any other is one patient, even where it holds several visits."""
    for folder in _subfolders(parent):
        images, name = inside.get(folder, []), folder.name.casefold()
        is_nested = images and all(folder not in (image, image.parent) for image in images)
        is_public = any(image.parent.name.casefold().startswith(("brats", "ucsf-pdgm")) for image in images[:1])
        if is_nested and (name in groups or _GROUPS.fullmatch(name) or is_public):
            yield from _folders_of_patients(folder, groups, inside)
        else:
            yield folder
