"""Seeded parameter files. `python -m Testing.features.parameter_files` stores PyRadiomics' values for a few."""

import gzip
import json
import logging
import warnings
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk

from brainrad import extract_features
from Testing.features.regions import SHAPES, random_region

STORED = Path(__file__).with_name("parameter_values.json.gz")
STORED_SEEDS = range(16)
_FILTERS = ("Wavelet", "LoG", "Square", "SquareRoot", "Logarithm", "Exponential", "Gradient", "LBP2D")
_CLASSES = ("shape", "firstorder", "glcm", "glrlm", "glszm", "gldm", "ngtdm")


def random_case(seed):
    """An image, a mask and the contents of a parameter file. The filter cycles with the seed."""
    image, mask, _ = random_region(seed)
    rng = np.random.default_rng([seed, 1])

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    def some(**settings):
        return {name: value for name, value in settings.items() if rng.random() < 0.35}

    setting = pick({"binWidth": 25}, {"binWidth": 37.5}, {"binCount": 16}) | some(
        normalize=True,
        removeOutliers=1.5,
        interpolator=pick("sitkLinear", "sitkNearestNeighbor", "sitkBSpline", "sitkWelchWindowedSinc", 2),
        padDistance=pick(2, 3, 10),
        preCrop=True,
        force2D=True,
        force2Ddimension=pick(0, 1, 2),
        distances=pick([2], [1, 2], [1, 3]),
        weightingNorm=pick("euclidean", "manhattan", "infinity", "no_weighting"),
        symmetricalGLCM=False,
        gldm_a=pick(1, 2),
        voxelArrayShift=300,
        resegmentShape=True,
    )
    setting |= {"normalizeScale": 100, "resampledPixelSpacing": pick(None, [1, 1, 1], [2, 2, 2], [1.3, 1.3, 0])}
    if rng.random() < 0.3:
        mode, limits = pick(("sigma", [-1.5, 1.5]), ("relative", [-2, 0.9]), ("absolute", [-60]))
        setting |= {"resegmentMode": mode, "resegmentRange": limits}
    name = _FILTERS[seed % len(_FILTERS)]
    own = {
        "Wavelet": some(wavelet=pick("haar", "db2", "sym4", "bior1.3", "coif2"), level=2, start_level=1),
        "LoG": {"sigma": [pick(0.5, 1, 1.0), 2.5]},
        "Gradient": some(gradientUseSpacing=False),
        "LBP2D": {"binWidth": 1, **some(lbp2DRadius=1.5, lbp2DSamples=6, lbp2DMethod=pick("default", "ror"))},
    }.get(name, {})
    classes = dict.fromkeys(map(str, rng.permutation(_CLASSES)))
    if SHAPES[seed % len(SHAPES)] == "one slice":
        setting |= {"force2D": True, "force2Ddimension": 0}
        classes["shape2D"] = None
    classes |= some(firstorder=["StandardDeviation", "Mean"], shape=["Compactness1", "Compactness2", "MeshVolume"])
    images = {name: own | some(binCount=12), "Original": {}}
    return image, mask, {"setting": setting, "imageType": images, "featureClass": classes}


def oracle(image, mask, params):
    """PyRadiomics' values for a parameter file or its contents, with none of our code in between."""
    extractor = pytest.importorskip("radiomics.featureextractor").RadiomicsFeatureExtractor
    if "LBP2D" in str(params):
        pytest.importorskip("skimage")
    logging.getLogger("radiomics").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        found = extractor(params, additionalInfo=False).execute(image, sitk.Cast(mask, sitk.sitkUInt8))
    return {name: float(np.real(value)) for name, value in found.items()}


def ours(image, mask, params, folder, **options):
    (path := Path(folder, "params.json")).write_text(json.dumps(params))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The region lies in one slice")
        return extract_features(image, mask, params=path, **options)


if __name__ == "__main__":
    rows = [{name: float(f"{v:.9g}") for name, v in oracle(*random_case(seed)).items()} for seed in STORED_SEEDS]
    STORED.write_bytes(gzip.compress(json.dumps(rows).encode(), mtime=0))
