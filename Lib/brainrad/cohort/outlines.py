"""Every patient's outlines on one contact sheet, to check a cohort at a glance."""

import math
from collections.abc import Sequence
from pathlib import Path

from brainrad.charts.chart import Slices
from brainrad.charts.store import save_charts
from brainrad.core.case import TUMOR
from brainrad.core.errors import OutputError
from brainrad.core.files import PathLike, check_output, new_file
from brainrad.core.measurement import Measurement, Outline

_MAX_COLUMNS = 8
_TILES_PER_PAGE = 120


def check_outlines(path: PathLike, tiles: int, *, overwrite: bool, inputs: Sequence[object]) -> None:
    """Refuse, before the work, a contact sheet of up to so many tiles that could not be saved after it."""
    if Path(path).suffix.lower() not in (".png", ".json"):
        raise OutputError(f"Outlines are saved as a .png picture, or as .json for the panel, not as {path}.")
    pages = math.ceil(tiles / _TILES_PER_PAGE) if Path(path).suffix.lower() == ".png" else 1
    for number in range(1, max(pages, 1) + 1):
        check_output(_page_path(Path(path), number), overwrite=overwrite, inputs=inputs)


def _page_path(path: Path, number: int) -> Path:
    return path if number == 1 else path.with_stem(f"{path.stem}-{number}")


def contact_sheet(measured: Sequence[tuple[str, Measurement]]) -> tuple[Slices, ...]:
    """Lay out pages of thumbnails, each labeled with its patient."""
    tiles = [(name, outline) for name, result in measured for outline in sorted(result.outlines, key=_tumor_first)]
    # A patient's sequences stay together in a row.
    sequences = len({outline.sequence for _, outline in tiles}) or 1
    pages = [tiles[start : start + _TILES_PER_PAGE] for start in range(0, len(tiles), _TILES_PER_PAGE)]
    return tuple(
        Slices(
            key=f"outlines-{number}",
            title="Outlines" if len(pages) == 1 else f"Outlines, page {number} of {len(pages)}",
            outlines=tuple(outline for _, outline in page),
            labels=tuple(f"{name}\n{outline.sequence} {outline.region}" for name, outline in page),
            columns=_MAX_COLUMNS // sequences * sequences,
            synthetic=any(measurement.synthetic for _, measurement in measured),
        )
        for number, page in enumerate(pages, 1)
    )


def _tumor_first(outline: Outline) -> tuple[bool, str]:
    return outline.region != TUMOR, outline.region


def save_outlines(pages: Sequence[Slices], path: PathLike, *, overwrite: bool) -> None:
    """Save the pages as charts in one .json, or as pictures: NAME.png, NAME-2.png and so on."""
    path = Path(path)
    if path.suffix.lower() == ".json":
        save_charts(pages, path, overwrite=overwrite)
        return
    from brainrad.charts.draw import png

    for number, page in enumerate(pages, 1):
        with new_file(_page_path(path, number), overwrite=overwrite) as staged:
            staged.write_bytes(png(page, dpi=150))
