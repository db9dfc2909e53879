"""Figures for Gaussian expectations: sample sizes, races of estimators, and GBS programs."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap, to_hex

from bosonlab.estimate import Estimate
from bosonlab.gaussian.program import GBSProgram
from bosonlab.gaussian.results import Convergence
from bosonlab.plots.colours import BLUE, COLOURS, DARK, INK, RED
from bosonlab.plots.style import finish, styled

__all__ = ["advantage", "estimates", "gbs_program", "photon_patterns", "race", "sample_sizes"]

AXES = {"K": "order K (the degree is 2K)", "N": "number of variables N", "scale": "scale t"}
CELLS = [to_hex(colour) for colour in LinearSegmentedColormap.from_list("", [RED, "white", BLUE], 41)(range(41))]
DECADES = 13  # of sample sizes shown above the smallest
_live = partial(styled, framewise=True)  # so that the axes follow when a figure is updated in place


def sample_sizes(sizes: pd.DataFrame, at: float | None = None) -> hv.Overlay:
    """Draw `sizes_by_order` or `sizes_by_scale`. Bounds are dashed, and a diamond marks where GBS passes `mc`."""
    along, parts = sizes.columns[0], []
    x, y = hv.Dimension("x", label=AXES[along]), hv.Dimension("samples", label="samples needed")
    sizes = sizes[np.isfinite(sizes["samples"])]
    for (kind, method), rows in sizes.groupby(["kind", "method"]):
        curve = hv.Curve((rows[along], rows["samples"]), x, y, label=f"{method}, {kind}")
        dash = "solid" if kind == "exact" else "dashed"
        parts.append(_live(curve, color=COLOURS[method], line_width=2.5, line_dash=dash))
    marks = hv.Scatter(crossings := _crossings(sizes), x, y, label="crossover" if crossings else "")
    parts.append(_live(marks, size=12, color=INK, marker="diamond"))
    low = sizes["samples"].min() / 2
    high = min(sizes["samples"].max() * 3, low * 10.0**DECADES)
    if along == "scale":  # the rivals are level lines, which must not leave the picture
        high = max([high, *100 * sizes["samples"][~sizes["method"].str.startswith("gbs")]])
    if at is not None:
        parts.append(_live(hv.Curve([(at, low), (at, high)], x, y), color=INK, line_width=1, line_dash="dotted"))
    ends = np.append(sizes[along], [] if at is None else at)
    options = {"logy": True, "xlim": (ends.min(), ends.max()), "ylim": (low, high), "legend_position": "right"}
    return finish(hv.Overlay(parts), height=320, **options)


def _crossings(sizes: pd.DataFrame) -> list[tuple[float, float]]:
    """Return the points at which a GBS curve crosses the `mc` curve of the same kind."""
    points = []
    for _, rows in sizes.groupby("kind"):
        logs = np.log(rows.pivot(index=sizes.columns[0], columns="method", values="samples"))
        logs = logs.filter(regex="^(gbs|mc)").dropna()
        if logs.shape[1] == 2:
            gaps, line = (logs.iloc[:, 0] - logs["mc"]).to_numpy(), logs["mc"].reset_index().to_numpy()
            for row in np.flatnonzero(gaps[:-1] * gaps[1:] < 0):
                x, log = line[row] + (line[row + 1] - line[row]) * gaps[row] / (gaps[row] - gaps[row + 1])
                points.append((x, np.exp(log)))
    return points


def race(runs: Sequence[Convergence], truth: float, epsilon: float = 0.1) -> hv.Overlay:
    """Draw each method's running estimates over the truth: the median run, and a band with 80% of the runs."""
    label = "estimate ÷ exact value" if truth else "estimate (the exact value is 0)"
    x, y, target = hv.Dimension("samples"), hv.Dimension("ratio", label=label), float(bool(truth))
    ends = [min(run.shots[0] for run in runs), max(run.shots[-1] for run in runs)]
    parts, reach = [], max(5 * epsilon, 1.05)
    for method, shots in {run.method: run.shots for run in runs}.items():
        values = np.vstack([run.values for run in runs if run.method == method]) / (truth or 1)
        low, middle, high = np.quantile(values, [0.1, 0.5, 0.9], axis=0)
        band, colour = hv.Area((shots, low, high), x, [y, "high"]), COLOURS[method]
        parts.append(_live(band, fill_color=colour, fill_alpha=0.16, line_width=0))
        parts.append(_live(hv.Curve((shots, middle), x, y, label=method), color=colour, line_width=2))
    for edge, name in (target + epsilon, "±ε"), (target - epsilon, ""):
        line = hv.Curve((ends, [edge, edge]), x, y, label=name)
        parts.append(_live(line, color=INK, line_width=1, line_dash="dashed"))
    options = {"ylim": (target - reach, target + reach)} if truth else {}
    return finish(hv.Overlay(parts), height=320, logx=True, xlim=tuple(ends), legend_position="right", **options)


