"""The bare readout of the paper's Definition 1: which modes hold a photon."""

from dataclasses import dataclass

import numpy as np

from bosonlab import _checks
from bosonlab.born.readouts.base import Readout

MAX_MODES = 12_000


@dataclass(frozen=True, eq=False, repr=False)
class Bare(Readout):
    kind = "bare"
    modes: int
    photons: int

    def __post_init__(self) -> None:
        modes = _checks.whole("modes", self.modes, 1, MAX_MODES)
        self._set(modes=modes, bits=modes, photons=_checks.whole("photons", self.photons, 1, modes))

    @property
    def patterns(self) -> np.ndarray:
        return np.eye(self.modes, dtype=np.uint8)

    @property
    def onto(self) -> bool:
        return False

    def _read(self, shots: np.ndarray) -> np.ndarray:
        rows = np.zeros((len(shots), self.modes), np.uint8)
        np.put_along_axis(rows, shots, 1, axis=1)
        return rows

    def _reaches(self, rows: np.ndarray) -> np.ndarray:
        return rows.sum(axis=1) == self.photons

    def fixed_preimages(self, rows: np.ndarray) -> np.ndarray:
        return (np.flatnonzero(rows.view(bool)) % self.modes).reshape(len(rows), self.photons)

    def uniform_preimages(self, rows: np.ndarray, random: np.random.Generator) -> np.ndarray:
        return self.fixed_preimages(rows)

    def _remedy(self, rows: np.ndarray) -> str:
        weights = np.unique(rows.sum(axis=1))
        if len(weights) == 1 and weights[0]:
            return f"Readout.bare({self.modes}, {weights[0]})"
        return super()._remedy(rows)
