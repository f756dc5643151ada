"""How a cohort's values of a model's inputs differ from those of its training patients."""

from typing import Any

import numpy as np
import pandas as pd

from brainrad.charts.chart import Bars, Heading, Table
from brainrad.core.text import counted
from brainrad.models.inputs import SITE
from brainrad.models.reference import deviations, to_axis
from brainrad.report.findings import Findings
from brainrad.report.result import Section
from brainrad.training.validation import ValidationRun

# In training SDs. Cohen calls this a medium difference.
_LARGE = 0.5
_MAX_SHOWN = 12


def _deviations(run: ValidationRun) -> pd.DataFrame:
    """Each patient's distance from the training mean of their own class, so that another mix of classes is no shift."""
    inputs, reference = run.model.pipeline.inputs, run.model.reference
    if reference is None:
        return pd.DataFrame()
    z = deviations(to_axis(run.inputs, reference.logged), reference.means[run.predictions.y], reference.sds)
    numeric = {inputs[i].name: z[:, i] for i in reference.used if not inputs[i].levels}
    found = pd.DataFrame(numeric, index=run.frame.index).replace([np.inf, -np.inf], np.nan)
    return found.loc[:, found.count() > 1]


def describe_shift(run: ValidationRun) -> Findings:
    if (z := _deviations(run)).empty:
        return Findings(metrics={"shift": []})
    z = z[z.mean().abs().sort_values(ascending=False, kind="stable").index]
    shift, spread = z.mean(), z.std()
    # Both cohorts' means are uncertain, and a patient's several lesions count once.
    lesions = len(z) / run.predictions.patient_count
    margin = 1.96 * np.sqrt(spread**2 * lesions / z.count() + 1 / sum(run.model.counts))
    sites = z.groupby(run.frame[SITE]).mean() if SITE in run.frame and run.frame[SITE].nunique() > 1 else z.iloc[:0]
    found: list[dict[str, Any]] = [
        {
            "input": name,
            "shift": float(shift[name]),
            "shift_ci": [float(shift[name] - margin[name]), float(shift[name] + margin[name])],
            "sd_ratio": float(spread[name]),
            "by_site": {str(site): None if np.isnan(value) else value for site, value in sites[name].items()},
        }
        for name in z
    ]
    large = int((shift.abs() > np.maximum(margin, _LARGE)).sum())
    words = (
        f"Of the {counted(len(found), 'numeric input')} that the model reads, {large or 'none'} clearly shifted from"
        f" training by more than {_LARGE} SD. The median shift was {shift.abs().median():.2f} SD, and the largest"
        f" {abs(shift.iloc[0]):.2f} SD, in {shift.index[0]}."
    )
    caption = "A shift is the mean distance from the training patients of the same class, in their SDs."
    bars = Bars(
        key="shift",
        title="Shift of the inputs from training",
        caption=f"{caption} Lines are 95% intervals." + (" These are the largest." if len(found) > _MAX_SHOWN else ""),
        value_title="Shift, in training SDs",
        names=tuple(shift.index[:_MAX_SHOWN]),
        values=shift.to_numpy()[:_MAX_SHOWN],
        errors=margin.to_numpy()[:_MAX_SHOWN],
    )
    table = Table(
        key="shifts",
        title="Shift and spread of each input",
        caption=f"{caption} The SD ratio is this cohort's spread over theirs. Skewed features are taken as logarithms.",
        columns=("Input", "Shift", "SD ratio", *(Heading(str(site), group="Shift by site") for site in sites.index)),
        rows=tuple((one["input"], one["shift"], one["sd_ratio"], *one["by_site"].values()) for one in found),
        appendix=len(found) > _MAX_SHOWN,
    )
    warning = (
        f"{large} of the model's {len(found)} inputs shifted from training by more than {_LARGE} SD. A shift can spoil"
        " the probabilities and the calls while the AUC holds."
    )
    return Findings(
        sections=(
            Section(title="How the inputs shifted", paragraphs=(words,), charts=(bars, table), main=(bars.key,)),
        ),
        metrics={"shift": found},
        warnings=(warning,) if large > len(found) / 10 else (),
    )