def advantage(gains: pd.DataFrame, rival: str = "mc") -> hv.Overlay:
    """Draw `advantage_map`: how many times fewer samples GBS needs than `rival`. Blue is where GBS wins."""
    degrees, columns = np.unique(gains["degree"], return_inverse=True)
    correlations, rows = np.unique(gains["correlation"], return_inverse=True)
    shade = np.log10(gains[rival].to_numpy())
    texts = [f"{gain:.2g}" if gain < 99 else f"{gain:.0e}".replace("+0", "").replace("+", "") for gain in gains[rival]]
    ticks = {"xticks": _ticks(degrees), "yticks": _ticks(correlations)}
    cells = _cells(columns, rows, np.sign(shade) * (0.15 + 0.5 * np.minimum(abs(shade) / 3, 1)), texts)
    title = f"samples of {rival} ÷ samples of GBS"
    return finish(cells, 300, xlabel="degree", ylabel="correlation", title=title, show_grid=False, **ticks)


def gbs_program(program: GBSProgram) -> hv.Overlay:
    """Draw a program: each column is a squeezer, each row an output, and a cell the amplitude between them."""
    rows, columns = np.indices(program.interferometer.shape).reshape(2, -1)
    values, few = program.interferometer.ravel(), program.modes <= 8
    cells = _cells(columns, program.modes - 1 - rows, 0.65 * values, [f"{value:z.2f}" * few for value in values])
    outputs = [f"x{j + 1}" + f", α = {shift:.2g}" * bool(shift) for j, shift in enumerate(program.displacement)]
    ticks = {"xticks": _ticks([f"{dB:.1f}" for dB in program.decibels]), "yticks": _ticks(outputs[::-1])}
    labels = {"xlabel": "squeezer (dB)", "ylabel": "output", "title": f"{program.mean_photons:.3g} photons a shot"}
    return finish(cells, 300, show_grid=False, **labels, **ticks)


def _ticks(names: Any) -> list[tuple[int, str]]:
    return [(place, str(name)) for place, name in enumerate(names)][:: 1 + len(names) // 13]


def _cells(columns: np.ndarray, rows: np.ndarray, shades: np.ndarray, texts: list[str]) -> hv.Overlay:
    grid = np.zeros((rows.max() + 1, columns.max() + 1))
    grid[rows, columns] = shades
    image = hv.Image(grid[::-1], bounds=(-0.5, -0.5, columns.max() + 0.5, rows.max() + 0.5))
    labels = hv.Labels([cell for cell in zip(columns, rows, texts, strict=True) if cell[2]], ["x", "y"], "text")
    return styled(image, cmap=CELLS, clim=(-1, 1)) * styled(labels, text_color=DARK, text_font_size="8pt")


def photon_patterns(counts: np.ndarray, chances: Mapping[tuple[int, ...], float]) -> hv.Overlay:
    """Draw how often each pattern in `chances` occurs in `counts`, with its predicted chance as a dot."""
    shares = [(counts == pattern).all(axis=1).mean() for pattern in chances]
    x, y, places = (hv.Dimension("photons in each mode"), hv.Dimension("share of shots"), np.arange(len(chances)))
    bars = hv.Histogram((np.arange(len(chances) + 1) - 0.5, shares), kdims=x, vdims=y, label="sampled")
    dots = hv.Scatter((places, list(chances.values())), x, y, label="predicted")
    ticks = [(place, ",".join(map(str, pattern))) for place, pattern in enumerate(chances)]
    figure = styled(bars, fill_color=BLUE, fill_alpha=0.5, line_color=INK) * styled(dots, color=RED, size=8)
    return finish(figure, xticks=ticks, legend_position="top_right")


def estimates(results: Mapping[float, Estimate], truth: float, along: str) -> hv.Overlay:
    """Draw GBS estimates and their 95% intervals against the setting `along`, with the exact value as a line."""
    x, y = hv.Dimension("x", label=along), hv.Dimension("estimate")
    rows = [(setting, result.value, result.interval()[1] - result.value) for setting, result in results.items()]
    exact = hv.Curve([(min(results), truth), (max(results), truth)], x, y, label="exact")
    dots = hv.Scatter([row[:2] for row in rows], x, y, label="estimate")
    bars = styled(hv.ErrorBars(rows, x, [y, "margin"]), line_color=BLUE)
    figure = styled(exact, color=INK, line_dash="dashed") * bars * styled(dots, color=BLUE, size=7)
    return finish(figure, legend_position="right", padding=0.08)
