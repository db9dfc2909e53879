"""Training: `fit`, and the `Trainer` that takes it a step at a time."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from bosonlab import __version__, _checks
from bosonlab._threads import serial_blas
from bosonlab.born import lifts
from bosonlab.born.chip_design import ChipDesign, kept_shots, require_fit
from bosonlab.born.design import Design
from bosonlab.born.kernels import Kernel, as_kernel
from bosonlab.born.loss import Loss
from bosonlab.born.model import Model
from bosonlab.born.optimiser import Adam
from bosonlab.born.readouts import LIFTS, Readout
from bosonlab.born.tile import Tile
from bosonlab.born.words import SlicedRows
from bosonlab.optics.chip import Chip
from bosonlab.optics.isometries import nearest_isometry
from bosonlab.optics.noise import Noise, as_noise
from bosonlab.optics.postselection import within_reach
from bosonlab.tables.dataset import as_dataset
from bosonlab.tables.encoding import Encoding

LOSSES = ("auto", "all-shots", "post-selected")
MAX_STEPS = 10_000_000
_MAX_ROWS = 100_000  # whose parities are the targets; more would change MMD² by under 1e-5
_CHECK_EVERY = 20  # steps
_LARGE = 100_000  # amplitudes, from which training is in single precision


class Trainer:
    """`fit`, a step at a time; it takes the same arguments. `model` is the best model so far.

    >>> trainer = Trainer([[1, 1, 0], [0, 1, 1]], readout=Readout.bare(3, 2), steps=5, rng=0)
    >>> while not trainer.done:
    ...     loss = trainer.step()
    >>> len(trainer.model.history)
    5
    """

    def __init__(
        self,
        data: Any,
        *,
        readout: Readout | None = None,
        lift: str | None = None,
        device: Any = None,
        kernel: Kernel | float | None = None,
        steps: int | None = None,
        start: Model | None = None,
        noise: Noise | None = None,
        loss: str = "auto",
        rate: float | None = None,
        rng: _checks.Seed = None,
    ) -> None:
        _require_types(readout=(readout, Readout), start=(start, Model))
        chip = getattr(device, "chip", device)
        _require_types(device=(chip, Chip))
        named = start is not None and start.encoding != Encoding.plain(start.bits)
        dataset = as_dataset(data, start.encoding if start and named else None)
        drawn = int(_checks.generator(rng).integers(2**63))
        seed = int(rng) if isinstance(rng, int | np.integer) else drawn
        self._rng, self._encoding, rows = np.random.default_rng(seed), dataset.encoding, dataset.bits
        self.history: list[float] = []
        self.held_out: list[tuple[int, float]] = []
        self._design, self._lifted, self._earlier = None, None, start.history if start else ()
        if noise is None and chip:
            noise = chip.noise

        with serial_blas():
            if readout is None and start is None:
                settings = (as_noise(noise), self._rng)
                self._design = ChipDesign(rows, chip, *settings) if chip else Design(rows, *settings)
                self._drafts: Iterator[list[Tile]] = self._design.drafts()
                tiles, usual = (
                    next(self._drafts),
                    (self._design.kernel, self._design.steps, self._design.rate),
                )
            else:
                self._drafts, tiles = iter(()), self._given_tiles(rows, readout, start, lift, chip, noise)
                width = tiles[0].modes if self._lifted else rows.shape[1]
                usual = (lifts.default_kernel(width), lifts.STEPS, lifts.RATE / (3 if start else 1))
        if lift is not None and _checks.choice("lift", lift, LIFTS) and not self._lifted:
            raise ValueError("This readout trains directly on the rows and needs no lift. Leave out lift=.")

        self._post_selected = _post_selects(tiles, _checks.choice("loss", loss, LOSSES))
        self._kernel = usual[0] if kernel is None else as_kernel(kernel)
        self.steps = usual[1] if steps is None else _checks.whole("steps", steps, 0, MAX_STEPS)
        self._rate = usual[2] if rate is None else _checks.number("rate", rate, 0, 0.5, strict=True)
        self._all_rows = rows if len(rows) <= _MAX_ROWS else self._rng.choice(rows, _MAX_ROWS, replace=False)
        fitted = self._design.rows[:_MAX_ROWS] if self._design else self._all_rows
        self._rows = self._lifted.at(0, lambda: None, self._rng) if self._lifted else SlicedRows.of(fitted)
        self._held = SlicedRows.of(self._design.held) if self._design else None
        self._adopt(tiles)
        self._words(2)  # a kernel that does not suit this width fails now
        self._best, self._work = tiles, self._run()
        self._made = {
            "seed": seed,
            "version": __version__,
            "rows": len(rows),
            "patterns": "from the data"
            if self._design
            else (start.made.get("patterns") if start else None) or "given",
            "kernel": self._kernel.recipe,
            "lift": self._lifted.how if self._lifted else None,
            "loss": "post-selected" if self._post_selected else "all-shots",
            "rate": self._rate,
        }

    @property
    def done(self) -> bool:
        return len(self.history) >= self.steps

    @property
    def model(self) -> Model:
        """The best model so far: by the held-out rows where there are some, else by the training loss."""
        history = (*self._earlier, *self.history)
        return Model(self._best, self._encoding, self._made | {"steps": len(history)}, history)

    def step(self) -> float:
        """Take one step, and return the training loss (an unbiased MMD², so it can be negative)."""
        if self.done:
            self.extend(self.steps or 1)
        with serial_blas():
            try:
                self.history.append(next(self._work))
            except BaseException:  # an interrupt ends a generator, so go on later from the best model
                self._adopt(self._best)
                self._drafts, self._work = iter(()), self._run()
                raise
        return self.history[-1]

    def extend(self, steps: int) -> None:
        """Plan `steps` more steps."""
        if self.done and self.history:
            self._adopt(self._best)
            self._work = self._run()
        self.steps = max(self.steps, len(self.history)) + _checks.whole("steps", steps, 1, MAX_STEPS)

    def _run(self) -> Iterator[float]:
        """Yield each step's loss: first of the design's drafts, then of gradient steps, then of its finish."""
        for tiles in self._drafts:
            self._adopt(tiles)
            self._best = tiles
            yield self._measure(self._rows, tiles)[0]
        closing = self._design.finishing_steps if self._design and self._held else 0
        first = len(self.history)
        while (left := self.steps - closing - len(self.history)) > 0:
            if self._lifted:
                self._rows = self._lifted.at(len(self.history), lambda: Model(self._current()), self._rng)
            loss, gradients = self._loss(self._adam.isometries, self._words(), self._rows, self._rng)
            taken = len(self.history) - first
            warmth = min(1, (taken + 1) / 10)
            self._adam.step(
                gradients, self._rate * warmth * (1 + math.cos(math.pi * taken / (taken + left))) / 2
            )
            if (
                left == 1
                or (taken + 1) % _CHECK_EVERY == 0
                or (taken < 10 and not self._design and self._small)
            ):
                self._keep_if_better(self._current(), self._held or self._rows)
            yield loss
        if self._design and self._held:
            self._rows, self._held = SlicedRows.of(self._all_rows), None
            for tiles in self._design.finish(self._best):
                yield self._keep_if_better(tiles, self._rows)
        self._adopt(self._best)
        yield from self._run()

    @property
    def _small(self) -> bool:
        return sum(tile.isometry.size for tile in self._tiles) < _LARGE

    def _adopt(self, tiles: list[Tile]) -> None:
        self._tiles, self._loss = tiles, Loss(tiles, self._post_selected)
        self._adam = Adam([tile.isometry.astype(complex if self._small else np.complex64) for tile in tiles])

    def _current(self) -> list[Tile]:
        pairs = zip(self._tiles, self._adam.isometries, strict=True)
        return [
            replace(tile, isometry=V if self._small else nearest_isometry(V.astype(complex)))
            for tile, V in pairs
        ]

    def _words(self, count: int | None = None) -> Any:
        return self._kernel.words(len(self._rows.columns), count or self._loss.batch_size, self._rng)

    def _measure(self, rows: SlicedRows, *models: list[Tile], batches: int = 1) -> list[float]:
        """Return the models' losses on the same words and sign vectors, so that they compare well."""
        words, key = self._words(batches * self._loss.batch_size), self._rng.integers(2**63)
        return [
            Loss(tiles, self._post_selected)(
                [tile.isometry for tile in tiles], words, rows, np.random.default_rng(key), gradient=False
            )[0]
            for tiles in models
        ]

    def _keep_if_better(self, tiles: list[Tile], rows: SlicedRows) -> float:
        new, old = self._measure(rows, tiles, self._best, batches=4 if self._design else 1)
        if rows is self._held:
            self.held_out.append((len(self.history) + 1, new))
        if new <= old and not (self._design and self._design.copies_more(tiles, self._best)):
            self._best = tiles
        return new

    def _given_tiles(
        self,
        rows: np.ndarray,
        readout: Readout | None,
        start: Model | None,
        lift: str | None,
        chip: Chip | None,
        noise: Noise | None,
    ) -> list[Tile]:
        """Check the user's readout or start against the data and the chip, and return the first tiles."""
        readouts = [tile.readout for tile in start.tiles] if start else [readout]
        if readout is not None and readouts != [readout]:
            raise ValueError(
                f"start must be a model with the {readout}. Use tower.embed to move a model up a level."
            )
        for each in readouts:
            each.require_trainable()
            if each.bits != rows.shape[1]:
                raise ValueError(
                    f"The readout gives {each.bits} bits, but the data is {rows.shape[1]} bits wide."
                )
            if chip:
                require_fit(each, chip)
        first = readouts[0]
        if len(readouts) == 1:
            first.require_reachable(rows)
        if first.patterns is None:
            how = _checks.choice("lift", lift or (start and start.made.get("lift")) or LIFTS[0], LIFTS)
            self._lifted = lifts.LiftedRows(rows, first, how, self._rng)
        tiles = (
            start.tiles
            if start
            else [Tile(lifts.first_isometry(first, rows, self._lifted, self._rng), first)]
        )
        dropping = chip and kept_shots(chip) == "distinct"
        return [replace(t, keeps="distinct" if dropping else t.keeps, noise=noise or t.noise) for t in tiles]


