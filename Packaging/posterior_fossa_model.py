"""Build the shipped posterior fossa model, a linear discriminant on log ratios, from published group statistics.

python -m Packaging.posterior_fossa_model FILE
"""

import sys
from collections.abc import Iterable

import numpy as np
from scipy import stats

from brainrad.core.arrays import Floats
from brainrad.core.text import listed
from brainrad.models.inputs import RATIO, Input
from brainrad.models.model import InputSubset, Model, Validation
from brainrad.models.pipeline import Pipeline
from brainrad.models.predictors import GaussianDiscriminant
from brainrad.models.reference import Density, InputRange, TrainingReference
from brainrad.models.steps import Log
from brainrad.samples.ratios import statistics
from brainrad.studies.posterior_fossa import POSTERIOR_FOSSA

DATA = statistics()
HELD_OUT = DATA["validation"]["leave_one_out"]
SUREST = HELD_OUT["by_top_probability"][-1]
# The squared distance that 0.4% of new patients pass, by Hotelling's T-squared, for one to six sequences.
LIMITS = (8.96, 12.16, 14.9, 17.45, 19.91, 22.32)


def build() -> Model:
    keys = ("log_ratio_mean", "log_ratio_sd", "log_ratio_pooled_covariance")
    means, sds, covariance = (np.array(DATA[key]) for key in keys)
    whole = _subset(DATA["sequences"])
    predictor = GaussianDiscriminant(means=means, covariance=covariance, priors=np.divide(DATA["n"], sum(DATA["n"])))
    return Model(
        study=POSTERIOR_FOSSA.name,
        title="Posterior fossa tumor type: the shipped linear discriminant",
        classes=dict(zip(DATA["classes"], DATA["class_names"], strict=True)),
        counts=tuple(DATA["n"]),
        pipeline=Pipeline(
            inputs=tuple(map(Input, whole.inputs)), steps=(Log(np.arange(len(covariance))),), predictor=predictor
        ),
        recipe=POSTERIOR_FOSSA.recipe,
        validation=whole.validation,
        provenance=(
            f"Group statistics of {sum(DATA['n'])} children aged 0.6 to 15 from one hospital and one 1.5 T protocol,"
            f" read off the published plots of {POSTERIOR_FOSSA.citation}. The authors have not reviewed them."
        ),
        limits=_limits(),
        reference=_reference(whole.inputs, means, sds, covariance),
        subsets=tuple(_subset(key.split("+")) for key in HELD_OUT["by_sequences"]),
        scope=POSTERIOR_FOSSA.scope,
        max_shown=SUREST["correct"] / SUREST["cases"],
    )


def _subset(sequences: list[str]) -> InputSubset:
    figures, best = (HELD_OUT["by_sequences"]["+".join(names)] for names in (sequences, DATA["sequences"]))
    summary = (
        f"With {listed(sequences)}: accuracy {figures['accuracy']:.0%} and macro F1 {figures['macro_f1']:.2f},"
        " leaving out one child at a time."
    )
    cause = "With so few sequences" if len(sequences) <= 2 else None if "T1CE" in sequences else "Without T1CE"
    comparison = f"right in {figures['accuracy']:.0%} of children, against {best['accuracy']:.0%} with all six"
    return InputSubset(
        inputs=tuple(sequence + RATIO for sequence in sequences),
        validation=Validation(summary=summary, figures=figures),
        range_limit=LIMITS[len(sequences) - 1] / len(sequences),
        warning=f"{cause} this model is much weaker: {comparison}." if cause else "",
    )


def _limits() -> tuple[str, ...]:
    ependymoma = DATA["classes"].index("EP")
    found = HELD_OUT["confusion_true_by_predicted"][ependymoma][ependymoma]
    return (
        "One scanner, and no external test.",
        f"With all six sequences it found {found} of {DATA['n'][ependymoma]} ependymomas, and was right in"
        f" {SUREST['correct']} of {SUREST['cases']} children where it said over 90%.",
        "Any other tumor, such as ATRT, is forced into one of the four.",
    )


def _reference(names: Iterable[str], means: Floats, sds: Floats, covariance: Floats) -> TrainingReference:
    count = len(covariance)
    pooled = np.sqrt(np.diag(covariance))
    correlation = covariance / np.outer(pooled, pooled)
    noise = np.full(count, np.linalg.eigvalsh(correlation)[0] / 2)
    loadings = np.linalg.cholesky(correlation - np.diag(noise))
    return TrainingReference(
        used=np.arange(count),
        logged=np.ones(count, dtype=bool),
        means=means,
        sds=pooled,
        class_sds=sds,
        ranges=(InputRange(columns=np.arange(count), noise=noise, loadings=loadings, limit=LIMITS[count - 1] / count),),
        densities=tuple(map(_lognormal, names, means.T[..., None], sds.T[..., None])),
    )


def _lognormal(name: str, means: Floats, sds: Floats) -> Density:
    grid = np.exp(np.linspace((means - 3.5 * sds).min(), (means + 3 * sds).max(), 121))
    values = stats.lognorm.pdf(grid, sds, scale=np.exp(means))
    return Density(name=name, grid=grid, values=values)


if __name__ == "__main__":
    build().save(sys.argv[1], overwrite=True)
