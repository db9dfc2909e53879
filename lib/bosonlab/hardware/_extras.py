"""Importing the optional libraries."""

import sys
import threading
from importlib import import_module
from importlib.resources import files
from importlib.util import find_spec
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

_importing = threading.Lock()


def _require(module: str, package: str, extra: str, advice: str = "") -> None:
    if find_spec(module) is None:
        raise ModuleNotFoundError(
            f'This needs the "{extra}" extra. In a clone of bosonlab run `pip install ".[{extra}]"`, '
            f"or anywhere `pip install {package}`.{advice}",
            name=module,
        )


def import_perceval() -> Any:
    """Return the `perceval` module."""
    _require("perceval", "'perceval-quandela>=1.3.2,<1.4'", "hardware")
    return import_module("perceval")


def import_strawberryfields() -> Any:
    """Return the `strawberryfields` module, which a plain import cannot load beside current SciPy.

    It asks for two names that no longer exist. They are lent for the length of the import only.
    """
    advice = " Then run `pip install --force-reinstall lark`: one of its dependencies overwrites Jupyter's lark."
    _require("strawberryfields", "strawberryfields==0.23.0", "strawberryfields", advice)
    import scipy.integrate

    def simps(y: Any, x: Any) -> Any:
        return scipy.integrate.simpson(y, x=x)

    resources: Any = SimpleNamespace(resource_filename=lambda package, name: str(files(package) / name))
    with _importing, patch.object(scipy.integrate, "simps", simps, create=True):
        sys.modules.setdefault("pkg_resources", resources)
        try:
            return import_module("strawberryfields")
        finally:
            if sys.modules["pkg_resources"] is resources:
                del sys.modules["pkg_resources"]
