"""Whom a trained model is for, how much certainty it may show, and whether the scanner gives the label away."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import kruskal

from brainrad.core import facts
from brainrad.core.arrays import Array, Floats
from brainrad.core.facts import DIAGNOSTICS
from brainrad.core.feature_names import CONTRASTS, RATIOS, split_feature_name
from brainrad.core.text import listed
from brainrad.models.model import Model
from brainrad.models.scope import Scope
from brainrad.tables.columns import GROUP
from brainrad.training.screening import SIGNIFICANT

# A study's requirement is dropped where more than this share of the training patients would not meet it.
_MAX_UNMET = 0.05
# At least this many patients lie at or beyond each end of a span, so that no end is one patient's value.
_MIN_AT_END = 3
# These families hardly change with the voxel size.
_NOT_TEXTURE = (None, RATIOS, CONTRASTS, "shape", "shape2D", "location")
# The surest calls are those above this probability, or else this many.
_SURE, _MIN_SURE = 0.9, 20
# A model that is this weak shows it in its calibrated probabilities.
_LOWEST_CAP = 0.8


def with_scope(model: Model, wanted: Scope, frame: pd.DataFrame, y: Array, out_of_fold: Floats) -> Model:
    """Give the model what its study requires, as far as its training patients meet that, and their kind of scans.

    `frame` has their rows, `y` their class numbers, and `out_of_fold` their probabilities, or repeats of those.
    """
    scope = replace(_as_met(wanted, model, frame), scans=dict(_spans(model, frame)))
    limits = (*confounding_scans(frame, y), *model.limits)
    return replace(model, scope=scope, limits=limits, max_shown=_max_shown(out_of_fold, y, model.threshold))


def _numbers(frame: pd.DataFrame, name: str) -> pd.Series:
    return pd.to_numeric(frame[name], errors="coerce") if name in frame else pd.Series(np.nan, index=frame.index)


def _as_met(scope: Scope, model: Model, frame: pd.DataFrame) -> Scope:
    places = frame.get(DIAGNOSTICS + facts.POSSIBLE_LOCATIONS, pd.Series()).dropna()
    if sum(map(scope.is_elsewhere, places)) > _MAX_UNMET * len(places):
        scope = replace(scope, compartments=())
    ages = _numbers(frame, "age").fillna(_numbers(frame, DIAGNOSTICS + facts.AGE)).dropna()
    if scope.adult_from is not None and (ages >= scope.adult_from).sum() > _MAX_UNMET * len(ages):
        scope = replace(scope, adult_from=None)
    known = {"".join(filter(str.isalnum, label)).casefold() for label in model.classes}
    unknown = {name: age for name, age in scope.unknown_tumors.items() if name.casefold() not in known}
    return replace(scope, unknown_tumors=unknown)


def _spans(model: Model, frame: pd.DataFrame) -> Iterator[tuple[str, tuple[float, float]]]:
    """Span each fact of the scans whose texture the model reads, leaving out the rarest and rounding outward."""
    textured = (one.sequence for one in model.used if split_feature_name(one.name).family not in _NOT_TEXTURE)
    for sequence in filter(None, dict.fromkeys(textured)):
        for fact in facts.SCAN_FACTS:
            values = np.sort(_numbers(frame, f"{DIAGNOSTICS}{sequence}_{fact}").dropna())
            # What is known of under half the patients says little about the others.
            if len(values) >= max(2 * _MIN_AT_END, len(frame) / 2):
                rank = max(_MIN_AT_END, len(values) // 40)
                steps = 10 if fact == facts.PIXEL else 2
                low, high = math.floor(values[rank - 1] * steps + 0.1), math.ceil(values[-rank] * steps - 0.1)
                yield f"{sequence}_{fact}", (low / steps, high / steps)


def confounding_scans(frame: pd.DataFrame, y: Array) -> tuple[str, ...]:
    """Say which facts of the scans differ between the classes, by Kruskal-Wallis tests with Bonferroni's correction."""
    if GROUP in frame:
        # A patient's lesions are on the same scans.
        first = ~frame[GROUP].duplicated().to_numpy()
        frame, y = frame[first], y[first]
    p_values: dict[tuple[str, str], float] = {}
    for column in frame:
        if column.startswith(DIAGNOSTICS) and (named := facts.scan_fact(column.removeprefix(DIAGNOSTICS))):
            values = _numbers(frame, column).to_numpy()
            groups = [group for k in np.unique(y) if len(group := values[(y == k) & ~np.isnan(values)])]
            if len(groups) > 1 and np.ptp(np.concatenate(groups)):
                p_values[named] = kruskal(*groups).pvalue
    # Sequences of one examination often have the same voxels, and are then one test.
    tests = len(set(p_values.values()))
    differing: dict[str, list[str]] = {}
    for (sequence, fact), p in p_values.items():
        if p * tests < SIGNIFICANT:
            differing.setdefault(facts.SCAN_FACTS[fact], []).append(sequence)
    if not differing:
        return ()
    found = listed(f"{fact} ({', '.join(sequences)})" for fact, sequences in differing.items())
    return (f"The classes' scans differ in {found}, so the model may have learned the scanner and not the tumor.",)


def _max_shown(out_of_fold: Floats, y: Array, threshold: float | None) -> float:
    """Estimate how often the surest calls are right, by the rule of succession."""
    repeats = np.nan_to_num(out_of_fold).reshape(-1, *out_of_fold.shape[-2:])
    shares = []
    for probabilities in repeats:
        top = probabilities.max(axis=1)
        surest = np.argsort(-top, kind="stable")[: max(int((top > _SURE).sum()), _MIN_SURE)]
        shares.append((np.sum(probabilities.argmax(axis=1)[surest] == y[surest]) + 1) / (len(surest) + 2))
    # What is shown must stay on the same side of the threshold as the call.
    beyond_threshold = 0.0 if threshold is None else max(threshold, 1 - threshold) + 0.02
    return min(round(max(float(np.mean(shares)), _LOWEST_CAP, beyond_threshold), 2), 1.0)
