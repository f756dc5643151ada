"""What a model says of one patient."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from brainrad.core.case import Value
from brainrad.core.measurement import Outline
from brainrad.core.plain import stored
from brainrad.models.domain import Outlier
from brainrad.models.explain import Explanation, explain
from brainrad.models.model import Model
from brainrad.models.nomogram import NomogramReading, Points
from brainrad.models.published import RadScoreRank
from brainrad.models.rows import completed, encode_row


@stored("Prediction")
@dataclass(frozen=True, eq=False, kw_only=True)
class Prediction:
    """`probabilities` is None where the patient is outside the model's range, or a table's row could not be scored."""

    # The model as it was applied, with the validation of the sequences that were given.
    model: Model
    probabilities: Mapping[str, float] | None
    features: Mapping[str, Value]
    # One sentence for the top of a panel, a terminal or a report.
    verdict: str
    # The likeliest class or, where the model has a threshold, the one that it calls.
    call: str | None = None
    # The features that put the patient out of range.
    outliers: tuple[Outlier, ...] = ()
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    outlines: tuple[Outline, ...] = ()
    # The diagnoses that cannot be ruled out at 90%, for trained models.
    plausible: tuple[str, ...] = ()
    # The lowest and highest probability of each class under small changes of the outlines.
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    patient: str | None = None
    synthetic: bool = False

    @cached_property
    def nomogram(self) -> NomogramReading | None:
        """The patient's points, where the model has a nomogram."""
        model = self.model
        if self.probabilities is None or not model.nomogram:
            return None
        return Points(model.nomogram, model.pipeline).read(completed(model, encode_row(model, self.features)))

    @cached_property
    def published(self) -> RadScoreRank | None:
        """The patient's published rad-score, where the model has a scale for it and the patient is in range."""
        scale = self.model.published
        return scale.standing(self.features) if scale and self.probabilities else None

    @cached_property
    def explanation(self) -> Explanation | None:
        """What speaks for the call against the likeliest other class."""
        if self.probabilities is None or self.call is None:
            return None
        _, second = max((p, label) for label, p in self.probabilities.items() if label != self.call)
        return explain(self.model, encode_row(self.model, self.features), self.call, second)
