"""The analysis of Tanyel et al.: explore the features, compare eight classifiers, and ask what they lean on."""

import numpy as np

from brainrad.core.progress import Progress
from brainrad.core.text import listed
from brainrad.papers.optimistic import optimistic
from brainrad.papers.posterior_fossa.explore import explore, overlaps
from brainrad.papers.posterior_fossa.importance import describe_deployed, describe_importance
from brainrad.papers.posterior_fossa.measures import Measures, read_measures
from brainrad.papers.posterior_fossa.permutation import deployed_importance
from brainrad.papers.posterior_fossa.scores import score_charts, score_metrics
from brainrad.papers.posterior_fossa.tasks import SPLITS, TEST_SHARE, Task, random_states, run_tasks
from brainrad.report.describe.methods import versions
from brainrad.report.findings import Findings
from brainrad.report.result import Section
from brainrad.studies.posterior_fossa import PAPER_CLASSIFIERS
from brainrad.studies.search import CLASSIFIERS
from brainrad.training.classifiers import installed
from brainrad.training.run import TrainingRun

_OPTIMISTIC = (
    "These figures are optimistic. They follow the paper's order of steps: the test patients take part in the scaling "
    "and in the choice of the best classifier, and raw intensities hold for one scanner only. Quote the estimate "
    "under Performance."
)
_NO_RATIOS = "The paper's analysis was left out: it needs ratio columns such as ADC_Ratio."


def _method(run: TrainingRun, measures: Measures, classifiers: tuple[str, ...]) -> str:
    steps = ["The log ratios were z-scored on each split's training patients."]
    if run.options.paper:
        kinds = "ratios" if all(name.endswith("_Ratio") for name in measures.names) else "ratios and raw means"
        steps = [f"As in the paper, the {kinds} were z-scored on the whole training cohort."]
        steps += ["A missing value was given the mean."] * bool(np.isnan(measures.values).any())
    names = listed([CLASSIFIERS[name] for name in classifiers], most=len(classifiers))
    states = ", ".join(map(str, random_states(run.settings.seed)))
    if "catboost" in classifiers:
        steps.append(f"CatBoost was version {versions(classifiers)['CatBoost']}.")
    return (
        f"The paper's classifiers ({names}), at their libraries' defaults, were compared on each pair of tumor types "
        f"and on all together, over {SPLITS} stratified splits that tested {TEST_SHARE:.0%} of the patients "
        f"(random states {states}). {' '.join(steps)}"
    )


def _describe_tasks(run: TrainingRun, measures: Measures, tasks: list[Task], absent: list[str]) -> Findings:
    ran, charts = tuple(tasks[0].outcomes), score_charts(run.data, tasks)
    method = _method(run, measures, ran)
    lacking = tuple(
        f"{CLASSIFIERS[name]} is not installed or cannot be loaded, so the paper's tables lack it (pip install {name})."
        for name in absent
    )
    words = [method, *lacking]
    if "catboost" not in (*ran, *absent):
        words.append("CatBoost, the paper's eighth and by far its slowest, joins them with --search full or --paper.")
    metrics = {
        "features": list(measures.names),
        "random_states": random_states(run.settings.seed),
        "not_installed": absent,
        "tasks": score_metrics(tasks),
    }
    if not run.options.paper:
        section = Section(title="The paper's tasks", paragraphs=tuple(words), charts=charts)
        return Findings(sections=(section,), metrics={"comparison": metrics}, methods=(method,), warnings=lacking)
    section = Section(
        title="The paper's tasks (optimistic)", paragraphs=(_OPTIMISTIC, *words), charts=tuple(map(optimistic, charts))
    )
    metrics = {"optimistic": True, "note": _OPTIMISTIC, **metrics}
    return Findings(sections=(section,), metrics={"paper": metrics}, methods=(method,), warnings=lacking)


def analyze(run: TrainingRun, *, progress: Progress) -> Findings:
    """All of it on the training patients: held-out cohorts stay untouched."""
    found, measures = describe_deployed(run, deployed_importance(run, progress)), read_measures(run)
    if not measures.names:
        return found + Findings(warnings=(_NO_RATIOS,))
    thorough = run.options.paper or run.options.search == "full"
    wanted = [name for name in PAPER_CLASSIFIERS if thorough or name != "catboost"]
    absent = [name for name in wanted if not installed(name)]
    tasks = run_tasks(run, measures, tuple(name for name in wanted if name not in absent), progress)
    shared = overlaps(run.data, measures)
    found += explore(run.data, measures, shared) + _describe_tasks(run, measures, tasks, absent)
    return found + describe_importance(measures.names, tasks, shared)
