"""What every lift provides."""

import sys
from abc import ABC, abstractmethod
from typing import Any

import numpy as np


class Lift(ABC):
    """A rule for choosing among the outcomes that a readout reads as a row."""

    redrawn = True  # whether training lifts the rows again as it goes
    needs_model = False  # if so, training starts from the stochastic lift

    @abstractmethod
    def __call__(self, readout: Any, rows: np.ndarray, model: Any, random: np.random.Generator) -> np.ndarray:
        """Return an outcome for each of the rows, which are checked and can all come out of `readout`."""

    def affordable_rows(self, photons: int) -> int:
        """Return how many rows training may lift at a time, or raise if not even one."""
        return sys.maxsize
