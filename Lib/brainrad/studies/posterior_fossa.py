"""Which of four posterior fossa tumors a child has, from tumor-to-parenchyma intensity ratios."""

from brainrad.core.case import SEQUENCES
from brainrad.core.facts import BRAINSTEM, CEREBELLUM
from brainrad.core.recipe import Recipe
from brainrad.models.scope import Scope
from brainrad.studies.search import LASSO, Search, grid
from brainrad.studies.study import Study

_RECIPE = Recipe(sequences=SEQUENCES, tumor_includes="solid tumor, without cysts or edema", ratios=True)

PAPER_CLASSIFIERS = (
    "logistic",
    "linear-svm",
    "svm",
    "random-forest",
    "decision-tree",
    "gradient-boosting",
    "xgboost",
    "catboost",
)
_ALL = ("lda", *PAPER_CLASSIFIERS)
_FAST = tuple(name for name in _ALL if name != "catboost")

POSTERIOR_FOSSA = Study(
    name="posterior-fossa",
    title="Posterior fossa tumor type",
    citation="Tanyel et al., Cancers 2023, doi:10.3390/cancers15164015",
    classes={"MB": "medulloblastoma", "EP": "ependymoma", "PA": "pilocytic astrocytoma", "BG": "brainstem glioma"},
    aliases={"mbl": "MB", "epn": "EP", "jpa": "PA", "juvenile pilocytic astrocytoma": "PA", "bsg": "BG"},
    recipe=_RECIPE,
    paper_recipe=_RECIPE,
    quick=Search(candidates=(*grid(("ratios", "selected"), _FAST), LASSO)),
    full=Search(candidates=(*grid(("ratios", "selected"), _ALL), LASSO)),
    scope=Scope(compartments=(BRAINSTEM, CEREBELLUM), adult_from=18, unknown_tumors={"ATRT": 3}, abnormal_ratios=True),
    ships_model=True,
)
