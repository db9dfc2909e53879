"""The pieces that views are made of. Whatever text they are given stays text, except in `prose`."""

import asyncio
import io
import re
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd
import panel as pn
import panel_material_ui as pmui

from bosonlab import plots
from bosonlab._text import figure
from bosonlab.tables.writer import to_csv

ASSETS = Path(__file__).parent / "assets"
STYLE = (ASSETS / "style.css").read_text(encoding="utf-8")
FILL: dict[str, Any] = {"sizing_mode": "stretch_width", "margin": 0}
CARD = {"border": "1px solid var(--mui-palette-divider)", "border-radius": "12px", "padding": "10px 16px 14px"}
# Panel hides a scroll button in each column, which would take a gap or a grid cell.
_COLUMN = """.scroll-button { display: none }
:host([class*="card-"]) { align-self: stretch !important; height: auto !important }"""
_SHOWN_ROWS, _SHOWN_COLUMNS, _SHOWN_LETTERS, _ROWS_IN_SIGHT = 100, 40, 300, 9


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


class Card(pn.viewable.Viewer):
    """Parts in a frame, under a title and a `caption` that says what to look at."""

    def __init__(self, title: str, *parts: Any, caption: str = "", corner: Any = None) -> None:
        super().__init__()
        self.caption = Text(caption, "caption")
        head = prose(f"<h2>{escape(title)}</h2>")
        head = head if corner is None else pn.Row(head, corner, **FILL)
        self._frame = column(head, self.caption, *parts, gap=4, styles=CARD, css_classes=[f"card-{_slug(title)}"])

    @property
    def visible(self) -> bool:
        """Whether the card is on show."""
        return bool(self._frame.visible)

    @visible.setter
    def visible(self, visible: bool) -> None:
        self._frame.visible = visible

    def __panel__(self) -> Any:
        return self._frame


class _Result(Card):
    """A card with one result, which can be downloaded. Until there is one, it says `empty`."""

    def __init__(self, title: str, caption: str, empty: str, pane: Any, suffix: str) -> None:
        self.value: Any = None
        self._pane, self._empty = pane, prose(f'<div class="empty">{escape(empty)}</div>')
        self._save = download(
            suffix.upper(), f"{_slug(title)}.{suffix}", lambda: asyncio.to_thread(self._file), variant="text"
        )
        self._holder = column(pane)  # Panel's HoloViews pane fails when it is hidden itself
        self._save.visible = self._holder.visible = False
        super().__init__(title, self._empty, self._holder, caption=caption, corner=self._save)

    def _hold(self, value: Any, caption: str | None) -> None:
        self.value = value
        self._holder.visible = self._save.visible = value is not None
        self._empty.visible = value is None
        if caption is not None:
            self.caption.show(caption)

    def _file(self) -> bytes:
        raise NotImplementedError


class Figure(_Result):
    """A card with one figure of `bosonlab.plots`, and its PNG."""

    def __init__(self, title: str, caption: str = "", empty: str = "Working…") -> None:
        self._pipe: Any = None
        super().__init__(title, caption, empty, pn.pane.HoloViews(backend="bokeh", linked_axes=False, **FILL), "png")

    def show(self, figure: Any, caption: str | None = None) -> None:
        """Draw `figure` afresh; None empties the card."""
        self._pipe = None
        self._hold(figure, caption)
        self._pane.object = figure

    def stream(self, figure: Any) -> None:
        """Update the figure in place, which is faster. Each one since the last `show` must have the same layers."""
        import holoviews as hv  # late, so that the first screen does not wait for it

        if self._pipe is None:
            pipe = hv.streams.Pipe(data=plots.style.with_fixed_legend(figure))
            self.show(hv.DynamicMap(lambda data: data, streams=[pipe]))
            self._pipe = pipe
        else:
            with _unfrozen():
                self._pipe.send(figure)
        self.value = figure

    def _file(self) -> bytes:
        return plots.picture(self.value).png


class Table(_Result):
    """A card with the first rows and columns of a DataFrame, and all of it as CSV. The index is not shown.

    Numbers are set for reading, unless they are a table's own cells and `verbatim`.
    """

    def __init__(self, title: str, caption: str = "", empty: str = "Working…", *, verbatim: bool = False) -> None:
        self._verbatim = verbatim
        super().__init__(title, caption, empty, prose(), "csv")

    def show(self, frame: pd.DataFrame | None, caption: str | None = None) -> None:
        """Show `frame`; None empties the card."""
        self._hold(frame, caption)
        if frame is None:
            return
        part = frame.iloc[:_SHOWN_ROWS, :_SHOWN_COLUMNS]
        head = "".join(f"<th>{_cell(name, True)}</th>" for name in part.columns)
        body = "".join(
            f"<tr>{''.join(f'<td>{_cell(cell, self._verbatim)}</td>' for cell in cells)}</tr>"
            for cells in part.astype(object).to_numpy().tolist()
        )
        html = f'<div class="scroll" tabindex="0"><table><thead><tr>{head}</thead><tbody>{body}</table></div>'
        if part.shape != frame.shape:
            html += f'<p class="caption">The CSV has all {len(frame):,} rows and {frame.shape[1]:,} columns.</p>'
        elif len(frame) > _ROWS_IN_SIGHT:
            html += f'<p class="caption">Scroll for all {len(frame)} rows.</p>'
        self._pane.object = html

    def _file(self) -> bytes:
        return to_csv(self.value).encode("utf-8-sig")  # the mark tells spreadsheets that it is UTF-8


@contextmanager
def _unfrozen() -> Iterator[None]:
    """Keep HoloViews from freezing the page's models: Bokeh would then walk through them all, for 0.1 s."""
    models = pn.state.curdoc.models
    models.freeze = nullcontext
    try:
        yield
    finally:
        del models.freeze


def _cell(value: Any, verbatim: bool) -> str:
    text = (
        "" if pd.isna(value) is True else figure(value) if type(value) in (int, float) and not verbatim else str(value)
    )
    return escape(text if len(text) <= _SHOWN_LETTERS else text[:_SHOWN_LETTERS] + "…")


def _slug(title: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")
