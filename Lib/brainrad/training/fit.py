"""Fit candidates on one set of training patients. They share its preprocessing and its selection."""

from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.models.pipeline import Calibration, Pipeline
from brainrad.models.predictors import Linear, Predictor
from brainrad.models.steps import LinearProjection, Step
from brainrad.stats.logistic import fit_logistic
from brainrad.studies.search import WAVELET_BANKS, Candidate, Search
from brainrad.training.classifiers import logistic, new_classifier
from brainrad.training.dataset import Dataset, Role
from brainrad.training.export import export
from brainrad.training.lasso import Lasso, cross_validated_lasso
from brainrad.training.prepare import apply_steps, fit_scale, prepare
from brainrad.training.screening import mrmr, screened_clinical, stable_columns
from brainrad.training.wavelets import arrange, wavelet_step

RAD_SCORE = "rad-score"
# The columns that each plain kind of features needs.
ROLES: dict[str, Role] = {
    "ratios": "ratio",
    "selected": "imaging",
    "all": "imaging",
    "clinical": "clinical",
    "volume": "volume",
}


@dataclass(frozen=True, kw_only=True)
class FitSettings:
    """What fitting needs to know besides the patients."""

    search: Search
    seed: int = 0
    combat: bool = False


@dataclass(frozen=True, eq=False)
class View:
    """What a classifier is given: some z-scored columns, after further steps."""

    columns: Array
    steps: tuple[Step, ...] = ()

    def apply(self, z: Floats) -> Floats:
        return apply_steps(self.steps, z[:, self.columns])


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted candidate. Its `classifier` is a library's estimator or a Linear."""

    view: View
    classifier: Any

    @property
    def predictor(self) -> Predictor:
        return self.classifier if isinstance(self.classifier, Linear) else export(self.classifier)

    def probabilities(self, z: Floats) -> Floats:
        """Before calibration."""
        return self.classify(self.view.apply(z))

    def classify(self, x: Floats) -> Floats:
        """The same, from what the view gives."""
        if hasattr(self.classifier, "predict_proba"):
            return np.asarray(self.classifier.predict_proba(x), dtype=float)
        return self.predictor.probabilities(x)


def _two_classes(weights: Floats, intercept: float) -> Linear:
    return Linear(np.array([np.zeros_like(weights), weights]), np.array([0.0, intercept]))


def regress(x: Floats, y: Array) -> Linear:
    """A logistic regression of 0/1 `y`, unpenalized wherever that has a solution."""
    if not x.shape[1]:
        return _two_classes(np.zeros(0), float(np.log(y.mean() / (1 - y.mean()))))
    if exact := fit_logistic(x, y):
        return _two_classes(exact.coefficients[1:], exact.coefficients[0])
    # Separated classes have no finite fit without a penalty.
    scale = fit_scale(x)
    shrunk = logistic(1.0).fit(scale.apply(x), y)
    weights = shrunk.coef_[0] / scale.sd
    return _two_classes(weights, shrunk.intercept_[0] - weights @ scale.mean)


