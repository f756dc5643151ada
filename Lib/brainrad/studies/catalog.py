"""The studies by name."""

from brainrad.core.errors import InputError
from brainrad.studies.csf_dissemination import CSF_DISSEMINATION
from brainrad.studies.gbm_vs_met import GBM_VS_MET
from brainrad.studies.posterior_fossa import POSTERIOR_FOSSA
from brainrad.studies.study import Study

STUDIES = {study.name: study for study in (POSTERIOR_FOSSA, GBM_VS_MET, CSF_DISSEMINATION)}


def find_study(study: str | Study) -> Study:
    """Look a study up by its name. A Study comes back as it is."""
    if isinstance(study, Study):
        return study
    if study not in STUDIES:
        raise InputError(f"There is no study {study!r}. Choose from {', '.join(STUDIES)}.")
    return STUDIES[study]
