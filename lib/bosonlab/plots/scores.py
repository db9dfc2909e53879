"""The pictures of a score card."""

from typing import TYPE_CHECKING

import holoviews as hv
import numpy as np

from bosonlab.plots.colours import COLOURS, INK, SIGNED
from bosonlab.plots.style import finish, styled

if TYPE_CHECKING:
    from bosonlab.born.scores.card import Score

__all__ = ["correlations", "marginals", "score_curves"]

_MARKERS = ["circle", "square", "triangle", "diamond", "inverted_triangle", "star"]
_MOST_BITS = 256


def score_curves(score: "Score") -> hv.Overlay:
    """Draw each method's test MMD² against the word weight, with one standard error. Lower is better.

    A point that cannot be told from zero sits on the bottom edge.
    """
    table, layers = score.mmd, []
    floor = max(table.standard_error[table.standard_error > 0].min() / 2, 1e-9)
    axes = ("word weight", "test MMD²")
    for number, (method, part) in enumerate(table.groupby("method", sort=False)):
        part = part.sort_values("weight")
        middle, low, high = (np.maximum(part.mmd2 + side * part.standard_error, floor) for side in (0, -1, 1))
        x = part.weight * 1.035 ** (number - 2.5)  # apart, so that the bars do not hide each other
        colour, marker, points = COLOURS[method], _MARKERS[number % len(_MARKERS)], (x, middle)
        bars = hv.Segments((x, low, x, high), [*axes, "x", "y"])
        layers += [
            styled(hv.Curve(points, *axes), color=colour, line_width=3 if method == "model" else 1.2),
            styled(bars, color=colour, line_width=1.2),
            styled(hv.Scatter(points, *axes, label=method), color=colour, marker=marker, size=9),
        ]
    weights = sorted(set(table.weight))
    top = max((table.mmd2 + table.standard_error).max(), floor) * 1.6
    return finish(
        hv.Overlay(layers),
        logx=True,
        logy=True,
        xlim=(weights[0] / 1.2, weights[-1] * 1.2),
        ylim=(floor / 1.2, top),
        xticks=[(weight, f"{weight:g}") for weight in weights],
        legend_position="right",
    )


def marginals(score: "Score") -> hv.Overlay:
    """Draw how often each bit is 1 in the model against the test rows. A perfect model is on the diagonal."""
    axes = ("share of ones in the test rows", "share of ones in the model")
    points = hv.Scatter((score.marginals["data"], score.marginals["model"]), *axes)
    diagonal = styled(hv.Curve([(0, 0), (1, 1)], *axes), color=INK, line_width=1, line_dash="dashed")
    figure = diagonal * styled(points, color=COLOURS["model"], size=7, alpha=0.7)
    return finish(figure, xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))


def correlations(score: "Score") -> hv.Image:
    """Draw the correlations of the first 256 bits: the test rows' below the diagonal, and the model's above."""
    data, model = (np.nan_to_num(score.correlations[name][:_MOST_BITS, :_MOST_BITS]) for name in ("data", "model"))
    both, edge = np.tril(data, -1) + np.triu(model, 1), len(data) + 0.5
    axes = ["bit (test rows below the diagonal, model above)", "bit"]
    image = hv.Image(both[::-1], axes, "correlation", bounds=(0.5, 0.5, edge, edge))
    reach = max(np.abs(both).max(), 0.1)
    return finish(image, cmap=SIGNED, clim=(-reach, reach), colorbar=True, invert_yaxis=True)
