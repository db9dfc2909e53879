"""The Towers view: pick or build a tower, follow photons to bits and back, and train on a level."""

from functools import lru_cache, partial
from typing import Any

import holoviews as hv
import numpy as np
import panel_material_ui as pmui
import param

import bosonlab as bl
from bosonlab.born.readouts import Readout, files
from bosonlab.born.towers import Tower
from bosonlab.plots import towers as drawings
from bosonlab_app import limits
from bosonlab_app.cards import Figure, Table
from bosonlab_app.jobs import Progress
from bosonlab_app.parts import Text, column, row
from bosonlab_app.sources import call
from bosonlab_app.view import View
from bosonlab_app.views import levels
from bosonlab_app.views.tower_plan import MAX_FILE, MAX_PHOTONS, Edit, Plan, as_text, described, numbers

TOWERS = {
    "Bleed (Lemma 3)": "bleed",
    "Interpolation (section 4.3)": "interpolation",
    "Parity (ours)": "parity",
    "Bare sampler (one level)": "bare",
    "Your own levels": "own",
}
SHAPE = ("tower", "bits", "shapes", "photons", "dilution", "star")
EDITS = ("edited", "form", "edits", "edit_photons")
SEARCHED_BITS, SEARCHED_LEVELS, FOUND, STEPS = 5, 8, 2000, 200


