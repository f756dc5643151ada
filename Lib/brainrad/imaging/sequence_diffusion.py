"""From a diffusion scan of several volumes to the one that is measured as DWI: the trace image nearest to b=1000."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from brainrad.core.arrays import Array
from brainrad.core.errors import ImageError
from brainrad.imaging import tags
from brainrad.imaging.sequence_tags import is_near_1000
from brainrad.imaging.tags import Tags

# Scanners report the volumes of one shell with slightly different b-values.
_SHELL = 25


def trace_volumes(volumes: Sequence[Tags], name: str) -> list[int]:
    """Return which volumes make the trace image: the scanner's own, or else all directions of one b-value."""
    values = [tags.b_value(volume) or 0 for volume in volumes]
    b = min(values, key=lambda value: abs(value - 1000))
    if not is_near_1000(b):
        found = ", ".join(map(str, sorted(set(values))))
        raise ImageError(f"{name} holds several volumes (b-values {found}), and none near b=1000. Leave DWI out.")
    shell = [position for position, value in enumerate(values) if abs(value - b) <= _SHELL]
    gradients = {position: tags.numbers(volumes[position], tags.GRADIENT) for position in shell}
    directed = [gradient for gradient in gradients.values() if len(gradient) == 3 and any(gradient)]
    isotropic = [position for position, gradient in gradients.items() if not any(gradient)]
    if len(isotropic) == 1 or len(shell) == 1:
        return isotropic or shell
    if len(shell) < 3 or (directed and not (len(directed) == len(shell) and _is_balanced(np.array(directed)))):
        raise ImageError(
            f"{name} holds several volumes, but those at b={b} do not cover the directions evenly. "
            "Give the trace image as DWI."
        )
    return shell


def _is_balanced(gradients: Array) -> bool:
    unit = gradients / np.linalg.norm(gradients, axis=1, keepdims=True)
    return bool(np.abs(np.linalg.eigvalsh(unit.T @ unit / len(unit)) - 1 / 3).max() < 0.05)


def trace_image(arrays: Sequence[Array]) -> Array:
    """Return the geometric mean over the directions, as scanners compute it."""
    if len(arrays) == 1:
        return arrays[0]
    with np.errstate(divide="ignore"):
        return np.asarray(np.exp(sum(np.log(np.maximum(array, 0), dtype=float) for array in arrays) / len(arrays)))


def trace_tags(volumes: Sequence[Tags]) -> dict[str, str]:
    """Return the tags of the trace image of `volumes`. A single one keeps its direction, which the checks refuse."""
    return {key: value for key, value in volumes[0].items() if key != tags.GRADIENT or len(volumes) == 1}


def bval_tags(path: Path) -> list[dict[str, str]]:
    """Return the tags of each volume of a NIfTI file, from its .bval and .bvec. Without a .bval there are none."""
    bval, bvec = tags.beside(path, ".bval"), tags.beside(path, ".bvec")
    if not bval.is_file():
        return []
    try:
        volumes = [{tags.B_VALUE: f"{b:.0f}"} for b in np.loadtxt(bval, ndmin=1).ravel()]
        if bvec.is_file() and len(volumes) > 1:
            vectors = np.loadtxt(bvec, ndmin=2)
            for volume, vector in zip(volumes, vectors.T if len(vectors) == 3 else vectors, strict=True):
                volume[tags.GRADIENT] = "\\".join(f"{part:f}" for part in vector)
    except (OSError, ValueError) as cause:
        raise ImageError(f"{bval} or its .bvec is not a list of numbers, one for each volume.") from cause
    return volumes


def with_trace(image: sitk.Image, path: Path) -> tuple[sitk.Image, dict[str, str]]:
    """Return the trace image of a file with a .bval beside it, and its tags. Any other image stays as it is."""
    volumes, count = bval_tags(path), image.GetSize()[3] if image.GetDimension() == 4 else 1
    if not volumes:
        return image, {}
    if len(volumes) != count:
        raise ImageError(f"{path} has {count} volumes, but its .bval lists {len(volumes)} b-values.")
    if count == 1:
        return image, volumes[0]
    chosen, voxels = trace_volumes(volumes, str(path)), sitk.GetArrayViewFromImage(image)
    trace = sitk.GetImageFromArray(trace_image([voxels[position] for position in chosen]))
    trace.CopyInformation(image[:, :, :, 0])
    # A .bvec must have a column for a trace image too, so a direction in it proves nothing.
    return trace, {tags.B_VALUE: volumes[chosen[0]][tags.B_VALUE]}
