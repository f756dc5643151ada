"""Who took part and who did not."""

from collections import Counter
from collections.abc import Mapping

import pandas as pd

from brainrad.charts.baseline import baseline_table
from brainrad.charts.chart import Chart, Table
from brainrad.core.text import listed
from brainrad.report.findings import Findings
from brainrad.report.result import Section
from brainrad.tables.columns import SPLITS
from brainrad.tables.table import FeatureTable

COHORT_NAMES = dict(zip(SPLITS, ("Training", "Internal test", "External test"), strict=True))
_VOLUME = "diagnostics_tumor_volume_ml"
_MAX_LISTED = 15


def head_count(labels: pd.Series, classes: Mapping[str, str]) -> str:
    """Such as "91 patients (46 metastasis, 45 glioblastoma)"."""
    counts = Counter(labels)
    # A count beside a bare code, as in "46 0", would not read.
    parts = (
        f"{counts[key]} {name if name != key else f'labelled {key}'}" for key, name in classes.items() if counts[key]
    )
    return f"{len(labels)} patient{'s' * (len(labels) != 1)} ({', '.join(parts)})"


def _left_out(reasons: Mapping[str, str]) -> Table:
    """A long list is only linked, under the reasons that recur."""
    long, counts = len(reasons) > _MAX_LISTED, Counter(reasons.values()).most_common(3)
    return Table(
        key="left-out",
        title="Patients left out",
        caption=" ".join(f"{count} patients: {reason}" for reason, count in counts if long and count > 1),
        columns=("Patient", "Reason"),
        rows=tuple(reasons.items()),
        appendix=long,
    )


def _tables(
    frame: pd.DataFrame, table: FeatureTable, classes: Mapping[str, str], left_out: Mapping[str, str]
) -> list[Chart]:
    tables: list[Chart] = [_left_out(left_out)] if left_out else []
    names = {name: name for name in (*table.clinical, "site")} | {_VOLUME: "Tumor volume (mL)"}
    variables = {
        title: frame[name].to_numpy() for name, title in names.items() if name in frame and frame[name].count()
    }
    if variables:
        cohorts = frame["split"].to_numpy() if "split" in frame and frame["split"].nunique() > 1 else None
        present = [key for key in classes if (frame["label"] == key).any()]
        tables.append(baseline_table(variables, frame["label"].to_numpy(), classes=present, cohorts=cohorts))
    return tables


def describe_patients(
    frame: pd.DataFrame,
    table: FeatureTable,
    *,
    classes: Mapping[str, str],
    left_out: Mapping[str, str],
    notes: tuple[str, ...],
) -> Findings:
    """`frame` has a row for each patient who took part."""
    flow = (
        f"Left out: {len(left_out)} of {len(frame) + len(left_out)} patients." if left_out else "Nobody was left out."
    )
    cohorts = {"Tested": frame}
    if "split" in frame:
        cohorts = {title: frame[frame["split"] == split] for split, title in COHORT_NAMES.items()}
    counts = " ".join(f"{title}: {head_count(rows['label'], classes)}." for title, rows in cohorts.items() if len(rows))
    outcome = f"The classes are {listed(list(classes.values()))}."
    if len(classes) == 2:
        outcome += f" The positive one is {list(classes.values())[-1]}."
    evidence = {"participants": counts, "exclusions": flow, "outcome": outcome}
    if "site" in frame and frame["site"].count():
        evidence["sites"] = ", ".join(f"{site}: {n} patients" for site, n in frame["site"].value_counts().items()) + "."
    section = Section(
        title="Patients",
        paragraphs=(f"{flow} {counts} {outcome}", *notes),
        charts=tuple(_tables(frame, table, classes, left_out)),
    )
    warnings = (f"Left out: {listed(list(left_out))}. The report gives each reason.",) if left_out else ()
    return Findings(sections=(section,), metrics={"left_out": dict(left_out)}, evidence=evidence, warnings=warnings)
