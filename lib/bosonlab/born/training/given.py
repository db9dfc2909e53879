"""Training a readout that the user gives: the rows that its circuit aims at, its start and its bandwidth."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from bosonlab import _checks
from bosonlab.born.kernels import Kernel
from bosonlab.born.lifts import LIFTS
from bosonlab.born.mmd import usual_weight
from bosonlab.born.model import Model
from bosonlab.born.readouts import Readout
from bosonlab.born.tile import Tile
from bosonlab.born.training.lifted import REDRAWN_ROWS, LiftedRows
from bosonlab.born.training.strategy import MAX_TARGET_ROWS, Strategy, kept_shots
from bosonlab.born.words import SlicedRows
from bosonlab.optics.chip import Chip
from bosonlab.optics.isometries import complex_normal, nearest_isometry
from bosonlab.optics.noise import Noise

STEPS, RATE = 400, 0.2


class Given(Strategy):
    """The user's own readout, or a model to go on from. Every row is fitted."""

    steps = STEPS

    def __init__(
        self,
        rows: np.ndarray,
        readout: Readout | None,
        start: Model | None,
        lift: str | None,
        chip: Chip | None,
        noise: Noise | None,
        rng: np.random.Generator,
    ) -> None:
        readouts = [tile.readout for tile in start.tiles] if start else [readout] if readout else []
        if readout is not None and readouts != [readout]:
            raise ValueError(f"start must be a model with the {readout}. Use tower.embed to move a model up a level.")
        for each in readouts:
            each.require_trainable()
            if each.bits != rows.shape[1]:
                raise ValueError(f"The readout gives {each.bits} bits, but the data is {rows.shape[1]} bits wide.")
            if chip:
                _require_fit(each, chip)
        first, self.rng, self.lifted = readouts[0], rng, None
        if len(readouts) == 1:
            first.require_reachable(rows)
        if len(rows) > MAX_TARGET_ROWS:
            rows = rng.choice(rows, MAX_TARGET_ROWS, replace=False)
        if first.patterns is None:
            self.lift = _checks.choice("lift", lift or (start and start.made.get("lift")) or "deterministic", LIFTS)
            self.lifted = LiftedRows(rows, first, self.lift, rng)
            self.fitted, self.kernel = self.lifted.sliced, _default_kernel(first.modes, first.photons)
        else:
            self.fitted, self.kernel = SlicedRows.of(rows), _default_kernel(first.bits)
        self.rate = RATE / 3 if start and start.tiles[0].isometry.all() else RATE
        if start and start.made.get("patterns") == "from the data":
            self.patterns, self.rate = "from the data", RATE / 20  # such a model needs only polish
        tiles = start.tiles if start else [Tile(_first_isometry(first, rows, self.lifted, rng), first)]
        keeps = "distinct" if chip and kept_shots(chip) == "distinct" else None
        self.tiles = [replace(tile, keeps=keeps or tile.keeps, noise=noise or tile.noise) for tile in tiles]

    def drafts(self) -> Iterator[list[Tile]]:
        yield self.tiles

    def before_step(self, step: int, tiles: Callable[[], list[Tile]]) -> None:
        if self.lifted:
            self.fitted = self.lifted.at(step, lambda: Model(tiles()), self.rng)

    def loosen(self, V: np.ndarray) -> np.ndarray:
        """An embedded model needs this, since its zero amplitudes have zero gradient."""
        return V if V.all() else nearest_isometry(V + complex_normal(V.shape, self.rng) * np.sqrt(0.05 / len(V)))


def _default_kernel(width: int, lifted_photons: int = 0) -> Kernel:
    """Return the kernel for words on `width` bits or, through a lift, on `width` modes.

    A rank changes wholly when one photon moves, so lifted words are heavy enough to catch several photons at
    once. With many photons, such parities are too faint to learn from, and the words get lighter again.
    """
    if not lifted_photons:
        return Kernel.mixture([usual_weight(width), min(4, 0.4 * width)])
    rate = min(1, 6 / lifted_photons) / lifted_photons
    return Kernel.mixture([width * min(caught * rate, cap) for caught, cap in [(1, 0.2), (2, 0.35), (4, 0.5)]])


def _first_isometry(
    readout: Readout, rows: np.ndarray, lifted: LiftedRows | None, rng: np.random.Generator
) -> np.ndarray:
    """Return a start. Where the outcomes are known, photon a begins where their a-th photon lies."""
    modes, photons = readout.modes, readout.photons
    chances = np.full((modes, photons), 0.05 / modes)  # a zero amplitude has zero gradient
    if lifted or readout.kind == "bare":
        outcomes = lifted.outcomes if lifted else readout.lift(rows[:REDRAWN_ROWS])
        np.add.at(chances, (outcomes, np.arange(photons)), 1 / len(outcomes))
    else:
        dark = np.flatnonzero(~np.any(readout.patterns, axis=1))[: photons - 1]
        chances *= 20
        chances[dark, np.arange(len(dark))] += 3
    phases = np.exp(2j * np.pi * rng.random(chances.shape))
    return nearest_isometry(np.sqrt(chances / chances.sum(axis=0)) * phases)


def _require_fit(readout: Readout, chip: Chip) -> None:
    """Raise unless the readout's circuit can run on the chip."""
    if not (readout.modes <= chip.modes and chip.min_photons <= readout.photons <= chip.photons):
        raise ValueError(
            f"The {readout} does not fit the device, which takes {chip.min_photons} to {chip.photons} photons in at "
            f"most {chip.modes} modes. Use another level, or leave out readout= and start=, and fit will choose tiles."
        )