class Towers(View):
    title = "Towers"
    lead = "A readout turns photons into bits. Climb a tower of them, and watch a hard sampler become a universal one."

    tower = param.Selector(objects=TOWERS, label="Tower", doc="A sequence of ever larger readouts.")
    shapes = param.String("(8, 2) (9, 2) (14, 2)", label="Your levels", doc="(modes, photons) pairs, read by rank.")
    bits = param.Integer(5, bounds=(4, 1024), label="Bits", doc="The width of a row.")
    chosen = param.Integer(3, bounds=(1, 1024), label="Level", doc="Train and Lifts use the level you choose.")
    outcome = param.String(label="Photons in modes", doc="Type the modes, or click them in the picture.")
    bit_row = param.String(label="Row to trace back", doc="Such as 01101. Empty: the bits shown above.")
    edited = param.Integer(0, bounds=(0, 1024), label="Edited level")
    form = param.Selector(objects=["table", "patterns"], label="Form of the edit")
    edits = param.String(label="Your readout", doc="Click outside the box to apply it.")
    edit_photons = param.Integer(2, bounds=(1, 30), label="Photons", doc="Each adds its mode's pattern, by XOR.")
    photons = param.Integer(0, bounds=(0, MAX_PHOTONS), label="Base photons", doc="At level 1; 0 chooses for you.")
    dilution = param.Number(1.0, bounds=(1, 100), label="Dilution", doc="Dilute means modes ≥ dilution × photons².")
    star = param.String(label="Fixed string b*", doc="Bleed tower: the row for outcomes that no other rule reads.")
    target = param.Integer(0, bounds=(0, 10**9), label="Target seed", doc="Picks the distribution to express.")

    in_url = refreshes_on = (*SHAPE, *EDITS, "chosen", "outcome", "bit_row", "target")

    def build(self) -> Any:
        self._file: tuple[str, bytes] | None = None  # an upload too long for the box
        self._shown: dict[str, Any] = {}
        self._picked = self.state.links_a_level
        self._built = lru_cache(2)(described)
        self._model: Any = None
        self._lines: dict[str, list[str]] = {}
        self.shape = Figure("The tower", "In the shaded region, photons seldom collide.")
        self.levels = Table("Levels", "A level is onto if every row can come out of it.")
        too_large = "This level is too large to draw."
        self.diagram = Figure("From photons to bits", "Click a mode to move a photon there.", too_large)
        self.preimages = Figure("From bits to photons", empty=too_large)
        self.errors = Figure("What each level can express")
        self.conditions = Table("Conditions of Theorem 2", "Together they make a tower monotone, universal and hard.")
        self.outputs = Figure("Trained on this level")
        self._save = self.download("Download the model", "model.npz", lambda: self._model.to_bytes(), visible=False)
        self._typed, self._patterns = self.control("shapes"), self.control("edit_photons")
        box = self.control("edits", pmui.TextAreaInput, rows=8, max_length=limits.TEXT, auto_grow=False)
        self._stand_in = Text(kind="caption")
        self._editor = column(
            self._stand_in, box, self._patterns, self.button("Drop the edit", self.drop_edit, variant="text")
        )
        self.param.watch(self._changed, [*SHAPE, *EDITS, "chosen"])
        self._changed()
        self._forget_model()
        self.state.param.watch(lambda _: self._forget_model(), "data")
        controls = [self.control("tower"), self._typed, *map(self.control, ["bits", "chosen", "outcome", "bit_row"])]
        controls += [
            self.button("Train on this level", self.train),
            self._save,
            self.button("Edit this level", self.edit, variant="outlined"),
            self._editor,
            self.download("Download this level", "readout.csv", lambda: as_text(self._level()).encode()),
            self._drop_zone("Upload a readout", "Outcomes and their bits", "table"),
            self._drop_zone("Upload patterns", "A pattern for each mode", "patterns"),
        ]
        results = [self.outputs, row(self.shape, self.errors), self.diagram, self.preimages]
        expert = [*map(self.control, ["photons", "dilution", "star", "target"])]
        return self.layout(controls, [*results, self.conditions, self.levels], expert)

    def _drop_zone(self, label: str, kinds: str, form: str) -> Any:
        return self.upload(label, kinds, partial(self.receive, form), MAX_FILE / 1e6)

    def _changed(self, *events: Any) -> None:
        self._typed.visible, self._editor.visible = self.tower == "own", bool(self.edited)
        self._patterns.visible = self.form == "patterns"
        stand_in = f"{self._file[0]}, too long to edit here," if self._file and not self.edits else "Your readout"
        self._stand_in.show(f"{stand_in} stands in for level {self.edited}.")
        if events:
            self._picked = True
        if {event.name for event in events} - {"edits"}:
            self.outcome = self.bit_row = ""

    def _forget_model(self) -> None:
        self._save.visible = self.outputs.visible = False

    def _plan(self) -> Plan:
        edit = None
        if self.edited:
            name, content = self._file if self._file and not self.edits else ("", self.edits.encode())
            photons = self.edit_photons if self.form == "patterns" else None
            edit = Edit(self.edited, content, repr(name or content), photons)
        star = self.star.strip() or None if self.tower == "bleed" else None
        return Plan(self.tower, self.bits, self.shapes, self.photons or None, self.dilution, star, edit)

    def _level(self) -> Readout:
        tower = self._built(self._plan())[0]
        return tower[min(self.chosen, len(tower)) - 1]

    def _is_new(self, part: str, *key: Any) -> bool:
        """Whether `part` of the page has yet to show `key`."""
        return self._shown.get(part) != key

    async def offer_level(self) -> tuple[Plan, Tower, int, list[str]]:
        """Build the tower, and offer the chosen level to Train and Lifts once the visitor has picked anything."""
        plan = self._plan()
        try:
            tower, lines, *_ = await self.work(lambda _: self._built(plan), "Building the tower")
        except ValueError as error:
            raise ValueError(f"{error}\nThe tower below is the earlier one." if self._shown else str(error)) from error
        index = min(self.chosen, len(tower)) - 1
        lines = [*lines, f"level = tower[{index}]"]
        if self._picked:
            self.state.link({"towers.chosen": str(self.chosen)})
            if tower[index] != self.state.level:
                self.state.use_level(tower[index], lines)
        return plan, tower, index, lines

    async def refresh(self) -> None:
        plan, tower, index, lines = await self.offer_level()
        level, (*_, table, report) = tower[index], self._built(plan)
        if self._is_new("level", plan, index):
            self.shape.show(bl.plots.tower_shape(tower, index))
            self.levels.show(table)
            self.conditions.show(report)
            self._forget_model()
            self._shown["level"] = (plan, index)
            self._lines = {"level": [*lines, "report = tower.conditions()"], "trace": [], "fits": [], "model": []}
        if plan.edit and len(tower) == 1 and tower.bits != self.bits:
            self.message.show(f"Your readout gives {tower.bits} bits and the tower {self.bits}, so it stands alone.")
        elif index + 1 < self.chosen:
            self.message.show(f"The top of this tower is level {len(tower)}, so that one is shown.")
        await self._trace(level)
        await self._express(plan, tower)

    async def _trace(self, level: Readout) -> None:
        """Follow the outcome to its bits, and a row to its preimages."""
        if not drawings.can_draw(level):
            self.diagram.show(None)
            self.preimages.show(None, "")
            return self._note("trace")
        outcome = numbers("Photons in modes", self.outcome) or drawings.spread_out(level)
        if len(outcome) != level.photons or max(outcome) >= level.modes:
            raise ValueError(f"“Photons in modes” takes {level.photons} numbers from 0 to {level.modes - 1}.")
        read = "".join(map(str, level([outcome])[0])) if level.accepts([outcome])[0] else ""
        figure = bl.plots.readout_diagram(level, outcome)
        self._taps = hv.streams.Tap(source=figure.values()[0])
        self._taps.add_subscriber(partial(self._move, level, outcome))
        result = f"read as {read}" if read else "are dropped, since photons collide"
        if level.keeps_collisions and level.photons * level.bits <= 100:
            patterns = files.to_frame(level)["pattern"][outcome]
            result += f", the XOR of their patterns {', '.join(patterns)}"
        self.diagram.show(figure, f"Click a mode to move a photon there. Modes {_listed(outcome)} {result}.")
        lines = [f"bits = level([{outcome}])"] if read else []
        if not (wanted := self.bit_row.strip() or read):
            self.preimages.show(bl.plots.preimage_map(level, []), "A dropped outcome has no row.")
        elif level.keeps_collisions and not level.listable:
            self.preimages.show(None, "A parity readout needs no preimages: it trains with no lift.")
        else:
            found = await self.work(lambda _: level.preimages(wanted, FOUND), "Finding preimages")
            count = f"{'At least ' * (len(found) == FOUND or not level.listable)}{len(found):,}"
            caption = f"{count} outcome{'s read' if len(found) != 1 else ' reads'} as {wanted}. Each line shows one."
            self.preimages.show(
                bl.plots.preimage_map(level, found), caption if len(found) else f"Nothing reads as {wanted}."
            )
            lines.append(f"preimages = level.preimages({wanted!r}, {FOUND})")
        return self._note("trace", *lines)

    def _move(self, level: Readout, outcome: list[int], x: float, y: float) -> None:
        if (mode := drawings.mode_at(level, x, y)) is not None:
            self.param.update(outcome=_listed([*outcome[1:], mode]), bit_row="")

    async def _express(self, plan: Plan, tower: Tower) -> None:
        caption, name, lines = "", "tower", []
        if tower.bits > SEARCHED_BITS or len(tower) > SEARCHED_LEVELS:
            kind = "bleed" if plan.kind in ("own", "bare") else plan.kind
            plan, name = Plan(kind, SEARCHED_BITS), f"bl.{kind}_tower({SEARCHED_BITS})"
            tower = plan.build()[0]
            caption = f"Your tower is too large to search, so this is the {kind} tower for {SEARCHED_BITS} bits. "
        seed = self.target
        if self._is_new("fits", plan, seed, name):
            self.errors.show(None, "")
            target = np.random.default_rng(seed).dirichlet([0.5] * 2**tower.bits)
            fits = await self.work(lambda progress: tower.best_fits(target, progress=progress, rng=0), "Searching")
            caption += "The distance from a random target to the nearest model found: 0 at a universal level."
            if missing := int(fits["total_variation"].isna().sum()):
                caption += f" Levels too large to search: {missing}."
            self.errors.show(bl.plots.level_errors(fits), caption)
            self._shown["fits"] = (plan, seed, name)
        lines += ["import numpy as np", f"target = np.random.default_rng({seed}).dirichlet([0.5] * {2**tower.bits})"]
        self._note("fits", *lines, f"fits = {name}.best_fits(target, rng=0)")

    def _note(self, part: str, *lines: str) -> None:
        self._lines[part] = list(lines)
        self.record(*(line for lines in self._lines.values() for line in lines))

    async def edit(self) -> None:
        level = await self.work(lambda _: self._level(), "Building the tower")
        text = await self.work(lambda _: as_text(level, limits.TEXT), "Listing the level")
        self._adopt(level, text)

    async def receive(self, form: str, name: str, content: bytes) -> None:
        def read(_progress: Progress) -> tuple[Readout, str]:
            own = Edit(1, content, name, self.edit_photons if form == "patterns" else None).read()[0]
            try:
                return own, as_text(own, limits.TEXT)
            except ValueError:  # too long to edit, so the file itself is used
                return own, ""

        own, text = await self.work(read, "Reading the file")
        self._file = None if text else (name, content)
        self._adopt(own, text)

    def _adopt(self, own: Readout, text: str) -> None:
        """Let `own` stand in for the chosen level."""
        form = "patterns" if own.keeps_collisions else "table"
        photons = min(own.photons, 30) if own.keeps_collisions else self.edit_photons
        self.param.update(edited=self.chosen, form=form, edits=text, edit_photons=photons)
        self.run(self.refresh)

    async def drop_edit(self) -> None:
        self._file = None
        self.param.update(edited=0, edits="")

    async def train(self) -> None:
        self._picked = True
        await self.refresh()
        level, state = self._level(), self.state
        levels.require_small(level)
        own = state.data.encoding.width == level.bits
        data, name, lines = (state.data, state.data_name, state.data_code) if own else levels.example(level)[:3]

        def fit(progress: Progress) -> tuple[Any, Any, Any]:
            model = bl.Trainer(data, readout=level, steps=STEPS, rng=0).finish(progress)
            return model, model.sample(4000, rng=1), model.tiles[0].acceptance.value

        self._model, samples, acceptance = await self.work(fit, "Training")
        lines = [*lines, f"model = {call('bl.fit', 'data', 'readout=level', steps=STEPS, rng=0)}"]
        caption = (
            f"Trained on “{name}”; it keeps {acceptance:.0%} of its shots. To score this level, train it in Train."
        )
        caption += "" if own else f" To use your own table, give it {level.bits} bits, or change Bits."
        self.outputs.show(bl.plots.row_shares(data, {"model": samples}), caption)
        self._save.visible = self.outputs.visible = True
        self._note("model", *lines)


def _listed(outcome: list[int]) -> str:
    return ", ".join(map(str, outcome))
