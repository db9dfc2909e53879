"""General figures for experiments with photons: distributions, curves and comparisons."""

from collections.abc import Iterable, Mapping
from itertools import cycle
from typing import Any

import holoviews as hv
import numpy as np
from numpy.typing import ArrayLike

from bosonlab.plots.colours import COLOURS, INK, PALETTE
from bosonlab.plots.style import finish, label, styled

__all__ = ["against", "chances", "trends"]


def _colours(names: Iterable[str]) -> list[str]:
    """Return each method's own colour, and the palette's others for the remaining names."""
    names = list(names)
    spare = iter([colour for colour in PALETTE if colour not in map(COLOURS.get, names)] * len(names))
    return [COLOURS.get(name) or next(spare) for name in names]


def chances(series: Mapping[str, ArrayLike], names: Iterable[Any], xlabel: str = "outcome", **options: Any) -> Any:
    """Draw distributions over the same `names` as bars, side by side."""
    ticks = [(place, label(name, 14)) for place, name in enumerate(names)]
    width, bars, top = 0.8 / len(series), [], 0.0
    for index, (name, colour) in enumerate(zip(series, _colours(series), strict=True)):
        heights = np.asarray(series[name], float)
        if heights.shape != (len(ticks),):
            raise ValueError(f"series[{name!r}] must have {len(ticks)} values, but has shape {heights.shape}.")
        edges = (np.arange(len(ticks))[:, None] - 0.4 + width * np.array([index, index + 1])).ravel()
        spaced = np.column_stack([heights, np.zeros(len(ticks))]).ravel()[:-1]
        drawn = hv.Histogram((edges, spaced), label=label(name, 40))
        bars.append(styled(drawn, fill_color=colour, line_color=None))
        top = max(top, heights.max())
    look: dict[str, Any] = {
        "xlabel": xlabel,
        "ylabel": "probability",
        "ylim": (0, 1.35 * top),
        "legend_position": "top_right",
    }
    look |= {"xticks": ticks[:: 1 + len(ticks) // 25], "xrotation": 45 * (len(ticks) > 10)}
    return finish(hv.Overlay(bars), **look | options)


def trends(x: ArrayLike, series: Mapping[str, ArrayLike], xlabel: str, ylabel: str, **options: Any) -> Any:
    """Draw a curve over `x` for each of `series`. `options`, such as logy=True, go to HoloViews."""
    curves, dashes = ([], cycle(["solid", "solid", "dashed", "dotted"]))  # so that a curve on another hides neither
    for (name, y), colour in zip(series.items(), _colours(series), strict=True):
        curve = hv.Curve((np.asarray(x), np.asarray(y)), label=label(name, 40))
        curves.append(styled(curve, color=colour, line_width=2, line_dash=next(dashes)))
    look: dict[str, Any] = {"xlabel": xlabel, "ylabel": ylabel, "legend_position": "top_right"}
    return finish(hv.Overlay(curves), **look | options)


def against(x: ArrayLike, series: Mapping[str, ArrayLike], xlabel: str, ylabel: str, **options: Any) -> Any:
    """Draw each of `series` against `x`, with the diagonal on which they would agree."""
    x = np.asarray(x)
    ends = (x.min() - 0.03 * np.ptp(x), x.max() + 0.03 * np.ptp(x))
    parts = [styled(hv.Curve((list(ends), list(ends))), color=INK, line_width=1)]
    for (name, y), colour in zip(series.items(), _colours(series), strict=True):
        points = hv.Scatter((x, np.asarray(y)), label=label(name, 40))
        parts.append(styled(points, color=colour, size=6, alpha=0.75))
    look: dict[str, Any] = {"xlabel": xlabel, "ylabel": ylabel, "legend_position": "top_left", "xlim": ends}
    return finish(hv.Overlay(parts), **look | options)
