"""The stored notebooks, and the strictness of the run. nbmake runs the notebooks themselves."""

import re
import subprocess
import sys

import nbformat
import pytest

from refresh_notebooks import NOTEBOOKS, is_static

INDEX, *LESSONS = NOTEBOOKS
ROOT = INDEX.parents[1]


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_a_lesson_is_stored_small_complete_and_with_pictures(path):
    code = [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]
    outputs = [output for cell in code for output in cell.outputs]
    assert path.stat().st_size < 1_000_000
    assert all(cell.execution_count for cell in code), "run `make notebooks`"
    assert all(map(is_static, outputs))
    assert ":DynamicMap" not in str(outputs), "a live plot came out as text: call bl.plots.setup() first"
    assert sum("image/png" in output.get("data", {}) for output in outputs) >= 2
    assert sum(cell.metadata.get("jupyter", {}).get("source_hidden", False) for cell in code) >= 2
    assert any(".observe(" in cell.source for cell in code)


def test_the_index_links_every_lesson_and_no_link_is_dead():
    def links(path):
        prose = " ".join(cell.source for cell in nbformat.read(path, as_version=4).cells)
        return set(re.findall(r"\]\(([\w-]+\.ipynb)", prose))

    assert links(INDEX) == {path.name for path in LESSONS}
    assert set().union(*map(links, LESSONS)) <= {path.name for path in NOTEBOOKS}


SLIDER = "import ipywidgets as w\nslider = w.IntSlider(1)\nfail = lambda x: 1 / (x - 2)\n"
LIVE_PLOT = """
import holoviews as hv
hv.extension("bokeh")
pipe = hv.streams.Pipe(1)
slider.observe(lambda change: pipe.send(change.new), "value")
hv.DynamicMap(lambda data: hv.Curve([fail(data)]), streams=[pipe])
"""


@pytest.mark.parametrize(
    "wiring",
    [
        pytest.param("w.interact(fail, x=slider)", id="interact"),
        pytest.param("slider.observe(lambda c: fail(c.new), 'value')", id="observe", marks=pytest.mark.release),
        pytest.param(LIVE_PLOT, id="later frame", marks=pytest.mark.release),
    ],
)
def test_an_error_in_a_callback_that_no_cell_triggers_fails_nbmake(wiring, tmp_path):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(SLIDER + wiring)])
    nbformat.write(notebook, tmp_path / "broken.ipynb")
    (tmp_path / "conftest.py").write_text((ROOT / "notebooks/conftest.py").read_text())
    command = [sys.executable, "-m", "pytest", "--nbmake", "-o", f"pythonpath={ROOT / 'tests'}"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "1 failed" in result.stdout
    assert "division by zero" in result.stdout
