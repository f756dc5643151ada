"""Locate lesions and place the parenchyma on the real heads, as they are and made to stand in for children.

python -m Benchmarks.simulations.location [FOLDER]

The contact sheets in FOLDER show where each lesion and each parenchyma lies.
"""

import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import brainrad
from brainrad.core.errors import BrainradError
from brainrad.core.measurement import Outline
from Testing.imaging import fossa
from Testing.real_data import DATA

CHILDREN = 100
Tiles = list[tuple[str, Outline]]


def real_heads() -> Tiles:
    """Predict each real head's own lesion, and compare its placed parenchyma with the deep cerebellum."""
    tiles: Tiles = []
    for name in fossa.FOURTH_VENTRICLES:
        prediction = brainrad.predict("posterior-fossa", fossa.real_case(DATA, name), ranges=False)
        arrays, _, mm = fossa.aligned_head(DATA, name)
        errors = {
            sequence: prediction.features[f"{sequence}_Parenchyma"] / voxels[fossa.deep_cerebellum(mm)].mean() - 1
            for sequence, voxels in arrays.items()
        }
        off = ", ".join(f"{sequence} {error:+.1%}" for sequence, error in errors.items())
        print(f"{name}: {prediction.diagnostics['location']}, call {prediction.call}; parenchyma {off}", flush=True)
        tiles += [(f"{name} {one.sequence}", one) for one in prediction.outlines if one.region == "parenchyma"]
    return tiles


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
            prediction = brainrad.predict("posterior-fossa", case, ranges=False)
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
    sheets = dict(zip(("real", "lesions", "parenchyma"), (real_heads(), *children()), strict=True))
    for folder in sys.argv[1:]:
        for name, tiles in sheets.items():
            contact_sheet(tiles, Path(folder, f"{name}.png"))
