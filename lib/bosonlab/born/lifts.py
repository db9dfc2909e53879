"""Training one given readout: the rows that its circuit aims at, its start and its bandwidth."""

from collections.abc import Callable

import numpy as np

from bosonlab.born.kernels import Kernel
from bosonlab.born.mmd import usual_weight
from bosonlab.born.readouts import Readout
from bosonlab.born.readouts.base import GUIDED_DRAWS
from bosonlab.born.words import SlicedRows
from bosonlab.optics.isometries import complex_normal, nearest_isometry

STEPS, RATE = 400, 0.2
MAX_GUIDED_PHOTONS = 20
_REDRAW_EVERY = 10  # steps
_REDRAWN_ROWS = 4096
_GUIDED_WORK = 2**25  # products in the permanents of one redraw
_MAX_CELLS = 2**30  # modes × lifted rows


class LiftedRows:
    """The data as outcomes of a readout. All but the deterministic lift redraw them during training."""

    def __init__(self, rows: np.ndarray, readout: Readout, how: str, rng: np.random.Generator) -> None:
        if how == "guided" and readout.photons > MAX_GUIDED_PHOTONS:
            raise ValueError(
                f"lift='guided' needs exact probabilities, which take at most {MAX_GUIDED_PHOTONS} photons, "
                f"but this readout has {readout.photons}. Use 'stochastic'."
            )
        self.rows, self.readout, self.how = rows, readout, how
        limit = min(_MAX_CELLS // readout.modes, len(rows) if how == "deterministic" else _REDRAWN_ROWS)
        chosen = rows if len(rows) <= limit else rng.choice(rows, limit, replace=False)
        self.outcomes = readout.lift(chosen, "stochastic" if how == "guided" else how, rng=rng)
        self.sliced = SlicedRows.of_outcomes(self.outcomes, readout.modes)

    def at(self, step: int, model: Callable[[], object], rng: np.random.Generator) -> SlicedRows:
        """Return the rows that this step trains on; `model()` gives the model as it stands."""
        if self.how == "deterministic" or not step or step % _REDRAW_EVERY:
            return self.sliced
        count = size = len(self.outcomes)
        if guided := self.how == "guided":  # where permanents are dear, only some rows are redrawn
            count = min(size, 1 + _GUIDED_WORK // (GUIDED_DRAWS * self.readout.photons << self.readout.photons))
        slots = rng.choice(size, count, replace=False)
        rows = self.rows[slots] if size == len(self.rows) else rng.choice(self.rows, count, replace=False)
        self.outcomes[slots] = self.readout.lift(rows, self.how, model() if guided else None, rng=rng)
        self.sliced = SlicedRows.of_outcomes(self.outcomes, self.readout.modes)
        return self.sliced


def default_kernel(width: int, lifted_photons: int = 0) -> Kernel:
    """Return the kernel for words on `width` bits or, through a lift, on `width` modes.

    A rank changes wholly when one photon moves, so lifted words are heavy enough to catch several photons at
    once. With many photons, such parities are too faint to learn from, and the words get lighter again.
    """
    if not lifted_photons:
        return Kernel.mixture([usual_weight(width), min(4, 0.4 * width)])
    rate = min(1, 6 / lifted_photons) / lifted_photons
    return Kernel.mixture([width * min(caught * rate, cap) for caught, cap in [(1, 0.2), (2, 0.35), (4, 0.5)]])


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
        dark = np.flatnonzero(~np.any(readout.patterns, axis=1))[: photons - 1]
        chances *= 20
        chances[dark, np.arange(len(dark))] += 3
    phases = np.exp(2j * np.pi * rng.random(chances.shape))
    return nearest_isometry(np.sqrt(chances / chances.sum(axis=0)) * phases)


def loosened(V: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a start near V. An embedded model needs this, since its zero amplitudes have zero gradient."""
    return V if V.all() else nearest_isometry(V + complex_normal(V.shape, rng) * np.sqrt(0.05 / len(V)))
