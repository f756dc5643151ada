"""A synthetic feature table, made without images."""

import numpy as np
import pandas as pd

from brainrad.core.case import SEQUENCES
from brainrad.samples.head import LEVELS
from brainrad.samples.ratios import draw_ratios, statistics
from brainrad.studies.posterior_fossa import POSTERIOR_FOSSA
from brainrad.tables.columns import ColumnRoles
from brainrad.tables.table import FeatureTable


def posterior_fossa_table(seed: int = 0) -> FeatureTable:
    """Draw 112 patients with the paper's class sizes and group statistics, and invented parenchyma levels."""
    rng = np.random.default_rng(seed)
    labels = np.repeat(statistics()["classes"], statistics()["n"]).tolist()
    ratios = np.array([draw_ratios(rng, label) for label in labels])
    parenchyma = LEVELS["cerebellum"] * rng.lognormal(0, 0.12, ratios.shape)
    kinds = {"Tumor": ratios * parenchyma, "Parenchyma": parenchyma, "Ratio": ratios}
    features = {
        f"{sequence}_{kind}": values[:, column]
        for column, sequence in enumerate(SEQUENCES)
        for kind, values in kinds.items()
    }
    patients = [f"phantom-{number:03d}" for number in range(1, len(labels) + 1)]
    frame = pd.DataFrame({"patient": patients, "label": labels, **features})
    return FeatureTable(
        frame=frame, roles=ColumnRoles(imaging=tuple(features)), recipe=POSTERIOR_FOSSA.recipe, synthetic=True
    )
