"""Which of one patient's files and DICOM series plays which role, and why."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from brainrad.cohort.cohort import CohortEntry, FileMatch, patient_entries
from brainrad.cohort.public import superseded
from brainrad.core.case import PARENCHYMA, SEQUENCES, TUMOR, Role
from brainrad.core.errors import BrainradError
from brainrad.core.recipe import Recipe
from brainrad.imaging import names, tags
from brainrad.imaging.sequence_diffusion import bval_tags
from brainrad.imaging.sequence_tags import Finding, identify, is_near_1000

if TYPE_CHECKING:
    from brainrad.imaging.dicom_series import Series

_NAMELESS = r"(image|img|volume|scan|dicom|data|files)? ?\d*"


@dataclass(frozen=True)
class _Image:
    """A file or a series, with the parts of its path below the patient's folder, less the patient's name."""

    path: Path
    parts: list[str]
    series: "Series | None"

    @property
    def name(self) -> str:
        return self.parts[-1]

    @property
    def above(self) -> str:
        return "".join(self.parts[-2:-1])

    def tag(self, key: str) -> str:
        return self.series.frames[0].header.get(key, "") if self.series else ""


def wanted_roles(recipe: Recipe, sequences: Sequence[str] | None, drawn_on: str | None) -> tuple[Role, ...]:
    """Return the roles to look for. `sequences` take the place of the recipe's."""
    # The scan that the masks were drawn on is needed to align the others, even where it is not measured.
    scans = dict.fromkeys(filter(None, [*(sequences or recipe.sequences), drawn_on]))
    return (*(Role(sequence=name) for name in scans), *map(Role, (TUMOR, PARENCHYMA) if recipe.ratios else (TUMOR,)))


def match_patient(patient: str, folder: Path, paths: list[Path], wanted: tuple[Role, ...]) -> list[CohortEntry]:
    """Return a patient's entries. `paths` are their image files, and the folders that hold their DICOM files."""
    try:
        images = _images(patient, folder, paths)
    except BrainradError as error:
        return [CohortEntry(patient=patient, doubts=(str(error),))]
    further = [role.sequence for role in wanted if role.sequence and role.sequence not in SEQUENCES]
    findings = {image.path: _findings(image, further) for image in images}
    plain = {one.sequence for image in images if not names.is_mask(image.name) for one in findings[image.path]}
    reasons, matches = {}, []
    for image in images:
        found = findings[image.path]
        sequences = {one.sequence for one in found if one.sequence}
        if _is_mask(image, sequences, plain):
            role = _mask_role(image, images, findings, further)
            reasons[image.path] = "not named as the tumor's mask" if not role else _mask_reason(image, role)
            if role:
                matches.append(FileMatch(role, image.path, names.reader_in(" / ".join(image.parts))))
        else:
            reasons[image.path] = "; ".join(dict.fromkeys(one.reason for one in found))
            matches += [FileMatch(Role(sequence=sequence), image.path) for sequence in sorted(sequences)]
    for rule in (_overlays, _brain_masks, _not_drawn_on, _reformats):
        dropped = rule(matches, {image.path: image for image in images})
        reasons |= dropped
        matches = [match for match in matches if match.path not in dropped]
    reasons |= (dropped := superseded(match.path for match in matches))
    matches = [match for match in matches if match.path not in dropped]
    entries = patient_entries(patient, _as_rivals(matches, images), wanted, reasons)
    used = {match.path for entry in entries for match in entry.matches}
    reasons |= {match.path: f"{match.role}, which is not measured" for match in matches if match.path not in used}
    return [replace(entry, reasons={str(path): reason for path, reason in reasons.items()}) for entry in entries]


def _images(patient: str, folder: Path, paths: list[Path]) -> list[_Image]:
    found: dict[Path, Series | None] = {path: None for path in paths if not path.is_dir()}
    if len(found) < len(paths):
        from brainrad.imaging.dicom_series import series_paths  # pydicom is slow to import, and only DICOM needs it

        found |= series_paths(Path(os.path.commonpath([path for path in paths if path.is_dir()])))
    own_name = re.compile(rf"^{re.escape(patient.rpartition('/')[2])}(?![^\W_])", re.IGNORECASE)
    return [
        _Image(path, [own_name.sub("", part) for part in path.relative_to(folder).parts] or [""], series)
        for path, series in found.items()
    ]


def _findings(image: _Image, further: Iterable[str]) -> list[Finding]:
    """Tell which sequences an image holds. A series may hold several, such as DWI with its ADC map."""
    if own := _named(image.name, further) or _named(image.tag(tags.DESCRIPTION), further):
        return [Finding(own, "by its name")]
    is_nameless = re.fullmatch(_NAMELESS, names.words(names.IMAGE_SUFFIX.sub("", image.name)))
    name = "" if names.series_key(image.path) else image.above if is_nameless else image.name
    if own := _named(name, further):
        return [Finding(own, "by its name")]
    if image.series:
        if len(image.series.frames) == 1:
            return [Finding(None, "a single slice")]
        kinds = [kind[0].header for kind in image.series.kinds]
    else:
        known, volumes = tags.sidecar_tags(image.path), []
        with suppress(BrainradError):  # Reading the scan says what is wrong with its .bval.
            volumes = [{tags.IMAGE_TYPE: "ORIGINAL"} | known | volume for volume in bval_tags(image.path)]
        kinds = volumes or [known]
    found = [(identify(kind, name), tags.b_value(kind)) for kind in kinds]
    if diffusion := [(one, b) for one, b in found if one.sequence == "DWI"]:
        # By its own tags, the b=0 image beside it may pass for T2.
        trace = [one for one, b in diffusion if b is None or is_near_1000(b)]
        unfit = Finding(None, f"diffusion at b={max(b or 0 for _, b in diffusion)}, not 1000")
        return [trace[0] if trace else unfit, *(one for one, _ in found if one.sequence == "ADC")]
    return [one for one, _ in found if one.sequence] or [found[0][0]]


