"""Times one feature extractor, and prints its CPU seconds as JSON: `python -m Benchmarks.extractors NAME [WORD ...]`.

Each runs in a process of its own, since the peers need different Pythons. Images are in memory and in the
extractor's own type before the clock starts, but for MIRP, which reads uncompressed files. Words choose the jobs whose
names hold them all.
"""

import json
import logging
import os
import sys
import tempfile
import time
import warnings
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from Testing.real_data import DATA

SMALL, THICK = "485 voxels of glioma-1", "glioma-1 in 3 mm slices"
# The region is every label of the mask.
CASES = {
    "brain1": ("brain1/image.nrrd", "brain1/label.nrrd"),
    "clinical-geometry": ("clinical-geometry/t1ce.nii.gz", "clinical-geometry/seg.nii.gz"),
    "diffusion": ("diffusion/dwi.nii.gz", "diffusion/seg.nii.gz"),
    **{f"glioma-{n}": (f"glioma-{n}/t1ce.nii.gz", f"glioma-{n}/seg.nii.gz") for n in range(1, 9)},
    **dict.fromkeys((SMALL, THICK), ("glioma-1/t1ce.nii.gz", "glioma-1/seg.nii.gz")),
    "metastasis": ("metastasis/t1ce.nii.gz", "metastasis/seg.nii.gz"),
    # The scan is skull-stripped, so it is its own mask.
    "glioma-1's whole brain (10 times its tumor)": ("glioma-1/t1ce.nii.gz", "glioma-1/t1ce.nii.gz"),
}
_GLCM = """Autocorrelation JointAverage ClusterProminence ClusterShade ClusterTendency Contrast Correlation
    DifferenceAverage DifferenceEntropy DifferenceVariance JointEnergy JointEntropy Imc1 Imc2 Idm Idmn Id Idn
    InverseVariance MaximumProbability SumEntropy SumSquares"""
_MR = {"normalize": True, "normalizeScale": 100, "binWidth": 5, "voxelArrayShift": 300}


def _example(sigma, **setting):
    classes = dict.fromkeys(("shape", "firstorder", "glcm", "glrlm", "glszm", "gldm")) | {"glcm": _GLCM.split()}
    images = {"Original": {}, "LoG": {"sigma": sigma}, "Wavelet": {}}
    return {"imageType": images, "featureClass": classes, "setting": setting}


DEFAULT = "107 features"
# The others have the settings of the example files of these names in PyRadiomics.
SETTINGS = {
    DEFAULT: {"setting": {"binWidth": 64, "resampledPixelSpacing": [1, 1, 1]}},
    "exampleMR_3mm": _example([2.0, 3.0, 4.0, 5.0], resampledPixelSpacing=[2, 2, 2], **_MR),
    "exampleMR_5mm": _example([3.0, 5.0], resampledPixelSpacing=[3, 3, 3], **_MR),
    "exampleMR_NoResampling": _example([1.0, 3.0, 5.0], preCrop=True, force2D=True, **_MR),
    "exampleCT": _example(
        [1.0, 2.0, 3.0, 4.0, 5.0], resampledPixelSpacing=[1, 1, 1], padDistance=10, binWidth=25, voxelArrayShift=1000
    ),
}
_FILTERED = (SMALL, "brain1", "clinical-geometry", "metastasis", "glioma-1")
JOBS = [*product([DEFAULT], CASES), *product(list(SETTINGS)[1:], _FILTERED)]
_BANDS = ["".join(letters) for letters in product("LH", repeat=3)]


def _brainrad(image, mask, params, folder):
    from brainrad import extract_features

    (path := folder / "params.json").write_text(json.dumps(params))
    return lambda: extract_features(image, mask, params=path)


def _pyradiomics(image, mask, params, folder):
    from radiomics.featureextractor import RadiomicsFeatureExtractor

    extractor = RadiomicsFeatureExtractor(params, additionalInfo=False)
    return lambda: extractor.execute(image, mask)


def _flash(image, mask, params, folder):
    from flash_radiomics import RadiomicsFeatureExtractor

    def run():
        # A new extractor each time, because one remembers the images that it has resampled. It always writes HDF5.
        extractor = RadiomicsFeatureExtractor(backend="cpu", num_threads=1, additionalInfo=False, **params["setting"])
        return extractor.execute(image, mask, output_hdf5_path=f"{folder}/features.h5")

    return None if "imageType" in params else run


def _new_spacing(image, setting):
    spacing = setting.get("resampledPixelSpacing")
    return tuple(map(float, spacing)) if spacing and tuple(spacing) != image.GetSpacing() else None


