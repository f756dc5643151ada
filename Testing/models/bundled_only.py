"""Run Python with nothing importable beyond what Slicer bundles."""

import os
import subprocess
import sys

from Testing.real_data import ROOT

_GUARD = """
import sys

class Guard:
    def find_spec(self, name, path=None, target=None):
        if not path and name not in {allowed!r} and name not in sys.stdlib_module_names and name[0] != "_":
            raise ModuleNotFoundError(f"No module named {{name!r}}", name=name)

sys.meta_path.insert(0, Guard())
"""


def run_bundled(code, *arguments, packages=("numpy", "scipy", "SimpleITK")):
    command = [sys.executable, "-c", _GUARD.format(allowed=("brainrad", *packages)) + code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PYTHONPATH": str(ROOT / "Lib")})
