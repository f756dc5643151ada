"""One patient: from the selectors through Apply to the result."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import qt
from slicer.i18n import tr as _

from brainrad.core.case import TUMOR, Case, Mask
from brainrad.core.errors import BrainradError
from brainrad.core.measurement import Outline
from brainrad.features.row import placed_parenchyma
from brainrad.gui.charts_tab import ChartsTab
from brainrad.gui.clinical_form import ClinicalForm
from brainrad.gui.exports import Exports
from brainrad.gui.extractor import Extractor
from brainrad.gui.inputs_form import InputsForm
from brainrad.gui.model_list import ModelList
from brainrad.gui.patient_checks import OverruleOffer
from brainrad.gui.patient_folder import FolderOpener
from brainrad.gui.patient_views import MeasuredView
from brainrad.gui.result_view import ResultView
from brainrad.gui.tasks import Background
from brainrad.gui.views import look_at
from brainrad.gui.widgets import ERROR, Notice, button, column, reveal, row, tip
from brainrad.models.prior import with_prior
from brainrad.scene.inputs import Inputs, reference_volume_warnings, to_case
from brainrad.scene.logic import StudyLogic
from brainrad.scene.outputs import ALL_FEATURES, PATIENT
from brainrad.scene.patients import add_phantom
from brainrad.scene.result import PatientResult, change_token, fingerprint, measure_patient
from brainrad.scene.selection import InputSelection
from brainrad.studies.custom import CUSTOM
from brainrad.studies.patient import perturbed_rows, recipe_of


class PatientTab:
    def __init__(self, logic: StudyLogic, charts: ChartsTab, changed: Callable[[], object]) -> None:
        self._logic, self._charts, self._changed = logic, charts, changed
        self.selection = InputSelection(logic.scene, logic.study, translate=_)
        self.result: PatientResult | None = None
        self.stale = self._is_reopened = False
        # The change token of the inputs that `result` belongs to.
        self._token: object = None
        # That of the inputs that were last applied, whether or not they were refused.
        self._applied: object = None
        self.status, self.error = Notice(), Notice(ERROR)
        self.measuring, self.ranging = Background(self._failed), Background(self._failed)
        self.form = InputsForm(self.selection, self.error, self._edited)
        self.models = ModelList(logic, self.error, self._edited)
        self.form.add_row(_("Model:"), self.models.widget)
        self.prior = qt.QLineEdit()
        self.prior.placeholderText = _("As in the training patients")
        self.prior.toolTip = tip(
            _("Each class's share of your patients, such as MB=40%, EP=10%. A share of 0 rules a class out.")
        )
        self.prior.connect("editingFinished()", self._edited)
        self._prior_heading = self.form.add_row(_("Local mix:"), self.prior)
        self.clinical = ClinicalForm(logic.study, self._entered)
        self.clinical.widget.layout().setColumnMinimumWidth(0, self.form.heading_width)
        self.folder = FolderOpener(self.selection, self.measuring, self.adopt, self._edited)
        # One is for a refusal to measure, and one for a refusal to diagnose.
        self.refusal, self.objection = OverruleOffer(self._overrule), OverruleOffer(self._overrule)
        self.undo = button(_("Apply every check again"), _("Take back what you overruled."), self._undo)
        self.result_view = ResultView(self._clicked, self.objection.widget)
        self.apply = button(_("Apply"), _("Measure the patient and apply the model."), self._apply)
        self.sample = button(
            _("Load a phantom patient"), _("Add a synthetic patient to practice on."), self.load_phantom
        )
        self.exports = Exports()
        self._busy = qt.QProgressBar()
        self._busy.setRange(0, 0)
        self.extractor = Extractor(logic.outputs, self.measuring, self.error, self.refresh)
        self.plain, self.whole = qt.QRadioButton(_("Features of any volume")), qt.QRadioButton(_("Prediction"))
        for mode in (self.plain, self.whole):
            mode.connect("clicked()", self._edited)
        self._modes = row(self.plain, self.whole)
        # The model for which the mode was last set, and the patient whose segmentation the views show.
        self._mode_for: str | None = None
        self._viewed: tuple[int, Any] = (0, None)
        self._study_inputs = column(
            *(self.form.widget, self.clinical.widget, self.form.more, self.apply, self.status.widget, self.undo)
        )
        self._study_outputs = column(self.result_view.widget, self.exports.widget)
        self._refused = column(self.error.widget, self.refusal.widget)
        self.widget = column(
            *(self._modes, row(self.folder.button, self.sample), self._study_inputs, self.extractor.widget),
            *(self._busy, self._refused, self.folder.widget, self._study_outputs),
        )
        self.measured = MeasuredView(logic.scene, self.widget, self.result_view.mark_viewed)

    @property
    def inputs(self) -> Inputs:
        return replace(self.selection.inputs, clinical=self.clinical.values())

    def refresh(self) -> None:
        """Bring everything in line with the scene."""
        if self._is_reopened:
            self._is_reopened = False
            self._logic.outputs.restore_series()
        self.selection.refresh()
        self.models.choose_for(self.selection.inputs)
        with suppress(BrainradError):  # The status says why a model cannot be read.
            if self.selection.follow_model(self.models.model):
                self.selection.refresh()
        missing = self._show_inputs()
        stale = self.result is not None and not self._follow(self.result)
        if stale != self.stale:
            self.stale = stale
            self.result_view.mark(stale=stale)
            self._charts.mark(stale=stale)
            self.measured.clear()
        self._follow_patient()
        self._show_mode()
        self.folder.refresh()
        if not self.error.text:
            self.refusal.show(())
        prediction = None if stale or not self.result else self.result.prediction
        self.objection.show(one.check for one in (prediction.objections if prediction else ()))
        self.undo.visible = bool(self.selection.inputs.options.accept)
        self.apply.enabled = not missing and not self.measuring.busy
        self._busy.visible = self.measuring.busy
        self.status.say(missing)
        self.sample.visible = not self.selection.inputs.volumes
        self.exports.show(self.result, self.selection.patient_number, stale=stale)
        self._changed()

    def adopt(self, inputs: Inputs) -> None:
        """Take up a patient who has just been loaded."""
        self.forget()
        self._logic.outputs.remove(PATIENT)
        self.selection.adopt(inputs)
        self.refresh()
        look_at(self.selection.drawing_volume(), self.selection.center())

    def load_phantom(self) -> None:
        self.adopt(add_phantom(self._logic.scene, self._logic.study))

    def restore(self, inputs: Inputs, model: str | None, result: PatientResult | None) -> None:
        """Take up a saved scene. Its result is current if the voxels and outlines are those that were measured."""
        self.forget()
        self.selection.adopt(inputs)
        self.selection.keep_gaps()
        self._viewed = (self.selection.patient_number, self.selection.segmentation)
        kept = {result.model_key: result.model} if result and result.model else {}
        self.models.restore(model, inputs, kept)
        with suppress(BrainradError):
            self.selection.follow_model(self.models.model)
        self.prior.text = result.prior if result else ""
        if result:
            self.whole.checked = True
            self._present(result)
            try:
                same = fingerprint(to_case(self._logic.study, inputs)) == result.fingerprint
            except BrainradError:
                same = False
            self._token = self._applied = change_token(inputs) if same else None
        self.refresh()
        self._charts.mark(stale=self.stale)
        # Slicer has not finished loading yet.
        self._is_reopened = True

    def forget(self) -> None:
        self.measuring.drop()
        self.ranging.drop()
        self.error.say("")
        self.measured.clear()
        self._present(None)
        if self.widget.visible:
            reveal(self.widget.parent(), at_top=True)

    def close(self) -> None:
        self.measured.close()
        for task in (self.measuring, self.ranging, self.exports.writing):
            task.close()

    def _show_mode(self) -> None:
        """Without a model, a custom study starts as a plain extractor."""
        is_custom = self._logic.study.name == CUSTOM.name
        if self._mode_for != self.models.key:
            self._mode_for = self.models.key
            # Choosing no model in the list must not take the list away.
            is_first = not (self.plain.checked or self.whole.checked)
            (self.plain if is_custom and is_first and not self.models.key else self.whole).checked = True
        self._modes.visible, self.extractor.widget.visible = is_custom, self.plain.checked
        self._study_inputs.visible = self._study_outputs.visible = self.whole.checked
        if self.plain.checked:
            self.extractor.refresh(self.selection.drawing_volume())

    def _follow_patient(self) -> None:
        """Neither the last patient's outlines nor a refusal of their scans stays up for the next patient."""
        (number, before), now = self._viewed, self.selection.segmentation
        is_other = number != self.selection.patient_number
        self._viewed = (self.selection.patient_number, now if is_other else now or before)
        if is_other:
            self.error.say("")
        if is_other and before not in (None, now) and self.selection.inputs.volumes:
            self.measured.clear()
            for node in (before, now):
                if node and node.GetScene():
                    node.SetDisplayVisibility(node is now)
            look_at(self.selection.drawing_volume(), self.selection.center())

    def _show_inputs(self) -> str:
        """Show the inputs, and return what Apply still lacks."""
        model, problem = None, self.selection.missing()
        try:
            model = self.models.model
            self.clinical.show(model, self.selection.inputs.clinical)
            self.prior.visible = self._prior_heading.visible = model is not None
            if model:
                recipe_of(model)
                with_prior(model, self.prior.text)
                model.require_inputs(sequences=self.inputs.volumes, clinical=self.inputs.clinical)
        except BrainradError as error:
            problem = problem or str(error)
        recipe = (model and model.recipe) or self._logic.study.recipe
        lesions = self.result.measurement.diagnostics.get("lesions", 1) if self.result else 1
        self.form.show(includes=recipe.tumor_includes, lesions=int(lesions))
        return problem

    def _follow(self, result: PatientResult) -> bool:
        """Follow any change of the clinical values, and return whether the result belongs to the inputs."""
        if change_token(self.selection.inputs) != self._token or self.models.key != result.model_key:
            return False
        try:
            if not result.is_of(self.models.model):
                return False
            clinical, prior = self.clinical.values(), self.prior.text
            if (clinical, prior) != (result.clinical, result.prior):
                self._present(result.predicted(clinical=clinical, prior=prior), redraw=True)
        except BrainradError as error:
            self.error.say(str(error) if any(self.selection.inputs.clinical.values()) else "")
            return False
        return True

    def _edited(self) -> None:
        self.error.say("")
        self.refresh()

    def _entered(self, name: str, text: str) -> None:
        inputs = self.selection.inputs
        self.selection.inputs = replace(inputs, clinical={**inputs.clinical, name: text})
        self._edited()

    def _overrule(self, checks: tuple[str, ...]) -> None:
        """Overrule only for the very inputs that were refused."""
        inputs = self.selection.inputs
        if change_token(inputs) == self._applied:
            self.selection.inputs = inputs.with_options(accept=(*inputs.options.accept, *checks))
        self._apply()

    def _undo(self) -> None:
        self.selection.inputs = self.selection.inputs.with_options(accept=())
        self._edited()

    def _apply(self) -> None:
        self.error.say("")
        self.folder.found.collapsed = True
        self.selection.confirm()
        self.refresh()
        with self.error.catching():
            study, inputs, model, key = self._logic.study, self.inputs, self.models.model, self.models.key
            case, warnings, token = (
                to_case(study, inputs),
                reference_volume_warnings(study, inputs),
                change_token(inputs),
            )
            self._applied = token
            if self.selection.places_parenchyma:
                recipe = recipe_of(model) if model else study.recipe
                self.measuring.run(lambda: placed_parenchyma(case, recipe), lambda mask: self._placed(mask, token))
            else:
                self.measuring.run(
                    lambda: measure_patient(study, case, model=model, model_key=key, warnings=warnings),
                    lambda result: self._measured(result, case, token),
                )
        self.refresh()

    def _placed(self, parenchyma: Mask, token: object) -> None:
        """Add the segment and go on to measure, unless the inputs have changed meanwhile."""
        if change_token(self.selection.inputs) == token:
            self.selection.add_parenchyma(parenchyma)
            self._apply()
        self.refresh()

    def _failed(self, error: Exception) -> None:
        self.refresh()
        check = getattr(error, "check", None)
        # A button takes the place of the last sentence, which names an option.
        self.error.say(str(error).rpartition(" If you have looked")[0] or str(error))
        self.refusal.show([check])
        reveal(self._refused)

    def _measured(self, result: PatientResult, case: Case, token: object) -> None:
        self._token = token
        self.ranging.drop()
        with suppress(BrainradError):  # The status says what is wrong with the local mix.
            result = result.predicted(prior=self.prior.text)
        self._present(result, redraw=True, first=True)
        self.refresh()
        drawn_on = result.measurement.diagnostics.get("drawn_on")
        tumors = [outline for outline in result.measurement.outlines if outline.region == TUMOR]
        if not self.stale:
            self._view(next((outline for outline in tumors if outline.sequence == drawn_on), tumors[0]))
        reveal(self.result_view.head, at_top=True)
        if prediction := result.prediction:
            self.ranging.run(lambda: perturbed_rows(prediction.model, case), self._add_ranges)

    def _add_ranges(self, rows: tuple[dict[str, float], ...]) -> None:
        if self.result:
            self._present(self.result.predicted(perturbed=rows))
            self.refresh()

    def _present(self, result: PatientResult | None, *, redraw: bool = False, first: bool = False) -> None:
        """Show a result in the panel and offer its charts. `redraw` also replaces its nodes."""
        self.result = result
        charts, following = result.charts() if result else (), self._charts.on_screen()
        self.result_view.show(result)
        self.result_view.mark_viewed(self.measured.outline)
        self._charts.offer(PATIENT, charts)
        if not (result and redraw):
            return
        self._logic.outputs.remove(PATIENT)
        self._logic.outputs.add(ALL_FEATURES, self._charts.charts[ALL_FEATURES])
        current = self._charts.current
        if first or (current.startswith(PATIENT) and following):
            self._charts.show(current if current in self._charts.charts and not first else PATIENT + charts[0].key)

    def _clicked(self, outline: Outline) -> None:
        if outline is self.measured.outline:
            self.measured.clear()
        else:
            self._view(outline)

    def _view(self, outline: Outline) -> None:
        if self.result:
            self.measured.show(outline, self.result.measurement.outlines, self.selection.inputs)
