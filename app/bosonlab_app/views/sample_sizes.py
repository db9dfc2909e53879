"""Sample sizes: Gaussian boson sampling against Monte Carlo, on the paper's problems or the visitor's."""

from dataclasses import asdict
from typing import Any

import panel_material_ui as pmui
import param

import bosonlab as bl
from bosonlab.gaussian import studies
from bosonlab.gaussian.advice import CAVEAT
from bosonlab.gaussian.results import Convergence
from bosonlab.plots import gaussian as plots
from bosonlab_app.cards import Figure, Table
from bosonlab_app.jobs import Progress
from bosonlab_app.parts import Facts, Text, column, prose, row
from bosonlab_app.sources import call
from bosonlab_app.view import View
from bosonlab_app.views.gaussian_problems import EXAMPLES, MAX_MEGABYTES, PAPER, Typed, preset, statement

RUNS = 20
TEXTS = ("polynomial", "cov", "mean", "squared")
TUNINGS = {"Tuned for each variable": "auto", "The paper's t = 1": "paper", "Set with the slider": "slider"}
KEY = (
    "gbs-i and gbs-p count photons from a Gaussian boson sampler. The rest are classical: mc is plain Monte Carlo, "
    "radial draws only directions, and qmc uses Sobol points."
)
GUARANTEE = (
    "With (Q/μ² − 1) ÷ (δ·ε²) samples, the error passes ε with chance δ at most. Q grows with a method's noise. "
    "Operations add the work on each sample."
)
WINES = "x1 to x5 are a wine's alcohol, magnesium, flavanoids, hue and proline, less their means."


