"""A view's settings as controls and as text in the URL. Both ways in are checked here, on the server."""

import json
import math
from typing import Any

import panel_material_ui as pmui
import param

from bosonlab import _checks
from bosonlab_app import limits
from bosonlab_app.parts import FILL

_WIDGETS = [
    (param.Boolean, pmui.Switch),
    (param.Integer, pmui.IntInput),
    (param.Number, pmui.FloatInput),
    (param.ListSelector, pmui.MultiChoice),
    (param.Selector, pmui.Select),
    (param.String, pmui.TextInput),
]


def checked(setting: param.Parameter, value: Any) -> Any:
    """Return `value` if it suits `setting`, or raise an error that names the limit."""
    name = f"“{setting.label}”"
    if value is None and setting.allow_None:
        return None
    if isinstance(setting, param.Number):
        low, high = setting.bounds or (None, None)
        value = math.inf if isinstance(value, int) and abs(value) > 1e300 else value
        if isinstance(setting, param.Integer):
            return _checks.whole(name, value, low or 0, high)
        return _checks.number(name, value, -math.inf if low is None else low, math.inf if high is None else high)
    if isinstance(setting, param.Selector):
        values = value if isinstance(setting, param.ListSelector) and isinstance(value, list) else [value]
        if any(each not in list(setting.objects) for each in values):
            raise ValueError(f"{name} has no choice {value!r:.60}.")
        if isinstance(setting, param.ListSelector):
            return values
    elif isinstance(setting, param.Boolean) and not isinstance(value, bool):
        raise ValueError(f"{name} must be true or false, but got {value!r:.60}.")
    elif isinstance(value, str) and len(value) > limits.TEXT:
        raise ValueError(f"{name} has {len(value):,} characters, but the limit is {limits.TEXT:,}.")
    return value


def to_text(value: Any) -> str:
    """Return a setting as the URL holds it."""
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def from_text(setting: param.Parameter, text: str) -> Any:
    """Return the value that the URL holds."""
    if len(text) > limits.URL_TEXT:
        raise ValueError(f"“{setting.label}” is longer than the limit of {limits.URL_TEXT:,} characters.")
    if isinstance(setting, param.String) or text in list(getattr(setting, "objects", [])):
        return checked(setting, text)
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = text[:60]
    return checked(setting, value)


def widget_for(setting: param.Parameter, value: Any, kind: Any = None, **options: Any) -> Any:
    """Return a control for `setting`, with its `doc` as the help. Its bounds are left to `checked`."""
    kind = kind or next(widget for sort, widget in _WIDGETS if isinstance(setting, sort))
    usual: dict[str, Any] = {"step": getattr(setting, "step", None)}
    if "size" in kind.param and isinstance(kind.size, str):  # in some widgets it counts lines
        usual["size"] = "small"
    usual["helper_text" if "helper_text" in kind.param else "description"] = " ".join((setting.doc or "").split())
    if kind is pmui.IntInput:
        usual["format"] = "0"  # the field drops a comma when it is entered, and with it the selection
    if isinstance(setting, param.Selector):
        usual["options"] = setting.get_range()
    if isinstance(setting, param.Number) and "Slider" in kind.__name__:
        usual["start"], usual["end"] = setting.bounds
    usual = {name: choice for name, choice in usual.items() if choice and name in kind.param}
    return kind(**{"label": setting.label, "value": value} | FILL | usual | options)
