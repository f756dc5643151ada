"""Adapt a finished model's probabilities and threshold to a local cohort. Its features and weights stay as they are."""

from dataclasses import dataclass, replace

import numpy as np

from brainrad.core.arrays import Array, Floats
from brainrad.core.errors import InputError, TableError
from brainrad.core.options import FitOptions
from brainrad.core.text import counted, listed
from brainrad.models.model import Model, Validation
from brainrad.models.pipeline import Calibration, Pipeline
from brainrad.models.predictors import Linear
from brainrad.models.prior import with_mix
from brainrad.stats.predictions import Predictions
from brainrad.training.calibration import choose_threshold, fit_calibration
from brainrad.training.dataset import calls
from brainrad.training.deploy import conformal_cutoffs, with_reference
from brainrad.training.folds import FOLDS, assign_folds
from brainrad.training.scope import with_scope
from brainrad.training.summary import NO_EXTERNAL, ONE_EXTERNAL, head_count
from brainrad.training.validation import COHORTS, ValidationRun, fitted_cohorts

REPEATS = 10
SAME_ID = "The model was fitted on a patient with the same id. Give different people different ids."
# Where the range turns away more than this share, the local scans are of another kind, and it is learned from them.
_MAX_TURNED_AWAY = 0.1
_OF_THE_SCANS = ("range", "acquisition")
_MIN_PATIENTS_FOR_A_RANGE = 30


@dataclass(frozen=True, eq=False, kw_only=True)
class RecalibrationRun:
    """A model that was adapted to a cohort, and how it does there before and after."""

    # The model as it was, on the whole table, and which of those rows the new model was fitted on.
    validation: ValidationRun
    rows: Array
    model: Model
    calibration: Calibration
    sensitivity: float | None
    seed: int
    # Each patient as scored by a calibration and a threshold that were fitted without them.
    after: Predictions
    has_local_range: bool

    @property
    def before(self) -> Predictions:
        return self.validation.predictions.subset(self.rows)


def _fit(probabilities: Floats, y: Array, sensitivity: float | None) -> tuple[Calibration, float | None]:
    calibration = fit_calibration(probabilities, y)
    return calibration, choose_threshold(calibration.apply(probabilities), y, sensitivity)


def _cross_validated(before: Predictions, sensitivity: float | None, seed: int) -> Predictions:
    y, given = before.y, before.probabilities[0]
    folds = np.array([assign_folds(y, FOLDS, (seed, repeat), before.groups) for repeat in range(REPEATS)])
    probabilities, called = np.empty((REPEATS, *given.shape)), np.empty(folds.shape, dtype=int)
    for repeat, fold in enumerate(folds):
        for test in fold == np.arange(FOLDS)[:, None]:
            calibration, threshold = _fit(given[~test], y[~test], sensitivity)
            probabilities[repeat, test] = calibration.apply(given[test])
            called[repeat, test] = calls(probabilities[repeat, test], threshold)
    return replace(before, probabilities=probabilities, calls=called, folds=folds)


def _followed_by(model: Model, new: Calibration) -> Pipeline:
    """The pipeline with one more calibration. Two in a row are one, and a nomogram's goes into its coefficients."""
    pipeline, line = model.pipeline, model.pipeline.predictor
    if model.nomogram and isinstance(line, Linear):
        return replace(
            pipeline, predictor=Linear(new.slope * line.weights, new.slope * line.intercepts + new.intercepts)
        )
    if old := pipeline.calibration:
        new = Calibration(new.slope * old.slope, new.slope * old.intercepts + new.intercepts, old.floor)
    return replace(pipeline, calibration=new)


def _rows(run: ValidationRun) -> tuple[Array, bool]:
    """The unseen rows that the new model will give a diagnosis, and whether it takes its range from them."""
    new = ~run.frame.index.isin(run.training_ids)
    rows = new & [all(objection.check in _OF_THE_SCANS for objection in one.objections) for one in run.patients]
    learns_range = (
        np.sum(rows & ~run.in_range) > _MAX_TURNED_AWAY * rows.sum()
        and run.predictions.subset(rows).patient_count >= _MIN_PATIENTS_FOR_A_RANGE
        # A range needs every input, and each subset of inputs has a limit of its own.
        and np.isfinite(run.inputs[rows][:, [not one.levels for one in run.model.pipeline.inputs]]).any(axis=0).all()
        and not run.model.subsets
    )
    return (rows, True) if learns_range else (run.in_range & new, False)


