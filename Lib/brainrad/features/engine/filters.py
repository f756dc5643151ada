"""PyRadiomics' image types. Each is computed only as far around the region as the region's own values need."""

from collections.abc import Callable, Collection, Iterator

import numpy as np
import SimpleITK as sitk

from brainrad.core.arrays import Array, Floats
from brainrad.core.parameters import ImageType
from brainrad.features.engine.boxes import padded_box
from brainrad.features.engine.lbp import local_binary_patterns
from brainrad.features.engine.log import log_images, log_name
from brainrad.features.engine.roi import ROIVoxels
from brainrad.features.engine.source import Headers, Intensities, with_header
from brainrad.features.engine.wavelet import wavelet_images

# Functions of a voxel and of the image's largest absolute intensity, which each of them leaves as it is.
_POINTWISE: dict[str, Callable[[Floats, np.float64], Floats]] = {
    "Square": lambda x, top: (1 / np.sqrt(top) * x) ** 2,
    "SquareRoot": lambda x, top: np.sign(x) * np.sqrt(np.abs(x) * top),
    "Logarithm": lambda x, top: np.sign(x) * np.log(np.abs(x) + 1) * (top / np.log(top + 1)),
    "Exponential": lambda x, top: np.exp(np.log(top) / top * x),
}


def filtered_images(
    voxels: ROIVoxels, settings: ImageType, only: Collection[str] | None = None
) -> Iterator[tuple[str, Array]]:
    """Yield the images of one filter: the name that starts their features' names, and their values in the region.

    `only` holds the names of the images that are wanted, if not all are.
    """

    def wanted(name: str) -> bool:
        return only is None or name in only

    image, roi = voxels.image, voxels.patch
    assert image is not None
    match settings.name:
        case "Wavelet" if only is None or any(name.startswith("wavelet") for name in only):
            yield from (band for band in wavelet_images(image, roi, settings) if wanted(band[0]))
        case "LoG" if sigmas := tuple(sigma for sigma in settings.sigma if wanted(log_name(sigma))):
            yield from log_images(image, roi, voxels.spacing, sigmas)
        case "Gradient" if wanted("gradient"):
            yield "gradient", _gradient(image, voxels, use_spacing=settings.gradient_use_spacing)
        case "LBP2D" if wanted("lbp-2D"):
            yield "lbp-2D", local_binary_patterns(image, roi, settings)
        case name if name in _POINTWISE and wanted(name.lower()):
            yield name.lower(), _POINTWISE[name](voxels.values.astype(np.float64), np.float64(image.largest))


def _gradient(image: Intensities, voxels: ROIVoxels, *, use_spacing: bool) -> Array:
    window = padded_box(voxels.patch.box, 1, image.shape)
    block = with_header(image.read(window), Headers.plain(voxels.spacing).image)
    return sitk.GetArrayFromImage(sitk.GradientMagnitude(block, use_spacing))[voxels.patch.within(window)]
