"""HoloViews figures, used by notebooks and dashboard alike. `picture` turns any of them into a PNG.

A function is public once its module lists it in `__all__`. Modules load on first use.
"""

from collections.abc import Iterator
from importlib import import_module
from types import ModuleType
from typing import Any

_MODULES = ["style", "pictures", "tables", "training", "scores", "optics", "towers", "lifts", "gaussian", "hardware"]


def _modules() -> Iterator[ModuleType]:
    return (import_module(f"{__name__}.{name}") for name in _MODULES)


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    if not name.startswith("_"):
        for module in _modules():
            if name in module.__all__:
                return getattr(module, name)
    raise AttributeError(f"module 'bosonlab.plots' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [name for module in _modules() for name in module.__all__]
