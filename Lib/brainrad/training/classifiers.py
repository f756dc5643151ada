"""The papers' classifiers, at their libraries' defaults, seeded and on one thread."""

import platform
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any

import sklearn
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import ThreadpoolController

from brainrad import __version__

# Tens of milliseconds a fit, where the others take one or two.
SLOW = ("mlp", "random-forest", "adaboost", "gradient-boosting", "xgboost", "catboost")
_OPTIONAL = ("xgboost", "catboost")
_MODULES = {"numpy": "NumPy", "scipy": "SciPy", "sklearn": "scikit-learn", "xgboost": "XGBoost", "catboost": "CatBoost"}


def installed(name: str) -> bool:
    """Whether it loads. Without OpenMP, or beside the wrong NumPy, a booster installs and then raises anything."""
    try:
        return name not in _OPTIONAL or bool(import_module(name))
    except Exception:
        return False


def versions(classifiers: tuple[str, ...] = ()) -> dict[str, str]:
    """The versions of the packages that compute the numbers, with the boosters among `classifiers`."""
    names = [name for name in _MODULES if name not in _OPTIONAL or name in classifiers]
    found = {_MODULES[name]: import_module(name).__version__ for name in names}
    return {"BrainTumorRadiomics": __version__, "Python": platform.python_version(), **found}


def logistic(penalty: float, *, solver: str = "lbfgs", tol: float = 1e-4) -> LogisticRegression:
    """Logistic regression with this L2 penalty, which scikit-learn called 1 / C before 1.10."""
    model = LogisticRegression(solver=solver, tol=tol)
    return model.set_params(**({"alpha": penalty} if hasattr(model, "alpha") else {"C": 1 / penalty}))


def new_classifier(name: str, seed: int) -> Any:
    """An unfitted estimator, for a name in `studies.search.CLASSIFIERS` that is one library's classifier."""
    if name == "xgboost":
        from xgboost import XGBClassifier

        return XGBClassifier(random_state=seed, n_jobs=1)
    if name == "catboost":
        from catboost import CatBoostClassifier

        # The training loss is only logged, so it need not be worked out after each tree.
        return CatBoostClassifier(
            random_seed=seed, thread_count=1, verbose=False, allow_writing_files=False, metric_period=1000
        )
    if name == "linear-svm":
        # The dual solver draws from one generator for the whole process, which threads would share.
        return LinearSVC(dual=False)
    seeded = {
        "mlp": MLPClassifier,
        "decision-tree": DecisionTreeClassifier,
        "random-forest": RandomForestClassifier,
        "adaboost": AdaBoostClassifier,
        "gradient-boosting": GradientBoostingClassifier,
    }
    plain = {
        "lda": LinearDiscriminantAnalysis,
        "logistic": LogisticRegression,
        "svm": SVC,
        "naive-bayes": GaussianNB,
        "knn": KNeighborsClassifier,
    }
    return seeded[name](random_state=seed) if name in seeded else plain[name]()


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def fitting() -> Iterator[None]:
    """Fit inside this block: one thread sums in one order, and the defaults' iteration limits are not news."""
    with (
        _thread_pools().limit(limits=1),
        sklearn.config_context(skip_parameter_validation=True),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield
