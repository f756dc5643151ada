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
    return np.hstack(found).astype(np.min_scalar_type(2 * max(padded.shape)))


def _farthest(points: Floats) -> float:
    """Return the largest distance between `points`.

    Two points are no farther apart than the sum of their distances from a center, which rules out most pairs.
    """
    points = points - (points.min(axis=1, keepdims=True) + points.max(axis=1, keepdims=True)) / 2
    squares = np.einsum("ij,ij->j", points, points)
    radii, outermost = np.sqrt(squares), squares.argmax()
    best = np.sqrt((squares - 2 * points[:, outermost] @ points).max() + squares[outermost])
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
    across = np.arange(3) != axis
    # NumPy sorts small integer types by radix.
    vertices = vertices.take(np.argsort(vertices[axis], kind="stable"), axis=1)
    planes, points = vertices[axis], vertices[across]
    starts = np.append(0, (planes[1:] != planes[:-1]).nonzero()[0] + 1)
    shadows = (_COMPASS * unit[across]).astype(np.float32) @ points.astype(np.float32)
    low, high = np.minimum.reduceat(shadows, starts, axis=1), np.maximum.reduceat(shadows, starts, axis=1)
    widths = (high - low).max(axis=0)
    # In some direction, each end of the diameter is at least this far from the other side of its plane.
    least = widths.max() / _SLACK
    hopeful = np.repeat(widths >= least, np.diff(starts, append=len(planes))).nonzero()[0]
    own, shadows = np.searchsorted(starts, hopeful, side="right") - 1, shadows.take(hopeful, axis=1)
    ends = hopeful[np.maximum(shadows - low.take(own, axis=1), high.take(own, axis=1) - shadows).max(axis=0) >= least]
    planes, (u, v), best = planes.take(ends), points.take(ends, axis=1) * unit[across, None], 0.0
    for start in range(0, len(ends), _CHUNK):
        these = slice(start, start + _CHUNK)
        those = slice(start, np.searchsorted(planes, planes[these][-1], side="right"))
        squares = (u[these, None] - u[those]) ** 2 + (v[these, None] - v[those]) ** 2
        best = max(best, (squares * (planes[these, None] == planes[those])).max())
    return float(np.sqrt(best))


def diameters(padded: Array, spacing: Floats) -> list[float]:
    """Return the largest distance in a plane of constant z, of constant y, of constant x, and in space."""
    vertices, unit = _vertices(padded), spacing / 2
    return [*(_widest_plane(vertices, axis, unit) for axis in range(3)), _farthest(vertices * unit[:, None])]
