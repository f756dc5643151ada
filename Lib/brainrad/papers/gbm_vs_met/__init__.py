"""The tables and figures of Bijari et al. 2022, and a nested test of whether wavelets help."""

from pathlib import Path

from brainrad.cohort.cache import CACHE_FOLDER
from brainrad.core.progress import Progress
from brainrad.papers.gbm_vs_met.charts import grid_charts, roc_charts
from brainrad.papers.gbm_vs_met.grid import nested_grid
from brainrad.papers.gbm_vs_met.replication import describe_replication, replicate
from brainrad.papers.gbm_vs_met.verdict import wavelet_verdict
from brainrad.papers.stability import describe_stability
from brainrad.report.describe.selection import describe_selection
from brainrad.report.findings import Findings
from brainrad.report.result import Section
from brainrad.training.run import TrainingRun

_COMPARISON = (
    "To judge the wavelets, the whole search was compared with the same search without them, each choosing its "
    "pipeline within the same outer training sets, by the corrected resampled t-test of Nadeau and Bengio."
)


def _wavelets(run: TrainingRun) -> Findings:
    grid, verdict = nested_grid(run), wavelet_verdict(run)
    methods = () if verdict["helped"] is None else (_COMPARISON,)
    sections = [Section(title="Wavelets", paragraphs=(verdict["sentence"],), charts=grid_charts(grid), main=())]
    if len(run.data.classes) == 2:
        sections.append(Section(title="Classifiers compared", charts=roc_charts(grid)))
    return Findings(
        sections=tuple(sections),
        metrics={"wavelets": verdict},
        methods=methods,
        answers=(verdict["sentence"],),
        evidence={"comparison": f"{_COMPARISON} {verdict['sentence']}"} if methods else {},
    )


def analyze(run: TrainingRun, *, progress: Progress) -> Findings:
    """The paper's analysis of the training patients."""
    found = describe_stability(run) + describe_selection(run) + _wavelets(run)
    if run.options.paper:
        out = run.options.out
        checkpoints = Path(out).resolve().parent / CACHE_FOLDER / "paper-folds" if out else None
        found += describe_replication(run, *replicate(run, checkpoints=checkpoints, progress=progress))
    return found
