"""The pieces that views are made of. Whatever text they are given stays text, except in `prose`."""

import asyncio
import io
from collections.abc import Awaitable, Callable, Mapping
from html import escape
from pathlib import Path
from typing import Any

import panel as pn
import panel_material_ui as pmui

ASSETS = Path(__file__).parent / "assets"
STYLE = (ASSETS / "style.css").read_text(encoding="utf-8")
FILL: dict[str, Any] = {"sizing_mode": "stretch_width", "margin": 0}
CARD = {"border": "1px solid var(--mui-palette-divider)", "border-radius": "12px", "padding": "10px 16px 14px"}
# Panel hides a scroll button in each column, which would take a gap or a grid cell.
_COLUMN = """.scroll-button { display: none }
:host([class*="card-"]) { align-self: stretch !important; height: auto !important }"""


def prose(html: str = "", **options: Any) -> Any:
    """Return a pane of the dashboard's own HTML. Never give it a visitor's or a provider's text."""
    return pn.pane.HTML(html, disable_math=True, stylesheets=[STYLE], **FILL | options)


def column(*parts: Any, gap: int = 12, styles: Mapping[str, str] | None = None, **options: Any) -> Any:
    """Stack parts."""
    styles = {"gap": f"{gap}px", "min-width": "0", **(styles or {})}
    return pn.Column(*parts, styles=styles, stylesheets=[_COLUMN], **FILL | options)


def row(*parts: Any, least: int = 380, most: int = 6, **options: Any) -> Any:
    """Put up to `most` parts side by side in equal widths; fewer when that leaves less than `least` pixels."""
    tracks = f"repeat(auto-fit, minmax(min(max({least}px, 100% / {most + 1}), 100%), 1fr))"
    grid = column(*parts, styles={"display": "grid", "grid-template-columns": tracks})
    return column(grid, **options)  # a grid's own `display` would defeat `visible`


def folded(title: str, *parts: Any) -> Any:
    """Fold parts away under a title. They reach the browser when it is first unfolded."""
    content = column(gap=14, visible=False)
    toggle = pmui.Button(label=title, icon="chevron_right", variant="text", margin=0)

    def flip(_event: Any) -> None:
        content.visible = not content.visible
        if not content.objects:
            content.objects = list(parts)
        toggle.icon = "expand_more" if content.visible else "chevron_right"

    toggle.on_click(flip)
    return column(toggle, content, gap=8)


def download(label: str, filename: str, content: Callable[[], Awaitable[bytes | None]], **options: Any) -> Any:
    """Return a button that downloads what `content` gives, unless that is None."""
    button = pmui.FileDownload(label=label, filename=filename, **{"margin": 0, "size": "small"} | options)

    async def send(_event: Any) -> None:
        if (made := await content()) is not None:
            button.data = None  # the browser saves on a change, so the same file can be saved twice
            await asyncio.sleep(0.05)
            button._sync_data(io.BytesIO(made))

    button.param.watch(send, "_clicks")
    return button


class Text(pn.viewable.Viewer):
    """Plain text, hidden while empty. `kind` is "", "caption", "info", "success", "warning" or "error"."""

    def __init__(self, text: str = "", kind: str = "") -> None:
        super().__init__()
        self._pane, self._kind = prose(), kind
        self.show(text)

    def show(self, text: str = "", kind: str | None = None) -> None:
        """Replace the text."""
        self.text, kind = text, self._kind if kind is None else kind
        look = kind if kind in ("", "caption") else f"note {kind}"
        role = ' role="alert"' if kind == "error" else ' role="status"' if "note" in look else ""
        html = f'<div class="text {look}"{role}>{escape(text[:5000])}</div>'
        self._pane.param.update(object=html if text else "", visible=bool(text))

    def __panel__(self) -> Any:
        return self._pane


class Facts(pn.viewable.Viewer):
    """A line of headline figures, each under its name."""

    def __init__(self) -> None:
        super().__init__()
        self._pane = prose(visible=False)

    def show(self, facts: Mapping[str, object]) -> None:
        """Replace the figures."""
        items = [f"<div><dt>{escape(name)}</dt><dd>{escape(str(fact))}</dd></div>" for name, fact in facts.items()]
        self._pane.param.update(object=f'<dl class="facts">{"".join(items)}</dl>', visible=bool(facts))

    def __panel__(self) -> Any:
        return self._pane
