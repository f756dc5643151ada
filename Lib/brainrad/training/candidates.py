"""Which of a search's candidates this table and this machine can run, and which of them may be deployed."""

from dataclasses import dataclass

from brainrad.core.errors import InputError, MissingPackageError, TableError
from brainrad.studies.search import CLASSIFIERS, KEEP_ROWS, LASSO, RIDGE, WAVELET_BANKS, Candidate, Search
from brainrad.training.classifiers import installed
from brainrad.training.dataset import Dataset
from brainrad.training.fit import RAD_SCORE, ROLES, Fit, Fitter
from brainrad.training.wavelets import can_arrange

BASELINES = (Candidate("volume", "logistic"), Candidate("clinical", "logistic"))
_RAD_SCORE_MODELS = ("clinical", "radiomic", "combined")


@dataclass(frozen=True, kw_only=True)
class CandidateSet:
    """The candidates of one run."""

    compared: tuple[Candidate, ...]
    # Those among which the deployed one is chosen.
    eligible: tuple[Candidate, ...]
    baselines: tuple[Candidate, ...] = ()
    # What was left out of the search, and why.
    notes: tuple[str, ...] = ()


def fit_candidate(fitter: Fitter, candidate: Candidate) -> Fit:
    return fitter.fit(candidate)


def _can_feed(candidate: Candidate, data: Dataset) -> bool:
    if candidate.features in WAVELET_BANKS:
        return can_arrange([data.columns[column].name for column in data.having("imaging")])
    if candidate.features == RAD_SCORE:
        needs = {"clinical": {"clinical"}, "radiomic": {"imaging"}, "combined": {"clinical", "imaging"}}
        return needs[candidate.classifier] <= {column.role for column in data.columns}
    return bool(data.having(ROLES[candidate.features]).size)


def _named(name: str, fed: list[Candidate], search: Search) -> list[Candidate]:
    """The classifier that the user asked for, on each of the features that the search uses."""
    own = {candidate.classifier for candidate in search.candidates}
    known = [classifier for classifier in CLASSIFIERS if classifier in own or classifier not in _RAD_SCORE_MODELS]
    if name not in known:
        raise InputError(f"There is no classifier {name!r}. Choose from {', '.join(known)}.")
    if not installed(name):
        raise MissingPackageError(
            f"This needs {CLASSIFIERS[name]}, which is missing or does not load: pip install {name}"
        )
    if name in _RAD_SCORE_MODELS:
        if Candidate(RAD_SCORE, name) not in fed:
            raise TableError(f"The {CLASSIFIERS[name]} needs clinical columns, and the table has none.")
        return [Candidate(RAD_SCORE, name)]
    if name in ("lasso", "ridge"):
        return [LASSO if name == "lasso" else RIDGE]
    features = dict.fromkeys("selected" if c.features in (RAD_SCORE, "all") else c.features for c in fed)
    return [Candidate(each, name) for each in features]


def _notes(search: Search, fed: list[Candidate]) -> tuple[str, ...]:
    absent = dict.fromkeys(c.classifier for c in search.candidates if not installed(c.classifier))
    notes = [
        f"{CLASSIFIERS[name]} is not installed or cannot be loaded, so the search ran without it (pip install {name})."
        for name in absent
    ]
    unfed = [candidate for candidate in search.candidates if candidate not in fed]
    if any(candidate.features in WAVELET_BANKS for candidate in unfed):
        notes.append(
            "The wavelet step was left out: it needs features of two or more sequences, "
            "named with their prefix, as in T1CE_original_glcm_Contrast."
        )
    if Candidate(RAD_SCORE, "combined") in unfed:
        notes.append("The table has no clinical columns, so this is the radiomic model alone.")
    if any(candidate.features == "ratios" for candidate in unfed):
        notes.append("The table has no ratio columns such as ADC_Ratio, so its other imaging features were used.")
    return tuple(notes)


def choose_candidates(data: Dataset, search: Search, classifier: str | None = None) -> CandidateSet:
    """`classifier` is the one to deploy, where the user names it."""
    fed = [candidate for candidate in search.candidates if _can_feed(candidate, data)]
    if any(candidate.features == RAD_SCORE for candidate in fed) and len(data.classes) > 2:
        raise TableError(f"A rad-score needs two classes, and the labels have {', '.join(data.classes)}.")
    compared = [candidate for candidate in fed if installed(candidate.classifier)]
    if classifier:
        eligible = _named(classifier.strip().lower(), fed, search)
    else:
        eligible = [candidate for candidate in compared if candidate.classifier == search.deploy]
        eligible = eligible or [candidate for candidate in compared if candidate.classifier not in KEEP_ROWS]
    return CandidateSet(
        compared=tuple(dict.fromkeys((*compared, *eligible))),
        eligible=tuple(eligible),
        baselines=tuple(baseline for baseline in BASELINES if _can_feed(baseline, data)),
        notes=_notes(search, fed),
    )
