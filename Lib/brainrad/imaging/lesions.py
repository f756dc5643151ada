"""Tell separate lesions from stray specks, and pick one."""

from dataclasses import dataclass, replace

import numpy as np
import SimpleITK as sitk

from brainrad.core.arrays import Array, Floats
from brainrad.core.errors import MaskError
from brainrad.imaging.volume import Patch, Volume

# A piece under both of these is a speck. It belongs to a lesion that is this near.
SPECK_ML, SPECK_SHARE, NEAR_MM = 0.1, 0.1, 5.0


@dataclass(frozen=True, eq=False)
class PickedLesion:
    """What is measured of a tumor mask that holds `count` lesions."""

    region: Volume
    count: int = 1
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    # The lesions that are not measured, if any.
    others: Volume | None = None

    def moved(self, motion: Floats | None) -> "PickedLesion":
        """Return the lesions where they lie on a scan whose points `motion` takes to the mask's."""
        if motion is None:
            return self

        def carried(volume: Volume) -> Volume:
            return Volume(volume.array, np.linalg.solve(motion, volume.affine).astype(float))

        return replace(self, region=carried(self.region), others=self.others and carried(self.others))


def pick_lesion(region: Volume, number: int | None, *, what: str, near: Floats | None = None) -> PickedLesion:
    """Pick lesion `number` by size, by default the largest; 0 keeps every piece.

    `near` is the point of a lesion picked in another mask, in which the order by size may differ.
    """
    labeler = sitk.ConnectedComponentImageFilter()
    labeler.FullyConnectedOn()
    labeled = labeler.Execute(sitk.GetImageFromArray(region.array.view(np.uint8)))
    if labeler.GetObjectCount() == 1 and (near is not None or (number or 1) == 1):
        return PickedLesion(region)
    labels = sitk.GetArrayViewFromImage(labeled)
    ml = np.bincount(labels[region.array]) * region.voxel_ml
    speck = (ml < SPECK_ML) & (ml < SPECK_SHARE * ml.max())
    lesions = [int(label) for label in np.argsort(-ml, kind="stable") if not speck[label]]
    sizes = ", ".join(f"{ml[label]:.3g}" for label in lesions[:8]) + (", ..." if len(lesions) > 8 else "")
    counted = f"{len(lesions)} separate lesions" if len(lesions) > 1 else "one lesion"
    holds = f"The {what} holds {counted} ({sizes} ml)."
    if number == 0:
        return PickedLesion(region, len(lesions), notes=(f"{holds} All pieces were measured as one.",))
    if near is not None:
        distances = [np.linalg.norm(center(Volume(labels == label, region.affine)) - near) for label in lesions[:20]]
        rank = int(np.argmin(distances))
    elif (rank := (number or 1) - 1) >= len(lesions):
        raise MaskError(f"There is no lesion {number}. {holds}")

    kept = np.zeros(len(ml), bool)
    around = Patch.of(labels == lesions[rank])
    for radii in np.diag((NEAR_MM / region.spacing).astype(int) + 1):
        around = around.dilated(radii)
    around = around.clipped(labels.shape)
    kept[labels[around.box][around.inside & region.array[around.box]]] = True
    kept &= speck
    stray = ml[speck & ~kept].sum()
    kept[lesions[rank]] = True
    inside = region.array.copy()
    inside[region.array] = kept[labels[region.array]]

    warnings, notes = [], []
    if len(lesions) > 1 and number is None:
        warnings.append(f"{holds} Only lesion {rank + 1} was measured. Choose another, or all as one, with `lesion`.")
    elif len(lesions) > 1:
        notes.append(f"{holds} Lesion {rank + 1} was measured.")
    if stray:
        notes.append(f"Specks of the {what} away from the lesion were left out ({stray:.2g} ml).")
    box = Patch.of(inside).box
    others = Volume(region.array & ~inside & ~speck[labels], region.affine) if len(lesions) > 1 else None
    picked = Volume(inside, region.affine).cropped(box)
    return PickedLesion(picked, len(lesions), tuple(warnings), tuple(notes), others)


def share_of_lesion(region: Volume, picked: Volume, others: Volume) -> Volume | None:
    """Keep the part of a further region that is nearer to the picked lesion than to the others, if there is any."""
    from scipy.spatial import KDTree  # It is slow to import, and most patients have one lesion.

    def points(volume: Volume, inside: Array) -> Floats:
        return np.argwhere(inside) @ volume.affine[:3, :3].T + volume.affine[:3, 3]

    def distances(lesion: Volume) -> Floats:
        whole = Patch(lesion.array, np.zeros(3, int))
        surface = lesion.array & ~whole.eroded(np.ones(3, int)).within(whole.box)
        return np.asarray(KDTree(points(lesion, surface), compact_nodes=False).query(points(region, region.array))[0])

    inside = region.array.copy()
    # The margin settles ties, whatever the rounding of the headers.
    inside[region.array] = distances(picked) <= distances(others) + 1e-3
    return Volume(inside, region.affine).cropped(Patch.of(inside).box) if inside.any() else None


def center(region: Volume) -> Floats:
    """Return the region's center of mass in LPS mm."""
    profiles = [region.array.sum(axis=others) for others in ((1, 2), (0, 2), (0, 1))]
    return region.point([float(np.average(np.arange(len(profile)), weights=profile)) for profile in profiles])
