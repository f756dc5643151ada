"""What a model says of one patient."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, is_dataclass
from functools import cached_property
from typing import Any

from brainrad.core.case import Value
from brainrad.core.measurement import Outline
from brainrad.core.notices import SYNTHETIC
from brainrad.core.text import screenful
from brainrad.models.explain import Explanation, explain, grouped
from brainrad.models.model import Model
from brainrad.models.nomogram import NomogramReading, Points
from brainrad.models.published import ScoreRank
from brainrad.models.reference import Outlier
from brainrad.models.scope import Objection


def percent(probability: float) -> str:
    """Write a probability as a percentage, but never as 0% or 100%, which no model knows."""
    return "<1%" if probability < 0.01 else ">99%" if probability > 0.99 else f"{probability:.0%}"


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Prediction:
    """What a model says of one patient. `brainrad.predict` and `brainrad.predict_table` give these.

    Attributes
    ----------
    verdict : str
        The result in a sentence or two.
    probabilities : mapping or None
        By class. None where the model does not apply to the patient, or a table's row could not be scored.
    objections : tuple of Objection
        Why the model does not apply. Each has a `check`, such as "location" or "age", and a `reason` in words.
    diagnostics : mapping
        What is known besides the features, such as the lesion's `location` and each scan's voxel size.
    call : str or None
        The likeliest class or, where the model has a threshold, the one that it calls.
    plausible : tuple of str
        The conformal set of a trained model: the classes that cannot be ruled out at 90% coverage.
    ranges : mapping
        The lowest and highest probability of each class under small changes of the outlines.
    outliers : tuple of Outlier
        The features that put the patient out of range.
    features : mapping
        The measured and clinical values.
    warnings, notes : tuple of str
        What needs a second look, and what was done.
    model : Model
        The model as it was applied, with the validation that holds for the inputs that were given.
    synthetic : bool
        Whether the model or the patient comes from phantoms.

    Examples
    --------
    >>> prediction = brainrad.predict("posterior-fossa", case)
    >>> prediction.call, prediction.probabilities["MB"], prediction.warnings
    """

    model: Model
    probabilities: Mapping[str, float] | None
    features: Mapping[str, Value]
    verdict: str
    call: str | None = None
    objections: tuple[Objection, ...] = ()
    outliers: tuple[Outlier, ...] = ()
    diagnostics: Mapping[str, Value] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    outlines: tuple[Outline, ...] = ()
    plausible: tuple[str, ...] = ()
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    shown_ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    patient: str | None = None
    synthetic: bool = False

    def __repr__(self) -> str:
        lines = [f"Prediction for {self.patient}: {self.verdict}" if self.patient else f"Prediction: {self.verdict}"]
        if self.probabilities:
            lines.append("Probabilities: " + ", ".join(f"{c} {self.percent_of(c)}" for c in self.shown))
        if self.synthetic:
            lines.append(SYNTHETIC)
        return screenful([*lines, *(f"Warning: {warning}" for warning in self.warnings)])

    @cached_property
    def shown(self) -> dict[str, float]:
        """The probabilities to show, likeliest first, with no more certainty than the model's validation supports."""
        shown = self.model.shown(self.probabilities) if self.probabilities else {}
        return dict(sorted(shown.items(), key=lambda item: -item[1]))

    def percent_of(self, label: str) -> str:
        """Write a class's probability as it is shown."""
        return "ruled out" if self.model.prior.get(label) == 0 else percent(self.shown[label])

    def range_of(self, label: str) -> str:
        """Write how far the outlines move what is shown of a class, such as "40% to 55%", if that was measured."""
        if not self.shown_ranges or self.model.prior.get(label) == 0:
            return ""
        return " to ".join(dict.fromkeys(map(percent, self.shown_ranges[label])))

    @cached_property
    def nomogram(self) -> NomogramReading | None:
        """The patient's points, where the model has a nomogram."""
        model = self.model
        if self.probabilities is None or not model.nomogram:
            return None
        return Points(model.nomogram, model.pipeline).read(model.completed(model.encode(self.features)))

    @cached_property
    def extras(self) -> dict[str, ScoreRank | None]:
        """The patient's rank on each of the model's extras, or None where they are out of range or lack a feature."""
        scores = self.model.extras.items()
        return {key: score.rank(self.features) if self.probabilities else None for key, score in scores}

    @property
    def published(self) -> ScoreRank | None:
        """The patient's rank on the study's published score, where the model has one."""
        return next(iter(self.extras.values()), None)

    @cached_property
    def explanation(self) -> Explanation | None:
        """What speaks for the call against the likeliest other class."""
        if self.probabilities is None or self.call is None:
            return None
        _, second = max((p, label) for label, p in self.probabilities.items() if label != self.call)
        return explain(self.model, self.model.encode(self.features), self.call, second)

    @cached_property
    def shown_explanation(self) -> Explanation | None:
        """The explanation to show. Of two classes it is for the positive one, as a rad-score and a nomogram are."""
        why, model = self.explanation, self.model
        if why and model.threshold is not None and why.first != list(model.classes)[-1]:
            return why.reversed()
        return why

    def to_dict(self) -> dict[str, Any]:
        """Give what `brainrad predict --json` prints.

        Returns
        -------
        dict
            Plain dicts, lists, strings and numbers. What is missing or not finite is None.

        Examples
        --------
        >>> json.dump(prediction.to_dict(), file)
        """
        model = self.model
        record = {
            **({} if self.patient is None else {"patient": self.patient}),
            "verdict": self.verdict,
            "probabilities": self.probabilities,
            "shown_probabilities": self.shown or None,
            "prior": model.prior or None,
            "call": self.call,
            "objections": self.objections,
            "plausible": self.plausible or None,
            "ranges": self.ranges or None,
            "outliers": self.outliers,
            "explanation": self.explanation,
            "explanation_by_group": self.explanation and grouped(self.explanation).contributions,
            **({"nomogram": self.nomogram} if model.nomogram else {}),
            "features": self.features,
            "diagnostics": self.diagnostics,
            "warnings": (SYNTHETIC, *self.warnings) if self.synthetic else self.warnings,
            "notes": self.notes,
            "synthetic": self.synthetic,
            "model": {
                "study": model.study,
                "title": model.title,
                "classes": model.classes,
                "threshold": model.threshold,
                "tumor_includes": model.recipe and model.recipe.tumor_includes,
                "provenance": model.provenance,
                "validation": model.validation,
                "limits": model.limits,
                "holds_rows": model.holds_rows,
            },
        }
        # An extra never takes the place of one of the keys above.
        return _strict_json(record | {key: rank for key, rank in self.extras.items() if key not in record})


def _strict_json(value: Any) -> Any:
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, Mapping):
        return {key: _strict_json(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_strict_json(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
