"""The shipped posterior fossa model: a linear discriminant on log ratios, built from published group statistics."""

import json
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from brainrad.core.arrays import Floats
from brainrad.core.case import SEQUENCES, Value
from brainrad.core.errors import ModelError
from brainrad.core.files import PathLike
from brainrad.core.text import listed
from brainrad.models.file import read_model
from brainrad.models.inputs import Input
from brainrad.models.model import Model, Validation
from brainrad.models.pipeline import Pipeline
from brainrad.models.predictors import Linear
from brainrad.models.reference import Density, InputRange, TrainingReference
from brainrad.models.steps import Log
from brainrad.studies.catalog import STUDIES
from brainrad.studies.posterior_fossa import POSTERIOR_FOSSA

# The squared distance that 0.4% of new patients pass, by Hotelling's T-squared, for one to six sequences.
_LIMITS = (8.96, 12.16, 14.9, 17.45, 19.91, 22.32)
_FEW_SEQUENCES = 2


def load_model(name_or_path: PathLike) -> Model:
    """The model in a `.brainrad` file, or the shipped one for "posterior-fossa"."""
    if name_or_path == POSTERIOR_FOSSA.name:
        return _build(SEQUENCES)
    if name_or_path in STUDIES and not Path(name_or_path).is_file():
        raise ModelError(f"No model ships for {name_or_path}. Train one on your cohort, and give its model.brainrad.")
    return read_model(name_or_path)


def as_applied(model: Model, values: Mapping[str, Value]) -> Model:
    """`model` itself or, for the shipped one, its version for the ratios that a patient has."""
    if not model.shipped:
        return model
    ratios = [Input(f"{sequence}_Ratio") for sequence in SEQUENCES]
    given = tuple(
        s for s, ratio in zip(SEQUENCES, ratios, strict=True) if np.isfinite(ratio.code(values.get(ratio.name)))
    )
    if not given:
        raise ModelError(f"This model needs at least one of {listed([ratio.name for ratio in ratios])}.")
    return _build(given)


def subset_warnings(model: Model) -> tuple[str, ...]:
    """The shipped model is much weaker on some sets of sequences."""
    sequences = [column.sequence for column in model.used]
    if not model.shipped or ("T1CE" in sequences and len(sequences) > _FEW_SEQUENCES):
        return ()
    cause = "With so few sequences" if len(sequences) <= _FEW_SEQUENCES else "Without T1CE"
    right, best = (m.validation.figures["accuracy"] for m in (model, _build(SEQUENCES)))
    return (f"{cause} this model is much weaker: right in {right:.0%} of children, against {best:.0%} with all six.",)


@cache
def _statistics() -> dict[str, Any]:
    return json.loads(Path(__file__).with_name("posterior_fossa_statistics.json").read_bytes())


@cache
def _build(sequences: tuple[str, ...]) -> Model:
    """A missing sequence drops its row and column."""
    data = _statistics()
    kept = [data["sequences"].index(sequence) for sequence in sequences]
    means, sds = (np.array(data[key])[:, kept] for key in ("log_ratio_mean", "log_ratio_sd"))
    covariance = np.array(data["log_ratio_pooled_covariance"])[np.ix_(kept, kept)]
    weights = np.linalg.solve(covariance, means.T).T
    intercepts = np.log(np.divide(data["n"], sum(data["n"]))) - (weights * means).sum(axis=1) / 2
    names = [f"{sequence}_Ratio" for sequence in sequences]
    return Model(
        study=POSTERIOR_FOSSA.name,
        title="Posterior fossa tumor type: the shipped linear discriminant",
        classes=dict(zip(data["classes"], data["class_names"], strict=True)),
        counts=tuple(data["n"]),
        pipeline=Pipeline(
            inputs=tuple(map(Input, names)), steps=(Log(np.arange(len(kept))),), predictor=Linear(weights, intercepts)
        ),
        recipe=POSTERIOR_FOSSA.recipe,
        validation=_validation(sequences),
        provenance=(
            f"Group statistics of {sum(data['n'])} children aged 0.6 to 15 from one hospital and one 1.5 T protocol,"
            f" read off the published plots of {POSTERIOR_FOSSA.citation}. The authors have not reviewed them."
        ),
        limits=_limits(),
        reference=_reference(names, means, sds, covariance),
        shipped=True,
    )


def _validation(sequences: tuple[str, ...]) -> Validation:
    figures = _statistics()["validation"]["leave_one_out"]["by_sequences"]["+".join(sequences)]
    summary = (
        f"With {listed(sequences)}: accuracy {figures['accuracy']:.0%} and macro F1 {figures['macro_f1']:.2f},"
        " leaving out one child at a time."
    )
    return Validation(summary=summary, figures=figures)


def _limits() -> tuple[str, ...]:
    data = _statistics()
    held_out, ependymoma = data["validation"]["leave_one_out"], data["classes"].index("EP")
    found, sure = held_out["confusion_true_by_predicted"][ependymoma][ependymoma], held_out["by_top_probability"][-1]
    return (
        "One scanner, and no external test.",
        f"With all six sequences it found {found} of {data['n'][ependymoma]} ependymomas, and was right in"
        f" {sure['correct']} of {sure['cases']} children where it said over 90%.",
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
        ranges=(
            InputRange(columns=np.arange(count), noise=noise, loadings=loadings, limit=_LIMITS[count - 1] / count),
        ),
        densities=tuple(map(_lognormal, names, means.T[..., None], sds.T[..., None])),
    )


def _lognormal(name: str, means: Floats, sds: Floats) -> Density:
    grid = np.exp(np.linspace((means - 3.5 * sds).min(), (means + 3 * sds).max(), 121))
    values = np.exp(-(((np.log(grid) - means) / sds) ** 2) / 2) / (grid * sds * np.sqrt(2 * np.pi))
    return Density(name=name, grid=grid, values=values)
