"""The largest distances between the vertices of a region's surface, without trying every pair.

Two points are no farther apart than the sum of their distances from any center, which rules out nearly all pairs.
"""

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.features.engine.boxes import positions

_CHUNK = 32


def _vertices(padded: Array) -> Array:
    """The midpoints between a voxel inside and a face neighbor outside, in half voxels, as 3 rows."""
    _, rows, columns = padded.shape
    flat = padded.ravel()
    found = []
    for axis, step in enumerate((rows * columns, columns, 1)):
        doubled = 2 * positions(np.flatnonzero(flat[:-step] != flat[step:]), padded.shape)
        doubled[axis] += 1
        found.append(doubled)
    return np.hstack(found)


def _farthest(points: Floats, radii: Floats, best: float) -> float:
    """The largest distance between `points`, or `best` if that is more. `radii` are their lengths."""
    outermost = radii.argmax()
    best = max(best, np.sqrt(np.square(points - points[:, outermost, None]).sum(axis=0).max()))
    hopeful = np.flatnonzero(radii > best - radii[outermost])
    hopeful = hopeful[np.argsort(-radii[hopeful])]
    points, radii = points.take(hopeful, axis=1), radii[hopeful]
    for start in range(0, len(radii), _CHUNK):
        if 2 * radii[start] <= best:
            break
        these, those = slice(start, start + _CHUNK), slice(start, np.count_nonzero(radii > best - radii[start]))
        squares = (radii[those] ** 2 - 2 * points[:, these].T @ points[:, those]).max(axis=1) + radii[these] ** 2
        best = max(best, np.sqrt(max(squares.max(), 0)))
    return best


def _widest(points: Floats, sizes: Array) -> float:
    """The largest distance within any one group of `points`, which come group after group."""
    starts = np.cumsum(sizes) - sizes
    centers = (np.minimum.reduceat(points, starts, axis=1) + np.maximum.reduceat(points, starts, axis=1)) / 2
    points = points - np.repeat(centers, sizes, axis=1)
    radii = np.sqrt(np.einsum("ij,ij->j", points, points))
    reach = 2 * np.maximum.reduceat(radii, starts)
    best = 0.0
    for group in np.argsort(-reach):
        if reach[group] <= best:
            break
        members = slice(starts[group], starts[group] + sizes[group])
        best = _farthest(points[:, members], radii[members], best)
    return best


def diameters(padded: Array, spacing: Floats) -> list[float]:
    """The largest distance in a plane of constant z, of constant y, of constant x, and in space."""
    vertices = _vertices(padded)
    points = vertices * (spacing[:, None] / 2)
    found = []
    for axis, planes in enumerate(vertices):
        sizes = np.bincount(planes)
        # NumPy sorts small integer types by radix.
        order = np.argsort(planes.astype(np.min_scalar_type(len(sizes))), kind="stable")
        found.append(_widest(np.delete(points, axis, axis=0).take(order, axis=1), sizes[sizes > 0]))
    return [*found, _widest(points, np.array([points.shape[1]]))]
