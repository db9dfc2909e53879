"""The dashboard: start-up, each view, uploads, figures, and a class of twenty."""

import sys
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import holoviews as hv
import numpy as np
from timing import clock, duration, heading, row

import bosonlab as bl
from bosonlab_app.views import VIEWS

sys.path.insert(0, str(Path(__file__).parents[1]))

from browser.driving import Tab, chromium, serving
from browser.load import measure


@contextmanager
def timed(work):
    start = time.perf_counter()
    yield
    row(work, duration(time.perf_counter() - start))


def figures():
    heading("Figures")
    train, test = bl.examples.digits().split(rng=0)
    score = bl.score(bl.fit(train, steps=40, progress=False, rng=0), test, train)
    random = np.random.default_rng(0)
    draws = {"rows of digits": partial(bl.plots.rows, train)}
    draws |= {f"rows of {n:,} bits": partial(bl.plots.rows, random.integers(0, 2, (40, n))) for n in (9, 1999)}
    draws |= {f"loss of {n:,} steps": partial(bl.plots.loss, list(random.random(n))) for n in (300, 100_000)}
    draws |= {name: partial(getattr(bl.plots, name), score) for name in ("score_curves", "marginals", "correlations")}
    for name, draw in draws.items():
        clock(f"{name}, live", lambda draw=draw: hv.render(draw(), backend="bokeh"))
    for name in ("rows of digits", "score_curves"):
        clock(f"{name}, as a PNG", lambda name=name: bl.plots.picture(draws[name]()))


def one_visitor():
    heading("The dashboard, in Chromium")
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        start = time.perf_counter()
        with serving(folder) as server:
            tab = Tab(browser, server.url).open()
            tab.button("Train one now").hover()
            taken = time.perf_counter() - start
            row("starting the server to a usable page", duration(taken), "", "5 s", taken <= 5)
            with timed("one click to a trained and scored model"):
                tab.click("Train one now")
                tab.key = "train"
                tab.sees("On test MMD²")
            for key in [key for key in VIEWS if key != "train"]:
                with timed(f"first opening of {VIEWS[key][1]}"):
                    tab.go(key)
                    tab.view.locator("canvas").first.wait_for()
                tab.settle()
            tab.go("towers")
            with timed("another level in Towers"):
                tab.view.get_by_label("Level", exact=True).press("ArrowUp")
                tab.sees("Modes 7, 14, 21, 28")
            tab.go("train")
            for label, card in [("Download samples", None), ("Download model", None), ("PNG", "Loss")]:
                with timed(f"{label}{' of a figure' * bool(card)}"):
                    tab.download(label, card)
            tab.go("hardware")
            with timed("fit to the emulator, and run 1,000 rows"):
                tab.click("Fit to this device")
                tab.click("Run on the emulator")
                tab.sees("Shots used")
            tab.go("data")
            for rows, bits in [(301, 17), (12_000, 81), (12_000, 805)]:
                cells = np.random.default_rng(0).choice([b"0", b"1"], (rows, bits))
                content = b"\n".join(b",".join(line) for line in cells.tolist())
                (path := Path(folder, f"{bits}-bits.csv")).write_bytes(content)
                with timed(f"upload of {rows:,} rows of {bits} bits ({len(content) / 1e6:.2g} MB)"):
                    tab.view.get_by_label("Upload a table").set_input_files(path)
                    tab.view.locator("dl", has_text=f"{bits}-bits.csv").wait_for()


def a_class():
    heading("20 visitors, five of them training")
    report = measure()
    click, redraw = (np.percentile(times, 95) for times in (report.clicks, report.redraws))
    before, peak, after = report.megabytes.values()
    row("visitors that fail", report.failures, "", "0", not report.failures)
    row("a control answers, 95th percentile", duration(click), f"{len(report.clicks)} clicks", "1 s", click <= 1)
    row("another table is read and drawn, 95th percentile", duration(redraw), f"{len(report.redraws)} changes")
    row("peak memory", f"{peak:.0f} MB", f"{before:.0f} MB before, {after:.0f} MB after", "2,000 MB", peak < 2000)


def run(_data):
    figures()
    one_visitor()
    a_class()
