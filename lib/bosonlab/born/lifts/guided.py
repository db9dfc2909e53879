"""The guided lift (ours): one of a few uniform draws, in proportion to its probability under the model."""

from typing import Any

import numpy as np

from bosonlab.born.lifts.base import Lift

DRAWS = 8
MAX_PHOTONS = 20
_WORK = 2**25  # products in the permanents of one redraw


class Guided(Lift):
    needs_model = True

    def __call__(self, readout: Any, rows: np.ndarray, model: Any, random: np.random.Generator) -> np.ndarray:
        tiles: Any = getattr(model, "tiles", ())
        if len(tiles) != 1 or tiles[0].readout != readout:
            raise ValueError("model must be a one-tile model with this readout, to guide the lift.")
        draws = readout.uniform_preimages(np.repeat(rows, DRAWS, axis=0), random)
        weights = tiles[0].outcome_probabilities(draws).reshape(len(rows), DRAWS)
        chosen = (weights / random.exponential(size=weights.shape)).argmax(axis=1)  # the exponential race
        return draws[np.arange(len(rows)) * DRAWS + chosen]

    def affordable_rows(self, photons: int) -> int:
        if photons > MAX_PHOTONS:
            raise ValueError(
                f"lift='guided' needs exact probabilities, which take at most {MAX_PHOTONS} photons, "
                f"but this readout has {photons}. Use 'stochastic'."
            )
        return 1 + _WORK // (DRAWS * photons << photons)
