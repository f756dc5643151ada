"""The PyRadiomics features of one image and one mask."""

import math
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from brainrad.core.arrays import Array
from brainrad.core.case import Scan
from brainrad.core.errors import InputError, MaskError
from brainrad.core.files import PathLike
from brainrad.core.options import Engine, FeatureOptions
from brainrad.core.recipe import PreprocessingSettings
from brainrad.features.engine.resample import Headers, Normalization
from brainrad.features.engine.roi import roi_voxels
from brainrad.features.engine.shape import shared_shape_features
from brainrad.features.engine.standard import standard_features
from brainrad.features.pyradiomics import parse_params, pyradiomics_features, pyradiomics_roi_features
from brainrad.imaging.masks import read_segmentation
from brainrad.imaging.read import Source, read_scan
from brainrad.imaging.segments import SegmentChoice
from brainrad.imaging.transfer import mask_on_stored_grid
from brainrad.imaging.volume import Patch, Volume

# A study's region must be able to hold one voxel with all its neighbors.
MIN_TEXTURE_VOXELS = 27
# Headers that agree this well are one grid to ITK, and so to PyRadiomics.
_ITK_TOLERANCE = 1e-6
NOT_3D = "The region lies in one slice, and the study's textures are 3D. Outline it on every slice."
_ONE_SLICE = (
    "The region lies in one slice. As in PyRadiomics, its textures are 2D, so they do not compare with those of "
    "thicker regions."
)


def _settings(options: FeatureOptions) -> PreprocessingSettings:
    width, spacing = options.bin_width, options.spacing
    if width is not None and options.bin_count is not None:
        raise InputError("Give `bin_width` or `bin_count`, not both.")
    if width is not None and not 0 < width < math.inf:
        raise InputError(f"`bin_width` must be a number above 0, not {width:g}.")
    settings = PreprocessingSettings(bin_width=width, bin_count=options.bin_count)
    if spacing is None:
        return settings
    sizes = np.ravel(spacing)
    if len(sizes) not in (1, 3) or not sizes.any() or not all(0 <= size < math.inf for size in sizes):
        raise InputError(f"`spacing` must be millimeters above 0: one number, or x, y and z. Found {spacing!r}.")
    return replace(settings, spacing=tuple(np.broadcast_to(sizes, 3).tolist()))


def read_params(path: PathLike) -> str:
    """Return the text of a PyRadiomics parameter file."""
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        cause = getattr(error, "strerror", "it is not UTF-8 text")
        raise InputError(f"Cannot read the parameter file {path}: {cause}.") from error


def _read_roi(mask: Source, segment: SegmentChoice, scan: Scan) -> tuple[Patch, Headers, list[str]]:
    """Put the chosen segments on the image's grid. Also return both headers, and warnings."""
    image, segmentation = scan.image, read_segmentation(mask, {"image": scan})
    region, header = segmentation.mask(segment), segmentation.labels.owner
    remarks = [f"{region.name} has no label {', '.join(region.absent)}."] if region.absent else []
    if header is None or not image.IsSameImageGeometryAs(header, _ITK_TOLERANCE, _ITK_TOLERANCE):
        roi, outside = mask_on_stored_grid(region, Volume.stored(image))
        return roi, Headers(image, image), remarks + outside
    start = header.TransformPhysicalPointToIndex(region.image.GetOrigin())[::-1]
    return Patch(sitk.GetArrayFromImage(region.image).view(bool), np.array(start)), Headers(image, header), remarks


def _require_a_plane(inside: Array) -> None:
    if sum(size > 1 for size in inside.shape) < 2:
        raise MaskError("As measured, the region is a single voxel or line of voxels. Features need 2 × 2 or more.")


def measure_image(image: Source, mask: Source, options: FeatureOptions) -> dict[str, float]:
    """Compute what PyRadiomics gives for one image and mask: with its defaults, and in the image's own axis order."""
    settings, engine, params = _settings(options), options.engine, options.params
    if params is not None and (engine == "builtin" or settings != PreprocessingSettings()):
        raise InputError("A parameter file runs PyRadiomics with its own settings. Put the bins and spacing in it.")
    text = None if params is None else read_params(params)
    scan = read_scan(image)
    volume, (roi, headers, remarks) = Volume.stored(scan.image), _read_roi(mask, options.segment, scan)
    _require_a_plane(roi.inside)
    voxels = roi_voxels(volume, roi, settings if text is None else parse_params(text)[0], headers=headers)
    _require_a_plane(voxels.inside)
    if voxels.dimensions == 2:
        remarks.append(_ONE_SLICE)
    for remark in remarks:
        warnings.warn(remark, stacklevel=2)
    if engine == "pyradiomics" or text is not None:
        return pyradiomics_features(volume, roi, headers, settings, text)
    return standard_features(voxels, settings)


def region_features(
    volume: Volume,
    roi: Patch,
    settings: PreprocessingSettings,
    *,
    engine: Engine = "builtin",
    params: str | None = None,
    normalization: Normalization | None = None,
) -> dict[str, float]:
    """Compute the PyRadiomics features as a study does, refusing a region too small or thin for them.

    `params`, the text of a parameter file, replaces both `settings` and `normalization`.
    """
    planar = False
    if params is not None:
        (settings, planar), normalization = parse_params(params), None
    voxels = roi_voxels(volume, roi, settings, normalization)
    if voxels.dimensions < 3 and not planar:
        raise MaskError(NOT_3D)
    if len(voxels.values) < MIN_TEXTURE_VOXELS:
        raise MaskError(
            f"The region has {len(voxels.values)} voxels as measured, and textures need {MIN_TEXTURE_VOXELS}."
        )
    if engine == "builtin" and params is None:
        return standard_features(voxels, settings, shape=shared_shape_features)
    if normalization:
        return pyradiomics_roi_features(voxels, settings)
    return pyradiomics_features(volume, roi, Headers.plain(volume.spacing), settings, params)
