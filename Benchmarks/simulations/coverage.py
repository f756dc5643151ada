"""Is the reported AUC unbiased for the saved model, and does its interval cover it?

python -m Benchmarks.simulations.coverage [--pipeline lasso|STUDY] [--cohorts 100] [--auc 0.5 ...] [--keep FOLDER]
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from brainrad.core.options import TrainOptions
from brainrad.core.parallel import run_all, workers
from brainrad.stats.predictions import Predictions
from brainrad.stats.roc import auc
from brainrad.studies.catalog import STUDIES
from brainrad.studies.search import Search
from brainrad.training.run import train_model
from Testing.training.simulated import as_table, draw

PIPELINES = {"lasso": replace(STUDIES["gbm-vs-met"], quick=Search()), **STUDIES}
PATIENTS, FEATURES, FRESH = 91, 428, 5000


def one_cohort(seed, *, pipeline, true_auc, keep):
    """A cohort's out-of-fold probabilities, and the AUC of its saved model on fresh patients."""
    path = keep and keep / f"{pipeline}-{true_auc}-{seed}.npz"
    if path and path.exists():
        return dict(np.load(path))
    rng = np.random.default_rng([seed, round(100 * true_auc)])
    # The posterior fossa search is of six ratios, not of a feature set.
    ratios = PIPELINES[pipeline].recipe.ratios
    x, y = draw(rng, PATIENTS + FRESH, 6 if ratios else FEATURES, true_auc)
    order = np.argsort(np.where(y, np.cumsum(y), np.cumsum(1 - y)), kind="stable")
    x, y = np.exp(x[order]) if ratios else x[order], y[order]
    table = as_table(x[:PATIENTS], y[:PATIENTS], ratios=ratios)
    run = train_model(PIPELINES[pipeline], table, TrainOptions(seed=seed, jobs=1))
    fresh = auc(y[PATIENTS:], run.pipeline.probabilities(x[PATIENTS:])[:, 1])
    result = {"y": run.data.y, "probabilities": run.nested.probabilities, "folds": run.nested.folds, "fresh": fresh}
    if path:
        np.savez(path, **result)
    return result


def summary(results):
    """The estimates' mean, their bias with its standard error, and their intervals' coverage and mean width."""
    cohorts = [Predictions(y=r["y"], probabilities=r["probabilities"], folds=r["folds"]) for r in results]
    value = np.array([one.auc().value for one in cohorts])
    low, high = np.array([one.auc().interval for one in cohorts]).T
    fresh = np.array([result["fresh"] for result in results])
    bias = f"{np.mean(value - fresh):+.3f} ± {np.std(value - fresh, ddof=1) / np.sqrt(len(fresh)):.3f}"
    return value.mean(), bias, np.mean((low <= fresh) & (fresh <= high)), (high - low).mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pipeline", choices=PIPELINES, default="lasso")
    parser.add_argument("--cohorts", type=int, default=100)
    parser.add_argument("--auc", type=float, nargs="+", default=(0.5, 0.65, 0.8), help="the best possible AUCs")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--keep", type=Path, help="a folder in which results are saved and reused")
    args = parser.parse_args()
    if args.keep:
        args.keep.mkdir(parents=True, exist_ok=True)
    print("| True AUC | Reported | Reported - fresh | Coverage | Width |")
    print("|---" * 5 + "|")
    for true_auc in args.auc:
        with workers(args.jobs):
            job = partial(one_cohort, pipeline=args.pipeline, true_auc=true_auc, keep=args.keep)
            results = run_all(job, range(args.cohorts))
        value, bias, coverage, width = summary(results)
        print(f"| {true_auc} | {value:.3f} | {bias} | {coverage:.0%} | {width:.3f} |", flush=True)


if __name__ == "__main__":
    main()
