"""Training one given readout: the rows that its circuit aims at, its start and its bandwidth."""

from collections.abc import Callable

import numpy as np

from bosonlab.born.kernels import Kernel
from bosonlab.born.readouts import Readout
from bosonlab.born.words import SlicedRows
from bosonlab.optics.isometries import complex_normal, nearest_isometry

STEPS, RATE = 400, 0.1
_REDRAW_EVERY = 10  # steps
_REDRAWN_ROWS = 4096
_MAX_CELLS = 2**30  # modes × lifted rows


class LiftedRows:
    """The data as outcomes of a readout, over its modes. All but the deterministic lift redraw them in training."""

    def __init__(self, rows: np.ndarray, readout: Readout, how: str, rng: np.random.Generator) -> None:
        self.rows, self.readout, self.how = rows, readout, how
        self.limit = min(_MAX_CELLS // readout.modes, len(rows) if how == "deterministic" else _REDRAWN_ROWS)
        self._draw("stochastic" if how == "guided" else how, None, rng)

    def at(self, step: int, model: Callable[[], object], rng: np.random.Generator) -> SlicedRows:
        """Return the rows that this step trains on; `model()` gives the model as it stands."""
        if self.how != "deterministic" and step and step % _REDRAW_EVERY == 0:
            self._draw(self.how, model() if self.how == "guided" else None, rng)
        return self.sliced

    def _draw(self, how: str, model: object, rng: np.random.Generator) -> None:
        rows = self.rows if len(self.rows) <= self.limit else rng.choice(self.rows, self.limit, replace=False)
        self.outcomes = self.readout.lift(rows, how, model=model, rng=rng)
        self.sliced = SlicedRows.of_outcomes(self.outcomes, self.readout.modes)


def default_kernel(width: int) -> Kernel:
    """Return the kernel for words on `width` bits or modes."""
    return Kernel.mixture([min(2, width / 4), min(4, 0.4 * width)])


def first_isometry(
    readout: Readout, rows: np.ndarray, lifted: LiftedRows | None, rng: np.random.Generator
) -> np.ndarray:
    """Return a start. Where the outcomes are known, photon a begins where their a-th photon lies."""
    modes, photons = readout.modes, readout.photons
    chances = np.full((modes, photons), 0.05 / modes)  # a zero amplitude has zero gradient
    if lifted or readout.kind == "bare":
        outcomes = lifted.outcomes if lifted else readout.lift(rows[:_REDRAWN_ROWS])
        np.add.at(chances, (outcomes, np.arange(photons)), 1 / len(outcomes))
    else:
        dark = np.flatnonzero(~readout.patterns.any(axis=1))[: photons - 1]  # type: ignore[union-attr]
        chances *= 20
        chances[dark, np.arange(len(dark))] += 3
    phases = complex_normal(chances.shape, rng)
    return nearest_isometry(np.sqrt(chances / chances.sum(axis=0)) * phases / np.abs(phases))
