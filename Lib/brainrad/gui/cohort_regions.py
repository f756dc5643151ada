"""The step in which the regions and the features are chosen, from the segments that the masks hold."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import qt
from slicer.i18n import tr as _

from brainrad.core.case import EDEMA, ENHANCING, PARENCHYMA, SEQUENCES, TUMOR
from brainrad.core.options import ColumnOptions
from brainrad.core.parameters import FILTERS
from brainrad.core.settings import settings_of
from brainrad.gui.options_form import OptionsForm, Ticks
from brainrad.gui.widgets import ERROR, Notice, column, combo, form, label, section
from brainrad.scene.cohort_check import CohortCheck
from brainrad.studies.study import Study

_USUAL_REGIONS = (EDEMA, ENHANCING, "necrosis", "cyst")
_RINGS_MM = (3, 5, 10)
_MAX_SEGMENTS = 24
_MAX_CAUSES = 3
# The values of `lesion` and `each_lesion` for each entry of the list.
_LESIONS = ((None, False), (0, False), (None, True))


class RegionsStep:
    def __init__(self, study: Study, options: OptionsForm) -> None:
        self._options, self._study = options, study
        self._segments: Mapping[str, int] = {}
        # The study's sequences that some patient has.
        self._usual: list[str] = []
        self.ticks: dict[str, Ticks] = {}
        self._headings: dict[str, Any] = {}
        # The further regions that have a row, although no segment may be ticked in it.
        self._added: list[str] = []
        self.problem, self.hint, self._rows = Notice(ERROR), label(), form()
        self.add = qt.QPushButton(_("Add a region"))
        menu = qt.QMenu(self.add)
        for region in _USUAL_REGIONS:
            menu.addAction(region.capitalize()).connect("triggered()", partial(self._add_region, region))
        self.add.setMenu(menu)
        self.sequences = Ticks(_("The sequences to measure."), self._choose_sequences, across=4)
        self.lesion = combo(_("What to measure where a tumor mask holds separate lesions."))
        self.lesion.addItems([_("The largest"), _("All as one"), _("Each as a row of its own")])
        self.lesion.connect("activated(int)", self._choose_lesion)
        options.offer("rings", {str(mm): f"{mm} mm" for mm in _RINGS_MM})
        options.offer("filters", {name: image.name for name, image in FILTERS.items()})
        options.offer("align", {"auto": _("Correct for motion"), "never": _("Trust the headers")})
        options.offer("drawn_on", {None: _("Automatic"), **{name: name for name in SEQUENCES}})
        main = options.rows("rings")
        main.layout().insertRow(0, _("Further regions:"), self.add)
        main.layout().addRow(_("Sequences:"), self.sequences.widget)
        main.layout().addRow(_("Lesion:"), self.lesion)
        hints = {"regions": _("Such as edema=edema.nii.gz"), "sequences": _("Such as T1CE, SWI")}
        hints |= {"params": _("None"), "accept": _("No check, except as chosen in the grid")}
        elsewhere = {one.name for one in settings_of(ColumnOptions)} | {"tumor_segment", "parenchyma_segment"}
        more = options.rest(
            but={*elsewhere, "lesion", "each_lesion"}, hints=hints | {"tumor_includes": study.recipe.tumor_includes}
        )
        self.more = section(_("Filters and more options"), more)
        self.widget = column(self.hint, self._rows, self.problem.widget, main)

    def reset(self) -> None:
        self._added = []

    def show(self, study: Study, check: CohortCheck) -> None:
        self._study, self._segments = study, check.segments
        self._show_regions()
        causes = check.segment_problems.most_common(_MAX_CAUSES)
        said = _("{count} of {total} patients: {cause}")
        self.problem.say("\n".join(said.format(count=n, total=len(check.rows), cause=cause) for cause, n in causes))
        includes = self._options.get("tumor_includes") or study.recipe.tumor_includes
        hints = [_("In this study, the tumor is: {what}.").format(what=includes)] if study.citation else []
        if {"1", "2", "4"} == set(check.segments):
            hints.append(_("In BraTS masks, label 1 is necrosis, 2 is edema and 4 is enhancing tumor."))
        self.hint.text, self.hint.visible = " ".join(hints), bool(hints)
        present = {one.role.sequence for row in check.rows for one in (*row.entry.matches, *row.entry.spare_scans)}
        offered = [name for name in dict.fromkeys([*study.recipe.sequences, *SEQUENCES]) if name in present]
        self._usual = [name for name in study.recipe.sequences if name in present]
        # The cohort has them as columns spell them, however they were typed.
        roles = check.matching.cohort.roles if check.matching.cohort and self._options.get("sequences") else ()
        chosen = [str(role) for role in roles if not role.region] or self._usual
        self.sequences.show({name: name for name in offered}, chosen)
        now = self._options.get("lesion"), self._options.get("each_lesion")
        self.lesion.currentIndex = _LESIONS.index(now) if now in _LESIONS else -1

    def _show_regions(self) -> None:
        further = dict.fromkeys([*self._study.recipe.regions, *(self._options.get("regions") or ()), *self._added])
        regions = [TUMOR, *([PARENCHYMA] if self._study.recipe.ratios else []), *further]
        commonest = sorted(self._segments, key=self._segments.__getitem__, reverse=True)[:_MAX_SEGMENTS]
        offered = {
            name: _("Label {value}").format(value=name) if name.isdecimal() else name
            for name in self._segments
            if name in commonest
        }
        for region in dict.fromkeys([*self.ticks, *regions]):
            if region not in self.ticks:
                hint = _("Tick the segments that make up this region. With none ticked, it is found by its name.")
                self.ticks[region] = Ticks(hint, partial(self._choose_segments, region), across=4)
                title = _("{region} segments:").format(region=region.capitalize())
                self._headings[region] = qt.QLabel(title)
                self._headings[region].setTextFormat(qt.Qt.PlainText)
                self._rows.layout().addRow(self._headings[region], self.ticks[region].widget)
            given = str(self._choice(region) or "")
            chosen = [given] if given in offered else [part.strip() for part in given.split(",") if part.strip()]
            self.ticks[region].show(offered, chosen)
            self.ticks[region].widget.visible = self._headings[region].visible = region in regions

    def _choice(self, region: str) -> str | None:
        if region in (TUMOR, PARENCHYMA):
            return self._options.get(f"{region}_segment")
        return (self._options.get("regions") or {}).get(region)

    def _choose_segments(self, region: str, segments: tuple[str, ...]) -> None:
        if region in (TUMOR, PARENCHYMA):
            self._options.set(f"{region}_segment", ",".join(segments))
        else:
            regions = {**(self._options.get("regions") or {}), region: ",".join(segments)}
            self._options.set("regions", {name: given for name, given in regions.items() if given})

    def _add_region(self, region: str) -> None:
        self._added.append(region)
        self._show_regions()

    def _choose_sequences(self, sequences: tuple[str, ...]) -> None:
        # At least one stays ticked.
        chosen = sequences or self._options.get("sequences")
        self._options.set("sequences", () if set(sequences) == set(self._usual) else chosen)

    def _choose_lesion(self, index: int) -> None:
        self._options.restore({**self._options.values(), "lesion": _LESIONS[index][0]})
        self._options.set("each_lesion", _LESIONS[index][1])
