"""The outlines that an extraction saved, one patient at a time and on one sheet."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from slicer.i18n import tr as _

from brainrad.charts.chart import Slices
from brainrad.charts.store import load_charts
from brainrad.gui.charts_tab import COHORT, ONE_PATIENT, WHOLE_SHEET, ChartsTab
from brainrad.gui.tasks import Background
from brainrad.gui.views import picture_view
from brainrad.gui.widgets import Notice, with_field_labels


def outlines_path(table: Path) -> Path:
    return table.with_name(f"{table.name}.outlines.json")


class CohortOutlines:
    def __init__(self, charts: ChartsTab, notice: Notice) -> None:
        self._charts = charts
        self._sheets: list[Slices] = []
        self.loading = Background(notice.fail)

    def load(self, table: Path | None, *, show: str = "") -> None:
        """Offer a table's outlines, or none. `show` names the entry to bring up."""
        self.loading.drop()
        self._sheets = []
        self._charts.offer(COHORT, ())
        if table and outlines_path(table).is_file():
            self.loading.run(lambda: load_charts(outlines_path(table)), lambda pages: self._loaded(pages, show=show))

    def show(self, name: str, warnings: Sequence[str] = ()) -> None:
        """Show one entry's outlines or, where it has none, take down the last one's."""
        if not self._sheets:
            return
        whole = self._sheets[0]
        owners = [text.partition("\n")[0] for text in whole.labels]
        own = [tile for tile, owner in enumerate(owners) if name in (owner, owner.rpartition(" lesion ")[0])]
        if not own:
            self._charts.offer(COHORT, self._sheets)
            if not picture_view().picture:
                picture_view().title.text = _("{name} was not measured, and so has no outlines.").format(name=name)
            return
        chart = replace(
            whole,
            key=ONE_PATIENT,
            title=". ".join([_("Outlines of {name}").format(name=name), *map(with_field_labels, warnings[:1])]),
            outlines=tuple(whole.outlines[tile] for tile in own),
            labels=tuple(whole.labels[tile].removeprefix(name).strip() for tile in own),
            columns=len({whole.outlines[tile].sequence for tile in own}),
        )
        self._charts.offer(COHORT, [chart, *self._sheets])
        self._charts.show(COHORT + ONE_PATIENT)

    def _loaded(self, pages: Sequence[Any], *, show: str) -> None:
        if not pages:
            return
        whole = replace(
            pages[0],
            key=WHOLE_SHEET,
            title=_("Outlines of all patients"),
            outlines=tuple(outline for page in pages for outline in page.outlines),
            labels=tuple(text for page in pages for text in page.labels),
        )
        # The pages of a long sheet follow it in the chooser, for print.
        self._sheets = [whole, *pages] if len(pages) > 1 else list(pages)
        self._charts.offer(COHORT, self._sheets)
        if show:
            self.show(show)
