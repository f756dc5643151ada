"""The largest distances between the vertices of a region's surface, without trying every pair."""

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.features.engine.boxes import positions

_CHUNK = 64
# A flat set's diameter is within half a step of one of these directions, so its width there is nearly as large.
_STEP = np.pi / 8
_COMPASS = np.array([(np.cos(angle), np.sin(angle)) for angle in np.arange(8) * _STEP])
_SLACK = 1.001 / np.cos(_STEP / 2)


def _vertices(padded: Array) -> Array:
    """Return the midpoints between a voxel inside and a face neighbor outside, in half voxels, as 3 rows."""
    _, rows, columns = padded.shape
    flat = padded.ravel()
    found = []
    for axis, step in enumerate((rows * columns, columns, 1)):
        doubled = 2 * positions(np.flatnonzero(flat[:-step] != flat[step:]), padded.shape)
        doubled[axis] += 1
        found.append(doubled)
    return np.hstack(found)


def _farthest(points: Floats, best: float = 0) -> float:
    """Return the largest distance between `points`, or `best` if that is more.

    Two points are no farther apart than the sum of their distances from a center, which rules out most pairs.
    """
    points = points - (points.min(axis=1, keepdims=True) + points.max(axis=1, keepdims=True)) / 2
    squares = np.einsum("ij,ij->j", points, points)
    radii, outermost = np.sqrt(squares), squares.argmax()
    best = max(best, np.sqrt((squares - 2 * points[:, outermost] @ points).max() + squares[outermost]))
    hopeful = np.flatnonzero(radii > best - radii[outermost])
    hopeful = hopeful[np.argsort(-radii[hopeful])]
    points, squares, radii = points.take(hopeful, axis=1), squares[hopeful], radii[hopeful]
    for start in range(0, len(radii), _CHUNK):
        if 2 * radii[start] <= best:
            break
        these, those = slice(start, start + _CHUNK), slice(start, np.count_nonzero(radii > best - radii[start]))
        partial = -2 * points[:, these].T @ points[:, those]
        partial += squares[those]
        best = max(best, np.sqrt((partial.max(axis=1) + squares[these]).max(initial=0)))
    return best


def _widest_plane(vertices: Array, axis: int, unit: Floats) -> float:
    """Return the largest distance between two vertices that have the same coordinate on `axis`."""
    planes, across = vertices[axis], np.arange(3) != axis
    # NumPy sorts small integer types by radix.
    order = np.argsort(planes.astype(np.min_scalar_type(planes.max())), kind="stable")
    planes, points = planes.take(order), vertices[across].take(order, axis=1)
    bounds = np.r_[0, np.flatnonzero(planes[1:] != planes[:-1]) + 1, len(planes)]
    shadows = (_COMPASS * unit[across]).astype(np.float32) @ points.astype(np.float32)
    widths = np.maximum.reduceat(shadows, bounds[:-1], axis=1) - np.minimum.reduceat(shadows, bounds[:-1], axis=1)
    at_most = widths.max(axis=0) * _SLACK
    best = 0.0
    for plane in np.argsort(-at_most):
        if at_most[plane] <= best:
            break
        best = _farthest(points[:, bounds[plane] : bounds[plane + 1]] * unit[across, None], best)
    return best


def diameters(padded: Array, spacing: Floats) -> list[float]:
    """Return the largest distance in a plane of constant z, of constant y, of constant x, and in space."""
    vertices, unit = _vertices(padded), spacing / 2
    return [*(_widest_plane(vertices, axis, unit) for axis in range(3)), _farthest(vertices * unit[:, None])]
