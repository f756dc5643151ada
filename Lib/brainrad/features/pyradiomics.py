"""PyRadiomics itself as the second engine."""

import logging
import math
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk

from brainrad.core.errors import ImageError, InputError, MissingPackageError
from brainrad.core.parameters import ImageType
from brainrad.core.recipe import PreprocessingSettings
from brainrad.features.engine.boxes import padded, padded_box
from brainrad.features.engine.levels import DEFAULT_BIN_WIDTH
from brainrad.features.engine.roi import ROIVoxels
from brainrad.features.engine.source import Headers, Intensities, with_header
from brainrad.features.engine.spline import REACH
from brainrad.imaging.volume import Patch, Volume


@contextmanager
def _silenced_loggers() -> Iterator[None]:
    """PyRadiomics and its validator log remarks on every call. What matters, they also raise."""
    loggers = {logging.getLogger(name): logging.getLogger(name).level for name in ("radiomics", "pykwalify")}
    for logger in loggers:
        logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        for logger, level in loggers.items():
            logger.setLevel(level)


def _extractor(settings: PreprocessingSettings, params: str | None) -> Any:
    try:
        from radiomics.featureextractor import RadiomicsFeatureExtractor
    except ImportError as error:
        raise MissingPackageError(
            "PyRadiomics is not installed. In Slicer, install the SlicerRadiomics extension. On Python 3.11: "
            "pip install numpy wheel, then pip install --no-build-isolation pyradiomics==3.0.1. "
            "The builtin engine gives the same features without it."
        ) from error
    with _silenced_loggers():
        if params is None:
            return RadiomicsFeatureExtractor(
                binWidth=settings.bin_width or DEFAULT_BIN_WIDTH,
                binCount=settings.bin_count,
                resampledPixelSpacing=settings.spacing,
                additionalInfo=False,
            )
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "params.yaml")
            path.write_text(params, encoding="utf-8")
            try:
                return RadiomicsFeatureExtractor(str(path), additionalInfo=False)
            except Exception as error:  # its YAML parser and its validator have no narrower one in common
                cause = " ".join(str(getattr(error, "msg", error)).replace(str(path), "parameters").split())
                raise InputError(f"PyRadiomics cannot use the parameter file: {cause}") from error


def _execute(extractor: Any, image: sitk.Image, mask: sitk.Image) -> dict[str, float]:
    try:
        with _silenced_loggers():
            found = extractor.execute(image, mask, label=1, label_channel=0)
    except (ValueError, RuntimeError, IndexError) as error:
        raise ImageError(f"PyRadiomics cannot measure this region: {error}") from error
    features = {name: float(np.real(value)) for name, value in found.items()}
    if undefined := [name for name, value in features.items() if not math.isfinite(value)]:
        raise ImageError(f"PyRadiomics gives no value for {len(undefined)} features here, such as {undefined[0]}.")
    if not features:
        raise InputError("PyRadiomics gives no features with this parameter file.")
    return features


@lru_cache(maxsize=1)
def parse_params(params: str) -> tuple[PreprocessingSettings, bool]:
    """Read a parameter file's spacing and bins, to which our limits apply, and whether it asks for 2D."""
    given = _extractor(PreprocessingSettings(), params).settings
    spacing = given["resampledPixelSpacing"]
    if spacing and len(spacing) != 3:
        raise InputError(f"resampledPixelSpacing needs three numbers, not {spacing}.")
    # A width says nothing about intensities that PyRadiomics has yet to normalize.
    count = given.get("binCount") or (2 if given["normalize"] else None)
    return PreprocessingSettings(spacing=spacing, bin_width=given.get("binWidth"), bin_count=count), given["force2D"]


def pyradiomics_features(
    volume: Volume,
    roi: Patch,
    headers: Headers,
    settings: PreprocessingSettings,
    params: str | None,
    filters: Sequence[ImageType] = (),
) -> dict[str, float]:
    """Run PyRadiomics from start to end, with the text of a parameter file or else with `settings` and `filters`."""
    extractor = _extractor(settings, params)
    for each in filters:
        extractor.enableImageTypeByName(each.name, customArgs={"sigma": list(each.sigma)})
    voxels = Intensities(volume.array).whole(padded_box(roi.box, REACH, volume.array.shape))
    mask = roi.within(volume.box).view(np.uint8)
    return _execute(extractor, with_header(voxels, headers.image), with_header(mask, headers.mask))


def pyradiomics_roi_features(roi: ROIVoxels, settings: PreprocessingSettings) -> dict[str, float]:
    """Run PyRadiomics on a region that is already normalized and resampled."""
    voxels = np.zeros(roi.inside.shape, roi.values.dtype)
    voxels[roi.inside] = roi.values
    header = Headers.plain(roi.spacing).image
    # It takes a mask without background for an empty one.
    image, mask = (with_header(padded(each), header) for each in (voxels, roi.inside.astype(np.uint8)))
    return _execute(_extractor(replace(settings, spacing=None), None), image, mask)
