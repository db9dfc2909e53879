"""Print the benchmark tables in Markdown: `run.py [AREA ...] [--data FOLDER]`."""

import argparse
import importlib
from pathlib import Path

AREAS = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("areas", nargs="*", help=f"any of {', '.join(AREAS)}; all by default")
    parser.add_argument("--data", type=Path, help="folder of NAME.train.csv and NAME.test.csv files")
    options = parser.parse_args()
    for area in options.areas or AREAS:
        importlib.import_module(f"bench_{area}").run(options.data)
