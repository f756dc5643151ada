"""Locate lesions and place the parenchyma, on real heads and on stand-ins for children.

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
from brainrad.models.prediction import Prediction
from Testing.imaging import fossa
from Testing.real_data import DATA

CHILDREN = 100
SHIPPED = brainrad.load_model("posterior-fossa")
Tiles = list[tuple[str, Outline]]


def real_heads() -> Tiles:
    """Predict each head's own lesion, and compare its parenchyma with deep cerebellum."""
    tiles: Tiles = []
    errors: list[float] = []
    for name in fossa.FOURTH_VENTRICLES:
        case, start = fossa.real_case(DATA, name), time.process_time()
        prediction = brainrad.predict(SHIPPED, case)
        seconds, off_by = time.process_time() - start, parenchyma_errors(name, prediction)
        off = ", ".join(f"{sequence} {error:+.1%}" for sequence, error in off_by.items())
        print(f"{name}: {prediction.diagnostics['location']}, call {prediction.call}, {seconds:.1f} s; {off}")
        errors += off_by.values()
        tiles += [(f"{name} {one.sequence}", one) for one in prediction.outlines if one.region == "parenchyma"]
    print_errors("Parenchyma", errors)
    return tiles


def beside_tumors(seed: int = 1) -> Tiles:
    """Put a tumor at each site of each head, on all its sequences, where it takes up or moves the deep cerebellum."""
    rng, errors = np.random.default_rng(seed), {site: [] for site in fossa.SITES}
    tiles: Tiles = []
    for name in fossa.FOURTH_VENTRICLES:
        for site in fossa.SITES:
            case = fossa.child(DATA, name, site, rng, list(fossa.aligned_head(DATA, name)[0]))
            try:
                prediction = brainrad.predict(SHIPPED, case, ranges=False)
            except BrainradError as error:
                print(f"{name}, {site}: {error}")
                continue
            for objection in prediction.objections:
                print(f"{name}, {site}: turned away for {objection.check}")
            errors[site] += parenchyma_errors(name, prediction).values()
            placed = {one.sequence: one for one in prediction.outlines if one.region == "parenchyma"}
            tiles.append((f"{name} {site}", placed.get("T2") or next(iter(placed.values()))))
    for site, found in errors.items():
        print_errors(f"Beside a tumor in the {site}", found)
    return tiles


def parenchyma_errors(name: str, prediction: Prediction) -> dict[str, float]:
    means = fossa.deep_cerebellum_means(DATA, name)
    return {sequence: prediction.features[f"{sequence}_Parenchyma"] / mean - 1 for sequence, mean in means.items()}


def print_errors(title: str, errors: list[float]) -> None:
    off_by = np.abs(errors)
    within = f"{sum(off_by <= 0.1)} of {len(errors)} within 10%"
    print(f"{title}: {within}, median {np.median(off_by):.1%}, greatest {off_by.max():.1%}", flush=True)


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
    names = "real", "beside", "lesions", "parenchyma"
    sheets = dict(zip(names, (real_heads(), beside_tumors(), *children()), strict=True))
    for folder in sys.argv[1:]:
        for name, tiles in sheets.items():
            contact_sheet(tiles, Path(folder, f"{name}.png"))
