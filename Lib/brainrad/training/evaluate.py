"""ROC and calibration statistics of score columns, from any model or reader."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import combinations
from typing import Any

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.core.errors import InputError, TableError
from brainrad.stats.outcomes import positive_class
from brainrad.stats.predictions import Predictions
from brainrad.stats.roc import youden_threshold
from brainrad.tables import columns, values
from brainrad.tables.columns import GROUP
from brainrad.tables.read import Source, open_source, read_table
from brainrad.tables.sheet import Sheet
from brainrad.tables.table import FeatureTable


def evaluate(
    table: Source, *, label: str, scores: str | Sequence[str], positive: str | int | None = None
) -> dict[str, Any]:
    """The figures of each score column, or None where undefined. A higher score speaks for the positive class."""
    stamp, sheet = open_source(table)
    rows = _patients(sheet, label)
    labels = [one if isinstance(one, str) else None for one in rows.frame["label"]]
    groups = rows.frame[GROUP if GROUP in rows.frame else "patient"].to_numpy(str)
    event = positive_class(filter(None, labels), None if positive is None else str(positive))
    y, labeled = np.array([one == event for one in labels]), np.array([one is not None for one in labels])
    found = {
        name: np.where(labeled, _scores(sheet, name), np.nan)
        for name in ([scores] if isinstance(scores, str) else scores)
    }
    if not found:
        raise InputError("Name at least one column of scores.")
    figures = {name: _figures(name, y, score, groups) for name, score in found.items()}
    notes = [note for name in figures for note in _notes(name, figures[name], len(y), event)]
    if GROUP in rows.frame:
        notes.append(f"The rows are {len(y)} lesions of {len(set(groups))} patients, and intervals count the patients.")
    if "split" in sheet.columns and len(set(map(str.casefold, sheet.text("split")))) > 1:
        notes.append("The cohorts of the split column are pooled here.")
    if "fold" in sheet.columns:
        notes.append("Intervals and tests take the model as fixed, so for pooled folds they are too narrow.")
    return {
        "positive": event,
        "scores": figures,
        "comparisons": [_comparison(a, b, y, found[a], found[b], groups) for a, b in combinations(found, 2)],
        "notes": notes,
        "synthetic": stamp.synthetic or "yes" in sheet.columns.get("synthetic", ()),
    }


def _patients(sheet: Sheet, label: str) -> FeatureTable:
    """Read who each row is, and their label. A patient who counted twice would make every interval too narrow."""
    label = columns.find_column(sheet.columns, label, sheet.name)
    wanted = {
        name: cells
        for name, cells in sheet.columns.items()
        if name in (label, GROUP) or columns.is_id(name) or columns.is_lesion(name)
    }
    return read_table(replace(sheet, columns=wanted), label_column=label)


def _scores(sheet: Sheet, name: str) -> Floats:
    column = columns.find_column(sheet.columns, name, sheet.name)
    for row, cell in enumerate(sheet.text(column)):
        # Feature tables read these as missing, but they are the most confident scores of all.
        if cell.casefold().lstrip("+-") in ("inf", "infinity"):
            raise TableError(f"{sheet.where(row)}: {column} is infinite. Write a number beyond all the others.")
    return np.array(values.numbers(sheet, column, values.decimal_points(sheet), required=True))


def _figures(name: str, y: Array, score: Floats, groups: Array) -> dict[str, Any]:
    y, score, groups = (each[~np.isnan(score)] for each in (y, score, groups))
    if len(np.unique(y)) < 2:
        raise TableError(f"{name} needs a value for patients of both classes.")
    threshold = youden_threshold(y, score)
    predictions = replace(Predictions.from_scores(y, score, threshold=threshold or 0), groups=groups)
    metrics = {key: value for key, value in predictions.metrics().items() if not key.startswith("macro_")}
    if threshold is None:
        metrics |= dict.fromkeys(key for name in predictions.rates() for key in (name, f"{name}_ci"))
    test = predictions.hosmer_lemeshow()
    return {
        "patients": predictions.patient_count,
        "positives": len(set(groups[y == 1])),
        "rows": len(y),
        "threshold": threshold,
        **metrics,
        "hosmer_lemeshow": asdict(test) if test else None,
    }


def _comparison(a: str, b: str, y: Array, first: Floats, second: Floats, groups: Array) -> dict[str, Any]:
    both, comparison = ~np.isnan(first + second), None
    if both.any():
        one, other = (
            replace(Predictions.from_scores(y[both], score[both]), groups=groups[both]) for score in (first, second)
        )
        comparison = one.compare(other)
    return {
        "a": a,
        "b": b,
        "patients": len(set(groups[both])),
        "delong_p": comparison.delong_p if comparison else None,
        "difference": comparison.difference if comparison else None,
        "difference_ci": comparison.interval if comparison else None,
    }


def _notes(name: str, figures: dict[str, Any], rows: int, event: str) -> Iterator[str]:
    """Say how many rows were left out, and why any figure is undefined."""
    if figures["rows"] < rows:
        yield f"{name}: left out {rows - figures['rows']} of {rows} rows, which lack this score or a label."
    if figures["auc"] < 0.5:
        yield f"{name}: the AUC is below 0.5, so higher scores speak against {event} here. It was not flipped."
    if figures["brier"] is None:
        yield f"{name}: no Brier score or calibration, since the values are not probabilities from 0 to 1."
    elif figures["calibration_slope"] is None:
        yield f"{name}: no calibration slope. The scores are constant, separate the classes, or hold a wrong 0 or 1."
