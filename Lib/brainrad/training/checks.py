"""What would make a validation wrong or meaningless, found before any fit. `frame` has one row per patient."""

import numpy as np
import pandas as pd

from brainrad.core.errors import TableError
from brainrad.core.text import listed
from brainrad.stats.compare import compare_counts
from brainrad.studies.study import Study
from brainrad.training.folds import FOLDS

# Two patients who agree on this many measured features are one scan under two ids.
_FINGERPRINT = 5
_SMALL_CLASS = 10
# Strict, since many columns are tested.
_BY_CHANCE = 0.001


def check_class_sizes(counts: pd.Series) -> list[str]:
    """Refuse a class whose patients cannot reach every fold, and warn of a small one."""

    def below(size: int) -> str:
        return listed(f"{label} ({count})" for label, count in counts[counts < size].items())

    if below(FOLDS):
        raise TableError(
            f"Too few training patients to validate the class {below(FOLDS)}: each class needs at least {FOLDS}. "
            "Check the spelling, add patients, or empty those labels to leave them out."
        )
    return [f"The figures for {below(_SMALL_CLASS)} rest on very few patients."] if below(_SMALL_CLASS) else []


def _finely_measured(values: pd.DataFrame) -> bool:
    """Whether these columns have so many digits that no two patients would agree on them all by chance."""
    steps = [np.diff(np.unique(column.dropna())).min(initial=np.inf) for _, column in values.items()]
    chance = np.prod(np.minimum(steps / (values.quantile(0.75) - values.quantile(0.25)), 1))
    return bool(chance * len(values) ** 2 < _BY_CHANCE)


def check_copies(frame: pd.DataFrame, imaging: tuple[str, ...]) -> None:
    """A scan under two ids would be scored by a model that was trained on it."""
    values = frame[list(imaging)]
    values = values.loc[:, values.nunique() > len(values) / 4]
    few = 0 < values.shape[1] < _FINGERPRINT and _finely_measured(values)
    values = values[values.notna().sum(axis=1) >= (values.shape[1] if few else _FINGERPRINT)]
    keys = pd.util.hash_pandas_object(values, index=False) if len(values) else pd.Series()
    if len(copies := keys[keys.duplicated(keep=False)]):
        same = copies.index[copies == copies.iloc[0]]
        raise TableError(f"Patients {listed(same)} have the same features, so they are duplicates. Keep one of them.")


def check_values(frame: pd.DataFrame, study: Study, ratios: list[str]) -> None:
    """Refuse an implausible clinical value, and a ratio that has no logarithm."""
    for known in study.clinical:
        if known.name in frame:
            values = frame[known.name].dropna()
            if len(wrong := values[~pd.to_numeric(values, errors="coerce").between(known.low, known.high)]):
                raise TableError(
                    f"The {known.name} of patient {wrong.index[0]} is {wrong.iloc[0]}, "
                    f"and must be a number of {known.unit} from {known.low:g} to {known.high:g}."
                )
    for name in ratios:
        if len(wrong := frame[name][frame[name] <= 0]):
            raise TableError(f"{name} of patient {wrong.index[0]} is {wrong.iloc[0]:g}, and a ratio must be above 0.")


def _agreement(values: pd.Series, labels: pd.Series) -> float:
    """How far a column of a few values gives the label, from 0 (no better than the commonest) to 1."""
    counts = pd.crosstab(values, labels).to_numpy()
    commonest = counts.sum(axis=0).max()
    return float((counts.max(axis=1).sum() - commonest) / max(counts.sum() - commonest, 1))


def check_restated_label(frame: pd.DataFrame, names: list[str]) -> list[str]:
    """Refuse a column that is the label in other words, and warn of one that is too good to be likely."""
    labels, warnings = frame["label"], []
    classes = labels.nunique()
    levels = frame[names].nunique()
    few = levels <= max(classes, min(len(frame) // 5, 12))
    for name in levels.index[few & (frame[names].count() >= len(frame) / 2)]:
        agreement = _agreement(frame[name], labels)
        if agreement == 1:
            raise TableError(
                f"The column {name} restates the label: each of its values has one class. Name it in `exclude`."
            )
        if agreement >= 0.9:
            warnings.append(
                f"The column {name} nearly restates the label. Check that it is known before the diagnosis."
            )
    numbers = frame[list(levels.index[~few])].select_dtypes("number").groupby(labels)
    low, high = np.sort(numbers.min().to_numpy(), axis=0), np.sort(numbers.max().to_numpy(), axis=0)
    if len(apart := numbers.min().columns[(low[1:] > high[:-1]).all(axis=0)]):
        subject = f"Each of {listed(apart)}" if len(apart) > 1 else apart[0]
        warnings.append(
            f"{subject} alone separates the classes perfectly. Check that it does not derive from the label."
        )
    return warnings


def check_missing(frame: pd.DataFrame, names: list[str]) -> list[str]:
    """A filled-in value is a trace of its absence, which a classifier can learn where that goes with the class."""
    missing, sizes = frame[names].isna().groupby(frame["label"]).sum(), frame.groupby("label").size()
    patterns = missing.loc[:, missing.any()].T.drop_duplicates()
    tests = {name: compare_counts([absent, sizes - absent]) for name, absent in patterns.iterrows()}
    uneven = [str(name) for name, test in tests.items() if test and test.p < _BY_CHANCE]
    if not uneven:
        return []
    return [f"{listed(uneven)} is missing far more often in one class, so a model may learn that and not the tumor."]
