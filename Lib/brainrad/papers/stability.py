"""What the ICC filter kept. Agreement under changed masks is never presented as agreement between readers."""

from collections.abc import Mapping

import numpy as np

from brainrad.charts.chart import Cell, Table
from brainrad.core.arrays import Floats
from brainrad.core.text import capitalized, listed
from brainrad.report.findings import Findings
from brainrad.report.result import Section
from brainrad.stats.agreement import icc
from brainrad.training.readings import MASK_CHANGES
from brainrad.training.run import TrainingRun
from brainrad.training.screening import MIN_PATIENTS_FOR_ICC

_UNTESTED = (
    f"No feature was tested for reproducibility, which takes several readings of at least {MIN_PATIENTS_FOR_ICC} "
    "training patients. Add a second reader's masks or, with one reader, test the features' stability under "
    "small changes of the mask when you extract them."
)


def _words(run: TrainingRun, agreement: Mapping[str, Floats], features: int) -> str:
    kept, limit = run.fitter.stable, run.settings.search.icc
    rule = f"an ICC(2,1) above {limit:g} {listed(list(agreement))}"
    words = f"Features needed {rule}."
    if list(agreement) == [MASK_CHANGES]:
        words = (
            f"Mask stability stood in for agreement between readers, which was not measured: features needed {rule}."
        )
    words += f" On all training patients, {len(kept)} of {features} were kept."
    if (passed := np.all([values > limit for values in agreement.values()], axis=0).sum()) < len(kept):
        words += f" Only {passed} of those passed: the best two always stay, as do any with too few readings to judge."
    if sizes := [len(outer.split.selection.stable) for outer in run.nested.outer_folds if outer.split.selection]:
        words += f" The filter was fitted anew in each outer fold, and kept {min(sizes)} to {max(sizes)}."
    return words


def _summary(title: str, readings: Floats, values: Floats, limit: float) -> tuple[Cell, ...]:
    patients, known = np.any(np.isfinite(readings).all(axis=1), axis=1).sum(), values[np.isfinite(values)]
    median = float(np.median(known)) if known.size else None
    return capitalized(title), int(patients), readings.shape[1], median, int(np.sum(known > limit))


def describe_stability(run: TrainingRun) -> Findings:
    """The section on the ICC filter, with each feature's ICC on all training patients."""
    data, limit = run.data, run.settings.search.icc
    if not data.readings:
        return Findings(sections=(Section(title="Reproducibility of the features", paragraphs=(_UNTESTED,)),))
    columns = data.having("ratio", "imaging")
    readings = {title: x[:, :, [data.columns[c].source for c in columns]] for title, x in data.readings.items()}
    agreement = {title: icc(x) for title, x in readings.items()}
    masks_only = list(agreement) == [MASK_CHANGES]
    name, words = "Mask stability" if masks_only else "ICC filter", _words(run, agreement, len(columns))
    summary = Table(
        key="stability",
        title=name,
        caption=f"Of {len(columns)} features, on all training patients who have every reading.",
        columns=("Agreement", "Patients", "Readings", "Median ICC", f"Features above {limit:g}"),
        rows=tuple(_summary(title, readings[title], values, limit) for title, values in agreement.items()),
    )
    each = Table(
        key="stability-by-feature",
        appendix=True,
        title=f"{name}, feature by feature",
        columns=("Feature", *(f"ICC {title}" for title in agreement), "Filter"),
        rows=tuple(
            (data.columns[column].name, *values, "kept" if column in run.fitter.stable else "dropped")
            for column, values in zip(columns, np.transpose(list(agreement.values())).tolist(), strict=True)
        ),
    )
    metrics = {"agreement": list(agreement), "features": len(columns), "kept": len(run.fitter.stable)}
    return Findings(
        sections=(Section(title=name, paragraphs=(words,), charts=(summary, each)),),
        metrics={"mask_stability" if masks_only else "icc": metrics},
        evidence={"robustness": words},
    )
