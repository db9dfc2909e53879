"""What every view has: settings, one action at a time with progress and Stop, staleness, and its code."""

import asyncio
import logging
import math
import threading
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from html import escape
from typing import Any, ClassVar, TypeVar

import panel as pn
import panel_material_ui as pmui
import param

from bosonlab_app import settings
from bosonlab_app.jobs import POOL, Job, Progress, Stopped
from bosonlab_app.parts import FILL, Text, column, download, folded, prose
from bosonlab_app.state import State
from bosonlab_app.uploads import Upload

Result = TypeVar("Result")
Action = Callable[[], Awaitable[Any]]
UNEXPECTED = "That failed unexpectedly. The server's log has the details."
_SHARED = {"data": "The table", "model": "The model", "level": "The chosen level"}
_STICKY = {"position": "sticky", "top": "0", "z-index": "5", "background": "var(--mui-palette-background-paper)"}
# Where they stand beside the results, the controls stay in sight while those scroll.
_IN_REACH = """@media (min-width: 800px) { :host { position: sticky; top: 0; z-index: 6;
    max-height: calc(100vh - 80px); overflow: hidden auto; scrollbar-width: thin } }"""
_BEAT = 0.3  # seconds between reports of progress
_SETTLE = 0.1  # seconds; Panel delivers a typed value a little later than the click that follows it


