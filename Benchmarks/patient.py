"""One four-sequence BraTS patient: a whole `brainrad predict` process, and the perturbed outlines."""

import sys
import tempfile
from pathlib import Path

import SimpleITK as sitk

from Benchmarks.cohort import SEQUENCES, _run, _write_cohort
from Benchmarks.engine import _python_with
from Benchmarks.timing import Row, best_of
from brainrad.features.row import perturbed
from brainrad.imaging.case import read_case
from brainrad.studies.gbm_vs_met import GBM_VS_MET
from Testing.real_data import DATA

BRAINRAD = (sys.executable, "-m", "brainrad")
PEER = """
import sys
from radiomics.featureextractor import RadiomicsFeatureExtractor
settings = dict(resampledPixelSpacing=[1, 1, 1], binCount=32, normalize=True, additionalInfo=False)
extractor = RadiomicsFeatureExtractor(**settings)
for image in sys.argv[2:]:
    extractor.execute(image, sys.argv[1])
"""


def _phantom_model(folder):
    _run(*BRAINRAD, "sample", "gbm-vs-met", "--out", folder / "phantoms", "--patients", 24)
    labels = ["--labels", folder / "phantoms" / "labels.csv", "--align", "never"]
    _run(*BRAINRAD, "extract", "gbm-vs-met", folder / "phantoms", "--out", folder / "table.csv", *labels)
    _run(*BRAINRAD, "train", "gbm-vs-met", folder / "table.csv", "--out", folder / "run")
    return folder / "run" / "model.brainrad"


def with_ten_times_the_voxels(source, folder):
    """The same patient at 0.46 mm."""
    folder.mkdir()
    for name in (*SEQUENCES, "seg"):
        image = sitk.ReadImage(source / f"{name}.nii.gz")
        size, spacing = [round(n * 10 ** (1 / 3)) for n in image.GetSize()], [10 ** (-1 / 3)] * 3
        how = sitk.sitkNearestNeighbor if name == "seg" else sitk.sitkLinear
        finer = sitk.Resample(image, size, sitk.Transform(), how, image.GetOrigin(), spacing, image.GetDirection())
        sitk.WriteImage(finer, folder / f"{name}.nii.gz")
    return folder


def _seconds(*command):
    return min(_run(*command)[0] for _ in range(3))


def rows():
    if not DATA.is_dir():
        return
    peer = _python_with("radiomics")
    with tempfile.TemporaryDirectory() as scratch:
        model = _phantom_model(Path(scratch))
        _write_cohort(Path(scratch, "real"), 2)
        large, small = sorted(Path(scratch, "real").iterdir())
        finer = with_ten_times_the_voxels(large, Path(scratch, "finer"))
        for size, folder in {"2 ml tumor": small, "70 ml tumor": large, "10 times the voxels": finer}.items():
            volumes, mask = {name: folder / f"{name}.nii.gz" for name in SEQUENCES}, folder / "seg.nii.gz"
            options = [f"--{name}={path}" for name, path in volumes.items()]
            seconds = _seconds(*BRAINRAD, "predict", model, *options, "--tumor", mask, "--align", "never")
            job = f"Whole predict process, four BraTS files, {size}"
            if peer:
                yield Row(job, seconds, "PyRadiomics", _seconds(peer, "-c", PEER, mask, *volumes.values()))
            else:
                yield Row(job, seconds, note="PyRadiomics is not installed")
            case = read_case(volumes, mask, align="never")
            seconds = best_of(lambda case=case: list(perturbed(case, GBM_VS_MET.recipe)), 3)
            yield Row(f"Perturbed outlines, four BraTS sequences, {size}", seconds)


if __name__ == "__main__":
    for row in rows():
        print(row)
