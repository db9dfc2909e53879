"""Starting a dashboard and using it in Chromium. Shared by the tests, the load script and the pictures."""

import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from playwright.sync_api import expect, sync_playwright

PATIENCE = int(os.environ.get("BOSONLAB_PATIENCE", 120_000))  # milliseconds; the first use of a kernel compiles it
HOSTILE = '<img src="http://127.0.0.1:1/x" onerror="window.hacked=1">'
_UNSENT = re.compile("already in CLOSING or CLOSED state|not connected so cannot send")  # Chromium's, and Bokeh's
expect.set_options(timeout=PATIENCE)


@dataclass
class Server:
    url: str
    pid: int
    folder: Path

    @property
    def log(self):
        return (self.folder / "log").read_text()


@contextmanager
def serving(folder, before="", **options):
    """Run `serve(**options)` in its own process, after the statements `before`, keeping files in `folder`."""
    folder = Path(folder)
    script = f"{before}\nfrom bosonlab_app.server import serve; serve(0, show=False, **{options!r})"
    homes = {name: str(folder) for name in ("BOSONLAB_VISITORS", "BOSONLAB_JOBS", "PCVL_PERSISTENT_PATH")}
    with (folder / "log").open("w") as log:
        process = subprocess.Popen([sys.executable, "-c", script], stdout=log, stderr=log, env=os.environ | homes)
    try:
        server, deadline = Server("", process.pid, folder), time.monotonic() + PATIENCE / 1000
        while not (found := re.search(r"bosonlab is at (\S+)", server.log)):
            assert process.poll() is None and time.monotonic() < deadline, server.log
            time.sleep(0.05)
        server.url = found[1]
        yield server
    finally:
        process.kill()
        process.wait()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser
        browser.close()


class Tab:
    """One visitor. `problems` gathers console errors and requests to other hosts, which are never sent."""

    def __init__(self, browser, url, size=(1280, 720)):
        self.url, self.problems, self.key = url, [], "home"
        self.drops_its_connection = False  # if so, a message that cannot be sent is no problem
        self.context = browser.new_context(viewport={"width": size[0], "height": size[1]}, reduced_motion="reduce")
        self.context.set_default_timeout(PATIENCE)
        self.context.route(re.compile(f"^(?!https?://{re.escape(urlsplit(url).netloc)}/)"), self._refuse)
        self.page = self.context.new_page()
        self.page.on("pageerror", lambda error: self.problems.append(f"page error: {error}"))
        self.page.on("console", self._hear)

    def _hear(self, line):
        if line.type == "error" and not (self.drops_its_connection and _UNSENT.search(line.text)):
            self.problems.append(line.text)

    def _refuse(self, route):
        self.problems.append(f"request to {route.request.url}")
        route.abort()

    @property
    def view(self):
        """The locator of the view on show."""
        return self.page.locator(f".view-{self.key}")

    def open(self, key="home", query=None):
        """Load the page at a view, with settings such as {"train.steps": 40}."""
        self.key = key
        self.page.goto(f"{self.url}?{urlencode({'view': key} | (query or {}))}")
        expect(self.view).to_be_visible()
        return self

    def reload(self):
        self.page.reload()
        expect(self.view).to_be_visible()

    def go(self, key):
        """Switch view with the menu."""
        self.key = key
        self.page.get_by_role("tab", name="Start" if key == "home" else key.replace("_", " ")).click()
        expect(self.view).to_be_visible()

    def button(self, label):
        return self.view.get_by_role("button", name=re.compile(f"(^| ){re.escape(label)}$"))

    def click(self, label):
        self.button(label).click()

    def fill(self, label, value):
        field = self.view.get_by_label(label).first
        field.fill(str(value))
        field.blur()

    def choose(self, label, option):
        self.view.locator(f'.MuiFormControl-root:has(> label:has-text("{label}")) [role=combobox]').first.click()
        self.page.get_by_role("listbox").locator("li", has_text=option).first.click()
        expect(self.page.get_by_role("listbox")).to_have_count(0)

    def upload(self, label, name, content):
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        self.view.get_by_label(label).set_input_files(file)

    def card(self, title):
        return self.view.locator(".card-" + re.sub("[^a-z0-9]+", "-", title.lower()).strip("-"))

    def sees(self, text):
        """Wait until the view shows `text`, a string or a pattern."""
        expect(self.view.get_by_text(text).locator("visible=true").first).to_be_visible()

    def settle(self):
        """Wait until the view has had no work in progress for two seconds. For pictures, not for tests."""
        quiet = 0
        while quiet < 8:
            busy = self.view.locator("progress").or_(self.view.get_by_text("Working…")).locator("visible=true")
            quiet = 0 if busy.count() else quiet + 1
            self.page.wait_for_timeout(250)

    def error(self):
        """Wait for an error message, and return it."""
        return self.view.get_by_role("alert").first.inner_text()

    def download(self, label, card=None):
        """Return the bytes behind a button; for a card's, give "PNG" or "CSV" and its title."""
        with self.page.expect_download() as pending:
            (self.card(card).get_by_role("button", name=label) if card else self.button(label)).click()
        return pending.value.path().read_bytes()

    def code(self):
        """The lines under "Show the code"."""
        if not self.view.locator("pre code").is_visible():
            self.view.get_by_text("Show the code").click()
        return self.view.locator("pre code").text_content()

    def run_code(self):
        """Run those lines, and return the names that they define."""
        names = {}
        exec(self.code(), names)
        return names

    def close(self):
        if not self.page.is_closed() and self.page.evaluate("window.hacked"):
            self.problems.append("a visitor's text ran as a script")
        self.context.close()
