"""Figures of chips, costs and measured counts."""

from collections.abc import Sequence
from typing import Any

import holoviews as hv
import numpy as np

from bosonlab.born.tile import Tile
from bosonlab.gaussian.program import GBSProgram
from bosonlab.hardware import Plan, Result, to_mesh
from bosonlab.hardware.results import compare_outcomes
from bosonlab.plots.colours import BLUE, COLOURS, INK, ORANGE, SHADES
from bosonlab.plots.style import finish, styled

__all__ = ["costs", "device_bits", "device_outcomes", "mesh"]

_DRAWN_MODES = 48  # a larger mesh is shown as a map of its light
_LIGHT = [f"{INK}38", f"{ORANGE}70", f"{ORANGE}A0", f"{ORANGE}D0", ORANGE]


def mesh(tile: Tile | GBSProgram) -> Any:
    """Draw a circuit's mesh. Waveguides glow with the light in them; larger dots send more of it across."""
    if not isinstance(tile, Tile | GBSProgram):
        raise ValueError(f"tile must be one of model.tiles or a GBS program, but got a {type(tile).__name__}.")
    (settings,) = to_mesh(tile)
    fields = [np.eye(tile.modes, tile.photons) if isinstance(tile, Tile) else np.diag(np.sinh(tile.squeezing))]
    for column in range(settings.depth):
        fields.append(settings.propagate(fields[-1], column))
    glow = np.linalg.norm(fields, axis=2)  # (columns + 1, modes): the root of the mean photon number
    axes: dict[str, Any] = {
        "xlabel": "column of beam splitters",
        "ylabel": "mode",
        "invert_yaxis": True,
        "show_grid": False,
    }
    if tile.modes > _DRAWN_MODES:
        image = hv.Image((np.arange(len(glow)), np.arange(tile.modes), glow.T))
        return finish(styled(image, cmap=SHADES), 360, **axes)
    bend = np.zeros((settings.depth, tile.modes))
    bend[settings.column, settings.mode], bend[settings.column, settings.mode + 1] = 0.5, -0.5
    x, y = np.indices(bend.shape)
    entering, leaving = (x - 0.5, y, x, y + bend, glow[:-1]), (x, y + bend, x + 0.5, y, glow[1:])
    ends = [(x, m, x + 1, m, glow[at, m]) for m in range(tile.modes) for x, at in ((-1.5, 0), (len(bend) - 0.5, -1))]
    pieces = np.vstack([np.reshape(entering, (5, -1)).T, np.reshape(leaving, (5, -1)).T, ends])
    guides = hv.Segments(pieces, ["x", "y", "x1", "y1"], "light")
    size = (2 + 6 * np.sin(settings.theta) ** 2) * min(1.6, (24 / tile.modes) ** 0.6) * 0.8
    splitters = hv.Points((settings.column, settings.mode + 0.5, size), ["x", "y"], "size")
    lit = np.flatnonzero(glow[0])
    photons = hv.Points((np.full(len(lit), -1.5), lit), ["x", "y"])
    layers = styled(guides, color="light", cmap=_LIGHT, clim=(0, min(1, glow[-1].max())), line_width=2)
    layers *= styled(splitters, size="size", color=BLUE) * styled(photons, size=9, color=ORANGE)
    ticks = list(range(0, tile.modes, 1 + tile.modes // 9))
    return finish(layers, 360, xticks=ticks, yticks=ticks, padding=0.03, **axes)


def costs(plans: Sequence[Plan]) -> Any:
    """Draw the credits that each plan expects to spend, against the photons in its largest tile."""
    photons = [int(plan.table["photons"].max()) for plan in plans]
    points = (photons, [plan.cost for plan in plans])
    line = styled(hv.Curve(points, "photons", "credits"), color=COLOURS["device"], line_width=2)
    dots = styled(hv.Scatter(points, "photons", "credits"), color=COLOURS["device"], size=8)
    free = hv.Curve(([min(photons), max(photons)], [200, 200]), "photons", "credits", label="a free month")
    figure = line * dots * styled(free, color=INK, line_dash="dashed", line_width=1)
    axes: dict[str, Any] = {"xlabel": "photons in the tile", "ylabel": f"credits for {plans[0].samples:,} samples"}
    return finish(figure, logy=True, ylim=(5e-4, 1e8), xticks=photons, padding=0.04, legend_position="top_left", **axes)


def device_outcomes(result: Result, tile: int = 0, most: int = 16) -> Any:
    """Draw a tile's `most` frequent outcomes: their share on the device (±2 errors) and in the ideal."""
    table = compare_outcomes(result, tile, most)
    places, seen, spread = np.arange(len(table)), table["device"], 2 * table["standard_error"]
    floor = min(seen[seen > 0].min(), spread.min()) / 4  # outcomes that never came are drawn here
    bars = hv.Rectangles((places - 0.4, floor + 0 * seen, places + 0.4, table["ideal"].clip(floor)), label="ideal")
    errors = hv.Segments((places, (seen - spread).clip(floor), places, seen + spread))
    figure = styled(bars, fill_color=COLOURS["data"], fill_alpha=0.35, line_color=None, show_legend=True)
    figure *= styled(errors, color=COLOURS["device"], line_width=1.5)
    figure *= styled(hv.Scatter((places, seen.clip(floor)), label="device"), color=COLOURS["device"], size=8)
    ticks = list(zip(places.tolist(), table["outcome"], strict=True))
    axes: dict[str, Any] = {
        "xlabel": "modes that fired",
        "ylabel": "share of kept shots",
        "xticks": ticks,
        "xrotation": 60,
    }
    top = 3 * max(seen.max(), table["ideal"].max())
    return finish(figure, logy=True, ylim=(0.9 * floor, top), padding=0.02, legend_position="top_right", **axes)


def device_bits(result: Result) -> Any:
    """Draw how often each bit is 1 on the device, against the ideal simulation. Agreement is the diagonal."""
    diagonal = styled(hv.Curve(([0, 1], [0, 1])), color=INK, line_dash="dashed", line_width=1)
    dots = hv.Scatter((result.ideal.mean(axis=0), result.bits.mean(axis=0)))
    axes: dict[str, Any] = {"xlabel": "share of ones, ideal simulation", "ylabel": "share of ones, device"}
    return finish(diagonal * styled(dots, color=COLOURS["device"], size=7), padding=0.03, **axes)
