"""The PyRadiomics features of one image and one mask."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Protocol, runtime_checkable

import numpy as np
import SimpleITK as sitk

from brainrad.core.case import Mask
from brainrad.core.errors import ImageError, InputError, LimitError, MaskError
from brainrad.core.options import FeatureOptions
from brainrad.core.parameters import ImageType, Parameters, named_filters
from brainrad.core.recipe import PreprocessingSettings
from brainrad.features.engine.extract import check_dimensions, extract, intensities_for, parameters_of
from brainrad.features.engine.levels import check_levels
from brainrad.features.engine.roi import dimensions, prepared
from brainrad.features.engine.source import Headers, Intensities
from brainrad.features.params_file import parse_parameters, read_params
from brainrad.features.pyradiomics import parse_params, pyradiomics_features
from brainrad.imaging.grids import checked_mask
from brainrad.imaging.masks import Segmentation, read_segmentation
from brainrad.imaging.read import Source, read_scan
from brainrad.imaging.segments import Segment, SegmentChoice
from brainrad.imaging.transfer import mask_on_stored_grid
from brainrad.imaging.volume import Patch, Volume

# One segment's name and its features. One that cannot be measured has a "problem" in their place.
SegmentRow = dict[str, str | float]

# Headers that agree this well are one grid to ITK, and so to PyRadiomics.
_ITK_TOLERANCE = 1e-6
_ONE_SLICE = (
    "The region lies in one slice. As in PyRadiomics, its textures are 2D, so they do not compare with those of "
    "thicker regions."
)


@runtime_checkable
class Outlines(Protocol):
    """A mask file or a segmentation node, as a dataclass."""

    @property
    def segments(self) -> Sequence[Segment]: ...

    def mask(self, choice: SegmentChoice = None) -> Mask: ...


def measure_image(image: Source, mask: Source | Outlines, options: FeatureOptions) -> dict[str, float]:
    """Compute what PyRadiomics gives for one image and mask: with its defaults, and in the image's own axis order."""
    extractor = _Extractor(image, options)
    outlines = extractor.outlines(mask)
    if options.segment is None and (labeled := _labeled(outlines.segments, extractor.parameters)):
        outlines = _only(outlines, labeled)
    features, remarks = extractor.measure(outlines, options.segment)
    for remark in remarks:
        warnings.warn(remark, stacklevel=2)
    return features


def measure_segments(
    image: Source, mask: Source | Outlines, options: FeatureOptions, warn: Callable[[str], object] = warnings.warn
) -> list[SegmentRow]:
    """Measure each segment on its own, and return one row for each. Refuse only if none can be measured."""
    if options.segment is not None:
        raise InputError("Choose one `segment` or all of them, not both.")
    extractor = _Extractor(image, options)
    outlines, rows, errors = extractor.outlines(mask), list[SegmentRow](), []
    for segment in outlines.segments:
        try:
            features, remarks = extractor.measure(_only(outlines, segment), None)
            rows.append({"segment": segment.name, **features})
        except (ImageError, LimitError, MaskError) as error:
            errors.append(error)
            rows.append({"segment": segment.name, "problem": str(error)})
            remarks = [str(error)]
        for remark in remarks:
            warn(f"Segment {segment.name}: {remark}")
    if len(errors) == len(rows):
        raise errors[0] if errors else MaskError("The segmentation has no segments.")
    return rows


def _only(outlines: Any, segment: Segment) -> Outlines:
    """Hide the other segments, since a name or a label value need not be unique."""
    return replace(outlines, segments=(segment,))


def _labeled(segments: Sequence[Segment], parameters: Parameters) -> Segment | None:
    """Find the segment that a parameter file's label names, where there are several to choose from."""
    drawn, channel = [segment for segment in segments if not segment.empty], parameters.label_channel
    if len(drawn) < 2 or (parameters.label is None and channel is None):
        return None
    label = parameters.label or 1
    found = [segment for segment in drawn if segment.value == label and segment.layer == (channel or 0)]
    if len(found) != 1:
        return None
    warnings.warn(
        f"Of {len(drawn)} segments, only {found[0].name} was measured, since the parameter file's label is {label}. "
        "Choose others with `segment`.",
        stacklevel=3,
    )
    return found[0]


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


class _Extractor:
    """One image with its settings, on which any number of segments are measured."""

    def __init__(self, image: Source, options: FeatureOptions) -> None:
        self.settings, self.filters = _settings(options), named_filters(options.filters)
        if options.params is not None and (self.filters or self.settings != PreprocessingSettings()):
            raise InputError("A parameter file has its own settings. Put the bins, the spacing and the filters in it.")
        self.builtin = options.engine != "pyradiomics"
        self.text = None if options.params is None else read_params(options.params)
        if self.text is None:
            self.parameters = parameters_of(self.settings, (ImageType(), *self.filters))
        elif self.builtin:
            self.parameters = parse_parameters(self.text)
        else:
            self.parameters = parameters_of(parse_params(self.text)[0])
        self.scan = read_scan(image)
        self.volume = Volume.stored(self.scan.image)

    @cached_property
    def intensities(self) -> Intensities:
        return intensities_for(self.volume, self.parameters)

    def outlines(self, mask: Source | Outlines) -> Outlines:
        return mask if isinstance(mask, Outlines) else read_segmentation(mask, {"image": self.scan})

    def measure(self, outlines: Outlines, choice: SegmentChoice) -> tuple[dict[str, float], list[str]]:
        """Return the features of the chosen segments, and warnings."""
        parameters, region = self.parameters, outlines.mask(choice)
        region = checked_mask(region, {"the image": self.scan}, "mask", aligned=False)
        header = outlines.labels.owner if isinstance(outlines, Segmentation) else None
        roi, headers, remarks = self._on_image(region, header)
        check_dimensions(roi, parameters)
        voxels = prepared(self.intensities, roi, headers, parameters)
        if dimensions(voxels.patch) == 2 and not parameters.force_2d:
            remarks.append(_ONE_SLICE)
        if self.builtin:
            return extract(voxels, parameters), remarks
        check_dimensions(voxels.patch, parameters)
        check_levels(voxels.values, parameters.images[0])
        return pyradiomics_features(self.volume, roi, headers, self.settings, self.text, self.filters), remarks

    def _on_image(self, region: Mask, header: sitk.Image | None) -> tuple[Patch, Headers, list[str]]:
        """Put a mask on the image's grid. Also return both headers, and warnings."""
        image = self.scan.image
        remarks = [f"{region.name} has no label {', '.join(region.absent)}."] if region.absent else []
        if header is None or not image.IsSameImageGeometryAs(header, _ITK_TOLERANCE, _ITK_TOLERANCE):
            roi, outside = mask_on_stored_grid(region, self.volume)
            return roi, Headers(image, image), remarks + outside
        start = header.TransformPhysicalPointToIndex(region.image.GetOrigin())[::-1]
        return Patch(sitk.GetArrayFromImage(region.image).view(bool), np.array(start)), Headers(image, header), remarks
