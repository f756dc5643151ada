"""The mark on whatever follows a paper's own order of steps."""

from dataclasses import replace

from brainrad.charts.chart import Chart


def optimistic(chart: Chart) -> Chart:
    """A table or figure that is copied out of the report keeps its warning, in its title and in its file's name."""
    return replace(chart, key=f"{chart.key}-optimistic", title=f"{chart.title} (optimistic)")
