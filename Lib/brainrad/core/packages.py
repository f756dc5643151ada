"""The packages that Slicer does not bundle."""

from collections.abc import Iterator
from contextlib import contextmanager

from brainrad.core.errors import MissingPackageError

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
    except ModuleNotFoundError as error:
        package = _PIP_NAMES.get((error.name or "").partition(".")[0])
        if package is None:
            raise
        raise MissingPackageError(f"This needs {package}, which is not installed: pip install {package}") from error
