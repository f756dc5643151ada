"""Locate lesions, place the parenchyma and check for normal brain, on real heads and on stand-ins for children.

python -m Benchmarks.simulations.location [FOLDER]

The contact sheets in FOLDER show where each lesion and each parenchyma lies.
"""

import sys
import time
from collections import Counter
from collections.abc import Iterable
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import ndimage

import brainrad
from brainrad.core.arrays import Floats
from brainrad.core.case import SEQUENCES, Case, Scan
from brainrad.core.errors import BrainradError
from brainrad.core.measurement import Outline
from brainrad.imaging.location import fit_head
from brainrad.imaging.template.fit import moved, template
from brainrad.imaging.volume import Volume
from brainrad.models.normal_tissue import MAYBE_NORMAL, NORMAL_BRAIN, LogRatios, NormalCheck
from brainrad.samples.ratios import draw_ratios
from Testing.imaging import fossa
from Testing.real_data import DATA

CHILDREN, REGIONS = 100, 600
SHIPPED = brainrad.load_model("posterior-fossa")
# T1, T2, FLAIR and T1CE, which ten of the heads have.
USUAL = [0, 1, 2, 3]
Tiles = list[tuple[str, Outline]]


def real_heads() -> tuple[Tiles, dict[str, Floats]]:
    """Predict each head's own lesion and balls of its normal tissue, and compare its parenchyma with deep cerebellum.

    Give the parenchyma's pictures, and the log ratios of each head's normal regions.
    """
    tiles: Tiles = []
    regions, errors, outcomes = {}, [], Counter[tuple[str, str]]()
    for name in fossa.FOURTH_VENTRICLES:
        case, start = fossa.real_case(DATA, name), time.process_time()
        prediction = brainrad.predict(SHIPPED, case)
        seconds = time.process_time() - start
        arrays, grid, mm = fossa.aligned_head(DATA, name)
        placed = {sequence: prediction.features[f"{sequence}_Parenchyma"] for sequence in arrays}
        errors += [placed[one] / arrays[one][fossa.deep_cerebellum(mm)].mean() - 1 for one in arrays]
        off = ", ".join(f"{one} {error:+.1%}" for one, error in zip(arrays, errors[-len(arrays) :], strict=True))
        print(
            f"{name}: {prediction.diagnostics['location']}, call {prediction.call}, {seconds:.1f} s; {off}", flush=True
        )
        tiles += [(f"{name} {one.sequence}", one) for one in prediction.outlines if one.region == "parenchyma"]
        regions[name] = normal_regions({one: Volume(arrays[one] / placed[one], grid.affine) for one in arrays})
        for site, centers in fossa.NORMAL_SITES.items() if len(arrays) == len(USUAL) else ():
            balls = (fossa.with_normal_ball(DATA, name, case, center) for center in centers)
            for ball in (brainrad.predict(SHIPPED, one, ranges=False) for one in balls):
                warned = MAYBE_NORMAL in ball.warnings
                outcomes[site, "no diagnosis" if ball.objections else "a warning" if warned else "neither"] += 1
    off_by = np.abs(errors)
    print(f"Parenchyma: {sum(off_by <= 0.1)} of {len(errors)} within 10%, median {np.median(off_by):.1%}")
    for (site, outcome), count in sorted(outcomes.items()):
        print(f"{count:4} normal {site}: {outcome}")
    return tiles, regions


def normal_regions(ratios: dict[str, Volume]) -> Floats:
    """Give the log ratios of disks 10 to 28 mm across, all over the brainstem and cerebellum."""
    rng, head, grid = np.random.default_rng(0), template(), next(iter(ratios.values()))
    fit = fit_head(Case(scans={name: Scan(one.image(), name) for name, one in ratios.items()}, regions={}), ratios)
    depth_mm = ndimage.distance_transform_edt(
        np.isin(head.compartments, (1, 2)) & (head.depth_mm > 0), head.gray.spacing
    )
    centers = rng.choice(np.argwhere(depth_mm >= 8), REGIONS)
    radii = rng.uniform(5, np.minimum(depth_mm[tuple(centers.T)], 14))
    steps = np.stack(np.meshgrid(0, *[np.linspace(-1, 1, 15)] * 2), axis=-1).reshape(-1, 3)
    disks = radii[:, None, None] * steps[np.linalg.norm(steps, axis=1) <= 1] / grid.spacing
    indices = moved(centers, np.linalg.solve(grid.affine, fit.matrix @ head.gray.affine))[:, None] + disks
    values = np.full((len(SEQUENCES), *disks.shape[:2]), np.nan)
    for name, volume in ratios.items():
        values[SEQUENCES.index(name)] = ndimage.map_coordinates(volume.array, np.moveaxis(indices, -1, 0), order=0)
    return np.log(values.mean(axis=2).T[(values == 0).mean(axis=2).max(axis=0) < 0.05])


