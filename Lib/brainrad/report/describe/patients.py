"""Who took part and who did not."""

from collections import Counter
from collections.abc import Mapping

import pandas as pd

from brainrad.charts.baseline import baseline_table
from brainrad.charts.chart import Chart, Table
from brainrad.core.text import listed
from brainrad.report.findings import Findings
from brainrad.report.result import Section
from brainrad.tables.columns import GROUP, SPLITS
from brainrad.tables.table import FeatureTable
from brainrad.training.cohort_split import NO_FEATURES, NO_LABEL
from brainrad.training.readings import first_lesions, patients_of
from brainrad.training.summary import head_count
from brainrad.training.validation import TRAINED_ON

COHORT_NAMES = dict(zip(SPLITS, ("Training", "Internal test", "External test"), strict=True))
_VOLUME = "diagnostics_tumor_volume_ml"


def patient_list(key: str, title: str, column: str, values: Mapping[str, str]) -> Table:
    """A table of one value per patient. A run writes it to patients/KEY.csv, and to no file meant for sharing."""
    return Table(key=key, title=title, columns=("Patient", column), rows=tuple(values.items()), names_patients=True)


def left_out_words(left_out: Mapping[str, str]) -> str:
    """Count those who were left out by reason, or return nothing where nobody was."""
    # Other reasons can name a file or a patient.
    reasons = Counter(left_out.values())
    known = {NO_FEATURES: "without features", NO_LABEL: "without a label", TRAINED_ON: "that the model was trained on"}
    kinds = [f"{reasons.pop(reason)} {words}" for reason, words in known.items() if reason in reasons]
    if reasons:
        kinds.append(f"{reasons.total()} whose label or values the model cannot take")
    return f"Left out: {listed(kinds)}" if kinds else ""


def _tables(
    frame: pd.DataFrame, table: FeatureTable, classes: Mapping[str, str], left_out: Mapping[str, str]
) -> list[Chart]:
    tables: list[Chart] = [patient_list("left-out", "Patients left out", "Reason", left_out)] if left_out else []
    names = {name: name for name in (*table.roles.variables, "site")} | {
        _VOLUME: "Volume of the first lesion (mL)" if GROUP in frame else "Tumor volume (mL)"
    }
    variables = {
        title: frame[name].to_numpy() for name, title in names.items() if name in frame and frame[name].count()
    }
    if variables:
        cohorts = frame["split"].to_numpy() if "split" in frame and frame["split"].nunique() > 1 else None
        present = {key: name for key, name in classes.items() if (frame["label"] == key).any()}
        tables.append(baseline_table(variables, frame["label"].to_numpy(), classes=present, cohorts=cohorts))
    return tables


def describe_patients(
    frame: pd.DataFrame,
    table: FeatureTable,
    *,
    classes: Mapping[str, str],
    left_out: Mapping[str, str],
    notes: tuple[str, ...],
    diagram: Chart | None = None,
) -> Findings:
    """Say who took part and who did not. `frame` has one row per patient who took part."""
    total = f"{len(frame) + len(left_out)} {'lesions' if GROUP in frame else 'patients'}"
    flow = f"The table has {total}. {left_out_words(left_out)}." if left_out else "Nobody was left out."
    cohorts = {"Tested": frame}
    if "split" in frame:
        cohorts = {title: frame[frame["split"] == split] for split, title in COHORT_NAMES.items()}
    counts = " ".join(
        f"{title}: {head_count(list(rows['label']), classes, patients_of(rows).nunique())}."
        for title, rows in cohorts.items()
        if len(rows)
    )
    if GROUP in frame:
        counts += " All lesions of a patient stay in one fold, and intervals and the table below count patients."
        frame = first_lesions(frame)
    outcome = f"The classes are {listed(list(classes.values()))}."
    if len(classes) == 2:
        outcome += f" The positive one is {list(classes.values())[-1]}."
    evidence = {"participants": counts, "exclusions": flow, "outcome": outcome}
    if "site" in frame and frame["site"].count():
        evidence["sites"] = ", ".join(f"{site}: {n} patients" for site, n in frame["site"].value_counts().items()) + "."
    charts = _tables(frame, table, classes, left_out)
    if diagram:
        charts.insert(0, diagram)
        evidence["diagram"] = "Patients has a diagram of the patients and the steps."
    section = Section(
        title="Patients",
        paragraphs=(f"{flow} {counts} {outcome}", " ".join([table.summary, *notes])),
        charts=tuple(charts),
        main=("flow", "baseline"),
    )
    warnings = (f"{flow} patients/left-out.csv names them and gives each reason.",) if left_out else ()
    return Findings(sections=(section,), metrics={"left_out": len(left_out)}, evidence=evidence, warnings=warnings)
