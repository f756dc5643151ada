"""The shipped model of glioblastoma against metastasis on the real scans, as its model card reports it.

python -m Benchmarks.simulations.shipped_gbm_model
"""

import numpy as np
import SimpleITK as sitk

from brainrad.imaging.case import read_case
from brainrad.studies.patient import predict
from brainrad.studies.shipped import load_model
from Testing.real_data import DATA

GLIOMAS = (*(f"glioma-{number}" for number in range(1, 9)), "clinical-geometry")
SLICE_MM = 5


def thick_slices(scan):
    """Average each five slices of 1 mm, as a scanner would."""
    return sitk.BinShrink(sitk.Cast(scan, sitk.sitkFloat32), [1, 1, SLICE_MM])


def rescaled(scan, gain, offset):
    return sitk.Cast(scan, sitk.sitkFloat64) * gain + offset


def predictions(model, name):
    """Predict one patient as given, and with each change of the inputs."""
    folder = DATA / "mri" / name
    scans = {sequence: sitk.ReadImage(folder / f"{sequence.lower()}.nii.gz") for sequence in ("T1CE", "T2")}
    mask = sitk.ReadImage(folder / "seg.nii.gz")
    core, edema = ("1,4", "2") if name in GLIOMAS else ("2", "1")

    def run(scans, mask=mask, ranges=False, **regions):
        case = read_case(scans, mask, tumor_segment=core, regions={"edema": edema, **regions})
        return predict(model, case, ranges=ranges)

    found = {"found": run(scans, ranges=True)}
    found["rescaled"] = run({"T1CE": rescaled(scans["T1CE"], 0.013, -5), "T2": rescaled(scans["T2"], 7.3, 1000)})
    if name in GLIOMAS:
        found["drawn"] = run(scans, enhancing="4")
    if scans["T1CE"].GetSpacing()[2] < 2:
        thick = {sequence: thick_slices(scan) for sequence, scan in scans.items()}
        found["thick"] = run(thick, sitk.Resample(mask, thick["T1CE"], interpolator=sitk.sitkNearestNeighbor))
    return found


def main():
    model = load_model("gbm-vs-met")
    changes = {"drawn": [], "thick": [], "rescaled": []}
    print("| Patient | Call | Glioblastoma | Range | Enhancing drawn | 5 mm slices |\n|---|---|---|---|---|---|")
    for name in (*GLIOMAS, "metastasis"):
        found = predictions(model, name)
        risks = {key: one.probabilities["GBM"] if one.probabilities else np.nan for key, one in found.items()}
        span = "{:.2f} to {:.2f}".format(*found["found"].ranges.get("GBM", (np.nan, np.nan)))
        others = " | ".join(f"{risks[key]:.2f}" if key in risks else "" for key in ("drawn", "thick"))
        print(f"| {name} | {found['found'].call} | {risks['found']:.2f} | {span} | {others} |", flush=True)
        for key in changes.keys() & risks.keys() if name in GLIOMAS else ():
            changes[key].append(abs(risks[key] - risks["found"]))
    for key, moved in changes.items():
        print(f"{key}: median change {np.median(moved):.2g}, largest {np.max(moved):.2g}, in {len(moved)} gliomas")


if __name__ == "__main__":
    main()
