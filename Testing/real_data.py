"""Where tests and benchmarks find real scans and tables."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("BRAINRAD_DATA", ROOT.parent / "shared" / "data"))
