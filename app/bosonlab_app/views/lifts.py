"""The Lifts view: the three lifts and the parity readout, over levels and seeds."""

from functools import partial
from typing import Any

import pandas as pd
import param

import bosonlab as bl
from bosonlab.born.lifts import LIFTS
from bosonlab.born.readouts import Readout
from bosonlab.born.sweeps import DIRECT, Run, tabulate, train_runs
from bosonlab.born.training.trainer import LOSSES
from bosonlab.tables import Dataset
from bosonlab_app.cards import Figure, Table
from bosonlab_app.jobs import Progress
from bosonlab_app.parts import Text, row
from bosonlab_app.sources import call
from bosonlab_app.view import View
from bosonlab_app.views import levels

SCOPES = {
    "One level": "level",
    "The bleed tower": "bleed",
    "The interpolation tower": "interpolation",
    "The parity tower": "parity",
}
MAX_LEVELS = 6
COLUMNS = {
    "modes": "modes",
    "photons": "photons",
    "method": "method",
    "surrogate_loss": "surrogate loss",
    "test_mmd2": "test MMD²",
    "test_mmd2_spread": "spread over seeds",
    "standard_error": "standard error",
    "acceptance": "acceptance",
    "seconds": "seconds",
}
_opening: dict[int, list[Run]] = {}  # the opening comparison's runs by seed, which every visitor shares


