"""The Train view: train live, stop and go on, read the score card, and take samples and the model away."""

from typing import Any

import param

import bosonlab as bl
from bosonlab.born.lifts import LIFTS
from bosonlab.tables import Encoding, as_dataset, to_csv
from bosonlab_app import limits, runs
from bosonlab_app.cards import Figure, Table
from bosonlab_app.jobs import Stopped
from bosonlab_app.parts import Facts, Text, column, row
from bosonlab_app.sources import call
from bosonlab_app.state import FEWEST_ROWS, SPLIT
from bosonlab_app.view import View
from bosonlab_app.views import levels
from bosonlab_app.views.score_card import ScoreCard

_CIRCUITS = {"Chosen from the data": "auto", "The level chosen in Towers": "level"}
_UNSCORED = "Not scored yet. Score sets the model beside classical methods."


class Train(View):
    title = "Train"
    lead = "Watch the samples come to look like the data, then see how the model does against classical rivals."

    circuit = param.Selector(objects=_CIRCUITS, label="Circuit", doc="Its modes, photons and readout.")
    lift = param.Selector(objects=list(LIFTS), label="Lift", doc="How a row is sent back to photon outcomes.")
    steps = param.Integer(
        0, bounds=(0, 100_000), step=100, label="Steps", doc="For Train and Go on. 0 chooses for you."
    )
    weight = param.Number(
        0, bounds=(0, 1000), step=1, label="Word weight", doc="How many bits the loss compares at once. 0 chooses."
    )
    seed = param.Integer(0, bounds=(0, 2**32), label="Seed", doc="The same seed gives the same model.")
    count = param.Integer(
        1000, bounds=(1, 1_000_000), step=1000, label="Samples to download", doc="Rows in the CSV file."
    )

    uses_level = True
    in_url = ("circuit", "lift", "steps", "weight", "seed", "count")

    def build(self) -> Any:
        self._run: runs.Run | None = None
        self._made_with: Any = None  # the settings of `_run`
        self._made_on: Any = None  # and its table
        self._shown: Any = None  # the model whose samples are on show
        self._drawn: Any = None  # and the table whose rows are
        self._scored: Any = None  # the table of the score
        self._lines: tuple[str, ...] = ()
        self.facts, self._level = Facts(), Text(kind="caption")
        self.samples = Figure("Samples", empty="Press Train, and new rows will form here.")
        self.real = Figure("Data", "Rows that it learns from. A fifth of the table is kept back for the score.")
        self.loss = Figure(
            "Loss", "On training rows; any dots are on held-out rows. Being unbiased, it can dip below 0."
        )
        self.rows = Table("New rows", "The same samples, under the table's own columns.", verbatim=True)
        self.card = ScoreCard()
        self.loss.visible = self.rows.visible = False
        self._lift = self.control("lift")
        self._fitting = self.button("Use an example that fits it", self.use_example, variant="outlined")
        self._circuit = column(self.control("circuit"), self._level, self._fitting, self._lift, gap=8)
        self._resume = self.button("Go on", self.resume, variant="outlined")
        self._with_model = column(
            row(self._resume, self.button("Score", self.score, variant="outlined"), least=100),
            self.control("count"),
            self.download("Download samples", "samples.csv", self._samples_file),
            self.download("Download model", "model.npz", lambda: self.state.model.to_bytes()),
            gap=14,
        )
        self.state.param.watch(self._offer_level, "level")
        self.state.param.watch(self._follow, ["data", "model"])
        self.param.watch(self._sync, ["circuit", "lift", "steps", "weight", "seed"])
        self.param.watch(lambda _: self._record(*self._lines), "count")
        if "train.circuit" not in self.state.query:
            self._offer_level()
        self._sync()
        return self.layout(
            controls=[
                self.button("Train", self.train, icon="play_arrow", size="large"),
                self._circuit,
                self._with_model,
                self.upload("Load a model", "A file from Download model", self.load),
            ],
            expert=[self.control(name) for name in ("steps", "weight", "seed")],
            results=[
                self.facts,
                row(self.samples, self.loss, self.real, self.card.verdict, least=420, most=2),
                self.rows,
                self.card.details,
            ],
        )

    async def refresh(self) -> None:
        self._draw_data()
        if self.state.model is not self._shown:
            await self._draw_model()
        elif self._scored not in (None, self.state.data):
            self.card.clear(_UNSCORED if self.state.model else "")
        if self.state.model is None:
            self.record(*self.state.data_code, SPLIT, "bl.plots.rows(train)")
        self._sync()

    async def train(self) -> None:
        """Train a new model, then score it."""
        state, named = self.state, {}
        preamble = [*state.data_code, SPLIT]
        options = {"lift": None, "steps": self.steps or None, "kernel": self.weight or None, "rng": self.seed}
        if self._uses_level:
            _require_suitable(state.level, state.data.encoding.width)
            preamble, named = [*state.level_code, *preamble], {"readout": ("level", state.level)}
            options["lift"] = self.lift if self._lift.visible else None
        self._draw_data()
        await self._begin(preamble, named, options)

    async def use_example(self) -> None:
        """Choose a table as wide as the level's rows."""
        level = self.state.level
        _require_suitable(level, level.bits)
        table = await self.work(lambda _: levels.example(level), "Making rows")
        self.circuit = "level"
        self.state.use_data(*table)

    async def resume(self) -> None:
        """Take up the stopped run, or train the model further on the table now chosen."""
        state = self.state
        if self._run and not state.model_is_stale:
            if self._run.trainer.done:
                self._run.extend(self.steps)
                self._made_with = (self._made_with[0], self.steps, *self._made_with[2:])
            await self._go(self._run)
            return
        if state.model.encoding != Encoding.plain(state.data.encoding.width):
            await self._require_its_columns()
        for tile in state.model.tiles:
            _require_suitable(tile.readout, state.model.bits)
        options = {"steps": self.steps or None, "kernel": self.weight or None, "rng": self.seed}
        await self._begin(self._model_and_rows(), {"start": ("model", state.model)}, options)

    async def score(self) -> None:
        """Score the model on the held-out rows."""
        await self._require_its_columns()
        state, lines = self.state, self._model_and_rows()
        model, (train, test), self._scored = state.model, state.split, state.data
        caveat = "" if state.model_data else "A loaded model may have seen these test rows."
        self.card.clear("The verdict comes once the classical rivals have been trained on the same rows.")
        try:
            score = await self.work(lambda progress: bl.score(model, test, train, progress=progress), "Scoring")
        except (ValueError, Stopped):
            self.card.clear(_UNSCORED)
            raise
        self._record(*lines, "score = bl.score(model, test, train)")
        await self.card.show(score, caveat)

    async def load(self, filename: str, content: bytes) -> None:
        """Use a saved model."""
        model = await self.work(lambda _: bl.load(content, max_bytes=limits.MODEL_BYTES), f"Reading {filename}")
        self._shown, self._run = model, None
        self.state.use_model(model, [f"model = {call('bl.load', repr(filename))}"])
        await self._draw_model()

    async def _require_its_columns(self) -> None:
        state = self.state
        try:
            await self.aside(lambda: as_dataset(state.data, state.model.encoding))
        except ValueError as error:
            raise ValueError(
                f"The model has other columns, categories or bins than {state.data_name}. "
                "Choose its own table in Data, or press Train for a new model."
            ) from error

    async def _begin(self, preamble: list[str], named: dict[str, Any], options: dict[str, Any]) -> None:
        settings, data, (train, _) = self._settings, self.state.data, self.state.split
        run = await self.work(lambda _: runs.Run(train, preamble, named, options), "Choosing the circuit")
        self._run, self._made_with, self._made_on = run, settings, data
        await self._go(run)

    async def _go(self, run: runs.Run) -> None:
        state, data, start = self.state, self._made_on, run.trainer.model
        self.card.clear("The model is scored when training ends.")
        self._with_model.visible, self.loss.visible = False, True
        for part in (self.samples, self.loss, self.rows):
            part.show(None)
        self.staleness.show()

        def draw() -> None:
            if frame := run.frame:
                run.frame = None
                self.loss.stream(bl.plots.loss(*frame[:2], legend=False))
                self._draw_samples(frame[2], start)

        def checkpoint() -> None:
            state.keep_model(run.trainer.model, run.code, data)

        with state.training():
            try:
                await self.work(lambda progress: run.go(progress, checkpoint), "Training", draw)
            except Stopped:
                self.message.show(f"Stopped at step {len(run.trainer.history):,}. The best model so far is kept.")
                raise
            finally:
                if began := bool(run.trainer.history):  # else the earlier model stays
                    self._shown = run.trainer.model
                    state.use_model(self._shown, run.code, data)
                if state.is_present():
                    await self._draw_model(run.trainer if began else None)
        if not state.model_is_stale:
            await self.score()

    async def _draw_model(self, trainer: Any = None) -> None:
        self._shown = model = self.state.model
        self.card.clear("" if model is None else _UNSCORED)
        self.rows.visible = False
        self.loss.visible = bool(model and model.history)
        if trainer is None:
            self._run = None
            for part in (self.samples, self.loss):
                part.show(None)
        if model is not None:
            self._draw_samples(await self.aside(lambda: runs.preview(model)), model)
            self.loss.stream(bl.plots.loss(trainer or model, legend=False))
            self._record(*self.state.model_code)

    def _draw_samples(self, samples: Any, model: Any) -> None:
        if isinstance(samples, str):
            self.samples.show(None, samples)
            self.rows.visible = False
            return
        self.samples.stream(bl.plots.rows(samples, model))
        self.samples.caption.show("New rows, read from the detectors of the simulated sampler.")
        self.rows.visible = model.encoding.image_shape is None
        if self.rows.visible:
            self.rows.show(model.decode(samples))

    def _draw_data(self) -> None:
        data = self.state.data
        if self._drawn is not data:
            self._drawn = data
            self.real.show(bl.plots.rows(self.state.split[0] if len(data) >= FEWEST_ROWS else data))

    def _samples_file(self) -> bytes:
        model = self.state.model
        return to_csv(model.decode(runs.sample(model, self.count, 1))).encode("utf-8-sig")

    def _model_and_rows(self) -> list[str]:
        lines, rows = self.state.model_code, [*self.state.data_code, SPLIT]
        return lines if SPLIT in lines and not self.state.model_is_stale else [*lines, *rows]

    def _record(self, *lines: str) -> None:
        self._lines = lines
        self.record(*lines, f"rows = model.decode(model.sample({self.count}, rng=1))")
        self._sync()

    @property
    def _uses_level(self) -> bool:
        return self.circuit == "level" and self.state.level is not None

    @property
    def _settings(self) -> tuple[Any, ...]:
        circuit = (self.state.level, self.lift) if self._uses_level else None
        return circuit, self.steps, self.weight, self.seed

    def _offer_level(self, *_events: Any) -> None:
        level = self.state.level
        self.circuit = "level" if level is not None and level.bits == self.state.data.encoding.width else "auto"
        self._sync()

    def _follow(self, *events: Any) -> None:
        """Redraw after another view has changed the table or the model."""
        if events[0].name == "data" or self.state.model is not self._shown:
            self.renew()
        self._sync()

    def _sync(self, *_events: Any) -> None:
        """Show the controls that apply, what is in use, and whether the results are out of date."""
        state, model = self.state, self.state.model
        self._circuit.visible, self._with_model.visible = state.level is not None, model is not None
        self._level.show(f"Towers has the {state.level}." if state.level is not None else "")
        self._fitting.visible = state.level is not None and state.level.bits != state.data.encoding.width
        self._lift.visible = self._uses_level and not (state.level.keeps_collisions or state.level.kind == "bare")
        facts: dict[str, object] = {"Table": state.data_name}
        if model is not None:
            facts["Circuits (tiles)"] = len(model.tiles)
            facts |= {name: f"{sum(getattr(t, name.lower()) for t in model.tiles):,}" for name in ("Photons", "Modes")}
            facts["Steps taken"] = f"{len(model.history):,}"
        self.facts.show(facts)
        if state.model_is_stale:
            cut = (
                f" Training stopped at step {len(model.history):,}." if self._run and not self._run.trainer.done else ""
            )
            self.staleness.show(f"The table has changed since this model was trained.{cut} Press Train for a new one.")
        elif self._run and self._made_with != self._settings:
            self.staleness.show("The settings have changed since this model was trained. Press Train to use them.")
        else:
            self.staleness.show()


def _require_suitable(readout: Any, bits: int) -> None:
    if readout.bits != bits:
        raise ValueError(
            f"The level gives {readout.bits} bits, but a row of the table has {bits}. "
            f"Choose a tower of {bits} bits in Towers, or another table in Data."
        )
    if readout.modes * readout.photons > limits.AMPLITUDES:
        raise ValueError(
            f"The circuit has {readout.modes:,} modes and {readout.photons:,} photons, but the dashboard's limit "
            f"is {limits.AMPLITUDES:,} modes × photons. Choose a lower level."
        )
