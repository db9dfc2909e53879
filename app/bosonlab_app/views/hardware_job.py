"""The part of the Hardware view that follows a job and shows what came back."""

import asyncio
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import panel as pn
import panel_material_ui as pmui

import bosonlab as bl
from bosonlab import hardware
from bosonlab._files import write_atomically
from bosonlab.hardware.device import FIRST_PAUSE, LONGEST_PAUSE
from bosonlab.hardware.yields import REFIT
from bosonlab_app.cards import Card, Figure, Table
from bosonlab_app.parts import FILL, Facts, Text, column, row

if TYPE_CHECKING:
    from bosonlab_app.views.hardware import Hardware

Answer = TypeVar("Answer")
_NETWORK = ThreadPoolExecutor(8, thread_name_prefix="bosonlab-cloud")  # waiting must not hold a place in the pool
_WORDS = {
    REFIT: "Press “Fit to this device” to train one that fits.",
    "bl.fit(data, device=device)": "“Fit to this device”",
    "job.plan_rest()": "“Plan the rest”",
    "Pass it as token=, or set PCVL_CLOUD_TOKEN.": "Choose Quandela cloud, enter it and press Connect.",
    "max_shots=": "“Cap on shots”, under More options",
    "max_shots": "“Cap on shots”",
    "to job.attach(tile, id)": "below",
    "Call cancel()": "Press Cancel",
}
_JOB_BYTES, _EMULATED = 20_000_000, "emulator"
warnings.filterwarnings("ignore", category=UserWarning, module=__name__)  # the page says what they say


def in_page_words(message: str) -> str:
    """Name the page's controls where the library names its calls."""
    for call, control in _WORDS.items():
        message = message.replace(call, control)
    return message


async def on_network(ask: Callable[[], Answer]) -> Answer:
    return await asyncio.wrap_future(_NETWORK.submit(lambda: ask()))


