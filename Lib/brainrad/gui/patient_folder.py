"""Open one patient's folder or DICOM export, and say which series was taken for what."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from slicer.i18n import tr as _

from brainrad.cohort.cohort import CohortEntry
from brainrad.cohort.patient import find_patient
from brainrad.core.case import Role
from brainrad.core.options import RegionOptions
from brainrad.gui.dialogs import choose, open_folder
from brainrad.gui.patient_loader import PatientLoader
from brainrad.gui.widgets import WARNING, Notice, button, column, grid, section, show_facts
from brainrad.scene.selection import InputSelection


class FolderOpener:
    def __init__(self, selection: InputSelection, loader: PatientLoader, changed: Callable[[], object]) -> None:
        self._selection, self._loader, self._changed = selection, loader, changed
        # The patient whom the list and the notice are about.
        self._patient_number = 0
        self.button = button(
            _("Open a patient's folder..."),
            _("A DICOM export or a folder of image files. The sequences and the outline are found for you."),
            self._open,
        )
        self.notice, self.choices = Notice(WARNING), grid()
        self.found = section(_("What was chosen, and why"), self.choices)
        self.widget = column(self.notice.widget, self.found)
        self.found.hide()

    def refresh(self) -> None:
        self.button.enabled = not self._loader.busy
        if self._patient_number != self._selection.patient_number:
            self.notice.say("")
            self.found.hide()

    def _open(self) -> None:
        if folder := open_folder(self.button, _("Open a patient's folder")):
            recipe = replace(self._selection.study.recipe, sequences=self._selection.sequences)
            self._loader.read(lambda: find_patient(recipe, folder, RegionOptions()), self._settle)
            self._changed()

    def _settle(self, entry: CohortEntry) -> None:
        """Ask wherever several series fit one role, and then read them."""
        if not any(role.region is None for role in entry.candidates):
            self._patient_number = self._selection.patient_number
            self.notice.say(" ".join(entry.problems))
        elif settled := self._without_rivals(entry):
            self._loader.load(self._selection.study, settled, RegionOptions(), done=partial(self._loaded, settled))
        self._changed()

    def _without_rivals(self, entry: CohortEntry) -> CohortEntry | None:
        doubts = entry.doubts
        for role, paths in entry.candidates.items():
            if len(paths) > 1:
                question = _("More than one fits {role}. Which should be used?").format(role=_title(role))
                answer = choose(self.button, question, [*(_described(entry, path) for path in paths), _("None")])
                if answer is None:
                    return None
                entry = entry.with_file(role, paths[answer] if answer < len(paths) else None)
        return replace(entry, doubts=doubts)

    def _loaded(self, entry: CohortEntry, unread: Sequence[str], _unclear: Sequence[str]) -> None:
        """Where the segments are unclear, the tab's own selectors ask for them."""
        self._patient_number = self._selection.patient_number
        self.notice.say("\n".join([*entry.doubts, *unread]))
        self._list(entry)

    def _list(self, entry: CohortEntry) -> None:
        volumes = self._selection.inputs.volumes
        files = {match.role: match.path for match in entry.spare_scans if match.role.sequence in volumes} | entry.files
        rows = {_title(role): _described(entry, path) for role, path in files.items()}
        unused = [path for path in entry.unused if path not in files.values()]
        if unused:
            rows[_("Not used")] = "\n".join(_described(entry, path) for path in unused)
        show_facts(self.choices, rows)
        self.found.visible, self.found.collapsed = True, False


def _title(role: Role) -> str:
    if role.region and role.sequence:
        return _("{region} on {sequence}").format(region=role.region.title(), sequence=role.sequence)
    return role.sequence or str(role.region).title()


def _described(entry: CohortEntry, path: Path) -> str:
    is_unique = sum(other.name == path.name for other in entry.others) <= 1
    name, why = path.name if is_unique else Path(*path.parts[-2:]), entry.reasons.get(str(path))
    return f"{name} ({why})" if why else str(name)
