"""Whether the parts of a model fit together."""

from dataclasses import replace

import numpy as np

from brainrad.models.inputs import SITE
from brainrad.models.model import Model
from brainrad.models.nomogram import Points
from brainrad.models.pipeline import Pipeline
from brainrad.models.shapes import indices, positive, require, require_numbers
from brainrad.models.steps import (
    WAVELET_OUTPUTS,
    Expand,
    Harmonize,
    Impute,
    LinearProjection,
    Log,
    Select,
    Standardize,
    Step,
    Wavelet,
)


def check_model(model: Model) -> None:
    """Raise ValueError, naming the fault, unless `model` can be applied."""
    pipeline, classes = model.pipeline, len(model.classes)
    names = [column.name for column in pipeline.inputs]
    require(classes >= 2 and len(model.counts) == classes, "its classes and their counts differ")
    require(names and len(set(names)) == len(names), "its inputs are not distinct")
    require(model.threshold is None or (classes == 2 and 0 <= model.threshold <= 1), "its threshold is impossible")
    width = len(names)
    for position, step in enumerate(pipeline.steps):
        width = _width_after(step, width)
        if isinstance(step, Harmonize):
            _check_site(replace(pipeline, steps=pipeline.steps[:position]), len(step.scale))
    pipeline.predictor.check(width, classes)
    if pipeline.calibration:
        require_numbers(pipeline.calibration.intercepts, classes)
        require(np.isfinite(pipeline.calibration.slope) and pipeline.calibration.floor > 0, "its calibration is faulty")
    if model.reference:
        model.reference.check(names, classes)
    if model.nomogram:
        Points(model.nomogram, pipeline).check()
    if model.published:
        model.published.check()
    with np.errstate(all="ignore"):
        probe = model.reference.typical(range(classes)) if model.reference else np.full(len(names), 0.5)
        probabilities = pipeline.probabilities(probe[None])
    require((probabilities >= 0).all() and abs(probabilities.sum() - 1) < 1e-6, "it does not give probabilities")


def _check_site(before: Pipeline, sites: int) -> None:
    """The last input must be the site, and reach ComBat unchanged."""
    site, marked = before.inputs[-1], np.arange(len(before.inputs), dtype=float)[None] + 2.5
    require(site.name == SITE and len(site.levels) == sites, "its sites and their corrections differ")
    require(before.transform(marked)[0, -1] == marked[0, -1], "its site does not reach its correction")


def _width_after(step: Step, width: int) -> int:
    match step:
        case Expand():
            indices(step.columns, width, None)
            require_numbers(step.levels, len(step.columns))
            return len(step.columns)
        case Impute():
            require_numbers(step.fill, width)
        case Log():
            indices(step.columns, width, None)
        case Harmonize():
            require_numbers(step.scale, None, width - 1)
            require_numbers(step.shift, *step.scale.shape)
            return width - 1
        case Standardize():
            require_numbers(step.mean, width)
            positive(step.sd, width)
        case Select():
            indices(step.columns, width, None)
            return len(step.columns)
        case LinearProjection():
            require_numbers(step.weights, len(step.names), width)
            require_numbers(step.offsets, len(step.names))
            return len(step.names)
        case Wavelet():
            indices(step.layout + 1, width + 1, None, None)
            require_numbers(step.down, 2, None, step.layout.shape[0])
            require_numbers(step.across, 2, None, step.layout.shape[1])
            return len(WAVELET_OUTPUTS)
    return width
