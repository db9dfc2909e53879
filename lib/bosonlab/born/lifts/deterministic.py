"""The deterministic lift: always the same outcome for a row."""

from typing import Any

import numpy as np

from bosonlab.born.lifts.base import Lift


class Deterministic(Lift):
    redrawn = False

    def __call__(self, readout: Any, rows: np.ndarray, model: Any, random: np.random.Generator) -> np.ndarray:
        return readout.fixed_preimages(rows)
