"""A question of your own about a brain tumor: the Slicer module."""

import sys
from pathlib import Path

from slicer.i18n import tr as _

# Installed, the library lies beside this file. In a source checkout it is in Lib.
_LIBRARY = Path(__file__).resolve().parents[1] / "Lib"
if (_LIBRARY / "brainrad").is_dir() and str(_LIBRARY) not in sys.path:
    sys.path.insert(0, str(_LIBRARY))

from brainrad.gui.module import StudyModule, StudyTest, StudyWidget  # noqa: E402
from brainrad.scene.logic import StudyLogic  # noqa: E402


class CustomStudy(StudyModule):
    def __init__(self, parent):
        super().__init__(
            parent,
            title=_("Custom Study"),
            about=_(
                "Asks your own question about a brain tumor, such as its grade or a mutation, with your own classes, "
                "sequences, regions and clinical variables. Train a model on your cohort, or open a colleague's."
            ),
            sample="CustomStudyPhantom",
        )


class CustomStudyLogic(StudyLogic):
    study_name = "custom"


class CustomStudyWidget(StudyWidget):
    logic_class = CustomStudyLogic


class CustomStudyTest(StudyTest):
    def test_a_phantom_gives_the_pyradiomics_features_of_each_sequence(self):
        features = self.apply_to_phantom().measurement.features
        self.assertGreater(features["T1CE_original_glcm_Contrast"], 0)
        self.assertGreater(features["ADC_original_glcm_Contrast"], 0)
