"""The `Trainer`: drafts, gradient steps and checks, a step at a time."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from bosonlab import __version__, _checks
from bosonlab._threads import serial_blas
from bosonlab.born.kernels import Kernel, as_kernel
from bosonlab.born.model import Model
from bosonlab.born.readouts import Readout
from bosonlab.born.tile import Tile
from bosonlab.born.training.chip_design import ChipDesign
from bosonlab.born.training.design import CentreDesign
from bosonlab.born.training.given import Given
from bosonlab.born.training.loss import Loss
from bosonlab.born.training.optimiser import Adam
from bosonlab.born.training.strategy import Strategy
from bosonlab.born.words import SlicedRows, Words
from bosonlab.optics.chip import Chip
from bosonlab.optics.isometries import nearest_isometry
from bosonlab.optics.noise import Noise, as_noise
from bosonlab.optics.postselection import within_reach
from bosonlab.tables.dataset import as_dataset
from bosonlab.tables.encoding import Encoding

LOSSES = ("auto", "all-shots", "post-selected")
MAX_STEPS = 10_000_000
_CHECK_EVERY, _WARM_UP = 20, 10  # steps
_LARGE = 100_000  # amplitudes, from which a circuit trains in single precision


class Trainer:
    """`fit`, a step at a time; it takes the same arguments.

    `history` lists each step's training loss, `held_out` the (step, loss) on the rows kept aside, if any are,
    and `steps` is the number of steps planned.

    >>> trainer = Trainer([[1, 1, 0], [0, 1, 1]], readout=Readout.bare(3, 2), steps=5, rng=0)
    >>> loss = trainer.step()
    >>> len(trainer.finish().history)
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
        chip = getattr(device, "chip", device)
        _checks.optional("readout", readout, Readout)
        _checks.optional("start", start, Model)
        _checks.optional("device", chip, Chip)
        noise = chip.noise if chip and noise is None else noise
        dataset = as_dataset(data, start.encoding if start and start.encoding != Encoding.plain(start.bits) else None)
        drawn = int(_checks.generator(rng).integers(2**63))
        seed = int(rng) if isinstance(rng, int | np.integer) else drawn
        self._rng, self._encoding = np.random.default_rng(seed), dataset.encoding
        self._earlier = start.history if start else ()
        with serial_blas():
            if readout is not None or start is not None:
                strategy: Strategy = Given(dataset.bits, readout, start, lift, chip, noise, self._rng)
            elif chip:
                strategy = ChipDesign(dataset.bits, chip, as_noise(noise), self._rng)
            else:
                strategy = CentreDesign(dataset.bits, as_noise(noise), self._rng)
            if lift is not None and strategy.lift is None:
                raise ValueError(
                    f"lift={lift!r} does not apply: this readout trains on the rows directly. Leave it out."
                )
            self.steps = strategy.steps if steps is None else _checks.whole("steps", steps, 0, MAX_STEPS)
            self._rate = strategy.rate if rate is None else _checks.number("rate", rate, 0, 0.5, strict=True)
            self._kernel = strategy.kernel if kernel is None else as_kernel(kernel)
            self._strategy, self._drafts = strategy, strategy.drafts()
            self._words(100)  # a kernel that does not suit this width fails now
            self._best = next(self._drafts)
            self._post_selected = _post_selects(self._best, _checks.choice("loss", loss, LOSSES))
            Loss(self._best, self._post_selected)  # and so do tiles that cannot train together

        self.history: list[float] = []
        self.held_out: list[tuple[int, float]] = []
        self._work = self._run()
        self._made = {
            "seed": seed,
            "version": __version__,
            "rows": len(dataset),
            "patterns": strategy.patterns,
            "kernel": self._kernel.recipe,
            "lift": strategy.lift,
            "loss": "post-selected" if self._post_selected else "all-shots",
            "rate": self._rate,
        }

    @property
    def done(self) -> bool:
        """Whether every planned step has been taken."""
        return len(self.history) >= self.steps

    @property
    def model(self) -> Model:
        """The best model so far: by the held-out rows while there are some, else by the training loss."""
        history = (*self._earlier, *self.history)
        return Model(self._best, self._encoding, self._made | {"steps": len(history)}, history)

    def step(self) -> float:
        """Take one step, and return the training loss: an unbiased MMD², so it can be negative.

        A step past the last one plans as many again.
        """
        if self.done:
            self.extend(min(self.steps or self._strategy.steps, MAX_STEPS))
        with serial_blas():
            try:
                self.history.append(next(self._work))
            except BaseException:  # an interrupt ends a generator, so a later step starts from the best model
                self._work = self._run()
                raise
        return self.history[-1]

    def finish(self, progress: _checks.Progress | None = None) -> Model:
        """Take the steps that are left, and return the model. `progress(fraction, label)` may raise to stop."""
        while not self.done:
            self.step()
            if progress:
                progress(len(self.history) / self.steps, f"Step {len(self.history):,} of {self.steps:,}")
        return self.model

    def extend(self, steps: int) -> None:
        """Plan `steps` more steps."""
        steps = _checks.whole("steps", steps, 1, MAX_STEPS)
        if self.done:
            self._work = self._run()
        self.steps = max(self.steps, len(self.history)) + steps

    def _run(self) -> Iterator[float]:
        strategy = self._strategy
        for tiles in self._drafts:
            self._best = tiles
            yield self._losses([tiles], strategy.fitted)[0]
        while True:
            yield from self._descend(strategy.finishing_steps if strategy.held else 0)
            for tiles in strategy.finish(self._best) if strategy.held else ():
                yield self._consider(tiles)

    def _descend(self, spare: int) -> Iterator[float]:
        """Take gradient steps on a cosine schedule until only `spare` planned steps are left."""
        tiles, loss = self._best, Loss(self._best, self._post_selected)
        precision = complex if tiles[0].isometry.size < _LARGE else np.complex64
        adam = Adam([self._strategy.loosen(tile.isometry).astype(precision) for tile in tiles])

        def current() -> list[Tile]:
            isometries = [V if V.dtype == complex else nearest_isometry(V.astype(complex)) for V in adam.isometries]
            return [replace(tile, isometry=V) for tile, V in zip(tiles, isometries, strict=True)]

        while (left := self.steps - spare - len(self.history)) > 0:
            self._strategy.before_step(len(self.history), current)
            value, gradients = loss(adam.isometries, self._words(loss.batch_size), self._strategy.fitted, self._rng)
            schedule = (
                min(1, (adam.steps + 1) / _WARM_UP) * (1 + math.cos(math.pi * adam.steps / (adam.steps + left))) / 2
            )
            adam.step(gradients, self._rate * schedule)
            early = adam.steps in (1, 2, 4, 8) and precision is complex and not self._strategy.held
            if left == 1 or adam.steps % _CHECK_EVERY == 0 or early:
                self._consider(current())
            yield value

    def _consider(self, tiles: list[Tile]) -> float:
        """Keep the tiles if they beat the best so far, and return their loss."""
        held = self._strategy.held
        new, old = self._losses([tiles, self._best], held or self._strategy.fitted, 4 if len(tiles) > 1 else 1)
        if held:
            self.held_out.append((len(self.history) + 1, new))
        if new <= old and self._strategy.allows(tiles, self._best):
            self._best = tiles
        return new

    def _losses(self, models: list[list[Tile]], rows: SlicedRows, batches: int = 1) -> list[float]:
        """Return the models' losses on the same words and sign vectors, so that they compare closely."""
        losses = [Loss(tiles, self._post_selected) for tiles in models]
        words, key = self._words(batches * losses[0].batch_size), self._rng.integers(2**63)
        circuits = ([tile.isometry for tile in tiles] for tiles in models)
        return [
            loss(isometries, words, rows, np.random.default_rng(key), gradient=False)[0]
            for loss, isometries in zip(losses, circuits, strict=True)
        ]

    def _words(self, count: int) -> Words:
        return self._kernel.words(len(self._strategy.fitted.columns), count, self._rng)


def _post_selects(tiles: list[Tile], loss: str) -> bool:
    dropping = [tile for tile in tiles if tile.keeps == "distinct"]
    possible = bool(dropping) and all(within_reach(tile.modes, tile.photons) for tile in dropping)
    if loss == "post-selected" and not possible:
        reason = "has too many photons or modes for that" if dropping else "keeps every shot"
        raise ValueError(f"loss='post-selected' sums over the shots kept, but this model {reason}. Use 'all-shots'.")
    return possible and loss != "all-shots"
