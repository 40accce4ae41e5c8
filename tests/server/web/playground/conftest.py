import shutil

import httpx
import pytest

from .serving import running_server
from .visitor import Visitor


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with running_server(tmp_path_factory.mktemp("playground")) as url:
        yield url


@pytest.fixture(scope="session")
def open_server(tmp_path_factory):
    """A server whose oracle answers for every split and task."""
    with running_server(tmp_path_factory.mktemp("playground"), PLAYGROUND_ORACLE="on") as url:
        yield url


@pytest.fixture(scope="session")
def sandbox(server):
    reset = httpx.post(f"{server}/reset", json={"task": "cache-defect"}, timeout=60)
    if "cannot be set up" in reset.text:
        pytest.skip(reset.json()["detail"])


# Playwright keeps an event loop running in this thread, so it must end before other tests begin.
@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("chromium is not on PATH")
    playwright.expect.set_options(timeout=30_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def visitor(browser, server):
    """Makes visitors. A console error or a request to another host fails the test."""
    visitors = []

    def arrive(server=server, **context):
        visitors.append(Visitor(browser.new_context(**context), server))
        return visitors[-1]

    yield arrive
    for each in visitors:
        each.page.context.close()
    assert [fault for each in visitors for fault in each.faults] == []
