"""PyRadiomics' resampling: a B-spline for the image and the nearest voxel for the mask, on a corner-aligned grid."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import SimpleITK as sitk

from brainrad.core.arrays import Array, Floats
from brainrad.core.errors import MaskError
from brainrad.features.engine.boxes import check_box_size, occupied, only_planes, padded, padded_box, positions
from brainrad.features.engine.itk_spline import interpolate_as_itk
from brainrad.features.engine.source import Headers, Intensities, with_header
from brainrad.features.engine.spline import REACH, interpolate
from brainrad.imaging.volume import Box, Patch

# Our interpolated values and ITK's differ by less than this share of the largest intensity.
_NOISE = 2e-12


@dataclass(frozen=True, eq=False)
class NewGrid:
    """The grid around a region at a new spacing. It has the mask's direction."""

    headers: Headers
    old_shape: tuple[int, ...]
    # The index of its first voxel, on the grid that would cover the whole image.
    first: Array
    shape: Array
    header: sitk.Image

    @staticmethod
    def around(box: Box, headers: Headers, old_shape: tuple[int, ...], new: Floats, pad: int) -> "NewGrid":
        """`pad` is PyRadiomics' padDistance. It sets the origin, whose rounding decides half-voxel ties in the mask."""
        old = np.array(headers.mask.GetSpacing()[::-1])
        ratio = old / new
        start, stop = np.array([(s.start, s.stop) for s in box]).T
        first = np.floor((start - 0.5) * ratio - pad).clip(0)
        last = np.minimum(np.ceil((stop - 0.5) * ratio + pad), np.ceil(old_shape * ratio) - 1)
        shape = last - first + 1
        check_box_size(shape.tolist())
        corner = 0.5 * (new - old) / old + first / ratio
        header = sitk.Image(1, 1, 1, sitk.sitkUInt8)
        header.SetOrigin(headers.mask.TransformContinuousIndexToPhysicalPoint(corner[::-1].tolist()))
        header.SetSpacing(new[::-1].tolist())
        header.SetDirection(headers.mask.GetDirection())
        return NewGrid(headers, old_shape, first.astype(int), shape.astype(int), header)

    def mask(self, roi: Patch) -> Patch:
        """Return the region on this grid."""
        places: list[Floats] | None = _places(*self._within(self.headers.mask), self.shape)
        if any((np.abs(along % 1 - 0.5) < 1e-9).any() for along in places or ()):
            # Halfway between two voxels, the choice falls to the rounding in ITK's arithmetic.
            places = self._itk_places(self.headers.mask) if _rounds_as_itk() else None
        if places:
            nearest = [_nearest_index(at) - (side.start - 1) for at, side in zip(places, roi.box, strict=True)]
            inside = _take(padded(roi.inside), nearest)
        else:
            whole = roi.within(tuple(slice(0, size) for size in self.old_shape)).view(np.uint8)
            inside = self._by_itk(with_header(whole, self.headers.mask), sitk.sitkNearestNeighbor).view(bool)
        if not inside.any():
            raise MaskError("Nothing of the region is left after resampling. Use a finer `spacing`.")
        return Patch.of(inside)

    def values(
        self, image: Intensities, roi: Patch, interpolator: str, *, everywhere: bool, itk_rounding: bool
    ) -> Array:
        """Interpolate `image` in `roi`, a region on this grid, or else on the whole grid.

        With `itk_rounding`, the last bit is ITK's own wherever it could change a feature.
        """
        box = tuple(slice(0, size) for size in self.shape) if everywhere else roi.box
        start, steps = self._within(self.headers.image)
        start += steps @ [side.start for side in box]
        places = _places(start, steps, [side.stop - side.start for side in box])
        covered = tuple(slice(int(_nearest_index(at[0])), int(_nearest_index(at[-1])) + 1) for at in places)
        window = padded_box(covered, REACH, image.shape)

        def by_itk() -> Array:
            voxels = self._by_itk(with_header(image.whole(window), self.headers.image), getattr(sitk, interpolator))
            return voxels if everywhere else voxels[roi.box][roi.inside]

        # ITK gives 0 beyond the image's edge, and on the edge itself its rounding decides.
        beyond = [at[-1] + 0.5 - size for at, size in zip(places, image.shape, strict=True)]
        if interpolator != "sitkBSpline" or (everywhere and itk_rounding and not self._is_sure(beyond)):
            return by_itk()
        samples, wanted = image.read(window), None if everywhere else roi.inside
        places = [at - side.start for at, side in zip(places, window, strict=True)]
        values = interpolate(samples.astype(np.float64, copy=False), places, steps - np.diag(np.diag(steps)), wanted)
        if itk_rounding:
            doubtful = _doubtful(values, samples, places, wanted)
            if len(doubtful) and (image.dtype.kind != "f" or not everywhere or roi.within(box).take(doubtful).any()):
                exact = self._itk_places(self.headers.image) if _rounds_as_itk() else None
                if exact is None or min(image.shape) == 2:
                    return by_itk()
                flat = doubtful if everywhere else np.flatnonzero(roi.inside).take(doubtful)
                exact = [at[side] for at, side in zip(exact, box, strict=True)]
                indices = positions(flat, tuple(map(len, exact)))
                values.ravel()[doubtful] = interpolate_as_itk(image, exact, indices)
            if everywhere:
                last = self._itk_places(self.headers.image) if np.abs(beyond).min() < 1e-6 else None
                for axis in range(3):
                    if last[axis][-1] >= image.shape[axis] - 0.5 if last else beyond[axis] > 0:
                        np.moveaxis(values, axis, 0)[-1] = 0
        return _cast(values, image.dtype)

    def _is_sure(self, beyond: Sequence[float]) -> bool:
        """Tell whether it is known which of the last planes lie beyond the image."""
        return np.abs(beyond).min() > 1e-4 or (_rounds_as_itk() and self._itk_places(self.headers.image) is not None)

    def _within(self, image: sitk.Image) -> tuple[Floats, Floats]:
        """Return (start, steps), such that voxel k lies at the continuous index `start + steps @ k` of `image`."""
        ours, theirs = (np.reshape(each.GetDirection(), (3, 3)) * each.GetSpacing() for each in (self.header, image))
        start = image.TransformPhysicalPointToContinuousIndex(self.header.GetOrigin())
        return np.array(start[::-1]), np.linalg.solve(theirs, ours)[::-1, ::-1]

    def _itk_places(self, image: sitk.Image) -> list[Floats] | None:
        """Return ITK's own continuous indices along each axis, or None for an oblique grid, where they are not so."""
        direction = self.header.GetDirection()
        if image.GetDirection() != direction or np.count_nonzero(direction) != 3:
            return None
        slices, rows, columns = self.shape.tolist()
        to_point, to_index = self.header.TransformIndexToPhysicalPoint, image.TransformPhysicalPointToContinuousIndex
        x, y, z = np.array([to_index(to_point((k, k, k))) for k in (*range(max(slices, rows)), columns)]).T
        # Along a row, ITK interpolates between its two ends.
        return [z[:slices], y[:rows], x[0] + np.arange(columns) / columns * (x[-1] - x[0])]

    def _by_itk(self, image: sitk.Image, interpolator: int) -> Array:
        grid = self.header.GetOrigin(), self.header.GetSpacing(), self.header.GetDirection()
        result = sitk.Resample(image, self.shape[::-1].tolist(), sitk.Transform(), interpolator, *grid)
        return sitk.GetArrayFromImage(result)


