"""Write a run's folder: the model, its figures and tables, and the report that holds them.

Patient ids go only into predictions.csv and patients/. Everything else is safe to send to a journal.
"""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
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
from brainrad.report.tables import write_csv, write_docx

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

    @property
    def is_printed(self) -> bool:
        """Whether it is a table that is shown on the page. Other tables are only linked."""
        table = self.chart
        if not isinstance(table, Table) or table.appendix or table.names_patients:
            return False
        return len(table.rows) <= _MAX_ROWS and len(table.columns) <= _MAX_COLUMNS


@dataclass(frozen=True)
class _Part:
    """What the main text or the supplement shows of a section."""

    title: str
    paragraphs: tuple[str, ...]
    exhibits: list[_Exhibit]


def _names_patients(chart: Chart) -> bool:
    return isinstance(chart, Table) and chart.names_patients


def _exhibits(result: Result, *, synthetic: bool) -> dict[Chart, _Exhibit]:
    exhibits: dict[Chart, _Exhibit] = {}
    taken: set[str] = set()
    counts: Counter[str] = Counter()
    main = {chart for section in result.sections for chart in section.charts if chart.key in (section.main or ())}
    for chart in dict.fromkeys(result.charts):
        # In lower case, since Windows and macOS take names that differ in case for one file.
        key = stem = re.sub(r"[^a-z0-9_]+", "-", chart.key.lower()).strip("-")[:80] or "chart"
        while key in taken:
            counts[stem] += 1
            key = f"{stem}-{counts[stem] + 1}"
        taken.add(key)
        kind = ("Table " if isinstance(chart, Table) else "Figure ") + ("" if chart in main else "S")
        counts[kind] += 1
        exhibits[chart] = _Exhibit(
            replace(chart, key=key, synthetic=synthetic or chart.synthetic), f"{kind}{counts[kind]}."
        )
    return exhibits


def _parts(result: Result, exhibits: dict[Chart, _Exhibit]) -> tuple[list[_Part], list[_Part]]:
    """Deal the sections out to the main text and the supplement."""
    main, supplement = [], []
    for section in result.sections:
        shown = [exhibits[chart] for chart in section.charts if chart.key in (section.main or ())]
        rest = [exhibits[chart] for chart in section.charts if chart.key not in (section.main or ())]
        if section.main is None:
            supplement.append(_Part(section.title, section.paragraphs, rest))
            continue
        main.append(_Part(section.title, section.paragraphs, shown))
        if rest:
            supplement.append(_Part(section.title, (), rest))
    return main, supplement


def _draw(chart: Chart) -> dict[str, bytes]:
    # Only the process that draws pays for importing matplotlib.
    from brainrad.charts.draw import figure_files

    return figure_files(chart)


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
    printed = {one.label: one.chart for one in exhibits if one.is_printed and isinstance(one.chart, Table)}
    write_docx(dict(sorted(printed.items(), key=lambda item: "S" in item[0])), folder / "tables.docx")
    figures: list[Chart] = [chart for chart in charts if not isinstance(chart, Table)]
    drawn = {}
    for chart, files in zip(figures, run_all(_draw, figures, "Drawing", progress), strict=True):
        for suffix, content in files.items():
            (folder / "figures" / f"{chart.key}.{suffix}").write_bytes(content)
        drawn[chart.key] = files["svg"].decode()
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
    main, supplement = _parts(result, exhibits)
    title = f"{result.model.title}: {result.kind} report"
    page = partial(render, synthetic=synthetic, drawn=_write_exhibits(list(exhibits.values()), folder, progress))
    pages = {
        "report.html": page(
            "study.html",
            title=title,
            result=result,
            parts=main,
            command=command_line(command),
            patient_lists=[one.csv_path for one in exhibits.values() if _names_patients(one.chart)],
        ),
        "supplement.html": page(
            "supplement.html",
            title=f"{title}, supplement",
            parts=supplement,
            checklists=[(checklist, list(checklist.rows(evidence))) for checklist in CHECKLISTS],
        ),
    }
    for name, text in pages.items():
        (folder / name).write_text(text, encoding="utf-8")
