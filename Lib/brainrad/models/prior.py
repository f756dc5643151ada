"""Carry a model from its training patients' mix of classes to another, by Bayes' rule."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from brainrad.core.arrays import Floats
from brainrad.core.errors import InputError
from brainrad.core.text import listed
from brainrad.models.model import Model
from brainrad.models.pipeline import Calibration
from brainrad.models.predictors import Linear

# Each class's share, such as {"MB": 0.4, "BG": 0}, or the same as text: "MB=40%, BG=0".
Prior = Mapping[str, float | str] | str
# The log weight of a class that is ruled out. It is finite, and still gives a probability of exactly 0.
_RULED_OUT = -2000.0


def with_prior(model: Model, prior: Prior | None) -> Model:
    """Give the model for a place where the classes have these shares.

    Shares of all classes may be counts. Otherwise the unnamed classes share the rest as they did in training.
    """
    if not (given := _shares(model, prior or {})):
        return model
    before = _mix_of(model)
    mix = _whole_mix(np.array([given.get(label, np.nan) for label in model.classes]), before)
    if np.count_nonzero(mix * before) < 2:
        raise InputError("`prior` must leave at least two classes to choose between.")
    with np.errstate(divide="ignore", invalid="ignore"):
        shift = np.where(mix * before > 0, np.log(mix / before), _RULED_OUT)
    pipeline, predictor = model.pipeline, model.pipeline.predictor
    if model.nomogram and isinstance(predictor, Linear):
        pipeline = replace(pipeline, predictor=replace(predictor, intercepts=predictor.intercepts + shift))
    else:
        calibration = pipeline.calibration or Calibration(1.0, np.zeros(len(mix)))
        pipeline = replace(pipeline, calibration=replace(calibration, intercepts=calibration.intercepts + shift))
    threshold, most = model.threshold, model.max_shown
    if threshold is not None:
        # The threshold moves with the probabilities, so the calls keep their validated sensitivity and specificity.
        weights = np.exp(shift) * (1 - threshold, threshold)
        threshold = float(weights[1] / weights.sum())
        # The class that became commoner is surer too. A cap that stayed would cross the threshold.
        most /= most + (1 - most) * math.exp(-np.ptp(shift))
    # The conformal cutoffs were found for the probabilities as they were.
    reference = model.reference and replace(model.reference, cutoffs=None)
    return replace(with_mix(model, mix), pipeline=pipeline, threshold=threshold, max_shown=most, reference=reference)


def with_mix(model: Model, mix: Floats) -> Model:
    """Record the shares of the classes that the model's probabilities are for, and move its extras' risks there."""
    extras = model.extras
    if len(mix) == 2:
        negative, positive = np.log(mix / _mix_of(model)).tolist()
        extras = {key: score.with_odds_shifted(positive - negative) for key, score in extras.items()}
    return replace(model, prior=dict(zip(model.classes, mix.tolist(), strict=True)), extras=extras)


def _mix_of(model: Model) -> Floats:
    sizes = np.array(list(model.prior.values()) or model.counts, dtype=float)
    return sizes / sizes.sum()


def _whole_mix(given: Floats, before: Floats) -> Floats:
    """Fill in the shares that are NaN."""
    unnamed, total = np.isnan(given), np.nansum(given)
    if not unnamed.any():
        return given / (total or 1)
    if total > 1 + 1e-9:
        raise InputError("The shares in `prior` add up to more than 1. Write 0.4 or 40%, or give every class a count.")
    rest = round(1 - total, 9)
    return np.where(unnamed, rest * before / (before[unnamed].sum() or 1), given)


def _shares(model: Model, prior: Prior) -> dict[str, float]:
    """Read the shares by label. A class may go by its full name, in any letter case."""
    if isinstance(prior, str):
        # A comma parts two classes, unless it is a decimal comma.
        parts = re.split(r"(?<=[\d%])(?:\s*[;,]\s+|\s*;|\s+|,(?!\d+\s*(?:[%,;\s]|$)))(?=[^=]+=)", prior.strip(" ,;"))
        pairs: list[tuple[str, float | str]] = [part.partition("=")[::2] for part in parts if part]
    else:
        pairs = list(prior.items())
    labels = {name.casefold(): label for label, full in model.classes.items() for name in (full, label)}
    shares: dict[str, float] = {}
    for name, value in pairs:
        label = labels.get(str(name).strip().casefold())
        if label is None:
            raise InputError(f"`prior` takes CLASS=SHARE for the classes {listed(model.classes)}, and not {name!r}.")
        if label in shares:
            raise InputError(f"`prior` gives {label} twice.")
        shares[label] = _number(label, str(value).strip())
    return shares


def _number(label: str, text: str) -> float:
    try:
        share = float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = math.nan
    if not 0 <= share < math.inf:
        raise InputError(f"In `prior`, the share of {label} must be a number such as 0.4, 40% or 0, and not {text!r}.")
    return share
