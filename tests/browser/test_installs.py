"""Clean installs, used outside the checkout. They need a package index, and test the last commit.

The newer Python is $BOSONLAB_NEWER_PYTHON, or else the first working python3.12, 3.13 or 3.14 on the PATH.
"""

import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

import bosonlab as bl
from browser.driving import Tab
from browser.jupyter_driving import check_the_slider, jupyter, lab_page, open_lesson, run_through

pytestmark = pytest.mark.release
ROOT = Path(__file__).parents[2]
EXPORTS = """
import bosonlab as bl
for export in (bl.hardware.to_perceval, bl.hardware.to_strawberryfields):
    try:
        print(len(export(bl.Tile(bl.random_isometry(4, 2, rng=0), bl.Readout.bare(4, 2)))))
    except Exception as error:
        print(error)
"""


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr[-2000:]
    return result.stdout


def environment(names, folder):
    """Make a virtual environment with the first of the Pythons `names` that runs, and return its programs."""
    for python in filter(None, map(shutil.which, names)):
        if subprocess.run([python, "-m", "venv", folder / "env"], capture_output=True).returncode == 0:
            return folder / "env/bin"
    pytest.fail(f"None of {names} is on the PATH.")


def packages(programs):
    return next(programs.parent.glob("lib/python3*/site-packages"))


def use_everything(programs, folder, browser):
    bosonlab, survey = programs / "bosonlab", bl.examples.commuters_table(200)
    survey.to_excel(folder / "survey.xlsx", index=False)
    run(bosonlab, "fit", "survey.xlsx", "-o", "model.npz", "--steps", "20", cwd=folder)
    header, *rows = run(bosonlab, "sample", "model.npz", "-n", "7", cwd=folder).splitlines()
    assert header.split(",") == list(survey)[1:] and len(rows) == 7

    variables = os.environ | {"BOSONLAB_VISITORS": str(folder / "visitors")}
    command = [bosonlab, "app", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, cwd=folder, env=variables, stdout=subprocess.PIPE, text=True) as app:
        try:
            url = next(found[0] for line in app.stdout if (found := re.search(r"http://\S+", line)))
            tab = Tab(browser, url)
            tab.open("data").sees("1,797")
            tab.close()
            assert tab.problems == []
        finally:
            app.kill()

    with jupyter([bosonlab, "lab"], folder, folder) as url, lab_page(browser, url, packages(programs)) as page:
        check_the_slider(page)
    assert len(list((folder / "bosonlab-course").glob("*.ipynb"))) == 10


def test_a_wheel_without_extras_on_python_311(browser, tmp_path):
    programs = environment(["python3.11"], tmp_path)
    run(programs / "pip", "wheel", "--no-deps", "-w", tmp_path, f"git+{ROOT.as_uri()}")
    run(programs / "pip", "install", "--no-compile", next(tmp_path.glob("bosonlab-*.whl")))
    use_everything(programs, tmp_path, browser)
    said = run(programs / "python", "-c", EXPORTS, cwd=tmp_path)
    assert "pip install" in said and "[hardware]" in said and "[strawberryfields]" in said


def test_a_git_url_with_extras_on_a_newer_python(browser, tmp_path):
    names = [os.environ.get("BOSONLAB_NEWER_PYTHON", "python3.12"), "python3.13", "python3.14"]
    programs = environment(names, tmp_path)
    url = ROOT.as_uri().replace("file://", "file://localhost")  # older pip wants a host beside extras
    source = f"bosonlab[hardware,strawberryfields,cluster] @ git+{url}"
    run(programs / "pip", "install", "--no-compile", source)
    run(programs / "pip", "install", "--force-reinstall", "lark")  # as the README says
    use_everything(programs, tmp_path, browser)
    assert run(programs / "python", "-c", EXPORTS, cwd=tmp_path).split() == ["1", "1"]

    # Panel differs from Python 3.12 on, so the browser tests run against this install too.
    run(programs / "pip", "install", "pytest", "pytest-xdist", "playwright", "psutil")
    run(programs / "pytest", "-n", "2", "--dist", "loadfile", "-p", "no:cacheprovider", "tests/browser", cwd=ROOT)


def test_binder_under_a_url_prefix(browser, tmp_path, capsys):
    """Follows repo2docker's steps: the repository is the home folder, then postBuild, then start."""
    home = tmp_path / "home"
    run("git", "clone", ROOT, home)
    programs = environment([(home / "binder/runtime.txt").read_text().strip().replace("-", "")], tmp_path)
    variables = {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}", "NUMBA_CACHE_DIR": str(tmp_path / "cold")}
    pip = {"PIP_CONFIG_FILE": str(Path.home() / ".config/pip/pip.conf")}
    run(home / "binder/postBuild", cwd=home, env=pip | os.environ | variables | {"HOME": str(home)})
    assert run(programs / "python", "-c", EXPORTS, cwd=tmp_path).split() == ["1", "1"]

    command = [home / "binder/start", "jupyter-lab"]
    with (
        jupyter(command, home, home, "/user/someone/", **variables) as url,
        lab_page(browser, url, packages(programs)) as page,
    ):
        lesson = open_lesson(page, "A first Born machine")
        start = time.perf_counter()
        for what, text in [("figure", "plots.picture"), ("trained model", "bl.fit(")]:
            assert run_through(page, lesson, text).locator(".jp-RenderedImage img").count() == 1
            with capsys.disabled():
                print(f"\nBinder, cold cache: first {what} after {time.perf_counter() - start:.1f} s")
        page.get_by_role("tab", name="00-index.ipynb").click()
        check_the_slider(page)

        page.keyboard.press("Control+Shift+L")
        with page.expect_popup() as opened:
            page.locator(".jp-LauncherCard", has_text="bosonlab dashboard").click()
        opened.value.wait_for_url(re.compile("/user/someone/bosonlab/"))
        tab = Tab(browser, opened.value.url.split("?")[0])
        tab.context.add_cookies(page.context.cookies())
        tab.open("data").sees("1,797")
        tab.close()
        assert tab.problems == []
