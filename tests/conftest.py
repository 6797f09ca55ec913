import shutil

import pytest

from msiscreen.pipeline.locks import RUN_NAME


@pytest.fixture(autouse=True)
def _in_no_run(monkeypatch):
    """Locking a study names a run in the environment, which must not outlast the test."""
    monkeypatch.setenv(RUN_NAME, "")


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


def pytest_collection_modifyitems(items):
    """The demo takes longest, so one worker starts on it. The other then makes the studies that
    the report's files share."""
    items.sort(
        key=lambda item: (item.path.name != "test_demo.py", item.path.parent.name != "report")
    )
