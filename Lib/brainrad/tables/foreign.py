"""The tables of SlicerRadiomics and of PyRadiomics' batch command, rearranged to a row a patient."""

import re
from pathlib import PureWindowsPath

from brainrad.core.errors import TableError
from brainrad.imaging.names import IMAGE_SUFFIX, sequence_of, words
from brainrad.tables.columns import is_diagnostic, is_id, is_radiomic
from brainrad.tables.sheet import Sheet

_SLICER_HEADER = ["image type", "feature class", "feature name"]


def by_patient(sheet: Sheet, chosen: tuple[str | None, ...] = ()) -> Sheet:
    """`sheet` with a row a patient. `chosen` are the id and label columns, where the user named them."""
    if [words(name) for name in list(sheet.columns)[:3]] == _SLICER_HEADER:
        return _from_slicer_radiomics(sheet)
    if {"Image", "Mask"} <= set(sheet.columns) and any(map(is_radiomic, sheet.columns)):
        return _from_pyradiomics(sheet, chosen)
    return sheet


def _gather(name: str, rows: dict[str, dict[str, str]], lines: list[int]) -> Sheet:
    titles = dict.fromkeys(title for row in rows.values() for title in row)
    return Sheet(name, {title: [row.get(title, "") for row in rows.values()] for title in titles}, lines)


def _from_slicer_radiomics(sheet: Sheet) -> Sheet:
    """It has a row a feature, and a column a region named NODE_segment_NAME or NODE_label_N."""
    titles = list(sheet.columns)
    features = ["_".join(parts) for parts in zip(*(sheet.columns[title] for title in titles[:3]), strict=True)]
    regions = {title: re.split("_segment_|_label_", title, maxsplit=1) for title in titles[3:]}
    nodes = [parts[0] for parts in regions.values()]
    if not nodes or len(set(features)) < len(features):
        raise TableError(f"{sheet.name} should list each feature once, with a column of values for each segment.")
    rows: dict[str, dict[str, str]] = {}
    for title, (node, *segment) in regions.items():
        # Most nodes are just called Segmentation, so a file about one of them is named after the patient.
        patient = sheet.name.partition(".")[0] if segment and len(set(nodes)) == 1 else node
        prefix = f"{segment[0]}_" if segment and len(set(nodes)) < len(nodes) else ""
        cells = zip(features, sheet.columns[title], strict=True)
        rows.setdefault(patient, {"patient": patient}).update({prefix + feature: cell for feature, cell in cells})
    return _gather(sheet.name, rows, [sheet.lines[0]] * len(rows))


def _from_pyradiomics(sheet: Sheet, chosen: tuple[str | None, ...]) -> Sheet:
    """It has a row an image. Its Label is the value in the mask, not a diagnosis."""
    columns = {name: cells for name, cells in sheet.columns.items() if name != "Label" or name in chosen}
    images = [PureWindowsPath(cell) for cell in columns.pop("Image")]  # which takes either kind of slash
    del columns["Mask"]
    sequences = [sequence_of(image.name) for image in images]
    key = next((name for name in columns if name in chosen[:1]), None) or next(filter(is_id, columns), None)
    if key is None:
        key, columns = "patient", {"patient": _patients_of(images, sequences), **columns}
    patients = columns[key]
    if None in sequences or len(set(sequences)) == 1 or len(set(zip(patients, sequences, strict=True))) < len(images):
        return Sheet(sheet.name, columns, sheet.lines)
    rows: dict[str, dict[str, str]] = {}
    for row, (patient, sequence) in enumerate(zip(patients, sequences, strict=True)):
        record = rows.setdefault(patient, {})
        for name, cells in columns.items():
            if is_radiomic(name):
                record[f"{sequence}_{name}"] = cells[row]
            elif not cells[row] or is_diagnostic(name) or words(name) in ("sequence", "modality"):
                continue
            elif record.setdefault(name, cells[row]) != cells[row]:
                raise TableError(f"{sheet.where(row)}: {name} differs between the rows of patient {patient}.")
    return _gather(sheet.name, rows, [sheet.lines[patients.index(patient)] for patient in rows])


def _patients_of(images: list[PureWindowsPath], sequences: list[str | None]) -> list[str]:
    """The images' folders where there is one a patient, else their names without the sequence."""
    folders = [image.parent.name for image in images]
    if len(set(zip(folders, sequences, strict=True))) == len(images) and not any(map(sequence_of, folders)):
        return folders
    parts = [re.split(r"(?=[-_ ])", IMAGE_SUFFIX.sub("", image.name)) for image in images]
    return ["".join(part for part in name if not sequence_of(part)).strip("-_ ") for name in parts]
