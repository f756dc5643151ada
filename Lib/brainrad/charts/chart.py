"""A chart is plain data. Matplotlib and Slicer's plot nodes each draw it."""

from dataclasses import dataclass
from typing import Literal

from brainrad.core.arrays import Floats
from brainrad.core.measurement import Outline
from brainrad.core.plain import stored

Cell = str | int | float | None
CellFormat = Literal["number", "p-value", "percent"]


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
    """A curve, points, bars or a rug. Without a color ("#rrggbb") it takes the theme's text color.

    A rug is a tick at each x, along the bottom edge where y is 0 and along the top edge where y is 1.
    """

    name: str
    x: Floats
    y: Floats
    style: Literal["line", "dashed", "points", "bars", "rug"] = "line"
    color: str | None = None
    # The lower and upper limit of each y: a confidence band around a curve, or error bars on points and bars.
    y_interval: tuple[Floats, Floats] | None = None
    # The lower and upper limit of each x, as horizontal error bars.
    x_interval: tuple[Floats, Floats] | None = None
    # Text beside each point. An empty one leaves its point unlabeled.
    labels: tuple[str, ...] = ()


@stored("Plot")
@dataclass(frozen=True, eq=False, kw_only=True)
class Plot(BaseChart):
    """Series on two numeric axes."""

    x_title: str
    y_title: str
    series: tuple[Series, ...]
    x_range: tuple[float, float] | None = None
    y_range: tuple[float, float] | None = None
    x_log: bool = False
    y_log: bool = False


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
    # In a scatter matrix each row and column shares its scale, which is labeled along the outer edge only.
    scatter_matrix: bool = False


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


@stored("Flow")
@dataclass(frozen=True, eq=False, kw_only=True)
class Flow(BaseChart):
    """Steps from the top. Each has an aside, which says who leaves the flow there and may be empty."""

    steps: tuple[str, ...]
    asides: tuple[str, ...]


@stored("Heading")
@dataclass(frozen=True, eq=False, repr=False)
class Heading(str):
    """A column's title that also says how its numbers are shown, and which group of columns it belongs to.

    It is the text of the full title: `Heading("p", "p-value", group="Train") == "Train: p"`. A percent column holds
    fractions, and shows 0.25 as 25%.
    """

    name: str
    cell_format: CellFormat = "number"
    group: str = ""

    def __new__(cls, name: str, cell_format: CellFormat = "number", group: str = "") -> "Heading":
        return super().__new__(cls, f"{group}: {name}" if group else name)


@stored("Table")
@dataclass(frozen=True, eq=False, kw_only=True)
class Table(BaseChart):
    """Rows under named columns. Numbers keep their full precision here and are rounded for display."""

    columns: tuple[str | Heading, ...]
    rows: tuple[tuple[Cell, ...], ...]
    # Records to look up, not to read. A report only links to its file.
    appendix: bool = False
    # A table that holds patient ids. A run writes it to patients/KEY.csv, and to no file that is meant for sharing.
    names_patients: bool = False

    @property
    def headings(self) -> tuple[Heading, ...]:
        """Each column as a Heading. A plain title is that of ordinary numbers or text, in no group."""
        return tuple(column if isinstance(column, Heading) else Heading(column) for column in self.columns)


Chart = Plot | Bars | Heatmap | Panels | Nomogram | Slices | Flow | Table
