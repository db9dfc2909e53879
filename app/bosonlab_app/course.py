"""The user's own copy of the course, and the dashboard's entry in JupyterLab's launcher."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

INDEX = "00-index.ipynb"


def originals() -> Path:
    """Return the folder of notebooks: inside the package for a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parent
    return package / "notebooks" if (package / "notebooks").is_dir() else package.parents[1] / "notebooks"


def copy_course(folder: Path) -> list[str]:
    """Copy the notebooks that `folder` lacks, and return their names. Nothing is ever overwritten."""
    folder.mkdir(parents=True, exist_ok=True)
    copied = []
    for original in sorted(originals().glob("*.ipynb")):
        content = original.read_bytes()
        with suppress(FileExistsError), (folder / original.name).open("xb") as copy:
            copy.write(content)
            copied.append(original.name)
    return copied


def lab_arguments(folder: Path) -> list[str]:
    """Return the arguments that make JupyterLab open on the index in `folder`."""
    return [f"--ServerApp.root_dir={folder.resolve()}", f"--LabApp.default_url=/lab/tree/{INDEX}"]


def launcher() -> dict[str, Any]:
    """Tell jupyter-server-proxy how to start the dashboard."""
    return {
        "command": [sys.executable, "-m", "bosonlab_app", "app", "--port", "{port}", "--no-browser"],
        "timeout": 120,
        "launcher_entry": {"title": "bosonlab dashboard", "icon_path": str(Path(__file__).with_name("icon.svg"))},
    }
