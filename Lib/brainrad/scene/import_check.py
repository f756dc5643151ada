"""Which training packages are installed and do not load, as after another extension has replaced NumPy.

They are tried in a process of their own: a failed import can crash, and leaves files open that a repair must replace.
"""

import hashlib
import sys
import time
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from brainrad.core.packages import TRAINING_PACKAGES
from brainrad.scene.process import Process

_TRYING, _LOADED, _FAILED = "trying", "loaded", "failed"


def broken_packages(waiting: Callable[[], object] | None = None) -> dict[str, str]:
    """Return the error of each package that does not load. It takes seconds, in which `waiting` is called often."""
    check = Process()
    check.start(__name__, [module for module in TRAINING_PACKAGES if find_spec(module)])
    try:
        while not check.poll():
            if waiting:
                waiting()
            time.sleep(0.02)
    finally:
        check.kill()
    # The last word on each package. Other lines are what a package or the launcher printed.
    rows = (line.split("\t", 2) for line in check.lines)
    last = {row[0]: row[1:] for row in rows if len(row) == 3 and row[0] in TRAINING_PACKAGES}
    return {TRAINING_PACKAGES[module]: cause for module, (state, cause) in last.items() if state != _LOADED}


def installed_digest() -> str:
    """A text that changes when pip adds, removes or replaces any package."""
    records = [record for folder in sys.path for record in Path(folder).glob("*.dist-info")]
    return hashlib.sha256(ascii(sorted((str(one), one.stat().st_mtime) for one in records)).encode()).hexdigest()


def _try_importing(module: str) -> None:
    print(f"\n{module}\t{_TRYING}\tIt crashes Python.", flush=True)
    try:
        import_module(module)
    except Exception as error:
        print(f"\n{module}\t{_FAILED}\t{' '.join(str(error).split())}", flush=True)
    else:
        print(f"\n{module}\t{_LOADED}\t", flush=True)


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        _try_importing(argument)