@cache
def _rounds_as_itk() -> bool:
    """Tell whether this build of ITK rounds as `interpolate_as_itk` does. One that fuses multiply and add does not."""
    image = Intensities(np.sin(np.arange(4 * 5 * 20.0)).reshape(4, 5, 20))
    headers = Headers.plain(np.array([1.7, 0.97, 1.1]))
    headers.image.SetOrigin((-10.3, 7.7, 0.1))
    grid = NewGrid.around((slice(1, 3), slice(1, 4), slice(2, 18)), headers, image.shape, np.ones(3), 0)
    expected = grid._by_itk(with_header(image.stored, headers.image), sitk.sitkBSpline)
    places, indices = grid._itk_places(headers.image) or [], np.indices(expected.shape).reshape(3, -1)
    return np.array_equal(interpolate_as_itk(image, places, indices), expected.ravel())


def _doubtful(values: Floats, samples: Array, places: list[Floats], inside: Array | None) -> Array:
    """Find the values whose last bits matter: whole numbers that are truncated, or floats that may tie."""
    noise = _NOISE * max(float(samples.max()), -float(samples.min()))
    if samples.dtype.kind == "f":
        indices = [_nearest_index(at) for at in places]
        if inside is None:
            nearest = _take(samples, indices)
        else:
            used = occupied(inside)
            nearest = _take(samples, [at[kept] for at, kept in zip(indices, used, strict=True)])
            nearest = nearest[only_planes(inside, used)]
        # Rounding to float32 removes the noise from all but the smallest numbers.
        matters = samples.dtype == np.float64 or np.abs(nearest) < noise * 2**26
    else:
        nearest = np.rint(values)
        matters = nearest != 0
    distance = values - nearest
    return np.flatnonzero((np.abs(distance, out=distance) <= noise) & matters)


def _places(start: Floats, steps: Floats, shape: Sequence[int] | Array) -> list[Floats]:
    return [start[axis] + steps[axis, axis] * np.arange(size) for axis, size in enumerate(shape)]


def _nearest_index(places: Floats) -> Array:
    """Round halves up, in the way that ITK does."""
    return np.rint(2 * places + 0.5).astype(np.intp) >> 1


def _take(voxels: Array, indices: list[Array]) -> Array:
    """Take the planes at these ascending indices along each axis. The first and last go on without end."""
    indices = [at.clip(0, size - 1) for at, size in zip(indices, voxels.shape, strict=True)]
    voxels = voxels[tuple(slice(at[0], at[-1] + 1) for at in indices)]
    for axis in sorted(range(3), key=lambda axis: len(indices[axis]) / voxels.shape[axis]):
        voxels = voxels.take(indices[axis] - indices[axis][0], axis=axis)
    return voxels


def _cast(values: Floats, dtype: np.dtype) -> Array:
    """Cast as ITK does: integers are clamped and truncated."""
    if dtype.kind != "f":
        np.clip(values, np.iinfo(dtype).min, np.iinfo(dtype).max, out=values)
    return values.astype(dtype, copy=False)
