"""The data as outcomes of a readout, lifted again from time to time during training."""

from collections.abc import Callable

import numpy as np

from bosonlab.born.lifts import LIFTS
from bosonlab.born.readouts import Readout
from bosonlab.born.words import SlicedRows

REDRAWN_ROWS = 4096
_REDRAW_EVERY = 10  # steps
_MAX_CELLS = 2**30  # modes × lifted rows


class LiftedRows:
    def __init__(self, rows: np.ndarray, readout: Readout, how: str, rng: np.random.Generator) -> None:
        self.rows, self.readout, self.how, self.lift = rows, readout, how, LIFTS[how]
        self.affordable = self.lift.affordable_rows(readout.photons)
        limit = min(_MAX_CELLS // readout.modes, REDRAWN_ROWS if self.lift.redrawn else len(rows))
        chosen = rows if len(rows) <= limit else rng.choice(rows, limit, replace=False)
        self.outcomes = readout.lift(chosen, "stochastic" if self.lift.needs_model else how, rng=rng)
        self.sliced = SlicedRows.of_outcomes(self.outcomes, readout.modes)

    def at(self, step: int, model: Callable[[], object], rng: np.random.Generator) -> SlicedRows:
        """Return the rows that this step trains on; `model()` gives the model as it stands."""
        if self.lift.redrawn and step and not step % _REDRAW_EVERY:
            size = len(self.outcomes)
            slots = rng.choice(size, min(size, self.affordable), replace=False)
            rows = self.rows[slots] if size == len(self.rows) else rng.choice(self.rows, len(slots), replace=False)
            guide = model() if self.lift.needs_model else None
            self.outcomes[slots] = self.readout.lift(rows, self.how, guide, rng=rng)
            self.sliced = SlicedRows.of_outcomes(self.outcomes, self.readout.modes)
        return self.sliced
