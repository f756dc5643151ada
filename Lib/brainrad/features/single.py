"""The PyRadiomics features of one image and one mask."""

import math
import warnings
from collections.abc import Sequence
from numbers import Integral, Real
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from brainrad.core.arrays import Array
from brainrad.core.errors import InputError, MaskError
from brainrad.core.files import PathLike
from brainrad.core.options import Engine
from brainrad.core.recipe import PreprocessingSettings
from brainrad.features.engine.boxes import CroppedMask
from brainrad.features.engine.cutout import cut_out
from brainrad.features.engine.shape import shared_shape_features
from brainrad.features.engine.standard import standard_features
from brainrad.features.engine.voxels import Intensity
from brainrad.features.pyradiomics import pyradiomics_cutout_features, pyradiomics_features, settings_of
from brainrad.imaging.masks import read_segmentation
from brainrad.imaging.read import Source, read_scan
from brainrad.imaging.segments import SegmentChoice
from brainrad.imaging.transfer import mask_on_image

# A study's region must be able to hold one voxel with all its neighbors.
MIN_VOXELS = 27
# Headers that agree this well are one grid to ITK, and so to PyRadiomics.
_ITK_TOLERANCE = 1e-6
NOT_3D = "The region lies in one slice, and the study's textures are 3D. Outline it on every slice."
_ONE_SLICE = (
    "The region lies in one slice. As in PyRadiomics, its textures are 2D, so they do not compare with those of "
    "thicker regions."
)


def _is_size(value: object) -> bool:
    return isinstance(value, Real) and 0 <= float(value) < math.inf


def _texture(
    bin_width: float | None, bin_count: int | None, spacing: float | Sequence[float] | None
) -> PreprocessingSettings:
    if bin_width is not None and bin_count is not None:
        raise InputError("Give a bin width or a bin count, not both.")
    if bin_width is not None and not (_is_size(bin_width) and bin_width):
        raise InputError(f"The bin width must be a number above 0, not {bin_width!r}.")
    if bin_count is not None and not (isinstance(bin_count, Integral) and bin_count >= 2):
        raise InputError(f"The bin count must be a whole number from 2, not {bin_count!r}.")
    sizes = np.ravel(0 if spacing is None else spacing).tolist()
    if spacing is not None and (len(sizes) not in (1, 3) or not all(map(_is_size, sizes)) or not any(sizes)):
        raise InputError(f"The spacing must be millimeters above 0: one number, or x, y and z. Found {spacing!r}.")
    x, y, z = map(float, sizes * 3 if len(sizes) == 1 else sizes)
    width, count = bin_width and float(bin_width), bin_count and int(bin_count)
    return PreprocessingSettings(spacing=(x, y, z) if any(sizes) else None, bin_width=width, bin_count=count)


def read_params(path: PathLike) -> str:
    """The text of a PyRadiomics parameter file."""
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        cause = getattr(error, "strerror", "it is not UTF-8 text")
        raise InputError(f"Cannot read the parameter file {path}: {cause}.") from error


def _marks(mask: Source, segment: SegmentChoice, image: sitk.Image) -> tuple[CroppedMask, list[str]]:
    """The chosen segments on the image's grid, and warnings."""
    segmentation = read_segmentation(mask)
    region, header = segmentation.mask(segment), segmentation.labels.owner
    remarks = [f"{region.name} has no label {', '.join(region.absent)}."] if region.absent else []
    if header is None or not image.IsSameImageGeometryAs(header, _ITK_TOLERANCE, _ITK_TOLERANCE):
        mapped, outside = mask_on_image(region, image)
        return CroppedMask.of(mapped), remarks + outside
    # PyRadiomics takes the mask's header here, and its last digits decide half-voxel ties in resampling.
    inside = sitk.GetArrayFromImage(region.image).view(bool)
    start = header.TransformPhysicalPointToIndex(region.image.GetOrigin())[::-1]
    return CroppedMask(
        inside, tuple(slice(i, i + n) for i, n in zip(start, inside.shape, strict=True)), header
    ), remarks


def _axes(inside: Array) -> int:
    """Along how many axes the region is more than one voxel thick."""
    return sum(size > 1 for size in inside.shape)


def _require_a_plane(inside: Array) -> None:
    if _axes(inside) < 2:
        raise MaskError("As measured, the region is a single voxel or line of voxels. Features need 2 × 2 or more.")


def extract_features(
    image: Source,
    mask: Source,
    *,
    segment: SegmentChoice = None,
    bin_width: float | None = None,
    bin_count: int | None = None,
    spacing: float | Sequence[float] | None = None,
    engine: Engine | None = None,
    params: PathLike | None = None,
) -> dict[str, float]:
    """What PyRadiomics gives, with its defaults (bin width 25, no resampling) and in the image's own axis order.

    `spacing` is in mm: one number, or x, y and z where 0 keeps an axis. `params` is a PyRadiomics parameter file,
    which runs PyRadiomics itself and replaces the other settings.
    """
    texture = _texture(bin_width, bin_count, spacing)
    if engine not in (None, "builtin", "pyradiomics"):
        raise InputError(f"The engine must be builtin or pyradiomics, not {engine!r}.")
    if params is not None and (engine == "builtin" or texture != PreprocessingSettings()):
        raise InputError("A parameter file runs PyRadiomics with its own settings. Put the bins and spacing in it.")
    text = None if params is None else read_params(params)
    scan = read_scan(image).image
    marks, remarks = _marks(mask, segment, scan)
    _require_a_plane(marks.inside)
    cutout = cut_out(scan, marks, texture if text is None else settings_of(text)[0])
    _require_a_plane(cutout.inside)
    for remark in remarks + [_ONE_SLICE] * (_axes(cutout.inside) == 2):
        warnings.warn(remark, stacklevel=2)
    if engine == "pyradiomics" or text is not None:
        return pyradiomics_features(scan, marks, texture, text)
    return standard_features(cutout, texture)


def region_features(
    image: sitk.Image,
    mask: sitk.Image,
    texture: PreprocessingSettings,
    *,
    engine: Engine = "builtin",
    params: str | None = None,
    intensity: Intensity | None = None,
) -> dict[str, float]:
    """A study's features, for a mask of 0 and 1 on the image's grid.

    `params`, the text of a parameter file, replaces both `texture` and `intensity`.
    """
    planar = False
    if params is not None:
        (texture, planar), intensity = settings_of(params), None
    marks = CroppedMask.of(mask)
    cutout = cut_out(image, marks, texture, intensity)
    if _axes(cutout.inside) < 3 and not planar:
        raise MaskError(NOT_3D)
    if len(cutout.values) < MIN_VOXELS:
        raise MaskError(f"The region has {len(cutout.values)} voxels as measured, and textures need {MIN_VOXELS}.")
    if engine == "builtin" and params is None:
        return standard_features(cutout, texture, shape=shared_shape_features)
    if intensity:
        return pyradiomics_cutout_features(cutout, texture)
    return pyradiomics_features(image, marks, texture, params)