def _summary(before: Predictions, after: Predictions) -> Validation:
    figures = {name: value for name, value in after.metrics().items() if isinstance(value, float)}
    # With two classes no patient changes their rank.
    auc = before.auc() if len(before.classes) == 2 else after.auc()
    assert auc, "Every class is present."
    chance = ", which does not show that it beats chance" if auc.low <= 0.5 else ""
    return Validation(
        summary=(
            f"On the {counted(after.patient_count, 'patient')} that it was recalibrated on, the AUC was {auc}{chance};"
            f" the cross-validated Brier score was {figures['brier']:.3f}, against {before.metrics()['brier']:.3f}"
            " before."
        ),
        figures=figures | {"auc": auc.value, "auc_low": auc.low, "auc_high": auc.high},
    )


def recalibrate_model(run: ValidationRun, options: FitOptions) -> RecalibrationRun:
    """Fit a slope, an intercept for each class and a threshold on the patients of a validation."""
    old, (rows, learns_range) = run.model, _rows(run)
    if run.is_training_cohort:
        raise TableError("The model was fitted on these very patients, so they cannot recalibrate it. Give new ones.")
    if options.sensitivity and len(old.classes) > 2:
        raise InputError(f"`sensitivity` applies to two classes, and the model has {len(old.classes)}.")
    y, groups = run.predictions.y[rows], run.predictions.groups[rows]
    sizes = {label: len(set(groups[y == k])) for k, label in enumerate(old.classes)}
    if few := [f"{label} ({size})" for label, size in sizes.items() if size < FOLDS]:
        message = f"Recalibrating needs {FOLDS} patients of each class, and has too few of {listed(few)}."
        if run.training_ids:
            message += f" {len(run.training_ids)} were left out. {SAME_ID}"
        if outside := np.sum(~rows & ~run.in_range):
            message += f" The model gives no diagnosis for {outside} more."
        raise TableError(message)
    before = run.predictions.subset(rows)
    sensitivity = options.sensitivity or float(old.settings.get("sensitivity", 0)) or None
    after = _cross_validated(before, sensitivity, options.seed)
    calibration, threshold = _fit(before.probabilities[0], y, sensitivity)
    validation, who = _summary(before, after), head_count(list(run.frame["label"][rows]), old.classes, len(set(groups)))
    settings = {**old.settings, COHORTS: " ".join([*fitted_cohorts(old), run.digest])}
    model = replace(
        with_mix(old, np.bincount(y) / len(y)),
        pipeline=_followed_by(old, calibration),
        threshold=threshold,
        validation=validation,
        subsets=tuple(
            replace(
                one, validation=replace(validation, summary=f"{validation.summary} Before: {one.validation.summary}")
            )
            for one in old.subsets
        ),
        provenance=f"{old.provenance} It was then recalibrated on {who}.",
        limits=(
            "Its probabilities hold for patients like those that it was recalibrated on, in the same mix of classes.",
            *(ONE_EXTERNAL if limit == NO_EXTERNAL else limit for limit in old.limits),
        ),
        settings=settings | ({"sensitivity": str(sensitivity)} if sensitivity else {}),
        synthetic=old.synthetic or run.table.synthetic,
    )
    local = with_scope(model, old.scope, run.frame[rows], y, after.probabilities)
    model = replace(model, max_shown=local.max_shown)
    if learns_range:
        model = with_reference(model, run.inputs[rows], y, after.probabilities, groups)
        model = replace(model, scope=replace(old.scope, scans=local.scope.scans))
    if model.reference and old.reference:
        cutoffs = conformal_cutoffs(after.probabilities, y, groups)
        model = replace(model, reference=replace(model.reference, used=old.reference.used, cutoffs=cutoffs))
    return RecalibrationRun(
        validation=run,
        rows=rows,
        model=model,
        calibration=calibration,
        sensitivity=sensitivity,
        seed=options.seed,
        after=after,
        has_local_range=learns_range,
    )
