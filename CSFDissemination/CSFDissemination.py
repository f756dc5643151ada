"""Whether a medulloblastoma has spread through the CSF: the Slicer module."""

import sys
from pathlib import Path

from slicer.i18n import tr as _

# Installed, the library lies beside this file. In a source checkout it is in Lib.
_LIBRARY = Path(__file__).resolve().parents[1] / "Lib"
if (_LIBRARY / "brainrad").is_dir() and str(_LIBRARY) not in sys.path:
    sys.path.insert(0, str(_LIBRARY))

from brainrad.gui.module import StudyModule, StudyTest, StudyWidget  # noqa: E402
from brainrad.scene.logic import StudyLogic  # noqa: E402


class CSFDissemination(StudyModule):
    def __init__(self, parent):
        super().__init__(
            parent,
            title=_("CSF Dissemination"),
            about=_(
                "Gives the risk that a child's medulloblastoma has spread through the cerebrospinal fluid, with a "
                "nomogram, from the contrast-enhanced T1 and clinical values such as age. "
                "No model ships: train one on your own cohort, or open a colleague's. Outline the whole tumor."
            ),
            paper="Zheng et al., World Journal of Surgical Oncology 2021, doi:10.1186/s12957-021-02239-w",
            sample="CSFDisseminationPhantom",
        )


class CSFDisseminationLogic(StudyLogic):
    study_name = "csf-dissemination"


class CSFDisseminationWidget(StudyWidget):
    logic_class = CSFDisseminationLogic


class CSFDisseminationTest(StudyTest):
    def test_a_phantom_gives_the_directional_and_the_pyradiomics_features(self):
        features = self.apply_to_phantom().measurement.features
        self.assertGreater(features["T1CE_Inertia_angle45_offset1"], 0)
        self.assertGreater(features["T1CE_original_shape_MeshVolume"], 0)
