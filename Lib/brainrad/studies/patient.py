"""From a model and one patient to a prediction."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from brainrad.core import facts
from brainrad.core.arrays import Floats
from brainrad.core.case import EDEMA, ENHANCING, SEQUENCES, Case, Value
from brainrad.core.errors import InputError, ModelError
from brainrad.core.files import PathLike
from brainrad.core.measurement import Measurement
from brainrad.core.recipe import Recipe
from brainrad.core.text import listed
from brainrad.models.inputs import SITE, Input
from brainrad.models.model import SYNTHETIC_MODEL, Model
from brainrad.models.normal_tissue import judge_ratios
from brainrad.models.prediction import Prediction
from brainrad.models.prior import Prior, with_prior
from brainrad.models.scope import Objection
from brainrad.models.wording import diagnosis, out_of_range_verdict, prior_note, range_advice
from brainrad.studies.catalog import STUDIES
from brainrad.studies.shipped import load_model

# The features under each small change of the outlines.
PerturbedRows = Iterable[Mapping[str, float]]


def predict(
    model: Model | PathLike, case: Case, *, ranges: bool | None = None, prior: Prior | None = None
) -> Prediction:
    """Measure a case by the model's recipe, and apply the model.

    `ranges` says whether to measure again with small changes of the outlines. By default that is done for a model
    of ratios or contrasts alone, where it takes next to no time.
    """
    model = with_prior(load_model(model), prior)
    check_case(model, case)
    prediction = predict_measured(model, measure_for(model, case, all_images=False), case.clinical)
    if ranges is None:
        recipe = recipe_of(model)
        ranges = not (recipe.radiomics or recipe.directional or recipe.params)
    return with_ranges(prediction, case) if ranges else prediction


def check_case(model: Model, case: Case) -> None:
    """Refuse a case that lacks what the model needs, before any time goes into measuring it."""
    recipe_of(model)
    model.require_inputs(sequences=case.scans, clinical=_clinical(model, case.clinical))


def recipe_of(model: Model) -> Recipe:
    """Give the model's recipe, or refuse a model that has none."""
    if model.recipe is None:
        raise ModelError(
            "This model was trained on a table that does not say how its features were measured,"
            " so it applies to such tables only, and not to images."
        )
    return model.recipe


def measure_for(model: Model, case: Case, *, all_images: bool = True) -> Measurement:
    """Measure a case as the model's training patients were measured.

    Without `all_images`, filtered images that the model does not use are left out. That is quicker, but no table's row.
    """
    # Tables and stored predictions need no SimpleITK.
    from brainrad.features.row import measure

    model.require_inputs(sequences=case.scans, clinical=[column.name for column in model.needed_clinical])
    return measure(case, _recipe_for(model, case), None if all_images else [column.name for column in model.used])


def _recipe_for(model: Model, case: Case) -> Recipe:
    """Leave out the regions that were not given and that the model can do without."""
    recipe, wanted = recipe_of(model), {*case.regions, *model.needed_regions}
    if EDEMA in case.regions:
        wanted.add(ENHANCING)
    return replace(recipe, regions=tuple(region for region in recipe.regions if region in wanted))


def predict_measured(
    model: Model,
    measurement: Measurement,
    clinical: Mapping[str, Value] | None = None,
    perturbed: PerturbedRows | None = None,
) -> Prediction:
    """Apply the model to features that are already measured, which is quick enough to follow a change of age."""
    clinical = clinical or {}
    taken = _clinical(model, clinical)
    _check_clinical_limits(model, clinical)
    # An age that is given goes before that of the DICOM tags.
    ages = [value for name, value in clinical.items() if name.casefold() == "age" and value not in (None, "")]
    age = {facts.AGE: ages[0]} if ages else {}
    prediction = predict_values(
        model,
        {**measurement.features, **taken},
        diagnostics={**measurement.diagnostics, **age},
        synthetic=measurement.synthetic,
    )
    names, notes = {name.casefold() for name in taken}, (*prediction.notes, *measurement.notes)
    if model.scope.takes_age:
        names.add("age")
    if unused := [name for name, value in clinical.items() if value is not None and name.casefold() not in names]:
        notes = (*notes, f"This model does not use {listed(unused)}.")
    warnings = (*prediction.warnings, *measurement.warnings)
    prediction = replace(prediction, warnings=warnings, notes=notes, outlines=measurement.outlines)
    return prediction if perturbed is None else _with_rows(prediction, perturbed)


