"""A chart is plain data. Matplotlib and Slicer's plot nodes each draw it."""

from dataclasses import dataclass
from typing import Literal

from brainrad.core.arrays import Floats
from brainrad.core.measurement import Outline
from brainrad.core.plain import stored

Cell = str | int | float | None


@dataclass(frozen=True, eq=False, kw_only=True)
class BaseChart:
    """What every chart has. `key` is its file name; renderers stamp a `synthetic` one as such."""

    key: str
    title: str
    caption: str = ""
    synthetic: bool = False


@stored("Series")
@dataclass(frozen=True, eq=False, kw_only=True)
class Series:
    """Points or a curve. Without a color ("#rrggbb") it takes the theme's text color."""

    name: str
    x: Floats
    y: Floats
    style: Literal["line", "dashed", "points", "bars"] = "line"
    color: str | None = None


@stored("Plot")
@dataclass(frozen=True, eq=False, kw_only=True)
class Plot(BaseChart):
    """Series on two numeric axes."""

    x_title: str
    y_title: str
    series: tuple[Series, ...]
    x_range: tuple[float, float] | None = None
    y_range: tuple[float, float] | None = None


@stored("Bars")
@dataclass(frozen=True, eq=False, kw_only=True)
class Bars(BaseChart):
    """A named bar for each value."""

    value_title: str
    names: tuple[str, ...]
    values: Floats
    errors: Floats | None = None
    colors: tuple[str, ...] = ()


@stored("Heatmap")
@dataclass(frozen=True, eq=False, kw_only=True)
class Heatmap(BaseChart):
    """A matrix with named rows and columns. NaN cells stay blank."""

    row_title: str
    column_title: str
    value_title: str
    rows: tuple[str, ...]
    columns: tuple[str, ...]
    values: Floats
    value_range: tuple[float, float] | None = None
    diverging: bool = False
    decimals: int = 2


@stored("Panels")
@dataclass(frozen=True, eq=False, kw_only=True)
class Panels(BaseChart):
    """Small plots in a grid with one legend, row by row. None leaves a cell empty."""

    plots: tuple[Plot | None, ...]
    columns: int


@stored("Ruler")
@dataclass(frozen=True, eq=False, kw_only=True)
class Ruler:
    """One scale of a nomogram. Positions run from 0 to 1 across the page."""

    name: str
    positions: tuple[float, ...]
    labels: tuple[str, ...]
    mark: float | None = None
    mark_label: str = ""


@stored("Nomogram")
@dataclass(frozen=True, eq=False, kw_only=True)
class Nomogram(BaseChart):
    """Points, a ruler for each predictor, total points and risk, from the top."""

    rulers: tuple[Ruler, ...]


@stored("Slices")
@dataclass(frozen=True, eq=False, kw_only=True)
class Slices(BaseChart):
    """Outlined thumbnails, each under its label."""

    outlines: tuple[Outline, ...]
    labels: tuple[str, ...]
    columns: int = 6


@stored("Table")
@dataclass(frozen=True, eq=False, kw_only=True)
class Table(BaseChart):
    """Rows under named columns. Numbers keep their full precision here and are rounded for display."""

    columns: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...]
    # Records to look up, not to read. A report only links to its file.
    appendix: bool = False


Chart = Plot | Bars | Heatmap | Panels | Nomogram | Slices | Table
