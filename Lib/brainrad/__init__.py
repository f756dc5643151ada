"""From a segmented brain tumor to a prediction. Research software, not a medical device.

One patient: `read_case` or `read_patient`, `load_model`, `predict`, and `extract_features` or `extract_all_segments`
for one image.
A cohort: `custom_study`, `extract`, `read_table`, `train`, `validate`, `recalibrate`, `predict_table`, `evaluate`
and `rank_table`.
Charts: `draw`.

Whatever you can put right raises a `BrainradError`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

# Each name is imported on first use, so that Slicer starts fast. None needs the training packages until it is called.
if TYPE_CHECKING:
    from brainrad.api import (
        custom_study,
        draw,
        evaluate,
        extract,
        extract_all_segments,
        extract_features,
        load_model,
        predict,
        predict_table,
        rank_table,
        read_table,
        recalibrate,
        train,
        validate,
    )
    from brainrad.cohort.patient import read_patient
    from brainrad.core.case import Case
    from brainrad.core.errors import BrainradError
    from brainrad.imaging.case import read_case
    from brainrad.models.model import Model
    from brainrad.models.prediction import Prediction
    from brainrad.report.result import Result
    from brainrad.tables.table import FeatureTable
else:
    _HOMES = {
        "BrainradError": "core.errors",
        "Case": "core.case",
        "FeatureTable": "tables.table",
        "Model": "models.model",
        "Prediction": "models.prediction",
        "Result": "report.result",
        "read_case": "imaging.case",
        "read_patient": "cohort.patient",
    }

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'brainrad' has no attribute {name!r}")
        return getattr(import_module(f"brainrad.{_HOMES.get(name, 'api')}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]


__all__ = [
    "BrainradError",
    "Case",
    "FeatureTable",
    "Model",
    "Prediction",
    "Result",
    "custom_study",
    "draw",
    "evaluate",
    "extract",
    "extract_all_segments",
    "extract_features",
    "load_model",
    "predict",
    "predict_table",
    "rank_table",
    "read_case",
    "read_patient",
    "read_table",
    "recalibrate",
    "train",
    "validate",
]
