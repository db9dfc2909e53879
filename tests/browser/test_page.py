"""The page as a whole: links, keyboard, theme, passwords, limits, and a notebook."""

import io
import re
import sys
import zipfile
from urllib.parse import urljoin, urlsplit

import nbformat
import numpy as np
import psutil
import pytest
from playwright.sync_api import expect

import bosonlab as bl
from browser.driving import HOSTILE, serving
from browser.jupyter_driving import jupyter


def test_it_listens_on_loopback_only(server):
    sockets = psutil.Process(server.pid).net_connections()
    listening = [tuple(each.laddr) for each in sockets if each.status == psutil.CONN_LISTEN]
    assert listening == [("127.0.0.1", urlsplit(server.url).port)]


def test_the_keyboard_reaches_a_setting_and_the_link_follows(tab):
    tab.open("data", {"data.example": "bars-2", "train.weight": HOSTILE}).sees("Each picture")
    tab.view.get_by_role("combobox").first.press("Enter")
    expect(tab.page.get_by_role("listbox")).to_be_visible()
    for key in ["ArrowDown", "ArrowUp", "ArrowUp", "ArrowDown", "Enter"]:
        tab.page.keyboard.press(key)
    expect(tab.view.locator("dl")).to_contain_text("Travel survey")
    expect(tab.page.locator(".MuiMenu-root")).to_have_count(0)  # closing, it takes the focus back
    tab.page.get_by_role("tab", name="Data").focus()
    for key in ["ArrowRight", "ArrowRight", "Enter"]:
        tab.page.keyboard.press(key)
    tab.key = "train"
    tab.sees("“Word weight” must be a number")
    tab.button("More options").press("Enter")
    tab.fill("Seed", 17)
    tab.page.get_by_role("button", name="Toggle theme").press("Enter")
    expect(tab.page).to_have_url(re.compile("view=train&data.example=commuters.*seed=17.*theme=dark"))

    tab.reload()
    expect(tab.page.locator(".mui-dark").first).to_be_visible()
    tab.click("More options")
    expect(tab.view.get_by_label("Seed")).to_have_value("17")
    (cookie,) = tab.context.cookies()
    assert cookie["httpOnly"] and cookie["value"] not in tab.page.url


def test_a_dropped_connection_is_announced_and_costs_no_model(tab):
    tab.page.add_init_script(
        "WebSocket = class extends WebSocket { constructor(...all) { window.line = super(...all) } }"
    )
    tab.open("train", {"data.example": "bars-2", "train.steps": 100_000}).click("Train")
    tab.sees(re.compile(r"Step [1-9][\d,]* of"))
    tab.drops_its_connection = True
    tab.page.evaluate("line.close(); Bokeh.documents[0].set_title('sent while it closes')")
    expect(tab.page.get_by_role("alert")).to_contain_text("connection to the server was lost")
    tab.page.evaluate("Bokeh.documents[0].set_title('sent once it is closed')")
    tab.page.get_by_role("button", name="Reload").click()
    assert bl.load(tab.download("Download model")).history


# The second change lands just as the first is drawn. Both come as the server's do, with no echo.
FLICKER = """async button => {
    const model = [...Bokeh.documents[0].all_models].find(each => each.data?.label == "Train one now").data
    const disable = disabled => model.setv({disabled}, {sync: false})
    button.setAttribute = (...all) => {  // a slow machine, on which React pauses before its effects
        for (const end = performance.now() + 10; performance.now() < end;);
        Element.prototype.setAttribute.apply(button, all)
    }
    await new Promise(done => {
        const drawn = new MutationObserver(() => done(drawn.disconnect(), disable(false)))
        drawn.observe(button, {attributeFilter: ["disabled"]})
        disable(true)
    })
    await new Promise(done => setTimeout(done, 500))
    return button.disabled
}"""


def test_a_control_that_changes_twice_in_a_moment_keeps_the_second_value(tab):
    assert tab.open().button("Train one now").evaluate(FLICKER) is False


SLOW_THIRD_STEP = """import time, bosonlab as bl
step = bl.Trainer.step
bl.Trainer.step = lambda trainer: (time.sleep(8 * (len(trainer.history) == 2)), step(trainer))[1]"""


def test_a_reload_during_a_slow_step_costs_no_step(new_tab, tmp_path):
    with serving(tmp_path, SLOW_THIRD_STEP) as slow:
        tab = new_tab(slow.url).open("train", {"data.example": "bars-2", "train.steps": 3})
        tab.click("Train")
        tab.sees("Step 2 of 3")
        tab.reload()
        assert len(bl.load(tab.download("Download model")).history) == 3
        tab.page.close()


def test_train_takes_the_level_from_towers_with_a_lift_and_so_does_its_link(tab, new_tab):
    tab.open("towers", {"towers.bits": 4, "towers.chosen": 2, "train.steps": 20})
    tab.sees("read as")
    tab.go("train")
    tab.click("Use an example that fits it")
    tab.sees("Ising")
    tab.choose("Lift", "stochastic")
    tab.click("Train")
    tab.sees("On test MMD²")
    model = tab.run_code()["model"]
    assert (model.tiles[0].modes, model.made["lift"]) == (7, "stochastic")
    assert tab.download("Download model") == model.to_bytes()

    student = new_tab()
    student.key = "train"
    student.page.goto(tab.page.url)
    student.click("Train")
    assert student.download("Download model") == model.to_bytes()


