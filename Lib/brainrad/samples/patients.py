"""One phantom patient, in memory or as files."""

import gzip
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from brainrad.charts.colors import REGION_COLORS
from brainrad.core.arrays import Array
from brainrad.core.case import EDEMA, PARENCHYMA, SEQUENCES, TUMOR, Case, Mask, Region, Scan
from brainrad.core.errors import InputError
from brainrad.core.files import PathLike
from brainrad.imaging.itk import silenced_stderr, unicode_names
from brainrad.imaging.read import PHANTOM_MARK
from brainrad.samples.head import ORIGIN, SHAPE, SPACING, depth, head_layers, paint
from brainrad.samples.lesions import LESIONS, PhantomLesion, ring_enhancing
from brainrad.studies.catalog import find_study
from brainrad.studies.study import Study

_NOISE = 0.025


def _image(voxels: Array) -> sitk.Image:
    image = sitk.GetImageFromArray(voxels)
    image.SetSpacing(SPACING)
    image.SetOrigin(ORIGIN)
    image.SetMetaData("ITK_FileNotes", PHANTOM_MARK)
    return image


def _region(name: str, inside: Array) -> Region:
    return Region(shared=Mask(_image(inside.astype(np.uint8)), name, segments=(name,)))


def phantom_labels(study: Study) -> list[str]:
    return list(study.classes) or ["negative", "positive"]


def _lesion(study: Study, rng: np.random.Generator, label: str) -> PhantomLesion:
    if study.name in LESIONS:
        return LESIONS[study.name](rng, label)
    # In a custom study the last class stands out, and each clinical variable is a number that says a little of it.
    last = label == phantom_labels(study)[-1]
    clinical = {name: round(float(rng.normal(55 if last else 48, 10)), 1) for name in study.predictors}
    return replace(ring_enhancing(rng, infiltrating=last), clinical=clinical)


def phantom_patient(study: Study | PathLike, label: str | None = None, seed: int = 0) -> Case:
    """Return a head with a lesion of class `label` (by default the study's first), on each of the study's sequences."""
    study = find_study(study)
    labels = phantom_labels(study)
    label = label or labels[0]
    if label not in labels:
        raise InputError(f"{study.name} has no class {label!r}. Choose from {', '.join(labels)}.")
    rng = np.random.default_rng([seed, labels.index(label)])
    lesion = _lesion(study, rng, label)
    layers = head_layers(rng) + lesion.layers
    textured = lesion.tumor if lesion.edema is None else lesion.tumor | lesion.edema
    scans = {}
    for sequence in study.recipe.sequences:
        contrast = SEQUENCES.index(sequence if sequence in SEQUENCES else "T2")
        clean = paint(layers, contrast) * (1 + textured * lesion.texture)
        # ADC is a physical quantity; the others are in the scanner's own units.
        gain = 1.0 if sequence == "ADC" else rng.uniform(0.8, 1.25)
        noisy = gain * np.abs(clean + _NOISE * (clean + 100) * rng.standard_normal(SHAPE, dtype=np.float32))
        scans[sequence] = Scan(_image(noisy.round().astype(np.int16)), f"phantom {sequence}", synthetic=True)
    regions = {TUMOR: _region("Tumor", lesion.tumor)}
    if study.recipe.ratios:
        regions[PARENCHYMA] = _region("Parenchyma", depth((-29, 40, -36), (6.5, 7, 7)) > 0)
    if lesion.edema is not None:
        regions[EDEMA] = _region("Edema", lesion.edema)
    return Case(scans=scans, regions=regions, clinical=lesion.clinical)


def _segmentation(case: Case) -> sitk.Image:
    """Return the regions as one label map, with the header that Slicer reads names and colors from."""
    masks = list(case.masks.values())
    labels = np.zeros(SHAPE, np.uint8)
    for value, mask in enumerate(masks, 1):
        labels[sitk.GetArrayViewFromImage(mask.image) > 0] = value
    image = _image(labels)
    for index, mask in enumerate(masks):
        color = bytes.fromhex(REGION_COLORS[mask.name.lower()][1:])
        fields = {
            "ID": mask.name,
            "Name": mask.name,
            "Layer": "0",
            "LabelValue": str(index + 1),
            "Color": " ".join(f"{channel / 255:.3f}" for channel in color),
            "Extent": " ".join(f"0 {count - 1}" for count in image.GetSize()),
        }
        for key, text in fields.items():
            image.SetMetaData(f"Segment{index}_{key}", text)
    return image


def _write(image: sitk.Image, path: Path) -> None:
    """On a full disk ITK only prints, and leaves a cut file, so it is read back."""
    with silenced_stderr(), unicode_names(), suppress(RuntimeError):
        sitk.WriteImage(image, path, useCompression=True)
        if sitk.Hash(sitk.ReadImage(path)) == sitk.Hash(image):
            return
    raise OSError(f"{path.name} was not written whole; the disk may be full")


def write_patient(case: Case, folder: PathLike) -> dict[str, Path]:
    """Write a phantom's files. Returns their paths by sequence, and the segmentation's under "seg"."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    paths = {sequence: folder / f"{sequence.lower()}.nii.gz" for sequence in case.scans}
    for sequence, path in paths.items():
        # ITK has no quicker level of compression for NIfTI, and its own took most of a phantom's time.
        plain = path.with_suffix("")
        _write(case.scans[sequence].image, plain)
        path.write_bytes(gzip.compress(plain.read_bytes(), compresslevel=1, mtime=0))
        plain.unlink()
    paths["seg"] = folder / "seg.seg.nrrd"
    _write(_segmentation(case), paths["seg"])
    return paths
