"""A row of steps that show their state, above the page of the present one."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

import qt

from brainrad.gui.widgets import ERROR, NOTE, WARNING, caption, column, row, tip

State = Literal["waiting", "next", "done", "warning", "problem"]
DONE = (0, 158, 115)
_MARKS = {"done": "✓ ", "warning": "✓ ", "problem": "! "}
_TINTS = {"next": NOTE, "done": DONE, "warning": WARNING, "problem": ERROR}


class Steps:
    def __init__(self, pages: Sequence[tuple[str, Any]]) -> None:
        self._titles, self._pages = [title for title, _page in pages], [page for _title, page in pages]
        self.buttons, self._bars = [qt.QToolButton() for _page in pages], [qt.QWidget() for _page in pages]
        self.states: list[State] = ["waiting"] * len(pages)
        self.current = 0
        for index, (button, bar) in enumerate(zip(self.buttons, self._bars, strict=True)):
            button.checkable = bar.autoFillBackground = True
            button.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Fixed)
            button.connect("clicked()", partial(self.show, index))
            bar.setFixedHeight(4)
        self.header = row(*(column(*pair) for pair in zip(self.buttons, self._bars, strict=True)))
        for index in range(len(pages)):
            self.header.layout().setStretch(index, 1)
            self.buttons[index].parent().layout().setSpacing(1)
            self.set_state(index, "waiting")
        self.body = column(*self._pages)
        self.show(0)

    def show(self, index: int) -> None:
        self.current = index
        for position, (button, page) in enumerate(zip(self.buttons, self._pages, strict=True)):
            button.checked = page.visible = position == index
            font = qt.QFont()
            font.setBold(position == index)
            button.setFont(font)

    def set_state(self, index: int, state: State, words: str = "") -> None:
        """Mark a step, with a word or two under its title."""
        self.states[index] = state
        self.buttons[index].text = caption(f"{index + 1} {self._titles[index]}\n{_MARKS.get(state, '')}{words or ' '}")
        self.buttons[index].toolTip = tip(f"{self._titles[index]}: {words}") if words else ""
        palette = qt.QPalette()
        palette.setColor(qt.QPalette.Window, qt.QColor(*_TINTS.get(state, (128, 128, 128, 70))))
        self._bars[index].setPalette(palette)
