"""From a segmented brain tumor to a prediction. Research software, not a medical device."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Imported on first use, so that Slicer starts fast and prediction needs no training package.
_HOMES = {
    "BrainradError": "core.errors",
    "extract_features": "features.single",
    "read_case": "imaging.case",
    "load_model": "studies.shipped",
    "predict": "studies.patient",
    "read_table": "tables.read",
    "predict_table": "tables.predict",
    "extract": "cohort.extract",
    "evaluate": "training.evaluate",
    "rank_table": "papers.csf_dissemination.ranks",
    "train": "api",
    "validate": "api",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'brainrad' has no attribute {name!r}")
    return getattr(import_module(f"brainrad.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
