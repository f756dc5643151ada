"""What Apply gave: the verdict, the probabilities, the outlines and the model's facts."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import qt
from slicer.i18n import tr as _

from brainrad.charts.colors import class_colors
from brainrad.core.case import PARENCHYMA, TUMOR
from brainrad.core.measurement import Outline
from brainrad.core.notices import SYNTHETIC
from brainrad.gui.tasks import Background
from brainrad.gui.thumbnails import cropped, pixmap, thumbnail
from brainrad.gui.widgets import (
    WARNING,
    Notice,
    bullets,
    clear,
    column,
    grid,
    label,
    section,
    show_facts,
    tip,
    with_field_labels,
)
from brainrad.models.prediction import Prediction
from brainrad.models.wording import (
    class_name,
    model_facts,
    plausible_line,
    published_line,
    reason_sentences,
)
from brainrad.scene.result import PatientResult

_THUMBNAIL, _THUMBNAILS_PER_ROW = 120, 3


class ResultView:
    def __init__(
        self, clicked: Callable[[Outline], object], overrule: Any, failed: Callable[[Exception], object]
    ) -> None:
        """`overrule` is the widget that offers to overrule a refusal to diagnose."""
        self._clicked, self.drawing = clicked, Background(failed)
        self.tiles: dict[Outline, Any] = {}
        self._outlines: Sequence[Outline] = ()
        self.viewed: Outline | None = None
        self.stale, self.synthetic, self.warnings = Notice(WARNING), Notice(), Notice(WARNING)
        self.verdict, self.sure, self.notes = label(bold=True), label(), label()
        self.bars, self.thumbnails, self.facts = grid(), grid(), grid()
        self._answer = column(self.verdict, self.bars)
        # What must be in sight after Apply.
        self.head = column(self.stale.widget, self.synthetic.widget, self.warnings.widget, self._answer, overrule)
        self.in_views = label()
        # It has a probability of its own, which must not be taken for the model's.
        self.published = label()
        self.aside = section(_("The published rad-score, for comparison"), self.published)
        self.reasons = label()
        self._why = section(_("Why, and how sure"), self.reasons)
        self.widget = column(
            *(self.head, self.sure, self.in_views, self.thumbnails, self.notes, self._why, self.aside, self.facts)
        )
        self.widget.hide()

    def show(self, result: PatientResult | None) -> None:
        self.widget.visible = result is not None
        if result is None:
            return
        prediction = result.prediction
        shown = prediction or result.measurement
        self.synthetic.say(SYNTHETIC if shown.synthetic else "")
        # A button takes the place of the advice to set an option.
        self.warnings.say(bullets(warning for warning in shown.warnings if "`accept`" not in warning))
        if prediction:
            self.verdict.text, facts = prediction.verdict, model_facts(prediction.model)
            sure, reasons = plausible_line(prediction), reason_sentences(prediction)
        else:
            self.verdict.text, facts = _("{count} features measured.").format(count=len(shown.features)), {}
            sure = _("A prediction needs a model. Train one on the Cohort tab, or open a colleague's .brainrad file.")
            reasons = ()
        _put(self.sure, sure)
        self.reasons.text, self._why.visible = "\n\n".join(reasons), bool(reasons)
        self.published.text = published_line(prediction) if prediction else ""
        self.aside.visible = bool(self.published.text)
        _put(self.notes, "\n".join(shown.notes))
        self._show_bars(prediction)
        self._show_outlines(result.measurement.outlines)
        show_facts(self.facts, facts)

    def mark(self, *, stale: bool) -> None:
        self.stale.say(_("Out of date: the inputs have changed since this result.") if stale else "")
        for part in (self._answer, self.sure, self.reasons, self.published, self.thumbnails):
            part.enabled = not stale

    def mark_viewed(self, viewed: Outline | None) -> None:
        """Say which outline the slice views show in place of the user's segments."""
        self.viewed = viewed
        for outline, tile in self.tiles.items():
            tile.checked = outline is viewed
        if viewed:
            text = _("The views show the outlines as measured on {sequence}.")
            self.in_views.text = text.format(sequence=viewed.sequence)
        else:
            self.in_views.text = _("Click a picture to check its outline on every slice.")

    def _show_bars(self, prediction: Prediction | None) -> None:
        clear(self.bars)
        probabilities = prediction.shown if prediction else {}
        self.bars.visible = bool(probabilities)
        if not prediction:
            return
        colors, layout = class_colors(list(prediction.model.classes)), self.bars.layout()
        for line, name in enumerate(probabilities):
            bar = qt.QProgressBar()
            bar.setRange(0, 1000)
            bar.minimumWidth = 30
            bar.value, bar.textVisible, bar.maximumHeight = round(1000 * probabilities[name]), False, 12
            bar.styleSheet = (
                "QProgressBar { border: none; background: rgba(128, 128, 128, 50) }"
                f"QProgressBar::chunk {{ background: {colors[name]} }}"
                "QProgressBar::chunk:disabled { background: gray }"
            )
            title, share = label(class_name(prediction.model, name)), label(prediction.percent_of(name), bold=True)
            spread = prediction.range_of(name) or share.text
            moved = label(f"({spread})" if spread != share.text else "")
            moved.toolTip = tip(_("The range under changes of the outlines by about a millimeter."))
            share.alignment = qt.Qt.AlignRight | qt.Qt.AlignVCenter
            for place, cell in enumerate((title, bar, share, moved)):
                if cell is not bar:
                    cell.wordWrap = False
                    cell.minimumWidth = min(cell.sizeHint.width(), 190)
                layout.addWidget(cell, line, place)
        layout.setColumnStretch(1, 1)

    def _show_outlines(self, outlines: Sequence[Outline]) -> None:
        if outlines is self._outlines:
            return
        self._outlines = outlines
        clear(self.thumbnails)
        ordered = sorted(outlines, key=lambda one: (one.region != TUMOR, one.region))
        self.tiles = {outline: self._tile(outline) for outline in ordered}
        for index, tile in enumerate(self.tiles.values()):
            self.thumbnails.layout().addWidget(tile, *divmod(index, _THUMBNAILS_PER_ROW), qt.Qt.AlignHCenter)
        self.thumbnails.layout().setColumnStretch(_THUMBNAILS_PER_ROW, 1)
        self.mark_viewed(None)
        # Twice the size, for fine screens.
        size = 2 * _THUMBNAIL
        self.drawing.run(lambda: [thumbnail(cropped(outline, size), size) for outline in ordered], self._show_pictures)

    def _show_pictures(self, pictures: Sequence[bytes]) -> None:
        for tile, picture in zip(self.tiles.values(), pictures, strict=True):
            tile.setIcon(qt.QIcon(pixmap(picture)))

    def _tile(self, outline: Outline) -> Any:
        tile = qt.QToolButton()
        moved = "\n" + _("moved {mm} mm").format(mm=round(outline.moved_mm)) if outline.moved_mm else ""
        region = {TUMOR: _("tumor"), PARENCHYMA: _("parenchyma")}.get(outline.region, outline.region)
        region = re.sub(r"^ring(\d+)$", _("{mm} mm ring").format(mm=r"\1"), region)
        tile.text = f"{outline.sequence} {region}{moved}"
        blank = qt.QPixmap(_THUMBNAIL, _THUMBNAIL)
        blank.fill(qt.QColor("black"))
        tile.setIcon(qt.QIcon(blank))
        tile.setIconSize(qt.QSize(_THUMBNAIL, _THUMBNAIL))
        tile.setSizePolicy(qt.QSizePolicy.Fixed, qt.QSizePolicy.Minimum)
        tile.toolButtonStyle, tile.autoRaise = qt.Qt.ToolButtonTextUnderIcon, True
        tile.checkable = True
        tile.toolTip = tip(_("What was measured, with the patient's right on the left."))
        tile.connect("clicked()", partial(self._clicked, outline))
        return tile


def _put(widget: Any, text: str) -> None:
    widget.text, widget.visible = with_field_labels(text), bool(text)
