"""The course of training."""

from typing import Any

import holoviews as hv
import numpy as np

from bosonlab.plots.style import COLOURS, finish, styled

__all__ = ["loss"]

_POINTS = 200


def loss(history: Any, held_out: Any = None) -> hv.Overlay:
    """Draw the loss of a Trainer or a Model, or a list of losses with (step, loss) pairs of held-out rows.

    Each step's loss is a noisy estimate, which can be negative, so neighbouring steps are averaged.
    """
    held = np.reshape(getattr(history, "held_out", []) if held_out is None else held_out, (-1, 2))
    losses = np.asarray(getattr(history, "history", history), float)
    ends = np.unique(np.linspace(1, len(losses), min(_POINTS, len(losses))).round().astype(int))
    starts = ends - 1 - np.minimum(ends // 8, 20 + len(losses) // _POINTS)
    totals = np.append(0, np.cumsum(losses))
    means = (totals[ends] - totals[starts]) / (ends - starts)

    values = np.append(means, held[:, 1])
    positive = values[values > 0] if (values > 0).any() else np.ones(1)
    low, high = max(positive.min(), positive.max() * 1e-6) / 1.5, positive.max() * 1.5
    axes = ("step", "loss (MMD²)")
    curve = hv.Curve((ends, np.maximum(means, low)), *axes, label="training rows")
    checks = hv.Scatter((held[:, 0], np.maximum(held[:, 1], low)), *axes, label="held-out rows")
    layers = styled(curve, color=COLOURS["model"], line_width=2, framewise=True) * styled(
        checks, color=COLOURS["data"], size=6, framewise=True
    )
    limits = {"xlim": (0, max(len(losses), 1) * 1.02), "ylim": (low, high)}
    return finish(layers, height=250, logy=True, show_legend=bool(len(held)), **limits)
