"""From a feature table to the patients that are trained on and those that are held out."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from brainrad.core.arrays import Floats
from brainrad.core.errors import ModelError, TableError
from brainrad.core.text import listed
from brainrad.models.inputs import SITE, Input
from brainrad.studies.classes import class_of, find_classes
from brainrad.studies.study import Study
from brainrad.tables.table import FeatureTable
from brainrad.tables.values import MAX_CATEGORIES
from brainrad.training import checks
from brainrad.training.dataset import Column, Dataset, Role
from brainrad.training.readings import first_lesions, patient_rows, patients_of, rereadings

NO_LABEL = "The table gives no label."
# Extraction's own reasons quote paths, which a run's folder never holds.
NO_FEATURES = "There are no features. Where extraction failed, the feature table's last column says why."
_VOLUMES = (
    "diagnostics_tumor_volume_ml",
    r"(.*_)?shape_(Mesh|Voxel)Volume(_.*)?",
    r"(tumou?r[ _]?)?volume[ _]?(cc|mm|ml)?",
)


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingCohorts:
    """A table's patients, divided into those who are trained on, held out and left out."""

    table: FeatureTable
    # One row per patient who takes part, indexed by patient, with `label` as a class and `split` filled in.
    frame: pd.DataFrame
    train: Dataset
    # The "internal" and "external" cohorts, which nothing is fitted or chosen on.
    held_out: Mapping[str, Dataset]
    # Patient to the reason.
    left_out: Mapping[str, str]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


def labeled_patients(table: FeatureTable) -> tuple[pd.DataFrame, dict[str, str]]:
    """One row per patient who has a label, and why the others are left out."""
    if "label" not in table.frame or table.frame["label"].isna().all():
        others = f" It has {listed(table.roles.variables, 12)}." if table.roles.variables else ""
        raise TableError(f"The table has no labels. Name their column with `label_column`, or call it label.{others}")
    frame = patient_rows(table)
    unlabeled = frame["label"].isna()
    left_out = dict.fromkeys(table.left_out, NO_FEATURES) | dict.fromkeys(frame.index[unlabeled], NO_LABEL)
    return frame[~unlabeled], left_out


def _splits(frame: pd.DataFrame) -> pd.Series:
    if "split" not in frame or frame["split"].isna().all():
        return pd.Series("train", index=frame.index)
    if len(blank := frame.index[frame["split"].isna()]):
        raise TableError(f"The split is empty for {listed(blank)}. Give each patient train, internal or external.")
    if not (frame["split"] == "train").any():
        raise TableError("No patient has the split train. To test a model on these patients, use validate.")
    cohorts = frame["split"].groupby(patients_of(frame)).nunique()
    if len(divided := cohorts.index[cohorts > 1]):
        raise TableError(f"The lesions of patient {listed(divided)} are in different splits. Give them all the same.")
    return frame["split"]


def _usable(frame: pd.DataFrame, names: list[str]) -> tuple[list[str], list[str]]:
    """The columns that can be learned from, and notes on the rest."""
    values = frame[names]
    levels = values.nunique()
    reasons = {
        "constant or empty": levels < 2,
        "with too many categories": (levels > MAX_CATEGORIES) & (values.dtypes != "float64"),
        "empty for a whole class, which would give the label away": ~values.notna().groupby(frame["label"]).any().all(),
    }
    notes = []
    for reason, unusable in reasons.items():
        if dropped := [name for name in names if unusable[name]]:
            notes.append(f"Left out as {reason}: {listed(dropped)}.")
            names = [name for name in names if not unusable[name]]
    return names, notes


def _roles(table: FeatureTable, study: Study) -> dict[str, Role]:
    """Raw means are in scanner units, so a study of ratios does not learn from them."""
    roles: dict[str, Role] = {}
    for name in table.imaging:
        if study.recipe.ratios and name.endswith("_Ratio"):
            roles[name] = "ratio"
        elif not (study.recipe.ratios and name.endswith(("_Tumor", "_Parenchyma"))):
            roles[name] = "imaging"
    return roles | dict.fromkeys(table.clinical, "clinical")


def _volume(frame: pd.DataFrame) -> str | None:
    for pattern in _VOLUMES:
        for name in (name for name in frame if re.fullmatch(pattern, name, re.IGNORECASE)):
            values = frame[name].dropna()
            if values.dtype.kind == "f" and values.nunique() > 1 and (values > 0).all():
                return name
    return None


def _input(values: pd.Series, *, clinical: bool) -> Input:
    levels = () if values.dtype.kind == "f" else tuple(sorted(values.dropna().unique()))
    return Input(str(values.name), levels, clinical)