def predict_values(
    model: Model,
    values: Mapping[str, Value],
    *,
    diagnostics: Mapping[str, Value] | None = None,
    accept: Collection[str] = (),
    synthetic: bool = False,
) -> Prediction:
    """Apply the model to one row of features and clinical values.

    `diagnostics` tell whether the model is for this patient, and `accept` names checks to overrule.
    """
    diagnostics = diagnostics or {}
    model = model.for_patient(values)
    row = model.encode(values)
    warnings = model.check_gaps(row)
    if model.synthetic and not synthetic:
        warnings = (SYNTHETIC_MODEL, *warnings)
    _check_clinical_limits(model, values)
    findings = model.scope.judge(diagnostics, judge_ratios(model, row, diagnostics), accept)
    objections, warnings = findings.objections, (*findings.warnings, *warnings)
    known = partial(
        Prediction,
        model=model,
        features=values,
        diagnostics=diagnostics,
        notes=tuple(filter(None, [prior_note(model)])),
        synthetic=synthetic or model.synthetic,
    )
    why = model.out_of_range(row)
    if objections:
        verdict = " ".join(["No diagnosis.", *(one.reason for one in objections)])
        checks = ",".join(dict.fromkeys(one.check for one in objections))
        warnings = (f"If you have looked and the model does apply, set `accept` to {checks}.", *warnings)
    elif why:
        verdict = out_of_range_verdict(why)
    if why:
        advice = range_advice(model, why)
        # Swapped sequences may be what the other checks saw.
        if why.swapped or not objections:
            warnings = (advice, *warnings)
        objections = (*objections, Objection("range", advice))
    if objections:
        outliers = why.outliers if why else ()
        return known(probabilities=None, verdict=verdict, objections=objections, outliers=outliers, warnings=warnings)
    probabilities = _by_class(model, row)
    call = _call(model, probabilities)
    return known(
        probabilities=probabilities,
        call=call,
        verdict=f"{diagnosis(model, probabilities, call)} {model.scope.unknown_at(diagnostics)}".strip(),
        plausible=_conformal_set(model, probabilities, call),
        warnings=warnings,
    )


def with_ranges(prediction: Prediction, case: Case) -> Prediction:
    """Add the span of each probability when the outlines of the case change by about a millimeter."""
    if prediction.probabilities is None:
        return prediction
    return _with_rows(prediction, perturbed_rows(prediction.model, case))


def perturbed_rows(model: Model, case: Case) -> tuple[dict[str, float], ...]:
    """Measure the features that the model uses with each small change of the outlines."""
    from brainrad.features.row import perturbed

    recipe, sequences = _recipe_for(model, case), {column.sequence for column in model.used}
    # Only the sequences that can change the probabilities are measured again.
    if set(case.scans) <= set(SEQUENCES):
        recipe = replace(recipe, sequences=tuple(s for s in recipe.sequences if s in sequences) or recipe.sequences)
    names = [column.name for column in model.used]
    return tuple({name: row[name] for name in names if name in row} for row in perturbed(case, recipe, names))


def _with_rows(prediction: Prediction, rows: PerturbedRows) -> Prediction:
    if prediction.probabilities is None:
        return prediction
    model, warnings = prediction.model, list(prediction.warnings)
    tried = [prediction.probabilities, *(_by_class(model, model.encode({**prediction.features, **r})) for r in rows)]
    if len(tried) == 1:
        warnings.append("The outlines are too small to try changes on.")
    else:
        prediction = replace(prediction, ranges=_spans(tried), shown_ranges=_spans([model.shown(p) for p in tried]))
    if others := [model.classes[call] for call in sorted({_call(model, p) for p in tried}) if call != prediction.call]:
        warnings.append(f"A small change of the outlines turns the call into {' or '.join(others)}.")
    return replace(prediction, warnings=tuple(dict.fromkeys(warnings)))


def _spans(tried: list[Mapping[str, float]]) -> dict[str, tuple[float, float]]:
    return {label: (min(p[label] for p in tried), max(p[label] for p in tried)) for label in tried[0]}


def _by_class(model: Model, row: Floats) -> dict[str, float]:
    return dict(zip(model.classes, model.row_probabilities(row).tolist(), strict=True))


def _call(model: Model, probabilities: Mapping[str, float]) -> str:
    if model.threshold is None:
        return max(probabilities, key=probabilities.__getitem__)
    negative, positive = model.classes
    return positive if probabilities[positive] >= model.threshold else negative


def _conformal_set(model: Model, probabilities: Mapping[str, float], call: str) -> tuple[str, ...]:
    """List the classes that cannot be ruled out, likeliest first. The call is always among them."""
    if model.reference is None or model.reference.cutoffs is None:
        return ()
    cutoffs = dict(zip(model.classes, model.reference.cutoffs, strict=True))
    kept = [label for label, p in probabilities.items() if p >= cutoffs[label] or label == call]
    return tuple(sorted(kept, key=lambda label: -probabilities[label]))


def _clinical(model: Model, given: Mapping[str, Value]) -> dict[str, Value]:
    """Pick the given values that the model takes, under its own spelling of their names and levels."""
    values = {name.casefold(): value for name, value in given.items()}
    taken: dict[str, Value] = {}
    for column in (*model.needed_clinical, *(c for c in model.pipeline.inputs if c.name == SITE)):
        value = values.get(column.name.casefold())
        if column.name == SITE and value is not None:
            taken[SITE] = value
        elif not np.isnan(code := column.code(value)):
            taken[column.name] = column.levels[int(code)] if column.levels else code
    return taken


def _check_clinical_limits(model: Model, values: Mapping[str, Value]) -> None:
    """Refuse an impossible value even where the model does not use it, since it may be from another's record."""
    known = {limits.name: limits for limits in STUDIES[model.study].clinical} if model.study in STUDIES else {}
    for name, given in values.items():
        limits = known.get(name.casefold())
        if limits and ((value := Input(name).code(given)) < limits.low or value > limits.high):
            raise InputError(
                f"{name} is in {limits.unit}, from {limits.low:g} to {limits.high:g}, and cannot be {value:g}."
            )
