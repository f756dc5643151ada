"""The shipped, recently trained and opened models of a study."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import qt
from slicer.i18n import tr as _

from brainrad.core.errors import BrainradError
from brainrad.gui.dialogs import open_file
from brainrad.gui.widgets import Notice, button, combo, row, tip
from brainrad.models.model import Model
from brainrad.scene.inputs import Inputs
from brainrad.scene.logic import StudyLogic
from brainrad.studies.shipped import load_model

_MAX_RECENT = 8
NO_MODEL = ""


@lru_cache(maxsize=3 * _MAX_RECENT)
def _read(path: str, modified: float | None) -> Model:
    return load_model(path)


class ModelList:
    """A model's key is its path, the study's name for the shipped one, or NO_MODEL."""

    def __init__(self, logic: StudyLogic, notice: Notice, changed: Callable[[], object]) -> None:
        self._logic, self._notice, self._changed = logic, notice, changed
        self._setting = f"BrainTumorRadiomics/RecentModels/{logic.study.name}"
        self._keys: list[str] = []
        self.box = combo(_("The model to apply. Models that you train on the Cohort tab, or open, are listed here."))
        self.box.connect("activated(int)", lambda index: self.pick(self._keys[index]))
        self.open = button(_("Open..."), _("Open a .brainrad model file."), self._open)
        self.widget = row(self.box, self.open)
        self.restore(None, Inputs(), {})

    @property
    def model(self) -> Model | None:
        return self._load(self.key) if self.key else None

    def restore(self, key: str | None, inputs: Inputs, kept: Mapping[str, Model]) -> None:
        """Take up a scene's choice, if it has one. `kept` is the scene's own copy of a model, for want of its file."""
        self._inputs, self.key = inputs, key or NO_MODEL
        self._kept = {
            name: model for name, model in kept.items() if not (name == self._logic.study.name or Path(name).is_file())
        }
        self._fill()
        self._select(key if key in self._keys else self._first(synthetic=False))
        # The volumes for which the user made the present choice.
        self._chosen_for = list(inputs.volumes.values()) if key == self.key else None

    def add(self, path: Path) -> None:
        """List a model first, and select it unless it is synthetic and the patient is not."""
        key = str(path.absolute())
        self._logic.check_model(self._load(key))
        recent = dict.fromkeys([key, *self._recent()])
        qt.QSettings().setValue(self._setting, json.dumps(list(recent)[:_MAX_RECENT]))
        self._fill()
        self._select(key)
        self._chosen_for = None
        self.choose_for(self._inputs)
        self._changed()

    def choose_for(self, inputs: Inputs) -> None:
        """A synthetic model stays selected for phantoms only, unless the user picked it for these very volumes."""
        self._inputs = inputs
        if not inputs.volumes or self._chosen_for == list(inputs.volumes.values()):
            return
        if not inputs.synthetic and self.key in self._synthetic:
            self._select(self._first(synthetic=False))
        elif inputs.synthetic and not self.key:
            self._select(self._first(synthetic=True))

    def _recent(self) -> list[str]:
        return list(json.loads(qt.QSettings().value(self._setting) or "[]"))

    def _load(self, key: str) -> Model:
        if key in self._kept:
            return self._kept[key]
        return _read(key, Path(key).stat().st_mtime if key != self._logic.study.name and Path(key).is_file() else None)

    def _fill(self) -> None:
        study = self._logic.study
        titles = {study.name: _("Shipped model")} if study.ships_model else {}
        self._synthetic: set[str] = set()
        for key in dict.fromkeys(filter(None, [*self._recent(), self.key, *self._kept])):
            # A file that has gone is left off the list, and returns when its drive does.
            with suppress(BrainradError):
                if key not in titles and (model := self._load(key)).study == study.name:
                    titles[key] = _title(Path(key), model)
                    if model.synthetic:
                        self._synthetic.add(key)
        titles[NO_MODEL] = _("None: only measure the features")
        self._keys = list(titles)
        self.box.clear()
        for index, (key, title) in enumerate(titles.items()):
            self.box.addItem(title)
            self.box.setItemData(index, tip(key or title), qt.Qt.ToolTipRole)

    def _first(self, *, synthetic: bool) -> str:
        return next(key for key in self._keys if not key or (key in self._synthetic) == synthetic)

    def _select(self, key: str) -> None:
        self.key = key
        self.box.currentIndex = self._keys.index(key)

    def pick(self, key: str) -> None:
        self._select(key)
        self._chosen_for = list(self._inputs.volumes.values())
        self._changed()

    def _open(self) -> None:
        if path := open_file(self.widget, _("Open a model"), _("Models") + " (*.brainrad)"):
            with self._notice.catching():
                self.add(path)
                self.pick(str(path.absolute()))


def _title(path: Path, model: Model) -> str:
    name = path.parent.name if path.name == "model.brainrad" else path.stem
    text = _("Synthetic: {name} ({count} phantoms)") if model.synthetic else _("{name} ({count} patients)")
    return text.format(name=name, count=sum(model.counts))
