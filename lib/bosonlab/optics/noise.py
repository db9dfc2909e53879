"""Photon loss and partial distinguishability."""

import math
from dataclasses import dataclass

from bosonlab import _checks


@dataclass(frozen=True)
class Noise:
    """Each photon survives with probability `transmittance`; two have HOM visibility `indistinguishability`.

    `Noise(indistinguishability=0)` is the classical twin: the same circuit with no interference.
    """

    transmittance: float = 1.0
    indistinguishability: float = 1.0

    def __post_init__(self) -> None:
        for name in ("transmittance", "indistinguishability"):
            object.__setattr__(self, name, _checks.number(name, getattr(self, name), 0, 1))

    @property
    def overlap(self) -> float:
        """The overlap v of two photons' states, which is also the chance that a photon interferes."""
        return math.sqrt(self.indistinguishability)


def as_noise(noise: Noise | None) -> Noise:
    """Return `noise`, or no noise for None."""
    _checks.optional("noise", noise, Noise)
    return noise or Noise()
