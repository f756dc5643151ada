"""Measure a cohort into a feature table."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import joblib

from brainrad.cohort.cache import CACHE_FOLDER
from brainrad.cohort.cohort import Cohort, CohortEntry
from brainrad.cohort.labels import known_variables
from brainrad.cohort.measure import MeasuredEntry, MeasureTask, keep_result, run_measure_task
from brainrad.cohort.outlines import check_outlines, contact_sheet, save_outlines
from brainrad.cohort.recipe import chosen_recipe
from brainrad.core.case import Role
from brainrad.core.errors import TableError
from brainrad.core.files import PathLike, check_output
from brainrad.core.options import ExtractOptions, RegionOptions
from brainrad.core.parallel import run_all, workers
from brainrad.core.progress import Progress, no_progress
from brainrad.core.recipe import Recipe
from brainrad.core.text import listed
from brainrad.imaging.names import PERTURBED, UNNAMED
from brainrad.imaging.segments import NO_SEGMENT
from brainrad.studies.catalog import find_study
from brainrad.studies.study import Study
from brainrad.tables.columns import GROUP, lesion_id, matching
from brainrad.tables.save import check_suffix, patient_row, row_roles
from brainrad.tables.stamp import Stamp
from brainrad.tables.table import FeatureTable
from brainrad.tables.write import Row, table_from_rows

_Measured = list[tuple[CohortEntry, MeasuredEntry]]


def extract_cohort(
    study: PathLike | Study, cohort: Cohort, options: ExtractOptions, *, progress: Progress = no_progress
) -> FeatureTable:
    """Measure a cohort, and save its table where the options say. Who cannot be measured is in its `left_out`."""
    inputs = [study, *cohort.inputs, options.labels, options.params]
    study = find_study(study)
    regions = {name for entry in cohort.entries for name in entry.region_options(options).regions or ()}
    recipe = chosen_recipe(study, options, regions)
    out, outlines, overwrite = options.out, options.outlines, options.overwrite
    if out:
        check_suffix(out)
        check_output(out, overwrite=overwrite, inputs=inputs)
    if outlines:
        pictures = len(recipe.drawn_regions) + len(recipe.rings)
        scans = sum(role.region is None for entry in cohort.entries for role in entry.files)
        check_outlines(outlines, pictures * scans, overwrite=overwrite, inputs=inputs)
    variables = known_variables(cohort.entries)
    for name in options.clinical:
        if not matching(variables, [name]):
            raise TableError(f"The cohort has no clinical variable {name!r}. It has {listed(variables) or 'none'}.")
    measured, left_out = _measure_all(cohort.entries, recipe, options, progress)
    if options.each_lesion:
        measured, left_out = _with_further_lesions(measured, left_out, recipe, options, progress)
    roles = row_roles(variables, (name for _, result in measured for name in result.measurement.features))
    roles = roles.with_predictors(matching(variables, options.clinical))
    stamp = Stamp(recipe, any(result.measurement.synthetic for _, result in measured), left_out, roles)
    table = table_from_rows(_rows(measured, recipe), stamp, out, overwrite=overwrite)
    if outlines:
        pages = contact_sheet([(entry.name, result.measurement) for entry, result in measured])
        save_outlines(pages, outlines, overwrite=overwrite)
    return replace(table, cohort_notes=(*cohort.notes, *_absence_notes(measured, recipe), *_duplicate_notes(measured)))


def _with_further_lesions(
    measured: _Measured, left_out: dict[str, str], recipe: Recipe, options: ExtractOptions, progress: Progress
) -> tuple[_Measured, dict[str, str]]:
    """Measure the smaller lesions too, now that their number is known. Each lesion gets an id of its own."""
    firsts, further = [], []
    for entry, result in measured:
        count = int(result.measurement.diagnostics.get("lesions") or 1)
        entry = replace(entry, values={**entry.values, GROUP: entry.values.get(GROUP) or entry.patient})
        if entry.region_options(options).lesion is not None:
            firsts.append((entry, result))
            continue
        lesions = [
            replace(entry, patient=lesion_id(entry.patient, number), options={**entry.options, "lesion": number})
            for number in range(1, count + 1)
        ]
        firsts.append((lesions[0], result))
        further += lesions[1:]
    more, failed = _measure_all(further, recipe, options, progress, required=False) if further else ([], {})
    position = {entry.values[GROUP]: number for number, (entry, _) in enumerate(firsts)}
    return sorted([*firsts, *more], key=lambda pair: position[pair[0].values[GROUP]]), left_out | failed


def _region_options(entry: CohortEntry, options: ExtractOptions) -> RegionOptions:
    own = entry.region_options(options)
    return replace(own, lesion=1) if options.each_lesion and own.lesion is None else own


def _measure_all(
    entries: Sequence[CohortEntry],
    recipe: Recipe,
    options: ExtractOptions,
    progress: Progress,
    *,
    required: bool = True,
) -> tuple[_Measured, dict[str, str]]:
    """Return the entries that were measured, and why each of the others was not."""
    left_out = {entry.name: " ".join(problems) for entry in entries if (problems := entry.problems)}
    tasks = [
        MeasureTask(
            entry=entry,
            options=_region_options(entry, options),
            recipe=recipe,
            stability=options.stability,
            outlines=bool(options.outlines),
            cache=Path(options.out).absolute().parent / CACHE_FOLDER if options.out and options.cache else None,
        )
        for entry in entries
        if entry.name not in left_out
    ]
    jobs = options.jobs if options.scheduler else min(options.jobs or joblib.cpu_count(), max(len(tasks), 2))
    with workers(jobs, options.scheduler):
        results = run_all(run_measure_task, tasks, "Extracting", progress, on_crash=_crashed, on_result=keep_result)
    measured = []
    for task, result in zip(tasks, results, strict=True):
        if isinstance(result, str):
            left_out[task.entry.name] = result
        else:
            measured.append((task.entry, result))
    if required and not measured:
        reasons = [f"\n  {name}: {reason}" for name, reason in left_out.items()]
        raise TableError(f"No patient could be measured.{''.join(reasons[:5])}{' ...' if reasons[5:] else ''}")
    return measured, dict(sorted(left_out.items()))


def _crashed(task: MeasureTask) -> str:
    return "Its worker process died twice, from a damaged file or for lack of memory."


def _rows(measured: _Measured, recipe: Recipe) -> list[Row]:
    """Return a row for each reading, followed by the rows of the perturbed masks."""
    scans = [Role(sequence=sequence) for sequence in recipe.sequences]
    used = [role for role in scans if any(role in entry.files for entry, _ in measured)]
    has_readers = any(entry.reader or result.perturbed for entry, result in measured)
    rows: list[Row] = []
    perturbed: dict[str, list[Row]] = {}
    for entry, result in measured:
        lacking = [f"There is no {role}, so its features are empty." for role in used if role not in entry.files]
        reader = {"reader": entry.reader or UNNAMED} if has_readers else {}
        known = {"patient": entry.patient, **reader, **entry.values}
        rows.append(patient_row(known, replace(result.measurement, warnings=(*result.measurement.warnings, *lacking))))
        # Only a patient's first reading gives perturbed rows.
        own = [{**known, "reader": f"{PERTURBED}#{n}", **features} for n, features in enumerate(result.perturbed, 1)]
        perturbed.setdefault(entry.patient, list(own))
    return rows + [row for own in perturbed.values() for row in own]


def _absence_notes(measured: _Measured, recipe: Recipe) -> list[str]:
    notes = []
    for region in recipe.regions:
        segments = {entry.name: result.measurement.diagnostics.get(f"{region}_segments") for entry, result in measured}
        without = [name for name, chosen in segments.items() if chosen == NO_SEGMENT]
        if len(without) == len(measured):
            notes.append(f"No patient has the {region} region. Check what `regions` gives for it.")
        elif without:
            notes.append(f"Kept without the {region} region, whose features are empty: {listed(without)}.")
    return notes


def _duplicate_notes(measured: _Measured) -> list[str]:
    first: dict[tuple[float, ...], str] = {}
    copies = []
    for entry, result in measured:
        original = first.setdefault(tuple(result.measurement.features.values()), entry.patient)
        if original != entry.patient:
            copies.append(f"{entry.patient} as {original}")
    return [f"These have the very same features, so they may be copies: {listed(copies)}."] if copies else []