class JobPanel(pn.viewable.Viewer):
    """Follows one job at a time, whatever else the view is doing. Paid jobs stay in the visitor's folder."""

    def __init__(self, view: "Hardware") -> None:
        super().__init__()
        self._view = view
        self.job: Any = None
        self.result: Any = None
        self.is_running = False
        self._status, self._facts, self._tiles = Text(), Facts(), Table("Tiles of the job", verbatim=True)
        self._cancel = view.button("Cancel the job", self.cancel, variant="outlined", color="error")
        self._rest = view.button("Plan the rest", self.plan_rest, variant="outlined")
        self._id = pmui.TextInput(label="Id in the provider's job list", size="small", **FILL)
        self._attach = column(self._id, view.button("Use this id", self.attach, variant="outlined"))
        self._saved = pmui.Select(label="Saved jobs", size="small", visible=False, **FILL | {"margin": (10, 0)})
        self._saved.param.watch(self._pick, "value")
        actions = column(self._attach, row(self._cancel, self._rest, least=200), margin=(6, 0))
        self._card = column(Card("Job", self._saved, self._status, actions), self._tiles)
        self._outcomes = Figure("Outcomes")
        self._bits = Figure("Bit by bit", "A dot for each bit of a row. On the diagonal, device and ideal agree.")
        self._pictures = [Figure("From the device"), Figure("Ideal simulation")]
        self._rows = [
            Table("Device rows", verbatim=True),
            Table("Ideal rows", verbatim=True),
            Table("Raw counts", "Photons seen in each mode."),
        ]
        self._gallery = column(row(*self._pictures))
        tables = row(*self._rows, least=280)
        self._results = column(Card("Result", self._facts), self._gallery, row(self._outcomes, self._bits), tables)
        self._card.visible = self._results.visible = False
        self._all = column(self._card, self._results, visible=False)

    def __panel__(self) -> Any:
        return self._all

    async def start(self, plan: Any, seed: int, code: list[str]) -> None:
        """Submit `plan`. Only the latest run of the emulator is kept."""
        self._view.state.folder.require_room(_JOB_BYTES)
        folder, paid = self._folder(), plan.device.spends
        for old in [] if paid else list((folder / _EMULATED).glob("*")):
            old.unlink(missing_ok=True)
        submit = partial(plan.submit, folder if paid else folder / _EMULATED, rng=None if paid else seed)
        try:
            job = await on_network(submit)
        except hardware.HardwareError:
            await self.reopen()  # some tiles may have gone before the refusal
            raise
        write_atomically(job.path.with_suffix(".txt"), "\n".join(code).encode())
        await self._take(job)

    async def reopen(self) -> None:
        """Go on with the newest unfinished job in the visitor's folder, or else show the newest of all."""
        paths = self._paths()
        listed = await asyncio.to_thread(hardware.saved_jobs, self._folder())
        unfinished = listed["path"][listed["state"].isin(["waiting", "running", "cancelling"])].tolist()
        if paths:
            await self._open([*unfinished, *paths][0])

    async def cancel(self) -> None:
        await on_network(self.job.cancel)
        await self._take(self.job)

    async def attach(self) -> None:
        tile = self._tiles.value["state"].tolist().index("unconfirmed")
        await on_network(partial(self.job.attach, tile, self._id.value.strip()))
        await self._take(self.job)

    async def plan_rest(self) -> None:
        cap = self._view.max_shots or None
        plan = await on_network(partial(self.job.plan_rest, max_shots=cap))
        made = [*self._code(), "plan = bl.hardware.resume(bl.hardware.saved_jobs().path[0]).plan_rest()"]
        self._view.offer(plan, made)
        self._view.message.show("The plan now covers only the missing samples. Check it, then submit or run it.")

    async def compare(self, make: Callable[[], Any], source: str) -> None:
        """Show the result that `make` returns, beside its ideal simulation."""

        def prepare() -> tuple[Any, list[Any], list[Any], Any]:
            result = make()
            shape = result.model.encoding.image_shape
            pictures = [bl.plots.rows(bits, result.model) for bits in (result.bits, result.ideal) if shape]
            distance = result.distance if result.samples > 1 else None
            return (
                result,
                pictures,
                [result.rows, result.ideal_rows, result.counts[["tile", "count", "kept", "state"]]],
                distance,
            )

        self.result, pictures, tables, gap = await self._view.aside(prepare)
        facts = {"From": source, "Rows": f"{self.result.samples:,}"}
        if self.result.shots is not None:
            facts["Shots used"] = f"{self.result.shots:,}"
        if gap is not None:
            facts["MMD² × 1000 to the ideal"] = f"{1000 * gap.value:.2f} ± {1000 * gap.standard_error:.2f}"
        self._facts.show(facts)
        for card, value in [*zip(self._pictures, pictures, strict=False), *zip(self._rows, tables, strict=True)]:
            card.show(value)
        self._bits.show(bl.plots.device_bits(self.result))
        self.draw_outcomes()
        self._gallery.visible = bool(pictures)
        self._all.visible = self._results.visible = True

    def differs_from(self, model: Any, device: Any, samples: int) -> str:
        """Say how the job on show is not the one that these would make, if it is not."""
        if self.job is None:
            return ""
        if not _same_circuits(self.job.model, model):
            return "an earlier model"
        status = self.job.last_status
        if device and (status.device != device.name or (not device.spends and self.job.device.chip != device.chip)):
            return "another device"
        return "" if status.samples == samples else "another number of rows"

    def draw_outcomes(self) -> None:
        if self.result is not None:
            tile = min(self._view.tile, len(self.result.model.tiles) - 1)
            caption = f"Tile {tile}. Dots far from their bars show noise that the ideal simulation lacks."
            self._outcomes.show(bl.plots.device_outcomes(self.result, tile), caption)

    async def _open(self, path: Path) -> None:
        await self._take(await asyncio.to_thread(self._view.resume, path))

    async def _take(self, job: Any) -> None:
        """Show `job`. One on the emulator is finished here; any other is followed in the background."""
        self.job, self.result, self._results.visible = job, None, False
        self._following = mark = object()
        self._view.record(*self._code())
        options = {path.stem + " (emulator)" * (path.parent.name == _EMULATED): path for path in self._paths()}
        self._saved.param.update(options=options, value=job.path, visible=len(options) > 1)
        if job.path.parent.name == _EMULATED:
            await self._finish(await self._view.work(lambda _: job.status(), "Emulating"))
        else:
            self._show(job.last_status)
            pn.state.execute(partial(self._follow, job, mark))

    async def _follow(self, job: Any, mark: object) -> None:
        pause = FIRST_PAUSE
        try:
            while self._following is mark and self._view.state.is_present():
                status = await on_network(job.status)
                if self._following is not mark:
                    return
                changed = not self._tiles.value.equals(status.tiles.reset_index())
                if status.finished:
                    await self._finish(status)
                    return
                self._show(status)
                pause = FIRST_PAUSE if changed else min(1.5 * pause, LONGEST_PAUSE)
                await asyncio.sleep(pause)
        except (hardware.HardwareError, ValueError, ImportError, OSError) as error:
            if self._following is mark:
                self._status.show(in_page_words(f"The job is saved, but cannot go on. {error}"), "error")
                self.is_running = self._saved.disabled = False
                self._view.arm()

    async def _finish(self, status: Any) -> None:
        self._show(status)
        if status.rows:
            await self.compare(lambda: self.job.result(), status.device)

    def _show(self, status: Any) -> None:
        whole = status.finished and status.rows == status.samples
        kind = "success" if whole else "warning" if status.finished else "info"
        text = f"{status.state.capitalize()} on {status.device}. {status.message}"
        if not status.finished and "waiting" in set(status.tiles["state"]):
            text += " The other tiles are sent while this tab is open; you can close it and come back."
        self._status.show(in_page_words(text), kind)
        self._tiles.show(status.tiles.reset_index())
        self.is_running = self._cancel.visible = not status.finished
        self._rest.visible = status.finished and not whole
        self._attach.visible = status.state == "unconfirmed"
        self._tiles.visible = not whole
        self._saved.disabled = self.is_running
        self._card.visible = not (whole and status.device == "emulator" and not self._saved.visible)
        self._all.visible = True
        self._view.arm()

    def _pick(self, event: Any) -> None:
        if self.job is not None and event.new not in (None, self.job.path):
            self._view.run(partial(self._open, event.new))

    def _folder(self) -> Path:
        return self._view.state.folder.subfolder("jobs").resolve()

    def _paths(self) -> list[Path]:
        return sorted(self._folder().rglob("bosonlab-*.jsonl"), key=lambda path: -path.stat().st_mtime)

    def _code(self) -> list[str]:
        note = self.job.path.with_suffix(".txt")
        return note.read_text(encoding="utf-8").splitlines() if note.exists() else []


def _same_circuits(first: Any, second: Any) -> bool:
    ours, theirs = ([tile.isometry.tobytes() for tile in model.tiles] for model in (first, second))
    return ours == theirs
