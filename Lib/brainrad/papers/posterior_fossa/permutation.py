"""Permutation importance: how much a model loses on unseen patients when one feature is shuffled among them."""

from collections.abc import Callable
from functools import partial

import numpy as np

from brainrad.charts.chart import Bars
from brainrad.core.arrays import Array, Floats
from brainrad.core.parallel import run_all
from brainrad.core.progress import Progress
from brainrad.report.findings import Findings
from brainrad.report.result import Section
from brainrad.stats.roc import multiclass_auc
from brainrad.studies.search import Candidate
from brainrad.training.candidates import fit_candidate
from brainrad.training.classifiers import fitting
from brainrad.training.dataset import Dataset
from brainrad.training.fit import Fit, FitSettings, Fitter, View
from brainrad.training.folds import FOLDS
from brainrad.training.run import TrainingRun

SHUFFLES = 10
_MAX_BARS = 15


def permutation_importance(
    predict: Callable[[Floats], Array], score: Callable[[Array, Array], float], x: Floats, y: Array, *, seed: int
) -> Floats:
    """For each column, the fall in `score(y, predict(x))`, with the shuffles pooled.

    Scikit-learn's predicts once a shuffle, which for a forest takes many times longer than the fit.
    """
    patients, features = x.shape
    orders = np.random.default_rng(seed).permuted(np.tile(np.arange(patients), (SHUFFLES, 1)), axis=1).ravel()
    copies = np.tile(x, (features, SHUFFLES, 1))
    for column in range(features):
        copies[column, :, column] = x[orders, column]
    intact, shuffled = np.split(predict(np.vstack([x, *copies])), [patients])
    return score(y, intact) - np.array([score(np.tile(y, SHUFFLES), part) for part in np.split(shuffled, features)])


def _in_fold(rows: tuple[Array, Array], *, data: Dataset, settings: FitSettings, candidate: Candidate) -> Floats:
    train, test = rows
    falls = np.zeros(len(data.columns))
    with fitting():
        fitter = Fitter(data.take(train), settings)
        fit = fit_candidate(fitter, candidate)
        # Only the columns that it reads are copied, of what may be thousands.
        x = fitter.preparation.apply(data.take(test))[:, fit.view.columns]
        predict = Fit(View(np.arange(x.shape[1]), fit.view.steps), fit.classifier).probabilities
        falls[fit.view.columns] = permutation_importance(predict, multiclass_auc, x, data.y[test], seed=settings.seed)
    return falls


def describe_deployed_importance(run: TrainingRun, progress: Progress) -> Findings:
    """The fall in AUC of the deployed pipeline, refitted in each outer fold of the first repeat."""
    folds = [(outer.split.train, outer.split.test) for outer in run.nested.outer_folds[:FOLDS]]
    work = partial(_in_fold, data=run.data, settings=run.settings, candidate=run.nested.choice.candidate)
    falls = np.array(run_all(work, folds, "Shuffling features", progress))
    mean, sd = falls.mean(axis=0), falls.std(axis=0, ddof=1)
    read = run.fitter.view(run.nested.choice.candidate.features).columns
    ranked = read[np.argsort(-mean[read], kind="stable")]
    names, shown = [run.data.columns[column].name for column in ranked], ranked[:_MAX_BARS]
    bars = Bars(
        key="model-importance",
        title="What the deployed model leans on",
        caption=f"Mean and SD over {len(falls)} folds. Correlated features stand in for each other, and so score low.",
        value_title="Fall in AUC when the feature is shuffled",
        names=tuple(names[:_MAX_BARS]),
        values=mean[shown],
        errors=sd[shown],
    )
    method = (
        f"For permutation importance, the {run.nested.choice.candidate.title} was refitted in each of {len(falls)} "
        f"outer folds, and each feature was shuffled {SHUFFLES} times among the patients left out."
    )
    return Findings(
        sections=(Section(title="Permutation importance", paragraphs=(method,), charts=(bars,)),),
        metrics={"permutation_importance": dict(zip(names, mean[ranked], strict=True))},
        evidence={"explanation": method},
        methods=(method,),
    )
