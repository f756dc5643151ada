"""A study is a value. The command, the panel, the batch runner and the report are driven by it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from brainrad.core.recipe import Recipe
from brainrad.models.scope import Scope
from brainrad.studies.search import Search


@dataclass(frozen=True, kw_only=True)
class ClinicalInput:
    """A clinical number that a study knows, with the values that are plausible."""

    name: str
    unit: str
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class Study:
    """One question, features and candidate pipelines."""

    name: str
    title: str
    citation: str
    # Label to full name. With two classes the positive one is last. A cohort may bring others.
    classes: Mapping[str, str]
    # Other spellings of the labels, in lower case.
    aliases: Mapping[str, str] = field(default_factory=dict)
    recipe: Recipe
    paper_recipe: Recipe
    clinical: tuple[ClinicalInput, ...] = ()
    # The clinical columns that are candidate predictors where a table has them, in any letter case and spacing.
    predictors: tuple[str, ...] = ()
    # Whether a table must have every one of them.
    needs_predictors: bool = False
    # Those of them that stay in the model, whatever the screening says.
    force: tuple[str, ...] = ()
    quick: Search
    full: Search
    # Whom its models are for, unless their training patients show otherwise.
    scope: Scope = field(default_factory=Scope)
    ships_model: bool = False
