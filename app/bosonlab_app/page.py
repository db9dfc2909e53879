"""The one page: a menu, the first screen, and six views that are built when they are first opened."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from typing import Any

import panel as pn
import panel_material_ui as pmui
from panel.custom import JSComponent
from panel.util import edit_readonly

from bosonlab.plots.colours import BLUE, SKY
from bosonlab_app.parts import ASSETS, Text, column, prose
from bosonlab_app.state import State
from bosonlab_app.view import UNEXPECTED, View
from bosonlab_app.views import VIEWS
from bosonlab_app.views.home import home

# Heavy imports all happen on one thread: off the event loop, and never racing each other.
LOADER = ThreadPoolExecutor(1, thread_name_prefix="bosonlab-loader")
_OPENING = '<div class="empty">Opening…</div>'
_KEYS = ["home", *VIEWS]
_COMMON = {
    "shape": {"borderRadius": 8},
    "typography": {"button": {"textTransform": "none", "fontWeight": 700}},
    "components": {
        "MuiButton": {"styleOverrides": {"root": {"boxShadow": "none"}}},
        "MuiFormHelperText": {"styleOverrides": {"root": {"marginInline": 2, "lineHeight": 1.35}}},
    },
}
_THEME = {
    "light": _COMMON | {"palette": {"primary": {"main": BLUE}}},
    "dark": _COMMON | {"palette": {"primary": {"main": SKY}}},
}
_HEADER = {
    "& .header": {"background": "#0d2538", "color": "white", "boxShadow": "none"},
    "& .title": {"fontSize": 22, "fontWeight": 700},
}
_MENU = {
    "& .MuiTab-root": {"color": "#ffffffc0", "minHeight": 56, "minWidth": 0, "fontSize": 15},
    "@media (max-width: 1050px)": {"& .MuiTab-root": {"paddingInline": "8px"}, "& .MuiTab-icon": {"display": "none"}},
    "& .MuiTab-root.Mui-selected": {"color": "white"},
    "& .MuiTab-root.Mui-focusVisible": {"background": "#ffffff30"},
    "& .MuiTabs-indicator": {"background": SKY, "height": 3},
}


class ListKeys(JSComponent):
    """Makes every drop-down list usable by keyboard."""

    _esm = (ASSETS / "keys.js").read_text(encoding="utf-8")


class CalmLayout(JSComponent):
    """Lays the page out once for each burst of changes."""

    _esm = (ASSETS / "layout.js").read_text(encoding="utf-8")


class ConnectionWatch(JSComponent):
    """Offers to reload when the connection drops. Panel's notifications would keep each session in memory."""

    _esm = (ASSETS / "connection.js").read_text(encoding="utf-8")


class History(JSComponent):
    """Makes Back and Forward move between views, by calling `show(key)`."""

    _esm = (ASSETS / "history.js").read_text(encoding="utf-8")

    def __init__(self, show: Callable[[str], None]) -> None:
        super().__init__(margin=0)
        self._show = show

    def _handle_msg(self, key: Any) -> None:
        self._show(key if key in _KEYS else "home")


class Dashboard:
    """One visitor's page."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.views: dict[str, View] = {}
        self._opened: set[str] = set()
        self._building = asyncio.Lock()
        self._slots = {key: column(visible=False) for key in _KEYS}
        items = [{"label": "Start", "icon": "home"}]
        items += [{"label": title, "icon": icon} for _, title, icon, _ in VIEWS.values()]
        self._menu = pmui.TabMenu(
            items=items, variant="scrollable", sx=_MENU, margin=(0, 12), styles={"min-width": "0"}
        )
        self.page = pmui.Page(
            title="bosonlab",
            site_url="",
            template=ASSETS / "page.html",
            header=[
                self._menu,
                ListKeys(margin=0),
                CalmLayout(margin=0),
                ConnectionWatch(margin=0),
                History(self.show),
            ],
            main=[column(*self._slots.values(), gap=0, margin=(12, 24, 24, 24))],
            main_width=1800,
            theme_config=_THEME,
            sx=_HEADER,
            busy_indicator=None,
        )
        # A Page follows the whole server's busy flag, so each visitor's click would update every other page.
        with edit_readonly(self.page):
            self.page.busy = False
        asked = state.query.get("view", "home")
        state.view = asked if asked in VIEWS else "home"
        self._reveal()
        state.param.watch(self._switch, "view")
        self._menu.param.watch(lambda event: self.show(_KEYS[event.new]), "active")
        self.page.param.watch(lambda event: state.link({"theme": "dark" if event.new else None}), "dark_theme")
        pn.state.onload(partial(self._open, state.view))

    def show(self, key: str) -> None:
        """Switch to a view."""
        self.state.view = key

    def close(self) -> None:
        """Stop all work."""
        self.state.is_present = lambda: False
        for view in self.views.values():
            view.stop()

    def _switch(self, event: Any) -> None:
        self._reveal()
        self.state.link({"view": None if event.new == "home" else event.new})
        pn.state.execute(partial(self._open, event.new))

    def _reveal(self) -> None:
        key = self.state.view
        if not self._slots[key].objects:
            start = partial(pn.state.execute, self._demonstrate)
            self._slots[key].append(home(self.show, start) if key == "home" else prose(_OPENING))
        for name, slot in self._slots.items():
            slot.visible = name == key
        self._menu.active = _KEYS.index(key)

    async def _open(self, key: str) -> None:
        async with self._building:
            if key == "home" or key in self._opened:
                return
            try:
                view = self.views.get(key) or await self._build(key)
            except Exception:
                self._slots[key].objects = [Text(UNEXPECTED, "error")]
                raise
            self._opened.add(key)
            self._slots[key].objects = [view.panel]
        await view.open()

    async def _build(self, key: str) -> Any:
        LOADER.submit(import_module, "bosonlab.plots.pictures")
        module = await asyncio.wrap_future(LOADER.submit(import_module, f"bosonlab_app.views.{key}"))
        if not self.views:
            await self.state.wait_for_closed_tabs()
            await asyncio.to_thread(self.state.restore)
        kind = getattr(module, VIEWS[key][0])
        if kind.uses_level and "towers" not in self.views and self.state.links_a_level:
            try:
                await (await self._build("towers")).offer_level()
            except ValueError as error:
                self.state.link_problems.append(str(error))
        self.views[key] = kind(self.state, key)
        return self.views[key]

    async def _demonstrate(self) -> None:
        self.show("train")
        await self._open("train")
        train: Any = self.views["train"]
        await train.perform(train.train)
