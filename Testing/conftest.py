import os

# Before NumPy loads. Its threads wait on each other, and crawl where parallel tests already fill the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import HealthCheck, settings

from Testing.real_data import DATA

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=30,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real scans and tables, which is not part of the project."""
    if not DATA.is_dir():
        pytest.skip(f"no real data at {DATA}; set BRAINRAD_DATA")
    return DATA
