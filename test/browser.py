"""A real browser for tests. A folder's conftest.py takes it with `from browser import browser`."""

import shutil
from contextlib import contextmanager

import pytest

_NAMES = ("chromium", "chromium-browser", "google-chrome")
# Playwright itself turns off background networking, updates and sync. WebGL runs on the CPU.
_FLAGS = ["--disable-quic", "--enable-unsafe-swiftshader"]


@contextmanager
def launch_chromium():
    executable = next(filter(None, map(shutil.which, _NAMES)), None)
    if executable is None:
        pytest.skip("install Chromium to test pages in a browser")
    playwright = pytest.importorskip("playwright.sync_api", reason="install the dev extra")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=executable, args=_FLAGS)


@pytest.fixture(scope="module")  # A thread can hold only one Playwright, whoever imports this.
def browser():
    """A headless Playwright `Browser`."""
    with launch_chromium() as chromium:
        yield chromium
