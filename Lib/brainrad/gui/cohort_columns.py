"""The step in which the label, the positive class and the clinical predictors are chosen from the data."""

from collections import Counter
from collections.abc import Iterable, Mapping

from slicer.i18n import tr as _

from brainrad.cohort.find import NO_LABELS
from brainrad.cohort.labels import known_variables
from brainrad.core.errors import BrainradError
from brainrad.core.text import listed
from brainrad.gui.options_form import OptionsForm
from brainrad.gui.widgets import ERROR, Notice, column, label, section, with_field_labels
from brainrad.scene.cohort_check import CohortCheck
from brainrad.scene.cohort_table import class_counts, class_problem
from brainrad.studies.classes import class_of, find_classes
from brainrad.studies.study import Study
from brainrad.tables.columns import ColumnRoles
from brainrad.tables.save import row_roles
from brainrad.tables.values import ROLE_SETTINGS

_MAX_TICKS = 60


class ColumnsStep:
    def __init__(self, extraction: OptionsForm, training: OptionsForm) -> None:
        self._extraction, self._training = extraction, training
        # The training patients of each class, and why they cannot be trained on.
        self.counts: Mapping[str, int] = {}
        self.blocker = ""
        for name in (*ROLE_SETTINGS.values(), "clinical", "exclude"):
            extraction.offer(name, {})
        for name in ("positive", "force"):
            training.offer(name, {})
        self.problem, self.classes, self.own, self.notes = Notice(ERROR), label(), label(), label()
        main = extraction.rows("label_column")
        training.rows("positive", into=main)
        extraction.rows("clinical", into=main)
        self._features = extraction.rows("features", hints={"features": _("None")})
        roles = extraction.rows("id_column", "site_column", "split_column", "group", "exclude")
        self.more = section(_("Patient, site, split and other columns"), roles, self._features, self.notes)
        self.widget = column(self.problem.widget, self.classes, main, self.own, self.more)

    def show(self, study: Study, check: CohortCheck) -> None:
        choices = check.choices
        taken, categories = (choices.taken, choices.categories) if choices else ({}, {})
        for role, name in ROLE_SETTINGS.items():
            if name in ("id_column", "group"):
                titles = {title: title for title in (choices.ids if choices else ())}
            else:
                titles = {title: f"{title}: {listed(values, 4)}" for title, values in categories.items()}
            found = _("{title} (found by its name)").format(title=taken[role]) if role in taken else _("None")
            self._extraction.offer(name, {None: found, **titles})
        self._extraction.offer("exclude", _ticks([*choices.clinical, *taken.values()] if choices else ()))
        label_column = self._extraction.get("label_column") or taken.get("label")
        if check.rows:
            entries = [row.entry for row in check.rows if not row.problems]
            self.counts, variables = class_counts(study, entries), row_roles(known_variables(entries), ()).unused
        else:
            self.counts = Counter[str]()
            for text, count in categories.get(str(label_column), {}).items():
                self.counts[class_of(text, study.classes, study.aliases)] += count
            variables = tuple(title for title in (choices.clinical if choices else ()) if title != label_column)
        recorded = check.table.clinical if check.table and not check.rows else ()
        own = ColumnRoles(unused=variables).with_predictors((*study.predictors, *recorded)).clinical
        own = tuple(name for name in own if name not in self._extraction.get("exclude"))
        self._extraction.offer("clinical", _ticks(name for name in variables if name not in own))
        self._training.offer("force", _ticks([*own, *self._extraction.get("clinical")]))
        self.own.text = _("Clinical predictors of the study or the table: {names}.").format(names=listed(own, 12))
        self.own.visible, self._features.visible = bool(own), not check.rows
        self._show_classes(study, check)
        notes = check.matching.cohort.notes if check.matching.cohort else ()
        self.notes.text = with_field_labels(" ".join(note for note in notes if note != NO_LABELS))

    def _show_classes(self, study: Study, check: CohortCheck) -> None:
        positives: dict[str | None, str] = {}
        if len(self.counts) == 2:
            try:
                default = _("{label} (by default)").format(label=list(find_classes(self.counts, study, None))[-1])
            except BrainradError:
                default = _("Choose...")
            positives = {None: default, **{name: name for name in self.counts}}
        self._training.offer("positive", positives)
        sizes = listed((f"{name} ({count})" for name, count in self.counts.items()), 12)
        heading = _("Patients to train on: {sizes}.") if check.rows else _("Rows of each class: {sizes}.")
        self.classes.text, self.classes.visible = heading.format(sizes=sizes), bool(self.counts)
        self.blocker = class_problem(study, self.counts, self._training.get("positive"))
        has_data = bool(check.rows or check.choices)
        self.problem.say(check.matching.error or (self.blocker if has_data else ""))
        if check.matching.error:
            self.more.collapsed = False


def _ticks(names: Iterable[str]) -> dict[str, str]:
    return {name: name for name in list(names)[:_MAX_TICKS]}
