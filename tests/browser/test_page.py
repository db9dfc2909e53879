"""The page as a whole: links, keyboard, theme, passwords, limits, and a notebook."""

import io
import os
import re
import socket
import subprocess
import sys
import time
import zipfile
from urllib.parse import urlsplit

import nbformat
import psutil
import pytest
from playwright.sync_api import expect

from browser.driving import HOSTILE, serving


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


def test_train_takes_the_level_from_towers_with_a_lift(tab):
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
        tab.open("data").sees("Handwritten digits")
        assert psutil.Process(capped.pid).memory_info().rss < 1e9
        tab.page.close()


@pytest.mark.release
def test_it_opens_in_a_notebook_on_the_users_table(new_tab, tmp_path):
    source = """import pandas as pd, bosonlab as bl
from bosonlab_app import dashboard
bl.plots.rows([[0, 1]])  # sets the notebook up for figures, which must not disturb the dashboard
dashboard(pd.DataFrame({"mine": ["a", "b", "c", "a"] * 30, "ours": [0, 1, 1, 0] * 30}))"""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, tmp_path / "own.ipynb")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    homes = ["JUPYTER_DATA_DIR", "JUPYTERLAB_WORKSPACES_DIR", "JUPYTERLAB_SETTINGS_DIR", "BOSONLAB_VISITORS"]
    options = [f"--port={port}", "--port-retries=0", "--ip=127.0.0.1", "--no-browser", "--allow-root"]
    options += [f"--IdentityProvider.token={tmp_path.name}", "--LabApp.news_url=", "--LabApp.expose_app_in_browser=1"]
    options += ["--LabApp.extension_manager=readonly", "--LabServerApp.log_level=ERROR"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    environment = os.environ | {name: str(tmp_path / name) for name in homes}
    lab = subprocess.Popen([sys.executable, "-m", "jupyterlab", *options], cwd=tmp_path, env=environment)
    try:
        while not any(each.status == psutil.CONN_LISTEN for each in psutil.Process(lab.pid).net_connections()):
            assert lab.poll() is None
            time.sleep(0.2)
        tab = new_tab(f"http://127.0.0.1:{port}/")
        tab.page.set_viewport_size({"width": 1700, "height": 1200})
        tab.page.goto(f"{tab.url}lab/tree/own.ipynb?token={tmp_path.name}")
        expect(tab.page.get_by_text("| Idle")).to_be_visible()
        expect(tab.page.get_by_text("from bosonlab_app")).to_be_visible()
        tab.page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
        url = tab.page.get_by_title("bosonlab", exact=True).get_attribute("src")
        tab.page.close()
        tab.problems.clear()  # JupyterLab and the figures' loader have their own

        framed = new_tab(url)  # by itself, so that any request to another host is seen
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
    finally:
        lab.terminate()
        lab.wait()
