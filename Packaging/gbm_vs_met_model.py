"""Train the shipped model of glioblastoma against metastasis on the feature table of An et al.

python -m Packaging.gbm_vs_met_model An2021.csv.gz FILE

The pool of features, the rule for broken rows and the two candidates were fixed before the first training, and no
scan was used to choose them. The family of features was chosen after an earlier look at this table.
"""

import sys
from dataclasses import replace

import pandas as pd

from brainrad.core.case import EDEMA, ENHANCING, TUMOR
from brainrad.core.files import PathLike
from brainrad.core.options import TrainOptions
from brainrad.core.recipe import Recipe
from brainrad.features.contrasts import RegionSummary, contrast_features
from brainrad.models.model import Model
from brainrad.studies.gbm_vs_met import GBM_VS_MET
from brainrad.studies.search import LASSO, RIDGE, Search
from brainrad.tables.read import read_table
from brainrad.training.run import TrainingRun, train_model

SOURCE = "An et al., PLoS One 2021 (PMC8360533)"
# The table's names for our sequences, regions (from the inside out) and classes.
SCANS = {"T1CE": "CE", "T2": "T2"}
MASKS = {ENHANCING: "CE", TUMOR: "SUM", EDEMA: "periT2"}
LABELS = {0: "GBM", 1: "MET"}

RECIPE = Recipe(
    sequences=tuple(SCANS),
    tumor_includes=GBM_VS_MET.recipe.tumor_includes,
    regions=(EDEMA, ENHANCING),
    contrasts=True,
)
# The table's normalization is unknown, so the pool holds only what no linear change of intensity alters. Quartiles
# and ratios of size bear stray voxels and thick slices better than moments and surfaces do. The enhancing region's
# spread is left out, since a threshold cuts it short, and so is its diameter, which is the tumor's.
POOL = (
    "T1CE_tumor_vs_edema_LogVolumeRatio",
    "T1CE_tumor_vs_edema_LogDiameterRatio",
    "T1CE_enhancing_vs_tumor_LogVolumeRatio",
    *(f"{scan}_tumor_vs_edema_LogSpreadRatio" for scan in SCANS),
    *(
        f"{scan}_{pair}_MedianContrast"
        for scan in SCANS
        for pair in ("enhancing_vs_tumor", "enhancing_vs_edema", "tumor_vs_edema")
    ),
)
SEARCH = Search(candidates=(LASSO, RIDGE))
MAX_CORE_ML = 500
WRAPPED = 65535


def is_broken(source: pd.DataFrame) -> pd.Series:
    """Find, without the label, rows with an impossible core, a region of one intensity, or wrapped voxels."""
    return (
        (source["SUM_mask_with_CE_image_shape_VoxelVolume"] > 1000 * MAX_CORE_ML)
        | (source.filter(like="firstorder_InterquartileRange") == 0).any(axis=1)
        | (source.filter(like="firstorder_Maximum") >= WRAPPED).any(axis=1)
    )


def features_of(row: pd.Series) -> dict[str, float]:
    """Compute a row's features with the code that computes them for a new patient."""
    features = {}
    for sequence, scan in SCANS.items():
        summaries = {
            region: RegionSummary(
                volume=row[f"{mask}_mask_with_{scan}_image_shape_VoxelVolume"],
                diameter=row[f"{mask}_mask_with_{scan}_image_shape_MajorAxisLength"],
                median=row[f"{mask}_mask_with_{scan}_image_firstorder_Median"],
                spread=row[f"{mask}_mask_with_{scan}_image_firstorder_InterquartileRange"],
            )
            for region, mask in MASKS.items()
        }
        features |= {f"{sequence}_{name}": value for name, value in contrast_features(summaries).items()}
    return {name: features[name] for name in POOL}


def train(path: PathLike) -> TrainingRun:
    source = pd.read_csv(path)
    source = source[~is_broken(source)]
    rows = [{"patient": f"p{i:03d}", "label": LABELS[row["Label"]], **features_of(row)} for i, row in source.iterrows()]
    table = replace(read_table(pd.DataFrame(rows)), recipe=RECIPE)
    return train_model(replace(GBM_VS_MET, quick=SEARCH), table, TrainOptions(repeats=10, jobs=1))


def shipped(model: Model) -> Model:
    """Add what a reader must know about the source."""
    metastases, glioblastomas = model.counts
    return replace(
        model,
        title="Glioblastoma against metastasis: the shipped logistic model",
        provenance=(
            f"{glioblastomas} glioblastomas and {metastases} metastases from one source, in the feature table of"
            f" {SOURCE}. The authors have not reviewed this model, and it is not that of Bijari et al."
        ),
        limits=(
            "One source, and no external test of its sensitivity for metastasis: it missed the one that we could try.",
            "What the table's masks include, and that its intensities were normalized linearly, are inferred.",
            "Its family of features was chosen after a look at the table, so its validation may flatter it.",
            "Any other lesion, such as lymphoma or an abscess, is forced into one of the two classes.",
        ),
    )


if __name__ == "__main__":
    shipped(train(sys.argv[1]).model).save(sys.argv[2], overwrite=True)
