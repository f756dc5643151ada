"""The axes of the deployed model's nomogram. They end at round values, so they give no patient's own away."""

from dataclasses import replace
from itertools import groupby

import numpy as np

from brainrad.charts.nomogram import nomogram_chart, round_ticks
from brainrad.core.arrays import Floats
from brainrad.models.model import Model
from brainrad.models.nomogram import NomogramAxis
from brainrad.report.findings import Findings
from brainrad.report.result import Section
from brainrad.training.candidates import fit_candidate
from brainrad.training.fit import RAD_SCORE
from brainrad.training.run import TrainingRun


def _ticks(values: Floats) -> tuple[float, ...]:
    # A grade or a 0/1 code has no halves.
    whole = (values == values.round()).all()
    return tuple(round_ticks(values.min(), values.max(), least_step=float(whole)).tolist())


def _axes(run: TrainingRun) -> tuple[NomogramAxis, ...]:
    fitter, data, candidate = run.fitter, run.data, run.nested.choice.candidate
    x = fit_candidate(fitter, candidate).view.apply(fitter.z)
    clinical = [] if candidate.classifier == "radiomic" else [data.columns[column] for column in fitter.screened]
    first = x.shape[1] - len(clinical)
    name = "retrained " * any(data.inputs[column.source].name == RAD_SCORE for column in clinical) + RAD_SCORE
    axes = [NomogramAxis(name=name, terms=(0,), ticks=_ticks(x[:, 0]))] if first else []
    units = {known.name: known.unit for known in run.study.clinical}
    for source, group in groupby(enumerate(clinical, first), key=lambda item: item[1].source):
        (terms, columns), one = zip(*group, strict=True), data.inputs[source]
        if one.levels:
            others = [one.levels[column.level] for column in columns]
            levels = (*(level for level in one.levels if level not in others), *others)
            axes.append(NomogramAxis(name=one.name, terms=terms, levels=levels))
        else:
            values = data.x[:, source][np.isfinite(data.x[:, source])]
            axes.append(NomogramAxis(name=one.name, terms=terms, ticks=_ticks(values), unit=units.get(one.name, "")))
    return tuple(axes)


def describe_nomogram(run: TrainingRun, model: Model) -> Findings:
    candidate = run.nested.choice.candidate
    if candidate.features != RAD_SCORE:
        words = f"The deployed model is the {candidate.title}, and none of those above, so it has no nomogram."
    elif not (axes := _axes(run)):
        words = "No variable entered the deployed model, so it has no nomogram."
    else:
        model = replace(model, nomogram=axes)
        words = f"This is the deployed {candidate.title}: its risks are those that a prediction gives."
    charts = (nomogram_chart(model),) if model.nomogram else ()
    return Findings(sections=(Section(title="Nomogram", paragraphs=(words,), charts=charts),), model=model)
