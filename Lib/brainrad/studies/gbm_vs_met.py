"""Glioblastoma against metastasis, from the PyRadiomics features of four sequences."""

from dataclasses import replace

from brainrad.core.recipe import DEFAULT_RADIOMICS, PreprocessingSettings, Recipe
from brainrad.studies.search import LASSO, RIDGE, WAVELET_BANKS, Search, grid
from brainrad.studies.study import Study

_RECIPE = Recipe(
    sequences=("T1", "T1CE", "T2", "FLAIR"),
    tumor_includes="tumor core (enhancing and necrotic), without edema",
    radiomics=DEFAULT_RADIOMICS,
)
PAPER_CLASSIFIERS = ("logistic", "naive-bayes", "svm", "knn", "mlp", "decision-tree", "random-forest", "adaboost")

GBM_VS_MET = Study(
    name="gbm-vs-met",
    title="Glioblastoma against metastasis",
    citation="Bijari et al., BioMed Research International 2022, doi:10.1155/2022/2016006",
    classes={"MET": "metastasis", "GBM": "glioblastoma"},
    aliases={"mets": "MET", "metastases": "MET", "glioblastoma multiforme": "GBM"},
    recipe=_RECIPE,
    paper_recipe=replace(_RECIPE, radiomics=PreprocessingSettings(spacing=(1.0, 1.0, 1.0), bin_width=64.0)),
    quick=Search(candidates=(LASSO, RIDGE, *grid(("selected", "db5"), PAPER_CLASSIFIERS))),
    full=Search(candidates=(LASSO, RIDGE, *grid(("selected", *WAVELET_BANKS), PAPER_CLASSIFIERS)), banks_kept=1),
    ships_model=True,
)
