"""The course of training."""

from typing import Any

import holoviews as hv
import numpy as np

from bosonlab.plots.colours import COLOURS
from bosonlab.plots.style import finish, styled

__all__ = ["loss"]

_POINTS = 200


def loss(history: Any, held_out: Any = None, *, legend: bool = True) -> hv.Overlay:
    """Draw the loss of a Trainer or a Model, or a list of losses with (step, loss) pairs of held-out rows.

    Each step's loss is a noisy estimate, which can be negative, so neighbouring steps are averaged.
    """
    held = np.reshape(getattr(history, "held_out", []) if held_out is None else held_out, (-1, 2))
    losses = np.asarray(getattr(history, "history", history), float)
    ends = np.unique(np.linspace(1, len(losses), min(_POINTS, len(losses))).round().astype(int))
    starts = ends - 1 - np.minimum(ends // 8, 20 + len(losses) // _POINTS)
    totals = np.append(0, np.cumsum(losses))
    means = (totals[ends] - totals[starts]) / (ends - starts)

    values = 1000 * np.concatenate([means, held[:, 1], [0]])
    margin = np.ptp(values) / 12 or 1
    axes = ("step", "MMD² × 1000")
    curve = hv.Curve((ends, 1000 * means), *axes, label="training rows")
    checks = hv.Scatter((held[:, 0], 1000 * held[:, 1]), *axes, label="held-out rows")
    layers = styled(curve, color=COLOURS["model"], line_width=2, framewise=True) * styled(
        checks, color=COLOURS["data"], size=6, framewise=True
    )
    limits = {"xlim": (0, max(len(losses), 1) * 1.02), "ylim": (values.min() - margin, values.max() + margin)}
    return finish(layers, height=220, show_legend=bool(len(held)) and legend, legend_position="right", **limits)