class View(param.Parameterized):
    """A subclass declares its settings as parameters, and writes `build` and `refresh`.

    The three tuples name its settings, or "data", "model" and "level" of the shared state.
    """

    title: ClassVar[str]
    lead: ClassVar[str]  # one sentence: what to look at
    uses_level: ClassVar[bool] = False  # if so, a level that the link describes is built first
    in_url: ClassVar[tuple[str, ...]] = ()
    refreshes_on: ClassVar[tuple[str, ...]] = ()  # a change runs `refresh`, once the view is on show
    stale_on: ClassVar[tuple[str, ...]] = ()  # a change marks the results as old, until the next `record`

    def __init__(self, state: State, key: str) -> None:
        super().__init__()
        self.state, self.key, self.code = state, key, ""
        self.message, self.staleness = Text(kind="info"), Text(kind="warning")
        self._code, self._bar = prose(), prose()
        halt = pmui.Button(label="Stop", icon="stop", variant="outlined", size="small", margin=0, width=90)
        halt.on_click(lambda _: self.stop())
        self._status = pn.Row(self._bar, halt, visible=False, styles={"gap": "12px"}, **FILL)
        self._stop, self._latest, self._turn = threading.Event(), threading.Event(), asyncio.Lock()
        self._overdue, self._changed_meanwhile = False, ""
        self._link_problems, state.link_problems = state.link_problems + self._read_link(), []
        for name in self.in_url:
            self.param.watch(self._write_link, name)
        self.panel = self.build()
        for names, react in [(self.refreshes_on, self.renew), (self.stale_on, self._age)]:
            for name in names:
                (self if name in self.param else state).param.watch(react, name)
        state.param.watch(lambda _: self.renew() if self._overdue else None, "view")

    def build(self) -> Any:
        """Make the controls and the empty results, and return `self.layout(...)`. Do no heavy work."""
        raise NotImplementedError

    async def refresh(self) -> None:
        """Fill in the results. It runs when the view first opens, and on a change to `refreshes_on`."""

    async def open(self) -> None:
        """Show the opening example, and what was wrong with the link."""
        await self.perform(self.refresh, 0)
        if self._link_problems:
            self.message.show(f"Part of the link was ignored. {' '.join(self._link_problems)}", "error")

    def layout(self, controls: Sequence[Any], results: Sequence[Any], expert: Sequence[Any] = ()) -> Any:
        """Put the controls on the left, with `expert` folded under them, and the results on the right."""
        heading = prose(f'<div class="heading"><h1>{self.title}</h1><p class="lead">{self.lead}</p></div>')
        side = [*controls, *([folded("More options", *expert)] if expert else [])]
        left = column(*side, gap=14, width=306, sizing_mode=None, margin=(0, -8), styles={"padding": "8px"})
        left.stylesheets = [*left.stylesheets, _IN_REACH]
        notes = column(self._status, self.message, self.staleness, gap=6, styles=_STICKY)
        right = column(notes, *results, folded("Show the code", self._code), styles={"flex": "1 1 420px"})
        body = pn.Row(left, right, styles={"gap": "24px", "flex-wrap": "wrap"}, **FILL)
        return column(heading, body, css_classes=[f"view-{self.key}"])

    def control(self, name: str, kind: Any = None, **options: Any) -> Any:
        """Return a widget (of pmui class `kind`, or the usual one) tied both ways to the setting `name`."""
        widget = settings.widget_for(self.param[name], getattr(self, name), kind, **options)

        def take(event: Any) -> None:
            try:
                if event.new != getattr(self, name):
                    setattr(self, name, settings.checked(self.param[name], event.new))
            except ValueError as error:
                self.message.show(str(error), "error")
                pn.state.execute(put_back)

        async def put_back() -> None:
            await asyncio.sleep(_SETTLE)  # Panel sends nothing back while it takes a value in
            widget.value = getattr(self, name)

        widget.param.watch(take, "value_throttled" if "Slider" in type(widget).__name__ else "value")
        self.param.watch(lambda event: setattr(widget, "value", event.new), name)
        if "options" in widget.param:
            self.param.watch(lambda _: setattr(widget, "options", self.param[name].get_range()), name, "objects")
        return widget

    def button(self, label: str, action: Action, **options: Any) -> Any:
        """Return a button that runs `action`."""
        return pmui.Button(label=label, on_click=lambda _: self.run(action), **FILL | options)

    def upload(
        self, label: str, kinds: str, action: Callable[[str, bytes], Awaitable[Any]], megabytes: float = math.inf
    ) -> Any:
        """Return a drop zone that runs `action(filename, content)`. `megabytes` can lower the server's limit."""
        refused, megabytes = partial(self.message.show, kind="error"), min(megabytes, self.state.upload_megabytes)
        return Upload(label, kinds, megabytes, lambda *file: self.run(partial(action, *file)), refused)

    def download(self, label: str, filename: str, content: Callable[[], bytes], **options: Any) -> Any:
        """Return a button that downloads `content()`, made as a job. It leaves the running action alone."""

        async def made() -> bytes | None:
            try:
                button.loading = True
                return await self.aside(content)
            except Exception as error:
                self._explain(error)
                return None
            finally:
                button.loading = False

        button = download(label, filename, made, **{"variant": "outlined", "sizing_mode": "stretch_width"} | options)
        return button

    def run(self, action: Action) -> None:
        """Start `action`, in place of the one that is running."""
        pn.state.execute(partial(self.perform, action))

    async def perform(self, action: Action, settle: float = _SETTLE) -> None:
        """Stop the running action, then run this one and show any error of its as a message."""
        self.stop()
        self._latest = stop = threading.Event()
        await asyncio.sleep(settle)
        async with self._turn:
            if stop.is_set():
                return
            self._stop, self._changed_meanwhile = stop, ""
            self.message.show()
            try:
                await action()
            except Stopped:
                if stop is self._latest and not self.message.text and self.state.is_present():
                    self.message.show("Stopped. Any results below are from before.")
            except Exception as error:
                self._explain(error)
            finally:
                self._status.visible = False

    def stop(self) -> None:
        """Ask the running action to stop."""
        self._latest.set()

    async def work(
        self, work: Callable[[Progress], Result], label: str = "Working", meanwhile: Callable[[], None] | None = None
    ) -> Result:
        """Return `work(progress)`, run as a job. `meanwhile` may draw what it has so far, a few times a second.

        `work` must touch no widget. It should call `progress(fraction, label)` often: only there can it be
        stopped, or let other visitors have a turn.
        """
        job = Job(work, self.state.folder.name, self._stop)
        result = asyncio.wrap_future(job.result)
        beats = 0
        try:
            while not (await asyncio.wait([result], timeout=_BEAT))[0]:
                if not self.state.is_present():
                    self._stop.set()
                    continue
                self._report(job, label)
                beats += 1
                if meanwhile and beats >= len(POOL) * (4 if POOL.loop_is_busy else 1):  # less often when busy
                    beats = 0
                    meanwhile()
        except BaseException:
            self._stop.set()
            await asyncio.gather(result, return_exceptions=True)
            raise
        return result.result()

    async def aside(self, work: Callable[[], Result]) -> Result:
        """Return `work()`, run as a short job that Stop does not touch."""
        return await asyncio.wrap_future(Job(lambda _: work(), self.state.folder.name, threading.Event()).result)

    def renew(self, *_events: Any) -> None:
        """Run `refresh`: now if the view is on show, and else when it next is."""
        self._overdue = self.state.view != self.key
        if not self._overdue:
            pn.state.execute(partial(self.perform, self.refresh, 0.01))

    def record(self, *lines: str) -> None:
        """Set the Python lines that reproduce the results now shown, which are no longer stale."""
        self.code = "\n".join(["import bosonlab as bl", "", *lines])
        self._code.object = f'<pre class="note"><code>{escape(self.code)}</code></pre>'
        self.staleness.show(self._changed_meanwhile)

    def _report(self, job: Job, label: str) -> None:
        waiting = job.fraction is None and not POOL.runs(job)
        text = "Stopping" if job.stop.is_set() else "Waiting for a turn" if waiting else job.label or label
        value = "" if job.fraction is None else f' value="{job.fraction:.2f}"'
        self._bar.object = f'<label class="caption">{escape(text)}…<progress{value}></progress></label>'
        self._status.visible = True

    def _explain(self, error: Exception) -> None:
        if isinstance(error, ValueError | ImportError):
            self.message.show(str(error), "error")
        elif self.state.is_present():
            logging.getLogger(__name__).error("The %s view failed", self.key, exc_info=error)
            self.message.show(UNEXPECTED, "error")

    def _age(self, event: Any) -> None:
        what = f"“{self.param[event.name].label}”" if event.obj is self else _SHARED[event.name]
        notice = f"{what} has changed since these results were made. Run again to bring them up to date."
        if event.obj is self or self.state.view != self.key:  # then no action of this view made the change
            self._changed_meanwhile = notice
        if self.code:
            self.staleness.show(notice)

    def _read_link(self) -> list[str]:
        problems = []
        for name in self.in_url:
            if (text := self.state.query.get(f"{self.key}.{name}")) is not None:
                try:
                    setattr(self, name, settings.from_text(self.param[name], text))
                except ValueError as error:
                    problems.append(str(error))
        return problems

    def _write_link(self, event: Any) -> None:
        usual = event.new == type(self).param[event.name].default
        self.state.link({f"{self.key}.{event.name}": None if usual else settings.to_text(event.new)})