class Fitter:
    """Everything here is learned from `data` alone, once, when first needed. Columns are positions in data.columns."""

    def __init__(self, data: Dataset, settings: FitSettings) -> None:
        self.data, self.settings = data, settings
        self.preparation = prepare(data, combat=settings.combat)
        self.z = self.preparation.apply(data)
        self._views: dict[str, View] = {}
        self._given = cache(partial(View.apply, z=self.z))

    @cached_property
    def stable(self) -> Array:
        """The imaging columns that pass the ICC filter."""
        return stable_columns(self.data, self.data.having("ratio", "imaging"), self.settings.search.icc)

    @cached_property
    def lassos(self) -> tuple[Lasso, ...]:
        """On the stable columns: one for two classes, else one for each class against the rest."""
        count, classes = self.settings.search.mrmr, len(self.data.classes)
        screen = partial(mrmr, count=count) if count else None
        outcomes = [(self.data.y == k).astype(int) for k in range(classes == 2, classes)]
        z = self.z[:, self.stable]
        return tuple(cross_validated_lasso(z, y, seed=self.settings.seed, screen=screen) for y in outcomes)

    @cached_property
    def selected(self) -> Array:
        """The columns that a LASSO kept."""
        kept = np.any([lasso.weights != 0 for lasso in self.lassos], axis=0)
        # Nothing enters the path where every column is constant among these patients.
        return self.stable[kept] if kept.any() else self.stable[:1]

    @cached_property
    def screened(self) -> Array:
        """The clinical columns that differ between the classes."""
        return screened_clinical(self.data)

    def view(self, features: str) -> View:
        if features not in self._views:
            self._views[features] = self._wavelet(features) if features in WAVELET_BANKS else self._plain(features)
        return self._views[features]

    def fit(self, candidate: Candidate) -> Fit:
        if candidate.features == RAD_SCORE:
            return self._rad_score_model(candidate.classifier)
        if candidate.classifier == "lasso":
            return Fit(View(self.selected), self._lasso())
        view = self.view(candidate.features)
        x = self._given(view)
        # This ridge penalty expects the log odds to have an SD of about 1, however many features there are.
        ridge = candidate.classifier == "ridge"
        classifier = logistic(x.shape[1]) if ridge else new_classifier(candidate.classifier, self.settings.seed)
        if hasattr(classifier, "n_neighbors"):
            classifier.n_neighbors = min(classifier.n_neighbors, len(x))
        return Fit(view, classifier.fit(x, self.data.y))

    def pipeline(self, fit: Fit, calibration: Calibration | None = None) -> Pipeline:
        """The fit as stored data. It has every imaging input, since the range check reads the unselected ones too."""
        columns = (*fit.view.columns, *self.data.having("ratio", "imaging"))
        sources = np.unique([self.data.columns[column].source for column in columns])
        inputs = [self.data.inputs[i] for i in sources]
        if self.settings.combat:
            inputs.append(self.data.site_input)
        return Pipeline(
            inputs=tuple(inputs),
            steps=(*self.preparation.steps(fit.view.columns, sources), *fit.view.steps),
            predictor=fit.predictor,
            calibration=calibration,
        )

    def _plain(self, features: str) -> View:
        if features in ("selected", "all"):
            return View(self.selected if features == "selected" else self.stable)
        return View(self.data.having(ROLES[features]))

    @cached_property
    def _layout(self) -> Array:
        relevance = np.abs(np.eye(len(self.data.classes))[self.data.y].T @ self.z[:, self.stable]).max(axis=0)
        ranked = self.stable[np.argsort(-relevance, kind="stable")]
        names = [column.name if column.role == "imaging" else "" for column in self.data.columns]
        return arrange(names, selected=self.selected, ranked=ranked)

    def _wavelet(self, bank: str) -> View:
        columns = np.union1d(self._layout[self._layout >= 0], self.selected[:1])
        step = wavelet_step(bank, np.where(self._layout < 0, -1, np.searchsorted(columns, self._layout)))
        return View(columns, (step, fit_scale(step.apply(self.z[:, columns]), least=1e-8)))

    def _lasso(self) -> Linear:
        weights = np.array([lasso.weights[np.searchsorted(self.stable, self.selected)] for lasso in self.lassos])
        intercepts = np.array([lasso.intercept for lasso in self.lassos])
        return _two_classes(weights[0], intercepts[0]) if len(weights) == 1 else Linear(weights, intercepts)

    def _rad_score_model(self, name: str) -> Fit:
        """A logistic regression on the rad-score, the screened clinical variables in their own units, or both."""
        clinical = np.array([], dtype=int) if name == "radiomic" else self.screened
        mean, sd = self.preparation.scale.mean[clinical], self.preparation.scale.sd[clinical]
        values, names = self.z[:, clinical] * sd + mean, tuple(self.data.columns[c].name for c in clinical)
        if name != "clinical":
            lasso, count = self._lasso(), len(self.selected)
            weights = np.zeros((1 + len(clinical), count + len(clinical)))
            weights[0, :count], weights[1:, count:] = lasso.weights[1], np.diag(sd)
            step = LinearProjection((RAD_SCORE, *names), weights, np.array([lasso.intercepts[1], *mean]))
            view = View(np.concatenate([self.selected, clinical]), (step,))
            if not clinical.size:
                return Fit(view, _two_classes(np.ones(1), 0.0))
            combined = regress(np.column_stack([self.out_of_fold_rad_score, values]), self.data.y)
            # A rad-score that points the wrong way in new patients is noise, and is left out.
            if combined.weights[1, 0] > 0:
                return Fit(view, combined)
        return Fit(View(clinical, (LinearProjection(names, np.diag(sd), mean),)), regress(values, self.data.y))

    @property
    def out_of_fold_rad_score(self) -> Floats:
        """The in-sample score would look better than it is, and get too much weight beside the clinical values."""
        return self.lassos[0].out_of_fold + self.lassos[0].intercept
