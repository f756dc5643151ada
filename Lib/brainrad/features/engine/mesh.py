"""The area and volume of a region's marching-cubes surface."""

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.features.engine.boxes import positions

# The triangles for corner patterns 1 to 127, each as three edges in hexadecimal. These figures are PyRadiomics'
# (copyright 2017 Harvard Medical School, BSD-3-Clause), and define its mesh features.
_TRIANGLES = """
083 190 183198 12a 08312a 92a029 2832a8a98 b23 b2008b 190b23 b2119b98b 3a1ba3 a1008a8ba 9033b9ba9 98aba8 478 043473
190478 194147173 12a478 34730412a 92a902478 2a9297273479 478b23 b47b24204 190478b23 47b94bb29192 3a1ba3478
ba114b10447b 4789033b9ba9 47b4b99ba 954 954083 054015 854835315 12a954 08312a954 2a5542240 2a5325354834 954b23
b2008b954 054015b23 215258b28548 3a1ba3954 549a1008a8ba 54050ba5bb03 548a58ba8 789579 309539357 780017715 157173
78957912a 12a309395357 0288258572a5 2a5253357 579789b23 579972209b27 b23018178157 21b17b157 7895793a1ba3
5705097b0a10ba0 ba003ba50078570 ba557b 65a 08365a 19065a 18319865a 165126 165126083 965906026 598582526832 b2365a
b2008b65a 190b2365a b2119b98b65a 63b653513 08b0b50515b6 63b036065059 65969bb98 47865a 04347365a 19047865a
19414717365a 478165126 043473165126 478965906026 739479329596269 b2347865a b47b2420465a 190b2347865a 47b94bb2919265a
47863b653513 51b5b610b47b04b 47863b036065059 65969b4797b9 a4964a a4964a083 01aa60640 18316886461a 149124264
149124264083 024426 832824426 b23a4964a b2008ba4964a b2301aa60640 64161a148b2118b 964369139b63 18b081b61149641
63b036640 86468b 67a78a89a 67a0a709a073 67a1a7178018 67a1a7173 126168189678 269129679309739 078706602 273267
b2367a78a89a 207b2709767a9a7 67a1a7178018b23 b2117ba61167 896678169b63136 09167b 07870603bb60 67b
"""
# In that table: each corner's place in the cube as the bits z, y, x, and the two corners of each edge.
_CORNERS = np.array([0b000, 0b001, 0b011, 0b010, 0b100, 0b101, 0b111, 0b110])
_EDGES = np.array([(0, 1), (1, 2), (2, 3), (3, 0), (4, 5), (5, 6), (6, 7), (7, 4), (0, 4), (1, 5), (2, 6), (3, 7)])


def _triangles() -> Floats:
    """List the vertices by pattern, triangle, vertex and axis. Bit 4z + 2y + x of a pattern is that corner."""
    midpoints = (_CORNERS[:, None] >> [2, 1, 0] & 1)[_EDGES].mean(axis=1)
    table = np.zeros((256, 5, 3, 3))
    for number, edges in enumerate(_TRIANGLES.split(), start=1):
        pattern = sum(1 << corner for bit, corner in enumerate(_CORNERS) if number >> bit & 1)
        triangles = midpoints[[int(edge, 16) for edge in edges]].reshape(-1, 3, 3)
        table[pattern, : len(triangles)] = triangles
        # The complement has the same triangles, facing the other way.
        table[255 - pattern, : len(triangles)] = triangles[:, ::-1]
    return table


_A, _B, _C = np.moveaxis(_triangles(), 2, 0)
_NORMALS = np.cross(_A - _C, _B - _C)
# Six times the signed volume between the origin and a cube's triangles is _VOLUMES + position . _SLOPES.
_VOLUMES = (np.cross(_A, _B) * _C).sum(axis=(1, 2))
_SLOPES = _NORMALS.sum(axis=1).T.copy()


def area_and_volume(padded: Array, spacing: Floats) -> tuple[float, float]:
    """`padded` is the region's box with one empty voxel on every side.

    The surface has gaps where two voxels touch only along an edge, so the volume depends on that origin.
    """
    _, rows, columns = padded.shape
    patterns = padded.ravel().view(np.uint8)
    for step, shift in ((1, 2), (columns, 4), (rows * columns, 16)):
        patterns = patterns[:-step] + patterns[step:] * np.uint8(shift)
    cubes = np.flatnonzero((patterns != 0) & (patterns != 255))
    patterns = patterns[cubes].astype(np.intp)
    counts = np.bincount(patterns, minlength=256)
    area = counts @ np.linalg.norm(_NORMALS / spacing, axis=2).sum(axis=1) / 2
    volume = (counts @ _VOLUMES + (_SLOPES.take(patterns, axis=1) * positions(cubes, padded.shape)).sum()) / 6
    return area * spacing.prod(), volume * spacing.prod()
