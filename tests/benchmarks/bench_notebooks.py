"""Each notebook from start to end, and its slider's answer in the kernel. Run `make test` first to compile."""

import sys
import time
from pathlib import Path

from timing import duration, heading, metered, row

TESTS = Path(__file__).resolve().parents[1]
REDRAW = "import timeit; print(sorted(timeit.repeat(lambda: pipe.send(pipe.data), number=1, repeat=3))[1])"
SCRIPT = "import sys, refresh_notebooks as r; print(r.run(*sys.argv[1:]).cells[-1].outputs[-1].text)"


def run(data):
    heading("Notebooks")
    for path in sorted(TESTS.parent.glob("notebooks/0[1-9]*.ipynb")):
        start = time.perf_counter()
        printed, megabytes = metered([sys.executable, "-c", SCRIPT, path, REDRAW], TESTS)
        took, redraw = time.perf_counter() - start, float(printed)
        beside = f"{megabytes:.0f} MB; slider {duration(redraw)}"
        row(path.stem, duration(took), beside, "60 s; 200 ms", took <= 60 and redraw <= 0.2)
