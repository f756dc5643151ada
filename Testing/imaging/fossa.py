"""Real adult heads, made to stand in for children with a posterior fossa tumor.

The fourth ventricles below are model-labelled from pictures of each scan, without the template.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

import brainrad
from brainrad.core.case import SEQUENCES, Case, Mask, Region, Scan
from brainrad.imaging.align import Aligner
from brainrad.imaging.volume import Volume
from brainrad.samples.ratios import draw_ratios

# The center of the fourth ventricle, as slice, row and column of one oriented sequence.
FOURTH_VENTRICLES = {
    "brain1": ("T1CE", (6, 157, 126)),
    "clinical-geometry": ("T1CE", (5, 134, 124)),
    "diffusion": ("FLAIR", (7.5, 335, 255)),
    "glioma-1": ("T2", (30, 150, 118)),
    "glioma-2": ("T2", (32, 145, 118)),
    "glioma-3": ("T2", (38, 152, 118)),
    "glioma-4": ("T2", (42, 151, 118)),
    "glioma-5": ("T2", (38, 152, 119)),
    "glioma-6": ("T2", (36, 158, 118)),
    "glioma-7": ("T2", (29, 153, 119)),
    "glioma-8": ("T2", (36, 152, 118)),
    "metastasis": ("T2", (38, 149, 118)),
}
WITH_SKULL = ("brain1", "clinical-geometry")
# In mm up, back and left of the fourth ventricle: a lesion's center, with its least and greatest radius.
SITES = {
    "fourth ventricle": ((0, 4, 0), (10, 22)),
    "left hemisphere": ((-2, 14, 26), (8, 18)),
    "right hemisphere": ((-2, 14, -26), (8, 18)),
    "pons": ((2, -17, 0), (7, 16)),
}
# Patches are most even on T2 here, where they hold white matter alone.
DEEP_CEREBELLUM = ((-7, 5, -22), (-7, 5, 22))
NORMAL_SITES = {
    "pons": [(2, -17, 0)],
    "deep cerebellum": DEEP_CEREBELLUM,
    "cortex and vermis": [(0, 24, 0), (-8, 26, -30), (-8, 26, 30)],
}
# Fluid, as a multiple of the cerebellum.
FLUID = {"T1": 0.3, "T2": 2.6, "FLAIR": 0.2, "T1CE": 0.3, "DWI": 0.2, "ADC": 4.0}


def real_case(data, name):
    """A real head with its own supratentorial lesion, and no parenchyma."""
    folder = data / "mri" / name
    if name == "brain1":
        return brainrad.read_case({"T1CE": folder / "image.nrrd"}, folder / "label.nrrd")
    volumes = {sequence: path for sequence in SEQUENCES if (path := folder / f"{sequence.lower()}.nii.gz").exists()}
    segment = {"diffusion": "1", "metastasis": "2"}.get(name, "1,4")
    return brainrad.read_case(volumes, folder / "seg.nii.gz", tumor_segment=segment)


def offsets(grid, center):
    """The mm from an index to each voxel, along the three axes."""
    axes = zip(np.ogrid[grid.box], center, grid.spacing, strict=True)
    return [((axis - at) * step).astype(np.float32) for axis, at, step in axes]


def ellipsoid(mm, center, radii):
    return sum(((axis - at) / radius) ** 2 for axis, at, radius in zip(mm, center, radii, strict=True)) <= 1


@cache
def aligned_head(data, name):
    """Each sequence on one grid, with the mm from the fourth ventricle."""
    volumes = {sequence: Volume.stored(scan.image).oriented() for sequence, scan in real_case(data, name).scans.items()}
    marked, center = FOURTH_VENTRICLES[name]
    grid, aligner = volumes[marked], Aligner(volumes)
    around = grid.cropped(tuple(slice(int(at) - 2, int(at) + 3) for at in center))
    factors = np.maximum(np.rint(1.6 / grid.spacing), 1).astype(int)
    small = sitk.BinShrink(grid.image(), factors[::-1].tolist())
    arrays = {}
    for sequence, volume in volumes.items():
        motion = aligner.motion(marked, sequence, Volume(np.ones((5, 5, 5), bool), around.affine)).transform
        transform = motion.GetInverse() if motion else sitk.Transform()
        arrays[sequence] = sitk.GetArrayFromImage(
            sitk.Resample(volume.image(), small, transform, sitk.sitkLinear, 0, sitk.sitkFloat32)
        )
    grid = Volume.stored(small)
    return arrays, grid, offsets(grid, (center - (factors - 1) / 2) / factors)


def deep_cerebellum(mm):
    """Two patches in the deep white matter, by their place beside the fourth ventricle."""
    return np.logical_or(*(ellipsoid(mm, center, (5, 5, 5)) for center in DEEP_CEREBELLUM))


def deep_cerebellum_means(data, name):
    """Each sequence's mean in those patches, as far as its scan reaches."""
    arrays, _, mm = aligned_head(data, name)
    return {sequence: voxels[deep_cerebellum(mm) & (voxels > 0)].mean() for sequence, voxels in arrays.items()}


