"""Which of four posterior fossa tumors a child has: the Slicer module."""

import sys
from pathlib import Path

from slicer.i18n import tr as _

# Installed, the library lies beside this file. In a source checkout it is in Lib.
_LIBRARY = Path(__file__).resolve().parents[1] / "Lib"
if (_LIBRARY / "brainrad").is_dir() and str(_LIBRARY) not in sys.path:
    sys.path.insert(0, str(_LIBRARY))

from brainrad.gui.module import StudyModule, StudyTest, StudyWidget  # noqa: E402
from brainrad.scene.logic import StudyLogic  # noqa: E402


class PosteriorFossaClassifier(StudyModule):
    def __init__(self, parent):
        super().__init__(
            parent,
            title=_("Posterior Fossa Classifier"),
            about=_(
                "Tells medulloblastoma, ependymoma, pilocytic astrocytoma and brainstem glioma apart by the ratio of "
                "tumor to normal parenchyma on any of T1, T2, FLAIR, T1CE, DWI and ADC. A model ships with it. "
                "Outline the solid tumor; the parenchyma is placed for you."
            ),
            paper="Tanyel et al., Cancers 2023, doi:10.3390/cancers15164015",
            sample="PosteriorFossaPhantom",
        )


class PosteriorFossaClassifierLogic(StudyLogic):
    study_name = "posterior-fossa"


class PosteriorFossaClassifierWidget(StudyWidget):
    logic_class = PosteriorFossaClassifierLogic


class PosteriorFossaClassifierTest(StudyTest):
    def test_the_shipped_model_recognizes_a_phantom_medulloblastoma(self):
        prediction = self.apply_to_phantom(PosteriorFossaClassifierLogic.study_name).prediction
        self.assertEqual(prediction.call, "MB")
        self.assertAlmostEqual(sum(prediction.probabilities.values()), 1)
