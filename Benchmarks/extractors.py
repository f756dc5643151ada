"""Times one feature extractor on every case, and prints the seconds as JSON: `python -m Benchmarks.extractors NAME`.

Each runs in a process of its own, since the peers need different Pythons. Images are in memory and in the
extractor's own type before the clock starts.
"""

import json
import logging
import sys
import tempfile

import numpy as np
import SimpleITK as sitk

from Benchmarks.timing import best_of
from Testing.real_data import DATA

BIN_WIDTH = 64
SETTINGS = {"binWidth": BIN_WIDTH, "resampledPixelSpacing": [1, 1, 1], "additionalInfo": False}
# The region is every label of the mask.
CASES = {
    "brain1": ("brain1/image.nrrd", "brain1/label.nrrd"),
    "clinical-geometry": ("clinical-geometry/t1ce.nii.gz", "clinical-geometry/seg.nii.gz"),
    "diffusion": ("diffusion/dwi.nii.gz", "diffusion/seg.nii.gz"),
    "glioma-1": ("glioma-1/t1ce.nii.gz", "glioma-1/seg.nii.gz"),
    "glioma-2": ("glioma-2/t1ce.nii.gz", "glioma-2/seg.nii.gz"),
    "metastasis": ("metastasis/t1ce.nii.gz", "metastasis/seg.nii.gz"),
    # The scan is skull-stripped, so it is its own mask.
    "glioma-1's whole brain (10 times its tumor)": ("glioma-1/t1ce.nii.gz", "glioma-1/t1ce.nii.gz"),
}


def _brainrad(image, mask):
    from brainrad import extract_features

    return lambda: extract_features(image, mask, bin_width=BIN_WIDTH, spacing=1)


def _pyradiomics(image, mask):
    from radiomics.featureextractor import RadiomicsFeatureExtractor

    extractor = RadiomicsFeatureExtractor(**SETTINGS)
    return lambda: extractor.execute(image, mask)


def _flash(image, mask):
    from flash_radiomics import RadiomicsFeatureExtractor

    folder = tempfile.TemporaryDirectory()

    def run():
        # A new extractor each time, because one remembers the images that it has resampled. It always writes HDF5.
        extractor = RadiomicsFeatureExtractor(backend="cpu", num_threads=1, **SETTINGS)
        return extractor.execute(image, mask, output_hdf5_path=f"{folder.name}/features.h5")

    return run


def _pictologics(image, mask):
    from pictologics import Image, RadiomicsPipeline

    families = ["intensity", "morphology", "glcm", "glrlm", "glszm", "ngtdm", "ngldm"]
    steps = [
        {"step": "resample", "params": {"new_spacing": (1, 1, 1), "interpolation": "cubic"}},
        {"step": "discretise", "params": {"method": "FBS", "bin_width": BIN_WIDTH, "min_val": 0}},
        {"step": "extract_features", "params": {"families": families}},
    ]
    pipeline = RadiomicsPipeline().add_config("ours", steps[1:] if image.GetSpacing() == (1, 1, 1) else steps)
    image, mask = (
        Image(np.ascontiguousarray(sitk.GetArrayFromImage(each).T, dtype), image.GetSpacing(), (0, 0, 0))
        for each, dtype in ((image, np.float64), (mask, np.uint8))
    )
    return lambda: pipeline.run(image, mask, config_names=["ours"])["ours"].dropna()


# By import name.
EXTRACTORS = {"brainrad": _brainrad, "radiomics": _pyradiomics, "flash_radiomics": _flash, "pictologics": _pictologics}


def _seconds(run):
    found = []
    first = best_of(lambda: found.extend(run().keys()), repeats=1)
    if len(found) < 107:
        raise RuntimeError(f"only {len(found)} features were computed")
    return first if first > 10 else best_of(run, repeats=3 if first > 0.5 else 15)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    times = {}
    for case, files in CASES.items():
        image, labels = (sitk.ReadImage(str(DATA / "mri" / name)) for name in files)
        times[case] = _seconds(EXTRACTORS[sys.argv[1]](image, labels > 0))
    print(json.dumps(times))
