"""Whether a model knows the tumor or only the hospital."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from brainrad.core.arrays import Floats
from brainrad.stats.compare import compare_counts
from brainrad.stats.intervals import Auc
from brainrad.stats.predictions import Predictions
from brainrad.training.dataset import Dataset
from brainrad.training.nested import NestedCV
from brainrad.training.screening import SIGNIFICANT


@dataclass(frozen=True, eq=False, kw_only=True)
class SiteCheck:
    """How far the site predicts the label, and how the model does within a site."""

    # The training patients, as sites by classes, and the test of site against class.
    counts: Floats
    p: float
    # The cross-validated AUC of the site's share of each class.
    alone: float
    # The model's AUC among patients of the same site: cross-validated, and with that site left out of training.
    # Each is None where no site has two classes.
    within: Auc | None
    left_out: float | None
    # For each site that could be left out, the predictions of a search on the other sites.
    each: Mapping[str, Predictions]

    @property
    def confounded(self) -> bool:
        return self.p < SIGNIFICANT


def _membership(data: Dataset) -> Floats:
    return (data.site[:, None] == np.arange(len(data.sites))).astype(float)


def _counts(data: Dataset) -> Floats:
    """Patients by site and class."""
    data = data.take(np.flatnonzero(~pd.DataFrame(zip(data.groups, data.y, data.site, strict=True)).duplicated()))
    return _membership(data).T @ np.eye(len(data.classes))[data.y]


def _site_alone(data: Dataset, nested: NestedCV) -> float:
    shares = np.empty((*nested.folds.shape, len(data.classes)))
    for repeat, fold in enumerate(nested.folds):
        for test in fold == np.unique(fold)[:, None]:
            counts = _membership(data)[test] @ _counts(data.take(~test)) + data.counts / len(data.y)
            shares[repeat, test] = counts / counts.sum(axis=1, keepdims=True)
    return float(Predictions(y=data.y, probabilities=shares, folds=nested.folds).fold_aucs().mean())


def check_sites(data: Dataset, nested: NestedCV) -> SiteCheck:
    """Compare the model with the site alone, in a cohort of several sites."""
    test, outer_folds, left_out = compare_counts(_counts(data)), nested.sites.values(), None
    if outer_folds:
        rows = np.concatenate([outer.split.test for outer in outer_folds])
        pooled = Predictions(y=data.y[rows], probabilities=np.vstack([outer.probabilities for outer in outer_folds]))
        left_out = pooled.auc_within(data.site[rows])
    return SiteCheck(
        counts=_counts(data),
        p=test.p if test else 1.0,
        alone=_site_alone(data, nested),
        within=nested.predictions(data).auc_within(data.site),
        left_out=left_out.value if left_out else None,
        each={
            name: data.take(outer.split.test).predictions(outer.probabilities, outer.choice.threshold)
            for name, outer in nested.sites.items()
        },
    )
