"""Starting the course in real JupyterLab, and using it from Chromium."""

import os
import re
import secrets
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

import psutil
from playwright.sync_api import expect

from browser.driving import PATIENCE

_CDN = re.compile(r"cdn\.bokeh\.org/bokeh/release/([a-z-]+)-[\d.]+\.min\.js|cdn\.holoviz\.org/panel/[^/]+/([^?]+)")


@contextmanager
def jupyter(command, folder, home, prefix="/", **variables):
    """Run `command` in `folder` on a free port, and yield the address that signs in."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    token, log = secrets.token_hex(16), Path(home) / "jupyter.log"
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}", f"--ServerApp.base_url={prefix}"]
    options += ["--LabApp.news_url=None", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    options += ["--LabApp.extension_manager=readonly"]
    environment = os.environ | {"HOME": str(home), "JUPYTER_TOKEN": token} | variables
    with log.open("w") as file:
        process = psutil.Popen([*command, *options], cwd=folder, env=environment, stdout=file, stderr=subprocess.STDOUT)
    try:
        deadline = time.monotonic() + 2 * PATIENCE / 1000
        while "is running at" not in log.read_text():
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}{prefix}?token={token}"
    finally:
        with suppress(psutil.NoSuchProcess):
            for started in [*process.children(recursive=True), process]:
                with suppress(psutil.NoSuchProcess):
                    started.kill()
        process.wait()


@contextmanager
def lab_page(browser, url, packages):
    """Yield JupyterLab at `url`. Scripts that it would fetch from a CDN come from the folder `packages`."""

    def from_disk(route):
        if found := _CDN.search(unquote(route.request.url)):
            name = f"bokeh/server/static/js/{found[1]}.min.js" if found[1] else f"panel/{found[2]}"
            if (Path(packages) / name).is_file():
                return route.fulfill(path=Path(packages) / name, headers={"Access-Control-Allow-Origin": "*"})
        return route.abort()

    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        context.set_default_timeout(2 * PATIENCE)
        context.route(re.compile(f"^(?!http://{re.escape(urlsplit(url).netloc)}/)"), from_disk)
        page = context.new_page()
        page.goto(url)
        page.get_by_role("heading", name="A course in boson sampling").wait_for()
        yield page


def open_lesson(page, title):
    """Follow the index's link to a lesson, and wait for its kernel."""
    page.get_by_role("link", name=title).first.click()
    lesson = page.locator(".jp-NotebookPanel", has=page.get_by_role("heading", name=title))
    lesson.get_by_role("heading", name=title).wait_for()
    lesson.locator(".jp-KernelName, .jp-Toolbar-kernelName", has_text="Python 3").first.wait_for()
    page.get_by_role("menuitem", name="Edit", exact=True).click()
    page.get_by_text("Clear Outputs of All Cells").click()
    page.locator("#jp-main-statusbar").get_by_text("| Idle").wait_for()
    lesson.get_by_role("heading", name=title).click()
    return lesson


def run_through(page, lesson, text):
    """Press Shift+Enter from the current cell to the code cell that holds `text`, and wait for it to finish."""
    active = lesson.locator(".jp-Cell.jp-mod-active")
    for _ in range(60):
        index = int(active.get_attribute("data-windowed-list-index"))
        last = "jp-CodeCell" in active.get_attribute("class") and text in active.inner_text()
        page.keyboard.press("Shift+Enter")
        expect(active).to_have_attribute("data-windowed-list-index", str(index + 1), timeout=PATIENCE)
        if last:
            cell = lesson.locator(f'.jp-Cell[data-windowed-list-index="{index}"]')
            expect(cell.locator(".jp-InputPrompt")).to_contain_text(re.compile(r"\d"), timeout=4 * PATIENCE)
            return cell
    raise AssertionError(f"No cell holds {text!r}.")


def check_the_slider(page):
    """In notebook 2, make the photons distinguishable, and see the chance of (0, 1) rise from 0 to 1/2."""
    lesson = open_lesson(page, "Two photons meet")
    cell = run_through(page, lesson, "DynamicMap")
    middle_bar_is = """chance => Object.values(window.Bokeh?.index ?? {}).some(view => view.model &&
        [...view.model.references()].some(model => model.type == "Legend" &&
            Math.abs(model.items[0].renderers[0].data_source.data.top[2] - chance) < 1e-6))"""
    cell.locator("canvas").first.scroll_into_view_if_needed()
    page.wait_for_function(middle_bar_is, arg=0)
    cell.locator(".noUi-handle").first.press("Home")
    page.wait_for_function(middle_bar_is, arg=0.5)
    assert not lesson.locator('[data-mime-type="application/vnd.jupyter.stderr"]').count()
