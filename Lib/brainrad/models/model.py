"""A model is data. It never holds patient ids, paths or rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from brainrad.core.recipe import Recipe
from brainrad.models.pipeline import Pipeline


@dataclass(frozen=True, kw_only=True)
class Validation:
    """How well a model did on patients that it had not seen."""

    # A sentence or two for a reader, with the method and the headline figures.
    summary: str
    figures: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, kw_only=True)
class Model:
    """Everything that one `.brainrad` file holds."""

    study: str
    title: str
    # Label to full name, in the order of the pipeline's probabilities.
    classes: Mapping[str, str]
    # Training patients in each class.
    counts: tuple[int, ...]
    pipeline: Pipeline
    # None where it was trained on a table of unknown recipe; it then applies to tables only.
    recipe: Recipe | None
    validation: Validation
    # What it was trained on and how, in a few sentences.
    provenance: str
    limits: tuple[str, ...] = ()
    # With two classes the positive one is last, and is called where its probability reaches `threshold`.
    threshold: float | None = None
    # Seed, package versions and other settings of the run.
    settings: Mapping[str, str] = field(default_factory=dict)
    synthetic: bool = False
