"""How the files in this folder were made. It runs with the library of release 0.1.0 only, and is never run again."""

import gzip
import itertools
import json
import shutil
import tempfile
from pathlib import Path

import slicer_core  # noqa: F401, isort: skip
import slicer

import brainrad
from Testing.real_data import DATA
from Testing.released.heads import SEQUENCES, write_head

HERE = Path(__file__).parent
# The classes, the number of training patients, and the options of extraction and training.
COHORTS = {
    "posterior-fossa": (("MB", "EP", "PA", "BG"), 32, {"stability": True}, {"classifier": "lda"}),
    "gbm-vs-met": (("GBM", "MET"), 24, {}, {"classifier": "logistic"}),
    "csf-dissemination": (("disseminated", "localized"), 30, {}, {}),
}
# The folder of the real data, its volumes, the mask and the tumor's labels.
REAL = {
    "gbm-vs-met": ("metastasis", {s: f"{s.lower()}.nii.gz" for s in ("T1CE", "FLAIR")}, "seg.nii.gz", "2"),
    "csf-dissemination": ("brain1", {"T1CE": "image.nrrd"}, "label.nrrd", "1"),
    "posterior-fossa": ("glioma-2", {s: f"{s.lower()}.nii.gz" for s in ("T2", "T1CE")}, "seg.nii.gz", "1,4"),
}


def internal(module):
    """Import from the release's library, whose layout is not today's."""
    return __import__(f"brainrad.{module}", fromlist=["*"])


def keep(content, path):
    path.write_bytes(gzip.compress(content, mtime=0))


def load(scene, path, kind, storage_kind):
    node, storage = scene.AddNewNodeByClass(kind, path.name.partition(".")[0]), scene.AddNewNodeByClass(storage_kind)
    storage.SetFileName(str(path))
    node.SetAndObserveStorageNodeID(storage.GetID())
    assert storage.ReadData(node)
    return node


def write_scene(study, model, paths, clinical, folder):
    scene = slicer.vtkMRMLScene()
    volumes = {
        s: load(scene, p, "vtkMRMLScalarVolumeNode", "vtkMRMLVolumeArchetypeStorageNode") for s, p in paths.items()
    }
    node = load(scene, folder / "seg.seg.nrrd", "vtkMRMLSegmentationNode", "vtkMRMLSegmentationStorageNode")
    inputs = internal("scene.console").inputs_of(study, volumes=volumes, segmentation=node, clinical=clinical)
    case = internal("scene.inputs").to_case(study, inputs)
    key = study.name if model.shipped else "model.brainrad"
    applied = internal("scene.applied").apply(study, case, model=model, key=key, doubts=())
    applied = applied.revised(perturbed=internal("studies.patient").perturbed_rows(applied.prediction.model, case))
    state = internal("scene.state").State(scene, study.name)
    state.save_inputs(inputs)
    state.save_applied(applied)
    scene.SetRootDirectory(str(folder))
    scene.Commit(str(folder / "scene.mrml"))
    keep((folder / "scene.mrml").read_bytes(), HERE / study.name / "scene.mrml.gz")
    return internal("cli.predict_output").record(applied.prediction)


def write_study(name, work):
    study, here, record = internal("studies.catalog").STUDIES[name], HERE / name, internal("cli.predict_output").record
    labels, count, extraction, training = COHORTS[name]
    here.mkdir(exist_ok=True)
    lines = ["patient,label,age"]
    for i in range(count):
        label = labels[i % len(labels)]
        write_head(work / "cohort" / f"p{i:02d}", name, label, i)
        lines.append(f"p{i:02d},{label},{2 + i * 7 % 9 + 4 * (label == 'localized')}")
    (work / "cohort" / "labels.csv").write_text("\n".join(lines))
    options = {"align": "never", "cache": False, "jobs": 1, "tumor_segment": "Tumor", **extraction}
    table = brainrad.extract(name, work / "cohort", out=work / "table.csv", **options)
    model = brainrad.train(name, work / "table.csv", out=work / "run", repeats=1, jobs=1, **training).model
    keep((work / "table.csv").read_bytes(), here / "table.csv.gz")
    keep((work / "run" / "charts.json").read_bytes(), here / "charts.json.gz")
    shutil.copy(work / "run" / "model.brainrad", here)

    paths = write_head(work / "new", name, labels[0], 100)
    clinical = {"age": 4.5} if study.clinical else {}
    regions = {"tumor_segment": "Tumor", "parenchyma_segment": "Parenchyma" if study.recipe.ratios else None}
    case = brainrad.read_case(paths, work / "new" / "seg.seg.nrrd", clinical=clinical, **regions)
    prediction = internal("studies.patient").with_ranges(brainrad.predict(model, case), case)
    if study.ships_model:
        paths = {sequence: paths[sequence] for sequence in ("T2", "T1CE", "ADC")}
    in_scene = write_scene(
        study, brainrad.load_model(name) if study.ships_model else model, paths, clinical, work / "new"
    )

    folder, volumes, mask, segment = REAL[name]
    source = DATA / "mri" / folder
    regions = {"tumor_segment": segment, "parenchyma_segment": "2" if study.recipe.ratios else None}
    real = brainrad.read_case(
        {s: source / file for s, file in volumes.items()}, source / mask, align="never", **regions
    )
    expected = {
        "table": {
            "shape": table.frame.shape,
            "imaging": len(table.imaging),
            "clinical": table.clinical,
            "probabilities": [[p.patient, p.probabilities] for p in brainrad.predict_table(model, table)],
        },
        "head": {"label": labels[0], "seed": 100, "clinical": clinical, "result": record(prediction)},
        "scene": {"volumes": list(paths), "result": in_scene},
        "real": {
            "folder": folder,
            "volumes": volumes,
            "mask": mask,
            "regions": regions,
            "features": internal("features.row").measure(real, study.recipe).features,
        },
    }
    keep(json.dumps(expected).encode(), here / "expected.json.gz")
    print(name, table.left_out, prediction.verdict, prediction.warnings, in_scene["verdict"], in_scene["warnings"])


def write_shipped():
    """Store a copy of the shipped model, and what it says of three patients with every set of sequences."""
    model, sequences = brainrad.load_model("posterior-fossa"), SEQUENCES["posterior-fossa"]
    internal("models.file").save_model(model, HERE / "shipped.brainrad", overwrite=True)
    results = []
    for ratios in ((0.8, 1.45, 1.2, 1.2, 1.15, 1.2), (0.7, 1.9, 1.25, 1.0, 0.8, 2.0), (1.45, 0.8, 1.2, 1.2, 1.15, 1.2)):
        for count in range(1, 7):
            for subset in itertools.combinations(zip(sequences, ratios, strict=True), count):
                values = {f"{sequence}_Ratio": ratio for sequence, ratio in subset}
                prediction = internal("studies.patient").predict_values(model, values)
                results.append(internal("cli.predict_output").record(prediction))
    keep(json.dumps(results).encode(), HERE / "shipped.json.gz")


if __name__ == "__main__":
    assert brainrad.__version__ == "0.1.0"
    slicer.vtkSlicerSegmentationsModuleLogic().SetMRMLScene(slicer.vtkMRMLScene())
    write_shipped()
    for name in COHORTS:
        with tempfile.TemporaryDirectory() as work:
            write_study(name, Path(work))