class SampleSizes(View):
    title = "Sample sizes"
    lead = "How many samples does each method need to average a polynomial over a Gaussian? The lowest line wins."

    example = param.Selector(objects=EXAMPLES, label="Problem", doc="One of the paper's, or type your own.")
    order = param.Integer(20, bounds=(1, 50), label="Order K", doc="The degree is 2K.")
    variables = param.Integer(5, bounds=(2, 25), label="Variables N", doc="The degree is 2N². Exact sizes reach N = 5.")
    polynomial = param.String(Typed.polynomial, label="Polynomial", doc="In x1, x2, …, with + − * / ^ and brackets.")
    cov = param.String(Typed.cov, label="Covariance", doc="A line for each variable. You can paste cells.")
    mean = param.String(Typed.mean, label="Mean", doc="A number for each variable, or empty for zeros.")
    squared = param.Boolean(False, label="Squared problem", doc="Square each moment before adding.")
    epsilon = param.Number(0.1, bounds=(0.01, 0.5), step=0.01, label="Error ε", doc="The relative error to stay below.")
    delta = param.Number(0.05, bounds=(0.01, 0.5), step=0.01, label="Risk δ", doc="The chance of missing it.")
    tuning = param.Selector(objects=TUNINGS, label="Scale", doc="The scale t sets how many photons the sampler sends.")
    share = param.Number(0.8, bounds=(0.05, 0.99), step=0.01, label="t ÷ largest t", doc="Move it to set t yourself.")
    rival = param.Selector(
        objects={"Plain Monte Carlo": "mc", "Radial Monte Carlo": "radial"},
        label="Rival on the map",
        doc="What “Where GBS wins” compares with.",
    )
    shots = param.Integer(32_768, bounds=(256, 262_144), label="Samples in the race", doc="For each method and run.")

    in_url = ("example", "order", "variables", *TEXTS, "epsilon", "delta", "tuning", "share", "rival", "shots")
    refreshes_on = in_url

    def build(self) -> Any:
        self.verdict, self.facts, self._drawn = Text(kind="info"), Facts(), dict[Figure, Any]()
        self.growth = Figure("As the problem grows", "Solid lines are exact. Dashed: the paper's bounds at t = 1.")
        self.tuned = Figure("As the scale changes", "Solid: one t for all. Dashed: each variable has its own.")
        self.race = Figure("Race", f"The median of {RUNS} runs, and a band that holds 80% of them.")
        self.table = Table("Guaranteed sizes")
        self.program = Figure("GBS program", "Squeezers feed the interferometer shown; α displaces.")
        self.map = Figure("Where GBS wins")
        self._problem: tuple[Any, Any, str] = (None, None, "")
        self._race: tuple[Any, list[Convergence]] = (None, [])
        texts = [self.control(name, pmui.TextAreaInput, rows=size) for name, size in [("polynomial", 2), ("cov", 5)]]
        self._about, self._statement = Text(kind="caption"), prose()
        self._own = column(self._about, *texts, self.control("mean"), self.control("squared"), gap=14)
        self._order, self._variables = (self.control(name, pmui.IntSlider) for name in ("order", "variables"))
        self._choose()
        self.param.watch(self._choose, "example")
        self.param.watch(self._state_problem, "squared")
        self.param.watch(self._edit, list(TEXTS))
        self.param.watch(lambda _: setattr(self, "tuning", "slider"), "share")
        epsilon, delta, share = (self.control(name, pmui.FloatSlider) for name in ("epsilon", "delta", "share"))
        controls = [self.control("example"), self._order, self._variables, self._own, epsilon, delta]
        files = [
            self.upload("Upload a problem", "JSON", self.load, MAX_MEGABYTES),
            self.download("Download the typed problem", "problem.json", lambda: self.typed.to_file()),
        ]
        return self.layout(
            controls=[*controls, self.control("tuning"), share],
            expert=[*files, self.control("rival"), self.control("shots")],
            results=[
                self.verdict,
                row(self.facts, self._statement, least=330),
                Text(KEY, "caption"),
                row(self.growth, self.tuned, self.race, self.table, least=560),
                row(self.map, self.program),
            ],
        )

    @property
    def typed(self) -> Typed:
        return Typed(*(getattr(self, name) for name in TEXTS))

    def _choose(self, *_events: Any) -> None:
        number = PAPER.get(self.example, 0)
        self._order.visible, self._variables.visible = number in (1, 3), number in (2, 4)
        self._own.visible, self.growth.visible = not number, bool(number)
        self._about.show(WINES if self.example == "wine" else "")
        if typed := preset(self.example):
            self.param.update(asdict(typed))
        self._state_problem()

    def _state_problem(self, *_events: Any) -> None:
        self._statement.object = statement(PAPER.get(self.example, 0), self.squared)

    def _edit(self, *_events: Any) -> None:
        if self.typed != preset(self.example):
            self.example = "own"

    async def load(self, _filename: str, content: bytes) -> None:
        self.param.update(asdict(Typed.from_file(content)), example="own")

    async def refresh(self) -> None:
        number, goal = PAPER.get(self.example, 0), {"epsilon": self.epsilon, "delta": self.delta}
        size, typed = self.order if number % 2 else self.variables, self.typed
        key, lines = (number, size) if number else typed, list[str]()
        try:
            if key != self._problem[0]:
                self._problem = (key, *await self.work(lambda _: _make(number, size, typed), "Reading the problem"))
            _, problem, line = self._problem
            scale = self._scale(problem, number, size)
            if number:
                orders = await self.work(lambda _: studies.sizes_by_order(number, scale=scale, **goal), "Counting")
                self._draw(self.growth, plots.sample_sizes(orders, size))
                lines.append(f"orders = {call('bl.gaussian.sizes_by_order', str(number), scale=scale, **goal)}")
            if problem is None:
                self._clear(self.tuned, self.race, self.program, self.table)
                verdict = await self.work(lambda _: studies.paper_verdict(number, size), "Counting samples")
                self.verdict.show(f"{verdict} {CAVEAT}")
            else:
                lines += [line, *await self._compare(problem, scale, goal)]
        except ValueError:
            self._clear(self.growth, self.tuned, self.race, self.program, self.table)
            self.verdict.show()
            self.record()
            await self._draw_map(self.squared)
            raise
        lines.append(await self._draw_map(number <= 2 if number else self.squared))
        self.record(*lines)
        if problem is not None:
            self.record(*lines, *await self._run_race(problem, scale))

    def _scale(self, problem: Any, number: int, size: int) -> Any:
        if self.tuning != "slider":
            return "auto" if self.tuning == "auto" else 1
        largest = (problem or bl.GaussianProblem("1", bl.gaussian.paper_example(number, size).cov)).largest_scale
        return float(f"{self.share * min(largest, 1e300):.4g}")

    async def _compare(self, problem: Any, scale: Any, goal: dict[str, float]) -> list[str]:
        program = await self.work(lambda _: problem.program(scale), "Tuning the sampler")
        at, lines = None if scale == "auto" else scale, [f"program = {call('problem.program', scale=scale)}"]
        try:
            advice = await self.work(lambda _: problem.recommend(scale=scale, **goal), "Counting samples")
        except ValueError as error:  # a zero expectation, or no size in reach: the race may still run
            self._clear(self.tuned, self.table)
            self.verdict.show(str(error))
        else:
            absent = advice.left_out.get(problem.gbs_method)
            self.verdict.show(advice.verdict + (f" GBS is left out: {absent}." if absent else ""))
            others = {"gbs-i", "gbs-p"} - {problem.gbs_method}
            reasons = " ".join(f"No {name}: {why}." for name, why in advice.left_out.items() if name not in others)
            self.table.show(advice.table, f"{GUARANTEE} {reasons}")
            self.table.visible = True
            scales = await self.work(lambda _: studies.sizes_by_scale(problem, **goal), "Trying scales")
            self._draw(self.tuned, plots.sample_sizes(scales, at))
            lines.append(f"advice = {call('problem.recommend', scale=scale, **goal)}")
            lines.append(f"scales = {call('bl.gaussian.sizes_by_scale', 'problem', **goal)}")
        if self._drawn.get(self.program) != (problem, scale):
            self._drawn[self.program], self.program.visible = (problem, scale), True
            self.program.show(plots.gbs_program(program))
        return lines

    async def _draw_map(self, squared: bool) -> str:
        if self._drawn.get(self.map) != (wanted := (squared, self.rival)):
            gains = await self.work(lambda _: studies.advantage_map(squared), "Mapping")
            family = f"{'squared' if squared else 'plain'} problems in three variables, one term for each even degree"
            self.map.show(plots.advantage(gains, wanted[1]), f"Blue cells favour GBS. For {family}.")
            self._drawn[self.map] = wanted
        return f"gains = {call('bl.gaussian.advantage_map', squared=squared)}"

    async def _run_race(self, problem: Any, scale: Any) -> list[str]:
        shots, epsilon = self.shots, self.epsilon
        if self._race[0] != (problem, scale, shots):
            self._race = (problem, scale, shots), []
        runs = self._race[1]
        try:
            truth, methods = await self.work(lambda _: (problem.exact(), problem.methods()), "Solving")
            self.facts.show(
                {"Exact value": f"{truth:.7g}", "Variables": len(problem.cov), "Terms": len(problem.terms())}
            )

            def race(progress: Progress) -> None:
                for seed in range(len(runs) // len(methods), RUNS):
                    progress(seed / RUNS, f"Racing, run {seed + 1} of {RUNS}")
                    runs.extend([problem.convergence(method, shots, scale=scale, rng=seed) for method in methods])

            def draw() -> None:
                if runs:
                    self._draw(self.race, plots.race(list(runs), truth, epsilon))

            await self.work(race, "Racing", meanwhile=draw)
        except ValueError:
            self._clear(self.race)
            raise
        draw()
        one = call("problem.convergence", "method", str(shots), "rng=seed", scale=scale)
        return ["exact = problem.exact()", f"runs = [{one} for seed in range({RUNS}) for method in problem.methods()]"]

    def _draw(self, card: Figure, figure: Any) -> None:
        """Update a figure in place while its layers and axes stay the same."""
        layers = [(layer.label, *(axis.label for axis in layer.dimensions())) for layer in figure]
        if self._drawn.get(card) != layers:
            card.show(None)
        self._drawn[card], card.visible = layers, True
        card.stream(figure)

    def _clear(self, *cards: Any) -> None:
        self.facts.show({})
        for card in cards:
            card.show(None)
            card.visible = False
            self._drawn.pop(card, None)


def _make(number: int, size: int, typed: Typed) -> tuple[Any, str]:
    """Return the chosen problem and its line of Python; no problem where only the paper's bounds reach."""
    if not number:
        return typed.read()
    if number % 2 == 0 and size > studies.EXACT_REACH["N"]:
        return None, ""
    return studies.paper_problem(number, size), f"problem = bl.gaussian.paper_example({number}, {size}).problem()"
