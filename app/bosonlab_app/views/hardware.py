"""The Hardware view: choose a device, fit a model to it, see the mesh and the price, and run or export it."""

import io
import os
from functools import partial
from typing import Any

import panel_material_ui as pmui
import param
from panel.util import edit_readonly

import bosonlab as bl
from bosonlab import hardware
from bosonlab.hardware.yields import REFIT
from bosonlab.optics.outcomes import outcome_count
from bosonlab_app import runs
from bosonlab_app.cards import Card, Figure, Table
from bosonlab_app.jobs import Progress
from bosonlab_app.parts import FILL, Facts, Text, column, row
from bosonlab_app.sources import call
from bosonlab_app.state import SPLIT
from bosonlab_app.view import View
from bosonlab_app.views.hardware_job import JobPanel, in_page_words, on_network

_CHIP = ("modes", "detectors", "transmittance", "indistinguishability")
_EXPORTS = {"Perceval": "perceval", "Blackbird": "blackbird", "Unitaries": "unitary", "Mesh settings": "mesh"}
_COLUMNS = {"seconds": "time (s)", "cost": "credits", "max_cost": "credits at most"}
_TILES, _DRAWN_MODES, _OUTCOMES = 500, 512, 300_000
_EXPORTED_ENTRIES, _COUNTS_MEGABYTES = 600_000, 2


