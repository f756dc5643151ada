"""Small simulated cohorts, and training on them without a report."""

from dataclasses import replace

import numpy as np

from brainrad.core.options import TrainOptions
from brainrad.studies.catalog import STUDIES
from brainrad.studies.search import LASSO, Search
from brainrad.training.run import train_model
from Testing.training.simulated import as_table, draw


def study(*candidates, name="gbm-vs-met"):
    """The named study without its paper's analysis, and with these candidates in place of its own."""
    base = replace(STUDIES[name], name=f"{name}, without its paper")
    return replace(base, quick=Search(candidates=candidates)) if candidates else base


LASSO_ONLY = study(LASSO)


def table(seed=0, *, patients=60, features=24, auc=0.9, **columns):
    return as_table(*draw(np.random.default_rng(seed), patients, features, auc), **columns)


def changed(source, **columns):
    return replace(source, frame=source.frame.assign(**columns))


def with_clinical(source, **columns):
    return replace(changed(source, **columns), roles=replace(source.roles, clinical=(*source.clinical, *columns)))


def labels(source):
    return source.frame["label"].astype(int).to_numpy()


def search(source, which=LASSO_ONLY, /, *, jobs=1, scheduler=None, repeats=1, **options):
    return train_model(which, source, TrainOptions(jobs=jobs, scheduler=scheduler, repeats=repeats, **options))