class Lifts(View):
    title = "Lifts"
    lead = "A lift turns rows into photon outcomes to train on. See that a low training loss need not mean good rows."

    rows = param.Selector(
        objects={"An example that fits": "example", "The table chosen in Data": "table"},
        label="Rows",
        doc="A fifth of them are held out for the test.",
    )
    scope = param.Selector(
        objects=SCOPES, label="Levels", doc="One level is the one chosen in Towers, or else the bleed tower's third."
    )
    lifts = param.ListSelector(
        list(LIFTS),
        objects=list(LIFTS),
        label="Lifts",
        doc="Of the outcomes that read as a row, take a fixed one, any one, or one that the model likes.",
    )
    seeds = param.Integer(3, bounds=(1, 10), label="Seeds", doc="Runs of each lift, from different starts.")
    steps = param.Integer(150, bounds=(1, 2000), label="Steps", doc="Training steps in each run.")
    loss = param.Selector(
        objects=list(LOSSES),
        label="Loss",
        doc="The paper's counts all shots; post-selected counts only those kept, and is preferred.",
    )
    seed = param.Integer(0, bounds=(0, 10**9), label="Random seed", doc="The same seed gives the same result.")

    in_url = ("rows", "scope", "lifts", "seeds", "steps", "loss", "seed")
    uses_level = True
    stale_on = (*in_url, "data", "level")

    def build(self) -> Any:
        empty = "It appears once each lift has trained with one seed."
        self.verdict = Text(kind="info")
        self.losses = Figure("What training saw", empty=empty)
        self.outputs = Figure("What came out", "Marks at the top of the grey bars match the data.", empty)
        self.scores = Figure(
            "Test error",
            "Lower is better. Bars join the spread over seeds and the test's own error. The parity readout needs "
            "no lift, and its patterns are chosen from the data.",
            empty,
        )
        self.table = Table("Comparison", "Means over seeds. Acceptance is the share of shots kept.", empty)
        self.state.param.watch(lambda _: self._follow_level(), "level")
        if "lifts.rows" not in self.state.query:
            self._follow_level()
        controls = [*map(self.control, ["rows", "scope", "lifts", "seeds"]), self.button("Compare", self.refresh)]
        results = [self.verdict, row(self.losses, self.outputs), self.scores, self.table]
        return self.layout(controls, results, [*map(self.control, ["steps", "loss", "seed"])])

    def _follow_level(self) -> None:
        if self.state.level is not None:
            self.scope = "level"
            self.rows = "table" if self.state.level.bits == self.state.data.encoding.width else "example"

    async def refresh(self) -> None:
        if not self.lifts:
            raise ValueError("Choose at least one lift.")
        seeds = list(range(self.seed, self.seed + self.seeds))
        options: dict[str, Any] = {"lifts": list(self.lifts), "steps": self.steps, "loss": self.loss, "rng": self.seed}
        usual = self._is_usual()
        data, name, chosen, lines = await self.work(lambda _: self._plan(), "Preparing")
        usual &= self._is_usual()  # a setting can change meanwhile
        runs: list[Run] = []

        def compare(done: int, progress: Progress) -> list[Run]:
            def report(share: float, label: str) -> None:
                progress((done + share) / len(seeds), f"Seed {done + 1} of {len(seeds)}: {label}")

            known = _opening if usual else {}
            if done not in known:
                known[done] = train_runs(data, chosen, seeds=[seeds[done]], progress=report, **options)
            return known[done]

        for done in range(len(seeds)):  # the results show after the first seed, and then firm up
            runs += await self.work(partial(compare, done), "Comparing")
            if done + 1 == len(seeds) or not (usual and done + 1 in _opening):
                so_far = f" ({done + 1} of {len(seeds)} seeds so far)" * (done + 1 < len(seeds))
                self._draw(runs, data, f"Trained on “{name}”{so_far}.")
                self.record(*lines, f"table = {call('bl.sweep', 'data', 'levels', seeds=seeds[: done + 1], **options)}")

    def _is_usual(self) -> bool:
        return self.state.level is None and all(getattr(self, key) == Lifts.param[key].default for key in self.in_url)

    def _draw(self, runs: list[Run], data: Dataset, opening: str) -> None:
        table = tabulate(runs)
        if not (trained := [run for run in runs if run.level and not run.error]):
            raise ValueError(runs[0].error)
        caption = f"The training loss, a line for each seed, for the {trained[-1].readout}."
        self.losses.show(bl.plots.lift_losses(runs), caption)
        self.outputs.show(bl.plots.lift_outputs(runs, data))
        self.scores.show(bl.plots.lift_scores(table))
        failures = {"error": "problem"} if table["error"].any() else {}
        shown = table.round(4).round({"acceptance": 2, "seconds": 1})
        self.table.show(shown[[*COLUMNS, *failures]].rename(columns=COLUMNS | failures))
        self.verdict.show(f"{opening} {_summary(table)}")

    def _plan(self) -> tuple[Dataset, str, list[Readout], list[str]]:
        """Return the rows, their name, the levels, and the code for both."""
        state = self.state
        if self.rows == "table":
            data, name, lines = state.data, state.data_name, state.data_code
        else:
            data, name, lines, _ = levels.example(state.level)
        bits = data.encoding.width
        if self.scope == "level" and state.level:
            if state.level.bits != bits:
                raise ValueError(
                    f"The level chosen in Towers gives {state.level.bits} bits, but the table has {bits}. "
                    f"Set Bits to {bits} in Towers, or use an example."
                )
            levels.require_small(state.level)
            return data, name, [state.level], [*lines, *state.level_code, "levels = [level]"]
        builder = "bleed_tower" if self.scope == "level" else f"{self.scope}_tower"
        tower = getattr(bl, builder)(bits)
        start = 2 if self.scope == "level" else 0
        levels.require_small(tower[start])
        stop = 3 if self.scope == "level" else sum(map(levels.is_small, tower[:MAX_LEVELS]))
        return data, name, list(tower[start:stop]), [*lines, f"levels = bl.{builder}({bits})[{start}:{stop}]"]


def _summary(table: pd.DataFrame) -> str:
    scored = table.dropna(subset="test_mmd2")
    best = scored[scored["level"].notna()].nsmallest(1, "test_mmd2").iloc[0]
    others = " and ".join(
        f"{row.test_mmd2:z.4f} for {row.method}" for row in scored[scored["level"].isna()].itertuples()
    )
    direct = " This level needs no lift; “parity” is the model that Train would choose." * (best.method == DIRECT)
    return f"The lowest test MMD² of a level is {best.test_mmd2:.4f} ({best.method}), against {others}.{direct}"
