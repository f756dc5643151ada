"""The rad-score that Zheng et al. published, standardized on the user's cohort since their own scale is not given."""

from collections.abc import Iterable

import numpy as np

from brainrad.core.arrays import Floats
from brainrad.core.text import squeezed
from brainrad.models.published import PublishedScore

# Its key among a model's extras, and in a prediction's JSON.
KEY = "published_rad_score"
# On z-scored features. A higher score speaks for dissemination.
WEIGHTS = {
    "Kurtosis": -0.557,
    "ShortRunHighGreyLevelEmphasis_AllDirection_offset7_SD": -0.502,
    "ClusterShade_AllDirection_offset7_SD": -0.538,
    "RunLengthNonuniformity_angle0_offset1": -0.444,
    "Inertia_angle45_offset1": -0.909,
    "Inertia_angle0_offset4": -0.248,
    "RunLengthNonuniformity_AllDirection_offset1": -0.026,
    "GLCMEntropy_angle135_offset7": -0.204,
    "Intensity/Variability": -0.17,
}
INTERCEPT = -0.735


def rad_scores(z: Floats) -> Floats:
    """Score patients by z-scored features, which are in the order of WEIGHTS."""
    return z @ np.array(list(WEIGHTS.values())) + INTERCEPT


def rad_score_scale(*, columns: tuple[str, ...], means: Floats, sds: Floats, quantiles: Floats) -> PublishedScore:
    """Put the published formula on one cohort's scale. The columns are in the order of WEIGHTS."""
    return PublishedScore(
        title="Published rad-score",
        columns=columns,
        weights=np.array(list(WEIGHTS.values())),
        intercept=INTERCEPT,
        means=means,
        sds=sds,
        quantiles=quantiles,
    )


def find_columns(names: Iterable[str]) -> dict[str, str]:
    """Find the column of each of the nine features that has one, under our name or that of an Analysis Kit export."""
    known = {squeezed(name): name for name in names}
    found = {name: known.get("t1ce" + squeezed(name)) or known.get(squeezed(name)) for name in WEIGHTS}
    return {name: column for name, column in found.items() if column}
