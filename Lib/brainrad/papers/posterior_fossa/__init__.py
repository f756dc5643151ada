"""The analysis of Tanyel et al.: explore the features, compare eight classifiers, and ask what they lean on."""

import numpy as np
import pandas as pd

from brainrad.core.packages import how_to_get
from brainrad.core.progress import Progress
from brainrad.core.text import listed
from brainrad.papers.paper_order import paper_order_findings
from brainrad.papers.posterior_fossa.features import density_overlaps, describe_features, paper_features
from brainrad.papers.posterior_fossa.importance import describe_importance
from brainrad.papers.posterior_fossa.permutation import describe_deployed_importance
from brainrad.papers.posterior_fossa.scores import score_charts, score_metrics
from brainrad.papers.posterior_fossa.tasks import SPLITS, TEST_SHARE, Task, random_states, run_tasks
from brainrad.report.findings import Findings
from brainrad.report.result import Section
from brainrad.studies.posterior_fossa import PAPER_CLASSIFIERS
from brainrad.studies.search import CLASSIFIERS
from brainrad.training.classifiers import installed, versions
from brainrad.training.run import TrainingRun

_FLAW = (
    "the test patients take part in the scaling and in the choice of the best classifier, and raw intensities hold for "
    "one scanner only"
)
_NO_RATIOS = "The paper's analysis was left out: it needs ratio columns such as ADC_Ratio."


def _method(run: TrainingRun, features: pd.DataFrame, classifiers: tuple[str, ...]) -> str:
    steps = ["The log ratios were z-scored on each split's training patients."]
    if run.options.paper:
        kinds = "ratios" if all(name.endswith("_Ratio") for name in features) else "ratios and raw means"
        steps = [f"As in the paper, the {kinds} were z-scored on the whole training cohort."]
        if features.isna().any(axis=None):
            steps.append("A missing value was given the mean.")
    names = listed([CLASSIFIERS[name] for name in classifiers], most=len(classifiers))
    states = ", ".join(map(str, random_states(run.settings.seed)))
    if "catboost" in classifiers:
        steps.append(f"CatBoost was version {versions(classifiers)['CatBoost']}.")
    return (
        f"The paper's classifiers ({names}), at their libraries' defaults, were compared on each pair of tumor types "
        f"and on all together, over {SPLITS} stratified splits that tested {TEST_SHARE:.0%} of the patients "
        f"(random states {states}). {' '.join(steps)}"
    )


def _describe_tasks(run: TrainingRun, features: pd.DataFrame, tasks: list[Task], absent: list[str]) -> Findings:
    ran, charts = tuple(tasks[0].fits), score_charts(tasks)
    method = _method(run, features, ran)
    lacking = tuple(
        f"{CLASSIFIERS[name]} is not installed or cannot be loaded, so the paper's tables lack it ({how_to_get(name)})."
        for name in absent
    )
    words = list(lacking)
    if "catboost" not in (*ran, *absent):
        words.append("CatBoost, the paper's eighth and by far its slowest, joins them in the full search.")
    metrics = {
        "features": list(features),
        "random_states": random_states(run.settings.seed),
        "not_installed": absent,
        "tasks": score_metrics(tasks),
    }
    if not run.options.paper:
        section = Section(title="The paper's tasks", paragraphs=(method, *words), charts=charts)
        return Findings(sections=(section,), metrics={"comparison": metrics}, methods=(method,), warnings=lacking)
    whole = tasks[-1]
    auc = float(np.mean([predictions.fold_aucs() for predictions in whole.predictions(whole.best)]))
    words.insert(0, f"The AUC is the mean over the splits of {CLASSIFIERS[whole.best]}, the best on {whole.name}.")
    return Findings(warnings=lacking) + paper_order_findings(
        run, auc=auc, flaw=_FLAW, method=method, paragraphs=words, charts=charts, metrics=metrics
    )


def analyze(run: TrainingRun, *, progress: Progress) -> Findings:
    """The paper's analysis of the training patients. Held-out cohorts stay untouched."""
    found, features = describe_deployed_importance(run, progress), paper_features(run)
    if features.empty:
        return found + Findings(warnings=(_NO_RATIOS,))
    thorough = run.options.paper or run.options.search == "full"
    wanted = [name for name in PAPER_CLASSIFIERS if thorough or name != "catboost"]
    absent = [name for name in wanted if not installed(name)]
    tasks = run_tasks(run, features, [name for name in wanted if name not in absent], progress)
    overlaps = density_overlaps(run.data, features)
    found += describe_features(run.data, features, overlaps) + _describe_tasks(run, features, tasks, absent)
    return found + describe_importance(run.data, features, tasks, overlaps)
