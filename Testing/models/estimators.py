"""Every classifier of the three papers, small, and models made from them."""

from importlib import import_module

import numpy as np
from scipy.special import expit, softmax

from brainrad.models.inputs import Input
from brainrad.models.model import Model, Validation
from brainrad.models.pipeline import Pipeline
from brainrad.models.steps import Impute, Standardize
from brainrad.training.deploy import with_reference
from brainrad.training.export import export

_SEEDED = {"random_state": 0}
ESTIMATORS = {
    "logistic": ("sklearn.linear_model", "LogisticRegression", {}),
    "lda": ("sklearn.discriminant_analysis", "LinearDiscriminantAnalysis", {}),
    "linear-svm": ("sklearn.svm", "LinearSVC", _SEEDED),
    "linear-kernel-svm": ("sklearn.svm", "SVC", {"kernel": "linear"}),
    "svm": ("sklearn.svm", "SVC", {}),
    "naive-bayes": ("sklearn.naive_bayes", "GaussianNB", {}),
    "mlp": ("sklearn.neural_network", "MLPClassifier", {"hidden_layer_sizes": (6, 4), "tol": 0.01, **_SEEDED}),
    "knn": ("sklearn.neighbors", "KNeighborsClassifier", {}),
    "tree": ("sklearn.tree", "DecisionTreeClassifier", _SEEDED),
    "forest": ("sklearn.ensemble", "RandomForestClassifier", {"n_estimators": 8, **_SEEDED}),
    "adaboost": ("sklearn.ensemble", "AdaBoostClassifier", {"n_estimators": 8, **_SEEDED}),
    "gradient-boosting": ("sklearn.ensemble", "GradientBoostingClassifier", {"n_estimators": 8, **_SEEDED}),
    "xgboost": ("xgboost", "XGBClassifier", {"n_estimators": 8, "n_jobs": 1}),
    "catboost": (
        "catboost",
        "CatBoostClassifier",
        {"iterations": 8, "depth": 3, "verbose": 0, "thread_count": 1, "allow_writing_files": False},
    ),
}


def estimator(name, importer=import_module, **settings):
    module, kind, small = ESTIMATORS[name]
    return getattr(importer(module), kind)(**small | settings)


def own_probabilities(fitted, x):
    """What the library itself says, which for an SVM is the softmax of its decision function."""
    if hasattr(fitted, "predict_proba"):
        return fitted.predict_proba(x)
    scores = fitted.decision_function(x)
    return softmax(scores, axis=1) if scores.ndim == 2 else np.column_stack([expit(-scores), expit(scores)])


def cohort(classes, patients=60, width=4, seed=0):
    """Overlapping classes of unequal size."""
    rng = np.random.default_rng(seed)
    y = np.arange(patients) % (classes + 1) % classes
    return rng.normal(size=(patients, width)) + 1.5 * np.eye(classes, width)[y], y


def model_of(pipeline, x, y, **fields):
    counts = tuple(np.bincount(y).tolist())
    defaults = {
        "study": "gbm-vs-met",
        "title": "A test model",
        "classes": {label: f"tumor {label}" for label in "ABCD"[: len(counts)]},
        "recipe": None,
        "validation": Validation(summary="Not validated."),
        "provenance": "Trained on random numbers.",
    }
    model = Model(counts=counts, pipeline=pipeline, **defaults | fields)
    return with_reference(model, x, y, pipeline.probabilities(x))


def fit_model(unfitted, x, y, inputs=None, **fields):
    """Impute, scale and fit, which changes `unfitted` in place."""
    inputs = inputs or tuple(Input(f"T2_original_glcm_{i}") for i in range(x.shape[1]))
    steps = (Impute(np.nanmean(x, axis=0)), Standardize(np.nanmean(x, axis=0), np.nanstd(x, axis=0)))
    unfitted.fit(steps[1].apply(steps[0].apply(x)), y)
    return model_of(Pipeline(inputs=inputs, steps=steps, predictor=export(unfitted)), x, y, **fields)
