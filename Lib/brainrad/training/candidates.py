"""How each candidate is fitted, which of them a table and a machine can run, and which may be deployed."""

from dataclasses import dataclass, replace
from typing import Any

from brainrad.core.errors import InputError, MissingPackageError, TableError
from brainrad.core.packages import how_to_get
from brainrad.studies.search import (
    CLASSIFIERS,
    CLINICAL_MODEL,
    COMBINED_MODEL,
    KEEP_ROWS,
    LASSO,
    LOGISTIC_MODELS,
    RADIOMIC_MODEL,
    RIDGE,
    Candidate,
    Search,
)
from brainrad.training.classifiers import installed, logistic, new_classifier
from brainrad.training.dataset import Dataset
from brainrad.training.fit import Fit, Fitter, feature_set
from brainrad.training.logistic_models import LogisticLearner

BASELINES = (Candidate("volume", "logistic"), Candidate("clinical", "logistic"))


class ClassifierLearner:
    """Fits a library's classifier on a feature set."""

    needs_calibration = True

    def __init__(self, candidate: Candidate) -> None:
        self.candidate, features = candidate, feature_set(candidate.features)
        self.applies, self.note, self.uses_lasso = features.applies, features.note, features.uses_lasso

    def estimator(self, patients: int, features: int, seed: int) -> Any:
        estimator = new_classifier(self.candidate.classifier, seed)
        if hasattr(estimator, "n_neighbors"):
            estimator.n_neighbors = min(estimator.n_neighbors, patients)
        return estimator

    def fit(self, fitter: Fitter) -> Fit:
        view = fitter.view(self.candidate.features)
        x = fitter.values(view)
        return Fit(view, self.estimator(len(x), x.shape[1], fitter.settings.seed).fit(x, fitter.data.y))


class _RidgeLearner(ClassifierLearner):
    def estimator(self, patients: int, features: int, seed: int) -> Any:
        # This penalty expects the log odds to have an SD of about 1, however many features there are.
        return logistic(features)


class _LassoLearner(ClassifierLearner):
    def fit(self, fitter: Fitter) -> Fit:
        return Fit(fitter.view(self.candidate.features), fitter.lasso_predictor)


class _ClinicalBaseline(ClassifierLearner):
    """With two classes it is the clinical model, so that a report has one figure for the clinical variables."""

    def fit(self, fitter: Fitter) -> Fit:
        return LOGISTIC_LEARNERS[CLINICAL_MODEL].fit(fitter) if len(fitter.data.classes) == 2 else super().fit(fitter)


LOGISTIC_LEARNERS = {
    CLINICAL_MODEL: LogisticLearner(name="clinical", uses_lasso=False, uses_clinical=True),
    RADIOMIC_MODEL: LogisticLearner(name="radiomic", uses_lasso=True, uses_clinical=False),
    COMBINED_MODEL: LogisticLearner(name="combined", uses_lasso=True, uses_clinical=True),
}
# These bring their own features, whereas a library's classifier goes with any feature set.
_OWN_FEATURES: dict[Candidate, ClassifierLearner | LogisticLearner] = {
    LASSO: _LassoLearner(LASSO),
    RIDGE: _RidgeLearner(RIDGE),
    **LOGISTIC_LEARNERS,
}


def learner_for(candidate: Candidate) -> ClassifierLearner | LogisticLearner:
    """The object that knows whether the candidate applies to a table, and how to fit it."""
    if candidate.features == "clinical":
        return _ClinicalBaseline(candidate)
    return _OWN_FEATURES.get(candidate) or ClassifierLearner(candidate)


def fit_candidate(fitter: Fitter, candidate: Candidate) -> Fit:
    return learner_for(candidate).fit(fitter)


@dataclass(frozen=True, kw_only=True)
class CandidateSet:
    """The candidates of one run."""

    compared: tuple[Candidate, ...]
    # Those among which the deployed one is chosen.
    eligible: tuple[Candidate, ...]
    baselines: tuple[Candidate, ...] = ()
    # What was left out of the search, and why.
    notes: tuple[str, ...] = ()

    @property
    def logistic_models(self) -> dict[Candidate, LogisticLearner]:
        """Those of the clinical, radiomic and combined models that are compared."""
        return {candidate: learner for candidate, learner in LOGISTIC_LEARNERS.items() if candidate in self.compared}


