"""What all candidates share when they are fitted on the same patients: preprocessing, selection and feature sets."""

from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.models.pipeline import Calibration, Pipeline
from brainrad.models.predictors import Linear, Predictor
from brainrad.models.steps import Step, apply_steps
from brainrad.studies.search import Search
from brainrad.training.dataset import Dataset, Role
from brainrad.training.export import export
from brainrad.training.lasso import Lasso, cross_validated_lasso
from brainrad.training.prepare import fit_scale, prepare
from brainrad.training.screening import mrmr, screened_clinical, stable_columns
from brainrad.training.wavelets import arrange, can_arrange, wavelet_step


@dataclass(frozen=True, kw_only=True)
class FitSettings:
    """What fitting needs to know besides the patients."""

    search: Search
    seed: int = 0
    combat: bool = False
    # The clinical inputs that skip the screening.
    forced: tuple[str, ...] = ()
    sensitivity: float | None = None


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
        """The probabilities, before calibration, from the z-scores of every column."""
        return self.classify(self.view.apply(z))

    def classify(self, x: Floats) -> Floats:
        """The probabilities, before calibration, from what the view gives."""
        if hasattr(self.classifier, "predict_proba"):
            return np.asarray(self.classifier.predict_proba(x), dtype=float)
        return self.predictor.probabilities(x)


def two_class_linear(weights: Floats, intercept: float) -> Linear:
    """The predictor whose log odds for the positive class have these weights and this intercept."""
    return Linear(np.array([np.zeros_like(weights), weights]), np.array([0.0, intercept]))


@dataclass(frozen=True, eq=False, kw_only=True)
class FeatureSelection:
    """What one set of training patients chose, as positions in the dataset's columns."""

    stable: Array
    selected: Array
    too_few: bool


class Fitter:
    """Everything here is learned from `data` alone, once, when first needed. Columns are positions in data.columns."""

    def __init__(self, data: Dataset, settings: FitSettings) -> None:
        self.data, self.settings = data, settings
        self.preparation = prepare(data, combat=settings.combat)
        self.z = self.preparation.apply(data)
        self._views: dict[str, View] = {}
        # What a view gives for these patients.
        self.values = cache(partial(View.apply, z=self.z))

    @cached_property
    def stable(self) -> Array:
        """The imaging columns that pass the ICC filter."""
        return stable_columns(self.data, self.data.having("ratio", "imaging"), self.settings.search.icc)

    @cached_property
    def lassos(self) -> tuple[Lasso, ...]:
        """The LASSOs on the stable columns: one for two classes, else one for each class against the rest."""
        count, classes = self.settings.search.mrmr, len(self.data.classes)
        screen = partial(mrmr, count=count) if count else None
        outcomes = [(self.data.y == k).astype(int) for k in ([1] if classes == 2 else range(classes))]
        z, seed, groups = self.z[:, self.stable], self.settings.seed, self.data.groups
        return tuple(cross_validated_lasso(z, y, seed=seed, screen=screen, groups=groups) for y in outcomes)

    @cached_property
    def selected(self) -> Array:
        """The columns that a LASSO kept."""
        kept = np.any([lasso.weights != 0 for lasso in self.lassos], axis=0)
        # Nothing enters the path where every column is constant among these patients.
        return self.stable[kept] if kept.any() else self.stable[:1]

    @cached_property
    def screened(self) -> Array:
        """The clinical columns that are forced in, or differ between the classes."""
        return screened_clinical(self.data, self.settings.forced)

    @property
    def clinical_model_columns(self) -> Array:
        """Every clinical column. Screening them too would often leave a constant, which any rad-score beats."""
        return self.data.having("clinical")

    @property
    def selection(self) -> FeatureSelection:
        too_few = any(lasso.too_few for lasso in self.lassos)
        return FeatureSelection(stable=self.stable, selected=self.selected, too_few=too_few)

    @cached_property
    def lasso_predictor(self) -> Linear:
        """The LASSOs as one predictor on the selected columns."""
        weights = np.array([lasso.weights[np.searchsorted(self.stable, self.selected)] for lasso in self.lassos])
        intercepts = np.array([lasso.intercept for lasso in self.lassos])
        return two_class_linear(weights[0], intercepts[0]) if len(weights) == 1 else Linear(weights, intercepts)

    @property
    def training_rad_scores(self) -> Floats:
        """The rad-scores that a second regression is fitted on.

        They are out of fold: in-sample scores look better than they are, and would get too much weight.
        """
        return self.lassos[0].out_of_fold + self.lassos[0].intercept

    @cached_property
    def wavelet_layout(self) -> Array:
        """The columns that the wavelet step transforms, as sequences by feature names."""
        relevance = np.abs(np.eye(len(self.data.classes))[self.data.y].T @ self.z[:, self.stable]).max(axis=0)
        ranked = self.stable[np.argsort(-relevance, kind="stable")]
        names = [column.name if column.role == "imaging" else "" for column in self.data.columns]
        return arrange(names, selected=self.selected, ranked=ranked)

    def term(self, column: int) -> str:
        """What a formula calls the number that the column's z-score is of."""
        name = self.data.columns[column].name
        return f"ln({name})" if self.preparation.logged[column] else name

    def view(self, features: str) -> View:
        """The view of the feature set of this name."""
        if features not in self._views:
            self._views[features] = feature_set(features).view(self)
        return self._views[features]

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


@dataclass(frozen=True)
class FeatureSet:
    """The columns that a classifier is given. This class takes all of one role, and its subclasses choose."""

    role: Role
    # What the user is told where the table cannot give it.
    note: str = ""
    uses_lasso = False

    def applies(self, data: Dataset) -> bool:
        return bool(data.having(self.role).size)

    def view(self, fitter: Fitter) -> View:
        return View(fitter.data.having(self.role))


class _StableFeatures(FeatureSet):
    def view(self, fitter: Fitter) -> View:
        return View(fitter.stable)


class _SelectedFeatures(FeatureSet):
    uses_lasso = True

    def view(self, fitter: Fitter) -> View:
        return View(fitter.selected)


@dataclass(frozen=True, kw_only=True)
class _WaveletOutputs(FeatureSet):
    bank: str
    uses_lasso = True

    def applies(self, data: Dataset) -> bool:
        return can_arrange([data.columns[column].name for column in data.having(self.role)])

    def view(self, fitter: Fitter) -> View:
        layout = fitter.wavelet_layout
        columns = np.union1d(layout[layout >= 0], fitter.selected[:1])
        step = wavelet_step(self.bank, np.where(layout < 0, -1, np.searchsorted(columns, layout)))
        return View(columns, (step, fit_scale(step.apply(fitter.z[:, columns]), least=1e-8)))


_FEATURE_SETS = {
    "ratios": FeatureSet(
        "ratio", "The table has no ratio columns such as ADC_Ratio, so its other imaging features were used."
    ),
    "selected": _SelectedFeatures("imaging"),
    "all": _StableFeatures("imaging"),
    "clinical": FeatureSet("clinical"),
    "volume": FeatureSet("volume"),
}
_NO_WAVELETS = (
    "The wavelets of features were left out: they need features of two or more sequences, named with their prefix, "
    "as in T1CE_original_glcm_Contrast. Features of wavelet-filtered images are not affected."
)


def feature_set(name: str) -> FeatureSet:
    """The feature set for a key of `studies.search.FEATURES`, or for a wavelet bank."""
    return _FEATURE_SETS.get(name) or _WaveletOutputs("imaging", _NO_WAVELETS, bank=name)
