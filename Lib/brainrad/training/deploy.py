"""What a deployed model needs to say how far a prediction can be trusted."""

from dataclasses import replace

import numpy as np
from scipy.stats import skew
from sklearn.utils.extmath import randomized_svd

from brainrad.core.arrays import Array, Floats
from brainrad.core.feature_names import CONTRASTS, split_feature_name
from brainrad.models.inputs import RATIO, SITE, Input
from brainrad.models.model import Model
from brainrad.models.pipeline import Pipeline
from brainrad.models.predictors import Linear, ObliviousTrees, Predictor, Trees
from brainrad.models.reference import COVERAGE, Density, InputRange, TrainingReference, deviations, from_axis, to_axis
from brainrad.models.steps import Wavelet
from brainrad.stats.density import kde
from brainrad.training.folds import patient_classes

# The share of ordinary patients that the ranges together aim to turn away.
_FALSE_ALARMS = 0.005
_FOLDS = 10
_TAIL = 0.25
_MAX_FACTORS = 10
_SHRINKAGE = 0.1
_MAX_DENSITIES = 60
_GRID_POINTS = 101


def with_reference(model: Model, x: Floats, y: Array, out_of_fold: Floats, groups: Array | None = None) -> Model:
    """`model` with the densities, ranges and conformal cutoffs of its training cohort.

    `x` is patients by encoded inputs, NaN where missing, and `y` their class numbers. `out_of_fold` is patients by
    classes, or repeats of that, from calibrated pipelines that had not seen the patient. `groups` gives each row's
    patient, where the rows are lesions.
    """
    inputs, y = model.pipeline.inputs, np.asarray(y, dtype=int)
    numeric = np.array([not column.levels for column in inputs])
    ratios = np.array([column.name.endswith(RATIO) for column in inputs])
    near_normal = ratios | [split_feature_name(column.name).family == CONTRASTS for column in inputs]
    known = np.ma.masked_invalid(x)
    varies = numeric & np.ma.filled(known.std(axis=0) > 1e-9 * np.abs(known).max(axis=0), False)
    # As a logarithm, an infant's age would be far from that of a child of one.
    clinical = np.array([column.clinical for column in inputs])
    logged = varies & ~clinical & _better_logged(known, ratios)
    values = to_axis(x, logged)
    means, sds = _moments(values, y, len(model.classes))
    sds[~varies] = 1.0
    for i in np.flatnonzero(~numeric):
        means[:, i] = np.bincount(known[:, i].compressed().astype(int), minlength=1).argmax()
    used = _used(model.pipeline, x, from_axis(means, logged), from_axis(means + sds, logged))
    column_sets = _range_columns(model.pipeline, used, varies)
    patient, classes = patient_classes(y, groups)
    folds = (np.argsort(np.argsort(classes, kind="stable")) % _FOLDS)[patient]
    ranges = []
    for columns in column_sets:
        held_out = _held_out_distances(values[:, columns], y, sds[columns], folds)
        limit = _tail_limit(held_out, _FALSE_ALARMS / len(column_sets), heavy=not near_normal[columns].all())
        ranges.append(replace(_covariance(deviations(values, means[y], sds)[:, columns]), columns=columns, limit=limit))
    plotted = sorted(used[varies[used]], key=lambda i: -np.ptp(means[:, i]) / sds[i])[:_MAX_DENSITIES]
    reference = TrainingReference(
        used=used,
        logged=logged,
        means=means,
        sds=sds,
        ranges=tuple(ranges),
        densities=tuple(_density(inputs[i].name, x[:, i], y, len(means)) for i in plotted),
        cutoffs=conformal_cutoffs(out_of_fold, y, groups),
        optional_regions=_lacked_regions(inputs, x),
    )
    return replace(model, reference=reference)


