"""The feature engine beside PyRadiomics, flash-radiomics, pictologics and MIRP, in CPU time on one thread.

PyRadiomics needs Python 3.11 and pictologics 3.12, so each peer runs in the first Python that has it: this one,
or one of those listed in BRAINRAD_PEER_PYTHONS as in PATH.
"""

import json
import os
import subprocess
import sys

import numpy as np

from Benchmarks.timing import Row, best_of
from brainrad.features.directional import directional_features
from brainrad.features.engine.roi import roi_voxels
from brainrad.features.radiomics import SequenceRadiomics
from brainrad.imaging.volume import Patch, Volume
from brainrad.studies.csf_dissemination import CSF_DISSEMINATION
from Testing.real_data import DATA, ROOT

PEERS = {"PyRadiomics": "radiomics", "flash-radiomics": "flash_radiomics", "pictologics": "pictologics", "MIRP": "mirp"}
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)


def _python_with(module):
    probe = f"import importlib.util, sys; sys.exit(importlib.util.find_spec({module!r}) is None)"
    pythons = [sys.executable, *os.environ.get("BRAINRAD_PEER_PYTHONS", "").split(os.pathsep)]
    return next((p for p in pythons if os.path.exists(p) and subprocess.run([p, "-c", probe]).returncode == 0), None)


def _times(python, module):
    command = [python, "-m", "Benchmarks.extractors", module]
    done = subprocess.run(command, cwd=ROOT, env=os.environ | ONE_THREAD, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout.splitlines()[-1])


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


def rows():
    yield Row("433 features of the CSF study, 512 x 512 x 30 phantom", _csf_patient())
    if not DATA.is_dir():
        return
    ours = _times(sys.executable, "brainrad")
    peers = {peer: (python := _python_with(module)) and _times(python, module) for peer, module in PEERS.items()}
    missing = [peer for peer, times in peers.items() if not times]
    for job, seconds in ours.items():
        rows = [Row(job, seconds, peer, times[job]) for peer, times in peers.items() if times and job in times]
        # PyRadiomics and MIRP, and the fastest peer.
        fastest = min(rows, key=lambda row: row.peer_seconds, default=None)
        yield from (row for row in rows if row.peer in ("PyRadiomics", "MIRP") or row is fastest)
        if missing:
            yield Row(job, seconds, note=f"Not installed: {', '.join(missing)}")
