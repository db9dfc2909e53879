"""Cards: a result in a frame, with a title, a caption and a download. Whatever text they are given stays text."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from html import escape
from typing import Any

import pandas as pd
import panel as pn

from bosonlab import plots
from bosonlab._text import readable
from bosonlab.tables.writer import to_csv
from bosonlab_app.parts import CARD, FILL, Text, column, download, prose

_SHOWN_ROWS, _SHOWN_COLUMNS, _SHOWN_LETTERS, _ROWS_IN_SIGHT = 100, 40, 300, 9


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
    if pd.isna(value) is True:
        return ""
    text = readable(value) if type(value) in (int, float) and not verbatim else str(value)
    return escape(text if len(text) <= _SHOWN_LETTERS else text[:_SHOWN_LETTERS] + "…")


def _slug(title: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")