def _lacked_regions(inputs: tuple[Input, ...], x: Floats) -> tuple[str, ...]:
    """The further regions with a gap in a patient who has the sequence."""
    missing = np.isnan(x)
    sequences = np.array([column.sequence or "" for column in inputs])
    scanned = {name: ~missing[:, sequences == name].all(axis=1) for name in set(sequences)}
    lacked = {
        column.further_regions[0]
        for i, column in enumerate(inputs)
        if len(column.further_regions) == 1 and (missing[:, i] & scanned[sequences[i]]).any()
    }
    return tuple(sorted(lacked))


def conformal_cutoffs(out_of_fold: Floats, y: Array, groups: Array | None = None) -> Floats:
    """For each class, the probability that a new patient of that class reaches with the stated coverage."""
    cutoffs = np.zeros(out_of_fold.shape[-1])
    for k in range(len(cutoffs)):
        repeats = np.atleast_2d(out_of_fold[..., y == k, k])
        scores = np.sort(repeats[~np.isnan(repeats)])
        # Repeats score the same patients again, so the rank comes from the number of patients.
        scored = np.flatnonzero(y == k)[(~np.isnan(repeats)).any(axis=0)]
        patients = len(scored if groups is None else np.unique(groups[scored]))
        rank = int((1 - COVERAGE) * (patients + 1) + 1e-9)
        if rank:
            cutoffs[k] = scores[(rank - 1) * len(scores) // patients]
    # Rounded down, so that they are no patient's own score and ties stay inside.
    return np.floor(cutoffs * 1e4) / 1e4


def _better_logged(known: np.ma.MaskedArray, ratios: Array) -> Array:
    """Positive columns that are ratios, or more symmetric as logarithms."""
    logged = np.ma.filled((known.min(axis=0) > 0) & (known.std(axis=0) > 1e-6 * known.max(axis=0)), False)
    columns = np.flatnonzero(logged & ~ratios)
    if len(columns):
        values = np.where(np.ma.getmaskarray(known), np.ma.median(known, axis=0).data, known.data)[:, columns]
        logged[columns] = np.abs(skew(np.log(values))) < np.abs(skew(values))
    return logged


def _moments(values: Floats, y: Array, classes: int) -> tuple[Floats, Floats]:
    """Class means and the pooled SD, skipping missing values."""
    known = ~np.isnan(values)
    members = np.eye(classes)[y].T
    sums, counts = members @ np.nan_to_num(values), members @ known
    overall = sums.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
    # The mean of fewer than three would give a patient's value away.
    means = np.where(counts >= 3, sums / np.maximum(counts, 1), overall)
    freedom = np.maximum(counts.sum(axis=0) - classes, 1)
    within, total = (np.nansum((values - center) ** 2, axis=0) / freedom for center in (means[y], overall))
    return means, np.sqrt(np.maximum(within, total / 100))


def _read_columns(predictor: Predictor) -> Array | slice:
    if isinstance(predictor, Linear):
        return np.flatnonzero(np.ptp(predictor.weights, axis=0))
    if isinstance(predictor, Trees):
        return np.unique(predictor.columns[predictor.children[:, 0] != predictor.children[:, 1]])
    return np.unique(predictor.columns) if isinstance(predictor, ObliviousTrees) else slice(None)


def _used(pipeline: Pipeline, x: Floats, typical: Floats, raised: Floats) -> Array:
    """The inputs that reach the predictor, found by changing each in turn, which holds for any step."""
    # A wavelet's maximum or median can hide a change that matters for another patient.
    mixed = any(isinstance(step, Wavelet) for step in pipeline.steps)
    read = slice(None) if mixed else _read_columns(pipeline.predictor)
    used = []
    for i, column in enumerate(pipeline.inputs):
        tried = np.arange(len(column.levels)) if column.levels else [raised[0, i], *x[~np.isnan(x[:, i]), i][:4]]
        rows = np.repeat(typical[:1], 1 + len(tried), axis=0)
        rows[1:, i] = tried
        seen = pipeline.transform(rows)[:, read]
        if column.name != SITE and not np.allclose(seen, seen[0], rtol=1e-12, atol=1e-12):
            used.append(i)
    return np.array(used, dtype=int)


def _range_columns(pipeline: Pipeline, used: Array, varies: Array) -> list[Array]:
    """The used inputs, all inputs of their sequences, and all imaging inputs.

    A few selected features can look ordinary on a scan that is nothing like the training scans.
    """
    needed = {pipeline.inputs[i].sequence for i in used if not pipeline.inputs[i].clinical}
    imaging = (
        [i for i, column in enumerate(pipeline.inputs) if not (column.clinical or column.levels)] if needed else []
    )
    groups = (used, [i for i in imaging if pipeline.inputs[i].sequence in needed], imaging)
    distinct = dict.fromkeys(tuple(i for i in group if varies[i]) for group in groups)
    return [np.array(group) for group in distinct if group]


def _covariance(z: Floats) -> InputRange:
    """A few factors, far fewer than patients, so that no row can be rebuilt from them."""
    z = np.nan_to_num(z) / np.sqrt(len(z))
    factors = max(1, min(_MAX_FACTORS, z.shape[1], len(z) // 8))
    _, sizes, directions = randomized_svd(z, factors, n_iter=3, random_state=0)
    loadings = directions.T * sizes * np.sqrt(1 - _SHRINKAGE)
    noise = np.maximum(1 - (loadings**2).sum(axis=1), _SHRINKAGE)
    return InputRange(columns=np.arange(len(noise)), noise=noise, loadings=loadings, limit=np.inf)


def _held_out_distances(values: Floats, y: Array, sds: Floats, folds: Array) -> Floats:
    """Each patient's squared distance per input to the nearest class, as fitted without them."""
    distances = np.empty(len(y))
    for fold in np.unique(folds):
        out = folds == fold
        means, spreads = _moments(values[~out], y[~out], y.max() + 1)
        # A column can be constant but for the patients held out.
        spreads = np.maximum(spreads, sds / 4)
        fitted = _covariance(deviations(values[~out], means[y[~out]], spreads))
        each = [fitted.distances(np.nan_to_num(deviations(values[out], center, spreads))) for center in means]
        distances[out] = np.min(each, axis=0) / len(sds)
    return distances


def _tail_limit(distances: Floats, alarms: float, *, heavy: bool) -> float:
    """The distance that a share `alarms` exceeds, which a cohort is too small to show.

    The tail is fitted: as exponential for log ratios and contrasts, which are near normal, else as Pareto.
    """
    values = np.log1p(distances) if heavy else distances
    start = np.quantile(values, 1 - _TAIL)
    excess = values[values >= start] - start
    # One swapped series among the training patients must not open the range to all.
    excess = np.minimum(excess, 10 * np.median(excess))
    limit = start + excess.mean() * np.log(_TAIL / alarms)
    return max(float(np.expm1(limit) if heavy else limit), 1.0)


def _density(name: str, values: Floats, y: Array, classes: int) -> Density:
    """Gaussian kernel estimates with Scott's bandwidth, on a grid whose ends are no patient's value."""
    groups = [values[(y == k) & ~np.isnan(values)] for k in range(classes)]
    ends = [group.mean() + sign * 4 * group.std() for group in groups if len(group) for sign in (-1, 1)]
    grid = np.linspace(max(min(ends), 0) if np.nanmin(values) >= 0 else min(ends), max(ends), _GRID_POINTS)
    estimates = (kde(group, grid) if len(group) > 2 else None for group in groups)
    curves = np.array([np.zeros_like(grid) if curve is None else curve for curve in estimates])
    # Exact curves could be deconvolved into the patients' values.
    step = curves.max() / 500 or 1.0
    return Density(name=name, grid=grid, values=np.round(curves / step) * step)
