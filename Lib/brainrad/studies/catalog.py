"""The studies by name, or by the file of a custom one."""

import os

from brainrad.core.errors import InputError
from brainrad.core.files import PathLike
from brainrad.studies.csf_dissemination import CSF_DISSEMINATION
from brainrad.studies.custom import CUSTOM, read_study
from brainrad.studies.gbm_vs_met import GBM_VS_MET
from brainrad.studies.posterior_fossa import POSTERIOR_FOSSA
from brainrad.studies.study import Study

STUDIES = {study.name: study for study in (POSTERIOR_FOSSA, GBM_VS_MET, CSF_DISSEMINATION, CUSTOM)}


def find_study(study: Study | PathLike) -> Study:
    """Look a study up by its name, or read its file. A Study comes back as it is."""
    if isinstance(study, Study):
        return study
    if isinstance(study, str) and study in STUDIES:
        return STUDIES[study]
    if not os.path.isfile(study):
        raise InputError(f"There is no study {str(study)!r}. Choose from {', '.join(STUDIES)}, or give a study's file.")
    return read_study(study)
