"""Measure a cohort into a feature table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import joblib

from brainrad.cohort.cache import CACHE_FOLDER
from brainrad.cohort.cases import MeasureTask, run_measure_task
from brainrad.cohort.cohort import Cohort, CohortEntry
from brainrad.cohort.find import find_cohort
from brainrad.cohort.outlines import check_outlines, contact_sheet, save_outlines
from brainrad.cohort.recipes import chosen_recipe
from brainrad.core.case import Value
from brainrad.core.errors import TableError
from brainrad.core.files import PathLike
from brainrad.core.measurement import Measurement
from brainrad.core.options import Align, Engine
from brainrad.core.parallel import run_all, workers
from brainrad.core.progress import Progress, no_progress
from brainrad.core.recipe import Recipe
from brainrad.core.text import listed
from brainrad.imaging.names import PERTURBED, UNNAMED
from brainrad.studies.catalog import find_study
from brainrad.studies.study import Study
from brainrad.tables.save import check_target
from brainrad.tables.sheet import Sheet
from brainrad.tables.stamp import Stamp
from brainrad.tables.table import FeatureTable
from brainrad.tables.write import Row, measured_cells, save_rows

Measured = list[tuple[CohortEntry, tuple[Measurement, ...]]]


def extract(
    study: str | Study,
    cohort: PathLike | Sheet | Cohort,
    *,
    out: PathLike | None = None,
    labels: PathLike | Sheet | None = None,
    id_column: str | None = None,
    label_column: str | None = None,
    values: Mapping[str, Value] | None = None,
    tumor_segment: str | int | None = None,
    parenchyma_segment: str | int | None = None,
    drawn_on: str | None = None,
    align: Align = "auto",
    lesion: int | None = None,
    paper: bool = False,
    radiomics: bool = False,
    engine: Engine | None = None,
    params: PathLike | None = None,
    tumor_includes: str | None = None,
    stability: bool = False,
    outlines: PathLike | None = None,
    cache: bool = True,
    overwrite: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> FeatureTable:
    """The cohort's table, saved to `out` if given. Those who cannot be measured are in its `left_out`.

    A patient's own options, from a spreadsheet, win over those given here.
    """
    study = find_study(study)
    recipe = chosen_recipe(
        study, paper=paper, radiomics=radiomics, engine=engine, params=params, tumor_includes=tumor_includes
    )
    found = find_cohort(
        study, cohort, labels=labels, id_column=id_column, label_column=label_column, values=values, drawn_on=drawn_on
    )
    if out:
        check_target(out, overwrite=overwrite)
    if outlines:
        check_outlines(outlines, overwrite=overwrite)
    options = {"tumor_segment": tumor_segment, "parenchyma_segment": parenchyma_segment, "lesion": lesion}
    options |= {"drawn_on": drawn_on, "align": align}
    common = {name: str(value) for name, value in options.items() if value is not None}
    folder = Path(out).absolute().parent / CACHE_FOLDER if out and cache else None
    job = partial(MeasureTask, recipe=recipe, stability=stability, outlines=bool(outlines), cache=folder)
    entries = [replace(entry, options={**common, **entry.options}) for entry in found.entries]
    with workers(jobs if scheduler else min(jobs or joblib.cpu_count(), max(len(entries), 2)), scheduler):
        measured, left_out = _measure_all(entries, job, progress)
    stamp = Stamp(recipe, any(results[0].synthetic for _, results in measured), left_out)
    table = save_rows(_rows(measured, recipe), stamp, out, overwrite=overwrite)
    if outlines:
        save_outlines(contact_sheet([(e.name, results[0]) for e, results in measured]), outlines, overwrite=overwrite)
    return replace(table, notes=(*found.notes, *table.notes, *_twins(measured)))


def _measure_all(
    entries: Sequence[CohortEntry], job: Callable[..., MeasureTask], progress: Progress
) -> tuple[Measured, dict[str, str]]:
    left_out = {entry.name: " ".join(problems) for entry in entries if (problems := entry.problems)}
    ready = [entry for entry in entries if entry.name not in left_out]
    results = run_all(
        run_measure_task, [job(entry=entry) for entry in ready], "Extracting", progress, on_crash=_crashed
    )
    measured = []
    for entry, result in zip(ready, results, strict=True):
        if isinstance(result, str):
            left_out[entry.name] = result
        else:
            measured.append((entry, result))
    if not measured:
        reasons = [f"\n  {name}: {reason}" for name, reason in left_out.items()]
        raise TableError(f"No patient could be measured.{''.join(reasons[:5])}{' ...' if reasons[5:] else ''}")
    return measured, dict(sorted(left_out.items()))


def _crashed(job: MeasureTask) -> str:
    return "Its worker process died twice, from a damaged file or for lack of memory."


def _rows(measured: Measured, recipe: Recipe) -> list[Row]:
    used = [sequence for sequence in recipe.sequences if any(sequence in entry.files for entry, _ in measured)]
    has_readers = any(entry.reader or len(results) > 1 for entry, results in measured)
    rows: list[Row] = []
    changed: dict[str, list[Row]] = {}
    for entry, (result, *others) in measured:
        lacking = [f"There is no {name}, so its features are empty." for name in used if name not in entry.files]
        reader = {"reader": entry.reader or UNNAMED} if has_readers else {}
        known = {"patient": entry.patient, **reader, **entry.values}
        rows.append({**known, **measured_cells(replace(result, warnings=(*result.warnings, *lacking)))})
        # Only the masks of a patient's first reading are changed.
        readings = enumerate(others, 1)
        changed.setdefault(entry.patient, [{**known, "reader": f"{PERTURBED}#{n}", **m.features} for n, m in readings])
    return rows + [row for own in changed.values() for row in own]


def _twins(measured: Measured) -> list[str]:
    first: dict[tuple[float, ...], str] = {}
    twins = [
        f"{entry.patient} as {twin}"
        for entry, results in measured
        if (twin := first.setdefault(tuple(results[0].features.values()), entry.patient)) != entry.patient
    ]
    return [f"These have the very same features, so they may be copies: {listed(twins)}."] if twins else []