def with_normal_ball(data, name, case, center):
    """A real head's case, with a ball of normal tissue outlined as its tumor."""
    _, grid, mm = aligned_head(data, name)
    ball = Mask(Volume(ellipsoid(mm, center, (8, 8, 8)), grid.affine).image(), "ball")
    options = replace(case.options, drawn_on=FOURTH_VENTRICLES[name][0])
    return replace(case, regions={"tumor": Region(ball)}, options=options)


def child(data, name, site, rng, sequences=None):
    """A head at 75% or in full size, tilted, with large ventricles and a tumor that pushes its surroundings aside."""
    arrays, grid, mm = aligned_head(data, name)
    center, radius = np.add(SITES[site][0], rng.uniform(-3, 3, 3)), rng.uniform(*SITES[site][1])
    outward = np.array(np.broadcast_arrays(*(axis - np.float32(at) for axis, at in zip(mm, center, strict=True))))
    distance = np.linalg.norm(outward, axis=0) + 1e-3
    push = 0.5 * radius * np.exp(-((np.maximum(distance - radius, 0) / 12) ** 2)) / np.maximum(distance, radius)
    sources = np.indices(distance.shape) - outward * push / grid.spacing[:, None, None, None]
    wide = rng.uniform(0.8, 1.3)
    ventricles = np.logical_or(*(ellipsoid(mm, (54, -18, side * 15), (14 * wide, 42, 13 * wide)) for side in (-1, 1)))
    label = "BG" if site == "pons" else str(rng.choice(["MB", "EP", "PA"]))
    ratios = dict(zip(SEQUENCES, draw_ratios(rng, label), strict=True))

    pose = np.eye(4)
    tilt = sitk.Euler3DTransform((0, 0, 0), *np.radians(rng.uniform(-10, 10, 3))).GetMatrix()
    pose[:3, :3] = np.reshape(tilt, (3, 3)) * (0.75 if rng.random() < 0.75 else 1)
    # Thin slices are joined into those of about 6 mm, half the time.
    joined = [1, 1, max(1, round(rng.choice([0, 6]) / (grid.spacing[0] * np.linalg.norm(pose[0]))))]

    def image(voxels):
        return sitk.BinShrink(Volume(voxels.astype(np.float32), pose @ grid.affine).image(), joined)

    scans = {}
    for sequence in sequences or [str(rng.choice(list(arrays)))]:
        normal, voxels = deep_cerebellum_means(data, name)[sequence], arrays[sequence]
        voxels = ndimage.map_coordinates(voxels, sources, order=1, mode="nearest")
        grain = normal * (1 + 0.05 * rng.standard_normal(voxels.shape))
        voxels = np.select(
            [distance <= radius, ventricles], [ratios[sequence] * grain, FLUID[sequence] * grain], voxels
        )
        scans[sequence] = Scan(image(voxels), sequence)
    return Case(scans=scans, regions={"tumor": Region(Mask(image(distance <= radius) >= 0.5, "tumor"))})
