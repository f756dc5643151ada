"""Whether a model knows the tumor or only the hospital."""

from dataclasses import dataclass

import numpy as np

from brainrad.charts.cells import p_phrase, with_interval
from brainrad.charts.chart import Cell, Table
from brainrad.core.arrays import Array, Floats
from brainrad.report.findings import Findings
from brainrad.report.result import Section
from brainrad.stats.compare import compare_counts
from brainrad.training.estimate import Auc, grouped_auc, held_out_auc, mean_fold_auc
from brainrad.training.run import TrainingRun
from brainrad.training.screening import SIGNIFICANT


@dataclass(frozen=True, kw_only=True)
class SiteCheck:
    """AUCs. One is None where no site has two classes."""

    # Of the site's share of each class, cross-validated, and the test of site against class.
    alone: float
    p: float
    # Of the model, among patients of the same site: cross-validated, and with that site left out of training.
    within: Auc | None
    left_out: float | None

    @property
    def confounded(self) -> bool:
        return self.p < SIGNIFICANT

    @property
    def verdict(self) -> str:
        alone = f"(AUC {self.alone:.2f}, {p_phrase(self.p)})"
        if not self.confounded:
            return f"Site alone does not clearly predict the label {alone}."
        if self.within is None:
            return (
                f"Site alone predicts the label {alone} and no site has two classes, "
                "so nothing shows that the model knows more than the site."
            )
        return (
            f"Site alone predicts the label {alone}, so the model may have learned the site: "
            f"among patients of the same site its AUC is {self.within}."
        )


def _counts(run: TrainingRun, rows: Array) -> Floats:
    """Sites by classes."""
    site, y = run.data.site[rows], run.data.y[rows]
    return (site == np.arange(len(run.data.sites))[:, None]) @ np.eye(len(run.data.classes))[y]


def _site_alone(run: TrainingRun) -> float:
    data, folds = run.data, run.nested.folds
    shares = np.empty((*folds.shape, len(data.classes)))
    for r, fold in enumerate(folds):
        for k in np.unique(fold):
            member = data.site[fold == k, None] == np.arange(len(data.sites))
            counts = member @ _counts(run, fold != k) + data.counts / len(data.y)
            shares[r, fold == k] = counts / counts.sum(axis=1, keepdims=True)
    return mean_fold_auc(data.y, shares, folds)


def check_sites(run: TrainingRun) -> SiteCheck | None:
    """None for a cohort of one site."""
    data, trials = run.data, run.nested.sites.values()
    if not data.sites:
        return None
    site, test = data.site, compare_counts(_counts(run, np.arange(len(data.y))))
    left_out = None
    if trials:
        rows = np.concatenate([trial.split.test for trial in trials])
        left_out = grouped_auc(data.y[rows], np.vstack([trial.probabilities for trial in trials])[None], site[rows])
    return SiteCheck(
        alone=_site_alone(run),
        p=test.p if test else 1.0,
        within=grouped_auc(data.y, run.nested.probabilities, site),
        left_out=left_out.value if left_out else None,
    )


def describe_sites(run: TrainingRun, check: SiteCheck) -> Findings:
    data, each = run.data, {}
    rows: list[tuple[Cell, ...]] = []
    for name, counts in zip(data.sites, _counts(run, np.arange(len(data.y))).astype(int).tolist(), strict=True):
        auc = accuracy = None
        if trial := run.nested.sites.get(name):
            y = data.y[trial.split.test]
            auc, accuracy = held_out_auc(y, trial.probabilities), float(np.mean(trial.calls == y))
        each[name] = {"patients": sum(counts), "accuracy": accuracy, **(auc.as_metrics() if auc else {"auc": None})}
        rows.append((name, *counts, with_interval(auc.value, (auc.low, auc.high)) if auc else None, accuracy))
    table = Table(
        key="sites",
        title="Leave-one-site-out validation",
        caption=(
            "The whole search ran on the other sites. A site of one class has no AUC, "
            "and one without which a class is too small to train on has no figures."
            + " ComBat cannot correct a site that it has not seen."
            * run.settings.combat
        ),
        columns=("Site left out", *(f"Patients, {label}" for label in data.classes), "AUC", "Accuracy"),
        rows=tuple(rows),
    )
    words = check.verdict
    if check.left_out is not None:
        words += f" Within a site that was left out of training, the AUC averages {check.left_out:.2f}."
    within = check.within.as_metrics() if check.within else {"auc": None, "auc_ci": None}
    figures = {"site_alone_auc": check.alone, "site_p": check.p} | {f"within_site_{k}": v for k, v in within.items()}
    return Findings(
        sections=(Section(title="Sites", paragraphs=(words,), charts=(table,)),),
        metrics={"sites": {**figures, "leave_one_out_auc": check.left_out, "each": each}},
        evidence={"heterogeneity": words},
    )