def _pictologics(image, mask, params, folder):
    """Its textures are always 3D. Its bins of one width need a fixed start, so filtered images get 32 bins."""
    from pictologics import Image, RadiomicsPipeline

    setting, pipeline = params["setting"], RadiomicsPipeline()
    steps = [("normalise", {"method": "zscore", "region": "image"})] if setting.get("normalize") else []
    if spacing := _new_spacing(image, setting):
        steps.append(("resample", {"new_spacing": spacing, "interpolation": "cubic"}))
    bins = {"method": "FBS", "bin_width": setting["binWidth"] / setting.get("normalizeScale", 1), "min_val": 0}
    families, filters = ["intensity", "glcm", "glrlm", "glszm", "ngldm"], []
    if "imageType" in params:
        filters += [{"type": "log", "sigma_mm": sigma} for sigma in params["imageType"]["LoG"]["sigma"]]
        filters += [{"type": "wavelet", "wavelet": "coif1", "level": 1, "decomposition": band} for band in _BANDS]
    else:
        families.append("ngtdm")
    configs = {"original": ([], [*families, "morphology"])}
    configs |= {f"filter {n}": ([("filter", each)], families) for n, each in enumerate(filters)}
    for name, (own, wanted) in configs.items():
        levels = {"method": "FBN", "n_bins": 32} if own else bins
        every = [*steps, *own, ("discretise", levels), ("extract_features", {"families": wanted})]
        pipeline.add_config(name, [{"step": step, "params": values} for step, values in every])
    image, mask = (
        Image(np.ascontiguousarray(sitk.GetArrayFromImage(each).T, dtype), image.GetSpacing(), (0, 0, 0))
        for each, dtype in ((image, np.float64), (mask, np.uint8))
    )
    return lambda: [n for row in pipeline.run(image, mask, config_names=list(configs)).values() for n in row.dropna()]


def _mirp(image, mask, params, folder):
    from mirp import extract_features

    setting, files = params["setting"], {"image": str(folder / "image.nrrd"), "mask": str(folder / "mask.nrrd")}
    sitk.WriteImage(image, files["image"])
    sitk.WriteImage(mask, files["mask"])
    families = ["statistical", "glcm", "glrlm", "glszm", "ngldm", *([] if "imageType" in params else ["ngtdm"])]
    options = {
        "ibsi_compliant": False,
        "by_slice": setting.get("force2D", False),
        "new_spacing": (_new_spacing(image, setting) or [None])[0],
        "base_feature_families": ["morphology", *families],
        "base_discretisation_method": "fixed_bin_size_pyradiomics",
        "base_discretisation_bin_width": float(setting["binWidth"]),
    }
    if setting.get("normalize"):
        options |= {
            "intensity_normalisation": "standardisation",
            "intensity_scaling": 100.0,
            "tissue_mask_type": "none",
        }
    if "imageType" in params:
        options |= {
            "filter_kernels": ["laplacian_of_gaussian", "separable_wavelet"],
            "laplacian_of_gaussian_sigma": params["imageType"]["LoG"]["sigma"],
            "separable_wavelet_families": "coif1",
            "separable_wavelet_set": sorted({band[: 2 if options["by_slice"] else 3].lower() for band in _BANDS}),
            "separable_wavelet_rotation_invariance": False,
            "response_map_feature_families": families,
            "response_map_discretisation_n_bins": 32,
        }
    return lambda: extract_features(**files, **options, write_features=False, export_features=True)[0].columns


# By import name. Each returns a function that computes the features, or None for a job that it cannot do.
EXTRACTORS = {
    "brainrad": _brainrad,
    "radiomics": _pyradiomics,
    "flash_radiomics": _flash,
    "pictologics": _pictologics,
    "mirp": _mirp,
}


@cache
def _case(name):
    image, labels = (sitk.ReadImage(str(DATA / "mri" / file)) for file in CASES[name])
    mask = labels > 0
    if name == SMALL:
        inside = sitk.GetArrayFromImage(mask)
        center, indices = np.argwhere(inside).mean(axis=0).round(), np.indices(inside.shape, sparse=True)
        ball = sum((index - middle) ** 2 for index, middle in zip(indices, center, strict=True)) <= 24
        mask = sitk.GetImageFromArray(ball.astype(np.uint8))
        mask.CopyInformation(image)
    return (image[:, :, ::3], mask[:, :, ::3]) if name == THICK else (image, mask)


def _seconds(run, at_least):
    """Take the least CPU time of up to 15 runs, stopping after the one that passes a second in all."""
    times = []
    while len(times) < at_least or (len(times) < 15 and sum(times) < 1):
        start = time.process_time()
        found = run()
        times.append(time.process_time() - start)
    if len(found) < 107:
        raise RuntimeError(f"only {len(found)} features were computed")
    return min(times)


if __name__ == "__main__":
    os.environ["NUMBA_NUM_THREADS"] = "1"
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    extractor, words, times = sys.argv[1], sys.argv[2:], {}
    for settings, case in JOBS:
        job = f"{settings}, {case}"
        # MIRP takes minutes on larger regions and images.
        if not all(word in job for word in words) or (extractor == "mirp" and case != "brain1"):
            continue
        with tempfile.TemporaryDirectory() as folder:
            if run := EXTRACTORS[extractor](*_case(case), SETTINGS[settings], Path(folder)):
                # pictologics loads its compiled code during a first run.
                times[job] = _seconds(run, at_least=2 if extractor == "pictologics" else 1)
    print(json.dumps(times))
