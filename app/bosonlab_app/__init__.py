"""The command line and the dashboard. In a notebook: `from bosonlab_app import dashboard`."""

from typing import Any


def __getattr__(name: str) -> Any:
    if name != "dashboard":
        raise AttributeError(f"module 'bosonlab_app' has no attribute {name!r}")
    from bosonlab_app.notebook import dashboard  # Panel takes a second to load, which the command line is spared

    return dashboard
