"""Each notebook from start to end, with its kernel's start-up. Run `make test` first to compile the kernels."""

import sys
from pathlib import Path

from bench_interfaces import process
from timing import heading

TESTS = Path(__file__).resolve().parents[1]


def run(data):
    heading("Notebooks")
    for path in sorted(TESTS.parent.glob("notebooks/0[1-9]*.ipynb")):
        script = f"import refresh_notebooks; refresh_notebooks.run({str(path)!r})"
        process(path.stem, [sys.executable, "-c", script], TESTS, 60)
