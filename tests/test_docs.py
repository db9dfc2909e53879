"""The manual is run, its links lead somewhere, and it lists every public name."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import bosonlab as bl

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = {page.name: re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.S | re.M) for page in PAGES}


@pytest.mark.parametrize("page", [name for name, blocks in EXAMPLES.items() if blocks])
def test_a_pages_examples_run_in_order(page, tmp_path):
    (tmp_path / "page.py").write_text("\n".join(EXAMPLES[page]), "utf-8")
    run = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert run.returncode == 0, run.stderr[-3000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_every_public_name_loads_and_is_listed():
    listing = (ROOT / "docs/public-names.md").read_text("utf-8")
    assert [name for name in bl.__all__ if f"`{name}" not in listing or not getattr(bl, name).__doc__] == []


def test_importing_the_package_loads_no_heavy_library():
    program = "import sys, bosonlab; print(sorted({'numba', 'pandas', 'scipy', 'panel'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
