"""One patient: from the selectors through Apply to the result."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import qt
from slicer.i18n import tr as _

from brainrad.core.case import TUMOR, Case, Mask, Scan
from brainrad.core.errors import BrainradError
from brainrad.core.measurement import Outline
from brainrad.features.row import placed_parenchyma
from brainrad.gui.charts_tab import ChartsTab
from brainrad.gui.clinical_form import ClinicalForm
from brainrad.gui.exports import Exports
from brainrad.gui.extractor import Extractor
from brainrad.gui.inputs_form import InputsForm
from brainrad.gui.model_list import ModelList
from brainrad.gui.overlay import Overlay, remove_saved_overlay
from brainrad.gui.patient_checks import OverruleOffer
from brainrad.gui.patient_folder import FolderOpener
from brainrad.gui.patient_loader import PatientLoader
from brainrad.gui.result_view import ResultView
from brainrad.gui.tasks import Background
from brainrad.gui.views import look_at
from brainrad.gui.widgets import ERROR, Notice, button, column, reveal, row, text_field
from brainrad.imaging.volume import Volume
from brainrad.models.prior import with_prior
from brainrad.scene.grids import to_ras
from brainrad.scene.inputs import Inputs, copy_case, reference_volume_warnings, to_case
from brainrad.scene.logic import StudyLogic
from brainrad.scene.outputs import ALL_FEATURES, PATIENT
from brainrad.scene.result import PatientResult, change_token, fingerprint, measure_patient
from brainrad.scene.selection import InputSelection
from brainrad.scene.turns import Turns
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
        self._showing = Background(self._failed)
        self.loader = PatientLoader(logic.scene, begin=self._make_room, adopt=self._adopt, failed=self._failed)
        self.form = InputsForm(self.selection, self.error, self._edited)
        self.models = ModelList(logic, self.error, self._edited)
        self.form.add_row(_("Model:"), self.models.widget)
        self.prior = text_field(
            _("As in the training patients"),
            _("Each class's share of your patients, such as MB=40%, EP=10%. A share of 0 rules a class out."),
            self._edited,
        )
        self._prior_heading = self.form.add_row(_("Local mix:"), self.prior)
        self.clinical = ClinicalForm(logic.study, self._entered)
        self.clinical.widget.layout().setColumnMinimumWidth(0, self.form.heading_width)
        self.folder = FolderOpener(self.selection, self.loader, self._edited)
        # One is for a refusal to measure, and one for a refusal to diagnose.
        self.refusal, self.objection = OverruleOffer(self._overrule), OverruleOffer(self._overrule)
        self.undo = button(_("Apply every check again"), _("Take back what you overruled."), self._undo)
        self.result_view = ResultView(self._clicked, self.objection.widget, self._failed)
        self.apply = button(_("Apply"), _("Measure the patient and apply the model."), self._apply)
        self.sample = button(
            _("Load a phantom patient"), _("Add a synthetic patient to practice on."), self.load_phantom
        )
        self.exports = Exports(lambda: to_case(logic.study, self.inputs))
        # An animated bar would keep the interpreter's lock from the measuring thread, which then takes twice as long.
        self._busy = Notice()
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
            *(self._busy.widget, self._refused, self.folder.widget, self._study_outputs),
        )
        self.measured = Overlay(
            logic.scene, self.widget, failed=self._failed, cleared=lambda: self.result_view.mark_viewed(None)
        )
        self.tasks = [self.measuring, self.ranging, self._showing, self.measured.showing, self.result_view.drawing]
        self.tasks += [self.loader.reading, self.loader.adding, self.exports.writing]

    @property
    def inputs(self) -> Inputs:
        return replace(self.selection.inputs, clinical=self.clinical.values())

    def refresh(self) -> None:
        """Bring everything in line with the scene."""
        # Half of a patient would be matched with whatever else the scene holds.
        if self.loader.adding.busy:
            return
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
        is_busy = self.measuring.busy or self.loader.busy
        self._busy.say("" if not is_busy else _("Opening...") if self.loader.busy else _("Measuring..."))
        self.apply.enabled, self.sample.enabled = not (missing or is_busy), not is_busy
        self.status.say(missing)
        self.sample.visible = not self.selection.inputs.volumes
        self.exports.show(self.result, self.selection.patient_number, stale=stale)
        self._changed()

    def load_phantom(self) -> None:
        self.loader.load_phantom(self._logic.study)
        self.refresh()

    def restore(self, inputs: Inputs, model: str | None, result: PatientResult | None) -> None:
        """Take up a saved scene. Its result is current if the voxels and outlines are those that were measured."""
        self.forget()
        remove_saved_overlay(self._logic.scene)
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
        self._showing.drop()
        self.error.say("")
        self.measured.clear()
        self._present(None)
        if self.widget.visible:
            reveal(self.widget.parent(), at_top=True)

    def close(self) -> None:
        self.measured.close()
        for task in self.tasks:
            task.close()

    def _make_room(self) -> None:
        self.forget()
        self._logic.outputs.remove(PATIENT)
        self.apply.enabled = False

    def _adopt(self, inputs: Inputs) -> None:
        """Take up a patient who has just been loaded."""
        self.selection.adopt(inputs)
        self.refresh()
        self._look_at_tumor()

    def _look_at_tumor(self) -> None:
        def look() -> Turns[None]:
            yield from look_at(self.selection.drawing_volume(), self.selection.center())

        self._showing.in_turns(look())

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
        # The views are left to the module that is showing.
        if is_other and before not in (None, now) and self.selection.inputs.volumes and self.widget.visible:
            self.measured.clear()
            for node in (before, now):
                if node and node.GetScene():
                    node.SetDisplayVisibility(node is now)
            self._look_at_tumor()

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
                following = self._charts.on_screen()
                self._present(result.predicted(clinical=clinical, prior=prior))
                self._replace_nodes(show=following and self._charts.current.startswith(PATIENT))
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
        self.measuring.in_turns(self._measure(), now=True)
        self.refresh()

    def _measure(self, copied: Mapping[str, Scan] | None = None) -> Turns[None]:
        study, inputs, model, key = self._logic.study, self.inputs, self.models.model, self.models.key
        warnings, places_parenchyma = reference_volume_warnings(study, inputs), self.selection.places_parenchyma
        token = self._applied = change_token(inputs)
        case = yield from copy_case(study, inputs, copied)
        if places_parenchyma:
            recipe = recipe_of(model) if model else study.recipe
            self.measuring.run(lambda: placed_parenchyma(case, recipe), lambda mask: self._placed(mask, case, token))
        else:
            self.measuring.run(
                lambda: measure_patient(study, case, model=model, model_key=key, warnings=warnings),
                lambda result: self._measured(result, case, token),
            )

    def _placed(self, parenchyma: Mask, case: Case, token: object) -> None:
        """Add the segment and go on to measure, unless the inputs have changed meanwhile."""
        if change_token(self.selection.inputs) == token:
            self.selection.add_parenchyma(parenchyma)
            # The very same scans need not be aligned and located again.
            self.measuring.in_turns(self._measure(case.scans))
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
        self._present(result)
        self.refresh()
        reveal(self.result_view.head, at_top=True)
        self._showing.in_turns(self._fill_views())
        if prediction := result.prediction:
            self.ranging.run(lambda: perturbed_rows(prediction.model, case), self._add_ranges)

    def _fill_views(self) -> Turns[None]:
        """Put up a new result's first chart, and its tumor on the sequence that this was drawn on."""
        self._replace_nodes(show=False)
        yield
        self._charts.show(next(key for key in self._charts.charts if key.startswith(PATIENT)))
        yield
        if self.result and not self.stale:
            measurement = self.result.measurement
            tumors = {outline.sequence: outline for outline in measurement.outlines if outline.region == TUMOR}
            self._view(tumors.get(str(measurement.diagnostics.get("drawn_on"))) or next(iter(tumors.values())))

    def _add_ranges(self, rows: tuple[dict[str, float], ...]) -> None:
        if self.result:
            self._present(self.result.predicted(perturbed=rows))
            self.refresh()

    def _present(self, result: PatientResult | None) -> None:
        """Show a result in the panel, and offer its charts."""
        self.result = result
        self.result_view.show(result)
        self._charts.offer(PATIENT, result.charts() if result else ())

    def _replace_nodes(self, *, show: bool) -> None:
        charts = self._charts.charts
        self._logic.outputs.remove(PATIENT)
        self._logic.outputs.add(ALL_FEATURES, charts[ALL_FEATURES])
        if show:
            current = self._charts.current
            self._charts.show(current if current in charts else next(key for key in charts if key.startswith(PATIENT)))

    def _clicked(self, outline: Outline) -> None:
        if outline is self.result_view.viewed:
            self.measured.clear()
        else:
            self._view(outline)

    def _view(self, outline: Outline) -> None:
        """Go to an outline's slice, and show every region that was measured on its sequence."""
        volume, center = self.selection.inputs.volumes.get(outline.sequence), to_ras(outline.center)
        regions = [
            (one.region, Volume(one.inside, one.affine).image())
            for one in self.result_view.tiles
            if one.sequence == outline.sequence and one.inside is not None and one.affine is not None
        ]
        # A result in a scene of format 1 has only its thumbnails.
        if volume and regions and self.widget.visible:
            self.result_view.mark_viewed(outline)
            self.measured.show(volume, center, regions)
        else:
            self.measured.clear()
            self.measured.showing.in_turns(look_at(volume, center))
