"""Seeded images and regions. `python -m Testing.features.regions` stores PyRadiomics' values for the first few."""

import json
import logging
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
from scipy import ndimage

from brainrad.core.recipe import Recipe
from brainrad.features.directional import directional_features
from brainrad.features.engine.roi import roi_voxels
from brainrad.features.radiomics import SequenceRadiomics
from brainrad.imaging.volume import Patch, Volume

STORED = Path(__file__).with_name("pyradiomics_values.json")
SHAPES = ("blob", "holes", "islands", "thin", "edge", "one slice")
TYPES = (np.int16, np.float32, np.float64, np.uint16, np.int32)
SPACINGS = ((1, 1, 1), (0.9, 0.7, 3.3), (0.78125, 0.78125, 6.5), (1, 1, 3), (2, 2, 2))


def as_image(voxels, spacing=(1, 1, 1)):
    image = sitk.GetImageFromArray(voxels.astype(np.uint8) if voxels.dtype == bool else voxels)
    image.SetSpacing([float(size) for size in spacing])
    return image


def _mask(rng, kind, shape):
    z, y, x = np.meshgrid(*(np.linspace(-1, 1, size) for size in shape), indexing="ij")
    ball = z**2 + y**2 + x**2 + 2 * ndimage.gaussian_filter(rng.normal(size=shape), 1.5) < 0.6
    return {
        "blob": ball,
        "holes": ball & (rng.random(shape) > 0.3),
        "islands": ndimage.gaussian_filter(rng.normal(size=shape), 1) > 0.15,
        "thin": ball & (np.abs(z + y / 2 - x / 3) < 0.15),
        "edge": (z + 1) ** 2 + (y - 1) ** 2 + (x + 0.8) ** 2 < 1.5,
        "one slice": ball & (np.arange(shape[0]) == shape[0] // 2)[:, None, None],
    }[kind]


def random_region(seed):
    """An image, a mask and keywords for `extract_features`. Shape and pixel type cycle with the seed."""
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers((8, 14, 14), (21, 26, 26)))
    voxels = 400 + 900 * ndimage.gaussian_filter(rng.normal(size=shape), 1) + rng.normal(0, 20, shape)
    dtype = TYPES[seed % len(TYPES)]
    if dtype != np.uint16 and rng.random() < 0.3:
        voxels -= 420
    if rng.random() < 0.3:
        # Whole numbers meet bin edges, and a flat area meets the noise of resampling.
        voxels = voxels.round()
        voxels[:, : shape[1] // 2] = 300
    spacing = SPACINGS[rng.integers(len(SPACINGS))]
    image = as_image((voxels.clip(0) if dtype == np.uint16 else voxels).astype(dtype), spacing)
    mask = as_image(_mask(rng, SHAPES[seed % len(SHAPES)], shape), spacing)
    if rng.random() < 0.5:
        image.SetDirection(sitk.Euler3DTransform((0, 0, 0), *rng.normal(0, 0.2, 3)).GetMatrix())
        image.SetOrigin(rng.normal(0, 50, 3))
        mask.CopyInformation(image)
    settings = [{}, {"bin_width": 64}, {"bin_width": 12.3}, {"bin_count": 32}, {"bin_count": 10}][rng.integers(5)]
    settings["spacing"] = [None, (1, 1, 1), (1, 1, 1), (2, 2, 2), (1.3, 1.3, 0)][rng.integers(5)]
    return image, mask, settings


def oracle(image, mask, *, bin_width=25, bin_count=None, spacing=None):
    """PyRadiomics' values, with none of our code in between."""
    extractor = pytest.importorskip("radiomics.featureextractor").RadiomicsFeatureExtractor
    logging.getLogger("radiomics").setLevel(logging.ERROR)
    found = extractor(binWidth=bin_width, binCount=bin_count, resampledPixelSpacing=spacing, additionalInfo=False)
    return {name: float(np.real(value)) for name, value in found.execute(image, mask).items()}


def agreeing_with(expected, rel=1e-6):
    """The absolute part is for values that are 0 but for rounding, or a root of such a value."""
    roots = ("LeastAxisLength", "Flatness", "Imc2", "MCC")
    return {
        name: pytest.approx(value, rel=rel, abs=1e-6 if name.endswith(roots) else 1e-12)
        for name, value in expected.items()
    }


if __name__ == "__main__":
    rows = [oracle(image, mask, **settings) for image, mask, settings in map(random_region, range(6))]
    lines = (f'"{name}": {json.dumps([float(f"{row[name]:.10g}") for row in rows])}' for name in rows[0])
    STORED.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def study_features(image, mask, settings, normalization=None, **fields):
    recipe = Recipe(sequences=("T2",), tumor_includes="tumor", radiomics=settings, **fields)
    roi = Patch.of(sitk.GetArrayViewFromImage(mask).view(bool))
    return SequenceRadiomics(Volume.stored(image), recipe, normalization).features(roi)


def directional(image, mask, settings, **options):
    voxels = roi_voxels(
        Volume.stored(image), Patch.of(sitk.GetArrayViewFromImage(mask).view(bool)), settings, **options
    )
    return directional_features(voxels, settings)
