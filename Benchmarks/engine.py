"""The feature engine beside its peers, in CPU time on one thread, and whole predictions with regions and filters.

PyRadiomics needs Python 3.11 and pictologics 3.12, so each peer runs in the first Python that has it: this one,
or one of those listed in BRAINRAD_PEER_PYTHONS as in PATH. The first import of pictologics compiles for minutes.
"""

import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from Benchmarks.timing import Row, best_of, command, python_with, run
from brainrad.core.parameters import named_filters
from brainrad.features.directional import directional_features
from brainrad.features.engine.roi import roi_voxels
from brainrad.features.radiomics import SequenceRadiomics
from brainrad.features.row import measure
from brainrad.imaging.case import read_case
from brainrad.imaging.volume import Patch, Volume
from brainrad.models.inputs import Input
from brainrad.studies.csf_dissemination import CSF_DISSEMINATION
from brainrad.studies.gbm_vs_met import GBM_VS_MET
from Testing.models.estimators import estimator, fit_model
from Testing.real_data import DATA

PEERS = {"PyRadiomics": "radiomics", "flash-radiomics": "flash_radiomics", "pictologics": "pictologics", "MIRP": "mirp"}
PATIENTS = {"glioma-2": "38 ml", "glioma-1": "155 ml", "clinical-geometry": "thick slices, and it moved"}


def _times(python, module):
    return json.loads(run(python, "-m", "Benchmarks.extractors", module, one_thread=True).output.splitlines()[-1])


def _csf_patient():
    """The CSF study's 433 features of a 45 mm tumor on a 512 x 512 x 30 scan."""
    spacing = (0.45, 0.45, 5.0)
    z, y, x = (axis * mm for axis, mm in zip(np.ogrid[-15:15, -256:256, -256:256], spacing[::-1], strict=True))
    noise = np.random.default_rng(0).normal(0, 30, (30, 512, 512))
    voxels = (500 + 150 * np.sin(x / 4) * np.cos(y / 5 + z) + noise).astype(np.int16)
    volume, roi = Volume(voxels, np.diag([*spacing[::-1], 1])), Patch.of(x**2 + y**2 + z**2 < 22.5**2)
    recipe, normalization = CSF_DISSEMINATION.recipe, (500, 0.01)
    # Once only: a second call would find the shape features remembered.
    return best_of(
        lambda: (
            SequenceRadiomics(volume, recipe, normalization).features(roi),
            directional_features(roi_voxels(volume, roi, recipe.directional, normalization), recipe.directional),
        ),
        repeats=1,
    )


def _extractors():
    ours = _times(sys.executable, "brainrad")
    peers = {peer: _times(python, module) for peer, module in PEERS.items() if (python := python_with(module))}
    for job, seconds in ours.items():
        compared = [Row(job, seconds, peer, times[job]) for peer, times in peers.items() if job in times]
        yield from compared or [Row(job, seconds, note="No peer is installed")]


def _scans(patient):
    return {name: DATA / "mri" / patient / f"{name.lower()}.nii.gz" for name in GBM_VS_MET.recipe.sequences}


def _linear_model(recipe, rows, names):
    """A model of made-up classes, to which these patients look ordinary."""
    x = np.tile([[row.get(name, np.nan) for name in names] for row in rows], (10, 1))
    x += np.random.default_rng(0).normal(size=x.shape) * (np.nanstd(x, axis=0) + 1e-6)
    return fit_model(estimator("logistic"), x, np.arange(len(x)) % 2, tuple(map(Input, names)), recipe=recipe)


def _predictions(folder):
    """Whole commands with alignment, on four sequences and three regions, for models of few and of all features."""
    recipe = replace(GBM_VS_MET.recipe, filters=named_filters("wavelet,log")).with_regions(["edema", "enhancing"])
    regions = {"tumor_segment": "1,4", "regions": {"edema": 2, "enhancing": 4}, "drawn_on": "T1CE"}
    flags = ["--tumor-segment=1,4", "--region=edema=2", "--region=enhancing=4", "--drawn-on=T1CE"]
    masks = {patient: DATA / "mri" / patient / "seg.nii.gz" for patient in PATIENTS}
    rows = [measure(read_case(_scans(patient), mask, **regions), recipe).features for patient, mask in masks.items()]
    every = list(rows[0])
    for what, names in {
        "20 features at random": np.random.default_rng(0).choice(every, 20, replace=False).tolist(),
        "every wavelet image": [name for name in every if "_log-" not in name],
        "every wavelet and LoG image": every,
    }.items():
        _linear_model(recipe, rows, names).save(model := folder / f"{len(names)}.brainrad")
        for patient, mask in masks.items():
            scans = [f"--{name.lower()}={path}" for name, path in _scans(patient).items()]
            seconds = min(command("predict", model, *scans, "--tumor", mask, *flags).seconds for _ in range(2))
            job = f"Predict, four sequences and three regions, {what}, {patient}"
            yield Row(job, seconds, note=f"{len(names):,} inputs; {PATIENTS[patient]}")


def rows():
    yield Row("433 features of the CSF study, 512 x 512 x 30 phantom", _csf_patient())
    if DATA.is_dir():
        yield from _extractors()
        with tempfile.TemporaryDirectory() as folder:
            yield from _predictions(Path(folder))
