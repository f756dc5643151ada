"""Posterior fossa ratios drawn from the paper's group statistics."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from brainrad.core.arrays import Floats


@cache
def statistics() -> Any:
    return json.loads((files("brainrad.studies") / "posterior_fossa_statistics.json").read_bytes())


def draw_ratios(rng: np.random.Generator, label: str) -> Floats:
    """Draw one ratio per sequence: lognormal, with the class's means and SDs and the pooled correlations."""
    known = statistics()
    row = known["classes"].index(label)
    pooled = np.array(known["log_ratio_pooled_covariance"])
    standard = np.linalg.cholesky(pooled) @ rng.standard_normal(len(pooled)) / np.sqrt(pooled.diagonal())
    return np.exp(known["log_ratio_mean"][row] + standard * known["log_ratio_sd"][row])
