import atexit
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

SCRATCH = tempfile.mkdtemp(prefix="backtest-tests-")
atexit.register(shutil.rmtree, SCRATCH, ignore_errors=True)
os.environ["BACKTEST_CACHE"] = f"{SCRATCH}/downloads"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ["BACKTEST_OFFLINE"] = "1"
os.environ["MPLBACKEND"] = "agg"

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=25,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")

PUBLISHED_FILES = os.environ.get("BACKTEST_DATA")


@pytest.fixture(scope="session")
def published_files():
    """The folder of publishers' files, which may not be redistributed."""
    if not PUBLISHED_FILES:
        pytest.skip("needs the publishers' files: set BACKTEST_DATA to their folder")
    return Path(PUBLISHED_FILES).resolve()
