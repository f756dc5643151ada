"""Cohort work as commands for a worker, and what it leaves behind."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from brainrad.charts.chart import Chart
from brainrad.charts.store import load_charts
from brainrad.core.files import PathLike
from brainrad.scene.headers import file_of
from brainrad.tables.save import save_sheet
from brainrad.tables.sheet import Sheet, cell_text, make_sheet


@dataclass(frozen=True)
class RunFolder:
    """The folder that training or validating wrote."""

    folder: Path

    @property
    def model(self) -> Path:
        return self.folder / "model.brainrad"

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    @property
    def metrics(self) -> dict[str, Any]:
        return json.loads((self.folder / "metrics.json").read_bytes())

    @property
    def charts(self) -> tuple[Chart, ...]:
        return load_charts(self.folder / "charts.json")


def command(name: str, *arguments: PathLike, **options: object) -> list[str]:
    """`tumor_segment="1,4"` becomes `--tumor-segment=1,4`. No value can be taken for an option."""
    given = {key.replace("_", "-"): v for key, v in options.items() if v is not None and v is not False and v != ""}
    words = [f"--{key}" if value is True else f"--{key}={value}" for key, value in given.items()]
    return [name, *words, "--", *map(str, arguments)]


def table_source(node: Any) -> Path | Sheet:
    """A table node's file, which relative paths start from, or its cells where they have been edited."""
    if file_of(node) and os.path.isfile(file_of(node)) and not node.GetModifiedSinceRead():
        return Path(file_of(node))
    table = node.GetTable()
    columns = [table.GetColumn(index) for index in range(table.GetNumberOfColumns())]
    rows = [[column.GetName() or "" for column in columns]]
    rows += [[cell_text(column.GetValue(row)) for column in columns] for row in range(table.GetNumberOfRows())]
    return make_sheet(node.GetName(), list(enumerate(rows, 1)))


def as_file(source: Any, folder: PathLike) -> Path:
    """A path as it is, or a table node as a file that a worker can read."""
    source = table_source(source) if hasattr(source, "GetTable") else source
    if isinstance(source, Sheet):
        path = Path(folder) / f"table-{len(os.listdir(folder)) + 1}.csv"
        save_sheet(source.columns, path)
        return path
    return Path(source).absolute()


def unused(path: Path) -> Path:
    """`path`, or the first of path-2, path-3 ... that does not exist."""
    candidate, number = path, 1
    while candidate.exists():
        number += 1
        candidate = path.with_name(f"{path.name}-{number}")
    return candidate
