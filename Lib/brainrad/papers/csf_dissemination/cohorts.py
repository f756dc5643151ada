"""What the clinical, radiomic and combined models say of each cohort."""

from collections.abc import Mapping
from dataclasses import dataclass

from brainrad.charts.colors import PALETTE
from brainrad.core.arrays import Array, Floats
from brainrad.report.describe.patients import COHORT_NAMES
from brainrad.report.describe.performance import Scored
from brainrad.studies.search import Candidate
from brainrad.training.candidates import fit_candidate
from brainrad.training.contest import calls
from brainrad.training.dataset import Dataset
from brainrad.training.estimate import cross_validated_auc, held_out_auc
from brainrad.training.fit import RAD_SCORE, Fitter
from brainrad.training.run import TrainingRun
from brainrad.training.splits import score_splits

COLORS = {"clinical": PALETTE[2], "radiomic": PALETTE[4], "combined": PALETTE[5]}
CROSS_VALIDATED = "Training, cross-validated"


@dataclass(frozen=True, eq=False, kw_only=True)
class CohortScores:
    """The same patients under each model, by its name in COLORS."""

    key: str
    title: str
    data: Dataset
    models: Mapping[str, Scored]
    in_sample: bool = False

    @property
    def cross_validated(self) -> bool:
        return self.key == "train" and not self.in_sample


def candidates(run: TrainingRun) -> list[Candidate]:
    """Those of the three models that the table can feed."""
    return [candidate for candidate in run.candidates.compared if candidate.features == RAD_SCORE]


def scored(data: Dataset, probabilities: Floats, called: Array, folds: Array | None = None) -> Scored:
    """The arrays have a row for each repeat. `folds` is None where one model scored everybody."""
    y = data.y
    auc = held_out_auc(y, probabilities[0]) if folds is None else cross_validated_auc(y, probabilities, folds)
    return Scored(
        key="",
        title="",
        classes=tuple(data.classes),
        patients=data.patients,
        y=y,
        probabilities=probabilities,
        calls=called,
        auc=auc,
        folds=folds,
    )


def applied(fitter: Fitter, thresholds: Mapping[Candidate, float | None], data: Dataset, key: str) -> CohortScores:
    """The fitter's models on the patients of `data`, who are its own where `key` is "train"."""
    z, models = fitter.preparation.apply(data), {}
    for candidate, threshold in thresholds.items():
        probabilities = fit_candidate(fitter, candidate).probabilities(z)
        models[candidate.classifier] = scored(data, probabilities[None], calls(probabilities, threshold)[None])
    title = "Training, in sample" if key == "train" else COHORT_NAMES[key]
    return CohortScores(key=key, title=title, data=data, models=models, in_sample=key == "train")


def validated_cohorts(run: TrainingRun) -> list[CohortScores]:
    """Nobody is scored by a model, or called by a threshold, that they helped to fit."""
    nested, data, three = run.nested, run.data, candidates(run)
    inner = {split: three for outer in nested.outer_folds for split, _ in outer.contest.folds}
    score_splits(data, run.settings, inner)
    alone = {candidate: nested.among([candidate], data.y) for candidate in three}
    models = {c.classifier: scored(data, own.probabilities, own.calls, own.folds) for c, own in alone.items()}
    thresholds = {candidate: own.choice.threshold for candidate, own in alone.items()}
    held_out = (applied(run.fitter, thresholds, patients, key) for key, patients in run.cohorts.held_out.items())
    return [CohortScores(key="train", title=CROSS_VALIDATED, data=data, models=models), *held_out]
