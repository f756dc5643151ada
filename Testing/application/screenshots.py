"""Retake the pictures of docs/slicer.md, from phantoms: python -m Testing.application.screenshots"""

import tempfile

from Testing.application.application import NO_SLICER, Application, training_packages
from Testing.real_data import ROOT

if __name__ == "__main__":
    if NO_SLICER:
        raise SystemExit(NO_SLICER)
    with tempfile.TemporaryDirectory() as home, Application(home, packages=training_packages()) as slicer:
        for name in ("patient", "nomogram", "cohort"):
            path = ROOT / "docs" / "images" / f"{name}.png"
            slicer.call(f"Testing.application.inside.poses:{name}")
            slicer.call("Testing.application.inside.drive:screenshot", path=path)