def _columns(frame: pd.DataFrame, inputs: Iterable[Input], roles: Iterable[Role]) -> tuple[Column, ...]:
    """A category gets a column for each level but its commonest."""
    columns = []
    for source, (one, role) in enumerate(zip(inputs, roles, strict=True)):
        if one.levels:
            usual = frame[one.name].mode().iloc[0]
            others = ((code, level) for code, level in enumerate(one.levels) if level != usual)
            columns += [Column(f"{one.name} = {level}", role, source, code) for code, level in others]
        else:
            columns.append(Column(one.name, role, source))
    return tuple(columns)


def _code(one: Input, value: str) -> float:
    try:
        return one.code(value)
    except ModelError:
        return np.nan


def encode_frame(frame: pd.DataFrame, inputs: Iterable[Input]) -> Floats:
    """Code the patients as a prediction does, a column at a time. An absent column or level counts as missing."""
    inputs = list(inputs)
    values = frame.reindex(columns=[one.name for one in inputs]).set_axis(range(len(inputs)), axis=1)
    for i, one in enumerate(inputs):
        if one.levels:
            values[i] = values[i].map({value: _code(one, value) for value in values[i].dropna().unique()})
    return np.ascontiguousarray(values.to_numpy(float))


def _datasets(
    table: FeatureTable, frame: pd.DataFrame, roles: dict[str, Role], classes: dict[str, str]
) -> dict[str, Dataset]:
    train = frame[frame["split"] == "train"]
    named = list(roles.items())
    if volume := _volume(train):
        named.append((volume, "volume"))
    inputs = [_input(train[name], clinical=role == "clinical") for name, role in named]
    columns = _columns(train, inputs, [role for _, role in named])
    names = [one.name if role in ("ratio", "imaging") else "" for one, (_, role) in zip(inputs, named, strict=True)]
    sites = tuple(sorted(train[SITE].dropna().unique())) if SITE in train and train[SITE].nunique() > 1 else ()
    return {
        str(split): Dataset(
            patients=rows.index.to_numpy(str),
            groups=patients_of(rows).to_numpy(str),
            classes=classes,
            y=np.array([list(classes).index(label) for label in rows["label"]]),
            inputs=tuple(inputs),
            x=encode_frame(rows, inputs),
            columns=columns,
            sites=sites,
            site=encode_frame(rows, [Input(SITE, sites)])[:, 0] if sites else np.full(len(rows), np.nan),
            readings=rereadings(table.frame, rows.index, names) if split == "train" else {},
        )
        for split, rows in frame.groupby("split")
    }


def split_cohort(table: FeatureTable, study: Study, *, positive: str | None = None) -> TrainingCohorts:
    """Check the table and encode it. Only training patients decide which columns and levels there are."""
    table = replace(table, roles=table.roles.with_predictors(study.predictors))
    frame, left_out = labeled_patients(table)
    labels = frame["label"].map(lambda label: class_of(label, study.classes, study.aliases))
    frame = frame.copy().assign(label=labels, split=_splits(frame))
    train = frame[frame["split"] == "train"]
    warnings = checks.check_class_sizes(patients_of(train).groupby(train["label"], sort=False).nunique())
    classes = find_classes(train["label"], study, positive)
    unknown = frame["label"][~frame["label"].isin(list(classes))]
    left_out |= {patient: f"No training patient has the label {label}." for patient, label in unknown.items()}
    frame, roles = frame.drop(unknown.index), _roles(table, study)
    checks.check_values(
        frame.drop(columns=list(table.roles.unused)), study, [name for name, role in roles.items() if role == "ratio"]
    )
    checks.check_copies(frame, table.imaging)
    names, notes = _usable(train, list(roles))
    if all(roles[name] == "clinical" for name in names):
        wanted = "ratio columns such as ADC_Ratio" if study.recipe.ratios else "imaging features"
        raise TableError(
            " ".join(
                [
                    f"The table has no {wanted} to train on.",
                    table.summary,
                    *notes,
                    "Name imaging columns with `features`.",
                ]
            )
        )
    warnings += checks.check_restated_label(train, names)
    # A site that only one class has cannot be checked, and may be all that the model learns.
    warnings += checks.check_missing(first_lesions(train), [*names, SITE] if SITE in train else names)
    datasets = _datasets(table, frame, {name: roles[name] for name in names}, classes)
    return TrainingCohorts(
        table=table,
        frame=frame,
        train=datasets["train"],
        held_out={name: datasets[name] for name in ("internal", "external") if name in datasets},
        left_out=left_out,
        notes=(*table.notes, *notes),
        warnings=tuple(warnings),
    )
