"""Glioblastoma against metastasis: the Slicer module."""

import sys
from pathlib import Path

from slicer.i18n import tr as _

# Installed, the library lies beside this file. In a source checkout it is in Lib.
_LIBRARY = Path(__file__).resolve().parents[1] / "Lib"
if (_LIBRARY / "brainrad").is_dir() and str(_LIBRARY) not in sys.path:
    sys.path.insert(0, str(_LIBRARY))

from brainrad.gui.module import StudyModule, StudyTest, StudyWidget  # noqa: E402
from brainrad.scene.logic import StudyLogic  # noqa: E402


class GBMvsMET(StudyModule):
    def __init__(self, parent):
        super().__init__(
            parent,
            title=_("Glioblastoma vs Metastasis"),
            about=_(
                "Tells glioblastoma from a brain metastasis. The shipped model needs T1CE and T2, with the tumor "
                "core and the edema outlined. You can also train your own on the radiomic features of T1, T1CE, T2 "
                "and FLAIR."
            ),
            paper="Bijari et al., BioMed Research International 2022, doi:10.1155/2022/2016006",
            sample="GBMvsMETPhantom",
        )


class GBMvsMETLogic(StudyLogic):
    study_name = "gbm-vs-met"


class GBMvsMETWidget(StudyWidget):
    logic_class = GBMvsMETLogic


class GBMvsMETTest(StudyTest):
    def test_the_shipped_model_answers_for_a_phantom(self):
        result = self.apply_to_phantom("gbm-vs-met")
        self.assertAlmostEqual(sum(result.prediction.probabilities.values()), 1)
        self.assertEqual({outline.region for outline in result.measurement.outlines}, {"tumor", "edema", "enhancing"})
