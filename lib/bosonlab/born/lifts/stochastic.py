"""The stochastic lift: any outcome that is read as the row, all equally likely."""

from typing import Any

import numpy as np

from bosonlab.born.lifts.base import Lift


class Stochastic(Lift):
    def __call__(self, readout: Any, rows: np.ndarray, model: Any, random: np.random.Generator) -> np.ndarray:
        return readout.uniform_preimages(rows, random)
