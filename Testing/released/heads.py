"""The images behind the files of release 0.1.0. Never change what this draws: stored values depend on each voxel.

It shares no code with the library's phantoms, which are free to change.
"""

import numpy as np
import SimpleITK as sitk

SHAPE, SPACING = (26, 72, 64), (2.2, 2.2, 4.5)
SEQUENCES = {
    "posterior-fossa": ("T1", "T2", "FLAIR", "T1CE", "DWI", "ADC"),
    "gbm-vs-met": ("T1", "T1CE", "T2", "FLAIR"),
    "csf-dissemination": ("T1CE",),
}
# Scalp, brain and fluid.
TISSUES = {
    "T1": (700, 500, 150),
    "T2": (350, 400, 1200),
    "FLAIR": (400, 450, 80),
    "T1CE": (800, 520, 160),
    "DWI": (60, 300, 70),
    "ADC": (400, 750, 3000),
}
# The tumor's ratio to the brain in the order of TISSUES, and the size of its texture.
TUMORS = {
    "MB": ((0.80, 1.33, 1.14, 1.23, 1.31, 0.92), 0.05),
    "EP": ((0.84, 1.42, 1.28, 1.21, 1.17, 1.23), 0.05),
    "PA": ((0.67, 2.03, 1.20, 1.46, 0.83, 2.11), 0.05),
    "BG": ((0.79, 1.66, 1.29, 0.74, 0.83, 1.99), 0.05),
    "GBM": ((0.80, 1.60, 1.40, 1.70, 1.00, 1.00), 0.14),
    "MET": ((0.80, 1.50, 1.30, 1.80, 1.00, 1.00), 0.10),
    "disseminated": ((1.00, 1.00, 1.00, 1.50, 1.00, 1.00), 0.14),
    "localized": ((1.00, 1.00, 1.00, 1.40, 1.00, 1.00), 0.10),
}


def write_head(folder, study, label, seed):
    """Write one patient's volumes and seg.seg.nrrd, and return the volumes' paths by sequence."""
    random = np.random.RandomState(seed)  # NumPy keeps this generator's stream frozen.
    z, y, x = ((np.indices(SHAPE).T - np.array(SHAPE) / 2) * SPACING[::-1]).T

    def ellipsoid(center, radii):
        return sum(((axis - c) / r) ** 2 for axis, c, r in zip((x, y, z), center, radii, strict=True)) < 1

    head, brain = ellipsoid((0, 0, 0), (66, 75, 55)), ellipsoid((0, 0, 0), (55, 64, 46))
    fluid = ellipsoid((0, 0, 0), (59, 68, 50)) & ~brain | ellipsoid((0, -18, 12), (11, 22, 10))
    tumor = ellipsoid((12, 25, -14), random.uniform(11, 15, 3))
    parenchyma = ellipsoid((-26, 18, -10), (8, 8, 8))
    ratios, roughness = TUMORS[label]
    texture = roughness * random.uniform(0.7, 1.3) * (np.sin(x / 2.9) * np.cos(y / 3.7) + random.normal(0, 0.6, SHAPE))
    folder.mkdir(parents=True, exist_ok=True)
    paths = {}
    for sequence in SEQUENCES[study]:
        scalp, tissue, liquid = TISSUES[sequence]
        lesion = tissue * ratios[list(TISSUES).index(sequence)] * np.exp(random.normal(0, 0.1)) * (1 + texture)
        clean = np.select([tumor, fluid, brain, head], [lesion, liquid, tissue * (1 + 0.05 * np.sin(y / 9)), scalp])
        noisy = np.abs(clean + random.normal(0, 0.02, SHAPE) * (clean + 100))
        paths[sequence] = folder / f"{sequence.lower()}.nrrd"
        sitk.WriteImage(_image(noisy.round().astype(np.int16)), paths[sequence])
    labels = _image((tumor + 2 * parenchyma).astype(np.uint8))
    for index, name in enumerate(("Tumor", "Parenchyma")):
        extent = " ".join(f"0 {count - 1}" for count in labels.GetSize())
        fields = {"ID": name, "Name": name, "Layer": 0, "LabelValue": index + 1, "Color": "1 0 0", "Extent": extent}
        for key, value in fields.items():
            labels.SetMetaData(f"Segment{index}_{key}", str(value))
    sitk.WriteImage(labels, folder / "seg.seg.nrrd")
    return paths


def _image(voxels):
    image = sitk.GetImageFromArray(voxels)
    image.SetSpacing(SPACING)
    image.SetOrigin((-70.0, -80.0, -58.0))
    image.SetMetaData("ITK_FileNotes", "brainrad-phantom")
    return image
