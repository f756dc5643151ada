"""Cohorts kept in folders: one per patient, BraTS, BIDS, or all files side by side."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from brainrad.cohort.cohort import CohortEntry, FileMatch, patient_entries
from brainrad.core.case import Role
from brainrad.core.errors import LimitError, TableError
from brainrad.imaging import names
from brainrad.imaging.tags import DESCRIPTION
from brainrad.studies.study import Study

MAX_FOLDERS = 100_000

_GROUPS = re.compile(r"hgg|lgg|data(set)?|patients|subjects|cases|nifti|.*(training|validation)_?data.*")
_SPLITS = {"train": "train", "training": "train", "external": "external"} | dict.fromkeys(
    ("internal", "test", "testing", "val", "validation"), "internal"
)
_ROLE = re.compile(r"(image|scan|mask|label|seg|segmentation|roi)s?", re.IGNORECASE)
_BRATS = re.compile(r"(BraTS-[A-Z]+-\d{5})-\d{3}")
_TEMPLATE_SPACE = re.compile(r"_space-(mni|icbm|sri|tal|fs|ixi|oasis|unc)", re.IGNORECASE)


def folder_entries(study: Study, root: Path, wanted: tuple[Role, ...]) -> list[CohortEntry]:
    images = list(_images(root))
    if not images:
        raise TableError(f"{root} holds no NIfTI, NRRD or MHA files and no DICOM series.")
    folders = _subfolders(root)
    if any(folder.name.startswith("sub-") for folder in folders):
        patients = _bids_patients(root, images)
    elif _is_flat(root, images, folders):
        patients = {}
        for image in images:
            unnamed = root.name if image.parent == root else names.IMAGE_SUFFIX.sub("", image.name)
            patients.setdefault(_flat_patient(image) or unnamed, []).append(image)
    else:
        return _patient_folders(study, root, images, wanted)
    return [entry for name, own in patients.items() for entry in _entries(name, root, own, wanted)]


def _is_flat(root: Path, images: list[Path], folders: list[Path]) -> bool:
    """Whether the files of all patients lie side by side, or in a folder for each role such as T2 and masks."""
    files = [image for image in images if image.is_file()]
    if len({_flat_patient(file) for file in files if file.parent == root}) > len(folders):
        return True
    roles = [folder for folder in folders if names.sequence_of(folder.name) or _ROLE.fullmatch(folder.name)]
    return len(roles) > 1 and len(files) == len(images) and all(file.parent in roles for file in files)


def _subfolders(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_dir() and _is_visible(path.name))


def _is_visible(name: str) -> bool:
    return not name.startswith((".", "__MACOSX"))


def _images(root: Path) -> Iterator[Path]:
    """Yield the image files and DICOM series folders, at any depth."""
    for count, (place, folders, files) in enumerate(os.walk(root, followlinks=True)):
        if count > MAX_FOLDERS:
            raise LimitError(f"{root} holds over {MAX_FOLDERS:,} folders. Choose the folder that holds the patients.")
        here = Path(place).resolve()
        # A link back to a folder above would be walked without end.
        folders[:] = sorted(f for f in folders if _is_visible(f) and not here.is_relative_to((here / f).resolve()))
        paths = [Path(place, name) for name in sorted(files) if _is_visible(name)]
        yield from (path for path in paths if names.IMAGE_SUFFIX.search(path.name))
        if Path(place) != root and _first_dicom(paths):
            yield Path(place)


def _first_dicom(paths: Sequence[Path]) -> Path | None:
    likely = (path for path in paths if re.fullmatch(r"|\.(dcm|dicom|ima|\d+)", path.suffix.lower()))
    for path in islice((path for path in likely if path.name != "DICOMDIR" and path.is_file()), 3):
        try:
            with open(path, "rb") as file:
                if file.read(132)[128:] == b"DICM" or path.suffix.lower() == ".dcm":
                    return path
        except OSError:
            continue
    return None


def _series_description(folder: Path) -> str:
    from brainrad.imaging.read import read_header  # slow to import, and only DICOM needs it

    return read_header(_first_dicom(sorted(folder.iterdir())) or folder)[0].get(DESCRIPTION, "")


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
    entries, people = [], dict[str, str]()
    for folder in folders:
        name = folder.name if counts[folder.name.casefold()] == 1 else folder.relative_to(root).as_posix()
        above = folder.parent.relative_to(root).parts
        values = {key: value for group in above for key, value in groups.get(group.casefold(), {}).items()}
        brats = _BRATS.fullmatch(folder.name)
        first = people.setdefault(brats[1], name) if brats else name
        # Two scans of one person would sit on both sides of a validation.
        again = f"This is a later scan of the same person as {first}." if first != name else None
        for entry in _entries(name, folder, inside.get(folder, []), wanted):
            entries.append(replace(entry, values=values, left_out=again))
    return entries


def _folders_of_patients(parent: Path, groups: Collection[str], inside: dict[Path, list[Path]]) -> Iterator[Path]:
    """Folders such as GBM or HGG group patients. Any other is one patient, even where it holds several visits."""
    for folder in _subfolders(parent):
        images, name = inside.get(folder, []), folder.name.casefold()
        is_nested = images and all(folder not in (image, image.parent) for image in images)
        is_brats = any(image.parent.name.casefold().startswith("brats") for image in images[:1])
        if is_nested and (name in groups or _GROUPS.fullmatch(name) or is_brats):
            yield from _folders_of_patients(folder, groups, inside)
        else:
            yield folder


def _entries(patient: str, folder: Path, images: list[Path], wanted: tuple[Role, ...]) -> list[CohortEntry]:
    own_name = re.compile(rf"^{re.escape(patient.rpartition('/')[2])}(?![^\W_])", re.IGNORECASE)
    paths = {image: [own_name.sub("", part) for part in image.relative_to(folder).parts] or [""] for image in images}
    scans = {image: _sequences(image, parts) for image, parts in paths.items()}
    plain = {s for image, parts in paths.items() if not names.is_mask(parts[-1]) for s in scans[image]}
    matches = []
    for image, parts in paths.items():
        name, above = parts[-1], "".join(parts[-2:-1])
        # "tumor_t1" is a mask beside another T1, and the scan itself where there is no other.
        is_scan = image.is_dir() or not names.is_mask(name) or (scans[image] and not plain & set(scans[image]))
        if names.says_mask(name) or (names.says_mask(above) and image.is_file()) or not is_scan:
            if region := names.mask_region(f"{name} mask"):
                sequence = names.sequence_of(name.replace("space-", "")) or names.sequence_of(above)
                matches.append(FileMatch(Role(region, sequence), image, names.reader_in(" / ".join(parts))))
        elif len(scans[image]) == 1:
            matches.append(FileMatch(Role(sequence=scans[image][0]), image))
    return patient_entries(patient, matches, wanted, images)


def _sequences(image: Path, parts: list[str]) -> tuple[str, ...]:
    """Tell the sequence from the image's own name, else from its DICOM header, else from its folder's name."""
    if found := names.sequences_in(parts[-1]):
        return found
    if names.is_derived(parts[-1]):
        return ()
    if image.is_dir() and (found := names.sequences_in(_series_description(image))):
        return found
    is_nameless = re.fullmatch(r"(image|img|volume|scan|dicom|data|files)? ?\d*", names.words(parts[-1].split(".")[0]))
    return names.sequences_in(parts[-2]) if len(parts) > 1 and is_nameless else ()
