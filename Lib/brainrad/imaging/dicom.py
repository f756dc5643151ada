"""Read a DICOM series as one regular volume, or say why it is not one."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from brainrad.core.arrays import Floats
from brainrad.core.errors import ImageError, explain_lack_of_memory
from brainrad.imaging import tags
from brainrad.imaging.dicom_frames import (
    COLUMNS,
    DAMAGED,
    INTERCEPT,
    ORIENTATION,
    POSITION,
    ROWS,
    SLOPE,
    SPACING,
    Frame,
    frame_pixels,
    read_frames,
)
from brainrad.imaging.dicom_series import Series, find_series
from brainrad.imaging.itk import check_image_size
from brainrad.imaging.sequence_diffusion import trace_image, trace_tags, trace_volumes
from brainrad.imaging.sequence_tags import check_storage, weighting
from brainrad.imaging.slice_grid import check_gaps, slice_tolerance
from brainrad.imaging.volume import Volume


def read_series(path: Path, sequence: str | None) -> tuple[sitk.Image, dict[str, str]]:
    """Return the series that `path` names, and its tags. Of several kinds of image in it, `sequence` picks one."""
    name, frames = str(path), _frames_of(find_series(path), sequence)
    check_storage(frames[0].header, name)
    if frames[0].header.get(tags.MODALITY) == "SEG":
        raise ImageError(f"{name} is a DICOM segmentation. Give it as the mask.")
    if tags.text(frames[0].header, tags.PHOTOMETRIC) not in ("", "MONOCHROME2"):
        raise ImageError(f"{name} is in color. Give the gray-scale series.")
    volumes = _volumes(frames, name)
    known = volumes[0][0].tags
    if len(volumes) > 1:
        values = sorted({b for frame in frames if (b := tags.b_value(frame.header)) is not None})
        if sequence != "DWI" or not values:
            which = f"b-values {', '.join(map(str, values))}" if values else "echoes, phases or b-values"
            raise ImageError(
                f"{name} holds several volumes ({which}). Give one: the b=1000 trace image as DWI, the ADC map as ADC."
            )
        volumes = [volumes[position] for position in trace_volumes([volume[0].header for volume in volumes], name)]
        known = trace_tags([volume[0].tags for volume in volumes])
    affine = regular_grid(volumes[0], name)
    check_image_size((*plane_shape(frames[0])[::-1], sum(map(len, volumes))), name)
    with explain_lack_of_memory():
        planes = frame_pixels([frame for volume in volumes for frame in volume], name)
        depth = len(volumes[0])
        array = trace_image([np.stack(planes[start : start + depth]) for start in range(0, len(planes), depth)])
        return Volume(array, affine).image(), known


def check_loaded_series(files: Sequence[Path], name: str) -> None:
    """Refuse the files of a volume that Slicer has loaded, unless they make one whole stack. Slicer undoes a shear."""
    frames = [frame for path in files for frame in read_frames(path) if POSITION in frame.header]
    if len(frames) < 2:
        return
    remedy = "Open this patient's folder from the Patient tab, not through the DICOM browser."
    if len(_volumes(frames, name)) > 1:
        raise ImageError(f"{name} holds several volumes (echoes or b-values) in one stack. {remedy}")
    if len(files) == 1 and len({(frame.header.get(SLOPE), frame.header.get(INTERCEPT)) for frame in frames}) > 1:
        raise ImageError(f"Each frame of {name} has its own intensity scale, which Slicer does not apply. {remedy}")
    axes, positions = plane_geometry(frames, name)
    check_gaps(positions @ axes[0], name)


def _frames_of(series: Series, sequence: str | None) -> list[Frame]:
    """Return the frames that may be `sequence`: the late echo of PD+T2, say, or an ADC map stored with its source."""
    found = [(weighting(kind[0].header), kind) for kind in series.kinds]
    wanted = sequence and sequence.removesuffix("CE")
    if series.is_diffusion and wanted not in ("DWI", "ADC"):
        return list(series.frames)
    fitting = [kind for finding, kind in found if finding and wanted and finding.sequence == wanted]
    usable = [kind for finding, kind in found if not finding or finding.sequence]
    return [frame for kind in fitting or usable or series.kinds for frame in kind]


def _volumes(frames: list[Frame], name: str) -> list[list[Frame]]:
    """Split frames into stacks in which no position comes twice, each in order along the normal."""
    (normal, _, _), positions = plane_geometry(frames, name)
    places: list[list[Frame]] = []
    last = -np.inf
    for row in np.argsort(heights := positions @ normal, kind="stable"):
        if heights[row] - last >= 0.01:
            places.append([])
        places[-1].append(frames[row])
        last = heights[row]
    if len({len(place) for place in places}) > 1:
        raise ImageError(f"{name} holds several volumes, and some of their slices are missing. Export it again.")

    def diffusion(frame: Frame) -> tuple[int, list[float]]:
        return tags.b_value(frame.header) or 0, [round(x, 2) for x in tags.numbers(frame.header, tags.GRADIENT)]

    volumes = [list(volume) for volume in zip(*(sorted(place, key=diffusion) for place in places), strict=True)]
    if any(np.ptp([tags.b_value(frame.header) or 0 for frame in volume]) > 50 for volume in volumes):
        raise ImageError(f"The slices of {name} differ in their b-values, so some are missing. Export it again.")
    return volumes


def plane_shape(frame: Frame) -> tuple[int, int]:
    return int(tags.number(frame.header, ROWS) or 0), int(tags.number(frame.header, COLUMNS) or 0)


def plane_geometry(frames: Sequence[Frame], name: str) -> tuple[Floats, Floats]:
    """Return the frames' unit normal with their steps in mm down a column and along a row, and their positions."""
    try:
        positions = np.array([tags.numbers(frame.header, POSITION) for frame in frames]).reshape(len(frames), 3)
        cosines = np.array([tags.numbers(frame.header, ORIENTATION) for frame in frames]).reshape(len(frames), 2, 3)
        spacings = np.array([tags.numbers(frame.header, SPACING) for frame in frames]).reshape(len(frames), 2, 1)
    except ValueError as cause:
        raise ImageError(f"A slice of {name} is damaged, or does not say where it lies. Export it again.") from cause
    normal = np.cross(*cosines[0])
    if not (np.linalg.norm(normal) > 0.9 and (spacings > 0).all()):
        raise ImageError(DAMAGED.format(name))
    steps = cosines[:, ::-1] / np.linalg.norm(cosines[0, ::-1], axis=1, keepdims=True) * spacings
    if len(set(map(plane_shape, frames))) > 1 or not np.allclose(steps, steps[0], atol=1e-3):
        raise ImageError(f"The slices in {name} differ in size or angle, as with a localizer. Give one stack of them.")
    return np.array([normal / np.linalg.norm(normal), *steps[0]]), positions


def regular_grid(frames: Sequence[Frame], name: str) -> Floats:
    """Return the matrix from slice, row and column to LPS mm, once the frames are known to lie on one grid."""
    if len(frames) == 1:
        raise ImageError(f"{name} holds a single slice. Give the whole series.")
    axes, positions = plane_geometry(frames, name)
    positions = positions[np.argsort(positions @ axes[0])]
    check_gaps(heights := positions @ axes[0], name)
    axes[0] *= (spacing := np.diff(heights).mean())
    if np.abs(positions - positions[0] - np.arange(len(frames))[:, None] * axes[0]).max() > slice_tolerance(spacing):
        raise ImageError(
            f"The slices in {name} are sheared against each other. Load them through Slicer's DICOM browser."
        )
    return np.vstack([np.column_stack([*axes, positions[0]]), [0, 0, 0, 1]])
