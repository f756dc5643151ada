"""The title and the classes of a custom study, and its file."""

from collections.abc import Callable
from dataclasses import replace

from slicer.i18n import tr as _

from brainrad.cohort.recipe import chosen_recipe
from brainrad.core.options import ExtractOptions, StudyOptions, TrainOptions
from brainrad.core.parameters import FILTERS
from brainrad.gui.dialogs import open_file, save_as
from brainrad.gui.options_form import OptionsForm
from brainrad.gui.widgets import Notice, button, form, row, section, text_field
from brainrad.studies.custom import CUSTOM, StudyDefinition, custom_study, read_study, save_study


class StudyForm:
    """The sequences, rings, filters and clinical variables of a study's file go to the fields of the later steps."""

    def __init__(
        self, extraction: OptionsForm, training: OptionsForm, notice: Notice, changed: Callable[[], object]
    ) -> None:
        self._extraction, self._training, self._notice, self._changed = extraction, training, notice, changed
        self.definition = StudyDefinition()
        self.title = text_field(_("Such as Glioma grade"), _("The title of the report and the model."), self._edited)
        self.classes = text_field(
            _("The labels that the patients have"),
            _("Optional, such as: low, high. Or with full names: 1=grade I, 2=grade II. Of two, the positive is last."),
            self._edited,
        )
        self.open = button(_("Open..."), _("Open a study's file."), self._open)
        self.save = button(
            _("Save..."),
            _("Save the title, classes, sequences, regions, features and clinical predictors as a study's file."),
            self._save,
        )
        rows = form()
        rows.layout().addRow(_("Title:"), row(self.title, self.open))
        rows.layout().addRow(_("Classes:"), row(self.classes, self.save))
        self.widget = section(_("Study"), rows)
        self.widget.collapsed = False

    def restore(self, definition: StudyDefinition | None) -> None:
        self.definition = definition = definition or StudyDefinition()
        self.title.text = "" if definition.title == CUSTOM.title else definition.title
        pairs = definition.classes.items()
        self.classes.text = ", ".join(label if label == name else f"{label}={name}" for label, name in pairs)

    def _edited(self) -> None:
        self._notice.say("")
        with self._notice.catching():
            self.definition = replace(self.definition, title=self.title.text.strip() or CUSTOM.title)
            classes = custom_study(StudyOptions(classes=self.classes.text)).classes
            self.definition = replace(self.definition, classes=classes)
            self._changed()

    def _open(self) -> None:
        if not (path := open_file(self.open, _("Open a study"), f"{_('Studies')} (*.json)")):
            return
        with self._notice.catching():
            opened = StudyDefinition.of(read_study(path))
            recipe = opened.recipe
            filters = tuple(name for name, image in FILTERS.items() if image in recipe.filters)
            if len(filters) == len(recipe.filters):
                recipe = replace(recipe, filters=())
            else:
                filters = ()
            shown = {"rings": recipe.rings, "filters": filters, "location": recipe.location, "sequences": ()}
            shown |= {"clinical": opened.clinical, "params": None, "tumor_includes": None}
            self._extraction.restore(self._extraction.values() | shown)
            self._training.restore(self._training.values() | {"force": opened.force, "positive": None})
            self.restore(replace(opened, clinical=(), force=(), recipe=replace(recipe, rings=(), location=False)))
            self._changed()

    def _save(self) -> None:
        if not (path := save_as(self.save, _("Save the study"), "study.json", {".json": _("Study")})):
            return
        with self._notice.catching():
            options = ExtractOptions.from_keywords(self._extraction.values())
            training = TrainOptions.from_keywords(self._training.values())
            classes = sorted(self.definition.classes.items(), key=lambda pair: pair[0] == training.positive)
            whole = replace(
                self.definition,
                classes=dict(classes),
                clinical=options.clinical,
                force=training.force,
                recipe=chosen_recipe(self.definition.study, options, options.regions or ()),
            )
            save_study(whole.study, path, overwrite=True)
            self._notice.say(_("Saved {path}.").format(path=path))
