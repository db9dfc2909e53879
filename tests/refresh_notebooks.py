"""Run the notebooks and store the outputs that GitHub can show: `refresh_notebooks.py [NUMBER ...]`."""

import os
import sys
import tempfile
import time
from pathlib import Path

import nbformat

from strict_notebooks import StrictClient

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
STATIC = {"image/png", "text/plain", "text/html", "text/markdown", "text/latex"}


def is_static(output):
    """Whether an output means anything without a running kernel."""
    if output.output_type == "stream":
        return output.name == "stdout"
    return bool(output.data) and set(output.data) <= STATIC and "<script" not in output.data.get("text/html", "")


def run(path, *more):
    """Return the notebook at `path`, run in an empty folder, with `more` code cells at its end."""
    notebook = nbformat.read(path, as_version=4)
    notebook.cells += map(nbformat.v4.new_code_cell, more)
    with tempfile.TemporaryDirectory() as folder:
        private = {"BOSONLAB_JOBS": folder, "PCVL_PERSISTENT_PATH": folder}
        client = StrictClient(notebook, timeout=900, record_timing=False, coalesce_streams=True)
        return client.execute(cwd=folder, env=os.environ | private)


def refresh(path):
    notebook = run(path)
    notebook.metadata = {"kernelspec": notebook.metadata.kernelspec, "language_info": {"name": "python"}}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            for output in cell.outputs:
                if output.get("name") == "stderr":
                    print(f"{path.name} warns: {output.text}", file=sys.stderr)
            cell.outputs = list(filter(is_static, cell.outputs))
    nbformat.write(notebook, path)


if __name__ == "__main__":
    for path in NOTEBOOKS:
        if path.name.startswith(tuple(sys.argv[1:]) or ""):
            start = time.perf_counter()
            refresh(path)
            print(f"{path.name}: {time.perf_counter() - start:.0f} s, {path.stat().st_size / 1000:.0f} kB")