class Hardware(View):
    title = "Hardware"
    lead = "See what a model would cost on a lossy photonic chip, run it, and compare its rows with the ideal ones."

    kind = param.Selector(
        objects={"Emulator (free)": "emulator", "Quandela cloud": "cloud"},
        label="Device",
        doc="The emulator needs no account.",
    )
    platform = param.String("qpu:belenos", label="Platform", doc="Its name in Quandela's cloud.")
    samples = param.Integer(1000, bounds=(2, 100_000), step=100, label="Rows", doc="Each takes a shot of every tile.")
    tile = param.Selector(objects=[0], label="Tile", doc="The circuit whose mesh and outcomes are drawn.")
    modes = param.Integer(24, bounds=(2, 64), label="Modes", doc="Waveguides on the emulated chip.")
    detectors = param.Selector(
        objects={"Click": "click", "Number-resolving": "number"},
        label="Detectors",
        doc="Click detectors cannot count photons.",
    )
    transmittance = param.Number(
        0.05, bounds=(0.001, 1), step=0.01, label="Transmittance", doc="The share of photons that are detected."
    )
    indistinguishability = param.Number(
        0.9, bounds=(0, 1), step=0.05, label="Visibility", doc="1 for identical photons, 0 for no interference."
    )
    max_shots = param.Integer(0, bounds=(0, 10**13), label="Cap on shots", doc="For all tiles. 0 lets the plan choose.")
    seed = param.Integer(0, bounds=(0, 2**32 - 1), label="Seed", doc="For fitting and for the emulator.")

    in_url = ("kind", "platform", "samples", *_CHIP, "max_shots", "seed")
    refreshes_on = ("data", "model", "kind", "platform", "samples", *_CHIP, "max_shots")
    stale_on = ("model", "kind", "samples", *_CHIP, "max_shots", "seed")

    def build(self) -> Any:
        self._token: str | None = "" if self.state.shared else None  # only None lets the server's own be used
        self._url = os.environ.get("BOSONLAB_CLOUD_URL")  # set by whoever runs the server, never by a visitor
        self._cloud: Any = None
        self._model: Any = None
        self._model_code: list[str] = []
        self._example_data: Any = None
        self._plan: Any = None
        self._plan_code: list[str] = []
        self._opened = False

        lent = "" if self.state.shared else " Leave it empty to use PCVL_CLOUD_TOKEN."
        self._password = pmui.PasswordInput(
            label="Token", size="small", helper_text=f"It is never saved.{lent}", **FILL
        )
        connect = self.button("Connect", self.connect, variant="outlined")
        self._account = column(self.control("platform"), self._password, connect, gap=14)
        self._emulated = column(*map(self.control, _CHIP), gap=14)
        self._consent = pmui.Checkbox(label="", **FILL)
        self._go = self.button("Run on the emulator", self.submit)
        self._fit, self._tile = self.button("Fit to this device", self.fit), self.control("tile")
        self.device_line, self.notes, self.price = Text(), Text(kind="caption"), Facts()
        self.mesh = Figure("Mesh", "Photons enter on the left. Bright waveguides carry light; dots are beam splitters.")
        self.costs = Table("Cost by tile", "Every photon must survive, so each one more multiplies the shots.")
        self.jobs = JobPanel(self)
        downloads = [self.download(name, f"{form}.zip", partial(self._zip, form)) for name, form in _EXPORTS.items()]
        about = "A file for each tile, with the model. Strawberry Fields opens Blackbird files with sf.load."
        self.exports = Card("Export", row(*downloads, least=150), caption=about)
        self.exports.visible = False

        self._consent.param.watch(lambda _: self.arm(), "value")
        self.param.watch(lambda _: self.run(self._draw if self._plan else self.refresh), "tile")
        for name in self.refreshes_on:  # at once, so that no click can submit a plan that is out of date
            (self if name in self.param else self.state).param.watch(lambda _: self.offer(None), name)
        self.offer(None)
        imported = self.upload(
            "Counts measured elsewhere", "Columns tile, state and count", self._import, _COUNTS_MEGABYTES
        )
        return self.layout(
            [
                self.control("kind"),
                self._account,
                self.control("samples"),
                self._consent,
                self._go,
                self._fit,
                self._tile,
            ],
            [
                Card("Plan", self.device_line, self.price, self.notes),
                self.jobs,
                row(self.mesh, self.costs),
                self.exports,
            ],
            [self._emulated, self.control("max_shots"), self.control("seed"), imported],
        )

    async def refresh(self) -> None:
        if not self._opened:
            self._opened = True
            await self.jobs.reopen()
        device, device_code = self._device()
        where = f"On {device}." if device else "Enter your token and press Connect. That spends nothing."
        if self.state.model is not None:
            self._model, self._model_code = self.state.model, self.state.model_code
            whose = "your current one"
            if self.state.model_is_stale:
                whose += f", which was trained on another table than {self.state.data_name}"
        else:
            if self._example_data is not self.state.data or self._misfits(device):
                await self._fit_example(device, where)
            whose = f"an example, fitted to {self.state.data_name}"
        self.device_line.show(f"{where}\nModel: {whose}.")
        model, samples, cap = self._model, self.samples, self.max_shots or None
        if len(model.tiles) > _TILES:
            raise ValueError(f"The model has {len(model.tiles):,} tiles, but the dashboard's limit is {_TILES}.")
        if reason := self.jobs.differs_from(model, device, samples):
            self.staleness.show(f"The job and the results below are of {reason}.")
        self.exports.visible = True
        self._offer_tiles()
        try:
            if device is not None:
                planning = partial(hardware.plan, model, device, samples, max_shots=cap)
                line = call("bl.hardware.plan", "model", "device", samples=samples, max_shots=cap)
                plan = await (on_network(planning) if device.spends else self.work(lambda _: planning(), "Planning"))
                if not self._stop.is_set():  # or the settings have changed meanwhile
                    self.offer(plan, [*self._model_code, device_code, f"plan = {line}"])
        except ValueError as error:
            if REFIT not in str(error):
                raise
            self.message.show(in_page_words(f"Your model was not made for this chip. {error}"), "warning")
        finally:
            await self._draw()

    async def _fit_example(self, device: Any, where: str) -> None:
        self.device_line.show(f"{where}\nNo model is fitted to {self.state.data_name} yet.")
        self.mesh.visible = self.exports.visible = False
        if self.jobs.job:
            self.staleness.show("The job and the results below are of an earlier model.")
        data = self.state.data
        self._model, self._model_code = await self._train(*self._device(emulated=device is None))
        self._example_data = data
        self.staleness.show()  # it may be the job's own model again

    async def connect(self) -> None:
        """Reach the platform, and move the token from the page to the server's memory."""
        typed, self._cloud = self._password.value or self._password.value_input, None
        with edit_readonly(self._password):
            self._password.param.update(value="", value_input="")
        token = typed or self._token
        self.offer(None)
        if not token and self.state.shared:
            raise ValueError("Enter the token of your own Quandela Cloud account.")
        self._cloud = await on_network(partial(hardware.connect, self.platform, token=token, url=self._url))
        self._token = token
        await self.jobs.reopen()
        await self.refresh()

    async def fit(self) -> None:
        """Train on the current table for this device, and share the model with the other views."""
        data = self.state.data
        self.state.use_model(*await self._train(*self._device()), trained_on=data)

    async def submit(self) -> None:
        """Start the plan on offer."""
        plan, code, seed = self._plan, self._plan_code, self.seed
        if plan is None or self.jobs.is_running or (plan.device.spends and not self._consent.value):
            await self.refresh()
            raise ValueError("Nothing was sent, because the plan had just changed. Check it and press again.")
        await self.work(lambda _: _require_small(plan.model, plan.samples))
        if plan.device.spends:
            self._consent.value = False
            line = "# result = plan.submit().result()  # this line spends credits"
        else:
            line = f"result = plan.submit(rng={seed}).result()"
        await self.jobs.start(plan, seed, [*code, line])
        if plan.device.spends:
            await self.refresh()  # a plan is paid for once, so another run needs another

    def resume(self, path: Any) -> Any:
        return hardware.resume(path, token=self._token, url=self._url)

    def offer(self, plan: Any, code: list[str] | None = None) -> None:
        """Show `plan` and let it be submitted; None withdraws the offer. Consent is asked afresh each time."""
        self._plan, self._plan_code, self._consent.value = plan, code or [], False
        self._account.visible, self._emulated.visible = self.kind == "cloud", self.kind == "emulator"
        self.price.show({"Tiles": len(plan.model.tiles), **plan.summary()} if plan else {})
        self.notes.show(in_page_words(" ".join(plan.notes)) if plan else "")
        self.costs.visible = plan is not None
        if plan is not None:
            table = plan.table.drop(columns="max_shots").round({"shots": 0, "seconds": 3, "cost": 3, "max_cost": 3})
            self.costs.show(table.astype({"shots": "Int64"}).rename(columns=_COLUMNS).reset_index())
            self._consent.label = f"Spend at most {plan.summary()['At most']}"
            if self.jobs.job is None:
                self.record(*self._plan_code)
        self.arm()

    def arm(self) -> None:
        """Let the button be pressed only when there is a capped plan, with consent if it costs money."""
        ready = self._plan is not None and self._plan.max_shots is not None and not self.jobs.is_running
        paid = self._plan.device.spends if self._plan else self.kind == "cloud"
        self._consent.visible = ready and paid
        self._fit.variant = "outlined" if self._plan or self.kind == "cloud" else "contained"
        self._go.param.update(
            label="Submit" if paid else "Run on the emulator", disabled=not ready or (paid and not self._consent.value)
        )

    def _offer_tiles(self) -> None:
        tiles = self._model.tiles
        if len(tiles) != len(self.param.tile.objects):
            with param.discard_events(self):
                self.tile = 0
            self.param.tile.objects = list(range(len(tiles)))
            with param.discard_events(self):
                self.tile = max(range(len(tiles)), key=lambda number: tiles[number].photons)
            self._tile.value = self.tile
        self._tile.visible = len(tiles) > 1

    def _device(self, emulated: bool = False) -> tuple[Any, str]:
        """Return the chosen device (None until the cloud is connected) and the line that makes it."""
        if self.kind == "emulator" or emulated:
            chip = {name: getattr(self, name) for name in _CHIP}
            changed = {name: value for name, value in chip.items() if value != self.param[name].default}
            return hardware.emulator(**chip), f"device = {call('bl.hardware.emulator', **changed)}"
        device = self._cloud if self._cloud and self._cloud.name == self.platform else None
        return (device, f"device = bl.hardware.connect({self.platform!r})  # the token comes from PCVL_CLOUD_TOKEN")

    def _misfits(self, device: Any) -> bool:
        return device is not None and max(tile.modes for tile in self._model.tiles) > device.chip.modes

    async def _train(self, device: Any, device_code: str) -> tuple[Any, list[str]]:
        if device is None:
            raise ValueError("Press Connect first: the model is fitted to the device's own limits and noise.")
        state, seed, code = self.state, self.seed, self.state.data_code

        def train(progress: Progress) -> Any:
            return bl.Trainer(state.split[0], device=device, rng=seed).finish(lambda share, _: progress(share))

        model = await self.work(train, "Fitting a model to the chip")
        return model, [*code, SPLIT, device_code, f"model = bl.fit(train, device=device, rng={seed})"]

    async def _draw(self) -> None:
        tile = self._model.tiles[self.tile]
        self.mesh.visible = tile.modes <= _DRAWN_MODES
        if self.mesh.visible:
            self.mesh.show(await self.work(lambda _: bl.plots.mesh(tile), "Drawing the mesh"))
        self.jobs.draw_outcomes()

    async def _import(self, filename: str, content: bytes) -> None:
        if self._model is None:
            raise ValueError("Counts are read with a model. Load the one that was measured, in Train.")
        model, options = self._model, {"max_samples": self.samples, "rng": self.seed}
        await self.work(lambda _: _require_small(model, self.samples))
        line = f"result = {call('bl.hardware.import_counts', 'model', repr(filename), **options)}"
        await self.jobs.compare(lambda: hardware.import_counts(model, io.BytesIO(content), **options), filename)
        self.record(*self._model_code, line)

    def _zip(self, form: str) -> bytes:
        if sum(tile.modes**2 for tile in self._model.tiles) > _EXPORTED_ENTRIES:
            raise ValueError(f"The limit is {_EXPORTED_ENTRIES:,} matrix entries. Export this model from Python.")
        return hardware.to_zip(self._model, form)

    def _explain(self, error: Exception) -> None:
        known = isinstance(error, ValueError | hardware.HardwareError)
        super()._explain(ValueError(in_page_words(str(error))) if known else error)


def _require_small(model: Any, samples: int) -> None:
    runs.require_sampling(model.with_noise(None), samples)
    if sum(min(samples, outcome_count(tile.modes, tile.photons)) for tile in model.tiles) > _OUTCOMES:
        raise ValueError(f"The counts could pass the limit of {_OUTCOMES:,} different outcomes. Ask for fewer rows.")
