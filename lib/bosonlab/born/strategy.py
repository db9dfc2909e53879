"""What a training run starts from and aims at. The trainer follows one strategy and knows nothing else."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from bosonlab import _checks
from bosonlab.born import lifts
from bosonlab.born.kernels import Kernel
from bosonlab.born.model import Model
from bosonlab.born.readouts import LIFTS, Readout
from bosonlab.born.tile import Tile
from bosonlab.born.words import SlicedRows
from bosonlab.optics.chip import Chip
from bosonlab.optics.noise import Noise

MAX_TARGET_ROWS = 100_000  # more would change MMD² by under 1e-5


class Strategy:
    """A run goes through `drafts`, then takes gradient steps from the last of them, then goes through `finish`."""

    kernel: Kernel
    steps: int
    rate: float
    finishing_steps = 0
    patterns = "given"
    lift: str | None = None
    fitted: SlicedRows  # the rows whose parities are the targets
    held: SlicedRows | None = None  # the rows that judge a model, while some are held out

    def drafts(self) -> Iterator[list[Tile]]:
        """Yield at least one model, each meant to be better than the last."""
        raise NotImplementedError

    def finish(self, tiles: list[Tile]) -> Iterator[list[Tile]]:
        """Yield `finishing_steps` variations of the best tiles."""
        return iter(())

    def before_step(self, step: int, tiles: Callable[[], list[Tile]]) -> None:
        """Update `fitted`, if it depends on the step or on the model as it stands."""

    def allows(self, tiles: list[Tile], best: list[Tile]) -> bool:
        """Say whether tiles with a lower loss may replace the best so far."""
        return True

    def loosen(self, V: np.ndarray) -> np.ndarray:
        """Return the isometry from which gradient steps leave V."""
        return V


class Given(Strategy):
    """The user's own readout, or a model to go on from. Every row is fitted."""

    steps = lifts.STEPS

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
                require_fit(each, chip)
        first, self.rng, self.lifted = readouts[0], rng, None
        if len(readouts) == 1:
            first.require_reachable(rows)
        if len(rows) > MAX_TARGET_ROWS:
            rows = rng.choice(rows, MAX_TARGET_ROWS, replace=False)
        if first.patterns is None:
            self.lift = _checks.choice("lift", lift or (start and start.made.get("lift")) or LIFTS[0], LIFTS)
            self.lifted = lifts.LiftedRows(rows, first, self.lift, rng)
            self.fitted, self.kernel = self.lifted.sliced, lifts.default_kernel(first.modes, first.photons)
        else:
            self.fitted, self.kernel = SlicedRows.of(rows), lifts.default_kernel(first.bits)
        self.rate = lifts.RATE / 3 if start and start.tiles[0].isometry.all() else lifts.RATE
        if start and start.made.get("patterns") == "from the data":
            self.patterns, self.rate = "from the data", lifts.RATE / 20  # such a model needs only polish
        tiles = start.tiles if start else [Tile(lifts.first_isometry(first, rows, self.lifted, rng), first)]
        keeps = "distinct" if chip and kept_shots(chip) == "distinct" else None
        self.tiles = [replace(tile, keeps=keeps or tile.keeps, noise=noise or tile.noise) for tile in tiles]

    def drafts(self) -> Iterator[list[Tile]]:
        yield self.tiles

    def before_step(self, step: int, tiles: Callable[[], list[Tile]]) -> None:
        if self.lifted:
            self.fitted = self.lifted.at(step, lambda: Model(tiles()), self.rng)

    def loosen(self, V: np.ndarray) -> np.ndarray:
        return lifts.loosened(V, self.rng)


def kept_shots(chip: Chip) -> str:
    """Return the shots that a model for this chip keeps: all only if it counts photons and loses none."""
    return "all" if chip.detectors == "number" and chip.transmittance == 1 else "distinct"


def require_fit(readout: Readout, chip: Chip) -> None:
    """Raise unless the readout's circuit can run on the chip."""
    if not (readout.modes <= chip.modes and chip.min_photons <= readout.photons <= chip.photons):
        raise ValueError(
            f"The {readout} does not fit the device, which takes {chip.min_photons} to {chip.photons} photons in at "
            f"most {chip.modes} modes. Use another level, or leave out readout= and start=, and fit will choose tiles."
        )
