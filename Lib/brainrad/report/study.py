"""Write a run's folder: the model, its figures and tables, and the report that holds them.

Patient ids go only into predictions.csv and patients/. Everything else is safe to send to a journal.
"""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from brainrad import __version__
from brainrad.charts.chart import Chart, Table
from brainrad.charts.store import save_charts
from brainrad.core.files import PathLike
from brainrad.core.parallel import run_all
from brainrad.core.progress import Progress, no_progress
from brainrad.models.file import save_model
from brainrad.report.checklists import CHECKLISTS, TOPICS
from brainrad.report.command import command_line
from brainrad.report.page import render
from brainrad.report.result import Result
from brainrad.report.tables import write_csv

# A larger table is only linked.
_MAX_ROWS, _MAX_COLUMNS = 100, 16


@dataclass(frozen=True)
class _Exhibit:
    """A chart whose key is a file name of its own, and its number in the report."""

    chart: Chart
    label: str

    @property
    def csv_path(self) -> str:
        """Where a table is written, within the run's folder."""
        return f"{'patients' if _names_patients(self.chart) else 'tables'}/{self.chart.key}.csv"


def _names_patients(chart: Chart) -> bool:
    return isinstance(chart, Table) and chart.names_patients


def _exhibits(result: Result, *, synthetic: bool) -> dict[Chart, _Exhibit]:
    exhibits: dict[Chart, _Exhibit] = {}
    taken: set[str] = set()
    counts: Counter[str] = Counter()
    for chart in dict.fromkeys(chart for section in result.sections for chart in section.charts):
        # In lower case, since Windows and macOS take names that differ in case for one file.
        key = stem = re.sub(r"[^a-z0-9_]+", "-", chart.key.lower()).strip("-")[:80] or "chart"
        while key in taken:
            counts[stem] += 1
            key = f"{stem}-{counts[stem] + 1}"
        taken.add(key)
        kind = "Table" if isinstance(chart, Table) else "Figure"
        counts[kind] += 1
        exhibits[chart] = _Exhibit(
            replace(chart, key=key, synthetic=synthetic or chart.synthetic), f"{kind} {counts[kind]}."
        )
    return exhibits


def _draw(chart: Chart) -> tuple[str, bytes]:
    # Only the process that draws pays for importing matplotlib.
    from brainrad.charts.draw import svg_and_png

    return svg_and_png(chart)


def _write_exhibits(exhibits: list[_Exhibit], folder: Path, progress: Progress) -> dict[str, str]:
    """Write charts.json, the tables and the figures, and return each figure's SVG by its key."""
    charts = [exhibit.chart for exhibit in exhibits if not _names_patients(exhibit.chart)]
    save_charts(charts, folder / "charts.json")
    (folder / "tables").mkdir()
    (folder / "figures").mkdir()
    for exhibit in exhibits:
        if isinstance(exhibit.chart, Table):
            (folder / exhibit.csv_path).parent.mkdir(exist_ok=True)
            write_csv(exhibit.chart, folder / exhibit.csv_path)
    figures: list[Chart] = [chart for chart in charts if not isinstance(chart, Table)]
    drawn = {}
    for chart, (svg, png) in zip(figures, run_all(_draw, figures, "Drawing", progress), strict=True):
        (folder / "figures" / f"{chart.key}.svg").write_bytes(svg.encode())
        (folder / "figures" / f"{chart.key}.png").write_bytes(png)
        drawn[chart.key] = svg
    return drawn


def _metrics_text(result: Result, *, synthetic: bool) -> str:
    """Write the metrics as strict JSON, with null for what is undefined."""
    text = json.dumps({**result.metrics, "synthetic": synthetic}, default=lambda value: value.tolist())
    return json.dumps(json.loads(text, parse_constant=lambda _: None), indent=2) + "\n"


def _evidence(result: Result) -> dict[str, str]:
    if unknown := set(result.evidence) - TOPICS:
        raise ValueError(f"No checklist cites the topics {sorted(unknown)}.")
    own = {
        "software": f"BrainTumorRadiomics {__version__}; see Methods for the settings.",
        "command": "The command under Methods reproduces this run with open-source software.",
        "model_file": "model.brainrad holds the whole model, and brainrad predict applies it.",
        "predictions": "predictions.csv has each patient's prediction, by a model that was not fitted on them.",
        "deep_learning": "No end-to-end deep learning was used.",
    }
    if not result.trained:
        # Only the authors can know that none of these patients was trained on.
        own["predictions"] = "predictions.csv has each patient's prediction."
    if result.model.reference:
        own["applicability"] = "A patient far outside the training data gets no diagnosis, and the features are named."
    return own | dict(result.evidence)


def write_run(result: Result, folder: PathLike, *, command: Sequence[str], progress: Progress = no_progress) -> None:
    """Fill an empty `folder`. `command` is what `reproducing_command` gives for the run."""
    folder, evidence = Path(folder), _evidence(result)
    synthetic = result.synthetic or result.model.synthetic
    exhibits = _exhibits(result, synthetic=synthetic)
    save_model(result.model, folder / "model.brainrad")
    (folder / "metrics.json").write_text(_metrics_text(result, synthetic=synthetic), encoding="utf-8")
    write_csv(replace(result.predictions, synthetic=synthetic), folder / "predictions.csv")
    page = render(
        "study.html",
        title=f"{result.model.title}: {result.kind} report",
        synthetic=synthetic,
        result=result,
        sections=[(section, [exhibits[chart] for chart in section.charts]) for section in result.sections],
        drawn=_write_exhibits(list(exhibits.values()), folder, progress),
        max_rows=_MAX_ROWS,
        max_columns=_MAX_COLUMNS,
        command=command_line(command),
        checklists=[(checklist, list(checklist.rows(evidence))) for checklist in CHECKLISTS],
    )
    (folder / "report.html").write_text(page, encoding="utf-8")