def normal_brain(regions: Iterable[Floats]) -> LogRatios:
    """Fit the distribution. No head has both the usual and the diffusion sequences, which meet only through FLAIR."""
    rows = np.concatenate(list(regions))
    means, sds = np.nanmean(rows, axis=0), np.nanstd(rows, axis=0)
    correlations = pd.DataFrame(rows).corr().to_numpy()
    flair = correlations[SEQUENCES.index("FLAIR")]
    return LogRatios(means, np.where(np.isnan(correlations), np.outer(flair, flair), correlations) * np.outer(sds, sds))


def normal_check(regions: dict[str, Floats]) -> None:
    """Print the figures of normal brain, what the check catches on a head that was left out of them, and its cost."""
    brain, rng = normal_brain(regions.values()), np.random.default_rng(0)
    sds = np.sqrt(brain.covariance.diagonal())
    print(
        "Normal brain:", *(one.round(2) for one in (brain.means, sds, brain.covariance / np.outer(sds, sds))), sep="\n"
    )
    labels = np.repeat(list(SHIPPED.classes), 500 * np.array(SHIPPED.counts))
    patients = np.log([draw_ratios(rng, label) for label in labels])
    heads = {name: rows for name, rows in regions.items() if np.isfinite(rows[:, USUAL]).all()}
    without = {name: normal_brain(rows for other, rows in regions.items() if other != name) for name in heads}
    print("| Sequences | Normal regions: no diagnosis, or a warning | Patients: the same | MB: no diagnosis |")
    for given in (list(kept) for count in range(1, 7) for kept in combinations(range(6), count)):
        check, caught = partial(NormalCheck.of, SHIPPED.reference, SHIPPED.counts, given), ""
        if set(given) <= set(USUAL):
            each = [shares(check(without[name].of(given)), rows[:, given]) for name, rows in heads.items()]
            caught = "{:.0%}, {:.0%}".format(*np.mean(each, axis=0))
        shipped = check(NORMAL_BRAIN.of(given))
        lost, warned = shares(shipped, patients[:, given])
        of_mb = shares(shipped, patients[labels == "MB"][:, given])[0]
        print(f"| {', '.join(SEQUENCES[i] for i in given)} | {caught} | {lost:.1%}, {warned:.1%} | {of_mb:.1%} |")


def shares(check: NormalCheck, rows: Floats) -> tuple[float, float]:
    caught = check.catches(rows).mean()
    return caught, check.suspects(rows).mean() - caught


def children(seed: int = 1) -> tuple[Tiles, Tiles]:
    """Put lesions into the posterior fossa, half of them in the heads with a skull, and show one sequence of each."""
    rng, found, seconds = np.random.default_rng(seed), Counter[str](), []
    stripped = [name for name in fossa.FOURTH_VENTRICLES if name not in fossa.WITH_SKULL]
    tiles: dict[str, Tiles] = {"tumor": [], "parenchyma": []}
    for number in range(CHILDREN):
        names = fossa.WITH_SKULL if number % 2 else stripped
        name, site = names[number // 2 % len(names)], str(rng.choice(list(fossa.SITES)))
        case = fossa.child(DATA, name, site, rng)
        title, start = f"{number} {name} {next(iter(case.scans))}", time.process_time()
        try:
            prediction = brainrad.predict(SHIPPED, case, ranges=False)
        except BrainradError as error:
            print(f"{title}: {error}", flush=True)
            found["refused"] += 1
            continue
        seconds.append(time.process_time() - start)
        found[f"{site}: {prediction.diagnostics['location']}, {prediction.diagnostics['location_side']}"] += 1
        if prediction.diagnostics["location"] not in ("brainstem", "cerebellum"):
            print(f"{title}: {prediction.diagnostics['location']}", flush=True)
        found.update(f"turned away for {objection.check}" for objection in prediction.objections)
        for outline in prediction.outlines:
            tiles[outline.region].append((title, outline))
    for outcome, count in sorted(found.items()):
        print(f"{count:4} {outcome}")
    print(f"Median CPU time of a prediction: {np.median(seconds):.2f} s")
    return tiles["tumor"], tiles["parenchyma"]


def contact_sheet(tiles: Tiles, path: Path) -> None:
    columns = int(np.ceil(np.sqrt(1.4 * len(tiles))))
    rows = -(-len(tiles) // columns)
    figure = Figure(figsize=(20, 21 * rows / columns), layout="constrained")
    for place, (title, outline) in enumerate(tiles, 1):
        axes = figure.add_subplot(rows, columns, place)
        axes.imshow(outline.gray, cmap="gray")
        axes.contour(outline.mask, [0.5], colors="red", linewidths=0.7)
        axes.set_title(title, fontsize=8, pad=1)
        axes.axis("off")
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    real, normal = real_heads()
    normal_check(normal)
    sheets = dict(zip(("real", "lesions", "parenchyma"), (real, *children()), strict=True))
    for folder in sys.argv[1:]:
        for name, tiles in sheets.items():
            contact_sheet(tiles, Path(folder, f"{name}.png"))
