"""What a model says of one patient."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from brainrad.core.case import Value
from brainrad.core.measurement import Outline
from brainrad.models.model import Model


@dataclass(frozen=True, eq=False, kw_only=True)
class Prediction:
    """`probabilities` is None where the patient is outside the model's range."""

    # The model as it was applied, with the validation of the sequences that were given.
    model: Model
    probabilities: Mapping[str, float] | None
    features: Mapping[str, Value]
    # One sentence for the top of a panel, a terminal or a report.
    verdict: str
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    outlines: tuple[Outline, ...] = ()
    # The diagnoses that cannot be ruled out at 90%, for trained models.
    plausible: tuple[str, ...] = ()
    # The lowest and highest probability of each class under small changes of the outlines.
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    patient: str | None = None
    synthetic: bool = False
