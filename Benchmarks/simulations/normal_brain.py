"""Describe normal brain on real heads, and measure what the check for it catches and costs.

python -m Benchmarks.simulations.normal_brain
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import ndimage
from scipy.stats import median_abs_deviation

import brainrad
from brainrad.core.arrays import Floats
from brainrad.core.case import SEQUENCES, Case, Scan
from brainrad.core.errors import BrainradError
from brainrad.features.ratios import surroundings_ratio
from brainrad.imaging.location import fit_head
from brainrad.imaging.template.fit import moved, template
from brainrad.imaging.volume import Patch, Volume
from brainrad.models.normal_tissue import MAYBE_NORMAL, NORMAL_BRAIN, LogRatios, NormalCheck
from brainrad.samples.ratios import draw_ratios
from Testing.imaging import fossa
from Testing.real_data import DATA

REGIONS = 200
SHIPPED = brainrad.load_model("posterior-fossa")
# T1, T2, FLAIR and T1CE, which ten of the heads have.
USUAL = [0, 1, 2, 3]
SHOWN = (USUAL, [1, 2, 3], [1])


def normal_regions(name: str) -> Floats:
    """Give the log ratios of disks 10 to 28 mm across, all over the posterior fossa, and of their surroundings.

    The axes are the disk, it or its surroundings, and the sequence.
    """
    placed = brainrad.predict(SHIPPED, fossa.real_case(DATA, name), ranges=False).features
    arrays, grid, _ = fossa.aligned_head(DATA, name)
    volumes = {one: Volume(arrays[one] / placed[f"{one}_Parenchyma"], grid.affine) for one in arrays}
    regions = np.full((REGIONS, 2, len(SEQUENCES)), np.nan)
    for region, disk in zip(regions, _disks(volumes), strict=True):
        if all(np.mean(volume.values(disk) == 0) < 0.05 for volume in volumes.values()):
            for sequence, volume in volumes.items():
                mean = volume.values(disk).mean()
                region[:, SEQUENCES.index(sequence)] = mean, mean * surroundings_ratio(volume, disk, disk)
    return np.log(regions[np.isfinite(regions).any(axis=(1, 2))])


def _disks(volumes: dict[str, Volume]) -> Iterator[Patch]:
    rng, head, grid = np.random.default_rng(0), template(), next(iter(volumes.values()))
    fit = fit_head(Case(scans={name: Scan(one.image(), name) for name, one in volumes.items()}, regions={}), volumes)
    inside = np.isin(head.compartments, (1, 2)) & (head.depth_mm > 0)
    depth_mm = ndimage.distance_transform_edt(inside, head.gray.spacing)
    for center in rng.choice(np.argwhere(depth_mm >= 8), REGIONS):
        radius = rng.uniform(5, min(depth_mm[tuple(center)], 14))
        index = moved(center, np.linalg.solve(grid.affine, fit.matrix @ head.gray.affine)).round()
        index[0] = np.clip(index[0], 0, len(grid.array) - 1)
        yield Patch.of(fossa.ellipsoid(fossa.offsets(grid, index), (0, 0, 0), (0.1, radius, radius)))


def normal_brain(regions: Iterable[Floats]) -> LogRatios:
    """Fit the distribution. No head has both the usual and the diffusion sequences, which meet only through FLAIR."""
    rows = np.concatenate(list(regions))[:, 0]
    means, sds = np.nanmean(rows, axis=0), np.nanstd(rows, axis=0)
    correlations = pd.DataFrame(rows).corr().to_numpy()
    flair = correlations[SEQUENCES.index("FLAIR")]
    return LogRatios(means, np.where(np.isnan(correlations), np.outer(flair, flair), correlations) * np.outer(sds, sds))


def print_figures(regions: dict[str, Floats]) -> None:
    """Print the figures that `models.normal_tissue` holds."""
    brain = normal_brain(regions.values())
    sds = np.sqrt(brain.covariance.diagonal())
    print(*(one.round(2) for one in (brain.means, sds, brain.covariance / np.outer(sds, sds))), sep="\n")
    own, around = np.moveaxis(np.concatenate(list(regions.values())), 1, 0)
    spread = median_abs_deviation((own - around) / sds, axis=None, scale="normal", nan_policy="omit")
    print(f"A region differs from its surroundings by {spread:.2f} of these SDs.")


def check_of(given: list[int], brain: LogRatios = NORMAL_BRAIN) -> NormalCheck:
    return NormalCheck.of(SHIPPED.reference, SHIPPED.counts, given, brain.of(given))


def shares(check: NormalCheck, rows: Floats) -> Floats:
    """Give the shares that get no diagnosis, and a warning."""
    caught = check.catches(rows).mean()
    return np.array([caught, check.suspects(rows).mean() - caught])


def shares_amid(check: NormalCheck, regions: Floats) -> Floats:
    return np.mean([shares(replace(check, surroundings=around), own) for own, around in regions], axis=0)


def print_catches(regions: dict[str, Floats], *, leave_out: bool = True) -> None:
    """Judge each head's normal regions, by figures of normal brain that it had no part in."""
    print("| Sequences | From the scans: no diagnosis, or a warning | From the ratios alone |")
    for given in SHOWN:
        found = []
        for name, rows in regions.items():
            if np.isfinite(rows[..., USUAL]).all():
                others = [one for other, one in regions.items() if other != name]
                check = check_of(given, normal_brain(others) if leave_out else NORMAL_BRAIN)
                found.append([*shares_amid(check, rows[..., given]), *shares(check, rows[:, 0, given])])
        print(f"| {_named(given)} |", "{:.0%}, {:.0%} | {:.0%}, {:.0%} |".format(*np.mean(found, axis=0)), flush=True)


