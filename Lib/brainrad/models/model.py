"""A model is data. It holds no patient ids or paths, and no rows unless it says so."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from brainrad.core.plain import stored
from brainrad.core.recipe import Recipe
from brainrad.models.inputs import Input
from brainrad.models.nomogram import NomogramAxis
from brainrad.models.pipeline import Pipeline
from brainrad.models.predictors import NearestNeighbors, PairwiseSVM
from brainrad.models.published import PublishedScore
from brainrad.models.reference import TrainingReference


@stored("Validation")
@dataclass(frozen=True, kw_only=True)
class Validation:
    """How well a model did on patients that it had not seen."""

    # A sentence or two for a reader, with the method and the headline figures.
    summary: str
    figures: Mapping[str, float] = field(default_factory=dict)


@stored("Model")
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
    # Every trained model has one. Without it a prediction has no range check, explanation or densities.
    reference: TrainingReference | None = None
    # The shipped model is rebuilt from group statistics for the sequences that each patient has.
    shipped: bool = False
    # Of a logistic model on a rad-score and clinical values.
    nomogram: tuple[NomogramAxis, ...] = ()
    # The CSF paper's own rad-score, on this cohort's scale. It plays no part in the probabilities.
    published: PublishedScore | None = None

    @cached_property
    def used(self) -> tuple[Input, ...]:
        """The inputs that can change the probabilities."""
        inputs = self.pipeline.inputs
        return tuple(inputs[i] for i in self.reference.used) if self.reference else inputs

    @cached_property
    def needed_sequences(self) -> tuple[str, ...]:
        """The sequences that a patient must have. The shipped model takes any."""
        return () if self.shipped else tuple(dict.fromkeys(c.sequence for c in self.used if c.sequence))

    @property
    def needed_clinical(self) -> tuple[Input, ...]:
        return tuple(column for column in self.used if column.clinical)

    @property
    def holds_rows(self) -> bool:
        """Whether the predictor keeps training patients' features, as kNN and a kernel SVM must."""
        predictor = self.pipeline.predictor
        return isinstance(predictor, NearestNeighbors) or (
            isinstance(predictor, PairwiseSVM) and predictor.vectors is not None
        )
