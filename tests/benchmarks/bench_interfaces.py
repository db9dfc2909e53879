"""Start-up and the command line, each in a process of its own. Cold means an empty numba cache."""

import sys
import tempfile
import time
from pathlib import Path

from timing import duration, heading, metered, row

import bosonlab as bl

BOSONLAB = [sys.executable, "-m", "bosonlab_app"]


def process(work, command, folder, at_most=None, **variables):
    """Print the time and the peak memory of a command's largest process."""
    start = time.perf_counter()
    _, megabytes = metered(command, folder, **variables)
    took, target = time.perf_counter() - start, duration(at_most) if at_most else ""
    row(work, duration(took), f"{megabytes:.0f} MB", target, not at_most or took <= at_most)


def run(data):
    heading("Start-up and command line")
    with tempfile.TemporaryDirectory() as folder:
        process("import bosonlab", [sys.executable, "-c", "import bosonlab"], folder, 1)
        process("bosonlab --help", [*BOSONLAB, "--help"], folder, 0.5)
        for rows, cache in [(2000, "cold"), (200, "warm"), (2000, "warm"), (20_000, "warm")]:
            for seed, name in enumerate(["train.csv", "test.csv"]):
                bl.examples.commuters_table(rows, rng=seed).to_csv(Path(folder, name), index=False)
            for line in [
                "fit train.csv -o model.npz --seed 0",
                f"sample model.npz -n {10 * rows}",
                "score model.npz test.csv --train train.csv",
            ]:
                work = f"bosonlab {line.split()[0]}, {rows * (10 if '-n' in line else 1):,} rows, {cache}"
                process(work, [*BOSONLAB, *line.split()], folder, NUMBA_CACHE_DIR=f"{folder}/cache")
