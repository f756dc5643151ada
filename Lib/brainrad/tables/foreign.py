"""The tables of SlicerRadiomics, CaPTk and PyRadiomics' batch command, rearranged to one row per patient."""

import re
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import Any

from brainrad.core.errors import TableError
from brainrad.core.options import ColumnOptions
from brainrad.imaging.names import IMAGE_SUFFIX, sequence_of, words
from brainrad.tables.columns import SCAN_PATH, is_diagnostic, is_id, is_lesion, is_radiomic
from brainrad.tables.sheet import Sheet, columns_of, typed_sheet

_SLICER_HEADER = ["image type", "feature class", "feature name"]
_READERS = ("reader", "rater", "observer")
_CAPTK_HEADER = ["subjectid", "modality", "roilabel", "featurefamily", "feature", "value"]


def with_patient_rows(sheet: Sheet, options: ColumnOptions, *, by_folder: bool = False) -> Sheet:
    """Return the sheet with one row per patient, where one of those programs arranged it otherwise.

    `by_folder` says that other files have the same name, so that only its folder can name a file's patient.
    """
    if [words(name) for name in list(sheet.columns)[:3]] == _SLICER_HEADER:
        return _from_slicer_radiomics(sheet, by_folder=by_folder)
    if [name.casefold() for name in list(sheet.columns)[:6]] == _CAPTK_HEADER:
        return _from_captk(sheet)
    if {"Image", "Mask"} <= set(sheet.columns) and any(map(is_radiomic, sheet.columns)):
        return _from_pyradiomics(sheet, options)
    return sheet


def _from_captk(sheet: Sheet) -> Sheet:
    """Its vertical form has one row per value. The columns get the names that its horizontal form has."""
    rows: dict[str, dict[str, Any]] = {}
    for row, (patient, *parts, value) in enumerate(zip(*map(sheet.text, list(sheet.columns)[:6]), strict=True)):
        if rows.setdefault(patient, {"patient": patient}).setdefault("_".join(parts), value) != value:
            raise TableError(f"{sheet.where(row)}: patient {patient} has a second value for {'_'.join(parts)}.")
    patients = sheet.text(next(iter(sheet.columns)))
    lines = [sheet.lines[patients.index(patient)] for patient in rows]
    return replace(typed_sheet(sheet.name, columns_of(list(rows.values())), lines), separator=sheet.separator)


def _without_sequence(name: str) -> str:
    return "".join(part for part in re.split(r"(?=[-_ ])", name) if not sequence_of(part)).strip("-_ ")


def _from_slicer_radiomics(sheet: Sheet, *, by_folder: bool) -> Sheet:
    """Its table has one row per feature, and one column per region named NODE_segment_NAME or NODE_label_N."""
    titles = list(sheet.columns)
    features = ["_".join(parts) for parts in zip(*(sheet.text(title) for title in titles[:3]), strict=True)]
    regions = {title: re.split("_segment_|_label_", title, maxsplit=1) for title in titles[3:]}
    nodes = [parts[0] for parts in regions.values()]
    if not nodes or len(set(features)) < len(features):
        raise TableError(f"{sheet.name} should list each feature once, with a column of values for each segment.")
    rows: dict[str, dict[str, Any]] = {}
    for title, (node, *segment) in regions.items():
        # Most nodes are just called Segmentation, so a file about one of them is named after the patient.
        own = sheet.folder if by_folder else _without_sequence(sheet.name.partition(".")[0]) or sheet.folder
        patient = own if segment and len(set(nodes)) == 1 else node
        prefix = f"{segment[0]}_" if segment and len(set(nodes)) < len(nodes) else ""
        cells = zip(features, sheet.columns[title], strict=True)
        rows.setdefault(patient, {"patient": patient}).update({prefix + feature: cell for feature, cell in cells})
    return typed_sheet(sheet.name, columns_of(list(rows.values())), [sheet.lines[0]] * len(rows))


def _from_pyradiomics(sheet: Sheet, options: ColumnOptions) -> Sheet:
    """Its table has one row per image. Its Label is the value in the mask, not a diagnosis."""
    columns = {name: cells if is_radiomic(name) else sheet.text(name) for name, cells in sheet.columns.items()}
    if "Label" not in (options.id_column, options.label_column):
        columns.pop("Label", None)
    images = [PureWindowsPath(cell) for cell in columns.pop("Image")]  # which takes either kind of slash
    masks = columns.pop("Mask")
    sequences = [sequence_of(image.name) for image in images]
    key = options.id_column if options.id_column in columns else next(filter(is_id, columns), None)
    if key is None:
        key, columns = "patient", {"patient": _patients_of(images, sequences), **columns}
    patients = columns[key]
    if None in sequences or len(set(sequences)) == 1 or len(set(zip(patients, sequences, strict=True))) < len(images):
        if len(set(images)) < len(images):
            columns[SCAN_PATH] = list(map(str, images))
            # One image under one id with several masks is a patient with several lesions.
            if len(set(masks)) == len(masks) and not any(is_lesion(t) or words(t) in _READERS for t in columns):
                columns["lesion"] = [str(patients[: row + 1].count(patients[row])) for row in range(len(masks))]
        return replace(sheet, columns=columns)
    rows: dict[str, dict[str, Any]] = {}
    for row, (patient, sequence) in enumerate(zip(patients, sequences, strict=True)):
        record = rows.setdefault(patient, {})
        for name, cells in columns.items():
            if is_radiomic(name):
                record[f"{sequence}_{name}"] = cells[row]
            elif not cells[row] or is_diagnostic(name) or words(name) in ("sequence", "modality"):
                continue
            elif record.setdefault(name, cells[row]) != cells[row]:
                raise TableError(f"{sheet.where(row)}: {name} differs between the rows of patient {patient}.")
    return typed_sheet(
        sheet.name, columns_of(list(rows.values())), [sheet.lines[patients.index(patient)] for patient in rows]
    )


def _patients_of(images: list[PureWindowsPath], sequences: list[str | None]) -> list[str]:
    """Name patients after the images' folders where each has their own, else after the images."""
    folders = [image.parent.name for image in images]
    if len(set(zip(folders, sequences, strict=True))) == len(images) and not any(map(sequence_of, folders)):
        return folders
    return [_without_sequence(IMAGE_SUFFIX.sub("", image.name)) or image.parent.name for image in images]
