"""Bring the JSON of a stored model up to the next format. What a released format meant never changes."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from brainrad.core.recipe import recipe_from_format_1

# The folder of the models that come with the library. A released file in it never changes.
SHIPPED = Path(__file__).with_name("shipped")


def from_format_1(model: Any) -> Any:
    """Format 1 left two things to the code of its release, which format 2 holds as data."""
    model = dict(model)
    if model.pop("shipped", False) is True:
        # Whatever else such a file held, it stood for the whole posterior fossa model of that release.
        with np.load(SHIPPED / "posterior-fossa-1.brainrad") as archive:
            return _with_arrays(json.loads(archive["model.json"])["model"], archive)
    if published := model.pop("published", None):
        formula = {
            "title": "Published rad-score",
            "weights": np.array([-0.557, -0.502, -0.538, -0.444, -0.909, -0.248, -0.026, -0.204, -0.17]),
            "intercept": -0.735,
        }
        model["extras"] = {"published_rad_score": published | formula}
    # Format 1 does not record where its training tumors lay. Only these four are known to be of the posterior fossa.
    if model["study"] == "posterior-fossa" and set(model["classes"]) == {"MB", "EP", "PA", "BG"}:
        model["scope"] = {"kind": "Scope", "compartments": ["brainstem", "cerebellum"]}
    return model | {"recipe": recipe_from_format_1(model["recipe"])}


def _with_arrays(plain: Any, archive: Any) -> Any:
    if isinstance(plain, dict):
        return {key: _with_arrays(item, archive) for key, item in plain.items()}
    if isinstance(plain, list):
        return [_with_arrays(item, archive) for item in plain]
    return archive[plain] if isinstance(plain, str) and plain.endswith(".npy") else plain
