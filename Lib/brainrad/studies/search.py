"""The candidate pipelines of a study, as names that `training` resolves."""

from collections.abc import Iterable
from dataclasses import dataclass

WAVELET_BANKS = (
    *(f"bior{n}" for n in ("1.3", "1.5", "2.2", "2.4", "2.6", "3.1", "3.3", "3.5", "3.7", "4.4", "5.5")),
    *(f"db{n}" for n in range(2, 10)),
    *(f"sym{n}" for n in range(2, 9)),
    *(f"coif{n}" for n in range(1, 6)),
)
# What a classifier can be given, besides the outputs of a wavelet bank.
FEATURES = {
    "ratios": "log ratios",
    "selected": "LASSO-selected features",
    "all": "all features",
    "rad-score": "the rad-score and the screened clinical variables",
    "clinical": "the clinical variables",
    "volume": "tumor volume",
}
CLASSIFIERS = {
    "lasso": "LASSO logistic regression",
    "ridge": "ridge logistic regression",
    "lda": "linear discriminant",
    "logistic": "logistic regression",
    "linear-svm": "linear SVM",
    "svm": "SVM",
    "naive-bayes": "naive Bayes",
    "knn": "nearest neighbors",
    "mlp": "multilayer perceptron",
    "decision-tree": "decision tree",
    "random-forest": "random forest",
    "adaboost": "AdaBoost",
    "gradient-boosting": "gradient boosting",
    "xgboost": "XGBoost",
    "catboost": "CatBoost",
    "clinical": "clinical model",
    "radiomic": "radiomic model",
    "combined": "combined model",
}
# Their fitted form holds training rows, so they are deployed only by name.
KEEP_ROWS = ("svm", "knn")


@dataclass(frozen=True, order=True)
class Candidate:
    """The name of one pipeline: a key of FEATURES or a wavelet bank, and a key of CLASSIFIERS.

    `training.candidates.learner_for` gives the object that fits it.
    """

    features: str
    classifier: str

    @property
    def title(self) -> str:
        if self in (LASSO, *LOGISTIC_MODELS):
            return CLASSIFIERS[self.classifier]
        return f"{CLASSIFIERS[self.classifier]} on {FEATURES.get(self.features, f'{self.features} wavelet outputs')}"


LASSO = Candidate("selected", "lasso")
# Where many features each carry a little signal, shrinking them all does better than selecting a few.
RIDGE = Candidate("all", "ridge")
# Logistic regressions that can be written out and drawn as a nomogram. Any study of two classes may list them.
CLINICAL_MODEL = Candidate("rad-score", "clinical")
RADIOMIC_MODEL = Candidate("rad-score", "radiomic")
COMBINED_MODEL = Candidate("rad-score", "combined")
LOGISTIC_MODELS = (CLINICAL_MODEL, RADIOMIC_MODEL, COMBINED_MODEL)


def grid(features: Iterable[str], classifiers: tuple[str, ...]) -> tuple[Candidate, ...]:
    return tuple(Candidate(name, classifier) for name in features for classifier in classifiers)


@dataclass(frozen=True, kw_only=True)
class Search:
    """The pipelines to choose among. A tie goes to the earlier, and those that do not apply to a table drop out."""

    candidates: tuple[Candidate, ...] = (LASSO,)
    # Repeats of the five outer folds.
    repeats: int = 3
    # The classifier to deploy where the study fixes it beforehand; the others are then only compared.
    deploy: str | None = None
    # Where a table has several readings, features must exceed this ICC within and between readers.
    icc: float = 0.75
    # How many features mRMR passes to LASSO; None skips it.
    mrmr: int | None = None
    # Slow classifiers run only on the wavelet banks where the fast ones do best: this many.
    banks_kept: int = 2
