"""The hardness reduction: whoever can sample a level can sample the plain boson sampler hidden in it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bosonlab import _checks
from bosonlab.born.model import Model
from bosonlab.born.readouts import Readout
from bosonlab.born.tile import Tile
from bosonlab.born.towers.embedding import carry_isometry


@dataclass(frozen=True)
class Reduction:
    """A sampler of `photons` photons in `modes` modes, hidden in `level`, whose outcomes `inner` reads."""

    inner: Readout
    level: Readout
    parked: tuple[int, ...]

    @property
    def modes(self) -> int:
        return self.inner.modes

    @property
    def photons(self) -> int:
        return self.inner.photons

    def hide(self, isometry: ArrayLike) -> Model:
        """Return the level's model that holds this (modes, photons) sampler, and drops collisions."""
        circuit = _checks.matrix("isometry", isometry)
        if circuit.shape != (self.modes, self.photons):
            raise ValueError(f"isometry must have shape {(self.modes, self.photons)}, but has {circuit.shape}.")
        self.level.require_trainable()
        return Model((Tile(carry_isometry(circuit, self.level.modes, list(self.parked)), self.level, "distinct"),))

    def recover(self, bits: ArrayLike) -> np.ndarray:
        """Return the hidden sampler's outcomes, from nothing but the level's output bits."""
        if strays := int((~self.inner.reaches(bits)).sum()):
            raise ValueError(f"bits holds {strays:,} rows that the hidden sampler cannot give. Sample hide()'s model.")
        return self.inner.lift(bits)
