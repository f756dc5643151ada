"""The phantom lesion of each study. Classes overlap on purpose, and only the posterior fossa ratios follow a paper."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from brainrad.core.arrays import Array
from brainrad.core.case import Value
from brainrad.samples.head import LEVELS, Layer, cover, depth, grain
from brainrad.samples.ratios import draw_ratios


@dataclass(frozen=True, eq=False, kw_only=True)
class PhantomLesion:
    """`texture` is the relative change of brightness inside `tumor` and `edema`."""

    layers: list[Layer]
    tumor: Array
    texture: Array
    edema: Array | None = None
    clinical: Mapping[str, Value] = field(default_factory=dict)


def _lump(rng: np.random.Generator, center: tuple[float, ...], radius: float, roughness: float) -> Array:
    return depth(rng.normal(center, 1.5), radius * rng.uniform(0.88, 1.12, 3)) + roughness * grain(rng, 12)


def _leaning(rng: np.random.Generator, positive: bool) -> float:
    """Draw how much a patient looks like the positive class, from 0 to 1."""
    return float(np.clip(rng.normal(0.68 if positive else 0.32, 0.19), 0, 1))


def _age(rng: np.random.Generator, mean: float, sd: float) -> float:
    return round(float(rng.gamma((mean / sd) ** 2, sd**2 / mean)), 1)


def posterior_fossa(rng: np.random.Generator, label: str) -> PhantomLesion:
    center = {"MB": (0, 32, -34), "EP": (2, 24, -38), "PA": (17, 40, -36), "BG": (0, 4, -38)}[label]
    lump = _lump(rng, center, rng.uniform(12, 16), 0.9)
    levels = draw_ratios(rng, label) * LEVELS["cerebellum"]
    return PhantomLesion(layers=[(cover(lump + 1), levels.tolist())], tumor=lump > 0, texture=0.05 * grain(rng, 4))


def gbm_vs_met(rng: np.random.Generator, label: str) -> PhantomLesion:
    return ring_enhancing(rng, infiltrating=label == "GBM")


def ring_enhancing(rng: np.random.Generator, *, infiltrating: bool) -> PhantomLesion:
    gbm = _leaning(rng, infiltrating)
    radius = rng.uniform(10, 14) + 6 * gbm
    lump = _lump(rng, (rng.choice([-35, 35]), rng.uniform(-25, 25), 12), radius, 0.4 + 1.3 * gbm)
    streaks = grain(rng, 8)
    swelling = np.minimum(lump + 10 - 4 * gbm + 1.5 * streaks, depth((0, 0, 12), (58, 76, 44)))
    # On T2, the rim of a metastasis tends to be darker than its edema.
    rim = (470, 490 + 480 * gbm, 640, 880, 470, 1000)
    layers: list[Layer] = [
        (cover(swelling), LEVELS["edema"]),
        (cover(lump), rim),
        (cover(lump - 3.5 - 3 * gbm + (0.3 + gbm) * streaks), LEVELS["necrosis"]),
    ]
    texture = np.where(lump > 0, 0.03 + 0.07 * gbm, 0.12) * grain(rng, 3.5)
    return PhantomLesion(layers=layers, tumor=lump > 0, texture=texture, edema=(swelling > 0) & (lump <= 0))


def csf_dissemination(rng: np.random.Generator, label: str) -> PhantomLesion:
    disseminated = label == "disseminated"
    smooth = _leaning(rng, disseminated)
    midline, cystic = rng.random() < 0.85, rng.random() < 0.6
    lump = _lump(rng, (0 if midline else 18, 34, -35), rng.uniform(13, 18), 0.9)
    layers: list[Layer] = [(cover(lump), (rng.uniform(0.75, 0.95) * np.array(LEVELS["enhancing"])).tolist())]
    if cystic:
        layers.append((cover(np.minimum(lump - 3, 3 * grain(rng, 7) - 4.5)), LEVELS["necrosis"]))
    clinical: dict[str, Value] = {
        # Further apart than in the paper, so that forty phantoms beat chance and the model has a nomogram.
        "age": _age(rng, *((3.5, 2.0) if disseminated else (8.5, 3.0))),
        "sex": "male" if rng.random() < 0.6 else "female",
        "location": "midline" if midline else "lateral",
        "necrosis": "yes" if cystic else "no",
    }
    return PhantomLesion(layers=layers, tumor=lump > 0, texture=0.12 * grain(rng, 2 + 5 * smooth), clinical=clinical)


LESIONS = {"posterior-fossa": posterior_fossa, "gbm-vs-met": gbm_vs_met, "csf-dissemination": csf_dissemination}
