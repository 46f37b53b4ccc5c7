import os
import shutil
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


@pytest.fixture(scope="module")
def browser():
    """The system's Chromium. It ends with each module, since Playwright holds the thread's event loop."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs chromium on PATH")
    from playwright.sync_api import sync_playwright

    quiet = ["background-networking", "component-update", "sync", "quic", "gpu"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[f"--disable-{q}" for q in quiet])


@pytest.fixture
def page(browser):
    """A fresh page in a real browser."""
    with browser.new_context() as context:
        yield context.new_page()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("SESGO_NO_SKIP"):
        report.outcome = "failed"
    return report
