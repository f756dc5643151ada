"""Small parts that the tabs share. Qt takes text that looks like HTML for HTML, so none is given the chance."""

import html
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

import ctk
import qt
import slicer
from slicer.i18n import tr as _

from brainrad.core.errors import BrainradError, explain_lack_of_memory
from brainrad.core.options import all_settings
from brainrad.core.packages import explain_missing_packages
from brainrad.core.settings import spell_settings

# Tints over the theme's own background, which suit light and dark alike.
ERROR, WARNING, NOTE = (213, 60, 40), (230, 159, 0), (86, 150, 220)


Tint = tuple[int, int, int]


def label(text: str = "", *, bold: bool = False) -> Any:
    widget = qt.QLabel(text)
    widget.setTextFormat(qt.Qt.PlainText)
    widget.setTextInteractionFlags(qt.Qt.TextSelectableByMouse)
    widget.wordWrap = True
    # A long path must not widen the module panel.
    widget.minimumWidth = 1
    if bold:
        font = qt.QFont()
        font.setBold(True)
        widget.setFont(font)
    return widget


def with_field_labels(message: str) -> str:
    """Call each setting that a message names by the label of its field."""
    return spell_settings(message, _field_labels())


@cache
def _field_labels() -> dict[str, str]:
    return {name: f"“{_(setting.label)}”" for name, setting in all_settings().items()}


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"• {line}" for line in lines)


def tip(text: str) -> str:
    """Make a tooltip that shows `text` as it is, wrapped."""
    return f"<p>{html.escape(text).replace(chr(10), '<br>')}</p>"


def caption(text: str) -> str:
    """Escape text for a button or a menu, where & would mark a shortcut."""
    return text.replace("&", "&&")


def button(text: str, tooltip: str, clicked: Callable[[], object]) -> Any:
    widget = qt.QPushButton(text)
    widget.toolTip = tip(tooltip)
    widget.connect("clicked()", clicked)
    return widget


def text_field(hint: str, tooltip: str, edited: Callable[[], object]) -> Any:
    widget = qt.QLineEdit()
    widget.placeholderText, widget.toolTip = hint, tip(tooltip)

    def finished() -> None:
        # Qt also reports a field that merely lost the focus.
        if widget.modified:
            widget.modified = False
            edited()

    widget.connect("editingFinished()", finished)
    return widget


def combo(tooltip: str) -> Any:
    """Make a list that takes the width that it is given, whatever it holds."""
    widget = qt.QComboBox()
    widget.toolTip = tip(tooltip)
    widget.sizeAdjustPolicy = qt.QComboBox.AdjustToMinimumContentsLengthWithIcon
    widget.minimumContentsLength = 6
    widget.setSizePolicy(qt.QSizePolicy.Expanding, qt.QSizePolicy.Fixed)
    return widget


def node_combo(scene: Any, kind: str, tooltip: str) -> Any:
    widget = slicer.qMRMLNodeComboBox()
    widget.nodeTypes = [kind]
    widget.showChildNodeTypes = widget.addEnabled = widget.removeEnabled = widget.selectNodeUponCreation = False
    widget.noneEnabled = True
    widget.toolTip = tip(tooltip)
    widget.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Fixed)
    widget.minimumWidth = 80
    widget.setMRMLScene(scene)
    return widget


def _box(layout: Any, widgets: tuple[Any, ...]) -> Any:
    widget = qt.QWidget()
    widget.setLayout(layout)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(4)
    for child in widgets:
        layout.addWidget(child)
    return widget


def row(*widgets: Any) -> Any:
    return _box(qt.QHBoxLayout(), widgets)


def column(*widgets: Any) -> Any:
    return _box(qt.QVBoxLayout(), widgets)


def grid() -> Any:
    return _box(qt.QGridLayout(), ())


def form() -> Any:
    widget = _box(qt.QFormLayout(), ())
    widget.layout().fieldGrowthPolicy = qt.QFormLayout.AllNonFixedFieldsGrow
    return widget


def section(title: str, *widgets: Any) -> Any:
    """Make a part that starts folded."""
    widget = ctk.ctkCollapsibleButton()
    widget.text = title
    qt.QVBoxLayout(widget).addWidget(column(*widgets))
    widget.collapsed, widget.collapsedHeight = True, 0
    return widget


def clear(widget: Any) -> None:
    layout = widget.layout()
    while layout.count():
        child = layout.takeAt(0).widget()
        child.hide()
        child.deleteLater()


def show_facts(widget: Any, facts: Mapping[str, str]) -> None:
    """Fill a grid with a heading and a text on each line."""
    clear(widget)
    for line, (heading, text) in enumerate(facts.items()):
        widget.layout().addWidget(qt.QLabel(f"{heading}:"), line, 0, qt.Qt.AlignTop)
        widget.layout().addWidget(label(text), line, 1)
    widget.layout().setColumnStretch(1, 1)


def soon(action: Callable[[], object], milliseconds: int, parent: Any = None) -> Any:
    """Make a timer that calls `action` once, so long after it was last started."""
    timer = qt.QTimer(parent)
    timer.setSingleShot(True)
    timer.setInterval(milliseconds)
    timer.connect("timeout()", action)
    return timer


def reveal(widget: Any, *, at_top: bool = False) -> None:
    """Scroll the module panel to `widget`, once the layout has made room for it."""

    def scroll() -> None:
        timer.deleteLater()
        # Another module may be showing by now, and Qt crashes on mapping to a widget that is no ancestor.
        if not area.isAncestorOf(widget):
            return
        if at_top:
            area.verticalScrollBar().value = widget.mapTo(area.widget(), qt.QPoint(0, 0)).y() - 4
        else:
            area.ensureWidgetVisible(widget, 0, 4)

    if area := scroll_area(widget):
        timer = soon(scroll, 50, widget)
        timer.start()


def scroll_area(widget: Any) -> Any:
    """Return the module panel's scroll area, while `widget` is in it."""
    area = widget.parent()
    while area and not area.inherits("QScrollArea"):
        area = area.parent()
    return area


def is_dark() -> bool:
    return qt.QApplication.palette().color(qt.QPalette.Window).lightness() < 128


class Notice:
    """A tinted message, which takes no room while it is empty."""

    def __init__(self, tint: Tint = NOTE) -> None:
        self.widget, self._tint = label(), tint
        self.widget.autoFillBackground, self.widget.margin = True, 4
        self.say("")

    @property
    def text(self) -> str:
        return str(self.widget.text)

    def say(self, text: str, tint: Tint | None = None) -> None:
        # A style sheet would keep the text's color through a change of theme.
        palette = qt.QPalette()
        palette.setColor(qt.QPalette.Window, qt.QColor(*(tint or self._tint), 70))
        self.widget.setPalette(palette)
        self.widget.text = with_field_labels(text)
        self.widget.visible = bool(text)

    def fail(self, error: Exception) -> None:
        self.say(str(error), ERROR)
        reveal(self.widget)

    @contextmanager
    def catching(self) -> Iterator[None]:
        """Show what the user can put right here, and not only in the console."""
        try:
            with explain_missing_packages(), explain_lack_of_memory():
                yield
        except BrainradError as error:
            self.fail(error)