def fit(data: Any, *, progress: bool = True, **options: Any) -> Model:
    """Train a Born machine on a Dataset, DataFrame or 0/1 array. Ctrl-C returns the best model so far.

    Every option has a good default:

    - `readout`: train one circuit with this readout. Without it, tiles and patterns are chosen from the data.
    - `lift`: "deterministic", "stochastic" or "guided", for a readout that needs one.
    - `device`: make every tile fit this device, and train for the shots and noise that it gives.
    - `kernel`: a `Kernel`, or the mean word weight of a Gaussian one.
    - `steps`, `rate`: how many steps to take, and about how far the first ones move a column of V.
    - `start`: a model to go on from.
    - `noise`: the `Noise` to train for.
    - `loss`: "post-selected" (exact, on the shots kept) or "all-shots" (the paper's). "auto" prefers the first.
    - `rng`: the seed.

    >>> from bosonlab import examples
    >>> fit(examples.bars_and_stripes(3), progress=False, rng=0).sample(5, rng=1).shape
    (5, 9)
    """
    from tqdm import tqdm

    trainer = Trainer(data, **options)
    with tqdm(
        total=trainer.steps, desc="Training", unit="step", leave=False, delay=0.5, disable=not progress
    ) as bar:
        try:
            while not trainer.done:
                bar.set_postfix_str(f"MMD² {trainer.step():.2g}", refresh=False)
                bar.update()
        except KeyboardInterrupt:
            pass
    return trainer.model


def _post_selects(tiles: list[Tile], loss: str) -> bool:
    dropping = [tile for tile in tiles if tile.keeps == "distinct"]
    possible = bool(dropping) and all(within_reach(tile.modes, tile.photons) for tile in dropping)
    if loss == "post-selected" and not possible:
        reason = "has too many photons or modes for that" if dropping else "keeps every shot"
        raise ValueError(
            f"loss='post-selected' sums over the shots kept, but this model {reason}. Use 'all-shots'."
        )
    return possible and loss != "all-shots"


def _require_types(**values: tuple[Any, type]) -> None:
    for name, (value, kind) in values.items():
        if value is not None and not isinstance(value, kind):
            raise ValueError(f"{name} must be a {kind.__name__} or None, but got {value!r}.")
