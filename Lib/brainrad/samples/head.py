"""A phantom head: soft-edged tissues on a clinical grid, and their brightness on each sequence."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from brainrad.core.arrays import Array

SHAPE = (38, 144, 120)  # slices, rows, columns
SPACING = (1.5, 1.5, 4.0)
ORIGIN = tuple(-(count - 1) * step / 2 for count, step in zip(SHAPE[::-1], SPACING, strict=True))

# Invented levels, in the order of SEQUENCES. ADC is in 1e-6 mm2/s.
LEVELS = {
    "scalp": (880, 620, 600, 930, 40, 250),
    "muscle": (420, 240, 260, 470, 50, 400),
    "skull": (90, 60, 50, 100, 12, 60),
    "fluid": (180, 1250, 70, 190, 70, 3000),
    "gray": (470, 560, 480, 490, 430, 850),
    "white": (620, 420, 390, 630, 380, 730),
    "cerebellum": (560, 470, 430, 570, 420, 700),
    "sinus": (330, 180, 160, 1250, 60, 900),
    "edema": (460, 820, 740, 470, 410, 1450),
    "necrosis": (300, 1100, 520, 320, 160, 2300),
    "enhancing": (470, 680, 640, 1120, 470, 1000),
}

# How much of each voxel a tissue covers, and its levels. Later layers cover earlier ones.
Layer = tuple[Array, Sequence[float]]

_X, _Y, _Z = (
    (start + step * np.arange(count, dtype=np.float32)).reshape(shape)
    for start, step, count, shape in zip(
        ORIGIN, SPACING, SHAPE[::-1], [(1, 1, -1), (1, -1, 1), (-1, 1, 1)], strict=True
    )
)


def depth(center: Sequence[float] | Array, radii: Sequence[float] | Array) -> Array:
    """Roughly the mm from each voxel to an ellipsoid's surface, positive inside. Coordinates are LPS."""
    squares = [
        ((axis - float(at)) / float(radius)) ** 2 for axis, at, radius in zip((_X, _Y, _Z), center, radii, strict=True)
    ]
    return (1 - np.sqrt(squares[0] + squares[1] + squares[2])) * float(np.median(radii))


def cover(depths: Array) -> Array:
    """Return the share of each voxel inside a surface, so that edges show partial volume."""
    return np.clip(depths / 2 + 0.5, 0, 1)


def grain(rng: np.random.Generator, mm: float) -> Array:
    """Smooth noise of unit variance whose blobs are about `mm` wide."""
    white = rng.standard_normal(SHAPE, dtype=np.float32)
    smooth = ndimage.gaussian_filter(white, [mm / 2 / step for step in SPACING[::-1]], mode="wrap", truncate=2.5)
    return np.asarray(smooth / smooth.std())


def head_layers(rng: np.random.Generator) -> list[Layer]:
    """Return a normal head with its own size, folds and ventricles."""
    size, ventricle = rng.uniform(0.96, 1.03, 3), rng.uniform(0.85, 1.3)
    folds = grain(rng, 7)
    lobes = [depth((side * 36, -14, -22), (23, 34, 25)) for side in (-1, 1)]
    cerebrum = np.max([depth((0, 0, 12), size * (64, 82, 48)), *lobes], axis=0)
    cerebellum = np.maximum(depth((0, 39, -36), (52, 33, 25)), depth((0, 3, -40), (15, 14, 34)))
    vault = np.maximum(cerebrum, cerebellum)
    skin = np.maximum(vault + 13, depth((0, -3, -30), (74, 91, 75)))
    midline = np.abs(_X)
    sulci = np.minimum(0.9 - 5 * np.abs(folds), 11 - cerebrum)
    fissure = np.minimum(1.2 - midline, 34 - cerebrum)
    folia = np.minimum(np.sin(depth((0, 15, -36), (60, 50, 50)) + 0.5 * folds) - 1.4, 10 - cerebellum)
    ventricles = [depth((side * 11, -2, 14), (6 * ventricle, 28, 9 * ventricle)) for side in (-1, 1)]
    eyes = [depth((side * 30, -70, -32), (11, 11, 11)) for side in (-1, 1)]
    tissues = [
        ("scalp", skin),
        ("muscle", skin - 5 + np.minimum(folds, 0)),
        ("skull", np.maximum(vault + 8, depth((0, -52, -40), (12, 36, 22)) + 2 * folds)),
        ("fluid", vault + 3),
        ("gray", cerebrum),
        ("white", np.minimum(cerebrum - 4, np.maximum(8 * np.abs(folds) - 4, cerebrum - 17))),
        ("fluid", np.minimum(np.maximum(sulci, fissure), cerebrum)),
        ("cerebellum", cerebellum),
        ("fluid", np.max([*ventricles, *eyes, np.minimum(folia, cerebellum), depth((0, 17, -34), (7, 4, 9))], axis=0)),
        ("sinus", np.minimum(3.5 - np.hypot(midline, vault + 0.5), _Z + 20)),
    ]
    return [(cover(depths), LEVELS[name]) for name, depths in tissues]


def paint(layers: Sequence[Layer], sequence: int) -> Array:
    """Return the noiseless image of the sequence at this position in SEQUENCES."""
    image = np.zeros(SHAPE, np.float32)
    for share, levels in layers:
        image += share * (float(levels[sequence]) - image)
    return image
