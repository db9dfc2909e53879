"""The first screen: what this is, and a result in one click."""

from collections.abc import Callable
from typing import Any

import panel_material_ui as pmui

from bosonlab.plots.colours import BLUE, INK, ORANGE
from bosonlab_app.parts import CARD, column, prose, row
from bosonlab_app.views import VIEWS

_INTRODUCTION = """<div class="hero"><h1>Teach photons to imitate your data</h1>
<p>Train a boson sampler on an ordinary computer, then draw new rows from a simulator or a photonic chip.
Every result has an error bar and stands beside classical rivals. When they win, it says so.</p></div>"""
_THREE = "00111100 01100110 00000110 00011100 00001110 00000110 01100110 00111100"


def home(show: Callable[[str], None], demonstrate: Callable[[], None]) -> Any:
    """Return the first screen. `show` opens a view, and `demonstrate` starts training."""
    start = pmui.Button(
        label="Train one now", icon="play_arrow", size="large", margin=0, on_click=lambda _: demonstrate()
    )
    cards = [
        column(
            pmui.Button(
                label=title, icon=icon, variant="text", size="large", margin=(0, -8), on_click=lambda _, k=key: show(k)
            ),
            prose(f'<p class="lead">{summary}</p>'),
            gap=0,
            styles=CARD,
            css_classes=["card-view"],
        )
        for key, (_, title, icon, summary) in VIEWS.items()
    ]
    pitch = column(prose(_INTRODUCTION), start, gap=22, margin=(24, 24, 0, 0))
    hero = row(pitch, prose(_diagram(), align="center"), least=420, margin=(24, 0))
    frame = {"max-width": "1400px", "margin-inline": "auto", "padding-top": "max(0px, 40vh - 270px)"}
    return column(hero, row(*cards, least=360), styles=frame, css_classes=["view-home"])


def _diagram() -> str:
    """Draw three photons that cross a mesh of beam splitters, and the picture that their clicks stand for."""
    modes, layers, shapes = 8, 7, []

    def track(mode: int, crossings: set[int]) -> str:
        path = f"M20 {30 + 28 * mode}h30"
        for layer in range(layers):
            side = 14 if (mode + layer) % 2 == 0 else -14
            side *= 0 <= mode + side // 14 < modes
            after = side if layer in crossings else -side
            path += f"c11 0 11 {side * 0.85} 22 {side * 0.85}s11 {after + side * 0.15} 22 {after + side * 0.15}"
            mode += (side + after) // 28
        return path + "h24"

    for mode in range(modes):
        shapes.append(
            f'<path d="{track(mode, set())}" fill="none" stroke="{INK}" stroke-opacity=".55" stroke-width="2"/>'
        )
        shapes.append(
            f'<path d="M384 {21 + 28 * mode}h5a9 9 0 0 1 0 18h-5z" fill="{ORANGE if mode in (1, 4, 6) else INK}"/>'
        )
    for mode, crossings in [(0, {0, 1, 2, 3, 4, 5}), (1, {0, 2}), (2, {0, 1})]:
        path = track(mode, crossings)
        shapes.append(f'<path d="{path}" fill="none" stroke="{ORANGE}" stroke-width="2.5" stroke-opacity=".75"/>')
        shapes.append(f'<circle cx="20" cy="{30 + 28 * mode}" r="7" fill="{ORANGE}"/>')
        motion = f'<animateMotion dur="3s" repeatCount="3" fill="freeze" path="{path}"/>'
        shapes.append(f'<circle class="photon" r="5" fill="{ORANGE}">{motion}</circle>')
    shapes.append(f'<path d="M414 128h28m-9 -8l9 8l-9 8" fill="none" stroke="{INK}" stroke-width="2"/>')
    for y, line in enumerate(_THREE.split()):
        for x, bit in enumerate(line):
            look = f'fill="{BLUE}" opacity="{1 if bit == "1" else 0.13}"'
            shapes.append(f'<rect x="{458 + 17 * x}" y="{61 + 17 * y}" width="15" height="15" rx="2" {look}/>')
    for x, words in [(30, "photons"), (204, "trained interferometer"), (390, "detectors"), (525, "a new row")]:
        shapes.append(f'<text x="{x}" y="262">{words}</text>')
    about = "Photons cross an interferometer, and the detectors' clicks are read as a row of bits"
    return f'<svg class="diagram" viewBox="0 10 600 260" role="img" aria-label="{about}">{"".join(shapes)}</svg>'
