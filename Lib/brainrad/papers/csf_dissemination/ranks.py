"""The published rad-score within a cohort. Nothing here needs an outcome."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import percentileofscore
from scipy.stats.mstats import hdquantiles

from brainrad.charts.chart import Table
from brainrad.core.arrays import Floats
from brainrad.core.errors import TableError
from brainrad.core.recipe import is_spread
from brainrad.core.text import listed
from brainrad.models.published import PERCENTILES, PublishedScore
from brainrad.studies.published_rad_score import WEIGHTS, find_columns, rad_score_scale, rad_scores
from brainrad.tables.read import Source, read_table
from brainrad.tables.table import FeatureTable
from brainrad.training.readings import patient_rows

# Fewer give no scale worth the name.
MIN_PATIENTS = 10


def squared_columns(table: FeatureTable) -> tuple[str, ...]:
    """Those of the nine that the table holds as SDs, where the formula takes variances."""
    return (
        tuple(filter(is_spread, find_columns(table.imaging).values())) if table.recipe and table.recipe.has_sds else ()
    )


def published_features(frame: pd.DataFrame, table: FeatureTable) -> pd.DataFrame:
    """The nine features of some rows of the table, as the formula takes them and in its order."""
    columns = find_columns(table.imaging)
    if lacking := [name for name in WEIGHTS if name not in columns]:
        raise TableError(f"The published rad-score needs {listed(lacking, 3)}, which the table lacks.")
    return frame[list(columns.values())].assign(**{name: frame[name] ** 2 for name in squared_columns(table)})


def standardize(features: pd.DataFrame, *, min_patients: int = MIN_PATIENTS) -> PublishedScore:
    """The scale of the patients who have all nine features."""
    x = features.dropna().to_numpy(float)
    if len(x) < min_patients:
        raise TableError(
            f"The published rad-score needs {min_patients} patients with all nine features, and has {len(x)}."
        )
    if constant := list(features.columns[np.ptp(x, axis=0) == 0]):
        raise TableError(f"The published rad-score cannot standardize {listed(constant)}, which never varies.")
    means, sds = x.mean(axis=0), x.std(axis=0, ddof=1)
    # Harrell and Davis's quantiles are means over all patients, and so no patient's own score.
    quantiles = np.asarray(hdquantiles(rad_scores((x - means) / sds), np.array(PERCENTILES) / 100)).round(2)
    return rad_score_scale(columns=tuple(features.columns), means=means, sds=sds, quantiles=quantiles)


def ranks_table(features: pd.DataFrame, scale: PublishedScore, among: Floats) -> Table:
    """Each patient's score, and their percentile among the scores `among`."""
    scores = scale.scores(features.to_numpy(float))
    percentiles = percentileofscore(among[np.isfinite(among)], scores, kind="mean")
    rows = zip(features.index, scores.tolist(), percentiles.tolist(), strict=True)
    return Table(
        key="published-scores",
        title="The published rad-score of each patient",
        caption="A higher score speaks for dissemination. It gives a rank and no risk, and needs all nine features.",
        columns=("Patient", "Published rad-score", "Percentile"),
        rows=tuple(row if np.isfinite(row[1]) else (row[0], None, None) for row in rows),
        names_patients=True,
    )


def rank_table(*tables: Source, id_column: str | None = None) -> Table:
    """The published rad-score of every patient of the tables, standardized and ranked on them all."""
    table = read_table(*tables, id_column=id_column)
    features = published_features(patient_rows(table), table)
    scale = standardize(features)
    ranks = ranks_table(features, scale, scale.scores(features.to_numpy(float)))
    return replace(ranks, synthetic=table.synthetic)
