"""The paper's equation 12: ranks, with the outcomes that occupy the last mode counted first."""

import math

import numpy as np

from bosonlab.born.readouts import ranks
from bosonlab.born.readouts.rank import Rank


class Interpolation(Rank):
    kind = "interpolation"

    @property
    def _offset(self) -> int:
        """How many outcomes occupy the last mode."""
        return math.comb(self.modes - 1, self.photons - 1)

    def _places(self, shots: np.ndarray) -> np.ndarray:
        moved = ranks.plus(super()._places(shots), self._offset)
        return ranks.plus(moved, -self._total, where=shots[:, -1] == self.modes - 1)

    def _outcomes_at(self, places: np.ndarray) -> np.ndarray:
        moved = ranks.plus(places, -self._offset)
        return super()._outcomes_at(ranks.plus(moved, self._total, where=ranks.below(moved, 0)))