def _named(name: str, sequences: Iterable[str]) -> str | None:
    """Return which of a recipe's further sequences, such as SWI, a name has as a word."""
    found = [one for one in sequences if names.has_word(re.escape(names.words(one)), names.words(name))]
    return found[0] if len(found) == 1 else None


def _is_mask(image: _Image, sequences: set[str], plain: set[str | None]) -> bool:
    if image.series:
        return image.series.is_mask
    # "tumor_t1" is a mask beside another T1, and the scan itself where there is no other.
    is_scan = not names.is_mask(image.name) or (sequences and not plain & sequences)
    return names.says_mask(image.name) or names.says_mask(image.above) or not is_scan


def _mask_role(
    mask: _Image, images: list[_Image], findings: Mapping[Path, list[Finding]], further: Iterable[str]
) -> Role | None:
    if mask.series:
        scan = _source_of(mask, images)
        sequence = findings[scan.path][0].sequence if scan else None
        # The descriptions of structure sets name the body part, so only the segments' own names can tell.
        return Role(names.region_of(mask.name) or TUMOR, sequence)
    if region := names.mask_region(f"{mask.name} mask"):
        name = mask.name.replace("space-", "")
        return Role(region, names.sequence_of(name) or _named(name, further) or names.sequence_of(mask.above))
    return None


def _source_of(mask: _Image, images: Iterable[_Image]) -> _Image | None:
    """Return the series that a SEG or an RTSTRUCT was drawn on."""
    scans = (image for image in images if image.series and not image.series.is_mask)
    return next((scan for scan in scans if mask.tag(tags.SERIES) == (scan.tag(tags.SERIES) or None)), None)


def _mask_reason(mask: _Image, role: Role) -> str:
    kind = f"DICOM {mask.tag(tags.MODALITY)}" if mask.series else "by its name"
    return f"{kind}, drawn on {role.sequence}" if role.sequence else kind


def _as_rivals(matches: list[FileMatch], images: list[_Image]) -> list[FileMatch]:
    """Every DICOM mask names a series, but one beside another mask is its rival, and not that sequence's own."""
    dicom = {image.path for image in images if image.series}
    masks = [match for match in matches if match.role.region == TUMOR]
    if len({(mask.role, mask.reader) for mask in masks if mask.path in dicom and mask.role.sequence}) == len(masks):
        return matches
    return [replace(m, role=Role(TUMOR)) if m in masks and m.path in dicom else m for m in matches]


def _stem(path: Path) -> Path:
    return path.with_name(names.IMAGE_SUFFIX.sub("", path.name) or path.name)


def _overlays(matches: list[FileMatch], images: Mapping[Path, _Image]) -> dict[Path, str]:
    """dcm2niix saves what a radiologist marked on a series, such as a caliper, under the scan's name and _ROI1."""
    stems = {str(_stem(path)) for path in images}
    return {
        match.path: "named as an overlay that dcm2niix saved"
        for match in matches
        if (found := re.fullmatch(r"(.+)_ROI\d+", str(_stem(match.path)))) and found[1] in stems
    }


def _brain_masks(matches: list[FileMatch], images: Mapping[Path, _Image]) -> dict[Path, str]:
    """Skull strippers write t1_mask, which is also the name of a tumor's mask on T1. Its size tells which it is."""
    masks = [match for match in matches if match.role.region == TUMOR]
    doubtful = [match.path for match in masks if names.has_word("mask", names.words(images[match.path].name))]
    if len(masks) < 2 or not doubtful:
        return {}
    from brainrad.imaging.masks import read_segmentation
    from brainrad.imaging.place import MAX_TUMOR_ML

    found = {}
    for path in doubtful:
        with suppress(BrainradError):
            segmentation = read_segmentation(path)
            ml = (segmentation.labels.array != 0).sum() * segmentation.labels.voxel_ml
            if len(segmentation.segments) == 1 and ml > MAX_TUMOR_ML:
                found[path] = f"a mask of {ml:,.0f} ml, so of the brain or the head"
    return found


def _not_drawn_on(matches: list[FileMatch], images: Mapping[Path, _Image]) -> dict[Path, str]:
    """Whoever drew a DICOM mask on one of several series of a sequence has chosen between them."""
    masks = [images[match.path] for match in matches if match.role.region == TUMOR]
    sources = {scan.path for mask in masks if (scan := _source_of(mask, images.values()))}
    settled = {match.role for match in matches if match.path in sources}
    kept = sources | {match.path for match in matches if match.role not in settled}
    return {m.path: f"the mask was drawn on another {m.role}" for m in matches if m.path not in kept}


def _reformats(matches: list[FileMatch], images: Mapping[Path, _Image]) -> dict[Path, str]:
    """A reformat is an interpolated copy of a series, so it is no rival to one that was acquired."""
    kinds = {match.path: set(images[match.path].tag(tags.IMAGE_TYPE).split("\\")) for match in matches}
    acquired = {match.role for match in matches if "ORIGINAL" in kinds[match.path]}
    return {
        match.path: f"a reformat, beside an acquired {match.role}"
        for match in matches
        if match.role in acquired and "DERIVED" in kinds[match.path] and kinds[match.path] & {"MPR", "REFORMATTED"}
    }
