"""Figures as PNG files: for downloads, and for notebooks read where no JavaScript runs."""

import io
import os
import threading
from dataclasses import dataclass, field
from typing import Any

import holoviews as hv

from bosonlab._files import write_atomically
from bosonlab.plots.style import drawing, square_pixels

__all__ = ["picture"]

_matplotlib = threading.Lock()  # its settings are global
_RENAMED = {"line_width": "linewidth", "line_dash": "linestyle", "fill_alpha": "alpha", "line_alpha": "alpha"}
_RENAMED |= {"fill_color": "facecolor", "line_color": "edgecolor", "text_color": "color"}
_RENAMED |= {"text_align": "horizontalalignment", "text_baseline": "verticalalignment", "angle": "rotation"}
_VALUES = {"circle": "o", "square": "s", "triangle": "^", "diamond": "D", "cross": "+", "star": "*"}
_VALUES |= {"middle": "center", "dotdash": "dashdot", "inverted_triangle": "v"}
_BOKEH_ONLY = {"hooks", "backend_opts", "aspect", "data_aspect", "colorbar_opts", "legend_opts", "fontscale"}
_BOKEH_ONLY |= {"xformatter", "yformatter", "cformatter"}
_LOOK = {"font.size": 9, "grid.alpha": 0.35, "legend.frameon": False, "axes.titlesize": 10}


@dataclass(frozen=True)
class Picture:
    """A PNG that a notebook shows and stores."""

    png: bytes = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the PNG to `path`."""
        write_atomically(path, self.png)

    def _repr_png_(self) -> bytes:
        return self.png


def picture(figure: Any, width: int = 640) -> Picture:
    """Draw any figure of `bosonlab.plots` with matplotlib, about `width` pixels wide."""
    import holoviews.plotting.mpl  # noqa: F401
    import matplotlib as mpl

    panels = figure if isinstance(figure, hv.Layout) else hv.Layout([figure])
    rows, columns = panels.shape
    first = next(iter(panels)).opts.get(backend="bokeh", defaults=False).kwargs
    across = first.get("width") or min(width, 900 // columns)
    size = columns * across, rows * first.get("height", 300)
    with drawing:
        copy = figure.map(_translated, [hv.Element, hv.Overlay, hv.NdOverlay])
        if figure is panels:
            copy = copy.cols(columns).opts(backend="matplotlib", sublabel_format="", hspace=0.3, vspace=0.35)
    file = io.BytesIO()
    with _matplotlib, mpl.rc_context(_LOOK):
        drawn = hv.render(copy, backend="matplotlib")
        drawn.set_size_inches(size[0] / 100, size[1] / 100)
        for axes in drawn.axes:  # grid lines go behind everything
            axes.xaxis.set_zorder(-1)
            axes.yaxis.set_zorder(-1)
            axes.minorticks_off()
        drawn.savefig(file, format="png", dpi=120, bbox_inches="tight", facecolor="white")
    return Picture(file.getvalue())


def _translated(part: Any) -> Any:
    """Return a copy of an element or overlay whose Bokeh options are restated for matplotlib."""
    known = hv.Store.options(backend="matplotlib")[type(part).__name__].groups.values()
    allowed = {name for group in known for name in group.allowed_keywords.values}
    given = part.opts.get(backend="bokeh").kwargs
    options = {
        "aspect": "equal" if given.get("data_aspect") or square_pixels in given.get("hooks", []) else "auto",
        "show_frame": False,
    }
    options |= {"show_values": False} if "show_values" in allowed else {}
    for name, value in given.items():
        if name in _BOKEH_ONLY or isinstance(value, hv.Cycle):
            continue
        if isinstance(value, str) and name in ("marker", "line_dash", "text_baseline"):
            value = _VALUES.get(value, value)
        if name == "size" and "s" in allowed:
            name, value = "s", (hv.dim(value) if isinstance(value, str) else value) ** 2 * 0.6
        elif name == "text_font_size" and isinstance(value, str):
            name, value = "size", float(value[:-2]) * (0.72 if value.endswith("px") else 0.9)
        elif name in ("line_color", "fill_color"):
            value = value or "none"
        name = _RENAMED.get(name, name)
        if name not in allowed and name in ("facecolor", "edgecolor"):
            plural = f"{name}s" in allowed and name == "edgecolor"
            name = f"{name}s" if plural else "color" if "color" not in options and value != "none" else ""
        if name in allowed:
            options[name] = value
    if isinstance(part, hv.VSpan | hv.HSpan) and "color" in options:
        options["facecolor"] = options.pop("color")
    return part.opts(backend="matplotlib", clone=True, **options)
