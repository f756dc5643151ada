"""A PyRadiomics parameter file as plain data, so that a model is applied without PyYAML or PyWavelets.

Each field is the setting of the same name in that file, with its default.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from brainrad.core.errors import InputError
from brainrad.core.plain import stored
from brainrad.core.text import listed

ImageName = Literal[
    "Original", "Wavelet", "LoG", "Square", "SquareRoot", "Logarithm", "Exponential", "Gradient", "LBP2D"
]
ClassName = Literal["shape", "shape2D", "firstorder", "glcm", "gldm", "glrlm", "glszm", "ngtdm"]
# In the order of the numbers, from 1, that a file may give in their place.
Interpolator = Literal[
    "sitkNearestNeighbor",
    "sitkLinear",
    "sitkBSpline",
    "sitkGaussian",
    "sitkLabelGaussian",
    "sitkHammingWindowedSinc",
    "sitkCosineWindowedSinc",
    "sitkWelchWindowedSinc",
    "sitkLanczosWindowedSinc",
    "sitkBlackmanWindowedSinc",
]

# The decomposition filters of coif1, which is PyRadiomics' default wavelet, as PyWavelets has them.
_COIF1_LOW = (
    -0.015655728135791993,
    -0.07273261951252645,
    0.3848648468648578,
    0.8525720202116004,
    0.3378976624574818,
    -0.07273261951252645,
)
_COIF1_HIGH = tuple(tap * (-1) ** (n + 1) for n, tap in enumerate(reversed(_COIF1_LOW)))


def _all_positive(numbers: Sequence[float]) -> bool:
    return all(0 < number < math.inf for number in numbers)


@stored("ImageType")
@dataclass(frozen=True, kw_only=True)
class ImageType:
    """The original image or a filter, with the settings that may differ from one to the next."""

    name: ImageName = "Original"
    bin_width: float | None = None
    bin_count: int | None = None
    distances: tuple[int, ...] = (1,)
    force_2d: bool = False
    force_2d_dimension: int = 0
    voxel_array_shift: int = 0
    symmetrical_glcm: bool = True
    weighting_norm: Literal["euclidean", "manhattan", "infinity", "no_weighting"] | None = None
    gldm_a: int = 0
    # A feature's name tells 3 from 3.0.
    sigma: tuple[int | float, ...] = ()
    wavelet: str = "coif1"
    low_pass: tuple[float, ...] = _COIF1_LOW
    high_pass: tuple[float, ...] = _COIF1_HIGH
    start_level: int = 0
    level: int = 1
    gradient_use_spacing: bool = True
    lbp_2d_radius: float = 1.0
    lbp_2d_samples: int = 8
    lbp_2d_method: Literal["default", "ror", "uniform", "var"] = "uniform"

    def __post_init__(self) -> None:
        # A parameter file is checked as it is read, so these guard against a damaged model or table.
        sizes = (self.bin_width or 1, self.bin_count or 1, self.level, self.lbp_2d_radius, *self.distances, *self.sigma)
        if not (_all_positive(sizes) and self.distances and len(self.low_pass) == len(self.high_pass) > 1):
            raise ValueError(f"the settings of the {self.name} image are impossible")

    @property
    def axes(self) -> tuple[int, ...]:
        """The array axes along which textures and wavelets look."""
        return tuple(axis for axis in range(3) if not (self.force_2d and axis == self.force_2d_dimension))


@stored("FeatureClass")
@dataclass(frozen=True)
class FeatureClass:
    """A class of features, and those chosen from it. None chosen means PyRadiomics' default ones."""

    name: ClassName
    features: tuple[str, ...] = ()


DEFAULT_CLASSES = tuple(FeatureClass(name) for name in get_args(ClassName) if name != "shape2D")


@stored("Parameters")
@dataclass(frozen=True, kw_only=True)
class Parameters:
    """Which features are computed on which images, and how the image and the mask are prepared for all of them."""

    images: tuple[ImageType, ...] = (ImageType(),)
    classes: tuple[FeatureClass, ...] = DEFAULT_CLASSES
    normalize: bool = False
    normalize_scale: float = 1.0
    remove_outliers: float | None = None
    resampled_pixel_spacing: tuple[float, float, float] | None = None
    interpolator: Interpolator = "sitkBSpline"
    pad_distance: int = 5
    pre_crop: bool = False
    resegment_range: tuple[float, ...] | None = None
    resegment_mode: Literal["absolute", "relative", "sigma"] = "absolute"
    resegment_shape: bool = False
    minimum_roi_dimensions: int = 2
    minimum_roi_size: int | None = None
    # These two are for shape2D. Each image type has its own.
    force_2d: bool = False
    force_2d_dimension: int = 0
    # These choose a segment, and change no feature of it.
    label: int | None = field(default=None, compare=False)
    label_channel: int | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        spacing = [size or 1 for size in self.resampled_pixel_spacing or ()]
        if not _all_positive([*spacing, self.normalize_scale, self.remove_outliers or 1, self.pad_distance + 1]):
            raise ValueError("the spacing, the padding or the normalization is impossible")

    @property
    def measures_intensities(self) -> bool:
        return any(not chosen.name.startswith("shape") for chosen in self.classes)


# What `filters` can name. The sigmas, in mm, are those of PyRadiomics' example for MRI.
FILTERS = {
    image.name.lower(): image
    for image in (
        ImageType(name="Wavelet"),
        ImageType(name="LoG", sigma=(2.0, 3.0, 4.0, 5.0)),
        ImageType(name="Square"),
        ImageType(name="SquareRoot"),
        ImageType(name="Logarithm"),
        ImageType(name="Exponential"),
        ImageType(name="Gradient"),
        ImageType(name="LBP2D"),
    )
}


def named_filters(names: str | Sequence[str] | None) -> tuple[ImageType, ...]:
    """Return the filters that the `filters` option names, in one order however they were given."""
    text = names if isinstance(names, str) else ",".join(names or ())
    wanted = text.lower().replace(",", " ").split()
    if unknown := [name for name in wanted if name not in FILTERS]:
        raise InputError(f"`filters` has no {listed(unknown)}. The filters are {', '.join(FILTERS)}.")
    return tuple(image for name, image in FILTERS.items() if name in wanted)
