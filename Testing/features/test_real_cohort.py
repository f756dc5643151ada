"""Real patients go from their folders to a prediction, with three regions, a ring and filters."""

import numpy as np
import pytest

import brainrad

SEQUENCES = ("T1CE", "FLAIR")
# The classes mean nothing. The metastasis has other labels, and no enhancing region of its own.
SHEET = [
    "patient,label,tumor_segment,edema_segment,enhancing_segment",
    *(f'glioma-{number},{"ab"[number % 2]},"1,4",2,4' for number in range(1, 9)),
    'clinical-geometry,a,"1,4",2,4',
    "metastasis,b,2,1,none",
]


def test_a_real_patient_is_predicted_from_the_features_of_their_row(data, tmp_path):
    (sheet := tmp_path / "labels.csv").write_text("\n".join(SHEET))
    study = brainrad.custom_study(
        classes="a,b", sequences=SEQUENCES, regions=["edema", "enhancing"], rings=5, filters="wavelet,log", spacing=3
    )
    table = brainrad.extract(study, data / "mri", labels=sheet, drawn_on="T1CE", jobs=1, cache=False)
    rows = table.frame.set_index("patient")
    assert len(rows) == 10
    for region in ("", "edema_", "enhancing_", "ring5_"):
        for image in ("original", "wavelet-HHL", "log-sigma-3-0-mm-3D"):
            missing = rows.index[rows[f"FLAIR_{region}{image}_glcm_Contrast"].isna()]
            assert list(missing) == (["metastasis"] if region == "enhancing_" else [])

    model = brainrad.train(study, table, classifier="logistic", repeats=1, jobs=1).model
    model.save(path := tmp_path / "model.brainrad")
    assert any("wavelet-" in column.name or "log-" in column.name for column in model.used)
    from_table = {one.patient: one.probabilities for one in brainrad.predict_table(path, table)}
    names = [column.name for column in model.used]

    def predicted(patient):
        folder = data / "mri" / patient
        scans = {name: folder / f"{name.lower()}.nii.gz" for name in SEQUENCES}
        regions = {"tumor_segment": "1,4", "regions": {"edema": 2, "enhancing": 4}, "drawn_on": "T1CE"}
        prediction = brainrad.predict(path, brainrad.read_case(scans, folder / "seg.nii.gz", **regions))
        found = np.array([prediction.features[name] for name in names])
        assert found == pytest.approx(rows.loc[patient, names].to_numpy(float), rel=1e-9, abs=1e-9)
        return prediction.probabilities

    assert predicted("glioma-1")["b"] == pytest.approx(from_table["glioma-1"]["b"])
    # This one has a skull and thick slices, unlike the others, and moved between its sequences.
    assert predicted("clinical-geometry") is from_table["clinical-geometry"] is None
