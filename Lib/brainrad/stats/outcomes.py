"""What every statistic of a two-class outcome checks first, and which class is the positive one."""

import re
from collections.abc import Collection, Iterable

import numpy as np
from numpy.typing import ArrayLike

from brainrad.core.arrays import Array, Floats
from brainrad.core.errors import InputError
from brainrad.core.text import listed

_YES = {"1", "+", "yes", "y", "true", "positive", "pos", "present"}
_NO = {"0", "-1", "-", "no", "n", "false", "negative", "neg", "absent", "none"}


def _spelling(label: str) -> str:
    return re.sub(r"(?<=\d)[.,]0+$", "", label.strip().casefold())


def _affirms(label: str, other: str) -> bool:
    """Whether the two read as yes and no. Codes such as 1 and 2 do not: either may be the event."""
    yes, no = _spelling(label), _spelling(other)
    return (yes in _YES and no in _NO) or bool(re.fullmatch(rf"(no|non|not|without)[ _-]?{re.escape(yes)}", no))


def positive_class(labels: Iterable[str], positive: str | None = None, *, usual: Collection[str] = ()) -> str:
    """Which of two labels is the event: `positive`, else the one in `usual`, else the one that means yes.

    It is never taken from the alphabet or from the scores, which would turn an AUC of 0.2 into 0.8.
    """
    classes = sorted(set(labels))
    if len(classes) != 2:
        raise InputError(f"Expected two classes, found {len(classes)}: {listed(classes, 8) or 'no labels'}.")
    if positive in classes:
        return str(positive)
    named = {_spelling(str(name)) for name in (usual if positive is None else [positive])}
    matches = [label for label in classes if _spelling(label) in named]
    if positive is None and len(matches) != 1:
        matches = [label for label, other in (classes, classes[::-1]) if _affirms(label, other)]
    if len(matches) == 1:
        return matches[0]
    first, second = classes
    if positive is None:
        raise InputError(f"Cannot tell whether {first!r} or {second!r} is the positive class. Name it with `positive`.")
    raise InputError(f"The positive class {positive!r} is not one of the labels, {first!r} and {second!r}.")


def checked(y: ArrayLike, score: ArrayLike) -> tuple[Array, Floats]:
    """The outcomes as booleans and the scores as floats, one of each per patient."""
    outcomes, scores = np.asarray(y), np.asarray(score, dtype=float)
    if outcomes.ndim != 1 or outcomes.shape != scores.shape or not len(outcomes):
        raise InputError(f"Expected one score for each outcome, found {scores.size} for {outcomes.size}.")
    if not ((outcomes == 0) | (outcomes == 1)).all():
        raise InputError("Outcomes must be 0 or 1.")
    if not np.isfinite(scores).all():
        raise InputError(f"{np.sum(~np.isfinite(scores))} of the scores are missing or infinite.")
    return outcomes.astype(bool), scores


def are_probabilities(scores: Floats) -> bool:
    return bool(((scores >= 0) & (scores <= 1)).all())


def checked_probabilities(y: ArrayLike, probability: ArrayLike) -> tuple[Array, Floats]:
    outcomes, scores = checked(y, probability)
    if not are_probabilities(scores):
        raise InputError(f"Expected probabilities from 0 to 1, found {scores.min():g} to {scores.max():g}.")
    return outcomes, scores
