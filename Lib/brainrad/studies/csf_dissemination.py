"""Whether a medulloblastoma has spread through the CSF, from the contrast-enhanced T1 and clinical values."""

from dataclasses import replace

from brainrad.core.recipe import DEFAULT_RADIOMICS, PreprocessingSettings, Recipe
from brainrad.studies.search import Search, grid
from brainrad.studies.study import ClinicalInput, Study

_RECIPE = Recipe(
    sequences=("T1CE",),
    tumor_includes="whole tumor, without edema or surrounding vessels",
    radiomics=DEFAULT_RADIOMICS,
    # Offsets count voxels, so the in-plane spacing is fixed, near that of the paper's 512 matrix.
    directional=PreprocessingSettings(spacing=(0.5, 0.5, 4.0), bin_count=32, normalize=True),
)
_SEARCH = Search(candidates=grid(("rad-score",), ("clinical", "radiomic", "combined")), deploy="combined", mrmr=30)

CSF_DISSEMINATION = Study(
    name="csf-dissemination",
    title="CSF dissemination of medulloblastoma",
    citation="Zheng et al., World Journal of Surgical Oncology 2021, doi:10.1186/s12957-021-02239-w",
    classes={"localized": "no CSF dissemination", "disseminated": "CSF dissemination"},
    # The paper's own words, and Chang's stages.
    aliases={
        **dict.fromkeys(("non-metastasis", "no metastasis", "non-csf dissemination", "m0"), "localized"),
        **dict.fromkeys(("metastasis", "m+", "m1", "m2", "m3"), "disseminated"),
    },
    recipe=_RECIPE,
    paper_recipe=_RECIPE,
    clinical=(ClinicalInput(name="age", unit="years", low=0.0, high=100.0),),
    # What the paper knew before surgery, under its own names and the usual short ones.
    predictors=(
        *("age", "sex", "location", "tumor location", "tumor site", "enhancement", "enhancement pattern"),
        *("necrosis", "necrosis or cyst", "hemorrhage", "calcification", "edema", "peritumoral edema"),
        *("minADC", "ADC min", "ADC"),
    ),
    quick=_SEARCH,
    full=replace(_SEARCH, repeats=10),
)
