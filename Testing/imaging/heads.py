"""Small heads with known regions, and the ways that a file can store them."""

from dataclasses import replace

import numpy as np
import SimpleITK as sitk

from brainrad.core.case import Case, Mask, Region, Scan
from brainrad.core.options import RegionOptions
from brainrad.core.recipe import PreprocessingSettings, Recipe
from brainrad.imaging.itk import unicode_names
from brainrad.imaging.masks import read_segmentation

RATIOS = Recipe(sequences=("T1", "T2", "FLAIR", "T1CE", "DWI", "ADC"), tumor_includes="solid tumor", ratios=True)
TEXTURES = Recipe(
    sequences=RATIOS.sequences,
    tumor_includes="solid tumor",
    radiomics=PreprocessingSettings(spacing=(2.0, 2.0, 2.0), bin_count=32, normalize=True),
)
TUMOR, NORMAL = (20, 25, 0), (-25, 30, 0)
# Brain, fluid and tumor.
LEVELS = {
    "T1": (500, 150, 400),
    "T2": (400, 1200, 600),
    "FLAIR": (400, 80, 560),
    "T1CE": (500, 150, 900),
    "DWI": (300, 60, 450),
    "ADC": (800, 3000, 640),
}


def grid(spacing=(2.0, 2.0, 4.0), extent=(160, 180, 128), shift=(0, 0, 0), degrees=0.0):
    """An empty image about the origin, tilted about x."""
    size = [round(mm / step) for mm, step in zip(extent, spacing, strict=True)]
    image = sitk.Image(size, sitk.sitkUInt8)
    turn = np.reshape(sitk.Euler3DTransform((0, 0, 0), np.radians(degrees), 0, 0).GetMatrix(), (3, 3))
    image.SetSpacing(spacing)
    image.SetDirection(turn.ravel().tolist())
    image.SetOrigin((turn @ (-(np.array(size) // 2) * spacing) + shift).tolist())
    return image


def like(voxels, image):
    result = sitk.GetImageFromArray(voxels.astype(np.uint8) if voxels.dtype == bool else voxels)
    result.CopyInformation(image)
    return result


def ball(on, center, radii):
    """Booleans on the grid of `on`."""
    geometry = on.GetSize(), on.GetOrigin(), on.GetSpacing(), on.GetDirection()
    points = sitk.GetArrayFromImage(sitk.PhysicalPointSource(sitk.sitkVectorFloat32, *geometry))
    return (((points - center) / radii) ** 2).sum(axis=-1) <= 1


def mask(center=TUMOR, radii=13, on=None):
    on = on or grid()
    return like(ball(on, center, radii), on)


def head(sequence, on=None):
    on = on or grid()
    brain, fluid, tumor = LEVELS[sequence]
    voxels = np.where(ball(on, 0, (68, 80, 56)), brain, 0.0)
    voxels[ball(on, (0, -18, 0), (20, 22, 20))] = fluid
    voxels[ball(on, TUMOR, 13)] = tumor
    noise = np.random.default_rng(list(LEVELS).index(sequence)).normal(1, 0.04, voxels.shape)
    return like((voxels * noise).round().astype(np.int16), on)


def region(image):
    return Region(Mask(image, "mask", ("1",)))


def case(scans=("T2",), tumor=None, parenchyma=None, *, tags=None, align="never", **options):
    """`scans` are sequences, or images by sequence; the regions are images or Regions."""
    images = scans if isinstance(scans, dict) else {sequence: head(sequence) for sequence in scans}
    tumor, parenchyma = tumor or mask(), parenchyma or mask(NORMAL, 7)
    return Case(
        scans={name: Scan(image, name, (tags or {}).get(name, {})) for name, image in images.items()},
        regions={
            name: drawn if isinstance(drawn, Region) else region(drawn)
            for name, drawn in {"tumor": tumor, "parenchyma": parenchyma}.items()
        },
        options=RegionOptions(align=align, **options),
    )


def changed(case, tumor=None, **options):
    """The case with another tumor region or other options."""
    regions = {**case.regions, "tumor": tumor or case.tumor}
    return replace(case, regions=regions, options=replace(case.options, **options))


def read_mask(source, choice=None):
    return read_segmentation(source).mask(choice)


def restored(image, order=(0, 1, 2), flips=(False, False, False)):
    """The same voxels at the same places, stored in another order."""
    return sitk.PermuteAxes(sitk.Flip(image, list(flips)), list(order))


def voxels(image, dtype=None):
    return np.array(sitk.GetArrayViewFromImage(image), dtype)


def write(image, path, *, compress=False):
    with unicode_names():
        sitk.WriteImage(image, str(path), compress)
    return path
