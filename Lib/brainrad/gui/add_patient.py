"""Add the loaded patient to a feature table, for cases that come from the DICOM browser one by one."""

from collections.abc import Callable
from pathlib import Path

import qt
from slicer.i18n import tr as _

from brainrad.core.case import Case
from brainrad.core.errors import InputError
from brainrad.core.recipe import Recipe
from brainrad.features.row import measure
from brainrad.gui.dialogs import agree
from brainrad.gui.install import packages_ready
from brainrad.gui.patient_tab import PatientTab
from brainrad.gui.tasks import Background
from brainrad.gui.widgets import WARNING, Notice, button, combo, form, section, tip
from brainrad.scene.inputs import reference_volume_warnings, to_case
from brainrad.studies.study import Study
from brainrad.tables.sheet import read_sheet
from brainrad.tables.stamp import take_stamp


class AddPatient:
    def __init__(
        self, study: Study, patient: PatientTab, table: Callable[[], Path | None], added: Callable[[], object]
    ) -> None:
        self._study, self._patient, self._table, self._grown = study, patient, table, added
        self._number = 0
        self.notice = Notice()
        self.adding = Background(self.notice.fail)
        self.name, self.label = qt.QLineEdit(), combo(_("The patient's diagnosis or outcome. You may type another."))
        self.name.toolTip = tip(_("The id that goes into the table. Use a study number, not a name."))
        self.label.editable = True
        self.label.addItems(["", *study.classes])
        self.add = button(
            _("Add to the feature table"),
            _("Measure the patient who is chosen on the Patient tab, and add a row to the table above."),
            self._add,
        )
        rows = form()
        rows.layout().addRow(_("Patient id:"), self.name)
        rows.layout().addRow(_("Label:"), self.label)
        self.widget = section(_("Add the loaded patient"), rows, self.add, self.notice.widget)

    def refresh(self) -> None:
        """Clear the id and the label when the patient changes."""
        if self._number != self._patient.selection.patient_number:
            self._number = self._patient.selection.patient_number
            self.name.text, self.label.currentText = "", ""

    def _add(self) -> None:
        self.notice.say("")
        with self.notice.catching():
            self._patient.refresh()
            name, label = self.name.text.strip(), self.label.currentText.strip()
            if missing := self._patient.selection.missing():
                raise InputError(_("On the Patient tab: {missing}").format(missing=missing))
            if not (name and label):
                raise InputError(_("Give the patient an id and a label."))
            if self.adding.busy or not (packages_ready(self.notice) and (path := self._table())):
                return
            stamp, sheet = take_stamp(read_sheet(path)) if path.exists() else (None, None)
            known = sheet and name.casefold() in map(str.casefold, sheet.columns.get("patient", ()))
            if known and not agree(self.widget, _("The table already has {name}. Replace that row?").format(name=name)):
                return
            # An existing table's own settings hold for every row.
            recipe, case = (stamp and stamp.recipe) or self._study.recipe, to_case(self._study, self._patient.inputs)
            warnings = reference_volume_warnings(self._study, self._patient.inputs)
            self.notice.say(_("Measuring..."))
            self.adding.run(
                lambda: _append(path, name, label, case, recipe, replace=bool(known)),
                lambda added: self._added(name, added[0], (*added[1], *warnings)),
            )

    def _added(self, name: str, count: int, warnings: tuple[str, ...]) -> None:
        text = _("Added {name}. The table now has {count} patients.").format(name=name, count=count)
        self.notice.say("\n".join([text, *warnings]), WARNING if warnings else None)
        self._grown()


def _append(
    path: Path, name: str, label: str, case: Case, recipe: Recipe, *, replace: bool
) -> tuple[int, tuple[str, ...]]:
    from brainrad.tables.write import add_patient

    measurement = measure(case, recipe)
    table = add_patient(path, name, label, measurement, recipe, case.clinical, replace=replace)
    return table.frame["patient"].nunique(), measurement.warnings
