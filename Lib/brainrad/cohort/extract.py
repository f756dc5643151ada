"""Measure a cohort into a feature table."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import joblib

from brainrad.cohort.cache import CACHE_FOLDER
from brainrad.cohort.cases import MeasureTask, run_measure_task
from brainrad.cohort.cohort import Cohort, CohortEntry
from brainrad.cohort.find import find_cohort
from brainrad.cohort.outlines import check_outlines, contact_sheet, save_outlines
from brainrad.core.case import Role
from brainrad.core.errors import InputError, TableError
from brainrad.core.files import PathLike
from brainrad.core.measurement import Measurement
from brainrad.core.options import ExtractOptions, RecipeOptions
from brainrad.core.parallel import run_all, workers
from brainrad.core.progress import Progress, no_progress
from brainrad.core.recipe import Recipe
from brainrad.core.text import listed
from brainrad.imaging.names import PERTURBED, UNNAMED
from brainrad.studies.catalog import find_study
from brainrad.studies.gbm_vs_met import GBM_VS_MET
from brainrad.studies.study import Study
from brainrad.tables.save import check_target
from brainrad.tables.sheet import Sheet
from brainrad.tables.stamp import Stamp
from brainrad.tables.table import FeatureTable
from brainrad.tables.write import Row, measured_cells, save_rows

Measured = list[tuple[CohortEntry, tuple[Measurement, ...]]]


def extract(
    study: str | Study, cohort: PathLike | Sheet, *, progress: Progress = no_progress, **keywords: Any
) -> FeatureTable:
    labels = keywords.pop("labels") if isinstance(keywords.get("labels"), Sheet) else None
    options = ExtractOptions.from_keywords(keywords)
    return extract_cohort(study, find_cohort(study, cohort, options, labels=labels), options, progress=progress)


def extract_cohort(
    study: str | Study, cohort: Cohort, options: ExtractOptions, *, progress: Progress = no_progress
) -> FeatureTable:
    """Measure a cohort, and save its table where the options say. Who cannot be measured is in its `left_out`."""
    recipe = chosen_recipe(find_study(study), options)
    out, outlines, overwrite = options.out, options.outlines, options.overwrite
    if out:
        check_target(out, overwrite=overwrite)
    if outlines:
        check_outlines(outlines, overwrite=overwrite)
    folder = Path(out).absolute().parent / CACHE_FOLDER if out and options.cache else None
    task = partial(MeasureTask, recipe=recipe, stability=options.stability, outlines=bool(outlines), cache=folder)
    jobs = options.jobs if options.scheduler else min(options.jobs or joblib.cpu_count(), max(len(cohort.entries), 2))
    with workers(jobs, options.scheduler):
        tasks = [task(entry=entry, options=entry.region_options(options)) for entry in cohort.entries]
        measured, left_out = _measure_all(tasks, progress)
    stamp = Stamp(recipe, any(results[0].synthetic for _, results in measured), left_out)
    table = save_rows(_rows(measured, recipe), stamp, out, overwrite=overwrite)
    if outlines:
        save_outlines(contact_sheet([(e.name, results[0]) for e, results in measured]), outlines, overwrite=overwrite)
    return replace(table, notes=(*cohort.notes, *table.notes, *_twins(measured)))


def chosen_recipe(study: Study, options: RecipeOptions) -> Recipe:
    """Return the study's recipe as the options change it. Naming an engine or a parameter file implies `radiomics`."""
    recipe, engine = study.paper_recipe if options.paper else study.recipe, options.engine
    if options.params and engine == "builtin":
        raise InputError("A parameter file needs the pyradiomics engine.")
    if recipe.radiomics is None and (options.radiomics or engine or options.params):
        recipe = replace(recipe, radiomics=GBM_VS_MET.recipe.radiomics)
    if options.params:
        # These are slow to import, and a parallel run otherwise needs them only in its workers.
        from brainrad.features.pyradiomics import settings_of
        from brainrad.features.single import read_params

        text = read_params(options.params)
        settings_of(text)  # This refuses a bad file before the work.
        recipe = replace(recipe, engine="pyradiomics", params=text)
    tumor_includes = options.tumor_includes or recipe.tumor_includes
    return replace(recipe, engine=engine or recipe.engine, tumor_includes=tumor_includes)


def _measure_all(tasks: Sequence[MeasureTask], progress: Progress) -> tuple[Measured, dict[str, str]]:
    left_out = {task.entry.name: " ".join(problems) for task in tasks if (problems := task.entry.problems)}
    ready = [task for task in tasks if task.entry.name not in left_out]
    results = run_all(run_measure_task, ready, "Extracting", progress, on_crash=_crashed)
    measured = []
    for task, result in zip(ready, results, strict=True):
        if isinstance(result, str):
            left_out[task.entry.name] = result
        else:
            measured.append((task.entry, result))
    if not measured:
        reasons = [f"\n  {name}: {reason}" for name, reason in left_out.items()]
        raise TableError(f"No patient could be measured.{''.join(reasons[:5])}{' ...' if reasons[5:] else ''}")
    return measured, dict(sorted(left_out.items()))


def _crashed(job: MeasureTask) -> str:
    return "Its worker process died twice, from a damaged file or for lack of memory."


def _rows(measured: Measured, recipe: Recipe) -> list[Row]:
    used = [Role(sequence=sequence) for sequence in recipe.sequences]
    used = [role for role in used if any(role in entry.files for entry, _ in measured)]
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