@pytest.mark.release
def test_a_password_comes_before_the_page(new_tab, tmp_path):
    with serving(tmp_path, basic_auth="open sesame") as locked:
        tab = new_tab(locked.url)
        tab.page.goto(locked.url)
        for password in ("wrong", "open sesame"):
            expect(tab.page).to_have_url(re.compile("/login"))
            tab.page.locator("[name=username]").fill("student")
            tab.page.locator("[name=password]").fill(password)
            tab.page.locator("[name=password]").press("Enter")
        expect(tab.view).to_be_visible()
        tab.open("data").sees("Each picture")
        tab.page.close()


def bomb(*names):
    """A zip file of a few megabytes whose last member unpacks to 2 GB."""
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name in names[:-1]:
            archive.writestr(name, "<a/>")
        with archive.open(names[-1], "w", force_zip64=True) as member:
            for _ in range(200):
                member.write(bytes(10_000_000))
    return file.getvalue()


@pytest.mark.release
@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
def test_oversize_inputs_are_refused_under_a_cap(new_tab, tmp_path):
    cap = "import resource as r; r.setrlimit(r.RLIMIT_DATA, (2 * 10**9,) * 2); r.setrlimit(r.RLIMIT_CPU, (240,) * 2)"
    power = f"({'+'.join(f'x{i}' for i in range(1, 51))})^200"
    with serving(tmp_path, before=cap) as capped:
        tab = new_tab(capped.url)
        for key, query in [
            ("towers", {"towers.bits": 10**9}),
            ("towers", {"towers.tower": "own", "towers.shapes": "(100000000000, 100000000)"}),
            ("sample_sizes", {"sample_sizes.example": "own", "sample_sizes.polynomial": "(" * 900 + "x1" + ")" * 900}),
        ]:
            assert re.search("limit|from \\d+ to|at most", tab.open(key, query).error()), query
        tab.open("sample_sizes", {"sample_sizes.example": "own", "sample_sizes.polynomial": power}).error()
        tab.fill("Covariance", "\n".join(" ".join(str(int(i == j)) for i in range(50)) for j in range(50)))
        expect(tab.view.get_by_role("alert")).to_contain_text(re.compile("limit|at most"))
        for key, label, content in [
            ("data", "Upload a table", bomb("xl/workbook.xml", "xl/worksheets/sheet1.xml")),
            ("data", "Upload a table", b"0,1," * 5000 + b"1\n" + b"1,0," * 5000 + b"0\n"),
            ("train", "Load a model", bomb("model.npy")),
        ]:
            tab.open(key).upload(label, "large", content)
            assert "limit" in tab.error()
        many = bl.Model([bl.Tile(bl.random_isometry(120, 60, rng=0), bl.Readout.parity(np.eye(120, dtype=int), 60))])
        tab.upload("Load a model", "many.npz", many.to_bytes())
        tab.click("Download samples")
        expect(tab.view.get_by_role("alert")).to_contain_text("60 photons, the dashboard's limit")
        tab.open("data").sees("Handwritten digits")
        assert psutil.Process(capped.pid).memory_info().rss < 1e9
        tab.page.close()


@pytest.mark.release
@pytest.mark.parametrize("hub", ["", "/user/someone/"], ids=["local", "behind a hub's proxy"])
def test_it_opens_in_a_notebook_on_the_users_table(new_tab, tmp_path, hub):
    source = """import pandas as pd, bosonlab as bl
from bosonlab_app import dashboard
bl.plots.rows([[0, 1]])  # sets the notebook up for figures, which must not disturb the dashboard
dashboard(pd.DataFrame({"mine": ["a", "b", "c", "a"] * 30, "ours": [0, 1, 1, 0] * 30}))"""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, tmp_path / "own.ipynb")
    command = [sys.executable, "-m", "jupyterlab", "--LabApp.expose_app_in_browser=1"]
    with jupyter(command, tmp_path, tmp_path, hub or "/", JUPYTERHUB_SERVICE_PREFIX=hub) as address:
        tab = new_tab(address)
        tab.page.goto(address.replace("?", "lab/tree/own.ipynb?"))
        expect(tab.page.get_by_text("| Idle")).to_be_visible()
        expect(tab.page.get_by_text("from bosonlab_app")).to_be_visible()
        tab.page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
        frame = tab.page.get_by_title("bosonlab", exact=True)
        url = urljoin(address, frame.get_attribute("src"))
        if hub:  # only then is the frame on the notebook's own host, which is all that this tab may reach
            expect(frame.content_frame.locator(".card-columns")).to_contain_text("mine")
        framed = new_tab(url)  # by itself, so that any request to another host is seen
        framed.context.add_cookies(tab.context.cookies())
        tab.page.close()
        tab.problems.clear()  # JupyterLab and the figures' loader have their own

        framed.page.goto(url.replace("key=", "key=0"))
        expect(framed.page.get_by_text("belongs to a notebook")).to_be_visible()
        framed.page.goto(url)
        framed.key = "data"
        expect(framed.card("Columns")).to_contain_text("mine")
        framed.go("train")
        framed.click("Train")
        framed.sees("On test MMD²")
        assert framed.download("PNG", "Loss").startswith(b"\x89PNG")
        framed.page.close()
