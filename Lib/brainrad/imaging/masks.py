"""Read a label map or a Slicer segmentation, and pick segments from it."""

import os
import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk

from brainrad.core.arrays import Array
from brainrad.core.case import Mask
from brainrad.core.errors import MaskError
from brainrad.imaging.itk import without_undecoded_bytes
from brainrad.imaging.read import Source, as_path, read_file, three_dimensional
from brainrad.imaging.volume import Volume, bounding_box

SegmentChoice = str | int | None


@dataclass(frozen=True)
class Segment:
    name: str
    value: float
    layer: int = 0


@dataclass(frozen=True, eq=False)
class Segmentation:
    """The labeled part of a mask file, with its layers on a fourth axis."""

    name: str
    labels: Volume
    segments: tuple[Segment, ...]

    def mask(self, choice: SegmentChoice = None) -> Mask:
        """The union of the segments that `choice` names, or the only one that there is."""
        chosen, absent = self._choose("" if choice is None else str(choice).strip())
        inside = np.logical_or.reduce([self._voxels(segment) for segment in chosen])
        names = tuple(segment.name for segment in chosen)
        box = bounding_box(inside)
        if box is None:
            raise MaskError(f"Segment {', '.join(names)} of {self.name} is empty.")
        return Mask(Volume(inside, self.labels.affine).cropped(box).image(), self.name, names, absent=absent)

    def holds(self, choice: SegmentChoice) -> bool:
        """Whether any part of `choice` is among the segments."""
        return any(self._matches(part.strip()) for part in (str(choice), *str(choice).split(",")))

    def _voxels(self, segment: Segment) -> Array:
        return self.labels.array[..., segment.layer] == segment.value

    def _choose(self, choice: str) -> tuple[list[Segment], tuple[str, ...]]:
        holds = f"It holds: {', '.join(segment.name for segment in self.segments)}."
        if not choice:
            drawn = [segment for segment in self.segments if self._voxels(segment).any()]
            if len(drawn) != 1:
                raise MaskError(f"Say which segment of {self.name} to use, or several joined by commas. {holds}")
            return drawn, ()
        # A name may itself hold a comma.
        parts = [choice] if self._matches(choice) else [part.strip() for part in choice.split(",") if part.strip()]
        found = {part: self._matches(part) for part in parts}
        absent = tuple(part for part in found if not found[part])
        chosen = list(dict.fromkeys(segment for matches in found.values() for segment in matches))
        # Not every tumor has every label of its cohort. But BraTS changed its enhancing label from 4 to 3.
        unused = {segment.name for segment in self.segments if segment not in chosen}
        renumbered = ("4" in absent and "3" in unused) or ("3" in absent and "4" in unused)
        if not chosen or renumbered or not all(part.isdecimal() for part in absent):
            raise MaskError(f"{self.name} has no segment {', '.join(absent) or choice}. {holds}")
        for part, matches in found.items():
            if len(matches) > 1:
                raise MaskError(f"{len(matches)} segments of {self.name} match {part}. Use unique names. {holds}")
        return chosen, absent

    def _matches(self, part: str) -> list[Segment]:
        return (
            [segment for segment in self.segments if segment.name == part]
            or [segment for segment in self.segments if _folded(segment.name) == _folded(part)]
            or [segment for segment in self.segments if f"{segment.value:.10g}" == part.removesuffix(".0")]
        )


def _folded(name: str) -> str:
    """macOS may hold an accent apart from its letter."""
    return unicodedata.normalize("NFC", name).strip().casefold()


def read_mask(source: Source, segment: SegmentChoice = None) -> Mask:
    """The region of a segment's name or label value, or of several joined by commas, cropped to its box."""
    return read_segmentation(source).mask(segment)


def segment_names(source: Source) -> tuple[str, ...]:
    return tuple(segment.name for segment in read_segmentation(source).segments)


def read_segmentation(source: Source) -> Segmentation:
    if isinstance(source, sitk.Image):
        image, name = source, "the mask"
    else:
        image, name = read_file(as_path(source), MaskError), os.fspath(source)
    named = _named_segments(image, name)
    image = three_dimensional(image)
    if image.GetDimension() != 3 or (image.GetNumberOfComponentsPerPixel() > 1 and not named):
        raise MaskError(f"Expected a 3D label map or a .seg.nrrd, but {name} is 2D, 4D or in color.")
    stored = Volume.stored(image)
    box = bounding_box(stored.array)
    labels = stored.cropped(box or (slice(0, 1),) * 3)
    array = labels.array.reshape(*labels.array.shape[:3], -1)
    if array.dtype.kind == "f":
        # Scaled storage leaves labels such as 0.99999, and some programs write NaN for background.
        array = np.nan_to_num(array, posinf=0, neginf=0).round(3)
    if not array.any():
        raise MaskError(f"Nothing is drawn in {name}: it is empty.")
    return Segmentation(name, Volume(array, labels.affine, image), named or _labels(array, name))


def _named_segments(image: sitk.Image, name: str) -> tuple[Segment, ...]:
    keys = [key for key in image.GetMetaDataKeys() if key.startswith("Segment") and key.isascii()]
    header = {key: without_undecoded_bytes(image.GetMetaData(key)) for key in keys}
    numbers = sorted(int(found[1]) for key in header if (found := re.fullmatch(r"Segment(\d+)_Name", key)))
    # Before Slicer 4.11, each segment had a layer to itself and the header named no value.
    found_as_text = [
        (header[f"Segment{n}_Name"], value or "1", header.get(f"Segment{n}_Layer", "0" if value else str(n)))
        for n in numbers
        for value in [header.get(f"Segment{n}_LabelValue")]
    ]
    layers = [str(layer) for layer in range(image.GetNumberOfComponentsPerPixel())]
    if not all(value.isdecimal() and layer in layers for _, value, layer in found_as_text):
        raise MaskError(f"The segments listed in {name} do not fit its voxels. Save it from Slicer again.")
    return tuple(Segment(title, int(value), int(layer)) for title, value, layer in found_as_text)


def _labels(array: Array, name: str) -> tuple[Segment, ...]:
    drawn = array != 0
    values = np.unique(array[drawn])
    fractions = len(values) > 1 and bool((values % 1).any())
    # An atlas has many labels too, but most of its voxels equal their neighbor.
    grainy = len(values) > 16 and np.mean((array[:, 1:] != array[:, :-1])[drawn[:, 1:]]) > 0.5
    if fractions or grainy or len(values) > 2000:
        raise MaskError(
            f"Expected a mask, but {name} looks like an image or a probability map: it has {len(values):,} "
            "different values. Give the segmentation."
        )
    return tuple(Segment(f"{value:.10g}", value) for value in values.tolist())
