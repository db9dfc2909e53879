"""One server and one browser for all tests. Any outside request, console error or traceback fails a test."""

import os
import shutil

import pytest

from browser.driving import Tab, chromium, serving


@pytest.fixture(scope="session")
def browser():
    if not shutil.which("chromium"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Browser tests need chromium on the PATH.")
    with chromium() as running:
        yield running


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server"), upload_megabytes=20) as running:
        yield running


@pytest.fixture
def new_tab(browser, server):
    """Makes visitors, each with cookies of their own."""
    tabs, logged = [], len(server.log)

    def make(url=server.url):
        tabs.append(Tab(browser, url))
        return tabs[-1]

    yield make
    for tab in tabs:
        tab.close()
    assert [problem for tab in tabs for problem in tab.problems] == []
    assert "Traceback" not in server.log[logged:], server.log[logged:]


@pytest.fixture
def tab(new_tab):
    return new_tab()
