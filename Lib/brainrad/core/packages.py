"""The packages that Slicer does not bundle."""

import platform
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from brainrad.core.errors import BrainradError, MissingPackageError

# Import name to the name that pip takes. Tables, reports, pictures and training need these.
TRAINING_PACKAGES = {
    "pandas": "pandas",
    "openpyxl": "openpyxl",
    "jinja2": "Jinja2",
    "matplotlib": "matplotlib",
    "sklearn": "scikit-learn",
    "pywt": "PyWavelets",
    "yaml": "PyYAML",
    "joblib": "joblib",
}
_PIP_NAMES = TRAINING_PACKAGES | {"distributed": "distributed", "SimpleITK": "SimpleITK"}


@contextmanager
def explain_missing_packages() -> Iterator[None]:
    """Turn the failed import of a known package into an error that says how to get it."""
    try:
        yield
    except (BrainradError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and (package := _pip_name(error.name)):
            raise MissingPackageError(f"This needs {package}, which is not installed: pip install {package}") from error
        # Beside the wrong NumPy, a package raises anything while it is being imported.
        for frame, _ in traceback.walk_tb(error.__traceback__):
            if frame.f_code.co_name == "<module>" and (package := _pip_name(frame.f_globals.get("__name__"))):
                cause = str(error).strip().partition("\n")[0].replace("`", "'")
                raise MissingPackageError(
                    f"This needs {package}, which is installed but does not load ({cause}). "
                    "It may not fit the installed NumPy. Install it again."
                ) from error
        raise


def how_to_get(booster: str) -> str:
    """The command that makes XGBoost or CatBoost load."""
    if booster == "xgboost" and sys.platform == "darwin" and find_spec(booster):
        # Slicer is an Intel program on every Mac, and cannot load the library of Apple silicon's Homebrew.
        brew = "arch -x86_64 /usr/local/bin/brew" if platform.machine() == "x86_64" else "brew"
        return f"{brew} install libomp"
    return f"pip install {booster}"


def _pip_name(module: str | None) -> str | None:
    return _PIP_NAMES.get((module or "").partition(".")[0])