def print_costs(regions: dict[str, Floats]) -> None:
    """Judge patients who are simulated from the group statistics, in the surroundings of real normal regions."""
    rng, labels = np.random.default_rng(0), np.repeat(list(SHIPPED.classes), 500 * np.array(SHIPPED.counts))
    patients = np.log([draw_ratios(rng, label) for label in labels])
    # No head has all six sequences, so each sequence that a head lacks is taken from another.
    around = pd.DataFrame(rng.permutation(np.concatenate(list(regions.values()))[:, 1])).ffill().bfill().to_numpy()
    print("| Sequences | No diagnosis, or a warning | At worst | MB | From the ratios alone | Outlined inside |")
    for given in (list(kept) for count in range(1, 7) for kept in combinations(range(6), count)):
        check, rows = check_of(given), patients[:, given]
        amid = [replace(check, surroundings=one) for one in around[:20, given]]
        each = np.array([shares(one, rows) for one in amid])
        of_mb = np.mean([one.catches(rows[labels == "MB"]).mean() for one in amid])
        inside = ""
        if given in SHOWN:
            # An outline that stops well short of the edge has the tumor itself for its surroundings.
            itself = rows[::20] + rng.normal(0, 0.03, rows[::20].shape)
            inside = f"{shares_amid(check, np.stack([rows[::20], itself], axis=1))[0]:.1%}"
        figures = *each.mean(axis=0), each[:, 0].max(), of_mb, *shares(check, rows)
        print(f"| {_named(given)} |", "{:.1%}, {:.1%} | {:.1%} | {:.1%} | {:.1%}, {:.1%} |".format(*figures), inside)


def print_balls(names: Iterable[str]) -> None:
    """Outline balls of normal tissue as a tumor, and predict them as a user would."""
    outcomes = Counter[tuple[str, str]]()
    for name in names:
        case = fossa.real_case(DATA, name)
        for site, centers in fossa.NORMAL_SITES.items() if len(case.scans) == len(USUAL) else ():
            for center in centers:
                outcomes[site, _outcome(fossa.with_normal_ball(DATA, name, case, center))] += 1
        outcomes["its own tumor", _outcome(replace(case, options=replace(case.options, accept=("location",))))] += 1
    for (site, outcome), count in sorted(outcomes.items()):
        print(f"{count:4} {site}: {outcome}")


def _outcome(case: Case) -> str:
    try:
        prediction = brainrad.predict(SHIPPED, case, ranges=False)
    except BrainradError as error:
        return f"refused: {error}"
    if prediction.objections:
        return f"no diagnosis ({prediction.objections[0].check})"
    return "a warning" if MAYBE_NORMAL in prediction.warnings else "a diagnosis"


def _named(given: list[int]) -> str:
    return ", ".join(SEQUENCES[i] for i in given)


if __name__ == "__main__":
    normal = {name: normal_regions(name) for name in fossa.FOURTH_VENTRICLES}
    print_figures(normal)
    print_catches(normal)
    print_costs(normal)
    print_balls(fossa.FOURTH_VENTRICLES)
