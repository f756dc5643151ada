import numpy as np
import pytest
from scipy.special import expit

from brainrad.training.folds import assign_folds
from brainrad.training.lasso import cross_validated_lasso, largest_penalty, path

# glmnet 4.1.6: glmnet(z, y, family="binomial", standardize=FALSE, lambda=c(.2, .1, .02), thresh=1e-16)
# fmt: off
GLMNET = {
    0.2: (-0.975072, {2: -0.128239, 48: -0.070223}),
    0.1: (-1.108927, {1: 0.003939, 2: -0.513131, 19: -0.016756, 42: -0.365316, 48: -0.494604, 50: -0.046932,
                      53: -0.038312}),
    0.02: (-1.599511, {0: 0.709907, 2: -1.533624, 5: -0.004016, 15: 0.037126, 17: 0.114651, 19: -0.577877,
                       28: 0.514225, 30: 0.160778, 32: -0.105117, 33: 0.112352, 41: -0.022492, 42: -0.816823,
                       47: -0.024637, 48: -0.832563, 50: -0.588822, 51: 0.525612, 53: -0.174250, 57: -0.676063}),
}
# fmt: on


def cohort(seed=0, signal=1.0):
    rng = np.random.RandomState(seed)
    x = rng.normal(size=(40, 60))
    x[:, 1] += x[:, 0]
    y = (signal * (x[:, 0] - x[:, 2]) + rng.normal(size=40) > 0.3).astype(int)
    return (x - x.mean(axis=0)) / x.std(axis=0), y


@pytest.mark.parametrize(("tol", "error"), [(1e-10, 2e-6), (1e-4, 0.02)])
def test_the_path_matches_glmnet(tol, error):
    z, y = cohort()
    assert largest_penalty(z, y) == pytest.approx(0.22937583, abs=1e-8)
    for (weights, intercept), (their_intercept, theirs) in zip(
        path(z, y, GLMNET, tol=tol), GLMNET.values(), strict=True
    ):
        assert intercept == pytest.approx(their_intercept, abs=error)
        assert weights == pytest.approx([theirs.get(column, 0) for column in range(60)], abs=error)


@pytest.mark.parametrize("seed", range(5))
def test_each_point_of_the_path_is_optimal(seed):
    z, y = cohort(seed)
    penalties = largest_penalty(z, y) * np.geomspace(1, 0.05, 8)
    for penalty, (weights, intercept) in zip(penalties, path(z, y, penalties, tol=1e-9), strict=True):
        pull = (y - expit(z @ weights + intercept)) @ z / len(y)
        assert np.abs(pull).max() <= penalty + 1e-6
        assert pull[weights != 0] == pytest.approx(penalty * np.sign(weights[weights != 0]), abs=1e-6)


def test_cross_validation_finds_the_telling_features():
    fit = cross_validated_lasso(*cohort(signal=5), seed=0)
    assert fit.weights[0] > 0 > fit.weights[2]
    assert not fit.too_few
    assert fit.penalty == fit.penalties[fit.deviance.argmin()]


def test_where_fewer_than_two_are_kept_the_first_two_on_the_path_are_taken():
    fits = [(z, y, cross_validated_lasso(z, y, seed=0)) for z, y in (cohort(seed, signal=0) for seed in range(8))]
    sparse = [(z, y, fit) for z, y, fit in fits if fit.too_few]
    assert len(sparse) >= 3
    for z, y, fit in sparse:
        fine = path(z, y, largest_penalty(z, y) * 0.998 ** np.arange(500), tol=1e-9)
        first = next(weights for weights, _ in fine if np.count_nonzero(weights) >= 2)
        assert np.flatnonzero(fit.weights).tolist() == np.flatnonzero(first).tolist()


def test_the_screen_is_refitted_without_each_fold():
    z, y = cohort()
    sizes = []
    cross_validated_lasso(z, y, seed=0, screen=lambda part, _: sizes.append(len(part)) or np.arange(5))
    assert sizes[:10] == [36] * 10


def test_every_fold_has_its_share_of_every_class():
    y = np.repeat(range(4), [42, 5, 25, 34])
    fold = assign_folds(y, 5, 3)
    assert all(np.ptp(np.bincount(fold[y == k], minlength=5)) <= 1 for k in range(4))
    assert np.ptp(np.bincount(fold)) <= 1
