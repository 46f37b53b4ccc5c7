import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("sesgo", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("sesgo")

SHARED = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared():
    """The folder of real labelled data, which is not part of the repository."""
    if not SHARED.is_dir():
        pytest.skip("needs the labelled data in ../shared/data")
    return SHARED


@pytest.fixture(scope="session")
def run():
    """Run `sesgo` in a new process."""

    def run(*arguments, input=b"", **options):
        command = [sys.executable, "-m", "sesgo", *map(str, arguments)]
        done = subprocess.run(command, input=input, capture_output=True, check=False, **options)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        return done

    return run


@pytest.fixture(scope="session")
def detector():
    from sesgo import Detector

    return Detector()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("SESGO_NO_SKIP"):
        report.outcome = "failed"
    return report
