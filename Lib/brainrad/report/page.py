"""The Jinja2 environment of every report. Values are escaped, and a page needs no other file or network."""

import base64
from functools import cache, partial
from itertools import groupby

import jinja2

from brainrad import __version__
from brainrad.charts.cells import shown_rows, text_columns
from brainrad.charts.chart import Chart, Table
from brainrad.core.notices import RESEARCH_ONLY, SYNTHETIC
from brainrad.core.options import all_settings
from brainrad.core.settings import spell_settings


def _picture(chart: Chart, drawn: str | None = None) -> str:
    """Turn the chart into the address of an <img>, where its ids and styles cannot reach the rest of the page."""
    if drawn is None:
        from brainrad.charts.draw import svg

        drawn = svg(chart)
    return "data:image/svg+xml;base64," + base64.b64encode(drawn.encode()).decode()


def _column_groups(table: Table) -> list[tuple[str, list[str]]]:
    """List each run of neighboring columns by its group, which is empty for those that have none."""
    runs = groupby(table.headings, lambda heading: heading.group)
    return [(group, [heading.name for heading in headings]) for group, headings in runs]


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("brainrad.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(RESEARCH_ONLY=RESEARCH_ONLY, SYNTHETIC=SYNTHETIC, VERSION=__version__)
    # A page belongs to no front end, so it calls a setting by its label.
    labels = {name: f'"{setting.label}"' for name, setting in all_settings().items()}
    environment.filters["spelled"] = partial(spell_settings, spellings=labels)
    environment.filters.update(
        picture=_picture, shown_rows=shown_rows, text_columns=text_columns, groups=_column_groups
    )
    environment.tests["table"] = lambda chart: isinstance(chart, Table)
    return environment


def render(template: str, /, **values: object) -> str:
    """Fill a template of report/templates. One that extends page.html needs `title` and `synthetic`."""
    return _environment().get_template(template).render(values)
