"""PyRadiomics' image types. Each is computed only as far around the region as the region's own values need."""

from collections.abc import Callable, Iterator

import numpy as np
import SimpleITK as sitk

from brainrad.core.arrays import Array, Floats
from brainrad.core.parameters import ImageType
from brainrad.features.engine.boxes import padded_box
from brainrad.features.engine.lbp import local_binary_patterns
from brainrad.features.engine.log import log_images
from brainrad.features.engine.roi import ROIVoxels
from brainrad.features.engine.source import Intensities
from brainrad.features.engine.wavelet import wavelet_images

# Functions of a voxel and of the image's largest absolute intensity, which each of them leaves as it is.
_POINTWISE: dict[str, Callable[[Floats, np.float64], Floats]] = {
    "Square": lambda x, top: (1 / np.sqrt(top) * x) ** 2,
    "SquareRoot": lambda x, top: np.sign(x) * np.sqrt(np.abs(x) * top),
    "Logarithm": lambda x, top: np.sign(x) * np.log(np.abs(x) + 1) * (top / np.log(top + 1)),
    "Exponential": lambda x, top: np.exp(np.log(top) / top * x),
}


def filtered_images(voxels: ROIVoxels, settings: ImageType) -> Iterator[tuple[str, Array]]:
    """Yield the images of one filter: the name that starts their features' names, and their values in the region."""
    image, roi = voxels.image, voxels.patch
    assert image is not None
    match settings.name:
        case "Wavelet":
            yield from wavelet_images(image, roi, settings)
        case "LoG":
            yield from log_images(image, roi, voxels.spacing, settings.sigma)
        case "Gradient":
            yield "gradient", _gradient(image, voxels, use_spacing=settings.gradient_use_spacing)
        case "LBP2D":
            yield "lbp-2D", local_binary_patterns(image, roi, settings)
        case name:
            yield name.lower(), _POINTWISE[name](voxels.values.astype(np.float64), np.float64(image.largest))


def _gradient(image: Intensities, voxels: ROIVoxels, *, use_spacing: bool) -> Array:
    window = padded_box(voxels.patch.box, 1, image.shape)
    block = sitk.GetImageFromArray(image.read(window))
    block.SetSpacing(voxels.spacing[::-1].tolist())
    return sitk.GetArrayFromImage(sitk.GradientMagnitude(block, use_spacing))[voxels.patch.within(window)]
