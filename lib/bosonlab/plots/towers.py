"""Towers and readouts in pictures."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

from bosonlab.born.readouts import Readout
from bosonlab.born.readouts.bleed import Bleed
from bosonlab.born.towers import Tower
from bosonlab.plots.colours import BLUE, DARK, INK, ORANGE, PALETTE, PINK, RED, SKY
from bosonlab.plots.style import finish, label, styled

__all__ = ["level_errors", "preimage_map", "readout_diagram", "tower_shape"]

MAX_DRAWN_MODES = 300
MAX_DRAWN_BITS = 64
TOWER_COLOURS = {"bleed": ORANGE, "interpolation": PINK, "parity": BLUE}
MODE_COLOURS = {"working mode": "#CFE8F8", "bleed mode": "#F7DCA0", "dark mode": "#D4D4D4"}  # opaque, under dark text


def tower_shape(tower: Tower, chosen: int | None = None) -> hv.Overlay:
    """Each level's modes against its photons, over the dilute region. `tower[chosen]` is ringed."""
    photons = np.array([level.photons for level in tower])
    heights = np.array([math.log2(level.modes) for level in tower])  # modes themselves can overflow a float
    grid = np.linspace(max(photons.min() - 1, 0.5), photons.max() + 0.7, 100)
    edge = np.log2(tower.dilution * grid**2)
    low, high = heights.min() - 1, heights.max() + max(1, 0.06 * np.ptp(heights))
    region = hv.Area((grid, edge.clip(low, high), np.full(100, high)), vdims=["y", "top"], label="dilute region")
    layers = [
        styled(region, color=SKY, alpha=0.18, line_width=0, show_legend=True),
        styled(hv.Curve((photons, heights)), color=BLUE, line_width=1.5),
        styled(hv.Scatter((photons, heights), label="levels"), color=BLUE, size=9 if len(tower) < 30 else 3),
    ]
    if len(tower) <= 12:
        spots: dict[tuple[int, float], list[str]] = {}  # levels that nearly coincide share a label
        for number, (x, y) in enumerate(zip(photons, heights, strict=True), 1):
            near = (spot for spot in spots if spot[0] == x and abs(spot[1] - y) < 0.07 * (high - low))
            spots.setdefault(next(near, (x, y)), []).append(str(number))
        names = [(x, y + 0.11 * (high - low), ", ".join(numbers)) for (x, y), numbers in spots.items()]
        layers.append(styled(hv.Labels(names), text_color=INK, text_font_size="10pt"))
    if chosen is not None:
        ring = hv.Scatter([(photons[chosen], heights[chosen])], label="chosen")
        layers.append(styled(ring, size=17, color=RED, alpha=0.6))
    powers = range(max(math.ceil(low), 0), int(high) + 1, math.ceil((high - low) / 7))
    return finish(
        hv.Overlay(layers),
        xlabel="photons, k",
        ylabel="modes, m",
        xlim=(grid[0], grid[-1]),
        ylim=(low, high + 0.05 * (high - low)),
        xticks=list(range(photons.min(), photons.max() + 1, int(np.ptp(photons)) // 10 + 1)),
        yticks=[(power, f"{2**power:,}" if power < 20 else f"2^{power}") for power in powers],
        legend_position="top",
    )


def mode_kinds(level: Readout) -> np.ndarray:
    """Return each mode's key in MODE_COLOURS."""
    if isinstance(level, Bleed):
        return np.where(level.is_working(np.arange(level.modes)), "working mode", "bleed mode")
    lit = np.ones(level.modes, bool) if level.patterns is None else level.patterns.any(axis=1)
    return np.where(lit, "working mode", "dark mode")


def can_draw(level: Readout) -> bool:
    return level.modes <= MAX_DRAWN_MODES and level.bits <= MAX_DRAWN_BITS


def spread_out(level: Readout) -> list[int]:
    """Return an outcome to start exploring from."""
    return [(photon + 1) * level.modes // (level.photons + 1) for photon in range(level.photons)]


def _per_row(level: Readout) -> int:
    return min(level.modes, 20 if level.modes <= 60 else 30)


def mode_at(level: Readout, x: float, y: float) -> int | None:
    """Return the mode that `readout_diagram` draws at this point, if any."""
    column, row = round(x), round(-y)
    mode = row * _per_row(level) + column
    return mode if 0 <= column < _per_row(level) and 0 <= mode < level.modes else None


def _require_drawable(level: Readout) -> None:
    if not can_draw(level):
        raise ValueError(
            f"level must have at most {MAX_DRAWN_MODES} modes and {MAX_DRAWN_BITS} bits to be drawn, but is a {level}."
        )


def readout_diagram(level: Readout, outcome: Sequence[int]) -> hv.Overlay:
    """Photons in their modes and, below them, the bits that the level reads."""
    _require_drawable(level)
    shot, width, kinds = np.array([outcome]), _per_row(level), mode_kinds(level)
    accepted = level.accepts(shot)[0]
    row, x = np.divmod(np.arange(level.modes), width)
    y, floor = -row, -row.max() - 1.9
    layers = []
    for kind, colour in MODE_COLOURS.items():
        if (here := kinds == kind).any():
            boxes = hv.Rectangles((x[here] - 0.45, y[here] - 0.44, x[here] + 0.45, y[here] + 0.44), label=kind)
            layers.append(styled(boxes, color=colour, line_width=0, show_legend=True))
    modes, counts = np.unique(shot[shot >= 0], return_counts=True)
    size = "9pt" if width <= 20 else "7pt"
    marks = [str(mode) if count == 1 else f"×{count}" for mode, count in zip(modes, counts, strict=True)]
    step = min(1, width / level.bits)
    places = (np.arange(level.bits) - (level.bits - 1) / 2) * step + (width - 1) / 2
    bits = level(shot)[0] if accepted else np.zeros(0, int)
    cells = [(at - 0.45 * step, floor - 0.44, at + 0.45 * step, floor + 0.44) for at in places]
    caption = "↓ read as ↓" if accepted else "dropped: two photons share a mode, or one is lost"
    layers += [
        styled(hv.Labels((x, y, np.arange(level.modes).astype(str))), text_color=DARK, text_font_size=size),
        styled(hv.Points((x[modes], y[modes]), label="photon"), color=RED, size=22 if width <= 20 else 18),
        styled(hv.Labels((x[modes], y[modes], marks)), text_color="white", text_font_size=size),
        styled(hv.Labels([((width - 1) / 2, floor + 0.95, caption)]), text_color=INK, text_font_size="10pt"),
        styled(hv.Rectangles(cells), color=MODE_COLOURS["dark mode"], line_width=0),
        styled(hv.Rectangles([cells[one] for one in np.flatnonzero(bits)]), color=SKY, line_width=0),
        styled(hv.Labels((places[: len(bits)], [floor] * len(bits), bits.astype(str))), text_color=DARK),
    ]
    limits = {"xlim": (-0.6, width - 0.4), "ylim": (floor - 0.6, 0.6)}
    height = int((38 if width <= 20 else 27) * (1.2 - floor)) + 55
    return finish(hv.Overlay(layers), height, xaxis=None, yaxis=None, show_grid=False, legend_position="top", **limits)


def preimage_map(level: Readout, preimages: Any, limit: int = 12) -> hv.Overlay:
    """The outcomes that `level.preimages` found, one a line; of more than `limit`, an even spread."""
    _require_drawable(level)
    found = np.reshape(preimages, (-1, level.photons))
    shown = found[np.unique(np.linspace(0, len(found) - 1, min(limit, len(found))).round().astype(int))]
    lines, kinds = max(len(shown), 1), mode_kinds(level)
    layers = []
    for kind, colour in MODE_COLOURS.items():
        if stripes := [(mode - 0.45, 0.4, mode + 0.45, lines + 0.6) for mode in np.flatnonzero(kinds == kind)]:
            layers.append(styled(hv.Rectangles(stripes), color=colour, line_width=0))
    joins = [(outcome[0], line, outcome[-1], line) for line, outcome in enumerate(shown, 1)]
    layers.append(styled(hv.Segments(joins), color=RED, line_width=1, alpha=0.5))
    dots = hv.Points((shown.ravel(), np.repeat(np.arange(len(shown)) + 1, level.photons)))
    return finish(
        hv.Overlay([*layers, styled(dots, color=RED, size=10 if level.modes <= 60 else 6)]),
        90 + 16 * max(lines, 2),
        xlabel="mode",
        ylabel="preimage",
        xlim=(-0.6, level.modes - 0.4),
        ylim=(0.4, lines + 0.6),
        xticks=list(range(0, level.modes, level.modes // 12 + 1)),
        yticks=list(range(1, lines + 1, lines // 6 + 1)),
        show_grid=False,
    )


def level_errors(fits: pd.DataFrame | Mapping[str, pd.DataFrame]) -> hv.Overlay:
    """The least total variation found against the level: one table of `Tower.best_fits`, or {name: table}."""
    tables = fits if isinstance(fits, Mapping) else {"": fits}
    layers = []
    for place, (name, table) in enumerate(tables.items()):
        colour = TOWER_COLOURS.get(name, PALETTE[2 * place % len(PALETTE)])
        points = (table.index.to_numpy(), table["total_variation"].to_numpy(float))
        layers.append(styled(hv.Curve(points, label=label(name)), color=colour, line_width=2))
        layers.append(styled(hv.Scatter(points), color=colour, size=8))
    top = max(0.01, *(table["total_variation"].max() for table in tables.values()))
    levels = max(map(len, tables.values()))
    return finish(
        hv.Overlay(layers),
        xlabel="level",
        ylabel="least total variation found",
        xlim=(0.7, levels + 0.3),
        xticks=list(range(1, levels + 1)),
        ylim=(-0.04 * top, 1.08 * top),
    )
