"""Write the stored models of format 1: `python -m Testing.models.write_fixtures`.

Every later release must open these files, so once format 1 is released they are never written again.
"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from brainrad.models.file import save_model
from brainrad.models.inputs import Input
from brainrad.models.pipeline import Calibration, Pipeline
from brainrad.models.steps import Expand, Harmonize, Impute, LinearProjection, Log, Select, Standardize
from brainrad.studies.gbm_vs_met import GBM_VS_MET
from brainrad.training.export import export
from brainrad.training.wavelets import wavelet_step
from Testing.models.estimators import ESTIMATORS, cohort, estimator, fit_model, model_of, own_probabilities

FOLDER = Path(__file__).with_name("format1")


def classifier_models():
    """Each with rows, and the probabilities that its library gives them."""
    for number, name in enumerate(ESTIMATORS):
        x, y = cohort(2 + number % 2, patients=24, width=3)
        fitted = estimator(name)
        model = fit_model(fitted, x, y, synthetic=True)
        rows = cohort(2, patients=4, width=3, seed=1)[0]
        yield name, model, rows, own_probabilities(fitted, model.pipeline.transform(rows))


def every_step_model():
    x, y = cohort(2, patients=40)
    x = np.column_stack([np.exp(x[:, 0]), x[:, 1:], np.arange(40) // 2 % 2, np.arange(40) % 2])
    names = ("T1_Ratio", "T1_original_glcm_Id", "T2_original_glcm_Id", "T2_original_glcm_Idm")
    inputs = (*map(Input, names), Input("sex", ("F", "M"), clinical=True), Input("site", ("north", "south")))
    steps = (
        Expand(np.arange(6), np.array([-1, -1, -1, -1, 1, -1])),
        Log(np.array([0])),
        Harmonize(np.outer([1, 1.2], np.ones(5)), np.outer([0, 0.3], np.ones(5))),
        Impute(np.zeros(5)),
        Standardize(np.full(5, 0.5), np.full(5, 2.0)),
        wavelet_step("db2", np.array([[0, 1, -1], [2, 3, 4]])),
        Select(np.array([2, 4, 34])),
        LinearProjection(("a", "b"), np.array([[1.0, 2, 0], [0, 1, -1]]), np.array([0.1, 0.2])),
    )
    pipeline = Pipeline(inputs=inputs, steps=steps, predictor=None)
    fitted = estimator("logistic").fit(pipeline.transform(x), y)
    pipeline = replace(pipeline, predictor=export(fitted), calibration=Calibration(0.8, np.array([0, 0.1])))
    model = model_of(pipeline, x, y, recipe=GBM_VS_MET.recipe, threshold=0.4, synthetic=True)
    return "every-step", model, x[:4], pipeline.probabilities(x[:4])


def main():
    expected = []
    for name, model, rows, probabilities in (*classifier_models(), every_step_model()):
        save_model(model, FOLDER / f"{name}.brainrad", overwrite=True)
        values = {"rows": rows.tolist(), "probabilities": probabilities.tolist()}
        expected.append(f"{json.dumps(name)}: {json.dumps(values)}")
    (FOLDER / "expected.json").write_text("{\n" + ",\n".join(expected) + "\n}\n")


if __name__ == "__main__":
    main()
