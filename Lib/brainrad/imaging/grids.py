"""Whether the headers of a mask and its scans can be believed, and what to do where they are only rounded."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from brainrad.core.arrays import Floats
from brainrad.core.case import FileGrid, Mask, Scan
from brainrad.core.errors import MaskError
from brainrad.core.text import capitalized
from brainrad.imaging.volume import Volume, share_grid


def file_grid(shape: Sequence[int], affine: Floats, forms: Sequence[Floats] = ()) -> FileGrid:
    """Describe a file that was read with `affine`. Of the `forms` in its header, keep one that says otherwise."""
    rivals = [form for form in forms if not _coincide(_empty(shape, affine), _empty(shape, form))]
    return FileGrid(list(shape), [one.tolist() for one in (affine, *rivals[-1:])])


def checked_mask(mask: Mask, scans: Mapping[str, Scan], what: str, *, aligned: bool) -> Mask:
    """Refuse a mask whose place is in doubt. Put one whose header is a rounded copy of a scan's on that very grid.

    Where it will be `aligned`, registration settles the place of every scan but the one that it was drawn on.
    """
    own, theirs = _readings(mask), {name: _readings(scan) for name, scan in scans.items()}
    twins = [name for name, grids in theirs.items() if _coincide(own[0].oriented(), grids[0].oriented())]
    for name, grids in theirs.items():
        is_drawn_on = name in twins or (name == mask.reference and not mask.grid)
        if not is_drawn_on and _depends_on_transform(own, grids, aligned=aligned):
            raise MaskError(
                f"The header of {name if len(grids) > 1 else f'the {what}'} holds two transforms, a qform and an "
                f"sform, that disagree. Programs differ in which they use, so it is not known where the {what} lies "
                f"on {name}. Copy the right one over the other, as fslorient -copysform2qform does."
            )
        if not twins and mask.grid:
            _check_not_lost(own[0], grids[0], what, name)
    drawn = Volume.stored(mask.image)
    if not twins or any(share_grid(drawn.oriented(), grids[0].oriented()) for grids in theirs.values()):
        return mask
    correction = theirs[twins[0]][0].oriented().affine @ np.linalg.inv(own[0].oriented().affine)
    return replace(mask, image=replace(drawn, affine=correction @ drawn.affine).image())


def lies_on(mask: Mask, scan: Scan) -> bool:
    """Tell whether a mask's voxels are a scan's, but for cropping or a rounded header."""
    own, theirs = _readings(mask)[0].oriented(), _readings(scan)[0].oriented()
    return share_grid(Volume.stored(mask.image).oriented(), theirs) or _coincide(own, theirs)


def _empty(shape: Sequence[int], affine: Floats) -> Volume:
    return Volume(np.broadcast_to(False, shape), affine)


def _readings(source: Scan | Mask) -> list[Volume]:
    """Return the whole grid as it was read, and then as its file's other transform has it."""
    volume = Volume.stored(source.image)
    if source.grid:
        grids = [_empty(source.grid.shape, np.array(affine)) for affine in source.grid.affines]
        center = np.linalg.solve(grids[0].affine, [*volume.point(np.subtract(volume.array.shape[:3], 1) / 2), 1])[:3]
        # A node may have been moved since its file was read.
        if share_grid(volume.oriented(), grids[0].oriented()) and ((center > -1) & (center < source.grid.shape)).all():
            return grids
    return [volume]


def _coincide(first: Volume, second: Volume) -> bool:
    """Tell whether two grids have one shape, and each voxel of the second lies within the same voxel of the first."""
    if first.array.shape != second.array.shape:
        return False
    corners = np.array(list(itertools.product(*((0, count - 1) for count in first.array.shape), [1]))).T
    return bool(np.abs(np.linalg.solve(first.affine, second.affine @ corners) - corners).max() < 0.5)


def _depends_on_transform(mask: Sequence[Volume], scan: Sequence[Volume], *, aligned: bool) -> bool:
    if len(mask) == len(scan) == 1:
        return False
    first, last = (np.linalg.solve(scan[n].affine, mask[n].affine) for n in (0, -1))
    if np.allclose(first, last, atol=0.05):
        return False
    as_read, *otherwise = (share_grid(one.oriented(), other.oriented()) for one in mask for other in scan)
    return any(otherwise) or not (as_read or aligned)


def _check_not_lost(mask: Volume, scan: Volume, what: str, name: str) -> None:
    """Refuse an array of the scan's shape that was saved without the scan's header, or the reverse."""
    if sorted(mask.array.shape) != sorted(scan.array.shape):
        return
    if _is_default(mask):
        lost, other = f"The {what}", name
    elif _is_default(scan) and (scan.spacing == 1).all() and not (mask.spacing == 1).all():
        lost, other = capitalized(name), f"the {what}"
    else:
        return
    raise MaskError(
        f"{lost} has lost its geometry: it has as many voxels as {other}, but a default position in place of theirs. "
        f"Save it again with the header of {other}, as SimpleITK's CopyInformation and nibabel's affine do."
    )


def _is_default(grid: Volume) -> bool:
    """Programs that are given no header put the first voxel at the origin, or the middle one."""
    center = grid.point(np.subtract(grid.array.shape, 1) / 2)
    return np.count_nonzero(grid.affine[:3, :3]) == 3 and not (grid.affine[:3, 3].any() and center.round(3).any())