def with_logistic_models(search: Search, data: Dataset, classifier: str | None, *, forced: bool) -> Search:
    """Add the clinical, radiomic and combined models where two classes have clinical variables, or the user asks."""
    named = (classifier or "").strip().lower()
    if forced and named not in ("", CLINICAL_MODEL.classifier, COMBINED_MODEL.classifier):
        raise InputError(f"`force` keeps variables in the combined model, so `classifier` cannot be {named}.")
    asked = forced or any(named == candidate.classifier for candidate in LOGISTIC_MODELS)
    if not (asked or (len(data.classes) == 2 and data.having("clinical").size)):
        return search
    candidates = tuple(dict.fromkeys((*search.candidates, *LOGISTIC_MODELS)))
    return replace(search, candidates=candidates, deploy=COMBINED_MODEL.classifier if forced else search.deploy)


def _named(name: str, applicable: list[Candidate], data: Dataset) -> list[Candidate]:
    """The classifier that the user asked for, on each of the feature sets that the search uses."""
    if name not in CLASSIFIERS:
        raise InputError(f"There is no classifier {name!r}. Choose from {', '.join(CLASSIFIERS)}.")
    if not installed(name):
        raise MissingPackageError(
            f"This needs {CLASSIFIERS[name]}, which is missing or does not load: {how_to_get(name)}"
        )
    if own := [candidate for candidate in _OWN_FEATURES if candidate.classifier == name]:
        if own[0] in LOGISTIC_MODELS and own[0] not in applicable:
            raise TableError(f"The {CLASSIFIERS[name]} needs clinical variables. Name their columns with `clinical`.")
        return own
    features = dict.fromkeys(LASSO.features if c in _OWN_FEATURES else c.features for c in applicable)
    return [Candidate(each, name) for each in features if feature_set(each).applies(data)]


def _notes(search: Search, applicable: list[Candidate], data: Dataset) -> tuple[str, ...]:
    absent = dict.fromkeys(c.classifier for c in search.candidates if not installed(c.classifier))
    notes = [
        f"{CLASSIFIERS[name]} is not installed or cannot be loaded, so the search ran without it ({how_to_get(name)})."
        for name in absent
    ]
    notes += [learner_for(candidate).note for candidate in search.candidates if candidate not in applicable]
    if len(data.classes) > 2 and data.having("clinical").size:
        notes.append(
            "Clinical variables enter a model of two classes only. Here they are a simpler model to compare with."
        )
    return tuple(dict.fromkeys(filter(None, notes)))


def choose_candidates(data: Dataset, search: Search, classifier: str | None = None) -> CandidateSet:
    """Settle what a run compares and may deploy. `classifier` is the one to deploy, where the user names it."""
    if len(data.classes) > 2 and not set(search.candidates).isdisjoint(LOGISTIC_MODELS):
        raise TableError(f"A rad-score needs two classes, and the labels have {', '.join(data.classes)}.")
    applicable = [candidate for candidate in search.candidates if learner_for(candidate).applies(data)]
    compared = [candidate for candidate in applicable if installed(candidate.classifier)]
    if classifier:
        eligible = _named(classifier.strip().lower(), applicable, data)
    else:
        eligible = [candidate for candidate in compared if candidate.classifier == search.deploy]
        # The radiomic model is the LASSO again, and the clinical one is there to be beaten.
        unwanted = (*KEEP_ROWS, CLINICAL_MODEL.classifier, RADIOMIC_MODEL.classifier)
        eligible = eligible or [candidate for candidate in compared if candidate.classifier not in unwanted] or compared
    return CandidateSet(
        compared=tuple(dict.fromkeys((*compared, *eligible))),
        eligible=tuple(eligible),
        baselines=tuple(baseline for baseline in BASELINES if learner_for(baseline).applies(data)),
        notes=_notes(search, applicable, data),
    )
