"""What makes a study a Slicer module. This loads at start-up, so it imports no third-party package."""

import sys
import time
from pathlib import Path
from typing import Any

import slicer
from slicer.i18n import tr as _
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)

from brainrad.core.notices import RESEARCH_ONLY
from brainrad.gui.views import picture_view
from brainrad.scene.headers import remove_identities_on_loading
from brainrad.scene.logic import StudyLogic

_SELF_TEST_SECONDS = 120


class StudyModule(ScriptedLoadableModule):
    def __init__(self, parent: Any, *, title: str, about: str, sample: str, paper: str = "") -> None:
        super().__init__(parent)
        parent.title, parent.categories = title, [_("Brain Tumor Radiomics")]
        parent.dependencies = ["Markups", "SampleData", "SegmentEditor"]
        parent.contributors = ["The BrainTumorRadiomics contributors"]
        steps = _(
            "<p><b>Patient</b>: choose the volumes and segments, and press Apply. "
            "<b>Cohort</b>: measure a folder of patients, then train or validate a model. "
            "<b>Charts</b>: every chart of the patient and of the last run.</p>"
            "<p>To practice, load a phantom patient or use the sample cohort. Both are synthetic.</p>"
        )
        parent.helpText = f"<p>{about}</p>{steps}<p>{RESEARCH_ONLY}</p>"
        credit = _("After {paper}. Its authors have no part in this module.")
        parent.acknowledgementText = credit.format(paper=paper) if paper else ""
        self._sample = sample
        slicer.app.connect("startupCompleted()", self.register)

    def register(self) -> None:
        """Add our views to the layouts and our phantom to Sample Data, and watch for scenes being loaded."""
        from SampleData import SampleDataLogic

        picture_view()
        remove_identities_on_loading(slicer.mrmlScene)
        SampleDataLogic.registerCustomSampleDataSource(
            category=_("Brain Tumor Radiomics (synthetic phantoms)"),
            sampleName=self._sample,
            uris=[],
            fileNames=[],
            thumbnailFileName=str(Path(self.resourcePath("Icons")) / f"{self.moduleName}.png"),
            customDownloader=lambda _source: slicer.util.getModuleWidget(self.moduleName).panel.patient.load_phantom(),
        )


class StudyWidget(ScriptedLoadableModuleWidget):
    logic_class: type[StudyLogic]
    panel: Any = None

    def setup(self) -> None:
        from brainrad.gui.panel import Panel

        super().setup()
        self.logic = self.logic_class()
        self.panel = Panel(self.logic)
        self.layout.addWidget(self.panel.widget)
        self.layout.addStretch(1)

    def enter(self) -> None:
        # Volumes may have been renamed or moved to another subject meanwhile.
        self.panel.patient.refresh()

    def onReload(self) -> None:
        """Reload the library too, and with it every module that shares it."""
        names = [name for name in slicer.util.moduleNames() if hasattr(sys.modules.get(name), "StudyWidget")]
        for name in names:
            slicer.util.getModuleWidget(name).cleanup()
        # Slicer cannot take back a view that is registered, so the views stay as they were loaded.
        for name in list(sys.modules):
            if name.partition(".")[0] == "brainrad" and name != "brainrad.gui.views":
                del sys.modules[name]
        for name in names:
            if name != self.moduleName:
                slicer.util.reloadScriptedModule(name)
        super().onReload()

    def cleanup(self) -> None:
        if self.panel:
            self.panel.close()
            self.panel = None


class StudyTest(ScriptedLoadableModuleTest):
    """The self-test. It adds a phantom to the scene, and needs no package that Slicer lacks."""

    def apply_to_phantom(self, model: str = "") -> Any:
        """Press Apply on a phantom patient, and return what it gave."""
        panel = slicer.util.getModuleWidget(type(self).__name__.removesuffix("Test")).panel
        panel.patient.load_phantom()
        _wait_for(panel)
        panel.patient.models.pick(model)
        panel.patient.apply.click()
        _wait_for(panel)
        self.assertIsNotNone(panel.patient.result, panel.patient.error.text or panel.patient.status.text)
        self.assertTrue(panel.patient.result.measurement.synthetic)
        return panel.patient.result


def _wait_for(panel: Any) -> None:
    deadline = time.monotonic() + _SELF_TEST_SECONDS
    while panel.busy and time.monotonic() < deadline:
        slicer.app.processEvents()
        time.sleep(0.01)
