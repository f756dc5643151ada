"""From a model and one patient to a prediction."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from brainrad.core.arrays import Floats
from brainrad.core.case import Case, Value
from brainrad.core.errors import InputError, ModelError
from brainrad.core.files import PathLike
from brainrad.core.measurement import Measurement
from brainrad.core.recipe import Recipe
from brainrad.core.text import listed
from brainrad.models.domain import outside
from brainrad.models.inputs import SITE, Input
from brainrad.models.model import Model
from brainrad.models.prediction import Prediction
from brainrad.models.rows import check_gaps, encode_row, require_inputs, row_probabilities
from brainrad.models.wording import diagnosis, out_of_range, range_advice
from brainrad.studies.catalog import STUDIES
from brainrad.studies.shipped import as_applied, load_model, subset_warnings

_SYNTHETIC_MODEL = "This model was trained on phantoms. What it says of a real patient means nothing."


def predict(model: Model | PathLike, case: Case) -> Prediction:
    """Measure `case` by the model's recipe and apply the model."""
    model = model if isinstance(model, Model) else load_model(model)
    check_case(model, case)
    return predict_measured(model, measure_for(model, case), case.clinical)


def check_case(model: Model, case: Case) -> None:
    """Refuse a case that lacks what the model needs, before any time goes into measuring it."""
    recipe_of(model)
    require_inputs(model, sequences=case.scans, clinical=_clinical(model, case.clinical))


def recipe_of(model: Model) -> Recipe:
    if model.recipe is None:
        raise ModelError(
            "This model was trained on a table that does not say how its features were measured,"
            " so it applies to such tables only, and not to images."
        )
    return model.recipe


def measure_for(model: Model, case: Case) -> Measurement:
    """The features of `case`, measured as those of the model's training patients were."""
    # Tables and stored predictions need no SimpleITK.
    from brainrad.features.row import measure

    require_inputs(model, sequences=case.scans, clinical=[column.name for column in model.needed_clinical])
    return measure(case, recipe_of(model))


def predict_measured(model: Model, measurement: Measurement, clinical: Mapping[str, Value] | None = None) -> Prediction:
    """Apply the model to features that are already measured, which is quick enough to follow a change of age."""
    taken = _clinical(model, clinical or {})
    _check_plausible(model, clinical or {})
    prediction = predict_values(model, {**measurement.features, **taken}, synthetic=measurement.synthetic)
    names = {name.casefold() for name in taken}
    unused = [name for name, value in (clinical or {}).items() if value is not None and name.casefold() not in names]
    return replace(
        prediction,
        warnings=(*prediction.warnings, *measurement.warnings),
        notes=(*measurement.notes, *([f"This model does not use {listed(unused)}."] if unused else [])),
        outlines=measurement.outlines,
    )


def predict_values(model: Model, values: Mapping[str, Value], *, synthetic: bool = False) -> Prediction:
    """Apply the model to one row of features and clinical values."""
    model = as_applied(model, values)
    row = encode_row(model, values)
    warnings = (*[_SYNTHETIC_MODEL] * (model.synthetic and not synthetic), *check_gaps(model, row))
    _check_plausible(model, values)
    known = Prediction(
        model=model, probabilities=None, features=values, verdict="", synthetic=synthetic or model.synthetic
    )
    if why := outside(model, row):
        warnings = (range_advice(model, why), *warnings)
        return replace(known, verdict=out_of_range(why), outliers=why.outliers, warnings=warnings)
    probabilities = _by_class(model, row)
    call = _call(model, probabilities)
    return replace(
        known,
        probabilities=probabilities,
        call=call,
        verdict=diagnosis(model, probabilities, call),
        plausible=_plausible(model, probabilities, call),
        warnings=(*warnings, *subset_warnings(model)),
    )


def with_ranges(prediction: Prediction, case: Case) -> Prediction:
    """`prediction` with the span of each probability when the outlines of `case` change by about a millimeter."""
    if prediction.probabilities is None:
        return prediction
    return with_rows(prediction, perturbed_rows(prediction.model, case))


def perturbed_rows(model: Model, case: Case) -> tuple[dict[str, float], ...]:
    """The features that the model uses, measured with each small change of the outlines."""
    from brainrad.features.row import perturbed

    recipe, sequences = recipe_of(model), {column.sequence for column in model.used}
    # Only the sequences that can change the probabilities are measured again.
    recipe = replace(recipe, sequences=tuple(s for s in recipe.sequences if s in sequences) or recipe.sequences)
    names = [column.name for column in model.used]
    return tuple({name: row[name] for name in names if name in row} for row in perturbed(case, recipe))


def with_rows(prediction: Prediction, rows: Iterable[Mapping[str, float]]) -> Prediction:
    """`with_ranges` for rows that are already measured, so that a change of age costs nothing."""
    if prediction.probabilities is None:
        return prediction
    model = prediction.model
    encoded = (encode_row(model, {**prediction.features, **row}) for row in rows)
    tried = [prediction.probabilities, *(_by_class(model, row) for row in encoded)]
    if len(tried) == 1:
        return replace(prediction, warnings=(*prediction.warnings, "The outlines are too small to try changes on."))
    ranges = {label: (min(p[label] for p in tried), max(p[label] for p in tried)) for label in model.classes}
    others = [model.classes[call] for call in sorted({_call(model, p) for p in tried}) if call != prediction.call]
    fragile = [f"A small change of the outlines turns the call into {' or '.join(others)}."] if others else []
    return replace(prediction, ranges=ranges, warnings=tuple(dict.fromkeys([*prediction.warnings, *fragile])))


def _by_class(model: Model, row: Floats) -> dict[str, float]:
    return dict(zip(model.classes, row_probabilities(model, row).tolist(), strict=True))


def _call(model: Model, probabilities: Mapping[str, float]) -> str:
    if model.threshold is None:
        return max(probabilities, key=probabilities.__getitem__)
    negative, positive = model.classes
    return positive if probabilities[positive] >= model.threshold else negative


def _plausible(model: Model, probabilities: Mapping[str, float], call: str) -> tuple[str, ...]:
    """The conformal set, likeliest first. It always holds the call, which can only raise its coverage."""
    if model.reference is None or model.reference.cutoffs is None:
        return ()
    cutoffs = dict(zip(model.classes, model.reference.cutoffs, strict=True))
    kept = [label for label, p in probabilities.items() if p >= cutoffs[label] or label == call]
    return tuple(sorted(kept, key=lambda label: -probabilities[label]))


def _clinical(model: Model, given: Mapping[str, Value]) -> dict[str, Value]:
    """The given values that the model takes, under its own spelling of their names and levels."""
    values = {name.casefold(): value for name, value in given.items()}
    taken: dict[str, Value] = {}
    for column in (*model.needed_clinical, *(c for c in model.pipeline.inputs if c.name == SITE)):
        value = values.get(column.name.casefold())
        if column.name == SITE and value is not None:
            taken[SITE] = value
        elif not np.isnan(code := column.code(value)):
            taken[column.name] = column.levels[int(code)] if column.levels else code
    return taken


def _check_plausible(model: Model, values: Mapping[str, Value]) -> None:
    """Also a value that the model does not use, since it may be a sign of another patient's record."""
    known = {limits.name: limits for limits in STUDIES[model.study].clinical} if model.study in STUDIES else {}
    for name, given in values.items():
        limits = known.get(name.casefold())
        if limits and ((value := Input(name).code(given)) < limits.low or value > limits.high):
            raise InputError(
                f"{name} is in {limits.unit}, from {limits.low:g} to {limits.high:g}, and cannot be {value:g}."
            )
