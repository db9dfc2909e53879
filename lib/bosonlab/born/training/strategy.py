"""What a training run starts from and aims at. The trainer follows one strategy and knows nothing else."""

from collections.abc import Callable, Iterator

import numpy as np

from bosonlab.born.kernels import Kernel
from bosonlab.born.tile import Tile
from bosonlab.born.words import SlicedRows
from bosonlab.optics.chip import Chip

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


def kept_shots(chip: Chip) -> str:
    """Return the shots that a model for this chip keeps: all only if it counts photons and loses none."""
    return "all" if chip.detectors == "number" and chip.transmittance == 1 else "distinct"
