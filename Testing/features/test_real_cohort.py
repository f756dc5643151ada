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
    # This one has a skull, thick slices and a grid for each sequence, and moved between them.
    folder = data / "mri/clinical-geometry"
    scans = {name: folder / f"{name.lower()}.nii.gz" for name in SEQUENCES}
    regions = {"tumor_segment": "1,4", "regions": {"edema": 2, "enhancing": 4}, "drawn_on": "T1CE"}
    prediction = brainrad.predict(path, brainrad.read_case(scans, folder / "seg.nii.gz", **regions))
    names = [column.name for column in model.used]
    expected = rows.loc[folder.name, names].to_numpy(float)
    assert np.array([prediction.features[name] for name in names]) == pytest.approx(expected, rel=1e-9, abs=1e-9)
    assert prediction.probabilities["b"] == pytest.approx(from_table[folder.name]["b"])
