"""One visual language for notebooks and dashboard.

Figures are written once, with Bokeh's option names, and end in `finish`.
"""

import sys
import threading
from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh
from bokeh.models import ColorBar, CustomJSTickFormatter, DataRange1d, LogTickFormatter

from bosonlab.plots.colours import INK

__all__ = ["setup"]

# 0.002 and 500 as they are; 10⁻⁶ and 2×10⁸ as powers.
_LOG_TICK = """
if (tick >= 0.999e-4 && tick < 1e5) return String(Number(tick.toPrecision(3)))
const [digits, power] = tick.toExponential(1).split("e")
const raised = [...String(Number(power))].map((sign) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[sign] ?? "⁻").join("")
return (Number(digits) == 1 ? "" : Number(digits) + "×") + "10" + raised
"""

_SMALL = ":host { font-size: 13px !important }"  # the dashboard's theme sizes legends from this

drawing = threading.RLock()  # HoloViews keeps all options in one global table
_set_up = threading.Event()


def setup() -> None:
    """Load what a notebook needs to show live figures. The first figure does this by itself."""
    _set_up.set()
    hv.extension("bokeh", logo=False)


def styled(element: Any, **options: Any) -> Any:
    """Return `element` with Bokeh's `options`, whichever backend is current."""
    with drawing:
        return element.opts(backend="bokeh", **options)


def finish(figure: Any, height: int = 300, **options: Any) -> Any:
    """Give an element or overlay the shared look. It fills the width it is given; `options` override."""
    in_a_cell = "ipykernel" in sys.modules and threading.current_thread() is threading.main_thread()
    if in_a_cell and not _set_up.is_set():
        setup()
    shared: dict[str, Any] = {
        "height": height,
        "responsive": "width" not in options,
        "show_grid": not isinstance(figure, hv.Image | hv.HeatMap),
        "shared_axes": False,
        "framewise": True,
        "toolbar": None,
        "active_tools": [],
        "hooks": [_blend_in, *options.pop("hooks", [])],
    }
    return styled(figure, **shared | options)


def label(text: object, length: int = 24) -> str:
    """Return a user's text, cut to `length`, such that neither backend reads it as TeX or as a format."""
    plain = " ".join(str(text).split()).translate(str.maketrans("${}", "¤❴❵"))
    return plain if len(plain) <= length else plain[: length - 1] + "…"


def with_fixed_legend(figure: Any) -> Any:
    """Return `figure` as the first frame of a stream whose layers never change. It then updates faster."""

    def fix(plot: Any, _element: Any) -> None:
        plot._process_legend = lambda *_: None  # HoloViews would take it out and put it back for every frame

    return styled(figure, clone=True, hooks=[*figure.opts.get(backend="bokeh").kwargs["hooks"], fix])


def square_pixels(plot: Any, _element: Any) -> None:
    """A hook for `finish` that keeps both axes to one scale, whatever the width of the page."""
    if not plot.state.match_aspect:
        ranges = {name: DataRange1d(range_padding=0) for name in ("x_range", "y_range")}
        plot.state.update(match_aspect=True, min_border=0, **ranges)


def _blend_in(plot: Any, _element: Any) -> None:
    """Let the page show through, so that one figure serves light and dark."""
    if plot.handles.setdefault("blended", False):
        return
    plot.handles["blended"] = True
    figure = plot.state
    figure.update(background_fill_alpha=0, border_fill_alpha=0, outline_line_color=None)
    figure.output_backend = "canvas"  # for so few marks, WebGL is slower
    figure.toolbar.update(active_drag=None, active_scroll=None)
    for grid in figure.grid:
        grid.grid_line_color = INK + "33" if plot.show_grid else None
    figure.title.update(text_color=INK, text_font_style="normal")
    for axis in figure.axis:
        axis.update(axis_label_text_color=INK, major_label_text_color=INK, axis_label_text_font_style="normal")
        axis.update(axis_line_color=INK, major_tick_line_color=INK, minor_tick_line_color=None)
        axis.update(axis_label_text_font_size="13px", major_label_text_font_size="12px")
        if isinstance(axis.formatter, LogTickFormatter):
            axis.formatter = CustomJSTickFormatter(code=_LOG_TICK)
    for bar in figure.select(ColorBar):
        bar.update(background_fill_alpha=0, major_label_text_color=INK, title_text_color=INK, width=12)
    for legend in figure.legend:
        legend.update(label_text_font_size="12px", padding=10, margin=0, stylesheets=[_SMALL])
        legend.update(label_text_color=INK, background_fill_alpha=0, border_line_alpha=0)
