"""Lifts compared: what training saw, and what came out."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import holoviews as hv
import numpy as np
import pandas as pd

from bosonlab.born.words import row_numbers
from bosonlab.plots.colours import COLOURS, GREEN, INK
from bosonlab.plots.style import finish, label, styled
from bosonlab.tables.dataset import as_dataset

if TYPE_CHECKING:
    from bosonlab.born.sweeps import Run

__all__ = ["lift_losses", "lift_outputs", "lift_scores", "row_shares"]

MARKERS = {"deterministic": "square", "stochastic": "triangle", "guided": "diamond"}
LISTED_BITS, LISTED_ROWS = 10, 16
_SMOOTHED = 10  # steps


def _colour(method: str) -> str:
    return COLOURS.get(method, GREEN)


def _by_method(runs: Sequence["Run"]) -> dict[str, list["Run"]]:
    """The runs that finished, of the highest level that has any, and of the references."""
    finished = [run for run in runs if not run.error]
    top = max((run.level or 0 for run in finished), default=0)
    if not top:
        raise ValueError("runs must hold a level that trained, but every run failed. See their errors.")
    groups: dict[str, list[Run]] = {}
    for run in finished:
        if run.level in (top, None):
            groups.setdefault(run.method, []).append(run)
    return groups


def lift_losses(runs: Sequence["Run"]) -> hv.Overlay:
    """Each seed's surrogate loss, averaged over ten steps, at the highest level of `train_runs`."""
    layers = []
    for method, group in _by_method(runs).items():
        for place, run in enumerate(group if group[0].level else []):
            smooth = pd.Series(run.history).rolling(_SMOOTHED, min_periods=1).mean()
            curve = hv.Curve((smooth.index + 1, smooth), label="" if place else method)
            layers.append(styled(curve, color=_colour(method), line_width=1.5))
    return finish(hv.Overlay(layers), xlabel="step", ylabel="surrogate loss", legend_position="top")


def lift_outputs(runs: Sequence["Run"], data: Any) -> hv.Overlay:
    """`row_shares` of each lift at the highest level of `train_runs`, and of the parity reference."""
    groups = {method: group for method, group in _by_method(runs).items() if method != "independent bits"}
    return row_shares(data, {method: np.vstack([run.samples for run in groups[method]]) for method in groups})


def row_shares(data: Any, samples: Mapping[str, np.ndarray]) -> hv.Overlay:
    """The share of the data's commonest rows in each set of samples; for wide rows, the share of each bit."""
    rows = as_dataset(data).bits
    width = rows.shape[1]
    options: dict[str, Any] = {"xlabel": "bit", "ylabel": "share of ones"}
    if width <= LISTED_BITS:
        shown = np.sort(np.argsort(-np.bincount(row_numbers(rows), minlength=2**width))[:LISTED_ROWS])
        ticks = [(place, f"{number:0{width}b}") for place, number in enumerate(shown)]
        options = {"xlabel": "row", "ylabel": "share of samples", "xticks": ticks, "xrotation": 90}

    def shares(bits: np.ndarray) -> np.ndarray:
        return (bits if width > LISTED_BITS else row_numbers(bits)[:, None] == shown).mean(axis=0)

    heights = shares(rows)
    x = np.arange(len(heights))
    bars = hv.Rectangles((x - 0.42, 0 * heights, x + 0.42, heights), label="data")
    layers = [styled(bars, color=COLOURS["data"], alpha=0.35, line_width=0, show_legend=True)]
    for place, (method, bits) in enumerate(samples.items()):
        dots = hv.Scatter((x + 0.18 * (place - (len(samples) - 1) / 2), shares(bits)), label=label(method))
        marker = MARKERS.get(method, "circle")
        layers.append(styled(dots, color=_colour(method), marker=marker, size=7 if len(x) <= 32 else 4))
    return finish(hv.Overlay(layers), legend_position="top", legend_cols=3, **options)


def lift_scores(table: pd.DataFrame) -> hv.Overlay:
    """Test MMD² from `sweep` or `compare_lifts`: a mark for each level and lift, and a line for each reference."""
    table = table.assign(level=table.get("level", table["modes"].notna().astype(int))).dropna(subset="test_mmd2")
    trained, layers = table["modes"].notna(), []
    levels = sorted(set(table["level"][trained])) or [1]
    methods = table[trained].groupby("method", sort=False)
    for place, (method, rows) in enumerate(methods):
        x = rows["level"].to_numpy(float) + 0.14 * (place - (len(methods) - 1) / 2)
        y, error = rows["test_mmd2"], np.hypot(rows["test_mmd2_spread"].fillna(0), rows["standard_error"])
        layers.append(styled(hv.Segments((x, y - error, x, y + error)), color=INK, line_width=1.5))
        dots = hv.Scatter((x, y), label=method)
        layers.append(styled(dots, color=_colour(method), marker=MARKERS.get(method, "circle"), size=11))
    ends = (levels[0] - 0.5, levels[-1] + 0.5)
    for row in table[~trained].itertuples():
        line = hv.Curve((ends, [row.test_mmd2] * 2), label=row.method)
        layers.append(styled(line, color=_colour(row.method), line_width=2, line_dash="dashed"))
    shapes = table[trained].drop_duplicates("level").itertuples()
    ticks = [(int(row.level), f"({row.modes:,}, {row.photons})") for row in shapes]
    return finish(
        hv.Overlay(layers),
        xlabel="level (modes, photons)",
        ylabel="test MMD² of the output",
        xlim=ends,
        xticks=ticks or None,
        legend_position="top",
    )
